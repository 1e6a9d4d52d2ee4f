"""Who is calling the portal: passwords, the sign-on proxy, sessions, tokens and the doorman."""

import contextlib
import getpass
import json
import os
import pwd
import secrets
import signal
from dataclasses import replace
from http.cookies import SimpleCookie
from pathlib import Path

import pytest
import websocket

from conftest import open_portal, public_folder
from dialling import answer_on, connect
from harness import TWO_NODES, is_alive, wait_until
from passwords import Passwords
from portal import start_portal
from wire import frame, receive

PASSWORD = "cörrect horse " + secrets.token_hex(8)
PROXY_SECRET = secrets.token_hex(32)
CALL_DOORMAN, KNOCK_VALET, KNOCK_PROXY, ERR_DENIED = 720, 0, 2, 4


@pytest.fixture(scope="module")
def private():
    with public_folder() as folder:
        yield folder


@pytest.fixture(scope="module")
def passwords(private):
    return Passwords(private)


@pytest.fixture(scope="module")
def running(programs, private, passwords, three_users):
    (private / "secret").touch(0o600)
    (private / "secret").write_text(f"\ufeff{PROXY_SECRET}\r\n")
    keys = f"{passwords.keys}, proxy_header: X-Remote-User, proxy_secret_file: {private}/secret"
    with open_portal(programs, TWO_NODES.read_text() + f"portal: {{login: {{{keys}}}}}\n") as made:
        yield made


@pytest.fixture
def portal(running, passwords, three_users):
    passwords.set(dict.fromkeys(["root", "daemon", *(user.name for user in three_users)], PASSWORD))
    return running


def log_in(portal, status=201, headers=None, **body):
    browser = portal.as_stranger()
    browser.answer = browser.call("POST", "/session", body, headers=headers, status=status)
    return browser


def proxied(name, secret=PROXY_SECRET):
    return {"X-Remote-User": name, "Drover-Proxy-Secret": secret}


def is_let_in(caller):
    status = caller.call("GET", "/me").status
    assert status in (200, 401)
    return status == 200


def add_token(caller, **wish):
    made = caller.post("/tokens", {"name": secrets.token_hex(4)} | wish)
    return caller.with_token(made["secret"]), made["token"]["id"]


def read_to_end(socket):
    with contextlib.suppress(websocket.WebSocketConnectionClosedException, ConnectionError):
        while socket.recv_data()[0] != websocket.ABNF.OPCODE_CLOSE:
            pass


def test_a_password_opens_a_session_that_logging_out_ends(portal, users):
    ada = users[0]
    assert portal.as_stranger().get("/session") == {"password": True, "proxy": False}
    browser = log_in(portal, user=f" {ada.name} ", password=PASSWORD)
    (cookie,) = SimpleCookie(browser.answer.headers["Set-Cookie"]).values()
    assert cookie["httponly"] and cookie["samesite"] == "Strict"
    assert browser.answer.json()["name"] == "by password from 127.0.0.1"
    me = browser.get("/me")
    assert (me["user"], me["uid"]) == (ada.name, ada.uid) and ada.extra_group in me["groups"]

    planted = {"Cookie": f"{cookie.key}={portal.token}; {cookie.key}={cookie.value}"}
    browser.call("GET", "/me", headers=planted, status=401)
    browser.call("DELETE", "/session", headers={"Origin": "http://elsewhere.invalid"}, status=403)
    browser.delete("/session")
    assert not browser.cookies
    browser.cookies = {cookie.key: cookie.value}
    assert not is_let_in(browser)


def test_every_refusal_of_a_password_looks_the_same(portal, passwords, users):
    ada, bob = users
    passwords.set(dict.fromkeys(["root", "daemon", ada.name, bob.name], PASSWORD), [bob.name])
    tries = [(ada.name, "wrong"), (bob.name, PASSWORD), ("root", PASSWORD), ("daemon", PASSWORD),
             (PASSWORD, PASSWORD)]
    refused = [log_in(portal, 401, user=name, password=password) for name, password in tries]
    assert len({browser.answer.body for browser in refused}) == 1
    assert not any(browser.cookies for browser in refused)
    logs = portal.cluster.logs()
    assert f"{bob.name} from 127.0.0.1: PAM's account check failed" in logs
    assert "root is a system user" in logs and PASSWORD not in logs
    log_in(portal, 400, user=ada.name)


def test_guessing_is_stopped_and_other_users_are_not(portal, three_users):
    ada, _, cy = three_users

    def is_stopped():
        return log_in(portal, None, user=cy.name, password="guess").answer.status == 429

    assert not any(is_stopped() for _ in range(10))
    wait_until(is_stopped, "guesses to be refused")
    log_in(portal, user=ada.name, password=PASSWORD)


