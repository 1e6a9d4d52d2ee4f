"""Starting and stopping the portal, its TLS, and its limits."""

import contextlib
import http.client
import json
import os
import re
import signal
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
import websocket

from harness import TWO_NODES, is_alive, is_locked, process_state, wait_until
from network import SITE
from portal import Portal, start_portal

NETWORK_SITE = SITE + "portal: {nodes: login1, names: hpc.example.org, user: daemon}\n"
NO_CHECK_TIME = 0x200000  # OpenSSL's flag, which Python does not name


def site_with(keys):
    return f"{TWO_NODES.read_text()}portal: {{{keys}}}\n"


def stop_workers(portal, user):
    processes = portal.valet_processes(user)
    workers = [pid for pid, parent in processes.items() if parent in processes]
    for pid in workers:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: all(process_state(pid) in ("T", None) for pid in workers), "them to stop")
    assert workers
    return workers


def test_up_gives_a_user_a_portal_that_keeps_its_address(make_cluster, users):
    cluster = make_cluster(owner=users[0], start=False)
    portal = start_portal(cluster)
    assert portal.url.startswith("http://127.0.0.1:")
    assert portal.get("/me")["user"] == users[0].name
    assert cluster.out("sh", "-c", f". {cluster.dir}/env; echo $DROVER_PORTAL_URL") == portal.url
    assert (cluster.dir / "portal.token").stat().st_mode & 0o077 == 0

    cluster.kill("portal")
    again = start_portal(cluster)
    assert (again.url, again.token) == (portal.url, portal.token) and again.get("/me")

    cluster.run("drover", "portal", "stop")
    with socket.create_server(("127.0.0.1", urlsplit(portal.url).port)):
        moved = start_portal(cluster)
    assert moved.url != portal.url

    pid = cluster.pid("portal")
    cluster.site.write_text(cluster.site.read_text().replace("cluster:", "cluster: renamed #"))
    assert not cluster.run("drover", "reload", cluster.site).stderr
    wait_until(lambda: b'"renamed"' in moved.call("GET", "/status").body, "the new site")
    cluster.site.write_text(site_with("names: a.example, connections: 99, login: {session: 1h}"))
    warning = cluster.run("drover", "reload", cluster.site).stderr
    assert "keeps its earlier names, connections until" in warning
    assert cluster.pid("portal") == pid

    assert "portal  " not in cluster.up("--no-portal").stdout
    assert not is_alive(pid) and "PORTAL" not in (cluster.dir / "env").read_text()


@pytest.mark.parametrize("keys, words", [
    ("enabled: false", ""),
    ("user: root", "must not run as root"),
    ("user: nobody", "must not run as nobody"),
    ("certificate: /nowhere/a.pem, key: /nowhere/a.key", "cannot read /nowhere/a.key"),
])
def test_a_cluster_comes_up_without_a_portal_that_is_off_or_wrong(make_cluster, keys, words):
    if "user" in keys and os.geteuid() != 0:
        pytest.skip("only root's portal changes its user")
    cluster = make_cluster(site=site_with(keys), start=False)
    done = cluster.up(env={"DROVER_PORTAL": None})
    assert words in done.stderr and "#token" not in done.stdout
    pid_file = cluster.dir / "portal.pid"
    wait_until(lambda: not pid_file.exists() or not is_locked(pid_file), "the portal to exit")


def test_a_sites_certificate_serves_requests_and_websockets(make_cluster):
    cluster = make_cluster(start=False)
    key, certificate = cluster.root / "web.key", cluster.dir.with_name("web.pem")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-days", "10", "-subj", "/CN=test",
                    "-addext", "subjectAltName=IP:127.0.0.1,DNS:web.example.org", "-keyout", key,
                    "-out", certificate], check=True, capture_output=True)
    cluster.site.write_text(site_with(f"certificate: {certificate}, key: {key}"))
    key.chmod(0o644)
    assert "web.key is open to other users" in cluster.up(env={"DROVER_PORTAL": None}).stderr
    wait_until(lambda: not is_locked(cluster.dir / "portal.pid"), "the portal to exit")
    key.chmod(0o640)
    portal = start_portal(cluster, trusted=certificate)
    assert portal.url.startswith("https://")
    answer = portal.call("GET", "/me", headers={"Host": "web.example.org"}, status=200)
    assert "max-age" in answer.headers["Strict-Transport-Security"]
    expiry = re.search(rb"certificate_expiry\w+ (\d+)", portal.get("/metrics"))[1]
    assert abs(int(expiry) - time.time() - 10 * 86400) < 3600
    assert re.search("the certificate has (9|10) days left", cluster.logs())
    content = os.urandom(3 << 20)
    (cluster.work / "file").write_bytes(content)
    assert portal.get("/files/download", query={"path": cluster.work / "file"}) == content
    with portal.websocket("/terminal") as terminal:
        terminal.send_binary(b"exit 3\n")
        while isinstance(message := terminal.recv(), bytes):
            pass
        assert "3" in message
    with pytest.raises((ConnectionError, http.client.HTTPException)):
        Portal(cluster, portal.url.replace("https", "http"))


