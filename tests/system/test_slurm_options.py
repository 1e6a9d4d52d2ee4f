"""The options and fields of Slurm that the conformance cluster, or Slurm 22.05, cannot show."""

import json
from pathlib import Path

import pytest

SITE = """\
cluster: mixed
containment: process
nodes:
  - {names: "thin[1-2]", sockets: 1, cores_per_socket: 8, memory: 8G}
  - {names: fat1, sockets: 4, cores_per_socket: 2, threads_per_core: 2, memory: 8G, gpus: 4}
partitions:
  - {name: main, nodes: "thin[1-2],fat1", default: true, max_time: 1h}
"""


@pytest.fixture
def mixed(make_cluster):
    return make_cluster(SITE)


def seen(cluster, *options, command, **others):
    job = cluster.submit(*options, wrap=command, **others)
    assert cluster.wait_for_end(job) == "COMPLETED"
    return cluster.output(job).strip()


def test_sockets_and_cores_choose_the_nodes_and_the_tasks(mixed):
    def shape(*options):
        return seen(mixed, *options, command="echo $SLURM_JOB_NODELIST $SLURM_TASKS_PER_NODE "
                    "$SLURM_JOB_CPUS_PER_NODE")

    assert shape("--sockets-per-node=2") == "fat1 1 1"
    assert shape("-N1", "--sockets-per-node=3") == "fat1 3 3"
    assert shape("-B", "2:2:1") == "fat1 4 8"
    assert shape("-N2", "--cores-per-socket=3") == "thin[1-2] 3(x2) 3(x2)"
    assert shape("-N1", "-n4", "--ntasks-per-socket=1") == "fat1 4 4"
    assert shape("-n4", "--ntasks-per-socket=2", "-x", "fat1") == "thin[1-2] 2(x2) 2(x2)"
    assert shape("-n2", "--ntasks-per-core=1", "-w", "fat1") == "fat1 2 4"
    assert "none has the sockets or cores" in mixed.refused(
        "sbatch", "--ntasks-per-node=5", "--ntasks-per-socket=1", "--wrap=true")
    assert "no node has 2 or more sockets of 3 or more cores" in mixed.refused(
        "sbatch", "-B", "2:3", "--wrap=true")
    assert "is not SOCKETS" in mixed.refused("sbatch", "-B", "1:1:1:1", "--wrap=true")


def test_gpus_by_socket_and_by_tres(mixed):
    command = "echo $SLURM_GPUS_ON_NODE $SLURM_CPUS_ON_NODE"
    assert seen(mixed, "--sockets-per-node=2", "--gpus-per-socket=2", command=command) == "4 1"
    assert seen(mixed, "-n2", "--tres-per-task=cpu=3,gres/gpu=1", command=command) == "2 6"
    assert seen(mixed, "-n2", "--gpus=2", "--tres-bind=gres/gpu:single:1",
                command="srun printenv CUDA_VISIBLE_DEVICES | sort | xargs") == "0 1"
    assert "takes cpu=N" in mixed.refused("sbatch", "--tres-per-task=license/x=1", "--wrap=true")
    assert "1 GPU in all, but each of its 2 nodes needs one" in mixed.refused(
        "sbatch", "-G1", "-N2", "--wrap=true")


def test_time_min_cuts_only_a_limit_that_is_not_allowed(mixed):
    def limit(*options):
        return mixed.squeue(mixed.submit("-H", *options, wrap="true"), "%l")

    assert limit("-t", "5:00:00", "--time-min=30") == "1:00:00"
    assert limit("-t", "40", "--time-min=30") == "40:00"
    assert "allows at most" in mixed.refused("sbatch", "-t300", "--time-min=61", "--wrap=true")


