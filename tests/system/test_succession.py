"""A shepherd may take one job after another. Whether or not it does, no job can tell."""

import collections
import os
import sys

from contained import site, start, wait_for_no_spaces

# Prints what it finds of its folder, and then leaves a mark that is not an entry.
MARK = (f"{sys.executable} -ISc \"import os; top = os.environ['TMPDIR']; "
        "print(os.getuid(), os.stat(top).st_uid, [n for n in os.listxattr(top) if 'mark' in n]); "
        "os.setxattr(top, 'user.mark', b'')\" 2>/dev/null")


def lines_of(cluster, name):
    path = cluster.work / name
    return path.read_text().splitlines() if path.exists() else []


def wait_for_all(cluster):
    cluster.wait_until(lambda: not cluster.out("squeue", "-h"), "the jobs to end")


def test_no_shepherd_serves_two_users_and_no_mark_reaches_the_next_job(make_cluster, users):
    cluster = start(make_cluster, site(node="cpus: 1, memory: 1G", names="n1"))
    order = [users[0], users[0], users[1], users[1], users[0]]
    jobs = [cluster.submit("--hold", wrap=f"echo $PPID; {MARK}", user=user) for user in order]
    cluster.run("scontrol", "release", ",".join(jobs))
    owners = {}
    for job, user in zip(jobs, order):
        shepherd, found = cluster.output(job).splitlines()
        assert owners.setdefault(shepherd, user) == user
        assert found == f"{user.uid} {user.uid} []"
    wait_for_no_spaces(cluster)


def test_a_folder_that_its_job_moved_away_stays_its_owners(cluster, users):
    assert cluster.output(cluster.submit(wrap="mv $TMPDIR moved", user=users[0])) == ""
    assert (cluster.work / "moved").stat().st_uid == users[0].uid


def test_kills_of_the_agent_amid_an_array_repeat_and_lose_nothing(cluster):
    count = 150
    job = cluster.submit(f"--array=0-{count - 1}%4", "-o", os.devnull,
                         wrap="echo $SLURM_ARRAY_TASK_ID >>ran; exit $SLURM_ARRAY_TASK_ID")
    for done in (10, 40, 70):
        cluster.wait_until(lambda: len(lines_of(cluster, "ran")) >= done, "tasks to run")
        cluster.crash_and_restart("agent")
    wait_for_all(cluster)
    tasks = list(map(str, range(count)))
    assert collections.Counter(lines_of(cluster, "ran")) == collections.Counter(tasks)
    ends = cluster.out("sacct", "-nPX", "-j", job, "-o", "JobID,ExitCode").split()
    assert sorted(ends) == sorted(f"{job}_{task}|{task}:0" for task in tasks)
    cluster.wait_until(lambda: not list((cluster.dir / "spool").glob("[0-9]*")), "an empty spool")
