"""Interactive apps: launching them, and the proxy on their own origin."""

import hashlib
import json
import re
import shutil
from pathlib import Path
from urllib.parse import urlencode

import pytest
import websocket

from harness import REPOSITORY, wait_until
from interactive import Visitor, add_app, add_mock, await_phase, launch, read_head
from portal import start_portal

PORTAL_SITE = """\
nodes: [{names: "n[1-2]", cpus: 16, memory: 32G}]
partitions:
  - {name: main, nodes: all, default: true}
  - {name: other, nodes: n2}
"""
NOTE = "'; touch pwned; \"$(touch pwned)\" `touch pwned` é"
PIECE = bytes(range(256)) * 256


@pytest.fixture(scope="module")
def owner(portal, users):
    add_mock(portal.cluster)
    return portal.as_user(users[0])


@pytest.fixture(scope="module")
def job(owner):
    return launch(owner, "mock", values={"note": NOTE, "count": 7, "loud": True})


@pytest.fixture
def visitor(owner, job):
    return Visitor(owner, job).enter()


def refusal(caller, status, app, **wishes):
    answer = caller.call("POST", "/app-sessions", {"app": app} | wishes, status=status)
    return answer.error["message"]


def test_an_app_is_a_job_that_gets_its_forms_values_as_variables(owner, users, visitor):
    seen = visitor.echo()["environment"]
    assert {name: value for name, value in seen.items() if name.startswith("APP_")} == {
        "APP_NOTE": NOTE, "APP_SIZE": "small", "APP_COUNT": "7", "APP_LOUD": "true"}
    assert (seen["USER"], seen["PWD"]) == (users[0].name, str(users[0].home))
    assert "pwned" not in owner.get(f"/jobs/{visitor.job}/script")["script"]
    assert not (users[0].home / "pwned").exists()
    assert owner.cluster.squeue(visitor.job, "%j %T %l") == "mock RUNNING 1:00:00"
    [session] = [each for each in owner.get("/app-sessions")["items"]
                 if each["job"]["id"] == visitor.job]
    assert (session["title"], session["phase"]) == ("<b>Mock</b>", "ready")


def test_what_an_app_does_not_allow_is_refused(owner):
    add_app(owner.cluster, "placed", "extends: mock\ntitle: Placed\npartitions: [other]\n"
            "fields: [{name: note, label: Note, required: true}]")
    add_app(owner.cluster, "unseen", "extends: mock\nhidden: true")
    assert "time for <b>Mock</b> is 02:00:00" in refusal(owner, 422, "mock", time_limit_s=7201)
    assert "limit on CPUs" in refusal(owner, 422, "mock", cpus=3)
    assert "limit on GPUs" in refusal(owner, 422, "mock", gpus=1)
    assert "not one of small, large" in refusal(owner, 400, "mock", values={"size": "huge"})
    assert "count" in refusal(owner, 400, "mock", values={"count": 10})
    assert "control character" in refusal(owner, 400, "mock", values={"note": "a\nb"})
    assert "no field 'PATH'" in refusal(owner, 400, "mock", values={"PATH": "/"})
    assert "Note needs a value" in refusal(owner, 400, "placed")
    assert "only in these partitions: other" in refusal(owner, 400, "placed", partition="main")
    assert "no app 'unseen'" in refusal(owner, 404, "unseen")


def test_a_launch_that_is_sent_again_acts_once(owner):
    add_app(owner.cluster, "held", "extends: mock\noptions: [--hold]")
    first, second = (owner.post("/app-sessions", {"app": "held"}, headers={"Idempotency-Key": "k"})
                     for _ in range(2))
    assert first["id"] == second["id"]
    assert owner.get(f"/app-sessions/{first['id']}")["phase"] == "waiting"
    owner.call("POST", f"/app-sessions/{first['id']}/ticket", status=409)


@pytest.mark.parametrize("text, words", [
    ("needs: [absent-a or absent-b]", "the program absent-a or absent-b is not installed on"),
    ("command: absent-program", "a program of the app was not found"),
    ("command: exit 3", "ended with status 3 before it listened"),
    ("modules: [absent/$APP_SIZE]", "the module absent/small cannot be loaded"),
])
def test_an_app_that_cannot_run_says_why(owner, text, words):
    add_app(owner.cluster, "broken", f"extends: mock\n{text}")
    job = owner.post("/app-sessions", {"app": "broken"})["id"]
    assert words in await_phase(owner, job, "ended")["problem"]


