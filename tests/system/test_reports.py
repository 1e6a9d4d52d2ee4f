"""sprio, sdiag, sreport and seff."""

import getpass
import re
import time

ME = getpass.getuser()
RECENTLY = ("start=now-1hour", "end=now")


def report(cluster, *words):
    return [line.split("|") for line in cluster.out("sreport", "-nP", *words).splitlines()]


def test_sprio_agrees_with_squeue(cluster):
    cluster.wait_for_state(cluster.submit("-N2", "--exclusive", wrap=cluster.gate()), "RUNNING")
    long, short, nice = (cluster.submit(*options, wrap="true")
                         for options in (["-t600"], ["-t5"], ["-t5", "--nice=7"]))
    held = cluster.submit("-H", wrap="true")
    assert cluster.out("sprio", "-h", "-o", "%i %Y").splitlines() == [
        cluster.squeue(job, "%i %Q") for job in (long, short, nice)]
    rows = cluster.out("sprio", "-h", "-S", "-Y", "-o", "%i|%r|%u|%N|%d|%s|%A").splitlines()
    assert rows == [f"{job}|main|{ME}|{niceness}|no|within|"
                    for job, niceness in ((short, 0), (long, 0), (nice, 7))]
    assert cluster.out("sprio", "-h", "-j", long, "-o", "%e") == "10:00:00"
    assert cluster.out("sprio", "-l").split()[:4] == ["JOBID", "PARTITION", "USER", "ACCOUNT"]
    assert "Unable to find jobs" in cluster.refused("sprio", "-j", held)
    assert cluster.out("sprio", "-h", "-u", "nobody") == ""


def test_sdiag_counts_until_it_is_reset(cluster):
    def counts():
        return {name.strip(): int(count)
                for name, count in re.findall(r"^([^:\n]+): +(\d+)$", cluster.out("sdiag"), re.M)}

    cluster.wait_for_end(cluster.submit("--array=1-3", wrap="true"))
    cluster.run("scancel", cluster.submit("-H", "--array=1-2", wrap="true"))
    cluster.submit("-H", "--array=1-4", wrap="true")
    seen = counts()
    kinds = ("submitted", "started", "completed", "canceled", "failed", "pending", "running")
    assert [seen[f"Jobs {kind}"] for kind in kinds] == [9, 3, 3, 2, 0, 4, 0]
    assert seen["Total cycles"] > 0 and seen["Total commits"] >= 4
    shown = cluster.out("sdiag", "-i")
    assert re.search(r"\tREQUEST_SUBMIT +\( +3\) count:3 ", shown)
    assert re.search(rf"\t{ME} +\( *\d+\) count:", shown)
    cluster.run("sdiag", "--reset")
    seen = counts()
    assert (seen["Jobs submitted"], seen["Jobs pending"]) == (0, 4)
    assert seen["Total commits"] <= 1, "only the audit log's entry for the reset"


def test_only_staff_reset_the_counts_or_measure_others_jobs(make_cluster, users):
    cluster = make_cluster()
    assert "denied" in cluster.refused("sdiag", "-r", user=users[0])
    job = cluster.submit(wrap=cluster.gate())
    cluster.wait_for_state(job, "RUNNING")
    assert "Efficiency not available" in cluster.out("seff", job, user=users[0])


def test_sreport_adds_up_the_tree(cluster):
    cluster.run("sacctmgr", "-i", input=(
        f"add account top,other\nadd account leaf parent=top\nadd user {ME} account=leaf,other\n"))
    for account, cpus in (("leaf", 16), ("leaf", 16), ("other", 1)):
        job = cluster.submit("-A", account, f"-n{cpus}", wrap="sleep 0.4")
        cluster.wait_for_end(job)
    seconds = ("-t", "seconds", *RECENTLY)
    rows = report(cluster, "cluster", "AccountUtilizationByUser", "tree", *seconds)
    assert [row[1:3] for row in rows] == [
        ["root", ""], [" other", ""], ["  other", ME], [" top", ""], ["  leaf", ""],
        ["   leaf", ME]]
    total, other, _, top, leaf, own = (int(row[4]) for row in rows)
    assert top == leaf == own >= 12 and abs(total - top - other) <= 1
    [[_, allocated, down, _, idle, _, reported]] = report(cluster, "cluster", "util", *seconds)
    assert (int(allocated), down, int(reported)) == (total, "", 32 * 3600)
    assert abs(int(idle) + total - 32 * 3600) <= 1

    assert report(cluster, "user", "top", "topcount=1", "format=account,used", *seconds) == [
        ["leaf", str(leaf)]]
    assert report(cluster, "user", "top", "group", "format=account,used", *seconds) == [
        ["leaf, other", str(total)]]
    assert report(cluster, "cluster", "UserUtil", "accounts=top", "-T", "cpu,gres/gpu",
                  "format=account,tresname,used", *seconds) == [
        ["leaf", "cpu", str(leaf)], ["leaf", "gres/gpu", "0"]]
    sizes = ("job", "sizes", "grouping=8", "printjobcount", *RECENTLY)
    assert report(cluster, *sizes) == [["peer", "root", "1", "2", "100.00%"]]
    assert [row[1:4] for row in report(cluster, *sizes, "acctasparent")] == [
        ["other", "1", "0"], ["top", "0", "2"]]
    assert [row[1] for row in report(cluster, *sizes, "flatview")] == ["leaf", "other"]
    assert report(cluster, "user", "top", "start=2020-01-01", "end=2020-02-01") == []
    assert cluster.out("sreport", "cluster", "util", "start=2020-01-01", "end=2020-01-02") == (
        f"{'-' * 80}\nCluster Utilization 2020-01-01T00:00:00 - 2020-01-01T23:59:59\n"
        f"Usage reported in CPU Minutes\n{'-' * 80}\n"
        "  Cluster Allocate     Down PLND Dow     Idle  Planned Reported \n"
        "--------- -------- -------- -------- -------- -------- -------- \n"
        "     peer        0                      46080             46080")
    assert "Not valid report" in cluster.refused("sreport", "reservation", "utilization")
    assert "energy" in cluster.refused("sreport", "-T", "energy", "user", "top")


