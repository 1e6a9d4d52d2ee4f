"""Jobs of several chunks and of slots, as limits, estimates, steps and listings see them."""

import re

import pytest

SITE = """
licences: {solver: 6}
resource_names: {solver: licence_per_task}
nodes:
  - {names: "n[1-2]", cpus: 4, memory: 4G, features: [fastio]}
  - {names: n3, cpus: 4, memory: 4G}
  - {names: g1, cpus: 4, memory: 4G, gpus: {t4: 2}}
partitions:
  - {name: main, nodes: all, default: true, default_time: 1h}
  - {name: capped, nodes: all, limits: {per_user: {cpus: 5}}}
parallel_environments:
  - {name: ompi, nodes: "n[1-3]"}
"""


@pytest.fixture
def cluster(make_cluster):
    return make_cluster(SITE)


def qsub(cluster, dialect, *options, run="true", user=None):
    script = cluster.script("job.sh", f"cd {cluster.work}", f"({run}) >>out 2>&1")
    said = cluster.out("qsub", "-o", "/dev/null", "-e", "/dev/null", *options, script,
                       env={"DROVER_DIALECT": dialect}, user=user)
    return re.search(r"\d+", said).group()


def test_a_range_of_slots_stays_within_a_limit(cluster):
    job = qsub(cluster, "sge", "-q", "cap*", "-pe", "ompi", "2-", run="echo $NSLOTS $PE")
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert (cluster.work / "out").read_text() == "5 ompi\n"
    said = cluster.refused("qsub", "-q", "capped", "-pe", "ompi", "6-8", "job.sh",
                           env={"DROVER_DIALECT": "sge"})
    assert "5 CPUs" in said


def test_licences_go_by_the_slots_that_it_got(cluster):
    job = qsub(cluster, "sge", "-pe", "ompi", "1-", "-l", "solver=2", run=cluster.gate())
    cluster.wait_for_state(job, "RUNNING")
    assert cluster.squeue(job, "%C") == "3"
    cluster.crash_and_restart("controller")
    assert "Used=6" in cluster.out("scontrol", "show", "licenses")


def test_unlike_chunks_wait_with_their_totals_and_run_in_their_order(cluster, users):
    # A PBS job reads its owner's profile, so it runs as a user who has none of their own.
    blocker = cluster.submit("-wn2", "--exclusive", wrap=cluster.gate())
    cluster.wait_for_state(blocker, "RUNNING")
    job = qsub(cluster, "torque", "-l", "nodes=1:gpus=2+2:ppn=3:fastio,mem=7gb", user=users[0],
               run="xargs <$PBS_NODEFILE; srun printenv SLURMD_NODENAME | sort | xargs")
    assert cluster.squeue(job, "%D %C") == "3 7"
    assert "cpu=7,mem=7G,node=3" in cluster.out("scontrol", "show", "job", job)
    assert cluster.out("squeue", "-h", "--start", "-j", job, "-o%Y").strip() == "g1,n[1-2]"
    assert "3 nodes" in cluster.out("drover", "why", job)
    assert "2 unlike parts" in cluster.refused("scontrol", "update", f"job={job}", "NumNodes=1")
    cluster.open_gate()
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert (cluster.work / "out").read_text() == "g1 n1 n1 n1 n2 n2 n2\n" * 2
    assert cluster.sacct(job, "AllocCPUS") == "7"


def test_a_limit_counts_every_chunk(cluster):
    cluster.script("job.sh", "true")
    said = cluster.refused("qsub", "-q", "capped", "-l", "select=2:ncpus=2+1:ncpus=2", "job.sh")
    assert "5 CPUs" in said and "6" in said