class Remote(Portal):
    """A caller on another of a Network's machines, who knows the portal by `name`."""

    def __init__(self, caller, host, port, name, token):
        self._way = caller, host, port, name
        super().__init__(host, f"https://{name}:{port}", token, host.dir / "portal-authority.pem")

    def connect(self):
        caller, host, port, name = self._way
        connection = http.client.HTTPConnection(name, port)
        context = ssl.create_default_context(cafile=self.trusted)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        connection.sock = context.wrap_socket(caller.connect(host, port), server_hostname=name)
        return connection


def test_a_login_node_serves_the_site_by_tls(bare_network, users):
    network = bare_network
    network.init()
    network.join("login1", "login2")
    host, other = network.logins
    for machine in network.logins:
        machine.wait_for_link()
    assert "not among the portal's" in other.refused("drover", "portal", "start")
    assert "needs an agent" in network.head.refused("drover", "portal", "start")
    started = host.out("drover", "portal", "start")
    assert started.endswith("https://hpc.example.org:7812")

    token = other.out("drover", "portal", "token", "mine", user=users[0])
    for name in ("hpc.example.org", "login1"):
        assert Remote(other, host, 7812, name, token).get("/me")["user"] == users[0].name
    with pytest.raises(ssl.SSLCertVerificationError):
        Remote(other, host, 7812, "login2", token)
    about = Remote(other, host, 7812, "login1", None).get("/about")
    assert about == json.loads(other.out("drover", "describe", "--json"))

    host.kill("portal")
    host.up()
    assert Remote(other, host, 7812, "login1", token).get("/me")["roles"] == ["user"]
    host.run("drover", "portal", "stop")
    assert "portal  " not in host.up().stdout and not is_locked(host.dir / "portal.pid")

    # As a service manager runs it, before the controller is up.
    network.head.down()
    host.start("drover-portal", "--dir", host.dir)
    wait_until(lambda: not (host.dir / "portal.address").exists(), "it to miss the controller")
    network.head.up()
    wait_until((host.dir / "portal.address").exists, "it to listen")
    host.up()
    caller = Remote(other, host, 7812, "login1", token)
    assert caller.get("/me")["user"] == users[0].name

    # A cluster of one machine has no authority, and still takes nothing but TLS from elsewhere.
    alone = network["c1"]
    alone.site = network.root / "alone.yaml"
    alone.site.write_text(site_with("listen: 0.0.0.0, port: 443"))
    address, _, token = alone.up(env={"DROVER_PORTAL": None}).stdout.partition("/#token=")
    assert address.endswith("https://c1:443")
    assert Remote(other, alone, 443, "c1", token.split()[0]).get("/me")["uid"] == 0


def test_the_clusters_certificate_is_renewed_while_the_portal_runs(bare_network):
    network, host = bare_network, bare_network["login1"]
    network.init("--certificate-life", "12s")
    network.join("login1")
    host.wait_for_link()
    host.run("drover", "portal", "start")
    pid = host.pid("portal")
    context = ssl.create_default_context(cafile=host.dir / "portal-authority.pem")
    context.verify_flags |= NO_CHECK_TIME

    def certificate():
        with context.wrap_socket(host.connect(host, 7812), server_hostname="login1") as tls:
            return tls.getpeercert()

    first = certificate()
    wait_until(lambda: certificate()["notAfter"] != first["notAfter"], "a new certificate")
    assert certificate()["subjectAltName"] == first["subjectAltName"]
    assert host.pid("portal") == pid


