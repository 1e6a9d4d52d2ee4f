"""salloc: the command, its terminal, and the ends of the job."""

import os
import signal

from harness import PATIENCE_S

WAIT = "echo up; while :; do sleep 0.05; done"


def test_the_command_has_the_jobs_variables_and_no_steps(cluster):
    shown = cluster.out(
        "salloc", "-N2", "-n3", "-c2", "-D", "/usr", "env",
        env={"SLURM_STEP_ID": 4, "SLURM_ARRAY_TASK_ID": 1},
    )
    variables = dict(line.split("=", 1) for line in shown.splitlines() if "=" in line)
    assert variables.items() >= {
        "SLURM_JOB_ID": "1", "SLURM_JOB_NAME": "interactive", "SLURM_NTASKS": "3",
        "SLURM_CPUS_PER_TASK": "2", "SLURM_JOB_NODELIST": "n[1-2]", "PWD": "/usr",
        "HYDRA_LAUNCHER_EXEC": str(cluster.bin / "srun"),
    }.items()
    assert not variables.keys() & {"SLURM_STEP_ID", "SLURM_ARRAY_TASK_ID", "SLURM_PROCID"}


def test_failures_end_the_job(cluster):
    assert 'Unable to exec command "./absent"' in cluster.refused("salloc", "./absent")
    assert cluster.wait_for_end("1") == "FAILED"
    assert "Requested nodes are busy" in cluster.refused("salloc", "-I", "-H", "true")
    assert cluster.squeue("2") == "CANCELLED"
    assert "runs no command" in cluster.refused("salloc", "--no-shell", "true")
    assert "unrecognized option" in cluster.refused("salloc", "--output=x", "true")


def test_an_interrupt_while_it_waits_withdraws_the_job(cluster):
    salloc = cluster.start("salloc", "--no-shell", "-H")
    assert salloc.stderr.readline() == "salloc: Pending job allocation 1\n"
    salloc.send_signal(signal.SIGINT)
    assert salloc.wait(PATIENCE_S) == 1
    assert cluster.squeue("1") == "CANCELLED"


def test_a_revoked_job_leaves_the_command_unless_told_otherwise(cluster):
    patient = cluster.start("salloc", "-Q", "sh", "-c", f"echo up; {cluster.gate()}; exit 3")
    assert patient.stdout.readline() == "up\n"
    cluster.run("scancel", "1")
    assert patient.stderr.readline() == "salloc: Job allocation 1 has been revoked.\n"
    cluster.open_gate()
    assert patient.wait(PATIENCE_S) == 3

    strict = cluster.start("salloc", "-t5", "-KUSR1", "sh", "-c", f"trap 'exit 7' USR1; {WAIT}")
    assert strict.stdout.readline() == "up\n"
    cluster.run("scontrol", "update", "JobId=2", "EndTime=now+1")
    assert strict.wait(PATIENCE_S) == 7
    assert "Job 2 has exceeded its time limit" in strict.stderr.read()


def test_the_shell_gets_the_terminal_and_gives_it_back(cluster, terminal):
    shell = cluster.script("shell", "echo $$ >pid", "PS1='inner> ' exec sh -i")
    terminal.start(cluster, "env", "PS1=outer> ", f"SHELL={shell}", "sh", "-i")
    terminal.expect("outer> ")
    terminal.type("salloc\n")
    terminal.expect("Granted job allocation 1")
    terminal.expect("inner> ")
    pid = int(cluster.wait_for_file("pid"))
    assert os.tcgetpgrp(terminal.master) == pid
    terminal.type("echo job $SLURM_JOB_ID; kill -STOP $$\n")
    terminal.expect("job 1")
    terminal.expect("Stopped")
    terminal.expect("outer> ")
    assert cluster.squeue("1") == "RUNNING"
    terminal.type("fg\n")
    terminal.expect("inner> ")
    assert os.tcgetpgrp(terminal.master) == pid
    terminal.type("exit 4\n")
    terminal.expect("Relinquishing job allocation 1")
    terminal.expect("outer> ")
    terminal.type("echo status $?; exit\n")
    terminal.expect("status 4")


def test_a_hang_up_gives_the_job_back(cluster, terminal):
    salloc = terminal.start(cluster, "salloc", "sh", "-c", WAIT)
    terminal.expect("up")
    terminal.hang_up()
    assert salloc.wait(PATIENCE_S) == 0
    cluster.wait_for_end("1")
