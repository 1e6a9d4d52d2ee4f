"""Samples of what Drover stores, which later releases must open. Run, it makes this format's."""

import contextlib
import ctypes
import gzip
import hashlib
import os
import shutil
import signal
import socket
import sqlite3
import struct
import sys
import zlib
from pathlib import Path

import schema
import wire
from conftest import open_cluster, preloadable, public_folder
from failover import PROGRAMS, Postgres
from harness import REPOSITORY, wait_until

SAMPLES = REPOSITORY / "tests/formats"
CLONE_NEWUTS = 0x04000000
PUT_RECORD = 2
SITE = """\
cluster: sample
nodes: [{names: "n[1-2]", cpus: 4, memory: 4G}]
partitions: [{name: main, nodes: "n[1-2]", default: true}]
condos: [{name: physics, nodes: n2, users: [root]}]
"""
STORAGE = """\
filesystems: [{name: scratch, path: %s, scan: monthly 15 03:00, quota: {user: {bytes: 1G}}}]
"""
CHANGES = [
    "scontrol update NodeName=n[1-2] State=DRAIN Reason=dust",
    "scontrol create reservation=course StartTime=2090-01-31T08:00 Duration=60 Nodes=n1 Users=root",
    "drover condo members physics add daemon",
    "drover advisory add leak --severity=low --nodes=n2 --summary=leaky",
    "drover inventory set n1 --model Whirligig",
    "drover repair open n1 rattles",
    "drover notices send --administrators Greetings",
    "drover portal token laptop",
    "drover fs init scratch",
    "drover fs count scratch",
]


def add_records(backup, records):
    """For kinds that take other machines to come about. Each is (kind, name, body)."""
    line, _, rest = backup.read_bytes()[:-32].partition(b"\n")
    block = b"".join(wire.frame({1: {1: PUT_RECORD, 2: kind, 3: name, 4: body}})
                     for kind, name, body in records)
    packed = zlib.compress(block)
    whole = line + b"\n" + struct.pack(">II", len(packed), len(block)) + packed + rest
    backup.write_bytes(whole + hashlib.sha256(whole).digest())


def submit(cluster, name, *options, wrap):
    bare = dict.fromkeys(cluster.env.keys() - {"DROVER_SOCKET", "ASAN_OPTIONS", "TEST_CLUSTER"})
    return cluster.submit("-J", name, "--mem=100", *options, wrap=wrap,
                          env=bare | {"PATH": f"{cluster.bin}:/usr/bin:/bin", "KEPT": "kept"})


def fill(cluster, folder):
    """Job 1 is archived, 2 is history, and the rest wait or run."""
    site = cluster.dir / "site.yaml"
    cluster.up(env={"LD_PRELOAD": preloadable(cluster.bin, "meddle"),
                    "ASAN_OPTIONS": cluster.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
                    "MEDDLE_JUMPS": f"0:{-3 * 86400}"})
    for words in ["add qos quick MaxJobs=5", "add account lab Description=optics",
                  "modify account lab set GrpTRESMins=cpu=99999", "add user daemon Account=lab",
                  "modify user daemon set DefaultAccount=lab", "add account open",
                  "add user root Account=open", "add user root Account=lab",
                  "modify user root set DefaultAccount=open"]:
        cluster.run("sacctmgr", "-i", *words.split())
    cluster.wait_for_end(submit(cluster, "archived", "-Alab", "-t5", wrap="srun true"))
    cluster.run("drover", "notices", "send", "--administrators", "Old news")
    cluster.down()
    cluster.site = None
    cluster.up()
    wait_until(lambda: not cluster.out("squeue", "-ht", "all"), "job 1 to be history")
    usual = site.read_text()
    site.write_text(usual + "retention: {jobs: 1d, audit: 1d, notices: 1d}\n")
    cluster.run("drover", "reload")
    wait_until(lambda: not cluster.sacct("1"), "job 1 to be archived")
    site.write_text(usual)
    cluster.run("drover", "reload")
    shutil.copytree(cluster.dir / "store/archive", folder / "archive")

    cluster.wait_for_end(submit(cluster, "failed", wrap="srun sleep 0; exit 3"))
    submit(cluster, "held", "-H", "-a", "1-3", wrap="echo $KEPT")
    running = submit(cluster, "running",
                     wrap=f"srun sh -c \"echo >began; {cluster.gate()}\"; exit 5")
    submit(cluster, "dependent", "-d", f"afterany:{running}", wrap="true")
    cluster.wait_for_file("began")
    cluster.run("scrontab", "-", input="0 0 29 2 * true\n")
    for change in CHANGES:
        cluster.run(*change.split())
    return running


