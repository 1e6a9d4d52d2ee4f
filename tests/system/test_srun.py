"""srun's own part: its options, its job, its messages and its signals."""

import re
import signal

import pytest

from harness import PATIENCE_S

WAIT = "echo up; while :; do sleep 0.05; done"


def allocate(cluster, *options):
    return re.search(r"allocation (\d+)", cluster.run("salloc", "--no-shell", *options).stderr)[1]


def start_waiting(cluster, *options, before=":"):
    """An srun whose one task has started, and stays."""
    srun = cluster.start("srun", *options, "sh", "-c", f"{before}; {WAIT}")
    assert srun.stdout.readline() == "up\n"
    return srun


def finish(process):
    out, errors = process.communicate(timeout=PATIENCE_S)
    return process.returncode, out, errors


def test_a_job_of_its_own_ends_as_the_tasks_did(cluster):
    done = cluster.run("srun", "-N2", "-n4", "sh", "-c", "exit 3", check=False)
    assert done.returncode == 3
    named = re.findall(r"srun: error: (n\d): tasks? [\d,-]+: Exited with exit code 3", done.stderr)
    assert set(named) == {"n1", "n2"}
    assert cluster.wait_for_end("1") == "FAILED"
    assert cluster.sacct("1", "JobName,ExitCode") == "sh|3:0"
    assert cluster.run("srun", "true").stderr == ""
    assert cluster.wait_for_end("2") == "COMPLETED"


def test_options_are_refused_or_ignored_by_name(cluster):
    for arguments, cause in [
        (["--x11=some", "true"], "'some' is not all, first or last"),
        (["--het-group=1", "true"], "--het-group is for a step inside"),
        (["-n1", "true", ":", "-D/", "true"], "--chdir is not supported for component 1"),
        (["--cpu-bind=sideways", "true"], "Invalid --cpu-bind specification: 'sideways'"),
        (["--mpi=cray", "true"], "Invalid MPI type 'cray'"),
        (["--pty", "-o", "x", "true"], "cannot go with --input"),
        (["-m", "arbitrary", "true"], "needs --nodelist"),
        (["--array=1-2", "true"], "unrecognized option '--array=1-2'"),
        ([], "No command given"),
    ]:
        assert cause in cluster.refused("srun", *arguments)
    assert cluster.out("squeue", "-h", "-t", "all") == ""
    assert cluster.run("srun", "--bad", env={"SLURM_EXIT_ERROR": 77}, check=False).returncode == 77
    assert "--slurmd-debug is ignored" in cluster.run("srun", "--slurmd-debug=3", "true").stderr
    assert "--pty is ignored" in cluster.run("srun", "--pty", "true").stderr
    assert "\tpmix\n" in cluster.run("srun", "--mpi=list").stdout
    assert " using 2 processors " in cluster.run("srun", "--test-only", "-n2", "false").stderr
    job = allocate(cluster)
    hinted = ("--hint=nomultithread", "true")
    assert cluster.run("srun", *hinted).stderr == ""
    assert "--hint is ignored" in cluster.run("srun", f"--jobid={job}", *hinted).stderr
    warned = cluster.run("srun", f"--jobid={job}", "-p", "nowhere", "true").stderr
    assert f"--partition is ignored: it describes a job, and this is a step of job {job}" in warned


def test_each_command_reads_its_own_variables(cluster):
    names = {"SBATCH_JOB_NAME": "b", "SLURM_JOB_NAME": "r", "SRUN_CPUS_PER_TASK": 2}
    shown = cluster.out("srun", "sh", "-c", "echo $SLURM_JOB_NAME $SLURM_CPUS_ON_NODE", env=names)
    assert shown == "r 2"
    assert cluster.out("srun", "echo", "x", env={"SBATCH_PARTITION": "nowhere"}) == "x"
    assert "Invalid partition" in cluster.refused("salloc", "true", env={"SALLOC_PARTITION": "no"})
    stale = cluster.refused("srun", "true", env={"SLURM_JOB_ID": 999})
    assert "Unable to confirm allocation for job 999" in stale and "unset SLURM_JOB_ID" in stale


