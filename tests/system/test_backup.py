"""Backups through the real restic."""

import fcntl
import json
import os
import secrets
import shutil
import stat

import pytest

from conftest import public_folder
from network import namespaces_work
from quick_restic import make_repository

pytestmark = pytest.mark.skipif(not shutil.which("restic"), reason="restic is not installed")

# mercury's table, with a quota and a purge period that a test can pass.
SITE = """\
cluster: mercury
nodes: [{{names: "n[1-2]", cpus: 2, memory: 1G}}]
filesystems:
  - name: home
    path: {top}/home/$USER
    type: nfs
    quota: {{user: 2M}}
    scan: none
    backup:
      repository: {top}/repository
      password_file: {top}/password
      retention: {{last: 2}}
      exclude: ["*.tmp"]
      schedule: every 30d
      verify: every 30d
  - name: scratch
    path: {top}/scratch/$USER
    type: nfs
    purge: {{after: 1s, notice: 0s, without_atime: true}}
"""
NETWORK_SITE = """\
cluster: net
nodes: [{names: "login[1-2]", role: login}, {names: "c[1-3]", cpus: 1, memory: 512M}]
filesystems:
  - name: home
    path: $root/home
    quota: {user: {files: 1}}
    scan: none
    backup:
      repository: $root/vault/repository
      password_file: $root/vault/password
      schedule: every 30d
      verify: every 30d
"""
LONG_AGO_NS = 1_500_000_000_123_456_789
ODD_NAME = os.fsdecode(b"caf\xe9 *[\n")


class Site:
    def __init__(self, top, cluster):
        self.top, self.cluster, self.home = top, cluster, top / "home"

    def fs(self, *arguments, **options):
        return self.cluster.out("drover", "fs", *arguments, **options)

    def refused(self, *arguments, **options):
        return self.cluster.refused("drover", "fs", *arguments, **options)

    def snapshots(self):
        return {path.name for path in (self.top / "repository/snapshots").iterdir()}


def make(path, user, content=None, mode=0o600):
    path.mkdir() if content is None else path.write_bytes(content)
    os.chown(path, user.uid, user.gid)
    path.chmod(mode | (0o700 if content is None else 0))
    return path


def age(folder):
    paths = [*folder.rglob("*"), folder]
    for path in paths:
        os.utime(path, ns=(LONG_AGO_NS - 7, LONG_AGO_NS), follow_symlinks=False)
    return paths


def facts(paths):
    found = {path: path.lstat() for path in paths}
    return {path: (s.st_mode, s.st_uid, s.st_gid, s.st_atime_ns, s.st_mtime_ns)
            for path, s in found.items()}


@pytest.fixture(scope="module")
def new_repository():
    """A folder with an empty repository and its password."""
    with public_folder() as folder:
        make_repository(folder / "repository", folder / "password")
        yield folder


@pytest.fixture
def site(make_cluster, users, new_repository):
    if not namespaces_work():
        pytest.skip("this machine cannot make mount namespaces")
    with public_folder() as top:
        for name in ("home", "scratch"):
            (top / name).mkdir(0o755)
            for user in users:
                make(top / name / user.name, user)
        made = Site(top, make_cluster(SITE.format(top=top)))
        for name in ("home", "scratch"):
            made.fs("init", name)
        shutil.copytree(new_repository, top, dirs_exist_ok=True)
        yield made


