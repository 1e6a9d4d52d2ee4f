"""An ordinary user's cluster on a real, private Slurm."""

import json
import os
import random
import shlex
import shutil
import signal
import socket
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from conftest import public_folder
from harness import MARKER, REPOSITORY, wait_until
from network import namespaces_work
from portal import start_portal
from test_mpi import GENTLE, build

PEER = REPOSITORY / "bench/slurm-peer"
LOOPBACK = ("--listen", "127.0.0.1")
# Nothing starts in `closed`, so an allocation there waits for as long as a test likes.
PARTITIONS = """PartitionName=main Nodes=ALL Default=YES State=UP
PartitionName=closed Nodes=ALL State=DOWN
"""


def reserve_ports(holder):
    """The first of 100 that nothing uses. The socket's name keeps other tests off them."""
    for first in random.sample(range(20000, 32000, 100), 120):
        try:
            for port in (first, first + 11, first + 12):
                socket.create_server(("127.0.0.1", port)).close()
            holder.bind(f"\0drover-test-ports-{first}")
            return first
        except OSError:
            continue
    raise AssertionError("found no free ports for Slurm")


class Slurm:
    def __init__(self, folder):
        self.conf = folder / "slurm.conf"
        self.env = {"PATH": "/usr/bin:/usr/sbin:/bin", "SLURM_CONF": str(self.conf)}

    def out(self, command, *arguments):
        return subprocess.run([f"/usr/bin/{command}", *arguments], env=self.env, check=True,
                              stdout=subprocess.PIPE, text=True, timeout=60).stdout.strip()

    def queue(self, fields="%i"):
        return self.out("squeue", "-h", "-o", fields).split()

    def await_empty(self):
        wait_until(lambda: not self.queue(), lambda: f"Slurm to end {self.queue('%i:%T')}", 120)


@pytest.fixture(scope="module")
def running_slurm():
    if os.geteuid() != 0:
        pytest.skip("starting a real Slurm needs root")
    if not all(Path("/usr/sbin", name).exists() for name in ("slurmctld", "slurmd", "munged")):
        pytest.skip("the packages slurm-wlm and munge are not installed")
    with public_folder() as folder, socket.socket(socket.AF_UNIX) as holder:
        (folder / "extra.conf").write_text(PARTITIONS)
        made = Slurm(folder)
        env = made.env | {"PORT": str(reserve_ports(holder)), "CPUS": "4", "MEM": "4000",
                          "TUNED": "1", "EXTRA_CONF": str(folder / "extra.conf")}
        try:
            subprocess.run([PEER, "up", folder], env=env, check=True, umask=0o022)
            yield made
        finally:
            subprocess.run([PEER, "down", folder], env=env, check=True)


@pytest.fixture
def slurm(running_slurm):
    yield running_slurm
    running_slurm.await_empty()


@pytest.fixture
def bare(slurm, users, make_cluster):
    made = make_cluster(site=None, owner=users[0], start=False)
    made.env["SLURM_CONF"] = str(slurm.conf)
    return made


def start(cluster, options, **keys):
    passed = [f"{name}={cluster.env[name]}" for name in (MARKER, "ASAN_OPTIONS", "UBSAN_OPTIONS")]
    pool = {"name": "p", "options": options, "environment": passed} | keys
    site = cluster.root / "pools.yaml"
    site.write_text(json.dumps({"pools": [pool]}))
    site.chmod(0o644)
    cluster.up("--site", site, *LOOPBACK)


def pools(cluster):
    return json.loads(cluster.out("drover", "pools", "--json"))


def said(cluster, *argv):
    return " ".join(cluster.out(*argv).split())