def test_the_help_lists_the_verbs_of_both_programs(make_cluster):
    shown = make_cluster(start=False).out("drover", "portal", "--help")
    assert re.findall(r"^  ([a-z]+)  ", shown, re.M) == ["start", "stop", "list", "token", "revoke"]


def test_a_bad_option_stops_nothing(make_cluster):
    cluster = make_cluster(start=False)
    start_portal(cluster)
    pids = [cluster.pid(name) for name in ("controller", "portal")]
    assert "loud" in cluster.refused("drover", "portal", "start", "--log-level=loud")
    assert "site with pools" in cluster.refused("drover", "up", "--dir", cluster.dir,
                                                "--log-level=debug", "--listen=127.0.0.1")
    assert all(map(is_alive, pids))


def test_rates_are_limited_by_address_and_by_user(make_cluster, users):
    site = site_with("requests_per_second: 1, anonymous_requests_per_second: 1")
    portal = start_portal(make_cluster(site=site, start=False))
    for caller, path in ((portal.as_stranger(), "/session"), (portal, "/me")):
        answers = (caller.call("GET", path) for _ in range(10000))
        refused = next(answer for answer in answers if answer.status != 200)
        assert refused.status == 429 and refused.headers["Retry-After"]
    assert portal.as_user(users[0]).get("/me")


def test_a_hung_or_greedy_user_leaves_the_others_served(make_cluster, users):
    site = site_with("workers_per_user: 1, streams_per_user: 1, connections: 20")
    portal = start_portal(make_cluster(site=site, start=False))
    hung, other = map(portal.as_user, users)
    hung.get("/me")
    [worker] = stop_workers(portal, users[0])
    with ThreadPoolExecutor(6) as threads:
        try:
            asked = [threads.submit(hung.call, "GET", "/me") for _ in range(6)]
            wait_until(lambda: any(each.done() for each in asked), "the sixth to be refused")
            assert other.get("/me")["user"] == users[1].name
            assert [each.result().status for each in asked if each.done()] == [429]
            assert len(portal.valet_processes(users[0])) == 2
        finally:
            os.kill(worker, signal.SIGCONT)
    assert sorted(each.result().status for each in asked) == [200] * 5 + [429]

    with other.websocket("/terminal"):
        assert other.get("/me")
        with pytest.raises(websocket.WebSocketBadStatusException, match="429"):
            with other.websocket("/terminal"):
                pass

    with contextlib.ExitStack() as cleanup:
        idle = [cleanup.enter_context(portal.socket()) for _ in range(30)]
        assert idle[0].recv(1) == b""
        assert other.get("/me")


def test_a_request_that_hangs_or_dawdles_is_ended(make_cluster, users):
    portal = start_portal(make_cluster(site=site_with("request_timeout: 3s"), start=False))
    caller = portal.as_user(users[0])
    wait_until(lambda: caller.call("GET", "/me").status == 200, "a worker")
    workers = stop_workers(portal, users[0])
    with portal.socket() as dawdler:
        dawdler.sendall(b"GET / HTTP/1.1\r\n")
        wait_until(lambda: caller.call("GET", "/me").status == 504, "the request to time out")
        assert dawdler.recv(1) == b""
    wait_until(lambda: caller.call("GET", "/me").status == 200, "another worker")
    wait_until(lambda: not any(map(is_alive, workers)), "the hung worker to be killed")


def test_a_caller_is_told_their_roles(make_cluster, three_users):
    owner, coordinator, member = three_users
    portal = start_portal(make_cluster(start=False, site=f"""
nodes: [{{names: n1, cpus: 1, memory: 1G}}]
condos: [{{name: lab, nodes: n1, users: [{owner.name}]}}]
accounts: [{{name: physics, coordinators: {{users: [{coordinator.name}]}}}}]
operators: {{users: [{coordinator.name}]}}
"""))

    def roles_of(user):
        me = portal.as_user(user).get("/me")
        return me["roles"], me["condos"]

    assert roles_of(owner) == (["user", "owner"], ["lab"])
    assert roles_of(coordinator) == (["user", "coordinator", "operator"], [])
    assert roles_of(member) == (["user"], [])
    portal.cluster.run("drover", "condo", "members", "lab", "add", member.name, user=owner)
    assert roles_of(member) == (["user", "owner"], ["lab"])