def test_readiness_comes_as_an_event(owner):
    gate = owner.cluster.work / "listen"
    add_app(owner.cluster, "slow", f"extends: mock\nsetup: until [ -e {gate} ]; do sleep 0.1; done")
    job = owner.post("/app-sessions", {"app": "slow"})["id"]
    await_phase(owner, job, "starting")
    assert b"not listening" in Visitor(owner, job).enter().call("echo", status=409).body
    with owner.stream("/events") as events:
        while b"resync" not in events.readline():
            pass
        gate.touch()
        while not (re.search(rb'"id": ?%d\b' % job, events.readline())
                   and owner.get(f"/app-sessions/{job}")["phase"] == "ready"):
            pass
    visitor = Visitor(owner, job).enter()
    with visitor.tunnel() as (_, reader):
        owner.post(f"/jobs/{job}/cancel")
        assert reader.read() == b""
    assert b"has ended" in visitor.call("echo", status=409).body


def test_a_ticket_works_once_and_only_from_the_portal(owner, job):
    from_portal = {"Referer": f"{owner.url}/"}
    for headers in ({}, {"Referer": "https://elsewhere.example/"}, {"Referer": f"{owner.url}0/"},
                    from_portal | {"Host": "localhost"}):
        visitor = Visitor(owner, job)
        answer = visitor.call(visitor.entrance, headers=headers, status=403)
        assert "Set-Cookie" not in answer.headers
    visitor = Visitor(owner, job)
    assert visitor.origin.url != owner.url
    visitor.call("echo", status=401)
    visitor.call("echo", headers={"Authorization": f"Bearer {owner.token}"}, status=401)
    visitor.enter().echo()
    visitor.call(visitor.entrance, headers=from_portal, status=403)
    visitor.call("/api/v1/me", status=404)
    assert owner.token not in visitor.cookie
    owner.as_stranger().call("GET", "/me", headers={"Cookie": visitor.cookie}, status=401)


def test_nobody_else_reaches_an_app(portal, users, owner, visitor):
    other = portal.as_user(users[1])
    for caller in (other, portal):
        caller.call("GET", f"/app-sessions/{visitor.job}", status=404)
        caller.call("POST", f"/app-sessions/{visitor.job}/ticket", status=404)
        listed = caller.get("/app-sessions")["items"]
        assert visitor.job not in [session["job"]["id"] for session in listed]
    intruder = Visitor(other, launch(other, "mock")).enter()
    with intruder.connect() as connection:
        assert intruder.send(connection, "echo").read()
        answer = intruder.send(connection, f"/app/{visitor.job}/echo")
        assert (answer.status, b"not an app of yours" in answer.read()) == (404, True)
    plain = portal.cluster.submit(wrap="sleep 600", user=users[0])
    visitor.call(f"/app/{plain}/", status=404)

    seen = visitor.echo()["environment"]
    assert_only_owner_connects(portal.cluster, users, seen["DROVER_APP_SOCKET"], visitor.job)


def process_of(cluster, job, name):
    def find():
        for path in Path("/proc").glob("[0-9]*"):
            try:
                variables = (path / "environ").read_bytes().split(b"\0")
                if ({f"SLURM_JOB_ID={job}".encode(), f"DROVER_SOCKET={cluster.socket}".encode()}
                        <= set(variables) and (path / "comm").read_text().strip() == name):
                    return path.name, dict(v.decode().split("=", 1) for v in variables if v)
            except OSError:
                continue

    return wait_until(find, f"{name} in job {job}")


def assert_only_owner_connects(cluster, users, path, job):
    """The other user is even put among the job's own mounts, where the socket can be named."""
    pid, _ = process_of(cluster, job, "drover-app")
    code = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"

    def attempt(user):
        return ("nsenter", f"--target={pid}", "--mount", f"--setuid={user.uid}",
                f"--setgid={user.gid}", "/usr/bin/python3", "-c", code, path)

    cluster.run(*attempt(users[0]))
    assert "PermissionError" in cluster.refused(*attempt(users[1]))


def test_an_app_sees_no_credential(visitor):
    cookies = f"a=1; drover_session_1=secret; {visitor.cookie}; __Host-drover_session=secret; b=2"
    told = visitor.echo(headers={
        "Cookie": cookies, "Authorization": "Bearer secret", "Proxy-Authorization": "secret",
        "Drover-Proxy-Secret": "secret", "X-Forwarded-For": "secret", "X-Own": "kept"})["headers"]
    assert "secret" not in json.dumps(told) and "drover" not in json.dumps(told)
    assert (dict(told)["Cookie"], dict(told)["X-Own"]) == ("a=1; b=2", "kept")


