"""What is acknowledged is on disk, and a failing, full or damaged disk never loses it silently."""

import contextlib
import errno
import re
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
from dataclasses import dataclass

import pytest

from doctor import await_findings
from harness import PATIENCE_S

SYNCS = "fsync,fdatasync"
FILE_WRITES = "pwrite64,pwritev"


def jobs_by_name(cluster):
    return dict(map(str.split, cluster.out("squeue", "-h", "-o", "%j %i").splitlines()))


def submit_held(cluster, name, padding=0):
    """The CompletedProcess of sbatch, for a script that no other job shares."""
    script = f"#!/bin/sh\necho {name}\n#{secrets.token_hex(padding // 2)}\n"
    return cluster.run(
        "sbatch", "--parsable", "--hold", f"--job-name={name}", input=script, check=False
    )


def acknowledged(done):
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def ping(cluster):
    done = cluster.run("scontrol", "ping", check=False)
    return done.stdout + done.stderr


def wait_for_recovery(cluster, name):
    """The id of the first job that is accepted again."""
    return cluster.wait_until(lambda: submit_held(cluster, name).stdout.strip(), "a submission")


# Syncs


@dataclass
class SystemCall:
    began: int
    ended: int
    text: str


@contextlib.contextmanager
def traced_controller(cluster, *options):
    """Yield the path of strace's log, which is whole once the block has ended."""
    log, pid = cluster.work / "trace", cluster.pid("controller")
    strace = cluster.start("strace", "-f", "-y", "-s", "70000", "-o", log, *options, "-p", pid)
    greeting = strace.stderr.readline()
    if "Operation not permitted" in greeting or "ptrace_scope" in greeting:
        pytest.skip(f"tracing the controller is not allowed here: {greeting}")
    assert "attached" in greeting
    try:
        yield log
    finally:
        strace.send_signal(signal.SIGINT)
        strace.wait(PATIENCE_S)


def read_trace(log):
    """The calls, with the halves joined of those that another thread interrupted."""
    calls, unfinished = [], {}
    for number, line in enumerate(log.read_text(errors="replace").splitlines()):
        thread, text = line.split(maxsplit=1)
        if text.endswith("<unfinished ...>"):
            unfinished[thread] = SystemCall(number, number, text)
        elif text.startswith("<...") and thread in unfinished:
            start = unfinished.pop(thread)
            calls.append(SystemCall(start.began, number, start.text + text))
        else:
            calls.append(SystemCall(number, number, text))
    return calls


def first(calls, pattern, after=-1):
    found = [call for call in calls if call.began > after and re.match(pattern, call.text)]
    assert found, f"the controller made no call like {pattern}"
    return min(found, key=lambda call: call.began)


@pytest.mark.parametrize("change", ["submit", "update"])
def test_no_reply_or_launch_leaves_before_the_sync(cluster, change):
    name, store = "the-traced-job", r"\d+<[^>]*/store/drover\.db[^>]*>"
    held = acknowledged(submit_held(cluster, "earlier"))
    # The sync is slowed, so that a reply which did not wait for it would overtake it.
    with traced_controller(cluster, f"--inject={SYNCS}:delay_enter=200000") as log:
        if change == "submit":
            cluster.run("sbatch", "--wait", f"--job-name={name}", "--wrap=true")
        else:
            cluster.run("scontrol", "update", f"JobId={held}", f"JobName={name}")
        ping(cluster)  # Once this is answered, strace has logged the end of the earlier reply.
    calls = read_trace(log)
    request = first(calls, rf"(read|recv)\w*\(\d+<socket:.*{name}")
    client = re.escape(re.search(r"\d+<socket:.*?>", request.text)[0])
    stored = first(calls, rf"p?write\w*\({store}.*{name}")
    synced = first(calls, rf"f(data)?sync\({store}.*= 0", after=stored.ended)
    assert synced.ended < first(calls, rf"(write|send)\w*\({client}").began
    if change == "submit":
        assert synced.ended < first(calls, rf"(write|send)\w*\(\d+<socket:.*{name}").began


