"""sacct's choice of jobs and steps, and what it tells of them."""

import re


def ids(cluster, *options, **others):
    return cluster.out("sacct", "-nP", "-o", "JobID", *options, **others).split()


def test_periods_states_and_steps(cluster):
    good = cluster.submit("-n2", "-t", "5", wrap="true")
    bad = cluster.submit("-t", "9", wrap="exit 3")
    held = cluster.submit("-H", wrap="true")
    cluster.wait_for_end(good)
    cluster.wait_for_end(bad)
    lately = ["-X", "-S", "now-1hour", "-E", "now"]
    assert ids(cluster, *lately) == [good, bad]
    assert ids(cluster, *lately, "-s", "f") == [bad]
    assert ids(cluster, *lately, "-s", "r") == [good, bad]
    assert ids(cluster, *lately, "-I", "2-4") == [good]
    assert ids(cluster, *lately, "-k", "6", "-K", "10") == [bad]
    assert ids(cluster, "-s", "r") == []
    assert ids(cluster, "-S", "now-2hours", "-E", "now-1hour") == []
    assert ids(cluster, "-j", held, "-j", bad) == [bad, f"{bad}.batch", held]
    assert ids(cluster, "-j", f"{bad}.batch") == [f"{bad}.batch"]


def test_a_job_that_waits_its_turn_is_listed(cluster):
    first = cluster.submit("-N2", "--exclusive", wrap=cluster.gate())
    second = cluster.submit(wrap="true")
    cluster.wait_for_state(first, "RUNNING")
    assert ids(cluster, "-X", "-S", "now-1hour") == [first, second]
    assert ids(cluster, "-X", "-s", "pd") == [second]


def test_usage_and_script(cluster):
    job = cluster.submit("--mem=1536", wrap="echo measured")
    cluster.wait_for_end(job)
    usage = cluster.out("sacct", "-nP", "-j", job, "--units=K", "-o", "ReqMem,MaxRSS,MaxVMSize")
    assert re.fullmatch(r"1572864K\|\|\n\|[1-9]\d*K\|", usage)
    assert "echo measured" in cluster.out("sacct", "-B", "-j", job)


def test_each_waiting_task_has_its_own_file(cluster):
    job = cluster.submit("-H", "-a", "3-4", "-o", "/tmp/task-%a", wrap="true")
    listed = cluster.out("sacct", "-nP", "--array", "-j", job, "-o", "StdOut")
    assert listed.split() == ["/tmp/task-3", "/tmp/task-4"]


def test_a_failed_launch_names_the_path(cluster):
    job = cluster.submit("-o", "/dev/null/out", wrap="true")
    assert cluster.wait_for_end(job) == "FAILED"
    assert "/dev/null" in cluster.sacct(job, "Reason")


def test_users_see_their_own_jobs_unless_they_ask(cluster, users):
    jobs = [cluster.submit(wrap="true", user=user) for user in users]
    for job in jobs:
        cluster.wait_for_end(job)
    lately = ["-X", "-S", "now-1hour"]
    assert ids(cluster, *lately) == jobs
    assert ids(cluster, *lately, user=users[0]) == jobs[:1]
    assert ids(cluster, *lately, "-a", user=users[0]) == jobs
    assert ids(cluster, *lately, "-j", jobs[1], user=users[0]) == jobs[1:]
    assert ids(cluster, *lately, "-g", users[1].name) == jobs[1:]


def test_bad_options(cluster):
    assert "did you mean JobName" in cluster.refused("sacct", "-o", "JobNane")
    assert "is after end time" in cluster.refused("sacct", "-S", "now", "-E", "now-1hour")
    assert "no-such-user" in cluster.refused("sacct", "-u", "no-such-user")
    assert "--env-vars needs jobs to be named" in cluster.refused("sacct", "--env-vars")
