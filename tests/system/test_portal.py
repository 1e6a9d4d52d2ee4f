"""The portal's server: routing, checking, pages, and the ways to a user's workers."""

import contextlib
import gzip
import json
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import pytest
import websocket

from harness import TWO_NODES, process_state, wait_until
from portal import JSON, Response

MIB = 1 << 20
PORTAL_SITE = TWO_NODES.read_text() + "portal: {names: hpc.example.org}\n"


def send_raw(portal, request):
    with portal.socket() as connection:
        connection.sendall(request)
        with connection.makefile("rb") as answer:
            return answer.read()


def refusal(portal, method, path, body=None, status=400, **options):
    return portal.call(method, path, body, status=status, **options).error["message"]


def test_a_request_is_served_by_a_process_of_its_caller(portal, users):
    assert portal.get("/me")["roles"] == ["user", "operator", "administrator"]
    me = portal.as_user(users[0]).get("/me")
    assert (me["user"], me["uid"], me["home"]) == (users[0].name, users[0].uid, str(users[0].home))
    assert me["roles"] == ["user"] and users[0].extra_group in me["groups"]
    status = Path(f"/proc/{portal.cluster.pid('portal')}/status").read_text()
    ids = re.findall(r"(?m)^(?:Uid|Gid|Groups):(.*)", status)
    assert len(ids) == 3 and "0" not in " ".join(ids).split()


@pytest.mark.parametrize("token", [None, "drover_0123", ""])
def test_a_stranger_is_asked_to_log_in(portal, token):
    answer = portal.with_token(token).call("GET", "/me", status=401)
    assert answer.headers["WWW-Authenticate"] == "Bearer"


def test_the_client_notices_an_answer_that_the_description_forbids(portal):
    answer = portal.call("GET", "/me")
    altered = Response(200, answer.headers, json.dumps(answer.json() | {"uid": "0"}).encode())
    with pytest.raises(jsonschema.ValidationError):
        portal.description.check("GET", "/api/v1/me", altered)


def test_unknown_paths_and_methods(portal):
    for path in ("/nothing", "/me/", "/api/v2/me"):
        assert portal.call("GET", path, status=404).error["code"] == "no_such_route"
    assert portal.call("DELETE", "/me", status=405).headers["Allow"] == "GET"
    assert portal.call("POST", "/jobs", root=True, status=405).headers["Allow"] == "GET, HEAD"


@pytest.mark.parametrize("query, words", [
    ("limt=1", "'limt' is not a known parameter; did you mean 'limit'?"),
    ("limit=many", "'limit' must be of type"),
    ("limit=1.5", "'limit' must be of type"),
    ("limit=0", "'limit' must be at least 1"),
    ("limit=99999999999999999999", "'limit' must be of type"),
    ("limit=1&limit=2", "'limit' is given twice"),
    ("sort=colour", "'sort' must be one of"),
    ("hidden=perhaps", "'hidden' must be of type"),
    ("match=%ff", "'match' must be UTF-8"),
    ("match=a%00b", "'match' must be UTF-8, with no NUL"),
])
def test_a_bad_parameter_is_refused_by_name(portal, query, words):
    assert words in refusal(portal, "GET", f"/files?{query}")


def test_parameters_are_decoded_and_typed(portal):
    folder = portal.cluster.work / "a b+é&"
    folder.mkdir()
    for name in (".hidden", "123", "124"):
        (folder / name).touch()
    listing = portal.get("/files", query={"path": folder, "match": "12", "limit": "01"})
    assert (len(listing["items"]), listing["total"]) == (1, 2)
    assert portal.get("/files", query={"path": folder, "hidden": "1"})["total"] == 3
    assert "'path' is required" in refusal(portal, "GET", "/files/entry")


@pytest.mark.parametrize("body, status, words", [
    (b"", 400, "needs a body"),
    (b'{"path": "/a",}', 400, "line 1, column 15"),
    (b'{"path": "/a", "path": "/b"}', 400, "duplicate"),
    (b'{"paht": "/a"}', 400, "'paht' is not a known key; did you mean 'path'?"),
    (b"{}", 400, "'path' is required"),
    (b"[]", 400, "the body must be of type"),
    (b"[" * 10000, 400, "depth"),
    (b"[" + b"0," * 200000 + b"0]", 413, "values"),
], ids=range(8))
def test_a_bad_body_is_refused_by_name(portal, body, status, words):
    assert words in refusal(portal, "POST", "/files/folder", body, status,
                            headers={"Content-Type": JSON})