def keep(source, target):
    target.write_bytes(gzip.compress(source.read_bytes(), mtime=0))


def make(cluster, postgres, folder):
    def store(*arguments):
        cluster.run("drover", "store", *arguments, "--dir", cluster.dir)

    database, backup = cluster.dir / "store/drover.db", folder / "backup"
    running = fill(cluster, folder)
    cluster.kill("controller", how=signal.SIGTERM)
    cluster.open_gate()
    shutil.copy(cluster.wait_for_recorded_end(running), folder)

    kinds = schema.c_enum_values("record_kind")
    store("backup", backup)
    add_records(backup, [(kinds["RECORD_ENROLMENT"], "n1", {1: "n1", 2: 1, 3: 1}),
                         (kinds["RECORD_ALLOCATION"], "lent", {1: "lent", 2: "pool", 4: 2, 5: 77})])
    for path in database.parent.glob("drover.db*"):
        path.unlink()
    store("restore", backup, "--exact")
    store("backup", backup)
    keep(database, folder / "sqlite.db.gz")
    shutil.copy(cluster.dir / "site.yaml", folder)

    store("move", postgres.url)
    keep(database, folder / "moved.db.gz")
    sql = "SELECT DISTINCT kind FROM %srecords"
    in_postgres = postgres.sql(sql % "drover.")
    cluster.kill("agent")
    controller = cluster.start("drover-controller", "--dir", cluster.dir)
    wait_until(lambda: cluster.run("squeue", check=False).returncode == 0, "the controller")
    controller.terminate()
    controller.wait()
    in_postgres += "\n" + postgres.sql(sql % "drover.")
    dump = cluster.out(PROGRAMS / "pg_dump", "--no-owner", "--inserts", "-n", "drover",
                       postgres.url)
    lines = [line for line in dump.splitlines() if line and not line.startswith(("--", "\\"))]
    (folder / "postgresql.sql.gz").write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))
    cluster.up()
    with contextlib.closing(sqlite3.connect(database)) as opened:
        found = {*map(int, in_postgres.split()), *(kind for kind, in opened.execute(sql % ""))}
        if lacking := [name for name in kinds if kinds[name] not in found]:
            sys.exit(f"fill() makes no record of these kinds: {lacking}")
        return opened.execute("PRAGMA user_version").fetchone()[0]


def main():
    if ctypes.CDLL(None).unshare(CLONE_NEWUTS) != 0:
        sys.exit("making the samples needs root")
    socket.sethostname("sample")
    programs = Path(os.environ.get("DROVER_BIN", REPOSITORY / "build/bin"))
    with public_folder() as top, contextlib.ExitStack() as cleanup:
        shutil.copytree(programs, top / "bin", symlinks=True)
        for name in ("scratch", "made"):
            (top / name).mkdir()
        (top / "scratch/data").write_text("data\n")
        postgres = Postgres(top / "postgres")
        cleanup.callback(postgres.stop)
        site = SITE + STORAGE % (top / "scratch")
        cluster = cleanup.enter_context(open_cluster(top / "bin", site))
        target = SAMPLES / str(make(cluster, postgres, top / "made"))
        if target.exists():
            sys.exit(f"{target} exists; a released format's samples are never made again")
        shutil.copytree(top / "made", target)
        for path in target.rglob("*"):
            path.chmod(0o755 if path.is_dir() else 0o644)


if __name__ == "__main__":
    main()
