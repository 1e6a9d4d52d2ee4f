"""This machine's own NVIDIA GPUs, through the real driver and CUDA. Nothing else may use them."""

import fcntl
import os
import shutil
import subprocess

import pytest

from harness import REPOSITORY

pytestmark = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="there is no NVIDIA GPU")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can keep GPUs from others")

USE = "/usr/bin/python3 use_gpu.py"


@pytest.fixture
def cluster(make_cluster):
    """On this machine as it is. Workers take turns, since they share its GPUs."""
    with open(__file__) as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        made = make_cluster(site=None)
        shutil.copy(REPOSITORY / "tests/system/programs/use_gpu.py", made.work)
        yield made


@pytest.fixture(scope="module")
def models():
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    return subprocess.run(query, check=True, capture_output=True, text=True).stdout.splitlines()


def test_they_are_found_and_asked_for_by_type(cluster, models):
    _, kind, count = cluster.out("sinfo", "-h", "-o", "%G").split(",")[0].split(":")
    assert all(word in models[0].lower() for word in kind.split("_"))
    assert int(count) == models.count(models[0])
    assert cluster.output(cluster.submit(f"--gres=gpu:{kind}:1", wrap=USE)) == "1\n"


def test_steps_see_only_what_they_were_given(cluster):
    job = cluster.submit("-G1", wrap=f"srun -G1 {USE}; srun --gres=none {USE}")
    assert cluster.output(job) == "1\n0\n"
    assert cluster.output(cluster.submit(wrap=USE)) == "0\n"


@needs_root
def test_the_kernel_denies_a_gpu_that_was_not_asked_for(cluster, users):
    if "means cgroup" not in cluster.logs():
        pytest.skip("this machine gives the cluster no cgroups")
    taking = f"CUDA_VISIBLE_DEVICES=0 {USE}"
    assert cluster.output(cluster.submit("-G1", wrap=taking, user=users[0])) == "1\n"
    assert cluster.output(cluster.submit(wrap=taking, user=users[0])) == "0\n"


def test_a_cancelled_job_leaves_its_gpus_fit_for_the_next(cluster, models):
    everything = f"-G{len(models)}"
    holder = cluster.submit(everything, "-oheld", wrap=f"{USE} never")
    assert cluster.wait_for_file("held") == f"{len(models)}\n"
    follower = cluster.submit(everything, wrap=USE)
    assert cluster.squeue(follower) == "PENDING"
    cluster.run("scancel", holder)
    assert cluster.output(follower) == f"{len(models)}\n"
    assert cluster.out("sinfo", "-h", "-o", "%E") == "none"


@needs_root
def test_a_gpu_in_use_outside_the_cluster_is_not_handed_over(cluster):
    outsider = cluster.start(*USE.split(), "go")
    assert int(outsider.stdout.readline()) > 0
    job = cluster.submit("-G1", wrap=USE)
    cluster.wait_until(lambda: "still in use by 1 process" in cluster.out("sinfo", "-h", "-o%E"))
    cluster.wait_for_state(job, "PENDING")
    cluster.open_gate()
    assert outsider.wait() == 0
    node = cluster.out("sinfo", "-h", "-o%N")
    cluster.run("scontrol", "update", f"node={node}", "state=resume")
    assert cluster.output(job) == "1\n"