def test_an_app_sets_only_cookies_of_its_own(visitor):
    base = f"/app/{visitor.job}/"
    cookies = ["drover_session_1=x; Path=/", "=__Host-DROVER_SESSION=x", visitor.cookie,
               "a=1; path = /; Domain=example.edu; HttpOnly", f"b=2; Path={base}lab; Max-Age=5"]
    others = {"Clear-Site-Data": '"*"', "Service-Worker-Allowed": "/",
              "Access-Control-Allow-Origin": "*", "Strict-Transport-Security": "max-age=0"}
    query = urlencode([("set-cookie", cookie) for cookie in cookies] + list(others.items()))
    headers = visitor.call(f"echo?{query}").headers
    assert headers.get_all("Set-Cookie") == [f"a=1; HttpOnly; Path={base}",
                                             f"b=2; Max-Age=5; Path={base}lab"]
    assert not any(name in headers for name in others)


def test_pages_of_other_origins_can_only_lead_to_an_app(owner, visitor):
    visitor.echo(b"x", headers={"Origin": visitor.origin.url, "Sec-Fetch-Site": "same-origin"})
    visitor.echo(headers={"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"})
    for headers in ({"Origin": owner.url}, {"Origin": "null"},
                    {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"},
                    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}):
        visitor.call("echo", headers=headers, status=403)


def test_requests_share_a_connection_and_each_is_checked(visitor):
    with visitor.connect() as connection:
        assert visitor.send(connection, "echo", method="HEAD").read() == b""
        for served, body in enumerate([b"abc", iter([b"a", b"bc"])], 2):
            told = json.load(visitor.send(connection, "echo", body))
            assert (told["served"], told["sha256"]) == (served, hashlib.sha256(b"abc").hexdigest())
        assert visitor.send(connection, "echo", headers={"Cookie": None}).status == 401
    pipelined = visitor.head("echo") + visitor.head("echo", "Connection: close")
    with visitor.raw(pipelined) as (_, reader):
        answers = reader.read()
    assert answers.count(b"HTTP/1.1 200") == 2 and visitor.cookie.encode() not in answers


def test_bodies_are_passed_on_as_they_come(visitor):
    head = visitor.head("mirror", "Transfer-Encoding: chunked", "Expect: 100-continue",
                        method="POST")
    with visitor.raw(head) as (socket, reader):
        assert b" 100 " in read_head(reader) and b" 200 " in read_head(reader)
        for chunk in (b"3\r\nabc\r\n", b"1\r\nd\r\n", b"0\r\n\r\n"):
            socket.sendall(chunk)
            assert reader.read(len(chunk)) == chunk
    assert visitor.call("refusal", PIECE * 64, status=413).body == b"no room"


