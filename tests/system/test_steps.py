"""Steps and interactive jobs, as the controller keeps, lists and ends them."""

import pytest
from harness import is_alive, process_state


def steps(cluster, job, fields="JobID,State"):
    """sacct's rows for the job's numbered steps, without the job's id."""
    rows = cluster.out("sacct", "-nP", "-j", job, "-o", fields).splitlines()
    return [row.partition(".")[2] for row in rows[1:] if ".batch" not in row]


def gated_step(cluster, name, *options):
    """A line of a script: a step that writes its pid to a file, and lasts until its gate opens."""
    task = cluster.script(f"{name}.sh", f"echo $$ >{name}", cluster.gate(f"{name}.go"))
    return " ".join(["srun", "-J", name, *options, str(task)])


def allocate(cluster, *options):
    return cluster.run("salloc", "--no-shell", *options).stderr.split()[-1]


def test_a_step_is_laid_out_as_if_the_one_before_had_never_been(cluster):
    body = "for i in {1..15}; do srun true; srun -N1 -n1 printenv SLURMD_NODENAME; done"
    job = cluster.submit("-N2", "-n4", cluster.script("s", body))
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert cluster.output(job).split() == ["n1"] * 15


def test_history_has_a_row_for_each_step(cluster):
    burn = cluster.script("burn", "for ((i = 0; i < 30000; i++)); do :; done")
    lines = [f"srun {burn}", "srun -N1 -n1 -J bad sh -c 'exit 4'", "srun -n1 sh -c 'kill -9 $$'"]
    job = cluster.submit("-N2", "-n4", cluster.script("s", *lines, "true"))
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert steps(cluster, job, "JobID,JobName,State,ExitCode,NTasks,NodeList") == [
        "0|burn|COMPLETED|0:0|4|n[1-2]",
        "1|bad|FAILED|4:0|1|n1",
        "2|sh|CANCELLED|0:9|1|n1",
    ]
    assert cluster.sacct(job, "DerivedExitCode") == "4:0"
    row = cluster.out("sacct", "-nP", "-j", f"{job}.0", "-o", "JobID,TotalCPU,MaxRSS,SubmitLine")
    step, cpu, memory, line = row.split("|")
    assert (step, line.split()[-1]) == (f"{job}.0", str(burn))
    assert "00:00.000" < cpu <= cluster.sacct(job, "TotalCPU") and cpu != "00:00:00"
    assert memory[0] in "123456789"


def test_running_steps_are_listed_signalled_and_cancelled(cluster):
    trap = cluster.script("trap", "trap 'echo hit >got' USR1", "echo up >a", cluster.gate())
    lines = [f"srun -J a -n1 --exact -t5 {trap} &", "until [ -e a ]; do sleep 0.05; done"]
    lines += [gated_step(cluster, "b", "-n1", "--exact"), "wait"]
    job = cluster.submit("-N1", "-n2", cluster.script("s", *lines))
    cluster.wait_for_file("b")
    assert cluster.out("squeue", "-hs", "-o", "%i %j %l %N").splitlines() == [
        f"{job}.0 a 5:00 n1",
        f"{job}.1 b UNLIMITED n1",
        f"{job}.batch batch UNLIMITED n1",
    ]
    assert cluster.out("scontrol", "show", "step").count(f"StepId={job}.") == 3
    shown = cluster.out("scontrol", "show", "step", f"{job}.1")
    assert shown.count("StepId=") == 1 and "Nodes=1 CPUs=1 Tasks=1 Name=b" in shown
    assert "not found" in cluster.run("scontrol", "show", "step", f"{job}.7", check=False).stdout
    assert "has had no step 7" in cluster.refused("scancel", f"{job}.7")

    cluster.run("scancel", "-s", "USR1", f"{job}.0")
    cluster.wait_for_file("got")
    cluster.run("scancel", "-i", f"{job}.1", input="y\n")
    cluster.wait_until(lambda: steps(cluster, job)[1].startswith("1|CANCELLED by"))
    cluster.open_gate()
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert steps(cluster, job)[0] == "0|COMPLETED"


def test_a_step_that_could_never_fit_is_refused_with_the_numbers(cluster):
    job = allocate(cluster, "-N1", "-n2", "--mem=100")
    refusal = cluster.refused("srun", f"--jobid={job}", "-n3", "true")
    assert "More processors requested than permitted" in refusal and "needs 3 CPUs" in refusal
    refusal = cluster.refused("srun", f"--jobid={job}", "--mem=1G", "true")
    assert "Memory required by task is not available" in refusal and "at most 100M" in refusal