def test_users_list_and_restore_their_own_files_and_no_others(site, users):
    ada, bob = users
    own = site.home / ada.name
    work = make(own / "work", ada, mode=0o750)
    contents = {"data": os.urandom(700_000), "empty": b"", ODD_NAME: b"odd", "café": b"utf-8",
                "n" * 255: b"long"}
    for name, content in contents.items():
        make(work / name, ada, content, 0o4751 if name == "data" else 0o444)
    make(work / "inner", ada, mode=0o2755)
    (work / "link").symlink_to("/etc/shadow")
    os.lchown(work / "link", ada.uid, ada.gid)
    os.mkfifo(work / "fifo")
    make(work / "bobs", bob, b"secret")
    make(work / "junk.tmp", ada, b"junk")
    make(site.home / bob.name / "diary", bob, b"secret")
    make(site.home / bob.name / "gift", ada, b"given away")
    paths = age(work)
    before = facts(paths)
    site.fs("backup", "home")
    assert facts(paths) == before

    rows = json.loads(site.fs("backups", site.home, "--json", user=ada))
    assert {row["path"].rpartition("/")[2] for row in rows if "caf" not in row["path"]} == {
        ada.name, "work", "data", "empty", "n" * 255, "inner", "link"}
    for path in (site.home / bob.name / "diary", work / "bobs"):
        assert "no backup has anything of yours" in site.refused(
            "recover", path, "--to", own / "loot", user=ada)
    assert not list((own / "loot").iterdir())

    shutil.rmtree(work)
    assert "Restored 6 files" in site.fs("recover", "work", user=ada, cwd=own)
    kept = [path for path in paths if path.name not in ("fifo", "bobs", "junk.tmp")]
    assert facts(kept) == {path: before[path] for path in kept}
    assert set(work.iterdir()) == set(kept) - {work}
    assert {name: (work / name).read_bytes() for name in contents} == contents
    assert os.readlink(work / "link") == "/etc/shadow"

    (work / "data").write_bytes(b"newer")
    assert "--overwrite" in site.refused("recover", work / "data", user=ada)
    assert (work / "data").read_bytes() == b"newer"
    site.fs("recover", work / "data", "--overwrite", "--from", rows[0]["backup"], user=ada)
    assert (work / "data").read_bytes() == contents["data"]
    site.fs("recover", work / "link", "--to", own / "copy", user=ada)
    assert [os.readlink(path) for path in (own / "copy").iterdir()] == ["/etc/shadow"]
    assert "no such backup" in site.refused("backups", work, "--from", "2001-01-01", user=ada)
    assert "--from takes" in site.refused("backups", work, "--from", "2031-02-30", user=ada)

    password = site.top / "password"
    assert "only root" in site.refused("backup", "home", user=ada)
    password.chmod(0o640)
    assert "mode 600" in site.refused("backup", "home")
    assert str(password) not in site.refused("backups", work, user=ada)
    assert "mode 600" in site.cluster.logs() and password.read_text() not in site.cluster.logs()


