"""Fixtures of the system tests, which run the programs in $DROVER_BIN (default build/bin)."""

import contextlib
import ctypes
import fcntl
import grp
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from browser import Browser, what_browser_lacks
from harness import REPOSITORY, TWO_NODES, Cluster, User
from network import COMPUTES, LOGINS, SITE, Network, namespaces_work
from portal import start_portal
from purging import RULE, Scratch
from rest import World
from terminal import Terminal

SHOWN_LOG_CHARACTERS = 6000
CLONE_NEWNS = 0x20000


@contextlib.contextmanager
def public_folder():
    """Unlike tmp_path, other users can reach it, and it is short enough to hold a socket."""
    with tempfile.TemporaryDirectory(prefix="drover-test-") as name:
        os.chmod(name, 0o755)
        yield Path(name).resolve()


def pytest_configure():
    """A shell's & and nohup leave these ignored, and commands would inherit that."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session", autouse=True)
def no_profile_for_root():
    """PBS jobs log in, and root's profile may do anything. Only the tests' own mounts change."""
    if os.geteuid() != 0 or ctypes.CDLL(None).unshare(CLONE_NEWNS) != 0:
        return
    subprocess.run(["mount", "--make-rslave", "/"], check=True)
    for name in (".bash_profile", ".bash_login", ".profile", ".bashrc"):
        if (profile := Path("~root").expanduser() / name).is_file():
            subprocess.run(["mount", "--bind", os.devnull, profile], check=True)


@pytest.fixture(scope="session")
def programs():
    """A folder with a copy of the built programs, which every user can run."""
    built = Path(os.environ.get("DROVER_BIN", REPOSITORY / "build/bin"))
    if not (built / "drover").exists():
        pytest.fail(f"{built} has no drover: run scripts/build, or set DROVER_BIN", pytrace=False)
    with public_folder() as folder:
        shutil.copytree(built, folder, symlinks=True, dirs_exist_ok=True)
        for path in (folder, *folder.iterdir()):
            path.chmod(0o755)
        yield folder


@pytest.fixture
def make_cluster(programs):
    """make_cluster(site=TWO_NODES, owner=None, start=True); see Cluster for the first two.

    The test fails if a cluster leaves a process behind or a sanitizer reports anything.
    """
    problems = []

    def close(cluster):
        problems.extend(cluster.close())
        print(cluster.logs()[-SHOWN_LOG_CHARACTERS:])

    def make(site=TWO_NODES, owner=None, start=True):
        cluster = Cluster(cleanup.enter_context(public_folder()), programs, site, owner)
        cleanup.callback(close, cluster)
        if start:
            cluster.up()
        return cluster

    with contextlib.ExitStack() as cleanup:
        yield make
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)


@pytest.fixture
def cluster(make_cluster):
    """A fresh, running cluster on examples/sites/two-nodes.yaml."""
    return make_cluster()


@contextlib.contextmanager
def open_cluster(programs, site=TWO_NODES, owner=None):
    """A Cluster that is not started, for a fixture that a module's tests share."""
    with public_folder() as root:
        cluster = Cluster(root, programs, site, owner)
        try:
            yield cluster
        finally:
            problems = cluster.close()
            print(cluster.logs()[-SHOWN_LOG_CHARACTERS:])
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)


@contextlib.contextmanager
def open_portal(programs, site=TWO_NODES, owner=None):
    """The same for a Portal, whose `cluster` is running."""
    with open_cluster(programs, site, owner) as cluster:
        yield start_portal(cluster)


@pytest.fixture(scope="module")
def portal(request, programs):
    """One such, which calls as the cluster's owner. Its site is the module's PORTAL_SITE."""
    with open_portal(programs, getattr(request.module, "PORTAL_SITE", TWO_NODES)) as made:
        yield made


def preloadable(programs, name):
    """programs/NAME.c, built for LD_PRELOAD."""
    library = programs / f"{name}.so"
    source = Path(__file__).parent / f"programs/{name}.c"
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)
    library.chmod(0o755)
    return library


@pytest.fixture(scope="session")
def meddle(programs):
    return preloadable(programs, "meddle")


