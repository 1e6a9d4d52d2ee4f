"""drover why, on a real cluster. tests/unit/core/test_why.c has a case for each kind of reason."""

import json
import re
import signal

SITE = "cluster: why\nnodes: [{names: 'n[1-2]', cpus: 4, memory: 8G}]\n"


def why(cluster, job, **options):
    return json.loads(cluster.out("drover", "why", "--json", job, **options))


def kinds(story):
    return [reason["kind"] for reason in story["reasons"]]


def follow(cluster, job, word, **options):
    """Give a shell the printed lines of the last piece of advice that has this word."""
    text = cluster.out("drover", "why", job, **options)
    pieces = [piece for piece in text.split("\n  - ") if word in piece and "scontrol" in piece]
    assert pieces, text
    for line in pieces[-1].splitlines():
        if line.startswith("      scontrol"):
            cluster.run("sh", "-c", line, **options)


def fill_and_reserve(cluster, **options):
    """One node is taken for an hour, and both are kept for a job after that."""
    first = cluster.submit("-c", "4", "-t", "60", wrap=cluster.gate(), **options)
    cluster.wait_for_state(first, "RUNNING")
    return first, cluster.submit("-N", "2", "-c", "4", "-t", "5", wrap="true", **options)


def test_the_advised_time_limit_is_the_longest_that_backfills(make_cluster):
    cluster = make_cluster(SITE)
    first, wide = fill_and_reserve(cluster)
    job = cluster.submit("-t", "10:00:00", wrap=cluster.gate())
    story = why(cluster, job)
    assert kinds(story) == ["backfill", "ahead"]
    assert story["reasons"][0]["job"]["id"] == str(wide)
    assert story["start"]["kind"] == "at_time"
    (advice,) = story["advice"]
    assert advice["start"]["kind"] == "at_once"
    minutes = int(advice["commands"][0].split(":")[-2])
    cluster.run("scontrol", "update", f"JobId={job}", f"TimeLimit={minutes + 2}")
    assert cluster.squeue(job) == "PENDING"
    follow(cluster, job, "TimeLimit")
    cluster.wait_for_state(job, "RUNNING")
    text = cluster.out("drover", "why", job)
    assert "has been running since" in text and " on n" in text and "limit falls at" in text
    cluster.run("scontrol", "suspend", first)
    assert "suspended since" in cluster.out("drover", "why", first)
    cluster.run("scancel", wide, first, job)


def test_a_held_array_with_a_begin_time(cluster):
    job = cluster.submit("-H", "-a", "1-3", "--begin=now+1hour", wrap="exit $SLURM_ARRAY_TASK_ID")
    assert kinds(why(cluster, job)) == ["held", "begin_time"]
    follow(cluster, job, "StartTime")
    cluster.run("drover", "wait", job, check=False)
    assert why(cluster, job)["array"]["counts"] == {"FAILED": 3}
    assert "exited with status 2" in cluster.out("drover", "why", f"{job}_2")


def test_another_user_gets_no_command_and_nothing_private(make_cluster, users):
    cluster = make_cluster(SITE)
    owner, other = users
    first = cluster.submit("-H", "--export=ALL,WORD=secret", wrap="echo secret", user=owner)
    job = cluster.submit(f"--dependency=afterok:{first}", wrap="true", user=other)
    cluster.run("scontrol", "uhold", job)
    for asked in (first, job):
        assert "secret" not in cluster.out("drover", "why", "--json", asked, user=other)
    assert why(cluster, first, user=other)["advice"] == []
    text = cluster.out("drover", "why", job, user=other)
    assert "held by root" in text and f"job {first} of {owner.name}" in text