@pytest.mark.parametrize("failing", [SYNCS, FILE_WRITES])
def test_a_failed_write_or_sync_refuses_the_change(cluster, failing):
    kept = {"before": acknowledged(submit_held(cluster, "before"))}
    with traced_controller(cluster, f"--trace={failing}", f"--inject={failing}:error=EIO"):
        refusal = submit_held(cluster, "refused")
    assert (refusal.returncode, refusal.stdout) == (1, "")
    assert re.search("I/O error|Input/output error", refusal.stderr)
    kept["after"] = wait_for_recovery(cluster, "after")
    assert jobs_by_name(cluster) == kept
    cluster.crash_and_restart("controller")
    assert jobs_by_name(cluster) == kept


# A full disk

DISK_IS_FULL = re.compile(r"\bfull\b|\bspace\b", re.IGNORECASE)


@pytest.fixture
def small_disk(make_cluster):
    """A running cluster whose whole folder is on a small tmpfs."""
    cluster = make_cluster(start=False)
    cluster.dir.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=96m,mode=755", "drover-test", cluster.dir]
    if (done := subprocess.run(mount, capture_output=True, text=True)).returncode:
        pytest.skip(f"mounting a tmpfs needs root: {done.stderr}")
    try:
        cluster.up()
        yield cluster
    finally:
        try:
            (cluster.dir / "filler").unlink(missing_ok=True)
            cluster.down("--cancel-jobs")
        finally:
            print(cluster.logs())
            subprocess.run(["umount", "--lazy", cluster.dir], check=True)


def fill(cluster, spare=0):
    assert cluster.dir.is_mount()
    with open(cluster.dir / "filler", "ab", buffering=0) as filler:
        with pytest.raises(OSError) as caught:
            for _ in range(100):
                filler.write(bytes(1 << 20))
        assert caught.value.errno == errno.ENOSPC
        filler.truncate(filler.tell() - spare)


def submit_until_refused(cluster):
    """The jobs that still fitted, by name, and the refusal."""
    fitted = {}
    for number in range(300):
        done = submit_held(cluster, f"late{number}", padding=30_000)
        if done.returncode:
            return fitted, done.stderr
        fitted[f"late{number}"] = done.stdout.strip()
    raise AssertionError("a full disk refused nothing")


@pytest.mark.parametrize("spare", [0, 100 << 10])
def test_a_full_disk_refuses_new_work_and_loses_none(small_disk, spare):
    cluster = small_disk
    healthy = ping(cluster)
    kept = {"kept": acknowledged(submit_held(cluster, "kept"))}
    unwanted = acknowledged(submit_held(cluster, "unwanted"))
    ending = cluster.submit(wrap=f"echo >started; {cluster.gate()}; exit 4")
    cluster.wait_for_file("started")

    fill(cluster, spare)
    fitted, refusal = submit_until_refused(cluster)
    kept |= fitted
    assert DISK_IS_FULL.search(refusal), refusal
    assert DISK_IS_FULL.search(ping(cluster))
    host = socket.gethostname()
    await_findings(cluster, ("store", "problem", host, "is full"), ("space", "problem", host))
    cluster.run("scancel", unwanted)
    cluster.open_gate()
    cluster.wait_for_state(ending, "FAILED")
    assert jobs_by_name(cluster) == kept

    (cluster.dir / "filler").unlink()
    kept["after"] = wait_for_recovery(cluster, "after")
    assert ping(cluster) == healthy
    cluster.crash_and_restart("controller", "agent")
    assert jobs_by_name(cluster) == kept
    assert cluster.sacct(unwanted).startswith("CANCELLED")
    assert cluster.sacct(ending, "State,ExitCode") == "FAILED|4:0"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=lambda how: how.name)
def test_a_restart_on_a_full_disk_loses_nothing(small_disk, how):
    cluster = small_disk
    kept = {"kept": acknowledged(submit_held(cluster, "kept"))}
    fill(cluster)
    kept |= submit_until_refused(cluster)[0]
    cluster.kill("controller", "agent", how=how)
    cluster.up()
    assert jobs_by_name(cluster) == kept
    (cluster.dir / "filler").unlink()
    cluster.run("scontrol", "release", kept["kept"])
    assert cluster.output(kept["kept"]) == "kept\n"


