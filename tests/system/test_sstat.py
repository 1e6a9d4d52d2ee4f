"""sstat."""

import pytest

from harness import is_alive, two_nodes_with

WORK = """#!/usr/bin/python3
import os, time
if os.environ["SLURM_PROCID"] == "1":
    held = b"x" * (40 << 20)
    while time.process_time() < 1.1:
        pass
with open("pid" + os.environ["SLURM_PROCID"], "w") as file:
    print(os.getpid(), file=file)
time.sleep(600)
"""


def table(cluster, fields, *arguments, **options):
    text = cluster.out("sstat", "-nP", "--noconvert", "-o", fields, *arguments, **options)
    return [line.split("|") for line in text.splitlines()]


@pytest.mark.parametrize("containment", ["auto", "process"])
def test_running_steps_are_measured_on_all_their_nodes(make_cluster, containment):
    cluster = make_cluster(two_nodes_with(containment))
    cluster.script("work").write_text(WORK)
    job = cluster.submit("-N2", "--mem=400", wrap="srun true; srun ./work & "
                         "until [ -e pid0 ]; do sleep 0.05; done; "
                         "srun --overlap -N1 -n1 sh -c 'echo >second; exec sleep 600'")
    pids = [cluster.wait_for_file(f"pid{rank}").strip() for rank in (0, 1)]
    cluster.wait_for_file("second")

    [[step, tasks, nodes, peak, peak_node, average, least, total]] = table(
        cluster, "JobID,NTasks,Nodelist,MaxRSS,MaxRSSNode,AveRSS,MinCPUNode,TRESUsageInTot", job)
    assert [step, tasks, nodes, peak_node, least] == [f"{job}.1", "2", "n[1-2]", "n2", "n1"]
    assert 20 << 20 < int(average) < 40 << 20 < int(peak) < 200 << 20
    assert total.startswith(("cpu=00:00:01,mem=", "cpu=00:00:02,mem="))
    assert table(cluster, "JobID", "-a", job) == [[f"{job}.{step}"] for step in ("batch", 1, 2)]
    assert table(cluster, "JobID,NTasks", "-j", f"{job}.batch,{job}.2") == [
        [f"{job}.batch", "1"], [f"{job}.2", "1"]]
    assert cluster.out("sstat", "-nPi", f"{job}.1").split() == [
        f"{job}.1|n1|{pids[0]}", f"{job}.1|n2|{pids[1]}"]
    assert f"StepId={job}.0 not found running" in cluster.run("sstat", f"{job}.0").stderr

    cluster.run("scancel", job)
    cluster.wait_for_end(job)
    assert not any(map(is_alive, pids))
    assert f"No steps running for job {job}" in cluster.run("sstat", job).stderr


def test_only_the_owner_and_staff_may_look(cluster, users):
    job = cluster.submit(wrap=f"echo >up; {cluster.gate()}", user=users[0])
    cluster.wait_for_file("up")
    for user in (users[0], None):
        assert table(cluster, "JobID", "-a", job, user=user) == [[f"{job}.batch"]]
    assert "see what it is using" in cluster.refused("sstat", "-a", job, user=users[1])
    assert "--allsteps shows its script" in cluster.run("sstat", job).stderr


def test_bad_command_lines(cluster):
    assert "any jobs to stat" in cluster.refused("sstat")
    assert "Bad job/step specified" in cluster.refused("sstat", "-j", "x")
    assert "Invalid field requested" in cluster.refused("sstat", "-o", "nosuch", "1")
    assert "couldn't get steps for job 7" in cluster.run("sstat", "7").stderr
    assert "MaxRSS" in cluster.out("sstat", "--helpformat").split()