def test_jobs_run_once_through_allocations_and_none_is_left(bare, slurm, users):
    bare.up("--on", "slurm", "--max-allocations", "2", *LOOPBACK, "--", "-p", "main", "-t", "30")
    assert bare.out("sinfo", "-ho", "%D %t") == "2 idle~" and not slurm.queue()
    assert "leaves a job at most 00:28:30" in bare.refused("sbatch", "-t30", "--wrap=true")
    bare.refused("sbatch", "-N3", "--wrap=true")

    array = bare.submit("-a1-60", "-o/dev/null", wrap="echo $SLURM_ARRAY_TASK_ID >>ran")
    bare.run("drover", "wait", array)
    assert Counter((bare.work / "ran").read_text().split()) == Counter(map(str, range(1, 61)))
    assert bare.out("sinfo", "-ho", "%c %m") == "4 4000"
    bare.refused("sbatch", "-c5", "--wrap=true")

    job = bare.submit(wrap="env; command -v srun", env={"PATH": f"/usr/bin:/bin:{bare.bin}"})
    lines = bare.output(job).splitlines()
    assert f"SLURM_JOB_ID={job}" in lines and lines[-1] == str(bare.bin / "srun")
    assert not [line for line in lines if line.startswith("SLURM") and "peer" in line]
    assert not [line for line in lines if line.startswith("SLURM_CONF")]

    assert bare.out("srun", "sh", "-c", "echo ${SLURM_CONF-}; command -v sbatch",
                    env={"PATH": f"/usr/bin:/bin:{bare.bin}"}).split() == [str(bare.bin / "sbatch")]

    running = bare.submit(wrap=bare.gate())
    bare.wait_for_state(running, "RUNNING")
    tokens = [path.read_text() for path in bare.dir.glob("allocations/*.tokens")]
    shown = slurm.out("scontrol", "show", "job") + bare.out("ps", "-ewwo", "args") + "".join(
        slurm.out("scontrol", "write", "batch_script", id, "-") for id in slurm.queue())
    assert tokens and not [token for token in tokens if token.split(",")[-1].strip() in shown]
    bare.refused("sbatch", "--wrap=true", user=users[1])

    assert "Gave back" in bare.down().stdout
    assert not slurm.queue() and not list(bare.dir.glob("allocations/*.tokens"))
    bare.open_gate()
    bare.up()
    assert bare.wait_for_end(running) == "COMPLETED"


def test_a_cancelled_allocation_loses_no_job_and_a_restart_loses_no_allocation(bare, slurm):
    start(bare, "-t 30 -c 3 --mem=900M", max_allocations=1)
    script = f"echo >>began; {bare.gate()}; echo $SLURM_ARRAY_TASK_ID >>ran"
    array = bare.submit("-a1-6", wrap=script)
    began = bare.work / "began"
    wait_until(lambda: began.exists() and len(began.read_text()) == 3, "three jobs to start")
    assert bare.out("sinfo", "-ho", "%c %m") == "3 900"
    first = slurm.queue()
    bare.crash_and_restart("controller")
    assert [str(row["slurm_job"]) for row in pools(bare)] == first

    slurm.out("scancel", *first)
    wait_until(lambda: len(began.read_text()) == 6, "a second allocation", 120)
    bare.open_gate()
    bare.run("drover", "wait", array)
    assert sorted((bare.work / "ran").read_text().split()) == list("123456")


def test_an_mpi_job_spans_an_allocation_of_two_nodes(bare, slurm):
    program = build("mpicc.mpich", "allreduce.c", bare.root / "allreduce")
    start(bare, "-t 30 -N 2", max_allocations=1)
    job = bare.submit("-N2", "-n2", wrap=f"srun {program} 2", env=GENTLE)
    assert bare.output(job).startswith("size=2 sum=3 ")
    assert bare.sacct(job, "NodeList") == "p[1-2]" and slurm.queue("%D") == ["2"]
    assert sorted(bare.out("srun", "-N2", "printenv", "SLURMD_NODENAME").split()) == ["p1", "p2"]