def test_a_step_inherits_from_its_job_and_not_from_another(cluster):
    other = allocate(cluster, "-n1", "-w", "n2")
    show = "printenv SLURMD_NODENAME | sort | xargs"
    script = cluster.script(
        "s", f"srun -l {show}", f"srun -n1 {show}", f"srun --ntasks-per-node=1 {show}",
        f"srun -r1 -n2 {show}", f"srun -x n1 -n1 {show}", f"srun --jobid={other} {show}",
        f"srun -l -m arbitrary -w n2,n1,n2 {show}", "srun -O -n9 echo | wc -l",
        "srun -n1 -E -J x sh -c 'echo $SLURM_NTASKS $SLURM_STEP_NUM_TASKS $SLURM_JOB_NAME'",
        "srun -n1 srun --overlap sh -c 'echo $SLURM_STEP_NUM_TASKS'",
    )
    job = cluster.submit("-N2", "--ntasks-per-node=2", "-m", "cyclic", script)
    assert cluster.output(job).splitlines() == [
        "0: n1 1: n2 2: n1 3: n2", "n1", "n1 n2", "n2 n2", "n2", "n2", "0: n2 1: n1 2: n2", "9",
        "4 1 x", "1",
    ]


def test_layouts_outside_a_job(cluster):
    def nodes(*options, **more):
        lines = cluster.out("srun", "-l", *options, "printenv", "SLURMD_NODENAME", **more)
        return " ".join(line.split()[1] for line in sorted(lines.splitlines()))

    assert nodes("-m", "arbitrary", "-w", "n2,n1,n2") == "n2 n1 n2"
    assert nodes("-N2", "--ntasks-per-node=3", "-m", "plane=2") == "n1 n1 n2 n2 n1 n2"
    (cluster.work / "hosts").write_bytes(b"n2\r\nn1\r\n")
    assert nodes(env={"SLURM_HOSTFILE": "hosts"}) == "n2 n1"
    crowded = cluster.out("srun", "-O", "-n20", "printenv", "SLURM_JOB_CPUS_PER_NODE")
    assert crowded.split() == ["1"] * 20


def test_export_chdir_and_hooks(cluster):
    assert cluster.out("srun", "--export=B=2", "sh", "-c", "echo $A,$B", env={"A": 1}) == ",2"
    assert cluster.out("srun", "-D", "/usr", "sh", "-c", "pwd; echo $PWD") == "/usr\n/usr"
    hook = cluster.script("hook", 'echo "hook $SLURM_JOB_NAME $*"')
    before = cluster.script("before", "echo export GREETING=hello")
    after = cluster.script("after", "echo $SLURM_PROCID >after.out")
    shown = cluster.out(
        "srun", f"--prolog={hook}", f"--epilog={hook}", f"--task-prolog={before}",
        f"--task-epilog={after}", "printenv", "GREETING",
    )
    said = "hook printenv printenv GREETING"
    assert shown.splitlines() == [said, "hello", said]
    assert cluster.wait_for_file("after.out") == "0\n"
    assert "the prolog false failed" in cluster.refused("srun", "--prolog=false", "touch", "ran")
    assert not (cluster.work / "ran").exists()


def test_a_bad_multi_prog_file_costs_no_job(cluster):
    (cluster.work / "conf").write_text("0 echo a\n\n1-4 echo b\n")
    assert "conf:3: there is no task 4" in cluster.refused("srun", "-n3", "--multi-prog", "conf")
    assert cluster.out("squeue", "-h", "-t", "all") == ""
    assert sorted(cluster.out("srun", "--multi-prog", "conf", "x").split("\n")) == (
        ["a x"] + ["b x"] * 4
    )


def test_wait_ends_the_stragglers(cluster):
    done = cluster.run(
        "srun", "-n2", "-W1", "sh", "-c", "[ $SLURM_PROCID = 0 ] || sleep 100", check=False
    )
    assert done.returncode == 137
    assert "First task exited 1s ago" in done.stderr and "task 1: Killed" in done.stderr


