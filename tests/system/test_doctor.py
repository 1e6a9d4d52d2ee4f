"""`drover doctor` on real faults. The unit tests have its thresholds and mixed versions, and
test_durability_disk.py has a full disk."""

import contextlib
import os
import re
import shutil
import socket
from pathlib import Path

import pytest

from doctor import await_findings, examine
from hanging import hung
from harness import REPOSITORY, TWO_NODES, wait_until

NETWORK_SITE = """\
cluster: net
nodes:
  - {names: "login[1-2]", role: login}
  - {names: "c[1-3]", cpus: $cpus, memory: 512M}
"""
# These depend on the host, or on the users that other tests make and remove.
UP_TO_THE_HOST = {"containment", "space", "pmix", "ids"}


def faults(rows):
    return [row for row in rows if row["finding"] and row["check"] not in UP_TO_THE_HOST]


def await_health(machine, **options):
    rows = []

    def is_healthy():
        rows[:] = examine(machine, **options)
        return not faults(rows)

    wait_until(is_healthy, lambda: f"an end to {faults(rows)}")
    return rows


@contextlib.contextmanager
def own_etc(machine, **files):
    """The machine's /etc has these texts in place of the host's files. Gives its folder."""
    etc, real = (machine.root / f"{machine.name}-{name}" for name in ("etc", "real-etc"))
    etc.mkdir(mode=0o755)
    real.mkdir(exist_ok=True)
    for path in Path("/etc").iterdir():
        if path.name in files:
            (etc / path.name).write_text(files[path.name])
        else:
            (etc / path.name).symlink_to(path.resolve() if path.is_symlink() else real / path.name)
    machine.namespaces.shell(f"mount --rbind /etc {real}; mount --bind {etc} /etc")
    try:
        yield etc
    finally:
        machine.namespaces.shell(f"umount --lazy /etc; umount --lazy {real}")
        shutil.rmtree(etc)


def test_a_sound_cluster_passes_every_documented_check(network):
    rows = await_health(network.logins[0])
    page = (REPOSITORY / "docs/doctor.md").read_text().split("## The checks")[1].split("\n## ")[0]
    assert list(dict.fromkeys(row["check"] for row in rows)) == re.findall(r"(?m)^\| `(\S+)`", page)
    assert "skipped" not in {row["result"] for row in rows}

    def says_so():
        text = network.head.run("drover", "doctor", "--timeout=40s", check=False).stdout
        return text.startswith("Checked the cluster net, from head.") and "\nok       keys" in text

    wait_until(says_so, "the same in words")


def test_keys_and_certificates_of_every_machine(network):
    keys = [network["c2"].dir / "credentials/key.pem", network.head.dir / "authority/key.pem"]
    certificate = network["login2"].dir / "credentials/certificate.pem"
    sound = certificate.read_text()
    try:
        certificate.write_text("")
        for key in keys:
            key.chmod(0o640)
        rows = await_findings(network.logins[0], ("keys", "problem", "c2", str(keys[0])),
                              ("keys", "problem", "head", str(keys[1])),
                              ("certificates", "problem", "login2", "holds no certificate"))
        assert any(f"chmod 600 {keys[0]}" in row["fix"] for row in faults(rows))
        # Nobody else learns of other machines.
        await_health(network.logins[0], user=network.users[0])
        await_health(network["c1"])
    finally:
        certificate.write_text(sound)
        for key in keys:
            key.chmod(0o600)