def test_get_user_env_adds_the_profile_under_what_was_exported(cluster):
    home = cluster.work / "home"
    home.mkdir()
    (home / ".profile").write_text("export FROM=profile BOTH=profile\nreadonly SAME\n")
    variables = {"HOME": home, "BOTH": "sent 'as' $is", "SAME": "1"}
    command = "echo $FROM, $BOTH, $(env | grep -c ^DROVER_KEPT)"
    assert seen(cluster, command=command, env=variables) == ", sent 'as' $is, 0"
    assert seen(cluster, "--get-user-env", command=command,
                env=variables).endswith("profile, sent 'as' $is, 0")


def test_mem_bind_sets_the_policy(cluster):
    if not Path("/proc/self/numa_maps").exists():
        pytest.skip("the kernel has no NUMA")

    def policy(*options):
        return cluster.out("srun", *options, "head", "-1", "/proc/self/numa_maps").split()[1]

    if "not permitted" in cluster.run("srun", "--mem-bind=local", "true", check=False).stderr:
        pytest.skip("set_mempolicy is forbidden here")
    assert policy() == "default"
    assert policy("--mem-bind=local").startswith("bind:")
    assert policy("--mem-bind=prefer,map_mem:0") == "prefer:0"
    assert "cannot bind to the memory" in cluster.refused("srun", "--mem-bind=map_mem:999", "true")


def test_bcast_names_the_copy(cluster):
    cluster.script("prog", "echo ${0##*/}")
    assert cluster.out("srun", "-N2", "--bcast", "prog").split() == ["slurm_bcast_1.0"] * 2
    assert "no program 'absent'" in cluster.refused("srun", "--bcast", "absent")
    assert "sbcast failed" in cluster.refused("srun", "--bcast=no/such/folder", "prog")


def test_env_vars(cluster):
    job = cluster.submit("-H", "--export=A=b c", wrap="true")
    assert "\nA=b c\n" in cluster.out("sacct", "--env-vars", "-j", job) + "\n"
    assert "A=b c" not in cluster.out("sacct", "--batch-script", "-j", job)


def test_fields_of_later_versions(cluster):
    job = cluster.submit("-H", "--extra=more", "-o", "%j.log", "--container=/i.sif", wrap="true")
    assert cluster.sacct(job, "Extra,Restarts,StdOut,Container,Planned") == (
        f"more|0|{cluster.work}/{job}.log|/i.sif|00:00:00")
    assert cluster.out("squeue", "-h", "-j", job, "-O", "Container:").strip() == "/i.sif"
    assert cluster.out("sinfo", "-ho", "%V %g").strip() == "peer all"


def test_json_has_the_layout_and_the_components(cluster):
    job = cluster.submit("-H", "--ntasks-per-socket=2", "--time-min=3", ":", "-n1", wrap="true")
    first = json.loads(cluster.out("squeue", "--json"))["jobs"][0]
    assert (first["tasks_per_socket"], first["time_minimum"]) == (2, 3)
    parts = json.loads(cluster.out("sacct", "--json", "-j", job))["jobs"]
    assert [part["het"] for part in parts] == [
        {"job_id": int(job), "job_offset": offset} for offset in (0, 1)]


def test_listing_options_of_later_versions(cluster):
    array = cluster.submit("-H", "--array=1-3", wrap="true")
    job = cluster.submit(wrap=cluster.gate())
    cluster.wait_for_state(job, "RUNNING")

    def listed(*argv):
        return cluster.out(*argv).split()

    assert listed("sacct", "-nP", "--array", "-oJobID", "-j", array) == [
        f"{array}_{task}" for task in (1, 2, 3)]
    assert listed("squeue", "-h", "--only-job-state", "-j", job) == [str(job), "R"]
    assert listed("squeue", "-ho%i", "--running-under=1-0") == [str(job)]
    assert listed("squeue", "-h", "--running-over=1-0") == []
    assert listed("squeue", "-h", "--notme") == []
    assert "TimeLeft" in listed("squeue", "--helpFormat")
    assert "%P" in listed("sinfo", "--helpformat")
    assert "drained" in listed("sinfo", "--helpstate")
    assert "JobHeldUser" in listed("sacct", "--helpreason")
    assert "at most 1024" in cluster.refused("scontrol", "notify", job, "x" * 1025)
    cluster.open_gate()
