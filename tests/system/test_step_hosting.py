"""How a job's shepherd starts, signals and ends its steps, whatever their drover-step does."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from dialling import ERR_JOB_ENDED, ERR_TRY_LATER, create_step, dial
from harness import TWO_NODES, is_alive, two_nodes_with, wait_until

both_containments = pytest.mark.parametrize("containment", ["auto", "process"])


def step_of(cluster, job, fields="State,ExitCode", step=0):
    return cluster.out("sacct", "-nP", "-j", f"{job}.{step}", "-o", fields)


def wait_for_step_end(cluster, job):
    wait_until(lambda: step_of(cluster, job, "End") not in ("", "Unknown"), "the step to end")


def stubborn_step(cluster):
    """A job that outlasts its step. Gives the job, the step's leader, and two of its processes."""
    cluster.script("task", "(setsid sleep 600 & echo $! >orphan)", "echo $PPID $$ >pids",
                   "exec sleep 600")
    job = cluster.submit(wrap=f"srun ./task; {cluster.gate()}")
    leader, task = map(int, cluster.wait_for_file("pids").split())
    assert Path(f"/proc/{leader}/comm").read_text() == "drover-step\n"
    return job, leader, [task, int(cluster.wait_for_file("orphan"))]


@both_containments
def test_a_step_is_over_only_with_all_its_processes_if_its_leader_is_killed(make_cluster,
                                                                            containment):
    cluster = make_cluster(two_nodes_with(containment))
    job, leader, processes = stubborn_step(cluster)
    os.kill(leader, signal.SIGKILL)
    wait_for_step_end(cluster, job)
    wait_until(lambda: not any(map(is_alive, processes)), "the step's processes to die")
    assert not step_of(cluster, job).startswith("COMPLETED")
    assert cluster.squeue(job) == "RUNNING"


@both_containments
def test_a_step_can_be_cancelled_while_its_leader_is_stopped(make_cluster, containment):
    cluster = make_cluster(two_nodes_with(containment))
    job, leader, processes = stubborn_step(cluster)
    os.kill(leader, signal.SIGSTOP)
    cluster.run("scancel", f"{job}.0")
    wait_until(lambda: not any(map(is_alive, [leader, *processes])), "the step's processes to die")
    wait_for_step_end(cluster, job)
    assert step_of(cluster, job).startswith("CANCELLED")
    assert cluster.squeue(job) == "RUNNING"


@both_containments
def test_what_a_step_leaves_behind_is_killed_but_not_the_scripts(make_cluster, containment):
    cluster = make_cluster(two_nodes_with(containment))
    cluster.script("task", "setsid sleep 600 >/dev/null 2>&1 &", "echo $! >left")
    cluster.submit(wrap="(setsid sleep 600 & echo $! >own); srun ./task; srun echo >done; "
                        + cluster.gate())
    cluster.wait_for_file("done")
    assert not is_alive(int(cluster.wait_for_file("left")))
    assert is_alive(int(cluster.wait_for_file("own")))


@both_containments
def test_tasks_of_a_cancelled_job_get_their_grace_and_are_heard(make_cluster, containment):
    cluster = make_cluster(two_nodes_with(containment))
    cluster.script("task", "trap 'sleep 3; echo saved; exit' TERM", "echo >up$SLURM_PROCID",
                   "while :; do sleep 0.1; done")
    job = cluster.submit("-N2", wrap=f"echo >began; {cluster.gate()}")
    cluster.wait_for_file("began")
    srun = cluster.start("srun", f"--jobid={job}", "-N2", "./task")
    for rank in (0, 1):
        cluster.wait_for_file(f"up{rank}")
    cluster.run("scancel", job)
    assert srun.communicate()[0].split() == ["saved", "saved"]
    assert cluster.wait_for_end(job) == "CANCELLED"


def test_a_cancelled_scripts_srun_stays_to_hear_tasks_on_other_nodes(cluster):
    cluster.script("task", "trap 'trap \"\" TERM; sleep 3; echo saved; exit' TERM", "echo >up",
                   "while :; do sleep 0.1; done")
    job = cluster.submit("-N2", wrap="srun -N1 -n1 -w n2 ./task; echo unreached")
    cluster.wait_for_file("up")
    cluster.run("scancel", job)
    assert "saved" in cluster.output(job)


def test_steps_end_with_the_script(cluster):
    cluster.script("task", "echo $$ >pid$SLURM_PROCID", "exec sleep 600")
    job = cluster.submit("-N2", wrap=f"srun ./task & {cluster.gate()}")
    pids = [int(cluster.wait_for_file(f"pid{rank}")) for rank in (0, 1)]
    cluster.open_gate()
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert not any(map(is_alive, pids))
    assert step_of(cluster, job).startswith("CANCELLED")


def test_signals_reach_the_steps_that_they_name(cluster):
    cluster.script("task", "trap 'echo $1 >>usr1' USR1", "trap 'echo $1 >>usr2' USR2",
                   "echo >$1", "while :; do sleep 0.05 & wait; done")
    job = cluster.submit(wrap="srun --overlap ./task a & until [ -e a ]; do sleep 0.05; done; "
                              "srun --overlap ./task b")
    cluster.wait_for_file("b")
    cluster.run("scancel", "-s", "USR1", f"{job}.1")
    cluster.wait_for_file("usr1")
    cluster.run("scancel", "-s", "USR2", job)
    wait_until(lambda: sorted(cluster.wait_for_file("usr2").split()) == ["a", "b"], "both signals")
    assert cluster.wait_for_file("usr1") == "b\n"


