"""A file system to purge, with a clock that tests can put forward; see programs/meddle.c."""

import contextlib
import glob
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import process_state, wait_until

DAY = 86400
RULE = "after: 30d, notice: 2d, quarantine: 7d"
NO_NOTICE = "after: 30d, notice: 0s"
SITE = """cluster: {cluster}
containment: process
nodes: [{{names: n1, cpus: 8, memory: 8G}}]
partitions: [{{name: main, nodes: n1, default: true, default_memory_per_cpu: 100M}}]
filesystems:
  - {{name: scratch, path: {top}, purge: {{{rule}}}}}
{more}"""


def identity(path):
    """What a restore must preserve, read without moving the access time."""
    facts = os.lstat(path)
    with open(os.open(path, os.O_RDONLY | os.O_NOATIME), "rb") as file:
        return (file.read(), facts.st_uid, facts.st_gid, facts.st_mode, facts.st_atime_ns,
                facts.st_mtime_ns)


@contextlib.contextmanager
def mounted(where, *arguments):
    where.mkdir(exist_ok=True)
    done = subprocess.run(["mount", *arguments, where], capture_output=True, text=True)
    if done.returncode:
        pytest.skip(f"cannot mount here: {done.stderr}")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", where], check=True)


@contextlib.contextmanager
def deep_tree(top, depth, name="d" * 30):
    """A chain of folders, each with a file and an empty folder, and too deep for shutil."""
    top.mkdir()
    try:
        fd = os.open(top, os.O_RDONLY)
        for _ in range(depth):
            os.close(os.open("f", os.O_CREAT | os.O_WRONLY, dir_fd=fd))
            for folder in ("before", name, "after"):
                os.mkdir(folder, dir_fd=fd)
            fd, above = os.open(name, os.O_RDONLY, dir_fd=fd), fd
            os.close(above)
        os.close(fd)
        yield
    finally:
        subprocess.run(["rm", "-rf", top], check=True)


class Scratch:
    def __init__(self, cluster, meddle):
        self.cluster, self.meddle, self.jumps = cluster, meddle, []
        self.checks_leaks = True
        self.top, self.outside = cluster.root / "scratch", cluster.root / "outside"
        for folder in (self.top, self.outside):
            folder.mkdir()
            folder.chmod(0o1777)

    def declare(self, rule, more="", cluster="purged"):
        site = self.cluster.root / "site.yaml"
        site.write_text(SITE.format(top=self.top, rule=rule, more=more, cluster=cluster))
        site.chmod(0o644)
        if self.cluster.site:
            self.cluster.run("drover", "reload", site)
        else:
            self.cluster.site = site
            self.cluster.up()

    def write(self, name, user=None, text=None, mode=0o644):
        """Make a file, and the folders above it."""
        path = self.top / name
        made = [folder for folder in reversed(path.parents) if not folder.exists()]
        for folder in made:
            folder.mkdir()
            folder.chmod(0o755)
        path.write_bytes(os.fsencode(text or name))
        for each in [*made, path] if user else []:
            os.chown(each, user.uid, user.gid)
        path.chmod(mode)
        return path

    def wait_days(self, days):
        now, tick = time.time_ns(), self.cluster.root / "tick"
        self.jumps.append(f"{now}:{int(days * DAY)}")
        while not tick.exists() or tick.stat().st_ctime_ns <= now:  # file times are coarse
            tick.touch()

    def date_in(self, days):
        ahead = sum(int(jump.partition(":")[2]) for jump in self.jumps) + days * DAY
        return time.strftime("%F", time.gmtime(time.time() + ahead))

    def environment(self, **meddling):
        sanitizer = self.cluster.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
        sanitizer += "" if self.checks_leaks else ":detect_leaks=0"
        return {"LD_PRELOAD": self.meddle, "ASAN_OPTIONS": sanitizer,
                "MEDDLE_JUMPS": ",".join(self.jumps),
                **{f"MEDDLE_{name.upper()}": value for name, value in meddling.items()}}

    def fs(self, *words, meddling={}, **options):
        return self.cluster.run("drover-fs", "fs", *words, env=self.environment(**meddling),
                                errors="surrogateescape", **options)

    def refused(self, *words, **options):
        done = self.fs(*words, check=False, **options)
        assert done.returncode == 1, done
        return done.stderr

    def purge(self, *words, **options):
        """The actions that were taken, and on how many files."""
        rows = json.loads(self.fs("purge", "scratch", "--json", *words, **options).stdout)
        return {row["action"]: row["files"] for row in rows if row["files"]}

    def start_purge(self, *words, **meddling):
        return self.cluster.start("drover-fs", "fs", "purge", "scratch", *words,
                                  env=self.environment(**meddling))

    @contextlib.contextmanager
    def purge_stopped_at(self, call, status=0, **meddling):
        """The block runs after a file's check, and just before the call that acts on it."""
        purge = self.start_purge("--threads=1", stop=call, **meddling)
        wait_until(lambda: process_state(purge.pid) in ("T", None), f"the purge to reach {call}")
        assert purge.poll() is None, purge.communicate()
        yield purge
        purge.send_signal(signal.SIGCONT)
        output = purge.communicate(timeout=60)
        assert purge.returncode == status, output

    def listed(self, kind, *words, **options):
        rows = json.loads(self.fs(kind, "--json", *words, **options).stdout)
        return sorted(row["path"].removeprefix(f"{self.top}/") for row in rows)

    def files(self):
        """The regular files in the tree, outside quarantine."""
        found = subprocess.run(
            ["find", self.top, "-path", self.top / ".drover", "-prune", "-o", "-type", "f",
             "-printf", r"%P\0"], check=True, stdout=subprocess.PIPE).stdout
        return sorted(os.fsdecode(found).split("\0")[:-1])

    def slots(self):
        """Where the quarantined files really are."""
        return sorted(map(Path, glob.glob(f"{self.top}/.drover/users/*/*/held.*/*/*")))

    def log(self):
        lines = (self.top / ".drover/purge.log").read_text().splitlines()
        return [line.split("\t") for line in lines]
