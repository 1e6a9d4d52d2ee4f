"""Starting interactive apps, and visiting them as a browser would."""

import contextlib
import copy
import json
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from harness import wait_until
from portal import Response

MOCK = """\
title: <b>Mock</b>
kind: web
cpus: {max: 2}
time: {max: 2h}
fields:
  - {name: note, label: Note}
  - {name: size, choices: [small, large]}
  - {name: count, type: number, min: 1, max: 9, default: 3}
  - {name: loud, type: flag}
command: exec /usr/bin/python3 %s
"""


def add_app(cluster, name, text):
    folder = cluster.dir / "apps"
    folder.mkdir(exist_ok=True)
    folder.chmod(0o755)
    (folder / f"{name}.yaml").write_text(text)
    (folder / f"{name}.yaml").chmod(0o644)


def add_mock(cluster):
    program = Path(shutil.copy(Path(__file__).parent / "programs/mock_app.py", cluster.root))
    program.chmod(0o644)
    add_app(cluster, "mock", MOCK % program)


def await_phase(portal, job, *phases):
    def reached():
        session = portal.get(f"/app-sessions/{job}")
        assert session["phase"] in (*phases, "waiting", "starting", "ready"), session
        return session if session["phase"] in phases else None

    return wait_until(reached, f"session {job} to be {phases}")


def launch(portal, app, **wishes):
    job = portal.post("/app-sessions", {"app": app} | wishes)["id"]
    await_phase(portal, job, "ready")
    return job


class Visitor:
    """A caller of the apps' origin, with a ticket of `portal`'s user for that job."""

    def __init__(self, portal, job):
        self.portal, self.job, self.cookie = portal, job, None
        url = urlsplit(portal.post(f"/app-sessions/{job}/ticket")["url"])
        self.entrance = f"{url.path}?{url.query}"
        self.origin = copy.copy(portal)
        self.origin.url = f"{url.scheme}://{url.netloc}"

    def enter(self):
        answer = self.call(self.entrance, headers={"Referer": f"{self.portal.url}/"}, status=303)
        assert answer.headers["Location"] == f"/app/{self.job}/"
        self.cookie = answer.headers["Set-Cookie"].partition(";")[0]
        return self

    def connect(self):
        return contextlib.closing(self.origin.connect())

    def send(self, connection, path, body=None, headers=None, method=None):
        """A relative path is in the app."""
        target = path if path.startswith("/") else f"/app/{self.job}/{path}"
        headers = {k: v for k, v in ({"Cookie": self.cookie} | (headers or {})).items() if v}
        connection.request(method or ("POST" if body else "GET"), target, body, headers)
        return connection.getresponse()

    def call(self, path, body=None, *, headers=None, status=200):
        with self.connect() as connection, self.send(connection, path, body, headers) as answer:
            response = Response(answer.status, answer.headers, answer.read())
        assert response.status == status, f"{path} answered {response.status}: {response.body}"
        return response

    def echo(self, body=None, **options):
        return json.loads(self.call("echo", body, **options).body)

    def head(self, path, *lines, method="GET"):
        host = urlsplit(self.origin.url).netloc
        return "\r\n".join([f"{method} /app/{self.job}/{path} HTTP/1.1", f"Host: {host}",
                            f"Cookie: {self.cookie}", *lines, "", ""]).encode()

    @contextlib.contextmanager
    def raw(self, request):
        """Give the socket, on which that was sent, and a file that reads from it."""
        with self.connect() as connection:
            connection.connect()
            connection.sock.sendall(request)
            with connection.sock.makefile("rb") as reader:
                yield connection.sock, reader

    @contextlib.contextmanager
    def tunnel(self):
        """The same for a WebSocket of the mock app, which sends back every byte."""
        request = self.head("socket", "Connection: keep-alive, Upgrade", "Upgrade: websocket",
                            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==")
        with self.raw(request) as (socket, reader):
            head = read_head(reader)
            assert b" 101 " in head and b"Upgrade: websocket" in head, head
            yield socket, reader


def read_head(reader):
    lines = []
    while (line := reader.readline()).strip():
        lines.append(line)
    return b"".join(lines)
