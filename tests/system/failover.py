"""A private PostgreSQL, and a Network with two heads that share it, with the faults to try on them.

bench/failover uses these too.
"""

import contextlib
import importlib.machinery
import importlib.util
import os
import pwd
import secrets
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

from harness import REPOSITORY, wait_until
from network import SERVICE_USER, Network

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
SITE = """\
cluster: net
store: postgresql://drover@db/postgres?passfile=$root/postgres/passfile
nodes:
  - {names: "login1,head2", role: login}
  - {names: "c[1-2]", cpus: $cpus, memory: 512M}
"""


class Postgres:
    """On a socket in its folder; on a Machine, also on TCP, where it wants a password.

    Drover's user owns the database, and has no other privilege.
    """

    def __init__(self, folder, machine=None, syncs=False, replica_of=None):
        self.folder, self._machine, self._syncs, self._server = folder, machine, syncs, None
        self.url = f"postgresql:///postgres?user=drover&host={folder}"
        self.password = secrets.token_hex(12)
        self._user = pwd.getpwnam(SERVICE_USER) if os.geteuid() == 0 else pwd.getpwuid(os.getuid())
        folder.mkdir()
        (folder / "passfile").write_text(f"*:*:*:drover:{self.password}\n")
        (folder / "passfile").chmod(0o600)
        for path in (folder, folder / "passfile"):
            os.chown(path, self._user.pw_uid, -1)
        if replica_of:
            assert self._spawn("pg_basebackup", "-NR", "-cfast", "-Uadmin", "-Ddata",
                               "-h", replica_of.folder).wait() == 0
        else:
            assert self._spawn("initdb", "-N", "-Uadmin", "-Ddata").wait() == 0
        (folder / "data/pg_hba.conf").write_text(
            "local all,replication all trust\nhost all all all scram-sha-256\n")
        if syncs:
            os.sync()
        self.start()
        if not replica_of:
            self.sql(f"CREATE ROLE drover LOGIN PASSWORD '{self.password}';"
                     "ALTER DATABASE postgres OWNER TO drover", user="admin")

    def _spawn(self, program, *arguments):
        enter = self._machine.namespaces.enter if self._machine else []
        become = [f"--reuid={self._user.pw_uid}", f"--regid={self._user.pw_gid}", "--clear-groups"]
        argv = [*enter, "setpriv", *(become if os.geteuid() == 0 else []), "--pdeathsig=QUIT",
                "env", f"--chdir={self.folder}", PROGRAMS / program, *arguments]
        with open(self.folder / "log", "a") as log:
            return subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                    env={"PATH": "/usr/bin:/bin"})

    def start(self):
        address = self._machine.address if self._machine else ""
        self._server = self._spawn("postgres", "-Ddata", "-k", self.folder, "-h", address,
                                   f"--fsync={self._syncs}")
        wait_until(lambda: self._spawn("pg_isready", "-d", self.url).wait() == 0, "PostgreSQL")

    def stop(self, how=signal.SIGQUIT):
        """SIGQUIT is a crash, after which it must recover; SIGINT is a clean stop."""
        self._server.send_signal(how)
        self._server.wait()

    def is_running(self):
        return self._server.poll() is None

    def sql(self, statement, user="drover"):
        argv = [PROGRAMS / "psql", "-XAtq", "-h", self.folder, "-U", user, "-d", "postgres"]
        return subprocess.run([*argv, "-c", statement], check=True, capture_output=True,
                              text=True, env={}).stdout.strip()

    @contextlib.contextmanager
    def holding_new_jobs(self):
        """A commit that adds a job waits in the database until the block ends, and is then made.

        The block is given a function that waits for one.
        """
        self.sql("CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN"
                 " WHILE NOT EXISTS (SELECT FROM go) LOOP PERFORM pg_sleep(0.01); END LOOP;"
                 " RETURN NULL; END'; CREATE TABLE go (); CREATE TRIGGER linger AFTER INSERT"
                 " ON jobs FOR EACH ROW EXECUTE FUNCTION linger()")
        sleeping = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        try:
            yield lambda: wait_until(lambda: self.sql(sleeping), "a commit to begin")
        finally:
            self.sql("INSERT INTO go DEFAULT VALUES")
            self.sql("DROP FUNCTION linger CASCADE")
            self.sql("DROP TABLE go")


class Failover(Network):
    """`heads` are head and head2, of which the second is a login node too."""

    OTHERS = ("head2", "db")

    def __init__(self, root, programs, users, site=SITE):
        self.postgres = None
        super().__init__(root, programs, users, site)
        self.heads = [self.head, self["head2"]]
        self.login = self["login1"]

    def set_up(self, syncs=False):
        self.postgres = Postgres(self.root / "postgres", self["db"], syncs)
        self.init()
        self.join("login1", "c1", "c2")
        self["head2"].run("drover", "init", "--dir", self["head2"].dir, "--site", self.site,
                          "--user", SERVICE_USER)
        self.join("head2")
        for name in ("login1", "c1", "c2", "head2"):
            known = self[name].dir / "credentials/controller"
            wait_until(lambda: known.read_text() == "head head2\n", f"{name} to know both heads")

    def leader(self, seen_from=None):
        """Waits until there is one."""
        def named():
            words = (seen_from or self.login).run("scontrol", "ping", check=False).stdout.split()
            return words[3:5] == ["is", "UP"] and self[words[2]]

        return wait_until(named, "a leader")

    def standby(self):
        leader = self.leader()
        return next(head for head in self.heads if head is not leader)

    def hand_over_to(self, head):
        while (leader := self.leader()) is not head:
            leader.kill("controller", how=signal.SIGTERM)
            self.leader()
            leader.up()

    def _time_a_submission(self, began):
        self.login.submit("--output=/dev/null", wrap="true")
        return time.monotonic() - began

    # Each fault is mended before it returns. It gives the seconds until a job was next accepted.

    def kill_leader(self):
        leader, began = self.leader(), time.monotonic()
        leader.kill("controller")
        took = self._time_a_submission(began)
        leader.up()
        return took

    def pause_leader(self):
        leader, began = self.leader(), time.monotonic()
        with leader.stalled("controller"):
            return self._time_a_submission(began)

    def cut_off_leader(self):
        leader, began = self.leader(), time.monotonic()
        with leader.cut_off():
            return self._time_a_submission(began)

    def restart_postgres(self):
        """Timed from when it has recovered."""
        self.postgres.stop()
        self.postgres.start()
        return self._time_a_submission(time.monotonic())

    FAULTS = (kill_leader, pause_leader, cut_off_leader, restart_postgres)

    def crashtest(self, fault, rounds, rate):
        """Runs bench/crashtest on the login node, with the fault in place of its own kill.

        It prints its counts. Gives its exit status, and the seconds that each fault cost.
        """
        loader = importlib.machinery.SourceFileLoader("crash", str(REPOSITORY / "bench/crashtest"))
        module = importlib.util.module_from_spec(importlib.util.spec_from_loader("crash", loader))
        sys.modules["crash"] = module
        loader.exec_module(module)
        outages = []
        module.crash_and_restart = lambda _: outages.append(fault(self))
        options = module.Options("", "", rounds, seed=1, rate=rate, submitters=2, max_jobs=2000,
                                 timeout=120, signal=fault.__name__, dir=self.work)
        self.leader()
        with mock.patch.dict(os.environ, self.login.env, clear=True):
            return module.run(options), outages

    def stop_others(self):
        if self.postgres:
            self.postgres.stop()