def test_a_closed_account_cannot_use_its_token(portal, passwords, three_users):
    cy = three_users[2]
    caller = portal.as_user(cy)
    passwords.set({cy.name: PASSWORD}, [cy.name])
    assert "closed" in caller.call("GET", "/files", status=403).error["message"]
    log_in(portal, 401, token=caller.token)


def test_an_expired_password_does_not_get_round_the_account_check(portal, passwords, users):
    ada = users[0]
    token = portal.as_user(ada).token
    passwords.set({ada.name: PASSWORD}, [ada.name])
    with passwords.expired():
        log_in(portal, 401, token=token)
        log_in(portal, 401, proxied(ada.name))


def test_the_proxy_is_believed_only_with_its_secret(portal, private, users):
    ada, bob = users
    assert portal.as_stranger().get("/session", headers=proxied(ada.name))["proxy"]
    portal.as_stranger().call("GET", "/me", headers=proxied(ada.name), status=401)
    for headers in [proxied(ada.name, None), proxied(ada.name, PROXY_SECRET[:-1]),
                    proxied("root"), proxied("daemon"), proxied("nobody"), proxied("no one")]:
        log_in(portal, 401, headers)
    browser = log_in(portal, headers=proxied(ada.name))
    assert browser.get("/me", headers=proxied(ada.name))["user"] == ada.name
    browser.call("GET", "/me", headers=proxied(bob.name), status=401)

    (private / "secret").chmod(0o640)
    try:
        log_in(portal, 503, proxied(ada.name))
    finally:
        (private / "secret").chmod(0o600)
    assert "have the mode 0600" in portal.cluster.logs()


def test_tokens_are_their_owners_and_the_administrators(portal, users):
    cluster, (ada, bob) = portal.cluster, users
    owner, other = portal.as_user(ada), portal.as_user(bob)
    holder, token = add_token(owner, name="<b>nightly</b>")
    owner.call("POST", "/tokens", {"name": "<b>nightly</b>"}, status=409)
    owner.call("POST", "/tokens", {"name": "long", "valid_s": 400 * 86400}, status=400)
    listed, page = [], {"next": ""}
    while page["next"] is not None:
        page = owner.get("/tokens", query={"limit": 1, "cursor": page["next"]})
        listed += [item["id"] for item in page["items"]]
    by_command = json.loads(cluster.out("drover", "portal", "list", "--json", user=ada))
    assert token in listed and listed == [row["id"] for row in by_command]

    assert {item["user"] for item in other.get("/tokens")["items"]} == {bob.name}
    other.call("GET", "/tokens", query={"user": ada.name}, status=403)
    other.call("GET", "/tokens", query={"everyone": True}, status=403)
    other.call("DELETE", f"/tokens/{token}", status=404)
    revoke = ("drover", "portal", "revoke")
    assert "administrator" in cluster.refused(*revoke, "-u", ada.name, user=bob)
    assert "give an id" in cluster.refused(*revoke, "", user=ada)
    assert is_let_in(holder)

    cluster.run(*revoke, "--user", ada.name, "--reason", "lost laptop")
    assert not is_let_in(holder) and not is_let_in(owner) and is_let_in(other)
    entries = json.loads(cluster.out("drover", "audit", "--all", "--json"))
    assert [(entry["action"], entry["user"], entry["target"], entry["reason"] or None)
            for entry in entries if token in (entry["detail"] or "")] == [
        ("portal token add", ada.name, ada.name, None),
        ("portal token revoke", "root", ada.name, "lost laptop"),
    ]
    with cluster.stalled("controller"):
        kept = b"".join(path.read_bytes() for path in (cluster.dir / "store").iterdir()
                        if path.is_file())
    assert token.encode() in kept and holder.token.encode() not in kept
    assert holder.token not in cluster.logs()


def test_revocation_ends_streams_terminals_and_sessions(portal, users):
    owner = portal.as_user(users[0])
    holder, token = add_token(owner)
    browser = log_in(portal, token=holder.token)
    pid_file = portal.cluster.work / "shell"
    with holder.stream("/events") as events, browser.websocket("/terminal") as terminal:
        terminal.send_binary(f"echo $$ >{pid_file}\n".encode())
        shell = int(portal.cluster.wait_for_file(pid_file))
        owner.delete(f"/tokens/{token}")
        assert not is_let_in(holder) and not is_let_in(browser)
        read_to_end(terminal)
        with contextlib.suppress(ConnectionError):
            while events.fp.readline():
                pass
    wait_until(lambda: not is_alive(shell), "the shell to end")


