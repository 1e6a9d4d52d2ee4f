"""The three ways to take a step: a command, a request and a page."""

import contextlib
import http.client
import json
import os
import select
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

from sweeping.case import Failure
from sweeping.meter import Outcome

REPOSITORY = Path(__file__).resolve().parents[2]
PATIENCE_S = 120


def run_command(line: str, folder: Path, environment: dict[str, str]) -> Outcome:
    with tempfile.TemporaryFile() as output:
        words = shlex.split(line)
        began = time.perf_counter()
        with subprocess.Popen(words, cwd=folder, env=environment, stdin=subprocess.DEVNULL,
                              stdout=output, stderr=output) as process:
            pidfd = os.pidfd_open(process.pid)
            if not select.select([pidfd], [], [], PATIENCE_S)[0]:
                process.kill()
            wall_s = time.perf_counter() - began
            os.close(pidfd)
            _, status, used = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read().decode(errors="replace")
    if process.returncode:
        raise Failure(f"{line[:200]} exited with {process.returncode}: {text[-400:]}")
    return Outcome(text, wall_s * 1000, (used.ru_utime + used.ru_stime) * 1000)


class Portal:
    def __init__(self, host: str, port: int, token: str) -> None:
        self.host, self.port, self.token = host, port, token

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection(self.host, self.port, timeout=PATIENCE_S)

    def ask(self, connection: http.client.HTTPConnection, method: str, path: str, body: str) -> str:
        """Of a stream of events, only the first is read."""
        kind = "application/json" if body[:1] in ("", "{") else "application/octet-stream"
        connection.request(method, f"/api/v1/{path}", body.encode() or None,
                           {"Authorization": f"Bearer {self.token}", "Content-Type": kind})
        response = connection.getresponse()
        if response.getheader("Content-Type", "").startswith("text/event-stream"):
            return next((line for line in response if line.startswith(b"event:")), b"").decode()
        answer = response.read().decode(errors="replace")
        if response.status >= 300:
            raise Failure(f"{method} {path} answered {response.status}: {answer[:400]}")
        return answer

    def request(self, line: str) -> Outcome:
        method, path, body = [*line.split(maxsplit=2), ""][:3]
        with contextlib.closing(self.connect()) as connection:
            began = time.perf_counter()
            answer = self.ask(connection, method, path, body)
            return Outcome(answer, (time.perf_counter() - began) * 1000)


class Browser:
    """One Chromium, started for the first page."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[str] | None = None

    def visit(self, portal: Portal, address: str, wanted: str) -> Outcome:
        """Until the page shows text that matches `wanted`, with nothing cached or still loading."""
        if not self.process:
            self.process = subprocess.Popen(["node", REPOSITORY / "web/tests/run.js"], text=True,
                                            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdin and self.process.stdout
        order = {"file": "timing", "scenario": "timePage",
                 "url": f"http://{portal.host}:{portal.port}",
                 "facts": {"token": portal.token, "address": address, "wanted": wanted}}
        print(json.dumps(order), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline() or '{"error": "Chromium has gone"}')
        if "error" in answer:
            raise Failure(answer["error"][-900:])
        return Outcome(*(answer["result"][key] for key in ("text", "wallMs", "cpuMs")))

    def close(self) -> None:
        if self.process:
            self.process.communicate()