def test_the_warning_signal_goes_to_steps(cluster):
    cluster.script("task", "trap 'echo warned; exit' USR1", "echo >up",
                   "while :; do sleep 0.05 & wait; done")
    job = cluster.submit("-t", "10", "--signal=USR1@120", wrap="srun ./task")
    cluster.wait_for_file("up")
    cluster.run("scontrol", "update", f"JobId={job}", "TimeLimit=2")
    assert "warned" in cluster.output(job)


def test_an_end_while_the_daemons_are_away_is_reported_later(cluster):
    job = cluster.submit(wrap=f"srun sh -c 'echo $PPID >up; {cluster.gate('end')}; exit 3'; "
                              f"srun echo >next; {cluster.gate()}")
    leader = int(cluster.wait_for_file("up"))
    cluster.kill("controller")
    cluster.open_gate("end")
    wait_until(lambda: not is_alive(leader), "the step to end")
    cluster.crash_and_restart("agent")
    cluster.wait_for_file("next")
    assert step_of(cluster, job) == "FAILED|3:0"


@pytest.fixture
def with_stand_in(make_cluster, programs):
    """A cluster whose drover-step is the given Python code, which has the tether."""
    def make(code):
        cluster = make_cluster(start=False)
        cluster.bin = shutil.copytree(programs, cluster.root / "bin", symlinks=True)
        (cluster.bin / "drover-step").write_text(
            "#!/usr/bin/python3\nimport socket, time\ntether = socket.socket(fileno=3)\n"
            f"open('{cluster.work}/starts', 'a').write('started\\n')\n{code}\n")
        cluster.up()
        job = cluster.submit(wrap=f"echo >up; {cluster.gate()}")
        cluster.wait_for_file("up")
        return cluster, job

    return make


def test_a_step_starts_once_and_a_garbled_report_is_survived(with_stand_in):
    cluster, job = with_stand_in("tether.send(b'\\xff' * 5000); raise SystemExit(7)")
    with create_step(cluster, job) as grant:
        wait_until(lambda: dial(cluster, grant).code == ERR_JOB_ENDED, "the step to be over")
        wait_for_step_end(cluster, job)
        assert dial(cluster, grant).code == ERR_JOB_ENDED
    assert (cluster.work / "starts").read_text() == "started\n"
    assert step_of(cluster, job) == "FAILED|7:0"


def test_a_leader_that_never_reads_cannot_hold_up_its_shepherd(with_stand_in):
    cluster, job = with_stand_in("while True: tether.send(b'x' * 1000)")
    with create_step(cluster, job) as grant:
        for _ in range(600):
            dial(cluster, grant, wait=False)
        assert dial(cluster, grant).code == ERR_TRY_LATER
        assert cluster.out("sstat", "-nP", "-o", "JobID", f"{job}.batch") == f"{job}.batch"
    cluster.open_gate()
    assert cluster.wait_for_end(job) == "COMPLETED"


LINGERING = """
listener = socket.create_server(("127.0.0.1", 0))
stuck = socket.create_connection(listener.getsockname())
stuck.setblocking(False)
while select.select([], [stuck], [], 0.1)[1]:
    stuck.send(bytes(1 << 20))
stuck.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 100))
socket.send_fds(tether, [b"x"], [stuck.fileno()])
socket.send_fds(tether, [b"x"], [listener.fileno()])
"""


def test_a_descriptor_that_is_slow_to_close_cannot_hold_up_the_shepherd(with_stand_in):
    cluster, job = with_stand_in(f"import select, struct{LINGERING}raise SystemExit(7)")
    with create_step(cluster, job) as grant:
        dial(cluster, grant)
        wait_for_step_end(cluster, job)
    assert step_of(cluster, job) == "FAILED|7:0"


def test_a_step_has_its_own_time_limit(with_stand_in):
    cluster, job = with_stand_in("import signal; signal.sigwait([signal.SIGTERM])")
    with create_step(cluster, job, time_limit_s=1) as grant:
        dial(cluster, grant)
        wait_for_step_end(cluster, job)
    assert step_of(cluster, job, "State") == "TIMEOUT"
    assert cluster.squeue(job) == "RUNNING"


def test_no_step_starts_before_the_prolog_is_done(make_cluster):
    cluster = make_cluster(start=False)
    prolog = cluster.script("prolog", f"echo >{cluster.work}/began", cluster.gate("prolog-go"))
    cluster.site.write_text(TWO_NODES.read_text() + f"hooks: {{prolog: {prolog}}}\n")
    cluster.up()
    job = cluster.submit(wrap=cluster.gate())
    cluster.wait_for_file("began")
    with create_step(cluster, job) as grant:
        assert dial(cluster, grant).code == ERR_TRY_LATER
        cluster.open_gate("prolog-go")
        wait_until(lambda: dial(cluster, grant).code == 0, "the step to start")
