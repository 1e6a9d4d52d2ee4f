"""Nothing acknowledged is lost, repeated or distorted by a crash, a stall or a lost reply."""

import json
import signal
import socket
import sys
import time
from datetime import datetime

import pytest

from harness import PATIENCE_S, REPOSITORY, is_alive, is_stopped

each_outage = pytest.mark.parametrize(
    "daemons", [("controller",), ("agent",), ("controller", "agent")], ids="+".join
)


def queued_ids(cluster):
    return cluster.out("squeue", "-h", "-t", "all", "-o", "%i").split()


def start_gated(cluster, *options, then="true"):
    """A running job, which adds its pid to `starts` and waits at the gate: (id, pid)."""
    job = cluster.submit(*options, wrap=f"echo $$ >>starts; {cluster.gate()}; {then}")
    cluster.wait_for_state(job, "RUNNING")
    return job, int(cluster.wait_for_file("starts"))


def start_count(cluster):
    return len((cluster.work / "starts").read_text().split())


@pytest.mark.parametrize("daemon", ["controller", "agent"])
def test_kills_amid_submissions_do_no_damage(cluster, daemon):
    printed = cluster.out(
        sys.executable, REPOSITORY / "bench/crashtest", "--rounds=3",
        f"--pid-command=cat '{cluster.dir}/{daemon}.pid'",
        f"--restart-command=drover up --dir '{cluster.dir}' --site '{cluster.site}'",
        timeout=300,
    )
    counts = json.loads(printed)
    assert counts["acknowledged"] > 0
    for damage in ("lost", "ids_reused", "ran_twice", "ran_unacknowledged", "nodes_drained"):
        assert counts[damage] == 0, printed


def test_ids_only_grow_over_kills(cluster):
    ids = []
    for how in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
        array = cluster.submit("--array=1-3", wrap="echo $SLURM_JOB_ID")
        cluster.wait_for_state(array, "COMPLETED")
        ids += sorted(int(path.read_text()) for path in cluster.work.glob(f"slurm-{array}_*.out"))
        # The newest id belongs to a job that is no longer in the queue.
        ids.append(int(cluster.submit("--hold", wrap="true")))
        cluster.run("scancel", ids[-1])
        cluster.kill("controller", how=how)
        cluster.up()
    ids.append(int(cluster.submit("--hold", wrap="true")))
    assert len(ids) == 13
    assert ids == sorted(set(ids))


def read_frame(connection):
    connection.settimeout(PATIENCE_S)
    with connection.makefile("rb") as stream:
        header = stream.read(4)
        return header + stream.read(int.from_bytes(header, "big"))


def relay_one_call(listener, cluster, deliver_reply):
    with listener.accept()[0] as client, socket.socket(socket.AF_UNIX) as controller:
        controller.connect(str(cluster.socket))
        controller.sendall(read_frame(client))
        reply = read_frame(controller)
        assert reply
        if deliver_reply:
            client.sendall(reply)


@pytest.mark.parametrize("crash", [False, True], ids=["same-controller", "after-a-crash"])
def test_a_dropped_reply_gives_one_job(cluster, crash):
    proxy = cluster.work / "proxy"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.settimeout(PATIENCE_S)
        listener.bind(str(proxy))
        listener.listen()
        sbatch = cluster.start(
            "sbatch", "--parsable", "--hold", "--wrap=true", env={"DROVER_SOCKET": proxy}
        )
        relay_one_call(listener, cluster, deliver_reply=False)
        [job] = queued_ids(cluster)
        if crash:
            cluster.crash_and_restart("controller")
        relay_one_call(listener, cluster, deliver_reply=True)
    assert sbatch.communicate(timeout=PATIENCE_S) == (f"{job}\n", "")
    assert sbatch.returncode == 0
    assert queued_ids(cluster) == [job]


@pytest.mark.parametrize("killed", [False, True], ids=["continued", "killed"])
def test_a_stalled_controller_gives_one_job(cluster, killed):
    with cluster.stalled("controller"):
        sbatch = cluster.start("sbatch", "--parsable", "--wrap=echo $$ >>starts")
        # A ping gives up only after some seconds, which sbatch spends waiting too.
        assert "is UP" not in cluster.run("scontrol", "ping", check=False).stdout
        assert sbatch.poll() is None
        if killed:
            cluster.crash_and_restart("controller")
    job = sbatch.communicate(timeout=PATIENCE_S)[0].strip()
    assert sbatch.returncode == 0
    assert queued_ids(cluster) == [job]
    cluster.wait_for_state(job, "COMPLETED")
    assert start_count(cluster) == 1


@pytest.mark.parametrize("victim", ["controller", "agent"])
def test_a_launch_in_flight_runs_once(cluster, victim):
    with cluster.stalled("agent"):
        job = cluster.submit(wrap="echo $$ >>starts")
        cluster.wait_for_state(job, "RUNNING")
        cluster.kill(victim)
    cluster.up()
    cluster.wait_for_state(job, "COMPLETED")
    assert start_count(cluster) == 1


@each_outage
def test_a_running_job_runs_on(cluster, daemons):
    job, pid = start_gated(cluster, then="echo finished; exit 7")
    before = cluster.squeue(job, "%T %N %S")
    cluster.crash_and_restart(*daemons)
    assert is_alive(pid)
    assert cluster.squeue(job, "%T %N %S") == before
    cluster.open_gate()
    assert cluster.output(job) == "finished\n"
    assert cluster.sacct(job, "State,ExitCode") == "FAILED|7:0"
    assert start_count(cluster) == 1


