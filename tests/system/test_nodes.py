"""Real nodes: their hardware, and what happens when one falls silent."""

import os
import re
import time
from pathlib import Path

import pytest

from doctor import examine
from harness import is_alive

NODE_TIMEOUT_S = 4
NETWORK_SITE = """\
cluster: net
nodes:
  - {names: "login[1-2]", role: login}
  - {names: "c[1-2]", cpus: 1, memory: 512M}
  - {names: c3, cpus: 1, memory: 512M}
"""


def node(machine, name):
    return machine.out("sinfo", "-hN", "-n", name, "-o", "%T|%E")


def wait_for_node(machine, name, pattern):
    machine.wait_until(lambda: re.fullmatch(pattern, node(machine, name)),
                       lambda: f"{name} to be {pattern}; it is {node(machine, name)}")


@pytest.fixture
def reload(network):
    """reload(text) installs a site for the length of the test."""
    def install(text):
        network.site.write_text(text)
        network.head.run("drover", "reload", network.site)

    yield install
    install(NETWORK_SITE)
    for machine in network.computes:
        wait_for_node(network.head, machine.name, r"idle\|none")


def test_what_a_node_found_is_shown(network):
    wait_for_node(network.head, "c1", r"idle\|none")
    shown = network.head.out("scontrol", "show", "node", "c1")
    assert f"FoundCPUs={len(os.sched_getaffinity(0))} " in shown
    space = os.statvfs(network["c1"].var_tmp)
    assert f"FoundTmp={space.f_blocks * space.f_frsize >> 20} " in shown
    features = re.search(r"FoundFeatures=(\S+)", shown)[1].split(",")
    assert ("avx2" in features) == ("avx2" in Path("/proc/cpuinfo").read_text().split())


def test_a_node_with_less_than_is_declared_waits_until_that_is_mended(network, reload):
    head = network.head
    reload(NETWORK_SITE.replace("c3, cpus: 1, memory: 512M",
                                "c3, cpus: 4096, memory: 900T, features: [avx, sve, fastio]"))
    wait_for_node(head, "c3", r"drained\|CPUs: found \d+, declared 4096; "
                              r"memory: found \d+M, declared 943718400M; feature (avx|sve): .*")
    fixes = [row["fix"] for row in examine(head) if row["check"] == "nodes"]
    assert any("declare what it has" in fix for fix in fixes)
    job = head.submit("-w", "c3", "--mem=100", wrap="true")
    warning = head.run("scontrol", "update", "nodename=c3", "state=resume").stderr
    assert "c3 stays out of service while this holds: CPUs: found" in warning
    assert head.squeue(job) == "PENDING"
    reload(NETWORK_SITE)
    assert head.wait_for_end(job) == "COMPLETED"


def test_a_reload_may_come_from_a_login_node_but_not_from_a_compute_node(network, reload):
    changed = NETWORK_SITE + "partitions: [{name: new, nodes: c1}]\n"
    (network.head.dir / "site.yaml").write_text(changed)
    assert "root on a compute node" in network["c1"].refused("scontrol", "reconfigure")
    assert "on the head" in network["login1"].refused("drover", "reload", network.site)
    network["login1"].run("scontrol", "reconfigure")
    assert network["login2"].out("sinfo", "-h", "-o", "%R") == "new"


def test_a_reload_costs_a_node_no_handshake(network, reload):
    def link():
        return network["c1"].out("ss", "-Htn", "state", "established", "dport", "7810").split()[2:]

    wait_for_node(network.head, "c1", r"idle\|none")
    before = link()
    reload(NETWORK_SITE + "partitions: [{name: new, nodes: c1}]\n")
    assert network.head.wait_for_end(network.head.submit("-p", "new", wrap="true")) == "COMPLETED"
    assert before and link() == before


def test_a_node_is_cut_off_and_comes_back(network, reload):
    head, user = network.head, network.users[0]
    reload(f"{NETWORK_SITE}node_timeout: {NODE_TIMEOUT_S}s\n")
    code = ('trap "" TERM; echo $$ >pid.$SLURM_JOB_ID.${SLURM_RESTART_COUNT:-0}; '
            f'[ -n "$SLURM_RESTART_COUNT" ] || {{ {head.gate("never")}; }}')
    again = head.submit("-w", "c3", wrap=code, user=user)
    wide = head.submit("-w", "c[1-2]", "--no-requeue", user=user,
                       wrap=f"echo >wide; {head.gate('never')}")
    first = int(head.wait_for_file(f"pid.{again}.0"))
    head.wait_for_file("wide")

    with network["c2"].cut_off(), network["c3"].cut_off():
        wait_for_node(head, "c3", r"down\*\|Not responding")
        assert head.wait_for_end(wide) == "NODE_FAIL"
        assert "node c2 was lost" in head.out("scontrol", "show", "job", wide)
        assert "DUE TO NODE FAILURE" in head.output(wide)
        assert head.squeue(again) == "PENDING"
        assert is_alive(first)
        head.run("scontrol", "update", "nodename=c2", "state=down", "reason=cable")
        log = network["c3"].dir / "agent.log"
        head.wait_until(lambda: "fallen silent" in log.read_text(), "the agent to notice")

    head.wait_for_file(f"pid.{again}.1")
    assert not is_alive(first)
    assert head.wait_for_end(again) == "COMPLETED"
    assert "CANCELLED" not in head.output(again)
    wait_for_node(head, "c2", r"down\|cable")
    head.run("scontrol", "update", "nodename=c2", "state=resume")


def test_a_controller_that_was_stalled_loses_no_node(make_cluster):
    cluster = make_cluster("nodes: [{names: n1, cpus: 1, memory: 1G}]\nnode_timeout: 3s\n")
    job = cluster.submit(wrap=f"echo ran >>runs; {cluster.gate()}")
    cluster.wait_for_file("runs")
    with cluster.stalled("controller"):
        time.sleep(4)  # longer than the timeout, which is the point
    cluster.open_gate()
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert (cluster.work / "runs").read_text() == "ran\n"


def test_a_detected_site_has_the_cpus_features(make_cluster):
    flags = Path("/proc/cpuinfo").read_text().split()
    features = make_cluster(None).out("sinfo", "-h", "-o", "%f").split(",")
    for name, flag in {"avx2": "avx2", "avx512": "avx512f", "neon": "asimd"}.items():
        assert (name in features) == (flag in flags)