# Damage


def store_files(cluster):
    """The -shm file is only an index, which SQLite rebuilds."""
    paths = (cluster.dir / "store").glob("drover.db*")
    return {path.name: path.read_bytes() for path in paths if not path.name.endswith("-shm")}


def damaged_copies(whole):
    """(what was done, the new bytes) for cuts and altered bytes all over a file."""
    size = len(whole)
    for length in (0, 10, size // 2, size - 4096, size - 1):
        yield f"cut from {size} to {length} bytes", whole[:length]
    in_records = [whole.rfind(words) for words in (b"job-3", b"job-7", b"echo job-3")]
    for offset in (0, 17, *range(size // 7, size - 1, size // 7), size - 1, *in_records):
        if offset >= 0:
            altered = whole[:offset] + bytes([whole[offset] ^ 0x10]) + whole[offset + 1:]
            yield f"byte {offset} of {size} altered", altered


def everything_known(cluster, jobs):
    listing = cluster.run("squeue", "-h", "-o", "%i %j %T %r %u %Z %V", check=False).stdout
    scripts = (
        cluster.run("scontrol", "write", "batch_script", job, "-", check=False) for job in jobs
    )
    return listing, [done.stdout for done in scripts]


def restart_verdict(cluster, jobs, known):
    """What `drover up` did wrong with the store as it is now, if anything."""
    before = store_files(cluster)
    done = cluster.up(check=False)
    if done.returncode == 0:
        found = everything_known(cluster, jobs)
        cluster.kill("controller")
        if found != known:
            return f"it started with {len(found[0].splitlines())} of {len(jobs)} jobs, or altered"
    elif done.returncode < 0 or str(cluster.dir / "store") not in done.stderr:
        return f"it exited {done.returncode} without naming the store: {done.stderr}"
    elif not before.items() <= store_files(cluster).items():
        return f"it refused, but changed the files: {done.stderr}"
    return None


@pytest.mark.parametrize("how, name", [
    (signal.SIGTERM, "drover.db"), (signal.SIGKILL, "drover.db"), (signal.SIGKILL, "drover.db-wal"),
], ids=["stopped-db", "crashed-db", "crashed-wal"])
def test_a_damaged_store_loads_whole_or_is_refused(cluster, how, name):
    jobs = [acknowledged(submit_held(cluster, f"job-{n}")) for n in range(4)]
    cluster.down()
    cluster.up()
    jobs += [acknowledged(submit_held(cluster, f"job-{n}")) for n in range(4, 8)]
    known = everything_known(cluster, jobs)
    assert all(f"echo job-{n}" in script for n, script in enumerate(known[1]))
    cluster.kill("controller", how=how)

    store, pristine = cluster.dir / "store", cluster.root / "pristine"
    cluster.run("cp", "-a", store, pristine)
    faults = []
    for what, content in damaged_copies((store / name).read_bytes()):
        (store / name).write_bytes(content)
        if fault := restart_verdict(cluster, jobs, known):
            faults.append(f"{name}, {what}: {fault}")
        shutil.rmtree(store)
        cluster.run("cp", "-a", pristine, store)
    assert not faults, "\n".join(faults)
    cluster.up()
    assert everything_known(cluster, jobs) == known


def test_a_newer_format_is_refused_and_left_alone(cluster):
    def set_version(version):
        with contextlib.closing(sqlite3.connect(cluster.dir / "store/drover.db")) as database:
            [(old,)] = database.execute("PRAGMA user_version")
            database.execute(f"PRAGMA user_version = {version}")
        return old

    kept = {"kept": acknowledged(submit_held(cluster, "kept"))}
    cluster.down()
    ours = set_version(9999)
    assert ours > 0
    before = store_files(cluster)
    done = cluster.up(check=False)
    assert done.returncode > 0
    assert "9999" in done.stderr and "newer" in done.stderr
    assert before.items() <= store_files(cluster).items()
    set_version(ours)
    cluster.up()
    assert jobs_by_name(cluster) == kept