@pytest.fixture
def make_scratch(make_cluster, meddle):
    """make_scratch(rule=RULE, owner=None): a running cluster, and its marked file system."""
    def make(rule=RULE, owner=None):
        scratch = Scratch(make_cluster(site=None, owner=owner, start=False), meddle)
        if os.statvfs(scratch.top).f_flag & os.ST_NOATIME:
            pytest.skip("the temporary folder is mounted with noatime")
        scratch.declare(rule)
        scratch.fs("init", "scratch")
        return scratch

    return make


@pytest.fixture
def terminal():
    with contextlib.closing(Terminal()) as made:
        yield made


@pytest.fixture(scope="module")
def browser():
    """A Chromium that a module's tests share. Each scenario starts with no cookies."""
    if lacking := what_browser_lacks():
        pytest.skip(f"browser tests need {lacking}")
    with contextlib.closing(Browser()) as made:
        yield made


@pytest.fixture(scope="session")
def users(three_users):
    """Two temporary Users, who share one supplementary group."""
    return three_users[:2]


@pytest.fixture(scope="session")
def three_users():
    """Those two, and a stranger to them."""
    with temporary_users("ab", "c") as made:
        yield made


@pytest.fixture(scope="module")
def world(programs):
    """A portal with a caller in every role, which a module's tests share; see rest.py."""
    with temporary_users("ab", "cde") as people, public_folder() as top:
        with open_portal(programs, World.lay_out(top, people)) as made:
            yield World(made, top, people)


@contextlib.contextmanager
def turn_at_accounts():
    """useradd and its kin wait only a few seconds for each other."""
    folder = os.open("/etc", os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def unused_group_name():
    taken = {group.gr_name[:6] for group in grp.getgrall()}
    return secrets.choice(sorted({f"dt{number:04x}" for number in range(1 << 16)} - taken))


@contextlib.contextmanager
def temporary_users(friends, strangers):
    """A User for each letter. Those of one argument share a supplementary group."""
    if os.geteuid() != 0:
        pytest.skip("making temporary users needs root")

    def administer(tool, *arguments):
        subprocess.run([f"/usr/sbin/{tool}", *arguments], check=True)

    def remove(*words):
        with turn_at_accounts():
            administer(*words)

    def add_user(name, group):
        home = homes / name
        administer("useradd", "-m", "-U", "-l", "-d", home, "-s", "/bin/bash", "-G", group, name)
        cleanup.callback(remove, "userdel", "--force", name)
        entry = pwd.getpwnam(name)
        return User(name, entry.pw_uid, entry.pw_gid, group, grp.getgrnam(group).gr_gid, home)

    with public_folder() as homes, contextlib.ExitStack() as cleanup:
        with turn_at_accounts():
            group = unused_group_name()
            other = f"{group}x"
            for name in (group, other):
                administer("groupadd", name)
                cleanup.callback(remove, "groupdel", name)
            made = [add_user(group + letter, group if letter in friends else other)
                    for letter in friends + strangers]
        yield made


@contextlib.contextmanager
def open_network(programs, users, site, kind=Network):
    if not namespaces_work():
        pytest.skip("this machine cannot make network, host-name and mount namespaces")
    with public_folder() as root:
        network = kind(root, programs, users, site)
        try:
            network.plug_in()
            yield network
        finally:
            problems = network.close()
            print(network.logs(SHOWN_LOG_CHARACTERS // 3))
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)


@pytest.fixture(scope="module")
def network(request, programs, three_users):
    """A running Network, which a module's tests share. Its site is the module's NETWORK_SITE."""
    site = getattr(request.module, "NETWORK_SITE", SITE)
    with open_network(programs, three_users, site) as made:
        made.init()
        made.join(*LOGINS, *COMPUTES)
        yield made


@pytest.fixture
def bare_network(request, programs, three_users):
    """The same machines for one test, before Drover is set up on them.

    A module's NETWORK_KIND is a subclass of Network.
    """
    site = getattr(request.module, "NETWORK_SITE", SITE)
    kind = getattr(request.module, "NETWORK_KIND", Network)
    with open_network(programs, three_users, site, kind) as made:
        yield made