def test_sreport_clips_running_jobs_and_counts_past_attempts(cluster):
    job = cluster.submit("-n4", "-A", "label", wrap=f"echo up > up; {cluster.gate()}")
    cluster.wait_for_file("up")
    began = time.time()
    cluster.wait_until(lambda: time.time() > began + 1.1)
    assert report(cluster, "-t", "sec", "user", "top", "start=now-1", "end=now",
                  "format=account,used") == [["label", "4"]]
    cluster.run("scontrol", "requeuehold", job)
    cluster.wait_for_state(job, "PENDING")
    [[used]] = report(cluster, "-t", "sec", "user", "top", "format=used", *RECENTLY)
    assert int(used) >= 4


def test_seff_shows_what_a_job_and_its_steps_used(cluster):
    burn = cluster.script("burn", "exec /usr/bin/python3 -c 'import time",
                          'held = b"x" * 60000000', "while time.process_time() < 0.6: pass'")
    job = cluster.submit("-n2", "--mem=1G", wrap=f"srun -n1 {burn}; echo > up; {cluster.gate()}")
    cluster.wait_for_file("up")
    assert "WARNING: The job is RUNNING" in cluster.out("seff", job)
    cluster.open_gate()
    cluster.wait_for_end(job)
    shown = dict(line.split(": ") for line in cluster.out("seff", job).splitlines())
    assert list(shown) == [
        "Job ID", "Cluster", "User/Group", "State", "Nodes", "Cores per node", "CPU Utilized",
        "CPU Efficiency", "Job Wall-clock time", "Memory Utilized", "Memory Efficiency"]
    assert (shown["State"], shown["Cores per node"]) == ("COMPLETED (exit code 0)", "2")
    assert shown["CPU Utilized"] >= "00:00:01"
    assert 0 < float(shown["CPU Efficiency"].split("%")[0]) < 100
    assert 57 < float(shown["Memory Utilized"].removesuffix(" MB")) < 1024
    assert shown["Memory Efficiency"].endswith("% of 1.00 GB")


def test_seff_takes_arrays_and_jobs_that_have_not_run(cluster):
    job = cluster.submit("--array=1-2", wrap="exit $SLURM_ARRAY_TASK_ID")
    cluster.wait_for_end(job)
    assert re.findall(r"Array Job ID: (\S+)", cluster.out("seff", job)) in (
        [f"{job}_1", f"{job}_2"], [f"{job}_2", f"{job}_1"])
    assert re.findall(r"State: .*", cluster.out("seff", f"{job}_2")) == [
        "State: FAILED (exit code 2)"]
    assert "not available for jobs in the PENDING state" in cluster.out(
        "seff", cluster.submit("-H", wrap="true"))
    assert "Job not found" in cluster.refused("seff", "999")


def test_each_command_takes_the_common_options(cluster):
    for command in ("sacctmgr", "sshare", "sprio", "sdiag", "sreport", "seff"):
        assert cluster.out(command, "--help").startswith(f"Usage: {command} ")
        assert cluster.out(command, "--version").startswith("slurm ")
        assert "No cluster 'other'" in cluster.refused(command, "--cluster=other")
    assert "No cluster" in cluster.refused("sreport", env={"SREPORT_CLUSTER": "other"})
    assert cluster.out("sshare", "-h") == cluster.out("sshare", "--noheader")