def test_exact_steps_that_name_no_memory_run_side_by_side(cluster):
    lines = [gated_step(cluster, name, "-n1", "--exact") + " &" for name in "ab"]
    job = cluster.submit("-N1", "-n2", "--mem=200", cluster.script("s", *lines, "wait"))
    cluster.wait_for_file("a")
    cluster.wait_for_file("b")
    cluster.run("scancel", job)
    cluster.wait_for_end(job)
    assert steps(cluster, job) == ["0|CANCELLED", "1|CANCELLED"]


def test_many_steps_share_a_few_cpus(cluster):
    script = cluster.script("s", "for i in {1..40}; do srun -Q -n1 --exact echo $i & done", "wait")
    job = cluster.submit("-N2", "-n4", script)
    numbers = [int(line) for line in cluster.output(job).splitlines() if line.isdigit()]
    assert sorted(numbers) == list(range(1, 41))
    assert steps(cluster, job) == [f"{step}|COMPLETED" for step in range(40)]


@pytest.mark.parametrize("ends_meanwhile", [False, True])
def test_running_and_waiting_steps_outlast_a_crash(cluster, ends_meanwhile):
    lines = [gated_step(cluster, "a") + " &", "until [ -e a ]; do sleep 0.05; done"]
    lines += ["srun true &", "echo $! >second", "wait"]
    job = cluster.submit("-N2", cluster.script("s", *lines))
    second = int(cluster.wait_for_file("second"))
    task = int(cluster.wait_for_file("a"))
    cluster.wait_until(lambda: process_state(second) == "S")
    cluster.kill("controller")
    if ends_meanwhile:
        cluster.open_gate("a.go")
        cluster.wait_until(lambda: not is_alive(task))
    cluster.up()
    if not ends_meanwhile:
        assert steps(cluster, job) == ["0|RUNNING"]
        cluster.open_gate("a.go")
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert steps(cluster, job) == ["0|COMPLETED", "1|COMPLETED"]


def test_an_interactive_job_has_no_script_and_goes_with_its_command(cluster):
    srun = cluster.start(*gated_step(cluster, "a").split())
    cluster.wait_for_file("a")
    job = cluster.out("squeue", "-h", "-o", "%i")
    assert "Requeue=0 Restarts=0 BatchFlag=0" in cluster.out("scontrol", "show", "job", job)
    assert "no script" in cluster.refused("scontrol", "requeue", job)
    cluster.crash_and_restart("controller")
    assert cluster.squeue(job) == "RUNNING"
    srun.terminate()
    cluster.wait_for_end(job)
    assert cluster.out("sacct", "-nP", "-j", job, "-o", "JobID").split() == [job, f"{job}.0"]


def test_a_waiting_allocation_hears_of_its_start_after_a_crash(cluster):
    salloc = cluster.start("salloc", "--hold", "sh", "-c", "exit 6")
    job = cluster.wait_until(lambda: cluster.out("squeue", "-h", "-o", "%i"))
    cluster.crash_and_restart("controller")
    cluster.run("scontrol", "release", job)
    assert cluster.wait_for_end(job) == "FAILED"
    assert salloc.wait() == 6
    assert cluster.sacct(job, "ExitCode") == "6:0"


def test_a_killed_command_gives_back_what_it_held(cluster):
    job = allocate(cluster, "-n1")
    inside = cluster.start(*gated_step(cluster, "a", f"--jobid={job}").split())
    outside = cluster.start(*gated_step(cluster, "b").split())
    cluster.wait_for_file("a")
    cluster.wait_for_file("b")
    other = cluster.out("squeue", "-h", "-n", "b", "-o", "%i")
    inside.kill()
    outside.kill()
    assert cluster.wait_for_end(other) == "CANCELLED"
    assert "went away" in cluster.out("scontrol", "show", "job", other)
    assert cluster.out("srun", f"--jobid={job}", "printenv", "SLURM_STEP_ID") == "1"
    assert steps(cluster, job)[0] == "0|CANCELLED"


def test_a_step_belongs_to_its_owner(cluster, users):
    owner, other = users
    cluster.work.chmod(0o777)
    job = cluster.run("salloc", "--no-shell", user=owner).stderr.split()[-1]
    cluster.run("srun", f"--jobid={job}", "true", "secret", user=owner)
    assert "permission denied" in cluster.refused("srun", f"--jobid={job}", "true", user=other)
    query = ["sacct", "-anP", "-j", f"{job}.0", "-o", "JobName,SubmitLine"]
    assert cluster.out(*query, user=owner).endswith("true secret")
    assert cluster.out(*query, user=other) == "true|"
