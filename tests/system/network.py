"""A cluster of several machines, each in its own network, host-name and mount namespaces.

It is set up by the real `drover init`, `token` and `join`. The machines share the file system, as
a cluster shares /home, but each has its own folder for Drover and its own /var/tmp. Their bridge is
in a namespace too, so the host's network is never touched.
"""

import contextlib
import ctypes
import os
import signal
import socket
import string
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import PATIENCE_S, Cluster, is_locked, wait_until

CLONE_NEWNET = 0x40000000
SERVICE_USER = "nobody"
LOGINS = ("login1", "login2")
COMPUTES = ("c1", "c2", "c3")
ADDRESSES = {name: f"10.78.0.{n}" for n, name in enumerate(("head", *LOGINS, *COMPUTES), 1)}
SITE = """\
cluster: net
nodes:
  - {names: "login[1-2]", role: login}
  - {names: "c[1-3]", cpus: $cpus, memory: 512M}
"""


def namespaces_work():
    return subprocess.run(["unshare", "-num", "true"], capture_output=True).returncode == 0


class Namespaces:
    """They last as long as a process that reads a pipe of ours, and so never outlive the tests."""

    def __init__(self):
        self._holder = subprocess.Popen(
            ["unshare", "--net", "--uts", "--mount", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/",
        )
        assert self._holder.stdout.readline(), "cannot make namespaces"
        self.pid = self._holder.pid
        self.enter = ["nsenter", f"--target={self.pid}", "--net", "--uts", "--mount"]

    def shell(self, code):
        env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
        subprocess.run([*self.enter, "sh", "-ec", code], check=True, env=env)

    def socket(self):
        """A socket stays in the network that it was made in, so a thread goes there to make it."""
        def make():
            with open(f"/proc/{self.pid}/ns/net") as namespace:
                assert ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET) == 0
            return socket.socket()

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(make).result()

    def close(self):
        self._holder.communicate()


class Machine(Cluster):
    """Has all of Cluster's methods, which then run on this machine: as root, or as user=User."""

    def __init__(self, network, name, address):
        vars(self).update(vars(network.shared))
        self.name, self.address, self._switch = name, address, network.switch
        self.dir = self.root / name
        self.socket = self.dir / "socket"
        self.site = None
        self.env = self.env | {"DROVER_SOCKET": str(self.socket)}
        self.var_tmp = self.root / f"{name}-tmp"
        self.var_tmp.mkdir()
        self.var_tmp.chmod(0o1777)
        self.namespaces = Namespaces()

    def plug_in(self):
        self._switch.shell(
            f"ip link add name {self.name} type veth peer name eth0 netns {self.namespaces.pid}\n"
            f"ip link set dev {self.name} master bridge0 up"
        )
        self.namespaces.shell(
            f"echo {self.name} >/proc/sys/kernel/hostname\n"
            f"mount --bind {self.root}/hosts /etc/hosts\n"
            f"mount --bind {self.var_tmp} /var/tmp\n"
            f"ip link set lo up; ip addr add {self.address}/24 dev eth0; ip link set eth0 up"
        )

    def _process_arguments(self, argv, **options):
        arguments = super()._process_arguments(argv, **options)
        become = []
        if "user" in arguments:
            groups = ",".join(map(str, arguments.pop("extra_groups")))
            become = ["setpriv", f"--reuid={arguments.pop('user')}",
                      f"--regid={arguments.pop('group')}", f"--groups={groups}"]
        move = ["env", f"--chdir={arguments['cwd']}"]
        return arguments | {"args": [*self.namespaces.enter, *become, *move, *arguments["args"]]}

    def connect(self, other, port):
        """A TCP connection from this machine to another."""
        connection = self.namespaces.socket()
        connection.settimeout(PATIENCE_S)
        connection.connect((other.address, port))
        return connection

    def cut(self):
        """Lose all its packets from now on, without a word to either end."""
        self._switch.shell(f"ip link set dev {self.name} nomaster")

    def mend(self):
        self._switch.shell(f"ip link set dev {self.name} master bridge0")

    @contextlib.contextmanager
    def cut_off(self):
        self.cut()
        try:
            yield
        finally:
            self.mend()

    def kill_agent(self, how=signal.SIGKILL):
        self.kill("agent", how=how)

    def restart_agent(self, how=signal.SIGKILL):
        """Kill it unless it is dead already, start it, and wait until it has the controller."""
        if is_locked(self.dir / "agent.pid"):
            self.kill_agent(how)
        self.up()
        self.wait_for_link()

    def is_linked(self):
        return self.run("scontrol", "ping", check=False).returncode == 0

    def wait_for_link(self):
        wait_until(self.is_linked, f"{self.name} to reach the controller")


class Network:
    """`head`, `logins` and `computes` are Machines, as is network["c1"]. `users` are three Users.

    `site` is the text of the site file, in which $a, $b and $c are the users, $group is the group
    that the first two share, $cpus suits this host, and $root is a folder for the test's files.
    """

    OTHERS = ()  # the names of more machines

    def __init__(self, root, programs, users, site=SITE):
        self.users = users
        values = dict(zip("abc", (user.name for user in users)), group=users[0].extra_group)
        values |= {"cpus": min(2, len(os.sched_getaffinity(0))), "root": root}
        self.shared = Cluster(root, programs, string.Template(site).safe_substitute(values))
        self.root, self.work, self.site = root, self.shared.work, self.shared.site
        addresses = ADDRESSES | {name: f"10.78.0.{n}" for n, name in enumerate(self.OTHERS, 100)}
        lines = [f"{address} {name}\n" for name, address in addresses.items()]
        (root / "hosts").write_text("".join(["127.0.0.1 localhost\n", *lines]))
        (root / "hosts").chmod(0o644)
        self.switch = Namespaces()
        self.machines = {name: Machine(self, name, address) for name, address in addresses.items()}
        self.head = self["head"]
        self.logins = [self[name] for name in LOGINS]
        self.computes = [self[name] for name in COMPUTES]

    def __getitem__(self, name):
        return self.machines[name]

    def plug_in(self):
        self.switch.shell("ip link add bridge0 type bridge; ip link set bridge0 up")
        for machine in self.machines.values():
            machine.plug_in()

    def init(self, *options):
        self.head.run("drover", "init", "--dir", self.head.dir, "--site", self.site,
                      "--user", SERVICE_USER, *options)

    def token(self, name, *options):
        return self.head.out("drover", "token", name, *options)

    def join(self, *names):
        for name in names:
            self[name].run("drover", "join", "--dir", self[name].dir, input=self.token(name))

    def logs(self, characters):
        return "".join(f"=== {name}\n{machine.logs()[-characters:]}"
                       for name, machine in self.machines.items())

    def close(self):
        """Stop everything, and return what was wrong, as a list of texts."""
        problems = []
        for process in self.shared._background:
            process.kill()
        for stop in (self._end_jobs, *(machine.down for machine in self.machines.values())):
            try:
                stop()
            except (AssertionError, subprocess.SubprocessError) as error:
                problems.append(str(error))
        self.stop_others()
        problems += self.shared.close()
        for namespaces in (self.switch, *(each.namespaces for each in self.machines.values())):
            namespaces.close()
        return problems

    def stop_others(self):
        """Whatever else a subclass runs on the machines."""

    def _end_jobs(self):
        if not (self.head.dir / "authority").exists():
            return
        self.head.up()
        if not self.head.out("squeue", "-h"):
            return
        for machine in self.computes:
            machine.mend()
            if (machine.dir / "credentials").exists():
                machine.up()
        self.head.down("--cancel-jobs")
