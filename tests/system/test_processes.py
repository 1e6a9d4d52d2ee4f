"""A job's processes: how they are signalled and ended, and what killing their keepers does."""

import contextlib
import os
import re
import signal
from pathlib import Path

import pytest

from harness import is_alive, is_stopped, process_state

# A background child, a double fork and a new session, the last of them deaf to SIGTERM.
LEAVE_THREE = [
    "sleep 1000 & echo $! >>pids",
    "(sleep 1000 & echo $! >>pids)",
    "(trap '' TERM; setsid sleep 1000 & echo $! >>pids)",
]
NOTE = r"\*\*\* JOB {} ON n\d CANCELLED AT \d{{4}}-\d\d-\d\dT\d\d:\d\d:\d\d{} \*\*\*\n"


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


class Running:
    """A job that has run `lines`, and then waits at the gate to exit with status 5."""

    def __init__(self, cluster, *lines, options=(), user=None):
        script = cluster.script("s", *lines, "echo $$ >>script", cluster.gate(), "exit 5")
        self.job = cluster.submit(*options, script, user=user)
        self.script = int(cluster.wait_for_file("script"))
        self.shepherd = parent_of(self.script)
        self.spawner = parent_of(self.shepherd)
        pids = cluster.work / "pids"
        self.pids = [self.script, *map(int, pids.read_text().split() if pids.exists() else [])]

    def survivors(self):
        return [pid for pid in self.pids if is_alive(pid)]

    def is_stopped(self):
        return all(map(is_stopped, self.pids))


def kill(cluster, pid):
    os.kill(pid, signal.SIGKILL)
    cluster.wait_until(lambda: not is_alive(pid), f"pid {pid} to die")


def suspend(cluster, running):
    cluster.run("scontrol", "suspend", running.job)
    cluster.wait_until(running.is_stopped, "every process to stop")


def trace(cluster, pid, *options):
    tracer = cluster.start("strace", *options, "-p", pid)
    if "attached" not in (greeting := tracer.stderr.readline()):
        pytest.skip(f"tracing a shepherd is not allowed here: {greeting}")
    return tracer


def test_a_job_ends_only_when_its_leftovers_have(cluster):
    running = Running(cluster, *LEAVE_THREE)
    assert len(running.survivors()) == 4
    cluster.open_gate()
    cluster.wait_for_end(running.job)
    assert running.survivors() == []
    assert cluster.sacct(running.job, "State,ExitCode") == "FAILED|5:0"


def test_a_process_that_keeps_forking_away_is_caught(cluster):
    hop = "hop() { [ -e s ] && (hop &); }"
    job = cluster.submit(cluster.script("s", "trap '' TERM", hop, "hop", "exit 0"))
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert not [words for words in cluster.processes().values() if ".script" in words]


def test_output_through_tee_is_whole(cluster):
    output = cluster.output(cluster.submit(cluster.script("s", "exec > >(tee log)", "seq 20000")))
    assert output.split() == [str(number) for number in range(1, 20001)]
    assert (cluster.work / "log").read_text() == output


@pytest.mark.parametrize(
    "command, why",
    [(["scancel"], ""), (["scontrol", "requeuehold"], " DUE TO JOB REQUEUE")],
)
def test_a_stopped_job_gets_a_note_and_then_sigterm(cluster, command, why):
    running = Running(cluster, *LEAVE_THREE, "trap 'echo TERM >&2; exit' TERM", options=["-eerr"])
    cluster.run(*command, running.job)
    cluster.wait_for_state(running.job, "CANCELLED", "PENDING")
    assert running.survivors() == []
    errors = (cluster.work / "err").read_text()
    assert re.match(NOTE.format(running.job, why), errors) and errors.endswith("\nTERM\n")


def test_the_note_comes_first_on_a_slow_file_system_too(cluster):
    running = Running(cluster, "trap 'echo TERM >&2; exit' TERM", options=["-eerr"])
    trace(cluster, running.shepherd, "-f", "-o/dev/null", "-P", cluster.work / "err",
          "--inject=openat:delay_enter=1000000")
    cluster.run("scancel", running.job)
    assert cluster.wait_for_end(running.job) == "CANCELLED"
    assert re.match(NOTE.format(running.job, ""), (cluster.work / "err").read_text())


def test_the_note_is_written_as_the_user(cluster, users):
    private = cluster.work / "private"
    private.touch(mode=0o600)
    running = Running(cluster, options=["-o", "out"], user=users[0])
    (cluster.work / "out").unlink()
    (cluster.work / "out").symlink_to(private)
    cluster.run("scancel", running.job)
    assert cluster.wait_for_end(running.job) == "CANCELLED"
    assert private.read_text() == ""


def test_a_script_deaf_to_sigterm_is_killed_after_the_grace(cluster):
    running = Running(cluster, "trap '' TERM")
    cluster.run("scancel", running.job)
    cluster.wait_for_file(f"slurm-{running.job}.out")
    assert cluster.squeue(running.job) == "COMPLETING" and running.survivors()
    assert cluster.wait_for_end(running.job) == "CANCELLED"
    assert running.survivors() == []


def test_suspending_stops_every_process_even_those_forking(cluster):
    running = Running(cluster, LEAVE_THREE[1], "(while :; do (setsid sleep 0.1 &); done) &")
    suspend(cluster, running)

    def states():
        found = cluster.processes().items()
        return {process_state(pid) for pid, words in found if words.startswith(("/bin/b", "sleep"))}

    cluster.wait_until(lambda: states() <= {"T", "D", None}, "the forks to stop")
    cluster.run("scontrol", "resume", running.job)
    cluster.wait_until(lambda: "T" not in states(), "every process to go on")
    cluster.open_gate()
    assert cluster.wait_for_end(running.job) == "FAILED"