def test_a_token_that_revokes_itself_is_answered(portal, users):
    owner = portal.as_user(users[0])
    for _ in range(5):
        holder, token = add_token(owner)
        holder.call("DELETE", f"/tokens/{token}", status=204)
        assert not is_let_in(holder)


def test_a_planted_session_is_of_no_use_to_pages_that_expect_another_user(portal, users):
    ada, bob = users
    browser = log_in(portal, token=portal.as_user(bob).token)
    for name, status in ((ada.name, 401), ("%3A", 401), (bob.name.replace("d", "%64"), 200)):
        browser.call("GET", "/me", headers={"Drover-Expected-User": name}, status=status)
    with pytest.raises(websocket.WebSocketBadStatusException, match="401"):
        with browser.websocket("/terminal", query={"expected_user": ada.name}):
            pass


def test_expiry_ends_a_terminal_and_a_stream(portal, users):
    owner = portal.as_user(users[0])
    # A slow machine may not get in within the first, and shortest, of these.
    for valid_s in (1, 4, 16, 48):
        holder, _ = add_token(owner, valid_s=valid_s)
        with contextlib.suppress(websocket.WebSocketException, ConnectionError):
            with holder.stream("/events", status=None) as events, \
                    holder.websocket("/terminal") as terminal:
                read_to_end(terminal)
                with contextlib.suppress(ConnectionError):
                    while events.fp.readline():
                        pass
                assert not is_let_in(holder)
                return
    pytest.fail("no terminal was closed")


def test_sessions_outlast_restarts_and_a_revocation_meanwhile_is_heard(portal, users):
    cluster, ada = portal.cluster, users[0]
    browser = log_in(portal, user=ada.name, password=PASSWORD)
    holder, token = add_token(browser)
    with holder.websocket("/terminal") as terminal:
        with cluster.stalled("portal"):
            cluster.kill("controller", "agent")
            restart = cluster.start("drover", "up", "--dir", cluster.dir)
            wait_until(lambda: not cluster.run("drover", "portal", "revoke", token,
                                               check=False).returncode, "the revocation")
        restart.communicate()
        read_to_end(terminal)
    assert not is_let_in(holder) and is_let_in(browser)
    assert is_let_in(log_in(portal, user=ada.name, password=PASSWORD))


def test_the_doorman_serves_only_the_portal_and_takes_its_word_for_nothing(portal, users):
    socket = portal.cluster.dir / "node-socket"
    nobody = pwd.getpwnam("nobody")
    for user in (users[0], replace(users[0], uid=nobody.pw_uid, gid=nobody.pw_gid)):
        with connect(socket, user) as connection:
            connection.sendall(frame({CALL_DOORMAN: 1}))
            assert "only the portal's user" in answer_on(connection).message
    for kind in (KNOCK_VALET, KNOCK_PROXY):
        with connect(socket) as connection:
            connection.sendall(frame({CALL_DOORMAN: 1}))
            assert answer_on(connection).code == 0
            connection.sendall(frame({1: kind, 2: users[0].name, 3: "made up"}))
            assert receive(connection)[1] == ERR_DENIED


def test_a_doorman_that_is_stopped_gives_up_its_place(portal):
    agent = portal.cluster.pid("agent")

    def doormen():
        return portal.cluster.run("pgrep", "-P", agent, "doorman", check=False).stdout.split()

    wait_until(lambda: not doormen(), "earlier doormen to end")
    with connect(portal.cluster.dir / "node-socket") as connection:
        connection.sendall(frame({CALL_DOORMAN: 1}))
        assert answer_on(connection).code == 0
        [pid] = doormen()
        os.kill(int(pid), signal.SIGSTOP)
        assert receive(connection) is None


def test_what_is_typed_at_the_door_is_in_no_log_store_or_process(portal, private, users):
    ada, mistyped = users[0], secrets.token_hex()
    log_in(portal, 401, user=mistyped, password=PASSWORD)
    log_in(portal, 401, user=ada.name, password=mistyped)
    browser = log_in(portal, user=ada.name, password=PASSWORD)
    holder, _ = add_token(browser)
    assert is_let_in(holder) and is_let_in(log_in(portal, headers=proxied(ada.name)))
    places = [path for path in portal.cluster.dir.rglob("*") if path.is_file()]
    daemons = [f"/proc/{pid}" for pid in portal.cluster.processes()]
    for process in (*daemons, *valets_of(portal.cluster)):
        places += [Path(process, "cmdline"), Path(process, "environ")]
    seen = b""
    for path in places:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError, PermissionError):
            seen += path.read_bytes()
    assert b"drover-valet" in seen and b"refused the password" in seen
    for secret in (PASSWORD, mistyped, PROXY_SECRET, holder.token, *browser.cookies.values()):
        assert secret.encode() not in seen


