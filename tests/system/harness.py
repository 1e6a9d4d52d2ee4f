"""A private Drover cluster for one test. conftest.py makes them and checks how they end."""

import contextlib
import fcntl
import os
import re
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
TWO_NODES = REPOSITORY / "examples/sites/two-nodes.yaml"
PATIENCE_S = 60
POLL_S = 0.02

COMMANDS = re.compile(
    r"drover.*|s(acct|alloc|attach|batch|bcast|cancel|control|info|queue|run|stat"
    r"|acctmgr|diag|eff|prio|report|share)|q(sub|stat|del|hold|rls|alter|sig|select|rerun)"
    r"|pbs(nodes|dsh)|q(acct|conf|host|login|mod|rsh)"
)
STEERS_COMMANDS = re.compile(
    r"(DROVER|SLURMD?|SBATCH|SRUN|SALLOC|SQUEUE|SINFO|SACCT|SCANCEL|SCONTROL|SPRIO|SREPORT"
    r"|PBS|SGE|XDG)_"
)
# Inherited by everything that a cluster starts, which is how strays are found.
MARKER = "TEST_CLUSTER"
# All that the leak checker writes, if anything, when its process is killed in mid-check.
CUT_SHORT = re.compile(r"(==\d+==Unable to get registers from thread \d+\.\n)*")


@dataclass(frozen=True)
class User:
    name: str
    uid: int
    gid: int
    extra_group: str
    extra_gid: int
    home: Path


def wait_until(condition, what="a condition", timeout=PATIENCE_S):
    """Return the first true result of condition(). `what` is a text, or a function giving one."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what() if callable(what) else what}")
        time.sleep(POLL_S)
    return result


def two_nodes_with(containment):
    return re.sub(r"(?m)^containment:.*", f"containment: {containment}", TWO_NODES.read_text())


def process_state(pid):
    """The kernel's letter for it, such as T for stopped; None once it has exited."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state in "ZX" else state


def is_alive(pid):
    return process_state(pid) is not None


def is_stopped(pid):
    """A shell sleeps in D inside vfork, with its SIGSTOP pending while its child is stopped."""
    status = Path(f"/proc/{pid}/status").read_text()
    pending = int(re.search(r"ShdPnd:\t(\w+)", status)[1], 16)
    return "State:\tT" in status or ("State:\tD" in status and pending >> signal.SIGSTOP - 1 & 1)


def is_locked(path):
    with open(path) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


