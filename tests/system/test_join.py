"""drover init, token, join and revoke; renewal; and what is kept secret."""

import codecs
import contextlib
import os
import pwd
import shutil
import ssl
import stat
import subprocess
import time
from pathlib import Path

import pytest

import wire
from harness import is_locked, wait_until
from network import SERVICE_USER

AGENT_PORT = 7811


def join(machine, token, **options):
    return machine.run("drover", "join", "--dir", machine.dir, input=token, **options)


def refused_join(machine, token):
    return machine.refused("drover", "join", "--dir", machine.dir, input=token)


def certificate_of(machine):
    return (machine.dir / "credentials/certificate.pem").read_text()


def is_let_in(machine, credentials, other):
    """Whether the other machine's agent keeps a connection that shows these credentials."""
    with wire.tls_context(credentials).wrap_socket(machine.connect(other, AGENT_PORT)) as link:
        link.settimeout(0.3)
        try:
            link.recv(1)
        except TimeoutError:
            return True
        except (ssl.SSLError, ConnectionError):
            pass
    return False


def assert_barred(machine, credentials, other):
    with wire.tls_context(credentials).wrap_socket(machine.connect(other, AGENT_PORT)) as link:
        with pytest.raises((ssl.SSLError, ConnectionResetError)):
            link.recv(1)


def test_the_controller_has_no_root_and_keys_are_private(network):
    status = Path(f"/proc/{network.head.pid('controller')}/status").read_text()
    uid = pwd.getpwnam(SERVICE_USER).pw_uid
    assert f"Uid:\t{uid}\t{uid}\t{uid}\t{uid}\n" in status
    assert "CapEff:\t0000000000000000\n" in status
    keys = [network.head.dir / "authority/key.pem"]
    keys += [each.dir / "credentials/key.pem" for each in (*network.logins, *network.computes)]
    assert {stat.S_IMODE(key.stat().st_mode) for key in keys} == {0o600}
    assert len({key.read_text() for key in keys}) == len(keys)
    assert not (network["c1"].dir / "site.yaml").exists()


def test_a_token_works_once_and_is_recorded_nowhere(network):
    node = network["login2"]
    token = network.token("login2")
    joining = node.start("drover", "join", "--dir", node.dir, stdin=subprocess.PIPE)
    secret = token.rpartition(",")[2]
    assert "the login node login2" in joining.communicate(token)[0]
    assert "has been used" in refused_join(node, token)
    assert node.is_linked()
    assert secret not in "".join(node.processes().values())
    for path in network.root.rglob("*"):
        with contextlib.suppress(FileNotFoundError):  # a file that is about to replace another
            content = path.read_bytes() if path.is_file() else b""
            assert secret.encode() not in content and bytes.fromhex(secret) not in content, path
    complaint = node.refused("drover", "join", token)
    assert "standard input" in complaint and secret[:4] not in complaint


def test_a_token_is_read_as_mail_and_editors_leave_it(network):
    token, node = network.token("login2"), network["login2"]
    path = network.work / "token.txt"
    path.write_bytes(codecs.BOM_UTF8 + f"  {token[:72]}\r\n{token[72:]}\r\n\r\n".encode())
    node.run("drover", "join", "--dir", node.dir, "--token-file", path)
    path.unlink()


def test_bad_tokens_are_refused_and_change_nothing(network):
    node = network["login2"]
    before = certificate_of(node)
    replaced, token = network.token("login2"), network.token("login2")
    mark, address, fingerprint, secret = token.split(",")
    for text, words in [
        ("", "no token was given"),
        ("hello", "not a token"),
        (token[:-2], "cut short"),
        (replaced, "replaced"),
        (f"{mark},{address},{fingerprint},{'0' * 64}", "never made"),
        (f"{mark},{address},{'0' * 64},{secret}", "not from this cluster's authority"),
        (f"{mark},c1,{fingerprint},{secret}", "Connection refused"),
    ]:
        assert words in refused_join(node, text)
    assert certificate_of(node) == before and node.is_linked()
    assert not (node.dir / "credentials.new").exists()

    brief = network.token("login2", "--valid", "1s")
    time.sleep(1.1)
    assert "expired" in refused_join(node, brief)
    assert "no node 'c9'" in network.head.refused("drover", "token", "c9")
    assert "7 days" in network.head.refused("drover", "token", "c1", "--valid", "8d")


