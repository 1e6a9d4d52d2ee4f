"""GPUs, temporary space and licences: what a job is given, and what the commands show of it."""

import pytest

from harness import REPOSITORY

SITE = """
nodes:
  - {names: login1, role: login}
  - {names: c1, cpus: 8, memory: 8G}
  - {names: "g[1-2]", cpus: 8, memory: 8G, tmp: 10G, gpus: {v100: 3, t4: 1}}
licences: {matlab: 2, ansys: 1}
"""
STALE = {"CUDA_VISIBLE_DEVICES": "7", "SLURM_JOB_GPUS": "7", "SLURM_GPUS_ON_NODE": "9"}


@pytest.fixture
def cluster(make_cluster):
    return make_cluster(SITE)


def variables(cluster, *options):
    job = cluster.submit(*options, wrap="env -0", env=STALE)
    return dict(entry.partition("=")[::2] for entry in cluster.output(job).split("\0"))


def hold(cluster, *options, gate="go"):
    job = cluster.submit(*options, wrap=cluster.gate(gate))
    cluster.wait_for_state(job, "RUNNING")
    return job


def used_gres(cluster, node):
    return cluster.out("sinfo", "-h", "-n", node, "-O", "GresUsed:80")


def test_a_job_is_told_its_own_gpus_and_no_stale_ones(cluster):
    hold(cluster, "-wg1", "--gres=gpu:1")
    seen = variables(cluster, "-wg1", "--gpus=v100:2", "--cpus-per-gpu=3", "--mem-per-gpu=1G")
    assert seen["CUDA_VISIBLE_DEVICES"] == seen["SLURM_JOB_GPUS"] == "1,2"
    assert (seen["SLURM_GPUS"], seen["SLURM_GPUS_ON_NODE"]) == ("v100:2", "2")
    assert (seen["SLURM_CPUS_ON_NODE"], seen["SLURM_MEM_PER_GPU"]) == ("6", "1024")
    assert seen["CUDA_DEVICE_ORDER"] == "PCI_BUS_ID"

    seen = variables(cluster, "-wg2", "--exclusive")
    assert seen["CUDA_VISIBLE_DEVICES"] == "0,1,2,3"
    seen = variables(cluster, "-wg2")
    assert seen["CUDA_VISIBLE_DEVICES"] == "" and "SLURM_JOB_GPUS" not in seen
    seen = variables(cluster)
    assert seen["SLURMD_NODENAME"] == "c1" and not STALE.keys() & seen.keys()


def test_the_options_set_nodes_and_tasks(cluster):
    for options, tasks_by_node, gpus in [
        (["--gpus=7"], "1(x2)", "4"),
        (["--gpus=4", "--gpus-per-node=2"], "1(x2)", "2"),
        (["--gpus=6", "--gpus-per-task=2"], "2,1", "4"),
        (["-n6", "--ntasks-per-gpu=2"], "6", "3"),
        (["--gres=gpu:t4:1,gpu:v100:2", "--gpus-per-task=1"], "3", "3"),
    ]:
        seen = variables(cluster, *options)
        assert (seen["SLURM_TASKS_PER_NODE"], seen["SLURM_GPUS_ON_NODE"]) == (tasks_by_node, gpus)


def test_what_could_never_run_is_refused_with_the_numbers(cluster):
    for options, words in [
        (["--gres=gpu:5"], "it needs 5 GPUs on one node, and partition main has at most 4"),
        (["--gpus=t4:3"], "it needs 3 t4 GPUs, and partition main has 2"),
        (["--gpus=a100:1"], "the type 'a100'; the types are v100, t4"),
        (["--gres=gpu:4", "--cpus-per-gpu=3"], "it needs 12 CPUs on one node"),
        (["--gpus=3", "--gpus-per-node=2"], "3 GPUs in all is not a multiple of 2 on each node"),
        (["--mem-per-gpu=1G"], "memory for each GPU, but for no GPU"),
        (["-wc1", "-G1"], "node c1 is required, but lacks the GPUs"),
        (["--tmp=11G"], "it needs 11264M of temporary space on one node"),
        (["-L", "matlab:2,matlab"], "it needs 3 of the licence matlab, and the site has 2"),
        (["-L", "matlib"], "Invalid license specification"),
    ]:
        assert words in cluster.refused("sbatch", *options, "--wrap=true")


