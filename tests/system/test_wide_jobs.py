"""A job has a shepherd on each of its nodes."""

import os
import signal
from pathlib import Path

from harness import is_alive


def spool(cluster, job):
    return sorted(path.name for path in (cluster.dir / "spool").glob(f"{job}.*"))


def start_wide_job(cluster, *options, ending=""):
    job = cluster.submit("-N2", *options, wrap=f"echo ran >>runs; {cluster.gate()}; {ending}")
    cluster.wait_for_file("runs")
    cluster.wait_until(lambda: f"{job}.0.1.record" in spool(cluster, job), "the second shepherd")
    return job


def test_the_script_runs_once_and_its_end_frees_every_node(cluster):
    job = start_wide_job(cluster, ending="exit 3")
    assert f"{job}.0.1.script" not in spool(cluster, job)
    cluster.open_gate()
    assert cluster.wait_for_end(job) == "FAILED"
    assert cluster.sacct(job, "ExitCode") == "3:0"
    assert (cluster.work / "runs").read_text() == "ran\n"
    assert cluster.out("sinfo", "-h", "-o", "%T") == "idle"
    cluster.wait_until(lambda: not spool(cluster, job), "the spool to be cleared")


def test_every_shepherd_is_found_again_after_a_crash(cluster):
    job = start_wide_job(cluster)
    cluster.crash_and_restart("controller", "agent")
    cluster.run("scontrol", "suspend", job)
    cluster.run("scontrol", "resume", job)
    cluster.run("scancel", job)
    assert cluster.wait_for_end(job) == "CANCELLED"
    assert (cluster.work / "runs").read_text() == "ran\n"
    assert cluster.output(job).count("CANCELLED AT") == 1


def start_task_on_second_node(cluster, *options):
    code = "trap 'echo >signalled' USR1; echo $$ >task; while :; do sleep 0.05 & wait; done"
    task = cluster.script("task.sh", code)
    job = cluster.submit("-N2", *options, wrap=f"srun -N1 -n1 -w n2 {task}; {cluster.gate()}")
    return job, int(cluster.wait_for_file("task"))


def test_signals_and_the_time_limit_reach_the_other_nodes(cluster):
    job, task = start_task_on_second_node(cluster)
    cluster.run("scancel", "--signal=USR1", job)
    cluster.wait_for_file("signalled")
    cluster.run("scontrol", "update", f"JobId={job}", "EndTime=now+2")
    assert cluster.wait_for_end(job) == "TIMEOUT"
    assert not is_alive(task)


def test_the_death_of_another_nodes_shepherd_fails_the_job(cluster):
    job, task = start_task_on_second_node(cluster, "--no-requeue")
    ancestors = [task]
    while ancestors[-1] != cluster.pid("agent"):
        status = Path(f"/proc/{ancestors[-1]}/stat").read_text()
        ancestors.append(int(status.rpartition(")")[2].split()[1]))
    *_, shepherd, _spawner, _agent = ancestors
    os.kill(shepherd, signal.SIGKILL)
    assert cluster.wait_for_end(job) == "NODE_FAIL"
    assert "on n2: its shepherd was killed" in cluster.out("scontrol", "show", "job", job)
    assert "DUE TO NODE FAILURE" in cluster.output(job)
    assert not is_alive(task)