def test_a_suspended_job_can_trap_its_cancellation(cluster):
    running = Running(cluster, "trap 'echo trapped; exit' TERM")
    suspend(cluster, running)
    cluster.run("scancel", running.job)
    assert "trapped" in cluster.output(running.job)


def test_the_warning_and_the_limit_come_with_no_daemon(cluster):
    options = ["-t", "10", "--signal=B:USR1@5"]
    running = Running(cluster, "trap 'echo warned' USR1", options=options)
    cluster.run("scontrol", "update", f"JobId={running.job}", "EndTime=now+8")
    cluster.output(cluster.submit(wrap="true"))  # the orders went before this launch
    cluster.kill("agent", "controller")
    cluster.wait_until(lambda: not running.survivors(), "the time limit")
    cluster.up()
    assert cluster.wait_for_end(running.job) == "TIMEOUT"
    note = NOTE.format(running.job, " DUE TO TIME LIMIT")
    assert re.match(f"warned\n{note}", cluster.output(running.job))


def bring_to(cluster, running, state):
    if state == "suspended":
        suspend(cluster, running)
    elif state == "stopping":
        cluster.run("scancel", running.job)
        cluster.wait_for_file(f"slurm-{running.job}.out")


@pytest.mark.parametrize("state", ["running", "suspended", "stopping"])
def test_a_job_outlives_its_agent_and_spawner(cluster, state):
    running = Running(cluster, "trap '' TERM")
    bring_to(cluster, running, state)
    kill(cluster, running.spawner)
    cluster.crash_and_restart("agent")
    assert running.survivors()
    if state == "suspended":
        cluster.run("scontrol", "resume", running.job)
    cluster.open_gate()
    assert cluster.wait_for_end(running.job) == ("CANCELLED" if state == "stopping" else "FAILED")
    assert cluster.out("sacct", "-nP", "-j", running.job, "-o", "ExitCode").split()[-1] == "5:0"
    assert cluster.wait_for_file("script") == f"{running.script}\n"


def test_a_killed_spawner_is_replaced(cluster):
    running = Running(cluster)
    kill(cluster, running.spawner)
    assert cluster.output(cluster.submit(wrap="echo next")) == "next\n"
    assert running.survivors()


@pytest.mark.parametrize("agent_dies_too", [False, True])
@pytest.mark.parametrize("state", ["running", "suspended", "stopping"])
def test_a_killed_shepherd_leaves_no_process(cluster, state, agent_dies_too):
    bystander = cluster.submit(wrap=cluster.gate())
    running = Running(cluster, "trap '' TERM", *LEAVE_THREE, options=["--no-requeue"])
    bring_to(cluster, running, state)
    if agent_dies_too:
        cluster.kill("agent")
    kill(cluster, running.shepherd)
    cluster.up()
    ending = cluster.wait_for_end(running.job)
    assert running.survivors() == []
    assert ending == ("CANCELLED" if state == "stopping" else "NODE_FAIL")
    cluster.open_gate()
    assert cluster.wait_for_end(bystander) == "COMPLETED"


def test_after_a_reboot_recorded_ends_stand_and_the_rest_are_lost(cluster):
    ended = cluster.submit(wrap=f"echo $PPID >first; {cluster.gate('first-go')}; exit 3")
    first_shepherd = int(cluster.wait_for_file("first"))
    running = Running(cluster, options=["--no-requeue"])
    cluster.kill("agent", "controller")
    cluster.open_gate("first-go")
    cluster.wait_until(lambda: not is_alive(first_shepherd), "the first job to end")
    kill(cluster, running.shepherd)
    cluster.wait_until(lambda: not is_alive(running.spawner), "the spawner to go")
    spool = cluster.dir / "spool"
    (spool / f"{running.job}.0.record").unlink()  # it was never synced
    (spool / "incarnation").write_text("x" + (spool / "incarnation").read_text()[1:])
    cluster.up()
    assert cluster.wait_for_end(running.job) == "NODE_FAIL"
    cluster.wait_for_end(ended)
    assert cluster.sacct(ended, "State,ExitCode") == "FAILED|3:0"


def test_a_shepherd_holds_nothing_of_the_agents_but_its_log(cluster):
    running = Running(cluster)

    def files(pid):
        found = set()
        for path in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                found.add(os.readlink(path))
        return found

    agent = cluster.pid("agent")
    shared = files(running.shepherd) & files(agent)
    assert shared <= {"/dev/null", os.readlink(f"/proc/{agent}/fd/2")}
    assert os.getsid(running.shepherd) == running.shepherd


def test_an_idle_agent_takes_its_spawner_with_it(cluster):
    running = Running(cluster)
    cluster.open_gate()
    cluster.wait_for_end(running.job)
    cluster.kill("agent", how=signal.SIGTERM)
    assert not is_alive(running.spawner) and not is_alive(running.shepherd)


@pytest.mark.parametrize("away", ["agent", "controller"])
def test_an_end_that_nobody_takes_is_synced(cluster, away):
    running = Running(cluster)
    calls = cluster.work / "calls"
    trace(cluster, running.shepherd, "-y", "-e", "fdatasync", "-o", calls)
    cluster.kill(away)
    cluster.open_gate()
    cluster.wait_until(lambda: f"{running.job}.0.record>) = 0" in calls.read_text(), "the sync")
    cluster.up()