def test_a_gpu_keeps_its_owner_through_suspension_and_a_restart(cluster):
    first = hold(cluster, "-wg1", "--gres=gpu:v100:2")
    second = cluster.submit("-wg1", "--gres=gpu:v100:2", wrap="echo $CUDA_VISIBLE_DEVICES")
    cluster.run("scontrol", "suspend", first)
    cluster.crash_and_restart("controller")
    assert used_gres(cluster, "g1") == "gpu:v100:2(IDX:0-1),gpu:t4:0(IDX:N/A)"
    assert cluster.squeue(second, "%T %r %b") == "PENDING Resources gres:gpu:v100:2"
    cluster.run("scontrol", "update", f"job={second}", "Gres=gpu:2")
    assert cluster.output(second) == "2,3\n"
    refusal = cluster.refused("scontrol", "update", f"job={first}", "Gres=gpu:1")
    assert "no longer pending" in refusal
    assert cluster.sacct(second, "AllocTRES") == (
        "billing=1,cpu=1,gres/gpu:v100=1,gres/gpu:t4=1,gres/gpu=2,mem=1G,node=1"
    )


def test_listings_show_gpus(cluster):
    job = hold(cluster, "-wg2", "--gpus=t4:1", "--tmp=1G")
    assert cluster.out("sinfo", "-h", "-o", "%N %G %d").splitlines() == [
        "c1 (null) 0",
        "g[1-2] gpu:v100:3,gpu:t4:1 10240",
    ]
    record = cluster.out("scontrol", "-d", "show", "job", job).split()
    assert {"TresPerJob=gres:gpu:t4:1", "GRES=gpu:t4:1(IDX:3)", "MinTmpDiskNode=1G"} <= set(record)
    node = cluster.out("scontrol", "show", "node", "g2").split()
    assert "AllocTRES=cpu=1,mem=1G,gres/gpu=1,gres/gpu:t4=1" in node


def test_temporary_space_is_booked(cluster):
    first, second = hold(cluster, "--tmp=6G"), hold(cluster, "--tmp=6G")
    assert {cluster.squeue(first, "%N"), cluster.squeue(second, "%N")} == {"g1", "g2"}
    third = cluster.submit("--tmp=6G", wrap="true")
    assert cluster.squeue(third, "%r %d") == "Resources 6G"
    cluster.open_gate()
    assert cluster.wait_for_end(third) == "COMPLETED"


def test_a_job_that_waits_for_a_licence_blocks_only_that_licence(cluster):
    holder = hold(cluster, "-L", "matlab")
    wide = cluster.submit("-N3", "-L", "matlab:2", wrap="true")
    later = cluster.submit("-L", "matlab:1", wrap="true")
    assert cluster.wait_for_end(cluster.submit("-N3", "-L", "ansys", wrap="true")) == "COMPLETED"
    assert cluster.out("squeue", "-h", "-L", "matlab", "-Si", "-o", "%i %r %W").splitlines() == [
        f"{holder} None matlab:1",
        f"{wide} Licenses matlab:2",
        f"{later} Licenses matlab:1",
    ]
    assert cluster.out("scontrol", "show", "lic", "matlab") == (
        "LicenseName=matlab\n    Total=2 Used=1 Free=1 Reserved=0 Remote=no"
    )
    cluster.open_gate()
    assert cluster.wait_for_end(later) == cluster.wait_for_end(wide) == "COMPLETED"


def test_steps_divide_the_jobs_gpus(cluster):
    show = "sh -c 'echo $SLURM_PROCID:$CUDA_VISIBLE_DEVICES' | sort | xargs"
    for options, expected in [
        (["-n4", "--gpus-per-task=1"], "0:0 1:1 2:2 3:3"),
        (["--gpus=2", "--ntasks-per-gpu=2"], "0:0 1:0 2:1 3:1"),
        (["--gres=gpu:2", "--cpus-per-gpu=2", "--mem-per-gpu=1G"], "0:0,1"),
        (["--gpus=t4:2"], "0:3 1:3"),
        (["--gpus-per-node=2", "--ntasks-per-node=2", "--gpus-per-task=1"], "0:0 1:1"),
    ]:
        assert cluster.output(cluster.submit(*options, wrap=f"srun {show}")) == f"{expected}\n"


def test_the_example_site_is_sound(cluster):
    summary = cluster.out("drover", "check", REPOSITORY / "examples/sites/gpu-cluster.yaml")
    assert "6 nodes, 192 CPUs, 886G of memory, 8 GPUs; 2 login nodes" in summary
