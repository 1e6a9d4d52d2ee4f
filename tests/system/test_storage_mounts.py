"""Real mounts that are missing or hung on some machines of a cluster."""

import json
import os
import signal

import pytest

from hanging import hung
from harness import is_alive, wait_until

NETWORK_SITE = """\
cluster: net
nodes:
  - {names: "login[1-2]", role: login}
  - {names: "c[1-3]", cpus: $cpus, memory: 512M}
filesystems:
  - name: scratch
    path: $root/scratch/$USER
    type: lustre
    variable: SCRATCH
    check_period: 1s
    check_timeout: 2s
  - {name: slow, path: $root/slow/data, mount_point: $root/slow, nodes: c1, check_period: 1h}
"""


def await_state(network, name, wanted):
    def state():
        return json.loads(network.head.out("drover", "fs", "list", "--json", name))[0]["state"]

    wait_until(lambda: state() == wanted, lambda: f"{name} to be {wanted}; it is {state()}")


@pytest.fixture(scope="module")
def scratch(network):
    """Mounted on c2 alone. The other machines have only the empty folder."""
    path = network.root / "scratch"
    path.mkdir()
    network["c2"].namespaces.shell(f"mount -t tmpfs -o mode=755 scratch {path}")
    await_state(network, "scratch", "missing on c[1,3]")
    return path


def test_an_empty_mount_point_is_a_missing_mount(network, scratch):
    login, user = network.logins[0], network.users[0]
    job = login.submit(wrap="touch $SCRATCH/made", user=user)
    assert login.wait_for_end(job) == "COMPLETED" and login.squeue(job, "%N") == "c2"
    network["c2"].run("test", "-O", scratch / user.name / "made", user=user)
    assert os.listdir(scratch) == []


def test_a_hung_mount_holds_up_nothing_else(network, scratch):
    login, user, node = network.logins[0], network.users[0], network["c2"]
    with hung(scratch, node.namespaces.enter):
        await_state(network, "scratch", "missing on c[1,3]; hung on c2")
        job = login.submit(wrap="ls $SCRATCH", user=user)
        assert login.squeue(job, "%T %r") == "PENDING FileSystemUnavailable"
        assert "is hung on c2" in " ".join(login.out("drover", "why", job).split())
        assert login.out("srun", "-w", "c2", "hostname", user=user) == "c2"
        node.restart_agent()
        other = login.submit("-w", "c2", wrap="true", user=user)
        assert login.wait_for_end(other) == "COMPLETED"
        assert login.squeue(job) == "PENDING"
    assert login.wait_for_end(job) == "COMPLETED"


def test_a_mount_that_is_hung_on_the_login_node_does_not_hang_sbatch(network, scratch):
    login = network.logins[1]
    with hung(scratch, login.namespaces.enter):
        done = login.run("sbatch", "--parsable", f"--wrap=ls {scratch}/data || true",
                         user=network.users[0])
    assert f"{scratch}/data does not answer" in done.stderr
    assert login.wait_for_end(done.stdout.strip()) == "COMPLETED"
    assert login.squeue(done.stdout.strip(), "%N") == "c2"


def test_a_mount_that_went_since_its_check_starts_no_job(network):
    login, node, path = network.logins[0], network["c1"], network.root / "slow"
    (path / "data").mkdir(parents=True)
    node.namespaces.shell(f"mount -t tmpfs slow {path}; mkdir {path}/data")
    await_state(network, "slow", "ok")
    node.namespaces.shell(f"umount {path}")
    job = login.submit(wrap=f"touch {path}/data/lost")
    await_state(network, "slow", "missing on c1")
    login.wait_for_state(job, "PENDING")
    assert os.listdir(path / "data") == []


def test_a_job_that_cannot_be_killed_keeps_only_its_own_cpus_until_it_exits(make_cluster):
    cluster = make_cluster("containment: process\nnodes: [{names: n1, cpus: 2, memory: 1G}]\n")
    (cluster.work / "hung").mkdir()
    with hung(cluster.work / "hung", taken=cluster.work / "taken"):
        stuck = cluster.submit(wrap="echo $$ >pid; exec stat $HIDDEN", env={"HIDDEN": "hung/file"})
        wait_until((cluster.work / "taken").exists, "the job to reach the mount")
        cluster.run("scancel", stuck)
        os.kill(pid := int(cluster.wait_for_file("pid")), signal.SIGKILL)
        assert cluster.wait_for_end(cluster.submit(wrap="true")) == "COMPLETED"
        whole = cluster.submit("-c2", wrap="true")
        assert is_alive(pid) and cluster.squeue(stuck) == "COMPLETING"
        assert cluster.squeue(whole) == "PENDING"
        assert "not all gone from n1" in " ".join(cluster.out("drover", "why", stuck).split())
    assert [cluster.wait_for_end(job) for job in (stuck, whole)] == ["CANCELLED", "COMPLETED"]
