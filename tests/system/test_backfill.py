"""Backfill, the order of the queue and start estimates, as users see them."""

import pytest

SITE = """
containment: process
nodes: [{names: "n[1-2]", cpus: 2, memory: 1G}]
"""


def crowd(cluster):
    """A job on one node for an hour, and one that waits for both."""
    running = cluster.submit("-w", "n1", "-c2", "-t60", wrap=cluster.gate())
    cluster.wait_for_state(running, "RUNNING")
    return running, cluster.submit("-N2", "-c2", "-t10", wrap="true")


def show(cluster, job, form):
    return cluster.out("squeue", "-h", "-j", job, "-o", form)


@pytest.mark.parametrize("policy, state", [("default", "RUNNING"), ("easy", "RUNNING"),
                                           ("fcfs", "PENDING")])
def test_only_a_job_that_ends_in_time_goes_ahead(make_cluster, policy, state):
    cluster = make_cluster(SITE + f"scheduling: {{policy: {policy}}}\n")
    _, wide = crowd(cluster)
    long = cluster.submit("-t90", wrap="true")
    brief = cluster.submit("-t30", wrap=cluster.gate())
    assert show(cluster, brief, "%T") == state
    assert show(cluster, wide, "%T %r") == "PENDING Resources"
    assert show(cluster, long, "%T %r") == "PENDING Priority"
    cluster.open_gate()
    cluster.wait_for_end(long)


def test_waiting_jobs_have_start_times(make_cluster):
    cluster = make_cluster(SITE)
    running, wide = crowd(cluster)
    long = cluster.submit("-t90", wrap="true")
    held = cluster.submit("-H", wrap="true")
    free_at = show(cluster, running, "%e")
    wide_ends = show(cluster, wide, "%e")
    assert cluster.out("squeue", "-h", "--start", "-o", "%i %S %Y").splitlines() == [
        f"{wide} {free_at} n[1-2]", f"{long} {wide_ends} n1", f"{held} N/A (null)"]
    record = cluster.out("scontrol", "show", "job", wide)
    assert f"StartTime={free_at} EndTime={wide_ends} " in record
    assert "SchedNodeList=n[1-2]" in record
    assert int(show(cluster, wide, "%Q")) > int(show(cluster, long, "%Q"))

    def tried(*options):
        return cluster.run("sbatch", "--test-only", *options, "--wrap=true").stderr

    assert f"to start at {wide_ends} " in tried("-t100")
    assert f"to start at {free_at} " in tried("-t5", "-w", "n1")
    assert "to start at Unknown " in tried(f"--dependency=afterok:{held}")


def test_an_unknown_policy_is_refused(make_cluster):
    cluster = make_cluster(SITE, start=False)
    (cluster.work / "site.yaml").write_text(SITE + "scheduling: {policy: lottery}\n")
    assert "choose default, easy or fcfs" in cluster.refused("drover", "check", "site.yaml")