def test_a_side_that_does_not_read_holds_up_the_other(visitor):
    """Far more is sent than all the buffers on the way should hold, so the sender must stall."""
    total, sent = 256 << 20, 0
    with visitor.tunnel() as (socket, reader):
        patience = socket.gettimeout()
        socket.settimeout(1)
        with pytest.raises(TimeoutError):
            while sent < total:
                sent += socket.send(PIECE[sent % len(PIECE):])
        socket.settimeout(patience)
        assert reader.read(sent) == (PIECE * (sent // len(PIECE) + 1))[:sent]
    with visitor.connect() as connection:
        assert visitor.send(connection, "flood?pieces=200").read() == PIECE * 200
    assert visitor.echo(PIECE * 200)["sha256"] == hashlib.sha256(PIECE * 200).hexdigest()


def test_what_could_be_read_in_two_ways_is_refused(visitor):
    def status(request):
        with visitor.raw(request) as (_, reader):
            return int(reader.read().split()[1])

    for lines in (["Content-Length: 1", "Transfer-Encoding: chunked"], ["Content-Length: -1"],
                  ["Content-Length: 1", "Content-Length: 2"], ["Transfer-Encoding: gzip"],
                  ["A: b", " folded"], ["A : b"], ["A: b\rCookie: c"], ["Host: again"]):
        assert status(visitor.head("echo", *lines)) == 400, lines
    assert status(visitor.head("echo", "A: " + "b" * 40000)) == 431
    assert status(visitor.head("echo", "Transfer-Encoding: chunked") + b"zz\r\n") == 400
    for text in ("", "nonsense\r\n\r\n", "HTTP/1.1 101 Go\r\n\r\n", "HTTP/1.1 2x0 OK\r\n\r\n",
                 "HTTP/1.1 200 OK\r\nA: b\rSet-Cookie: c\r\n\r\n"):
        visitor.call(f"raw?{urlencode({'text': text})}", status=502)
    unframed = urlencode({"text": "HTTP/1.0 200 OK\n\nall of it"})
    assert visitor.call(f"raw?{unframed}").body == b"all of it"


def test_logging_out_or_revoking_ends_access(portal, users, owner, job):
    token = portal.cluster.out("drover", "portal", "token", "brief", user=users[0])
    by_cookie, by_token = portal.as_stranger(), portal.with_token(token)
    by_cookie.post("/session", {"token": token}, headers={"Origin": portal.url})
    [brief] = [each for each in by_token.get("/tokens")["items"] if each["name"] == "brief"]
    for caller, end in ((by_cookie, lambda: by_cookie.delete("/session")),
                        (by_token, lambda: owner.delete(f"/tokens/{brief['id']}"))):
        visitor, late = Visitor(caller, job).enter(), Visitor(caller, job)
        with visitor.tunnel() as (socket, reader):
            socket.sendall(b"ping")
            assert reader.read(4) == b"ping"
            end()
            assert reader.read() == b""
        visitor.call("echo", status=401)
        late.call(late.entrance, headers={"Referer": f"{portal.url}/"}, status=403)


@pytest.mark.skipif(not shutil.which("Xtigervnc"), reason="TigerVNC is not installed")
def test_the_examples_run_for_their_group_on_desktops_that_others_cannot_use(portal, three_users):
    cluster, (first, second, stranger) = portal.cluster, three_users
    stand_ins = cluster.work / "licensed"
    stand_ins.mkdir()
    jobs = {}
    for user, app, program, values in ((first, "matlab", "matlab", {}),
                                       (second, "gaussview", "gview", {"file": "a b.log"})):
        (stand_ins / program).write_text(f'#!/bin/sh\necho "$# $*" >{app}.seen\nexec sleep 600\n')
        (stand_ins / program).chmod(0o755)
        text = (REPOSITORY / f"examples/apps/{app}.yaml").read_text()
        text = re.sub(r"groups: .*", f"groups: [{user.extra_group}]", text)
        text = re.sub(r"(modules|needs): .*\n", "", text) + "needs: []\n"
        add_app(cluster, app, text.replace(f"exec {program}", f"exec {stand_ins / program}"))
        caller = portal.as_user(user)
        assert "06:00:00" in refusal(caller, 422, app, time_limit_s=6 * 3600 + 1)
        jobs[app] = launch(caller, app, values=values)
        with caller.websocket(f"/app-sessions/{jobs[app]}/screen") as screen:
            assert screen.recv().startswith(b"RFB 003.008")
        caller.call("POST", f"/app-sessions/{jobs[app]}/ticket", status=422)
    seen = [process_of(cluster, job, "sleep")[1] for job in jobs.values()]
    assert cluster.wait_for_file(first.home / "matlab.seen") == "1 -desktop\n"
    assert cluster.wait_for_file(second.home / "gaussview.seen") == "1 a b.log\n"
    assert seen[0]["DISPLAY"] != seen[1]["DISPLAY"]

    outsider = portal.as_user(stranger)
    assert {"matlab", "gaussview"}.isdisjoint(app["name"] for app in outsider.get("/apps")["items"])
    assert "only for members" in refusal(outsider, 403, "matlab")
    with pytest.raises(websocket.WebSocketBadStatusException, match="404"):
        with portal.as_user(second).websocket(f"/app-sessions/{jobs['matlab']}/screen"):
            pass

    assert_only_owner_connects(cluster, three_users, seen[0]["DROVER_APP_SOCKET"], jobs["matlab"])
    pid, _ = process_of(cluster, jobs["matlab"], "Xtigervnc")
    display = {"DISPLAY": seen[0]["DISPLAY"]}
    authority = {"XAUTHORITY": f"/proc/{pid}/root{seen[0]['XAUTHORITY']}"}
    cluster.run("xdpyinfo", env=display | authority)
    assert "uthorization" in cluster.refused("xdpyinfo", env=display, user=second)
    assert f"pid={pid}," not in cluster.out("ss", "--listening", "--tcp", "--udp", "--processes")


def test_a_site_gives_the_apps_a_name_of_their_own(make_cluster):
    cluster = make_cluster(f"{PORTAL_SITE}portal: {{apps_url: 'HTTPS://Apps.example.edu:443/'}}",
                           start=False)
    cluster.env["HOME"] = str(cluster.work)
    portal = start_portal(cluster)
    add_mock(cluster)
    visitor = Visitor(portal, launch(portal, "mock"))
    assert visitor.origin.url == "https://apps.example.edu"
    # The test stands in for a proxy that has TLS.
    visitor.origin.url = f"http://127.0.0.1:{int((cluster.dir / 'portal-apps.port').read_text())}"
    answer = visitor.call(visitor.entrance, status=303,
                          headers={"Referer": f"{portal.url}/", "Host": "apps.example.edu"})
    assert re.fullmatch(r"__Host-drover_app_\d+=\w+; Path=/; HttpOnly; SameSite=Lax; Secure",
                        answer.headers["Set-Cookie"])
    cluster.site.write_text(f"{PORTAL_SITE}portal: {{apps_url: 'https://example.edu/apps'}}")
    assert "no path" in cluster.refused("drover", "check", cluster.site)