def test_advice_that_the_hook_would_refuse_is_not_given(make_cluster, tmp_path):
    hook = tmp_path / "hook"
    hook.write_text(
        "#!/usr/bin/python3\nimport json, sys\n"
        "if 600 < json.load(sys.stdin)['job']['time_limit_s'] < 3600:\n"
        "    sys.exit('no jobs of middling length')\n"
    )
    hook.chmod(0o755)
    cluster = make_cluster(SITE + f"hooks: {{submit: {hook}}}\n")
    first, wide = fill_and_reserve(cluster)
    job = cluster.submit("-t", "10:00:00", wrap="true")
    assert why(cluster, job)["advice"] == []
    cluster.run("scontrol", "update", f"JobId={first}", "TimeLimit=120")
    follow(cluster, job, "TimeLimit")
    cluster.wait_for_state(job, "COMPLETED")
    cluster.run("scancel", wide, first)


def test_how_jobs_ended(cluster):
    cancelled = cluster.submit("-H", "-J", "a\x1b[2J\udcff", wrap="true")
    cluster.run("scancel", cancelled)
    (cluster.work / "a-file").touch()
    jobs = {
        "was cancelled by": cancelled,
        "exited with status 3.": cluster.submit(wrap="exit 3"),
        "is not found": cluster.submit(wrap="no-such-command"),
        "killed by SIGUSR1": cluster.submit(wrap=f"kill -{signal.SIGUSR1.value} $$"),
        "a-file/out": cluster.submit("-o", "a-file/out", wrap="true"),
    }
    for words, job in jobs.items():
        cluster.wait_for_end(job)
        assert words in why(cluster, job)["text"]
    assert "\x1b" not in cluster.out("drover", "why", cancelled)


def test_the_timeline_and_efficiency_of_a_job_that_was_requeued(make_cluster):
    cluster = make_cluster(SITE)
    job = cluster.submit("-t", "5:00:00", "--mem=6G", wrap=cluster.gate())
    cluster.wait_for_state(job, "RUNNING")
    cluster.run("scontrol", "requeue", job)
    cluster.wait_for_state(job, "PENDING")
    cluster.open_gate()
    cluster.run("scontrol", "update", f"JobId={job}", "StartTime=now")
    cluster.wait_for_end(job)
    cluster.crash_and_restart("controller")
    story = why(cluster, job)
    assert [event["event"] for event in story["timeline"]] == [
        "submitted", "eligible", "started", "requeued", "eligible", "started", "ended"
    ]
    assert 0 < story["efficiency"]["memory"] < 0.25
    text = cluster.out("drover", "why", job)
    assert "succeeded" in text and "--mem=256M" in text and "--time=00:05:00" in text


def test_the_site_may_be_reloaded_during_the_search(make_cluster):
    cluster = make_cluster(SITE)
    first, wide = fill_and_reserve(cluster)
    job = cluster.submit("-t", "10:00:00", wrap="true")
    askers = cluster.start("sh", "-c", f"seq 60 | xargs -P6 -I. drover why {job} >/dev/null")
    for memory in range(9, 19):
        cluster.site.write_text(SITE.replace("8G", f"{memory}G"))
        cluster.run("drover", "reload", cluster.site)
    assert askers.wait(timeout=60) == 0
    cluster.run("scancel", job, wide, first)


def test_bad_input(cluster):
    assert "there is no job 99" in cluster.refused("drover", "why", "99")
    assert "name one job" in cluster.refused("drover", "why")
    assert "is a step" in cluster.refused("drover", "why", "1.0")
    assert "banana" in cluster.refused("drover", "why", "banana")
    assert "--json" in cluster.out("drover", "help", "why")


def test_a_job_that_is_ahead_only_by_its_limit_is_not_called_quicker(make_cluster):
    cluster = make_cluster(SITE)
    whole = ("-N2", "--exclusive")
    cluster.wait_for_end(cluster.submit(*whole, "-t", "30-0", wrap="true"))
    cluster.wait_for_state(cluster.submit(*whole, "-t", "60", wrap=cluster.gate()), "RUNNING")
    longer = cluster.submit(*whole, "-t", "10", wrap="true")
    cluster.submit(*whole, "-t", "5", wrap="true")
    # Both are predicted to last as long as the first job did.
    assert re.search(r"has a shorter time limit, though it is predicted to run (\d+s) against \1",
                     cluster.out("drover", "why", longer))