def test_a_revoked_node_is_cut_off_everywhere_until_it_joins_again(network):
    node, peer, sleeper = network.computes
    old = shutil.copytree(node.dir / "credentials", network.root / "old-credentials")
    assert is_let_in(node, old, peer)
    sleeper.kill_agent()
    network["login1"].run("drover", "revoke", "c1")
    assert not node.is_linked()
    wait_until(lambda: not is_let_in(node, old, peer), "the other agent to hear of it")

    network.head.crash_and_restart("controller")
    sleeper.restart_agent()
    assert_barred(node, old, sleeper)
    node.kill_agent()
    node.up()
    wait_until(lambda: "has been revoked" in node.logs(), "the node to be told why")
    assert not node.is_linked()
    with peer.cut_off():
        peer.kill_agent()
        peer.up()
        assert_barred(peer, old, peer)

    join(node, network.token("c1"))
    assert node.output(network.head.submit("-w", "c1", wrap="hostname")) == "c1\n"
    assert is_let_in(node, node.dir / "credentials", sleeper)
    with wire.dial_controller(network, "c1", wire.tls_context(old)) as link:
        assert b"revoked" in wire.receive(link)[wire.DOWN_REFUSAL]
    for machine in (*network.logins, peer):
        machine.wait_for_link()


def test_up_and_down_touch_only_what_belongs_there(network):
    node, head = network["c3"], network.head
    assert "Stopped the node" in node.down().stdout
    assert not is_locked(node.dir / "agent.pid") and head.is_linked()
    assert "lives on the head" in node.refused("drover", "up", "--dir", node.dir,
                                               "--site", network.site)
    assert "for the head" in node.refused("drover", "down", "--dir", node.dir, "--cancel-jobs")
    node.restart_agent()
    head.up()
    assert not (node.dir / "controller.pid").exists() and not (head.dir / "agent.pid").exists()


@pytest.mark.parametrize("name, folder", [("c3", "credentials"), ("head", "authority")])
def test_a_loose_key_is_refused(network, name, folder):
    machine, key = network[name], f"{folder}/key.pem"
    machine.down()
    os.chmod(machine.dir / key, 0o640)
    complaint = machine.refused("drover", "up", "--dir", machine.dir)
    os.chmod(machine.dir / key, 0o600)
    machine.up()
    assert key in complaint and "0640" in complaint


def test_init_says_what_is_wrong_and_the_head_can_be_a_login_node(bare_network):
    network, head = bare_network, bare_network.head
    network.site.write_text(network.site.read_text() + "  - {names: head, role: login}\n")
    init = ["drover", "init", "--dir", head.dir, "--site", network.site]
    assert "no user 'nosuchuser'" in head.refused(*init, "--user", "nosuchuser")
    assert "cannot listen" in head.refused(*init, "--user", SERVICE_USER,
                                           "--listen", network["c1"].address)
    network.init("--listen", head.address)
    assert "set up already" in head.refused(*init, "--user", SERVICE_USER)
    assert f",{head.address}," in network.token("c1")

    network.join("head", "c1")
    head.crash_and_restart("controller", "agent")
    user = network.users[0]
    assert head.output(head.submit("-w", "c1", wrap="id -un", user=user)) == f"{user.name}\n"
    assert head.out("srun", "-w", "c1", "hostname", user=user) == "c1"


def test_a_head_keeps_a_copy_of_a_detected_site(bare_network):
    network, head, elsewhere = bare_network, bare_network.head, bare_network["c1"]
    elsewhere.up()
    elsewhere.down()
    shutil.copy(elsewhere.dir / "site.yaml", network.site)
    network.init()
    head.down()
    head.up()
    assert head.out("sinfo", "-ho", "%N") == "c1"


def test_init_and_join_warn_of_a_forgotten_sudo_and_an_unknown_group(bare_network):
    network, user = bare_network, bare_network.users[0]
    network.site.write_text(network.site.read_text() + "administrators: {groups: [nosuchgroup]}\n")
    head, node = network.head, network["login1"]
    own = ["--dir", "/var/tmp/own"]
    try:
        warned = head.run("drover", "init", *own, "--site", network.site, user=user).stderr
        assert "serves only you" in warned and "the group 'nosuchgroup'" in warned
        assert "drover join" in node.refused("drover", "doctor", *own, user=user)
        assert "drover join" in head.run("drover", "doctor", *own, user=user, check=False).stdout
        token = head.out("drover", "token", *own, "login1", user=user)
        assert "serves only you" in node.run("drover", "join", *own, input=token, user=user).stderr
        token = head.out("drover", "token", *own, "c1", user=user)
        assert "compute node c1" in network["c1"].out("drover", "join", *own, input=token,
                                                      user=user)
    finally:
        for machine in (network["c1"], node, head):
            machine.run("drover", "down", *own, user=user)


def test_certificates_are_renewed_before_they_run_out(bare_network):
    network, node, life_s = bare_network, bare_network["c1"], 10
    network.init("--certificate-life", f"{life_s}s")
    network.join("c1")
    first = shutil.copytree(node.dir / "credentials", network.root / "first")
    time.sleep(life_s + 1)
    latest = certificate_of(node)
    wait_until(lambda: certificate_of(node) != latest, "one more renewal")
    node.restart_agent()
    network.join("login1")
    with wire.dial_controller(network, "c1", wire.tls_context(first)) as old:
        assert wire.receive(old) is None
    wait_until(lambda: "ran out" in network.head.logs(), "the controller to say why")


def test_a_cluster_made_by_up_takes_no_nodes(cluster):
    assert "drover init" in cluster.refused("drover", "token", "n1")