def test_what_slurm_says_is_shown_and_what_is_not_needed_is_given_back(bare, slurm):
    start(bare, "-t 30 -p nowhere")
    job = bare.submit(wrap="true")
    wait_until(lambda: "Invalid partition" in str(pools(bare)), "Slurm's refusal")
    wait_until(lambda: "Invalid partition" in said(bare, "drover", "why", job), "why to tell")
    wait_until(lambda: "Invalid partition" in bare.out("sinfo", "-Rho", "%E"), "sinfo to tell")

    start(bare, "-t 30 -p closed", idle="1s")
    wait_until(lambda: "PENDING (PartitionDown)" in said(bare, "drover", "why", job), "the wait")
    assert "idle#" in bare.out("sinfo") and len(slurm.queue()) == 1
    assert "Deadline=N/A" not in slurm.out("scontrol", "show", "job", *slurm.queue())
    bare.run("scancel", job)
    slurm.await_empty()


def test_an_allocation_ends_when_its_controller_is_gone_for_good(bare, slurm):
    start(bare, "-t 30", abandon_after="5s", max_allocations=1)
    bare.wait_for_state(bare.submit(wrap=bare.gate()), "RUNNING")
    bare.kill("controller")
    slurm.await_empty()


def test_up_inside_an_allocation_uses_its_nodes(bare, slurm):
    drover = shlex.quote(str(bare.bin / "drover"))
    script = bare.script(
        "inside", "set -e", f"{drover} up --dir {bare.dir} --listen 127.0.0.1",
        f". {bare.dir}/env", "sbatch --wait -N2 -o inner --wrap 'srun printenv SLURMD_NODENAME'",
        "sinfo -ho '%D %c %m' >size", "drover down", "touch after")
    bare.run("/usr/bin/sbatch", "--wait", "-N2", "-c2", "--mem=700M", "-t30", "-o", "outer.log",
             script, env={"DROVER_SOCKET": None, "PATH": "/usr/bin:/bin"}, timeout=180, check=False)
    assert (bare.work / "after").exists(), (bare.work / "outer.log").read_text()
    assert sorted((bare.work / "inner").read_text().split()) == ["slurm1", "slurm2"]
    assert (bare.work / "size").read_text() == "2 2 700\n"


def test_a_folder_can_go_from_this_machine_to_slurm_and_back(bare):
    bare.up()
    bare.run("drover", "wait", bare.submit(wrap="true"))
    assert "need a time" in bare.refused("drover", "up", "--dir", bare.dir, "--on", "slurm")
    start(bare, "-t 30")
    assert bare.out("sinfo", "-ho", "%N") == "p[1-4]"
    (bare.root / "plain.yaml").write_text("nodes: [{names: n1, cpus: 1, memory: 1G}]")
    (bare.root / "plain.yaml").chmod(0o644)
    bare.up("--site", bare.root / "plain.yaml")
    bare.run("drover", "wait", bare.submit(wrap="true"))


def test_a_second_login_node_is_refused_with_the_name_of_the_first(make_cluster, users):
    if not namespaces_work() or not shutil.which("setpriv"):
        pytest.skip("this machine cannot make host-name namespaces")
    owner = users[0]
    cluster = make_cluster(owner=owner)

    def up_elsewhere():
        become = f"setpriv --reuid={owner.uid} --regid={owner.gid} --clear-groups"
        return subprocess.run(
            ["unshare", "--uts", "sh", "-c",
             f"hostname second && {become} {cluster.bin}/drover up --dir {cluster.dir}"],
            env=cluster.env, cwd=cluster.work, capture_output=True, text=True, timeout=120)

    assert f"runs on {socket.gethostname()}," in up_elsewhere().stderr
    # With no lock held, as on a file system that keeps its locks to each machine.
    cluster.kill("controller", "agent")
    assert f"runs on {socket.gethostname()}," in up_elsewhere().stderr
    os.utime(cluster.dir / "host", (0, 0), follow_symlinks=False)
    assert up_elsewhere().returncode == 0
    assert "runs on second," in cluster.refused("drover", "down", "--dir", cluster.dir)
    cluster.kill("controller", "agent", how=signal.SIGTERM)
    assert not (cluster.dir / "host").is_symlink()


def test_a_cluster_with_pools_has_a_portal(bare, users):
    portal = start_portal(bare, "--on", "slurm", *LOOPBACK, "--", "-p", "main", "-t", "30")
    assert portal.url.startswith("http://127.0.0.1:") and portal.get("/me")["uid"] == users[0].uid