def test_a_pam_service_that_another_could_change_is_not_used(portal, private, users):
    private.chmod(0o1777)
    try:
        log_in(portal, 503, user=users[0].name, password=PASSWORD)
    finally:
        private.chmod(0o755)
    assert f"change the PAM service: others can write to {private}" in portal.cluster.logs()


@contextlib.contextmanager
def profile(user, text):
    path = user.home / ".bash_profile"
    path.write_text(text)
    path.chmod(0o644)
    try:
        yield
    finally:
        path.unlink()


def variables_in(text):
    variables = dict(line.partition("=")[::2] for line in text.splitlines())
    own = ("SLURM", "DROVER", "TMPDIR", "PATH", "PWD", "OLDPWD", "SHLVL", "_", "ASAN", "UBSAN")
    return {name: value for name, value in variables.items() if not name.startswith(own)}


def test_a_job_has_the_login_environment_and_nothing_of_the_daemons(make_cluster, users):
    ada, bob = users
    cluster = make_cluster(start=False)
    portal = start_portal(cluster, env={"PLANTED": "by the daemons"}, umask=0o002)
    script = "#!/bin/bash\nenv; echo umask=$(umask); echo stack=$(ulimit -s); echo ids=$(id)\n"
    (cluster.work / "job").write_text(script)
    noisy = "echo welcome; exec 3>&-; export MINE='a b'; umask 027; ulimit -Ss 4096\n"
    with profile(ada, noisy), profile(bob, "export MINE=1; exit 3\n"):
        job = portal.as_user(ada).post("/jobs", {"script": script, "folder": str(cluster.work)})
        by_hand = cluster.out(
            "env", "-i", f"HOME={ada.home}", f"USER={ada.name}", f"LOGNAME={ada.name}",
            "SHELL=/bin/bash", f"DROVER_SOCKET={cluster.socket}", "bash", "-lc",
            f"{cluster.bin}/sbatch --parsable job", user=ada).split()[-1]
        broken = portal.as_user(bob)
        assert broken.get("/files/text", query={"path": ".bash_profile"})["text"]
        [warning] = broken.post("/jobs", {"command": "true", "hold": True})["warnings"]
    assert "your login profile exited" in warning and not job["warnings"]
    got = variables_in(cluster.output(job["id"]))
    assert got == variables_in(cluster.output(by_hand))
    assert (got["MINE"], got["umask"]) == ("a b", "0027") and "PLANTED" not in got


def valets_of(cluster):
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (entry / "exe").readlink().name == "drover-valet" and (
                f"DROVER_SOCKET={cluster.socket}\0" in (entry / "environ").read_text()
            ):
                found.append(entry)
    return found


def test_users_processes_do_not_inherit_the_agents_oom_score(make_cluster, users):
    """It is a low one that matters, but a container may only raise it."""
    score = Path("/proc/self/oom_score_adj")
    if int(score.read_text()) > 0:
        pytest.skip("the tests' own score may be the lowest that is allowed")
    cluster = make_cluster(start=False)
    portal = start_portal(cluster, preexec_fn=lambda: score.write_text("300"))
    assert is_let_in(portal.as_user(users[0]))
    scores = [(each / "oom_score_adj").read_text() for each in valets_of(cluster)]
    assert set(scores) == {"0\n"}


def test_a_personal_cluster_takes_only_its_owners_token(make_cluster, request):
    owner = request.getfixturevalue("users")[0] if os.geteuid() == 0 else None
    name = owner.name if owner else getpass.getuser()
    cluster = make_cluster(owner=owner, start=False)
    portal = start_portal(cluster)
    assert portal.as_stranger().get("/session") == {"password": False, "proxy": False}
    log_in(portal, 401, user=name, password=PASSWORD)
    log_in(portal, 401, token=portal.token[:-1])
    assert log_in(portal, token=portal.token).get("/me")["user"] == name
    assert valets_of(cluster)
    cluster.down()
    wait_until(lambda: not valets_of(cluster), "the valet to end")


@pytest.mark.parametrize("keys, words", [
    ("login: {proxy_header: X-User}", "go together"),
    ("login: {proxy_header: 'X User', proxy_secret_file: /s}", "proxy_header"),
    ("login: {pam_service: ../x}", "pam_service"),
    ("login: {sesion: 1h}", "session"),
    ("nodes: n1", "n1 is not one of the login nodes"),
])
def test_a_faulty_key_is_named(make_cluster, keys, words):
    cluster = make_cluster(TWO_NODES.read_text() + f"portal: {{{keys}}}\n", start=False)
    assert words in cluster.refused("drover", "check", cluster.site)