@pytest.mark.parametrize("mark, kind", [
    ("\ufeff", "Application/JSON; charset=utf-8"), ("", "application/x-www-form-urlencoded")])
def test_a_body_as_windows_or_curl_sends_it(portal, mark, kind):
    folder = portal.cluster.work / f"made{len(mark)}"
    body = (mark + json.dumps({"path": str(folder)})).encode()
    assert JSON in refusal(portal, "POST", "/files/folder", body, 415,
                           headers={"Content-Type": "text/plain"})
    portal.post("/files/folder", body, headers={"Content-Type": kind})
    assert folder.is_dir()


def test_requests_that_are_too_large_or_malformed(portal):
    assert "at most" in refusal(portal, "POST", "/session", {"user": "x" * 20000}, 413)
    head = b"PUT /api/v1/files/upload HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
    large = b"Content-Length: %d\r\n\r\n" % (9 * MIB) + bytes(9 * MIB)
    assert send_raw(portal, head + large).startswith(b"HTTP/1.1 413")
    assert send_raw(portal, b"hello\r\n\r\n").startswith(b"HTTP/1.1 400")
    with portal.socket() as connection:
        try:
            connection.sendall(head + b"Padding: " + b"x" * 40000 + b"\r\n\r\n")
            assert re.match(rb"HTTP/1.1 4(00|13)", connection.recv(100))
        except ConnectionError:
            pass  # it hung up with part of the header unread
    assert portal.get("/me")


@pytest.mark.parametrize("method, framing", [
    ("HEAD", "Content-Length: {length}"),
    ("POST", "Content-Length: 0\r\nContent-Length: {length}"),
    ("POST", "Content-Length : {length}"),
    ("POST", "Transfer-Encoding: gzip, chunked\r\n\r\n0"),
])
def test_a_body_is_never_served_as_a_request(portal, method, framing):
    body = "GET /api/v1/me HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
    head = f"{method} / HTTP/1.1\r\nHost: localhost\r\n{framing.format(length=len(body))}\r\n\r\n"
    answers = send_raw(portal, (head + body).encode())
    assert re.findall(rb"HTTP/1.1 (\d+)", answers) == [b"400"]


@pytest.mark.parametrize("method", ["GET", "DELETE", "OPTIONS"])
def test_a_body_in_chunks_is_taken_where_none_is_usual(portal, method):
    head = f"{method} /api/none HTTP/1.1\r\nHost: localhost\r\n"
    first = f"{head}Transfer-Encoding: chunked\r\n\r\n2\r\n{{}}\r\n0\r\n\r\n"
    answers = send_raw(portal, f"{first}{head}Connection: close\r\n\r\n".encode())
    assert re.findall(rb"HTTP/1.1 (\d+)", answers) == [b"404", b"404"]


def test_one_connection_carries_requests_that_are_sent_together(portal):
    head = f"GET /api/v1/me HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {portal.token}\r\n"
    answers = send_raw(portal, (f"{head}\r\n" * 20 + f"{head}Connection: close\r\n\r\n").encode())
    assert answers.count(b"HTTP/1.1 200") == 21


def test_many_requests_at_once(portal):
    with ThreadPoolExecutor(12) as threads:
        assert len(set(threads.map(lambda _: portal.get("/me")["uid"], range(60)))) == 1


@pytest.mark.parametrize("host, status", [
    ("localhost:8000", 200), ("[::1]:1", 200), ("HPC.example.org", 200),
    ("example.org", 421), ("localhost.example.org", 421), ("a b", 421)])
def test_only_its_own_names_are_served(portal, host, status):
    portal.call("GET", "/me", headers={"Host": host}, status=status)


def test_a_cookie_changes_nothing_from_another_origin(portal):
    browser = portal.as_stranger()
    log_in = {"token": portal.token}
    browser.call("POST", "/session", log_in, headers={"Origin": "http://example.org"}, status=403)
    browser.post("/session", log_in)
    folder = portal.cluster.work / "forged"
    for headers in ({"Origin": None}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"},
                    {"Origin": f"{portal.url}0"}, {"Sec-Fetch-Site": "same-site"}):
        answer = browser.call("POST", "/files/folder", {"path": str(folder)}, headers=headers)
        assert (answer.status, answer.error["code"]) == (403, "foreign_origin")
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        with browser.websocket("/terminal", origin="http://127.0.0.1:1"):
            pass
    assert not folder.exists()
    browser.post("/files/folder", {"path": str(folder)})
    assert folder.is_dir()