class Cluster:
    """Lives in `root`: `dir` is the cluster's folder, and commands run in `work`.

    `site` is a Path, the text of a site file, or None for this machine. `owner` is the User who
    starts the cluster and, unless another is named, runs its commands.
    """

    def __init__(self, root, programs, site=TWO_NODES, owner=None):
        self.root, self.bin, self.owner = root, programs, owner
        self.dir, self.work, self._reports = root / "cluster", root / "work", root / "sanitizers"
        self.socket = self.dir / "socket"
        self._background = []
        root.chmod(0o755)
        if owner:
            os.chown(root, owner.uid, owner.gid)
        for folder in (self.work, self._reports):
            folder.mkdir()
            folder.chmod(0o1777)
        self.site = None if site is None else root / "site.yaml"
        if self.site:
            self.site.write_text(site.read_text() if isinstance(site, Path) else site)
            self.site.chmod(0o644)
        self.env = {k: v for k, v in os.environ.items() if not STEERS_COMMANDS.match(k)} | {
            "PATH": f"{programs}:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
            "LC_ALL": "C",
            "DROVER_SOCKET": str(self.socket),
            "DROVER_PORTAL": "off",  # until portal.start_portal
            MARKER: str(root),
            # GCC's UBSan ignores log_path beside ASan, so it aborts and ASan reports that.
            "ASAN_OPTIONS": f"log_path={self._reports}/report:handle_abort=1",
            "UBSAN_OPTIONS": f"log_path={self._reports}/report:abort_on_error=1",
        }

    # Commands

    def _process_arguments(self, argv, user=None, env=None, cwd=None, **others):
        argv, user, cwd = [str(word) for word in argv], user or self.owner, cwd or self.work
        if COMMANDS.fullmatch(argv[0]):
            argv[0] = str(self.bin / argv[0])
        variables = self.env | {"PWD": str(cwd)}
        arguments = {"args": argv, "cwd": cwd, "text": True, "umask": 0o022}
        arguments |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if "input" not in others:
            arguments["stdin"] = subprocess.DEVNULL
        if user:
            variables |= {"HOME": user.home, "USER": user.name, "LOGNAME": user.name}
            arguments |= {"user": user.uid, "group": user.gid}
            arguments["extra_groups"] = [user.gid, user.extra_gid]
        variables = {k: str(v) for k, v in (variables | (env or {})).items() if v is not None}
        return arguments | {"env": variables} | others

    def run(self, *argv, check=True, timeout=PATIENCE_S, **options):
        """Run a command and return its CompletedProcess; with `check`, it must exit 0.

        Options: user=User, env={added variables; None removes one}, and those of subprocess.run.
        """
        done = subprocess.run(**self._process_arguments(argv, **options), timeout=timeout)
        assert not check or done.returncode == 0, f"{argv} exited {done.returncode}: {done.stderr}"
        return done

    def out(self, *argv, **options):
        """What a command that must succeed prints, stripped."""
        return self.run(*argv, **options).stdout.strip()

    def refused(self, *argv, **options):
        """The standard error of a command that must fail, and not by crashing."""
        done = self.run(*argv, check=False, **options)
        assert done.returncode > 0, f"{argv} exited {done.returncode}: {done.stdout}{done.stderr}"
        return done.stderr

    def start(self, *argv, **options):
        """Like run, but return a Popen at once. It is killed when the test ends."""
        self._background.append(subprocess.Popen(**self._process_arguments(argv, **options)))
        return self._background[-1]

    # Jobs

    def submit(self, *arguments, wrap=None, **options):
        """Run sbatch, with --wrap if `wrap` is given, and return the job's id as text."""
        wrapped = [] if wrap is None else [f"--wrap={wrap}"]
        return self.out("sbatch", "--parsable", *wrapped, *arguments, **options).partition(";")[0]

    def script(self, name, *lines):
        """Write an executable bash script in `work`, and return its path."""
        path = self.work / name
        path.write_text("\n".join(["#!/bin/bash", *lines, ""]))
        path.chmod(0o755)
        return path

    def gate(self, name="go"):
        """Shell code for a job that lasts until open_gate(name)."""
        return f"until [ -e '{self.work / name}' ]; do sleep 0.05; done"

    def open_gate(self, name="go"):
        (self.work / name).touch()

    def squeue(self, job, fields="%T"):
        """squeue's view of a job, ended or not, in a --format."""
        return self.out("squeue", "-h", "-t", "all", "-j", job, "-o", fields)

    def sacct(self, job, fields="State"):
        """sacct's view of a job without its steps; several fields come joined by '|'."""
        return self.out("sacct", "-nPX", "-j", job, "-o", fields)

    def wait_until(self, condition, what="a condition", timeout=PATIENCE_S):
        return wait_until(condition, what, timeout)

    def wait_for_state(self, job, *states):
        """Wait until the job, or every task of the array, is in one of the states."""
        def reached():
            seen = set(self.squeue(job).split())
            return seen and seen <= set(states)

        wait_until(reached, lambda: f"job {job} to be {states}; it is {self.squeue(job, '%T %r')}")

    def wait_for_end(self, job):
        """Wait until the job has ended in any way, and return its state."""
        wait_until(
            lambda: not self.run("squeue", "-h", "-j", job, check=False).stdout,
            lambda: f"job {job} to end; it is {self.squeue(job, '%T %r')}",
        )
        return self.squeue(job)

    def wait_for_recorded_end(self, job):
        """Wait until the job's shepherd has written its end, and return that file."""
        record = self.dir / f"spool/{job}.0.record"
        wait_until(lambda: any(record.read_bytes()[record.stat().st_size // 2:]), "the job's end")
        return record

    def wait_for_file(self, name):
        """Wait until a file in `work` ends with a whole line, and return its text."""
        path = self.work / name

        def whole():
            # Read once, since another task may empty the file to write it too.
            with contextlib.suppress(FileNotFoundError):
                return (text := path.read_text()).endswith("\n") and text

        return wait_until(whole, f"a line in {path}")

    def output(self, job):
        """Wait for the job's end, and return the text of its default output file."""
        self.wait_for_end(job)
        return (self.work / f"slurm-{job}.out").read_text()

    # Daemons

    def up(self, *arguments, **options):
        site = ["--site", self.site] if self.site else []
        return self.run("drover", "up", "--dir", self.dir, *site, *arguments, **options)

    def down(self, *arguments, **options):
        return self.run("drover", "down", "--dir", self.dir, *arguments, **options)

    def pid(self, daemon):
        """Of "controller" or "agent", which must be running."""
        path = self.dir / f"{daemon}.pid"
        assert is_locked(path), f"the {daemon} is not running"
        return int(path.read_text())

    def kill(self, *daemons, how=signal.SIGKILL):
        """End the daemons and wait until they are gone."""
        for pid in [self.pid(daemon) for daemon in daemons]:
            os.kill(pid, how)
        for daemon in daemons:
            wait_until(lambda: not is_locked(self.dir / f"{daemon}.pid"), f"the {daemon} to exit")

    def crash_and_restart(self, *daemons):
        self.kill(*daemons)
        self.up()

    @contextlib.contextmanager
    def stalled(self, daemon):
        """Keep a daemon stopped by SIGSTOP for the length of a `with` block."""
        pid = self.pid(daemon)
        os.kill(pid, signal.SIGSTOP)
        try:
            wait_until(lambda: process_state(pid) == "T", f"the {daemon} to stop")
            yield
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)

    def logs(self):
        return "".join(
            f"--- {path.name}\n{path.read_text(errors='replace')}"
            for path in sorted(self.dir.rglob("*.log"))
        )

    # The end

    def processes(self):
        """Pid to command line, for each process that this cluster or its commands started."""
        found = {}
        marker = f"{MARKER}={self.root}".encode()
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if marker in (entry / "environ").read_bytes().split(b"\0") or (
                    (entry / "cwd").readlink().is_relative_to(self.root)
                ):
                    words = (entry / "cmdline").read_text(errors="replace")
                    found[int(entry.name)] = words.replace("\0", " ")
        found.pop(os.getpid(), None)
        return found

    def close(self, patience_s=PATIENCE_S / 2):
        """Stop everything, and return what was wrong, as a list of texts."""
        problems = []
        for process in self._background:
            with process:
                process.kill()
        try:
            if any(is_locked(path) for path in self.dir.glob("*.pid")):
                self.down("--cancel-jobs")
            wait_until(lambda: not self.processes(), "the cluster's processes to end", patience_s)
        except (AssertionError, subprocess.TimeoutExpired) as error:
            problems.append(str(error))
        for pid, command in self.processes().items():
            problems.append(f"process {pid} was left behind: {command}")
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        reports = [path.read_text(errors="replace") for path in self._reports.iterdir()]
        return problems + [report for report in reports if not CUT_SHORT.fullmatch(report)]