def test_good_backups_outlast_a_missing_source_an_emptied_one_and_damage(site, users):
    ada = users[0]
    own = site.home / ada.name
    files = [make(own / str(number), ada, os.urandom(1000)) for number in range(3)]
    content = files[0].read_bytes()
    spy = site.top / "spy/restic"
    spy.parent.mkdir()
    (site.home / "out").symlink_to(site.top / "spy")
    spy.write_text(f'#!/bin/sh\n{{ echo "$@"; env; }} >>{spy}.log\n'
                   f'case "$*" in *--with-atime*) touch {site.home}/out/followed;; esac 2>&-\n'
                   f'exec {shutil.which("restic")} "$@"\n')
    spy.chmod(0o755)
    site.fs("backup", "home", env={"PATH": spy.parent, "MARKER": "planted"})
    seen = spy.with_suffix(".log").read_text()
    assert "forget" in seen and "planted" not in seen
    assert (site.top / "password").read_text() not in seen
    good = site.snapshots()
    (site.home / "out").unlink()
    has_nosymfollow = tuple(map(int, os.uname().release.split(".")[:2])) >= (5, 10)
    assert not (has_nosymfollow and (site.top / "spy/followed").exists())

    site.home.rename(site.top / "away")
    site.home.mkdir()
    assert "is not marked" in site.refused("backup", "home")
    shutil.copytree(site.top / "away/.drover", site.home / ".drover")
    assert "another cluster, name or folder" in site.refused("backup", "home")
    shutil.rmtree(site.home)
    (site.top / "away").rename(site.home)
    with open(site.home / ".drover/backup.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another backup" in site.refused("backup", "home")
    assert site.snapshots() == good

    for path in files:
        path.unlink()
    for _ in range(2):
        assert "no older backup was removed: it has 0 files" in site.refused("backup", "home")
    assert len(site.snapshots()) == 3
    site.fs("recover", files[0], user=ada)
    assert files[0].read_bytes() == content

    packs = {path: path.read_bytes() for path in (site.top / "repository/data").glob("*/*")}
    largest = max(packs, key=lambda path: len(packs[path]))
    largest.write_bytes(bytes([packs[largest][0] ^ 1]) + packs[largest][1:])
    assert "failed their verification" in site.refused("backup", "home", "--verify")
    largest.write_bytes(packs[largest])
    assert "last verification did not pass" in site.refused("backup", "home")
    assert good < site.snapshots()
    site.fs("backup", "home", "--verify")
    site.fs("backup", "home")
    assert len(site.snapshots()) == 2 and not good & site.snapshots()
    versions = json.loads(site.fs("backups", own, "--versions", "--json", user=ada))
    assert [(row["files"], row["bytes"]) for row in versions] == [(1, 1000)] * 2


def test_a_second_init_changes_nothing_and_leaves_no_useless_password(site):
    password = site.top / "password"
    secret = password.read_text()
    assert "'home' has a repository already" in site.refused("backup", "home", "--init")
    assert password.read_text() == secret
    password.unlink()
    done = site.cluster.run("drover", "fs", "backup", "home", "--init", check=False)
    assert done.returncode == 1 and f"copy its password file to {password}" in done.stderr
    assert not done.stdout and not password.exists()


def test_a_repository_with_a_password_is_named_in_a_private_file(site):
    named, secret = site.top / "named", secrets.token_hex()
    text = site.cluster.site.read_text()

    def declare(repository):
        site.cluster.site.write_text(text.replace(f"{site.top}/repository", repository))
        return site.cluster.run("drover", "reload", site.cluster.site, check=False).stderr

    complaint = declare(f"rest:https://me:{secret}@backups.invalid/")
    assert "give file:PATH" in complaint and secret not in complaint
    assert declare(f"file:{named}") == ""
    named.write_text(f"\ufeff{site.top}/repository \r\n")
    named.chmod(0o644)
    assert "mode 600" in site.refused("backup", "home", "--verify")
    named.chmod(0o600)
    assert "found no damage" in site.fs("backup", "home", "--verify")


def test_mercurys_quota_purge_and_backup_follow_its_table(site, users):
    ada, cluster = users[0], site.cluster
    home, scratch = site.home / ada.name, site.top / "scratch" / ada.name
    fill = f"head -c 3M /dev/urandom | tee {scratch}/result >{home}/result"
    cluster.run("drover", "wait", cluster.submit(wrap=fill, user=ada))
    content = (home / "result").read_bytes()
    for name in ("home", "scratch"):
        site.fs("count", name)
    waiting = cluster.submit("-D", home, wrap="true", user=ada)
    cluster.run("drover", "wait", cluster.submit("--filesystem=scratch", wrap="true", user=ada))
    assert cluster.squeue(waiting, "%r") == "FileSystemQuota"

    site.fs("backup", "home")
    assert "has no 'backup'" in site.refused("backup", "scratch")
    assert "not on a file system that is backed up" in site.refused("recover", scratch, user=ada)
    assert "has no 'purge'" in site.refused("purge", "home")
    cluster.wait_until(lambda: site.fs("purge", "scratch") and not (scratch / "result").exists())
    site.fs("count", "scratch")
    rows = json.loads(cluster.out("drover", "quota", "scratch", "--json", user=ada))
    assert not rows[0]["bytes"], "quarantine does not count"

    (home / "result").unlink()
    cluster.run("drover", "quota", "--recount", user=ada)
    cluster.run("drover", "wait", waiting)
    site.fs("recover", home / "result", user=ada)
    site.fs("restore", scratch / "result", user=ada)
    assert (home / "result").read_bytes() == (scratch / "result").read_bytes() == content


def test_a_private_cluster_keeps_older_backups_when_a_file_cannot_be_read(make_cluster, users):
    ada = users[0]
    with public_folder() as top:
        os.chown(top, ada.uid, ada.gid)
        home = make(top / "home", ada)
        site = Site(top, make_cluster(SITE.format(top=top), owner=ada))
        if site.cluster.run("unshare", "--map-root-user", "--mount", "true", check=False).stderr:
            pytest.skip("this machine lets users make no namespaces")
        site.fs("init", "home")
        assert "--init" in site.refused("backup", "home")
        site.fs("backup", "home", "--init")
        assert stat.S_IMODE((top / "password").stat().st_mode) == 0o600
        make(home / "open", ada, b"kept")
        make(home / "closed", ada, b"unread", mode=0)
        message = site.refused("backup", "home")
        assert f"left out {home}/closed" in message and "no older backup was removed" in message
        assert len(site.snapshots()) == 1


def test_a_login_node_restores_and_recounts_and_a_compute_node_does_not(bare_network,
                                                                        new_repository):
    network, ada = bare_network, bare_network.users[0]
    login, home = network["login1"], network.root / "home"
    shutil.copytree(new_repository, network.root / "vault")
    home.mkdir(0o755)
    own = make(home / ada.name, ada)
    for name in "12":
        make(own / name, ada, name.encode())
    network.init()
    network.join("login1", "c1")
    for command in ("init", "count", "backup"):
        login.run("drover", "fs", command, "home")
    (own / "1").unlink()
    [row] = json.loads(login.out("drover", "quota", "--recount", "--json", user=ada))
    assert (row["files"], row["state"]) == (1, "ok")
    login.run("drover", "fs", "recover", own / "1", user=ada)
    assert (own / "1").read_text() == "1"
    assert "Use a login node" in login.refused(
        "srun", "--mem=200M", login.bin / "drover", "fs", "recover", own / "1", user=ada)