@each_outage
def test_a_job_that_ends_in_an_outage_keeps_its_status_and_end_time(cluster, daemons):
    job, pid = start_gated(cluster, then="date +%s >ended; exit 3")
    cluster.kill(*daemons)
    cluster.open_gate()
    ended = int(cluster.wait_for_file("ended"))
    cluster.wait_for_recorded_end(job)
    assert not is_alive(pid)
    restart = int(time.time()) + 1
    cluster.wait_until(lambda: time.time() >= restart, "the clock to move past the end")
    cluster.up()
    cluster.wait_for_end(job)
    state, code, end = cluster.sacct(job, "State,ExitCode,End").split("|")
    assert (state, code) == ("FAILED", "3:0")
    assert ended <= datetime.fromisoformat(end).timestamp() < restart
    assert start_count(cluster) == 1


@each_outage
def test_a_surviving_job_keeps_its_cpus_and_can_be_cancelled(cluster, daemons):
    job, pid = start_gated(cluster, "--nodes=2", "--exclusive")
    cluster.crash_and_restart(*daemons)
    waiting = cluster.submit(wrap="true")
    cluster.wait_until(lambda: cluster.squeue(waiting, "%T %r") == "PENDING Resources")
    cluster.run("scancel", job)
    cluster.wait_for_state(waiting, "COMPLETED")
    cluster.wait_for_state(job, "CANCELLED")
    assert not is_alive(pid)


def test_a_cancel_made_without_the_agent_reaches_the_job_later(cluster):
    job, pid = start_gated(cluster)
    cluster.kill("agent")
    cluster.run("scancel", job)
    cluster.crash_and_restart("controller")
    cluster.wait_for_state(job, "CANCELLED")
    assert not is_alive(pid)


@each_outage
def test_held_and_dependent_jobs_survive(cluster, daemons):
    held = cluster.submit("--hold", "--export=ALL,WORD=kept", wrap="echo $WORD >>order")
    after = cluster.submit(f"--dependency=afterok:{held}", wrap="echo second >>order")
    never = cluster.submit(f"--dependency=afternotok:{held}", wrap="echo never >>order")
    cluster.crash_and_restart(*daemons)
    assert cluster.squeue(held, "%T %r") == "PENDING JobHeldUser"
    assert cluster.squeue(after, "%T %r") == "PENDING Dependency"
    cluster.run("scontrol", "release", held)
    cluster.wait_for_state(after, "COMPLETED")
    cluster.crash_and_restart(*daemons)
    assert cluster.squeue(never, "%T %r") == "PENDING DependencyNeverSatisfied"
    assert (cluster.work / "order").read_text() == "kept\nsecond\n"


@each_outage
def test_a_half_run_array_survives(cluster, daemons):
    def running():
        return sorted(cluster.out("squeue", "-h", "-t", "running", "-o", "%K").split())

    job = cluster.submit(
        "--array=1-8%2",
        wrap=f"n=$SLURM_ARRAY_TASK_ID; echo $n >>starts; [ $n -le 2 ] || {cluster.gate()}",
    )
    cluster.wait_until(lambda: running() == ["3", "4"], "tasks 3 and 4 to run")
    cluster.run("scancel", f"{job}_7")
    cluster.crash_and_restart(*daemons)
    assert running() == ["3", "4"]
    cluster.open_gate()
    cluster.wait_for_end(job)
    assert sorted((cluster.work / "starts").read_text().split()) == list("1234568")
    assert cluster.sacct(job).split().count("COMPLETED") == 7


@each_outage
def test_a_suspended_job_stays_suspended_and_resumes(cluster, daemons):
    job, pid = start_gated(cluster)
    cluster.run("scontrol", "suspend", job)
    cluster.wait_until(lambda: is_stopped(pid), "the job's script to stop")
    cluster.crash_and_restart(*daemons)
    cluster.open_gate()
    assert cluster.squeue(job) == "SUSPENDED"
    assert is_stopped(pid)
    cluster.run("scontrol", "resume", job)
    cluster.wait_for_state(job, "COMPLETED")
    assert start_count(cluster) == 1


@each_outage
def test_sbatch_wait_survives(cluster, daemons):
    sbatch = cluster.start("sbatch", "--wait", f"--wrap=echo $$ >>starts; {cluster.gate()}; exit 5")
    cluster.wait_for_file("starts")
    cluster.crash_and_restart(*daemons)
    assert sbatch.poll() is None
    cluster.open_gate()
    assert sbatch.wait(PATIENCE_S) == 5
    assert start_count(cluster) == 1


@each_outage
def test_a_double_forked_process_ends_with_a_surviving_job(cluster, daemons):
    job = cluster.submit(wrap=f"setsid -f sh -c 'echo $$ >stray; exec sleep 300'; {cluster.gate()}")
    stray = int(cluster.wait_for_file("stray"))
    cluster.crash_and_restart(*daemons)
    assert is_alive(stray)
    cluster.open_gate()
    cluster.wait_for_state(job, "COMPLETED")
    assert not is_alive(stray)
