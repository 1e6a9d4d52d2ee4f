"""examples/sites/mahone.yaml, rule by rule."""

import shlex
import shutil

import pytest

from network import namespaces_work
from sites import EXAMPLES, rehearse, totals
from test_mpi import GENTLE

FIRST_FAST_NODE = 64


@pytest.fixture
def mahone(make_cluster):
    return rehearse(make_cluster, "mahone")


def switches(nodes):
    return {"10G" if int(node[2:]) >= FIRST_FAST_NODE else "2000" for node in nodes}


def place(cluster, *options, directive="#"):
    """The environment, slots and switches that a job gets."""
    script = cluster.script("job", directive, 'echo $PE $NSLOTS $(cut -d" " -f1 $PE_HOSTFILE) >got')
    cluster.run("qsub", "-cwd", "-sync", "y", *options, script)
    environment, slots, *nodes = (cluster.work / "got").read_text().split()
    return environment, int(slots), switches(nodes)


def drain(cluster, nodes):
    cluster.run("scontrol", "update", f"NodeName={nodes}", "State=DRAIN", "Reason=test")


def test_its_totals(mahone):
    assert totals(mahone, "in_service") == (134, 536, 0)
    for name, slots in (("ompi_2000", 224), ("ompi", 312)):
        assert f"slots              {slots}\n" in mahone.out("qconf", "-sp", name)


def test_1_no_dialect_spans_the_switches(mahone):
    assert "312" in mahone.refused("qsub", "-pe", "ompi*", 400, "-b", "y", "true")
    mahone.refused("sbatch", "-n", 313, "--wrap", "true")
    mahone.refused("sbatch", "-w", "cl[063-064]", "--wrap", "true")
    drain(mahone, "cl[004-036,043-063,067-141]")
    nodes = mahone.out("srun", "-N3", "sh", "-c", "echo $SLURMD_NODENAME").split()
    assert switches(nodes) == {"10G"}
    # Two nodes are free on one switch and three on the other.
    job = mahone.out("qsub", "-terse", "-pe", "ompi*", 16, "-b", "y", "true")
    mahone.wait_until(lambda: mahone.squeue(job, "%r") != "None", "a reason to wait")
    assert mahone.squeue(job) == "PENDING"


def test_2_a_pattern_takes_whichever_group_has_the_slots(mahone):
    assert place(mahone, directive="#$ -pe ompi* 16") == ("ompi", 16, {"10G"})
    drain(mahone, "cl[067-141]")
    assert place(mahone, "-pe", "ompi*", 16) == ("ompi_2000", 16, {"2000"})


def test_2_a_plain_name_takes_only_its_own_group(mahone):
    drain(mahone, "cl[068-141]")
    assert place(mahone, "-pe", "ompi", 16) == ("ompi", 16, {"10G"})


def test_3_mpirun_finds_the_hosts_by_itself(make_cluster):
    if not shutil.which("mpirun.openmpi") or not namespaces_work():
        pytest.skip("this needs Open MPI, and a network namespace for it to listen in")
    mahone = make_cluster(EXAMPLES / "mahone.yaml", start=False)
    up = shlex.join(map(str, ["drover", "up", "--dir", mahone.dir, "--site", mahone.site]))
    mahone.run("unshare", "-n", "sh", "-ec", f"ip link set lo up; exec {up}")
    mpirun = "mpirun.openmpi --allow-run-as-root --bind-to none"
    script = mahone.script("job", f"{mpirun} printenv HOSTNAME >got")
    mahone.run("qsub", "-cwd", "-V", "-sync", "y", "-pe", "ompi", 8, script,
               env=GENTLE | {"OMPI_MCA_oob_tcp_if_include": "lo"})
    hosts = (mahone.work / "got").read_text().split()
    assert len(hosts) == 8 and len(set(hosts)) == 2 and switches(hosts) == {"10G"}
