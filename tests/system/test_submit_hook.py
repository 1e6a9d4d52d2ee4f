"""The site's submission hook: what it sees, what it may do, and that nothing gets past it."""

import json
import os
import signal

import pytest

from harness import is_alive

SITE = """
nodes:
  - {names: c1, cpus: 4, memory: 4G}
  - {names: g1, cpus: 4, memory: 4G, gpus: {t4: 2}}
partitions:
  - {name: main, nodes: c1, default: true}
  - {name: gpu, nodes: g1}
hooks: {submit: HOOK, submit_timeout: TIMEOUT}
"""


@pytest.fixture
def hooked(make_cluster):
    """hooked(line, ...) starts a cluster whose hook logs its question, and then runs the lines."""
    def make(*lines, timeout="50s"):
        cluster = make_cluster(SITE, start=False)
        hook = cluster.root / "hook"
        start = ["#!/bin/bash", f"cd {cluster.work}", "read -r job", 'echo "$job" >>asked']
        hook.write_text("\n".join([*start, *lines, ""]))
        hook.chmod(0o755)
        cluster.site.write_text(SITE.replace("HOOK", str(hook)).replace("TIMEOUT", timeout))
        cluster.up(env={"MARKER": "of-the-controller"})
        return cluster

    return make


def questions(cluster):
    return [json.loads(line) for line in (cluster.work / "asked").read_text().splitlines()]


def answer(cluster, verdict):
    text = verdict if isinstance(verdict, str) else json.dumps(verdict)
    (cluster.work / "verdict").write_text(text)


def test_it_sees_the_job_but_nothing_private(hooked):
    cluster = hooked("env >environment")
    cluster.submit("-H", "-J", 'a"\udcff', "-pgpu", "-n4", "--ntasks-per-gpu=2", "-a1-3",
                   cluster.script("s", "echo private-script"), env={"MARKER": "private-variable"})
    [question] = questions(cluster)
    assert (question["action"], question["array_tasks"]) == ("submit", 3)
    assert question["owner"]["uid"] == question["caller_uid"] == os.getuid()
    job = question["job"]
    assert (job["name"], job["partitions"], job["time_limit_s"]) == ('a"\ufffd', ["gpu"], 0)
    assert job["gpus"] == [{"type": "", "count": 2, "per": "job"}]
    assert "private-" not in json.dumps(question)
    assert "MARKER" not in (cluster.work / "environment").read_text()


def test_it_sees_every_component(hooked):
    cluster = hooked("true")
    cluster.submit("-H", "-n2", ":", "-pgpu", "-G1", wrap="true")
    parts = questions(cluster)[0]["job"]["parts"]
    assert [(part["partitions"], part["least"]["cpus"], part["least"]["gpus"])
            for part in parts] == [([], 2, 0), (["gpu"], 1, 1)]


def test_it_amends_notifies_and_refuses(hooked):
    cluster = hooked("cat verdict")
    answer(cluster, {"notice": "moved\x1b[0m", "job": {"partitions": ["gpu"], "time_limit_s": 600}})
    done = cluster.run("sbatch", "--parsable", "-H", "-G1", "--wrap=true")
    assert done.stderr == "sbatch: warning: moved?[0m\n"
    assert cluster.squeue(done.stdout.strip(), "%P %l") == "gpu 10:00"

    answer(cluster, {"job": questions(cluster)[0]["job"] | {"partitions": ["gpu"], "comment": "c"}})
    assert cluster.squeue(cluster.submit("-H", "-G1", wrap="true"), "%k") == "c"

    for verdict, words in [
        ({"refuse": "name an account"}, "name an account"),
        ({"job": {"cpus_per_task": 5}}, "it needs 5 CPUs on one node"),
        ({"job": {"cpus_per_task": "2"}}, "'cpus_per_task' takes a count"),
        ({"job": {"colour": 1}}, "a job has no key 'colour'"),
        ({"job": {"work_folder": "/"}}, "'work_folder' cannot be changed"),
        ({"refusal": "a misspelt key"}, "an answer that cannot be used"),
        ("yes", "an answer that cannot be used"),
    ]:
        answer(cluster, verdict)
        assert words in cluster.refused("sbatch", "--wrap=true")
    assert "cannot be used" in cluster.refused("sbatch", "--test-only", "--wrap=true")
    assert questions(cluster)[-1]["action"] == "test"
    assert len(cluster.out("squeue", "-h", "-tall").splitlines()) == 2


def test_an_update_cannot_get_past_it(hooked):
    cluster = hooked("""[[ $job != *'"gpus":2'* ]] || echo '{"refuse": "one GPU each"}'""")
    job = cluster.submit("-H", "-pgpu", "-G1", wrap="true")
    assert "one GPU each" in cluster.refused("scontrol", "update", f"job={job}", "TresPerJob=gpu:2")
    question = questions(cluster)[-1]
    assert (question["action"], question["job_id"]) == ("update", int(job))
    cluster.run("scontrol", "update", f"job={job}", "TimeLimit=5")
    assert cluster.squeue(job, "%l") == "5:00"


def test_two_updates_are_not_judged_apart(hooked):
    cluster = hooked(
        """[[ $job != *'"tasks":2'* ]] || until [ -e go ]; do sleep 0.05; done""",
        """[[ $job != *'"cpus":4'* ]] || echo '{"refuse": "too many CPUs"}'""",
    )
    job = cluster.submit("-H", wrap="true")
    slow = cluster.start("scontrol", "update", f"job={job}", "NumTasks=2")
    cluster.wait_until(lambda: len(questions(cluster)) == 2, "the hook to start")
    cluster.run("scontrol", "update", f"job={job}", "CPUsPerTask=2")
    cluster.open_gate()
    assert "too many CPUs" in slow.communicate()[1]
    assert cluster.squeue(job, "%C") == "2"


def test_a_hook_that_fails_or_hangs_refuses_the_job(hooked):
    cluster = hooked("[ -e hang ] || { echo 'no database' >&2; exit 3; }", "echo $$ >pid",
                     "exec sleep 100", timeout="5s")
    assert "submission hook failed: no database" in cluster.refused("sbatch", "--wrap=true")
    cluster.open_gate("hang")
    assert "submission hook did not finish in 5 s" in cluster.refused("sbatch", "--wrap=true")
    assert not is_alive(int(cluster.wait_for_file("pid")))
    assert cluster.out("squeue", "-h", "-tall") == ""


def test_only_a_few_run_at_once_and_the_controller_goes_on(hooked):
    cluster = hooked("until [ -e go ]; do sleep 0.05; done")
    (cluster.work / "asked").touch()
    submissions = [cluster.start("sbatch", "-H", "--wrap=true") for _ in range(7)]
    cluster.wait_until(lambda: len(questions(cluster)) >= 4, "the hooks to start")
    assert cluster.out("squeue", "-h") == "" and len(questions(cluster)) == 4
    cluster.open_gate()
    assert [submission.wait() for submission in submissions] == [0] * 7


def test_a_submission_outlives_a_crash_during_its_hook(hooked):
    cluster = hooked("until [ -e go ]; do sleep 0.05; done")
    submission = cluster.start("sbatch", "-H", "--wrap=true")
    cluster.wait_for_file("asked")
    cluster.kill("controller", how=signal.SIGKILL)
    cluster.open_gate()
    cluster.up()
    assert submission.wait() == 0
    assert len(cluster.out("squeue", "-h").splitlines()) == 1
