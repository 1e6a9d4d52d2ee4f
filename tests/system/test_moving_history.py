"""drover import sacct."""

import time

import pytest

SITE = """\
nodes: [{names: "n[1-2]", cpus: 4, memory: 4G}]
fair_share: {half_life: 7d}
accounts: [{name: physics, users: [ann]}]
"""
COLUMNS = ("JobID,JobIDRaw,User,Account,Partition,QOS,Submit,Start,End,Elapsed,Timelimit,State,"
           "ExitCode,NodeList,AllocTRES,JobName")
HEADER = COLUMNS.replace(",", "|")
WEEK_S = 7 * 24 * 3600
SECONDS = {"SLURM_TIME_FORMAT": "%s"}


def row(job, start, state="COMPLETED|0:0", raw=None, name="run"):
    return (f"{job}|{raw or job}|ann|physics|old|normal|{start - 5}|{start}|{start + 3600}|"
            f"01:00:00|02:00:00|{state}|x[1-2]|billing=5,cpu=5,mem=3G,node=2|{name}")


def send(cluster, rows, *options):
    return cluster.run("drover", "import", "sacct", "-", *options, input="\n".join([HEADER, *rows]))


def history(cluster):
    return cluster.out("sacct", "-aXPDn", "-S", "2020-01-01", "-o", COLUMNS,
                       env=SECONDS).splitlines()


def usage(cluster):
    return float(cluster.out("sshare", "-nP", "-A", "physics", "-o", "RawUsage").split()[0])


def test_history_goes_on_from_slurms(make_cluster):
    cluster = make_cluster(SITE)
    start = int(time.time()) - WEEK_S - 1800
    rows = [row(70, start - 4000, "PREEMPTED|0:0"), row(70, start, "FAILED|3:0", name="a|b"),
            row("71_4", start, raw=71), row(73, start, "CANCELLED by 12|0:0")]
    done = send(cluster, [*rows, row("70.batch", start), row(90, start, "RUNNING|0:0")])
    assert "Imported 4 jobs" in done.stdout and "not finished" in done.stderr
    expected = 5 * 3600 * (3 + 2 ** (4000 / -WEEK_S)) / 2
    assert history(cluster) == rows
    assert usage(cluster) == pytest.approx(expected, rel=0.002)
    assert "ann|20" in cluster.out("sreport", "-nP", "-t", "hours", "user", "top",
                                   "start=2020-01-01", "format=Login,Used")

    cluster.crash_and_restart("controller")
    assert "Imported 0 jobs; 4 had been" in send(cluster, rows).stdout
    assert history(cluster) == rows
    assert usage(cluster) == pytest.approx(expected, rel=0.002)
    assert cluster.run("drover", "wait", 70, check=False).returncode == 3
    cluster.run("drover", "why", 73)
    job = cluster.submit("--dependency=afterok:71", wrap="true")
    assert int(job) == 91
    cluster.run("drover", "wait", job)


def test_long_logs_go_in_batches_and_own_jobs_stay(make_cluster):
    cluster = make_cluster(SITE)
    cluster.run("drover", "wait", cluster.submit(wrap="true"))
    rows = [row(job, int(time.time()) - WEEK_S) for job in range(1, 1101)]
    assert "own jobs has the id (first, job 1)" in send(cluster, rows[:600]).stderr
    done = send(cluster, rows, "--next-id", 5000)
    assert done.stdout == "Imported 500 jobs; 599 had been already. The next job id is 5000.\n"
    assert history(cluster)[1:] == rows[1:]
    assert "|main|" in history(cluster)[0]


def test_only_administrators_import(cluster, users):
    assert "import history" in cluster.refused("drover", "import", "sacct", "-", input=HEADER,
                                               user=users[0])
