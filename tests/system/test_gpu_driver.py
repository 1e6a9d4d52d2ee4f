"""GPUs that are found through NVML, here a stand-in with two V100s."""

import os
import subprocess

import pytest

from harness import REPOSITORY

NETWORK_SITE = """
nodes:
  - {names: login1, role: login}
  - {names: c1, cpus: $cpus, memory: 512M, gpus: {v100: 2}}
  - {names: c2, cpus: $cpus, memory: 512M, gpus: {t4: 1}}
hooks: {submit: $root/hook}
mail: {program: $root/sendmail}
"""


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    source = REPOSITORY / "tests/stand_ins/nvml.c"
    library = folder / "libnvidia-ml.so.1"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return folder


def start(make_cluster, driver, gpus=None, containment="auto"):
    node = f"names: g1, cpus: 64, memory: 4G, {gpus}"
    site = gpus and f"containment: {containment}\nnodes: [{{{node}}}]"
    cluster = make_cluster(site, start=False)
    cluster.up(env={"LD_LIBRARY_PATH": driver, "STAND_IN_GPUS": cluster.work})
    return cluster


def visible(cluster, *options):
    return cluster.output(cluster.submit(*options, wrap="echo $CUDA_VISIBLE_DEVICES")).strip()


def test_this_machines_gpus_are_detected(make_cluster, driver):
    cluster = start(make_cluster, driver)
    assert cluster.out("sinfo", "-h", "-o", "%G") == "gpu:v100:2"
    assert visible(cluster, "--gres=gpu:v100:2", "--tmp=1") == "0,1"


def test_declared_device_files_win(make_cluster, driver):
    cluster = start(make_cluster, driver, "gpus: {volta: 1}, gpu_devices: /dev/nvidia0",
                    containment="process")
    assert visible(cluster, "--gpus=volta:1") == "1"


def test_a_hung_driver_does_not_stall_the_agent(make_cluster, driver):
    cluster = start(make_cluster, driver, "gpus: {v100: 3}")
    (cluster.work / "hung").touch()
    for _ in range(2):
        assert cluster.out("srun", "echo", "alive") == "alive"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root's cluster has its GPUs to itself")
def test_a_busy_gpu_is_not_handed_over(make_cluster, driver):
    cluster = start(make_cluster, driver, "gpus: {v100: 2}")
    (cluster.work / "GPU-aaaa").touch()
    job = cluster.submit("-G1", wrap="echo $CUDA_VISIBLE_DEVICES")
    cluster.wait_until(lambda: "GPU-aaaa is still in use" in cluster.out("sinfo", "-h", "-o", "%E"))
    cluster.wait_for_state(job, "PENDING")
    (cluster.work / "GPU-aaaa").unlink()
    cluster.run("scontrol", "update", "node=g1", "state=resume")
    assert cluster.output(job) == "0\n"


@pytest.mark.parametrize("containment", ["auto", "process"])
def test_numbers_count_only_the_devices_that_can_be_opened(make_cluster, containment):
    cluster = make_cluster(
        f"containment: {containment}\n"
        "nodes: [{names: g1, cpus: 64, memory: 4G, gpus: 2, gpu_devices: '/dev/full,/dev/zero'}]"
    )
    cluster.wait_for_state(cluster.submit("-G1", wrap=cluster.gate()), "RUNNING")
    probe = "(: </dev/full) 2>&- && echo -n 'both '; echo $CUDA_VISIBLE_DEVICES $SLURM_JOB_GPUS"
    seen = cluster.output(cluster.submit("-G1", wrap=probe))
    assert seen == "both 1 1\n" or (seen == "0 1\n" and containment == "auto")


def test_joined_nodes_are_held_to_their_declared_gpus(bare_network, driver):
    network, user = bare_network, bare_network.users[0]
    for name, code in [("hook", """echo '{"notice": "judged"}'"""), ("sendmail", "cat >mail")]:
        (network.root / name).write_text(f"#!/bin/sh\ncd {network.work}\n{code}\n")
        (network.root / name).chmod(0o755)
    for name in ("c1", "c2"):
        network[name].env |= {"LD_LIBRARY_PATH": str(driver)}
    network.init()
    network.join("login1", "c1", "c2")
    head, login = network.head, network["login1"]
    head.wait_until(lambda: "t4 is missing; the node has v100" in head.out("sinfo", "-h", "-o%E"))
    done = login.run("sbatch", "-W", "-G2", "-oout", "--mail-type=END",
                     "--wrap=echo $SLURMD_NODENAME $CUDA_VISIBLE_DEVICES", user=user)
    assert done.stderr == "sbatch: warning: judged\n"
    assert login.wait_for_file("out") == "c1 0,1\n"
    assert f"To: {user.name}\n" in login.wait_for_file("mail")
