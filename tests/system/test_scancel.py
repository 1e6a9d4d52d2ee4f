"""scancel."""

import pytest


def held(cluster, *options):
    return cluster.submit("-H", *options, wrap="true")


def test_filters_must_all_match(cluster):
    one, two, other = (held(cluster, "-J", name) for name in ("a", "a", "b"))
    cluster.run("scancel", "-n", "a", "-t", "RUNNING")
    cluster.run("scancel", one, other, "--name=a", "--me")
    assert [cluster.squeue(job) for job in (one, two, other)] == ["CANCELLED", "PENDING", "PENDING"]
    cluster.run("scancel", env={"SCANCEL_NAME": "b"})
    assert [cluster.squeue(job) for job in (two, other)] == ["PENDING", "CANCELLED"]


def test_an_empty_value_cancels_nothing(cluster):
    job = held(cluster)
    cluster.run("scancel", "-n", "")
    assert "No job identification" in cluster.refused("scancel", "--me", "")
    assert cluster.squeue(job) == "PENDING"


def test_array_parts(cluster):
    job = held(cluster, "-a", "1-5")
    cluster.run("scancel", f"{job}_2", f"{job}_[4-5]")
    assert cluster.out("squeue", "-hr", "-o", "%K").split() == ["1", "3"]


def test_a_job_that_is_gone_matters_only_to_a_signal(cluster):
    assert cluster.run("scancel", "999").stderr == ""
    assert "job id 999: Invalid job id" in cluster.run("scancel", "-v", "999").stderr
    assert "job id 999: Invalid job id" in cluster.refused("scancel", "-s", "USR1", "999")
    assert "step id 999.0: Invalid job id" in cluster.refused("scancel", "999.0")


@pytest.mark.parametrize("words", ["-b {}", "-f {}", "{}.batch"])
def test_a_signal_reaches_the_script(cluster, words):
    script = cluster.script("s", "trap 'echo hit >got' USR1", "echo >up", cluster.gate())
    job = cluster.submit(script)
    cluster.wait_for_file("up")
    cluster.run("scancel", *words.format(job).split(), "--signal=usr1")
    assert cluster.wait_for_file("got") == "hit\n"
    assert cluster.squeue(job) == "RUNNING"
    cluster.run("scancel", "-s", "KILL", job)
    assert cluster.wait_for_end(job) == "CANCELLED"


def test_interactive_takes_the_end_of_input_as_no(cluster):
    jobs = [held(cluster, "-J", "x") for _ in range(3)]
    asked = cluster.out("scancel", "-i", "--me", input="n\nwhat\ny\n")
    assert asked.startswith(f"Cancel job_id={jobs[0]} name=x partition=main [y/n]? ")
    assert [cluster.squeue(job) for job in jobs] == ["PENDING", "CANCELLED", "PENDING"]


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("", "No job identification provided"),
        ("banana", "Invalid job id"),
        ("-s FOO 1", "Unknown job signal: FOO"),
    ],
)
def test_refusals(make_cluster, arguments, words):
    assert words in make_cluster(start=False).refused("scancel", *arguments.split())
