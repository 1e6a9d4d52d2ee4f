"""The cluster of bench/scale: a real controller and login node, and the emulator of the rest.

It has network and mount namespaces of its own, so its ports and its users are nobody else's. The
controller has one core, and all else shares another.
"""

import array
import contextlib
import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import scale_site
from scale_site import User

CLONE_NEWNS = 0x20000
CLONE_NEWNET = 0x40000000
HEAD_START = 10
HISTORY_JOBS = 10_000_000
LOGIN_NODES = 'nodes:\n  - {names: "login[1-2]", role: login}\n'
PATIENCE_S = 900


def isolate() -> None:
    if ctypes.CDLL(None).unshare(CLONE_NEWNS | CLONE_NEWNET) != 0:
        sys.exit("scale: it needs root, to make namespaces")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


@contextlib.contextmanager
def acting_as(user: User) -> Iterator[None]:
    """For starting commands. Popen's own way to change users forks, which would be timed too."""
    os.setgroups([user.gid])
    os.setresgid(user.gid, user.gid, 0)
    os.setresuid(user.uid, user.uid, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(0, 0, 0)
        os.setgroups([])


def end(process: subprocess.Popen[Any]) -> None:
    process.kill()
    process.wait()


class Cluster:
    """What must outlast a run is in `facts`, and so in the folder."""

    def __init__(self, folder: Path, programs: Path, seed: int, scale: float) -> None:
        self.folder = folder
        self.programs = programs
        self.head = folder / "head"
        self.login = folder / "login"
        self.inputs = folder / "emulator"
        self.facts: dict[str, Any] = {"seed": seed, "scale": scale, "position": 0}
        self.has_joined = (folder / "facts.json").exists()
        if self.has_joined:
            self.facts = json.loads((folder / "facts.json").read_text())
        self.site = scale_site.make(self.facts["seed"], self.facts["scale"])
        self.tally: dict[str, int] = {}
        cores = sorted(os.sched_getaffinity(0))
        self.controllers_core, self.others_core = cores[0], cores[-1]
        self.daemons: dict[str, subprocess.Popen[Any]] = {}
        self.orders: IO[str] | None = None
        self.answers: IO[str] | None = None

    @property
    def controller(self) -> subprocess.Popen[Any]:
        return self.daemons["controller"]

    def environment(self, place: Path) -> dict[str, str]:
        kept = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
        return kept | {"PATH": f"{self.programs}:/usr/bin:/bin",
                       "DROVER_SOCKET": str(place / "socket")}

    def run(self, program: str, *words: str | Path, place: Path | None = None,
            given: str | None = None) -> str:
        """By default, on the login node."""
        done = subprocess.run([self.programs / program, *words], cwd=self.inputs, input=given,
                              env=self.environment(place or self.login), capture_output=True,
                              text=True)
        if done.returncode:
            sys.exit(f"scale: {program} {' '.join(map(str, words))} failed: {done.stderr}")
        return done.stdout

    def show_users(self) -> None:
        """A whole /etc, since a mount on one file is undone when useradd replaces that file."""
        etc = self.folder / "etc"
        etc.mkdir(exist_ok=True)
        users = [User("root", 0, "root", 0, False), *self.site.users]
        (etc / "passwd").write_text("".join(
            f"{user.name}:x:{user.uid}:{user.gid}::/home/{user.name}:/bin/sh\n" for user in users))
        (etc / "group").write_text("".join({f"{user.group}:x:{user.gid}:\n" for user in users}))
        (etc / "nsswitch.conf").write_text("passwd: files\ngroup: files\n")
        for needed in filter(Path.exists, (Path("/etc/ld.so.cache"), Path("/etc/localtime"))):
            shutil.copy(needed, etc)
        subprocess.run(["mount", "--bind", etc, "/etc"], check=True)

    def write_inputs(self) -> None:
        site = self.site
        for name, lines in {
            "nodes": ["login2", *(node.name for node in site.nodes)],
            "users": [f"{user.name} {user.uid} {user.gid}" for user in site.users],
            "shapes": [" ".join(shape) for shape in site.shapes],
            "job.sh": ["#!/bin/sh", "true"],
        }.items():
            (self.inputs / name).write_text("\n".join(lines) + "\n")
        numbers = {user.uid: number for number, user in enumerate(site.users)}
        plan = array.array("I")
        for position, job in enumerate(site.jobs(2 * site.waiting_jobs)):
            distance = 0 if job.after is None else position - job.after
            plan.extend((numbers[job.user.uid], job.shape, distance))
        (self.inputs / "jobs").write_bytes(plan.tobytes())
        (self.folder / "site.yaml").write_text(
            re.sub("^nodes:\n", LOGIN_NODES, site.text, count=1, flags=re.MULTILINE))

    def make_history(self) -> None:
        members = self.inputs / "members"
        members.write_text("".join(f"{user.name} {user.uid} {user.gid} {user.group} "
                                   f"{1 / (rank + 10)}\n"
                                   for rank, user in enumerate(self.site.users)))
        last = max(node.name for node in self.site.nodes if node.kind is scale_site.STANDARD)
        self.run("drover-bench-history", "--jobs", str(round(HISTORY_JOBS * self.facts["scale"])),
                 "--seed", str(self.facts["seed"]), "--members", members, "--nodes",
                 f"{last[0]}[00000-{last[1:]}]", "--partitions", "main,guest", self.head / "store")
        self.facts["has_history"] = True

    def join(self) -> None:
        for half_made in self.head, self.login, self.inputs:
            shutil.rmtree(half_made, ignore_errors=True)
        self.inputs.mkdir()
        self.write_inputs()
        with contextlib.ExitStack() as stack:
            self.run("drover", "init", "--dir", self.head, "--site", self.folder / "site.yaml",
                     "--listen", "127.0.0.1", "--user", "root")
            stack.callback(self.run, "drover", "down", "--dir", self.head)
            token = self.run("drover", "token", "--dir", self.head, "login1")
            self.run("drover", "join", "--dir", self.login, given=token)
            self.run("drover", "down", "--dir", self.login)
            self.run("drover-bench-emulator", "join", place=self.head)
        self.has_joined = True

    def start_daemon(self, name: str, place: Path, core: int) -> None:
        with (place / f"{name}.log").open("a") as log:
            self.daemons[name] = subprocess.Popen(
                ["taskset", "-c", str(core), self.programs / f"drover-{name}", "--dir", place],
                env=self.environment(place), stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def start_controller(self) -> None:
        self.start_daemon("controller", self.head, self.controllers_core)

    def start(self) -> None:
        os.sched_setaffinity(0, {self.others_core})
        # The emulator stands for other machines, so the commands that are timed go ahead of it.
        with contextlib.suppress(PermissionError):
            os.nice(-HEAD_START)
        self.start_controller()
        self.start_daemon("agent", self.login, self.others_core)
        emulator = self.daemons["emulator"] = subprocess.Popen(
            ["nice", "-n", str(HEAD_START), self.programs / "drover-bench-emulator", "run",
             str(self.facts["position"])], cwd=self.inputs, env=self.environment(self.head),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
        self.orders, self.answers = emulator.stdin, emulator.stdout
        self.await_agents()
        self.wait_until("the login node is connected", lambda: self.answers_at(self.login))

    def close(self) -> None:
        for process in self.daemons.values():
            end(process)
        if self.has_joined:
            self.facts["position"] += self.tally.get("submitted", 0)
            (self.folder / "facts.json").write_text(json.dumps(self.facts))

    def tell(self, order: str = "status") -> dict[str, int]:
        """Gives the emulator's tally."""
        assert self.orders and self.answers
        print(order, file=self.orders)
        self.tally = json.loads(self.answers.readline() or sys.exit("scale: the emulator ended"))
        return self.tally

    def wait_until(self, what: str, holds: Callable[[], bool], pause_s: float = 0.05) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not holds():
            for name, process in self.daemons.items():
                if process.poll() is not None:
                    sys.exit(f"scale: the {name} ended, with status {process.returncode}")
            if time.monotonic() > deadline:
                sys.exit(f"scale: gave up waiting until {what}")
            time.sleep(pause_s)

    def await_agents(self) -> None:
        self.wait_until("every agent is connected",
                        lambda: self.tell()["connected"] == len(self.site.nodes))

    def answers_at(self, place: Path) -> bool:
        return subprocess.run([self.programs / "scontrol", "ping"], env=self.environment(place),
                              capture_output=True).returncode == 0

    def statistics(self) -> dict[str, int]:
        lines = re.findall(r"(\w[\w ]*): +(\d+)\n", self.run("sdiag", place=self.head))
        return {name: int(number) for name, number in lines}

    def count_jobs(self, state: str) -> int:
        return self.statistics()[f"Jobs {state}"]

    def cpu_s(self, daemon: str = "controller", *, main_thread: bool = False) -> float:
        pid = self.daemons[daemon].pid
        path = Path(f"/proc/{pid}/task/{pid}/stat" if main_thread else f"/proc/{pid}/stat")
        user, system = path.read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def memory_bytes(self) -> int:
        """The controller's, without the pages of files, which the kernel can take back."""
        status = Path(f"/proc/{self.controller.pid}/status").read_text()
        found = re.search(r"RssAnon:\s+(\d+)", status)
        assert found
        return int(found[1]) * 1024