def test_stopped_agents_and_then_a_fast_clock(network, meddle):
    node, login = network["c3"], network["login2"]
    try:
        node.kill_agent()
        login.kill_agent()
        await_findings(network.head, ("links", "problem", "c3,login2", "not connected"))
        await_findings(node, ("daemons", "problem", "c3", "the agent is not running"),
                       ("links", "problem", "c3", "cannot be reached"), ("clocks", "skipped"))
        fast = {"LD_PRELOAD": meddle, "MEDDLE_JUMPS": "0:300",
                "ASAN_OPTIONS": login.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
        login.up(env=fast)
        await_findings(network.head, ("clocks", "problem", "login2", "ahead of"))
        await_findings(network["c1"], ("clocks", "problem", "c1", "ahead of"), env=fast)
    finally:
        node.restart_agent()
        login.restart_agent()


def test_ids_that_differ_and_a_name_service_that_hangs(network):
    people = "root:x:0:0::/:/bin/sh\ndt-ada:x:{}:{}::/:/bin/sh\n"
    login, node = network.logins[0], network["c2"]
    with own_etc(login, passwd=people.format(4001, 4001), group="dt-lab:x:4100:\n"), \
            own_etc(node, passwd=people.format(4002, 4001), group="dt-lab:x:4101:\n") as etc:
        await_findings(login,
                       ("ids", "problem", "c2", "user dt-ada has the id 4002 there, not 4001"),
                       ("ids", "problem", "c2", "group dt-lab has the id 4101 there, not 4100"),
                       ("ids", "warning", "c[1,3],login2", "the user dt-ada is not known"))
        # Opening a pipe that nobody writes to waits for ever.
        pipe = network.root / "pipe"
        os.mkfifo(pipe)
        (etc / "passwd").rename(etc / "sound")
        os.link(pipe, etc / "passwd")
        try:
            for timeout in range(1, 20):
                rows = examine(login, timeout=f"{timeout}s")
                if any(row["check"] == "answers" and row["nodes"] == "c2" for row in rows):
                    break
            else:
                pytest.fail(f"c2 is not named in {rows}")
            node.wait_for_link()
        finally:
            (etc / "sound").rename(etc / "passwd")

    def has_recovered():
        os.close(os.open(pipe, os.O_RDWR))
        return not faults(examine(login))

    wait_until(has_recovered, "c2 to answer again")


def test_a_step_port_that_cannot_be_reached(network):
    login, node = network.logins[0], network["c1"]
    login.namespaces.shell(f"ip route add unreachable {node.address}")
    try:
        await_findings(login, ("step-port", "problem", "c1", "from login1: cannot connect"))
    finally:
        login.namespaces.shell(f"ip route del unreachable {node.address}")


def test_what_the_controller_knows_already(network):
    head, site = network.head, network.root / "sick.yaml"
    (network.root / "scratch").mkdir()
    site.write_text(network.site.read_text() + f"""\
baseline: [{{nodes: "c[1-2]", kernel: 2.6.32}}]
filesystems: [{{name: scratch, path: {network.root}/scratch, type: lustre, nodes: "c[2-3]"}}]
""")
    try:
        head.run("drover", "reload", site)
        head.run("scontrol", "update", "NodeName=c1", "State=DRAIN", "Reason=fan")
        (head.dir / "site.yaml").write_text("clutser: net\n")
        head.refused("drover", "reload")
        await_findings(head, ("drift", "warning", "c[1-2]", "not 2.6.32"),
                       ("mounts", "problem", "c[2-3]", "scratch is not mounted"),
                       ("nodes", "warning", "c1", "fan"), ("site", "problem", None, "clutser"))
        await_findings(network["c2"], ("drift", "warning", "c2"), ("mounts", "problem", "c2"),
                       ("nodes", "ok"), ("ids", "skipped"))
        await_findings(network["c2"], ("links", "warning", "c2", "no job"), ("mounts", "skipped"),
                       user=network.users[0])
    finally:
        head.run("scontrol", "update", "NodeName=c1", "State=RESUME")
        head.run("drover", "reload", network.site)


def test_a_personal_cluster_and_its_portal(make_cluster, users):
    cluster = make_cluster(owner=users[0], start=False)
    key, certificate = cluster.root / "web.key", cluster.root / "web.pem"
    cluster.run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                "-nodes", "-days", "3", "-subj", "/CN=test", "-keyout", key, "-out", certificate)
    site = re.sub(r"(?m)^containment:.*", "", TWO_NODES.read_text())
    cluster.site.write_text(f"{site}portal: {{certificate: {certificate}, key: {key}}}\n")
    cluster.env.pop("DROVER_PORTAL")
    cluster.up()
    host = socket.gethostname()
    await_findings(cluster, ("certificates", "warning", host, "within 14 days"), ("portal", "ok"),
                   ("containment", "warning", host, "without cgroups, a private /tmp"))

    address = cluster.dir / "portal.address"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address.write_text(f"https://127.0.0.1:{closed.getsockname()[1]}\n")
        await_findings(cluster, ("portal", "warning", host, "Connection refused"))
    cluster.kill("portal")
    await_findings(cluster, ("portal", "problem", host, "not running"))
    cluster.run("drover", "portal", "stop")
    await_health(cluster)


def test_it_outlasts_a_hung_folder_and_refuses_an_empty_one(make_cluster):
    cluster = make_cluster(start=False)
    assert "there is no cluster in" in cluster.refused("drover", "doctor", "--dir", cluster.work)
    assert "from 1s to 1h" in cluster.refused("drover", "doctor", "--timeout=0s")
    if os.geteuid() != 0:
        pytest.skip("mounting needs root")
    cluster.dir.mkdir()
    with hung(cluster.dir, taken=cluster.work / "taken"):
        rows = examine(cluster, "--dir", cluster.dir, timeout="1s")
    assert "did not finish within 1 s" in rows[0]["finding"]
    assert {row["result"] for row in rows[1:]} == {"skipped"}