def test_giving_up_on_a_job_withdraws_it(cluster):
    refusal = cluster.run("srun", "-I", "-H", "true", env={"SLURM_EXIT_IMMEDIATE": 9}, check=False)
    assert refusal.returncode == 9 and "JobHeldUser" in refusal.stderr
    assert cluster.squeue("1") == "CANCELLED"
    for job, end, cause in [
        ("2", lambda: srun.send_signal(signal.SIGINT), "Job aborted due to signal"),
        ("3", lambda: cluster.run("scancel", "3"), "job 3 was cancelled by uid"),
    ]:
        srun = cluster.start("srun", "-H", "true")
        assert srun.stderr.readline() == f"srun: job {job} queued and waiting for resources\n"
        end()
        assert srun.wait(PATIENCE_S) == 1 and cause in srun.stderr.read()
        assert cluster.squeue(job) == "CANCELLED"


def test_immediate_gives_up_on_a_busy_job(cluster):
    job = f"--jobid={allocate(cluster)}"
    start_waiting(cluster, job)
    for patience in ("-I", "-I1"):
        assert "Requested nodes are busy" in cluster.refused("srun", job, patience, "true")
    assert cluster.out("srun", job, "-I", "--overlap", "echo", "beside") == "beside"


def test_one_interrupt_shows_the_tasks_and_two_end_them(cluster):
    # The shell would tell of a child that the signal kills, amid srun's own lines.
    srun = start_waiting(cluster, before="exec 2>/dev/null; trap 'echo usr1' USR1")
    srun.send_signal(signal.SIGINT)
    assert srun.stderr.readline() == "srun: interrupt (one more within 1 sec to abort)\n"
    assert srun.stderr.readline() == "srun: StepId=1.0 task 0: running\n"
    srun.send_signal(signal.SIGUSR1)
    assert srun.stdout.readline() == "usr1\n"
    reply = ""
    while not reply.startswith("srun: sending") and srun.poll() is None:
        srun.send_signal(signal.SIGINT)
        reply = srun.stderr.readline()
        if reply.startswith("srun: interrupt"):
            srun.stderr.readline()
    assert reply == "srun: sending Ctrl-C to StepId=1.0\n"
    assert finish(srun)[0] == 130


def test_quit_on_interrupt_and_term_leave_the_tasks_time(cluster):
    for options, how in [(["--quit-on-interrupt"], signal.SIGINT), ([], signal.SIGTERM)]:
        srun = start_waiting(cluster, *options, before="trap 'echo saved; exit 4' INT TERM")
        srun.send_signal(how)
        assert finish(srun)[:2] == (4, "saved\n")


@pytest.mark.parametrize("target, cause", [
    ("1", "job 1 was cancelled by uid"), ("1.0", "StepId=1.0 was cancelled by uid"),
])
def test_a_cancel_is_told_with_its_cause(cluster, target, cause):
    srun = start_waiting(cluster)
    cluster.run("scancel", target)
    status, _, errors = finish(srun)
    assert status > 128 and f"Job step aborted: {cause}" in errors


def test_the_time_limit_is_told(cluster):
    srun = start_waiting(cluster, "-t5")
    cluster.run("scontrol", "update", "JobId=1", "EndTime=now+1")
    status, _, errors = finish(srun)
    assert status == 143 and re.search(r"STEP 1.0 ON n1 CANCELLED AT \S+ DUE TO TIME LIMIT", errors)
    assert cluster.wait_for_end("1") == "TIMEOUT"


def test_the_loss_of_a_node_is_told(cluster):
    srun = start_waiting(cluster, "-w", "n2")
    cluster.run("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=smoke")
    status, _, errors = finish(srun)
    assert status != 0 and re.search("job 1 has lost a node: .*n2", errors)


def test_a_shell_on_a_terminal(cluster, terminal):
    modes = terminal.modes()
    srun = terminal.start(cluster, "env", "PS1=ready> ", "srun", "--pty", "sh")
    terminal.expect("ready> ")
    terminal.type("echo job $SLURM_JOB_ID; sh -c 'echo a$((1+1)); exec sleep 100'\n")
    terminal.expect("job 1\r\na2")
    terminal.type("\x03")
    terminal.expect("ready> ")
    terminal.type("exit 5\n")
    assert srun.wait(PATIENCE_S) == 5
    assert terminal.modes() == modes
