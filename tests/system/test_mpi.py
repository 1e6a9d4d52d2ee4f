"""Real MPI libraries, by srun and by their own launchers, across the nodes of a joined cluster."""

import shutil
import subprocess
from pathlib import Path

import pytest

SOURCES = Path(__file__).parent / "programs"
LIBRARIES = ["openmpi", "mpich"]
LAUNCHERS = {"openmpi": "mpirun.openmpi", "mpich": "mpiexec.mpich"}
# The nodes share this host's few cores, so ranks must not spin or be bound.
GENTLE = {
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader,tcp",
    # Over UCX's TCP, MPICH 4.0 sometimes hangs in MPI_Finalize, under any launcher.
    "UCX_TLS": "sysv,self",
}


def build(compiler, source, program, *options):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    subprocess.run([compiler, SOURCES / source, "-o", program, *options], check=True)
    program.chmod(0o755)
    return program


@pytest.fixture(scope="module", params=LIBRARIES)
def library(request):
    return request.param


@pytest.fixture(scope="module")
def allreduce(network, library):
    return build(f"mpicc.{library}", "allreduce.c", network.root / f"allreduce-{library}")


@pytest.fixture
def as_user(network):
    """Runs a command on a login node, as an ordinary user."""
    def run(*argv, env=None, **options):
        return network.logins[0].run(*argv, user=network.users[0], env=GENTLE | (env or {}),
                                     **options)

    return run


def run_job(network, as_user, command, env=None):
    output = network.work / "mpi.out"
    done = as_user("sbatch", "--wait", "-N3", "-n3", "-o", output, "--wrap", command, env=env,
                   check=False)
    assert done.returncode == 0, output.read_text()
    return output.read_text()


def test_srun_needs_no_mpi_option(as_user, allreduce):
    assert as_user("srun", "-N3", "-n3", allreduce, 3).stdout == "size=3 sum=6 nodes=3\n"


@pytest.mark.parametrize("distribution", ["block", "cyclic"])
def test_ranks_on_one_node_find_each_other(as_user, allreduce, distribution):
    done = as_user("srun", "-N2", "-n4", "--overcommit", "-m", distribution, allreduce, 4)
    assert done.stdout == "size=4 sum=10 nodes=2\n"


def test_components_are_one_world_even_where_they_share_a_node(as_user, allreduce):
    done = as_user("srun", "-N3", "-n3", allreduce, 4, ":", "-n1", allreduce, 4)
    assert done.stdout == "size=4 sum=10 nodes=3\n"


def test_srun_in_a_script_through_a_wrapper_and_twice(network, as_user, allreduce):
    step = f"srun sh -c '{allreduce} 3'"
    assert run_job(network, as_user, f"{step} && {step}") == "size=3 sum=6 nodes=3\n" * 2


def test_the_librarys_own_launcher_spans_the_job(network, as_user, library, allreduce):
    # Drover is not on this PATH, and a real Slurm may be.
    output = run_job(network, as_user, f"{LAUNCHERS[library]} {allreduce} 3",
                     env={"PATH": "/usr/sbin:/usr/bin:/bin"})
    assert output == "size=3 sum=6 nodes=3\n"


@pytest.mark.parametrize("shape", ["nodes=3:ppn=1", "select=3:ncpus=1:mpiprocs=1,place=scatter"])
@pytest.mark.parametrize("options", ["", "-np $(wc -l <$PBS_NODEFILE) -hostfile $PBS_NODEFILE"])
def test_the_librarys_own_launcher_spans_a_pbs_job(network, as_user, library, allreduce, shape,
                                                   options):
    output = network.work / "pbs.out"
    done = as_user("qsub", "-Wblock=true", "-joe", "-o", output, "-v", ",".join(GENTLE),
                   "-l", shape, input=f"{LAUNCHERS[library]} {options} {allreduce} 3",
                   check=False)
    # Open MPI complains when its own child gets to exec before it has set that child's group.
    lines = [line for line in output.read_text().splitlines() if "setpgid" not in line]
    assert (done.returncode, lines) == (0, ["size=3 sum=6 nodes=3"])


def test_the_launcher_works_from_inside_a_step(as_user, library, allreduce):
    output = as_user("srun", LAUNCHERS[library], "-n", 1, allreduce, 1).stdout
    assert output == "size=1 sum=1 nodes=1\n"


def test_abort_ends_the_step_with_its_code(as_user, allreduce):
    done = as_user("srun", "-N3", "-n3", allreduce, 3, "abort", check=False)
    assert done.returncode == 7
    assert "task 2 called MPI_Abort" in done.stderr


@pytest.mark.parametrize("shape", [["-N2", "-n2"], ["-N1", "-n2", "--overcommit"]])
def test_a_task_that_never_joins_does_not_hang_the_rest(as_user, allreduce, shape):
    program = f"[ $SLURM_PROCID = 1 ] || exec {allreduce} 2"
    done = as_user("srun", *shape, "sh", "-c", program, check=False)
    assert done.returncode != 0
    assert "size=" not in done.stdout


def test_without_wire_up_nobody_is_silently_alone(as_user, library, allreduce):
    done = as_user("srun", "-N2", "-n2", "--mpi=none", allreduce, 1, check=False)
    if library == "mpich":
        assert "each task runs alone as rank 0 of 1" in done.stderr
    else:
        assert done.returncode != 0 and "size=1" not in done.stdout


def test_pmi2_shares_keys_and_node_attributes(network, as_user):
    if not Path("/usr/include/slurm/pmi2.h").exists():
        pytest.skip("libpmi2-0-dev is not installed")
    ring = build("gcc", "pmi2_ring.c", network.root / "ring", "-I/usr/include/slurm", "-lpmi2")
    done = as_user("srun", "--mpi=pmi2", "-N2", "-n4", "--overcommit", ring)
    assert sorted(done.stdout.splitlines()) == [
        f"{rank}/4 from {(rank + 1) % 4}=ok key{rank | 1} (vector,(0,2,2))" for rank in range(4)
    ]