def test_pages_are_compressed_cached_and_confined(portal):
    stranger = portal.as_stranger()
    assert "sandbox" in portal.call("GET", "/me").headers["Content-Security-Policy"]
    index = stranger.call("GET", "/", root=True)
    if index.status == 404 and index.error["code"] == "no_pages":
        pytest.skip("the portal was built without Node.js")
    assert "script-src 'self';" in index.headers["Content-Security-Policy"]
    assert index.headers["Cache-Control"] == "no-cache"
    assert stranger.get("/jobs/12", root=True) == index.body
    assert stranger.call("HEAD", "/", root=True).headers["Content-Length"] == str(len(index.body))
    stranger.call("GET", "/", root=True, headers={"If-None-Match": index.headers["ETag"]},
                  status=304)
    stranger.call("GET", "/assets/../index.html", root=True, status=404)

    script = re.search(r'src="(/assets/[^"]+)"', index.body.decode())[1]
    plain = stranger.call("GET", script, root=True, headers={"Accept-Encoding": "gzip;q=0"})
    packed = stranger.call("GET", script, root=True, headers={"Accept-Encoding": "br, gzip"})
    assert plain.headers.get_content_type() == "text/javascript"
    assert "immutable" in plain.headers["Cache-Control"]
    assert packed.headers["Content-Encoding"] == "gzip"
    assert gzip.decompress(packed.body) == plain.body


def test_a_download_goes_no_faster_than_its_reader(portal):
    path = portal.cluster.work / "large"
    path.touch()
    os.truncate(path, 128 * MIB)
    counters = Path(f"/proc/{portal.cluster.pid('portal')}/io")

    def bytes_read():
        return int(counters.read_text().split()[1])

    before = bytes_read()
    with portal.stream("/files/download", query={"path": path}) as download:
        seen = [before]
        wait_until(lambda: seen.append(bytes_read()) or seen[-5:] == [seen[-1]] * 5, "a standstill")
        assert seen[-1] - before < 64 * MIB
        assert sum(map(len, iter(lambda: download.read(MIB), b""))) == 128 * MIB


def test_a_websocket_carries_much_both_ways_and_ends_with_its_worker(portal, users):
    assert "WebSocket" in refusal(portal, "GET", "/terminal")
    with portal.as_user(users[0]).websocket("/terminal") as terminal:
        terminal.send_binary(b"stty raw -echo; echo re''ady; head -c 2000000 | wc -c; "
                             b"head -c 3000000 /dev/zero; exit 7\n")
        shown = b""
        while b"ready" not in shown:
            shown += terminal.recv()
        for _ in range(20):
            terminal.send_binary(b"x" * 100000)
        pieces = []
        while isinstance(message := terminal.recv(), bytes):
            pieces.append(message)
        shown = b"".join(pieces)
        assert b"2000000" in shown and shown.count(0) == 3000000
        assert json.loads(message) == {"exit_status": 7}
        assert terminal.recv_data(control_frame=False)[0] == websocket.ABNF.OPCODE_CLOSE


def test_a_terminal_that_takes_no_input_leaves_the_portal_idle(portal, users):
    with portal.as_user(users[0]).websocket("/terminal") as terminal:
        terminal.send_binary(b"stty raw -echo; echo re''ady $$; exec sleep 600\n")
        shown = b""
        while not (ready := re.search(rb"ready (\d+)\s", shown)):
            shown += terminal.recv()
        terminal.settimeout(1)
        with pytest.raises(websocket.WebSocketTimeoutException):
            for _ in range(256):
                terminal.send_binary(bytes(MIB))
        wait_until(lambda: process_state(portal.cluster.pid("portal")) == "S", "it to sleep")
        os.kill(int(ready[1]), signal.SIGKILL)
        terminal.shutdown()


def test_the_oldest_of_too_many_large_requests_makes_way(portal):
    head = b"PUT /api/v1/files/upload HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    unfinished = head % (8 * MIB) + bytes(8 * MIB - 1)
    with contextlib.ExitStack() as cleanup:
        for _ in range(34):
            with contextlib.suppress(ConnectionError):
                cleanup.enter_context(portal.socket()).sendall(unfinished)
        wait_until(lambda: "too many large requests" in portal.cluster.logs(), "one to be closed")
        assert portal.get("/me")


def test_a_user_whose_processes_are_killed_gets_new_ones(portal, users):
    caller = portal.as_user(users[1])
    caller.get("/me")
    killed = caller.valet_processes(users[1])
    for pid in killed:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    wait_until(lambda: caller.call("GET", "/me").status == 200, "a new valet")
    assert len(killed) >= 2 and caller.valet_processes(users[1]).keys() - killed.keys()
