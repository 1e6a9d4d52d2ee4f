"""A job has a shepherd on each of its nodes."""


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
