"""The reboot and power-off hooks on joined nodes. The hooks here only write a line."""

import json

import pytest

NETWORK_SITE = """\
cluster: net
nodes:
  - {names: "login[1-2]", role: login}
  - {names: "c[1-3]", cpus: 1, memory: 512M}
"""


def listed(machine, *words, **options):
    return json.loads(machine.out("drover", *words, "--json", **options))


def node(head, name):
    return head.out("sinfo", "-hN", "-n", name, "-o", "%T|%E").splitlines()[0]


def wait_for_node(head, name, state):
    head.wait_until(lambda: node(head, name) == state,
                    lambda: f"{name} to be {state}; it is {node(head, name)}")


def boot(machine):
    """To the controller, an agent with a new incarnation is a machine that has restarted."""
    machine.kill_agent()
    (machine.dir / "spool/incarnation").unlink()
    machine.restart_agent()


def calls(head):
    return (head.work / "calls").read_text().splitlines()


@pytest.fixture
def head(network):
    """A hook fails while broken.NODE exists, and the health check while sick.NODE does."""
    head, work = network.head, network.work
    (work / "calls").write_text("")
    hooks = {
        name: head.script(name, f"echo {name} $SLURMD_NODENAME $DROVER_ADVISORY >>{work}/calls",
                          f"[ ! -e {work}/broken.$SLURMD_NODENAME ] || {{ echo stuck; exit 1; }}")
        for name in ("reboot", "power_off")
    }
    hooks["health_check"] = head.script("check", f"[ ! -e {work}/sick.$SLURMD_NODENAME ]")
    network.site.write_text(
        f"{NETWORK_SITE}hooks: {json.dumps(hooks, default=str)}\n"
        f"condos: [{{name: lab, nodes: c1, users: [{network.users[0].name}]}}]\n"
        "partitions: [{name: any, nodes: all, guest: true, default: true}]\n")
    head.run("drover", "reload", network.site)
    for machine in network.computes:
        wait_for_node(head, machine.name, "idle|none")
    return head


def test_a_node_that_does_not_come_back_sound_holds_up_the_rest(network, head):
    (head.work / "broken.c2").touch()
    head.run("drover", "reboot", "start", "c[1-3]", "--at-once=1")
    head.wait_until(lambda: calls(head) == ["reboot c1"])
    assert "under way" in head.run("scontrol", "cancel_reboot", "c1").stderr
    head.crash_and_restart("controller")
    wait_for_node(head, "c1", "reboot^|reboot issued")

    (head.work / "sick.c1").touch()
    boot(network["c1"])
    wait_for_node(head, "c1", "drained|rebooted; the health check failed with status 1")
    assert calls(head) == ["reboot c1"]
    (head.work / "sick.c1").unlink()
    head.run("scontrol", "update", "nodename=c1", "state=resume")
    wait_for_node(head, "c1", "idle|none")

    wait_for_node(head, "c2", "drained|reboot failed: the reboot hook failed: stuck")
    (head.work / "broken.c2").unlink()
    assert [row["stage"] for row in listed(head, "reboot")] == ["failed", "waiting"]
    assert "The reboot of c2 failed" in head.out("drover", "notices")
    head.run("drover", "reboot", "cancel", "c2")
    head.wait_until(lambda: calls(head) == ["reboot c1", "reboot c2", "reboot c3"])
    boot(network["c3"])
    head.wait_until(lambda: listed(head, "reboot") == [])


def test_a_critical_advisory_shuts_a_node_down_until_its_fix(network, head):
    owner = network.users[0]
    job = head.submit("-plab", user=owner,
                      wrap=f'echo >started; [ -n "$SLURM_RESTART_COUNT" ] || {head.gate("never")}')
    head.wait_for_file("started")
    (head.work / "broken.c2").touch()
    head.run("drover", "advisory", "add", "CVE-7", "--severity=critical", "--nodes=c[1-2]",
             "--summary=a hole in the BMC")
    head.wait_until(lambda: len(calls(head)) == 2)
    assert sorted(calls(head)) == ["power_off c1 CVE-7", "power_off c2 CVE-7"]
    assert head.squeue(job) == "PENDING"
    assert "security advisory CVE-7" in " ".join(head.out("drover", "why", job).split())
    wait_for_node(head, "c2", "down|security advisory CVE-7; the power-off hook failed: stuck")
    head.wait_until(lambda: listed(head, "advisory")[0]["powered_off"] == "c1")
    [told] = listed(head, "notices", user=owner)
    assert told["subject"] == "Nodes are shut down for security advisory CVE-7"
    assert "a hole in the BMC" in told["text"]
    assert listed(head, "notices", user=network.users[2]) == []
    assert "Node c2 was not powered off" in head.out("drover", "notices")

    head.crash_and_restart("controller")
    boot(network["c1"])
    wait_for_node(head, "c1", "down|security advisory CVE-7")
    assert "critical security advisory CVE-7" in head.refused(
        "scontrol", "update", "nodename=c1", "state=resume")
    assert listed(head, "advisory")[0]["powered_off"] is None
    assert len(calls(head)) == 2

    (head.work / "broken.c2").unlink()
    head.run("drover", "advisory", "power-off", "CVE-7")
    head.wait_until(lambda: listed(head, "advisory")[0]["powered_off"] == "c[1-2]")
    assert len(calls(head)) == 4
    head.run("drover", "advisory", "fix", "CVE-7", "firmware 2.1")
    assert head.wait_for_end(job) == "COMPLETED"
    wait_for_node(head, "c2", "idle|none")
    assert "CVE-7 has a fix" in head.out("drover", "notices", user=owner)
