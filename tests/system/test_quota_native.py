"""File systems' own quotas: a real MooseFS, and stand-ins that print what the tools of Lustre, GPFS
and WEKA do. ext4 and XFS are in tests/guest."""

import contextlib
import json
import os
import shutil
import subprocess

import pytest

from conftest import public_folder
from harness import wait_until
from network import namespaces_work

SITE = """\
nodes: [{{names: n1, cpus: 2, memory: 1G}}]
filesystems: [{{name: data, path: {top}/data/$USER, type: {kind}, scan: none, quota: {quota}}}]
"""
RULES = ("{user: {bytes: 4M, soft_bytes: 2M, files: 100}, grace: 1h,"
         " projects: [{name: genome, path: genome, id: 42, bytes: 8M}]}")
MASTER = "10.77.0.1"
MOOSEFS = f"""\
ip link set lo up
ip address add {MASTER}/32 dev lo
mkdir master chunks disk
printf 'MFSM NEW' >master/metadata.mfs
echo '* / rw,alldirs,admin,maproot=0:0' >exports
echo "$PWD/disk" >disks
both='WORKING_USER=root\\nWORKING_GROUP=root\\nNICE_LEVEL=0\\nDATA_PATH=%s\\n'
printf "${{both}}EXPORTS_FILENAME=%s\\n" "$PWD/master" "$PWD/exports" >master.cfg
printf "${{both}}HDD_CONF_FILENAME=%s\\nMASTER_HOST={MASTER}\\nHDD_LEAVE_SPACE_DEFAULT=16MiB\\n" \\
    "$PWD/chunks" "$PWD/disks" >chunks.cfg
mfsmaster -f -c master.cfg &
until ss -ltn | grep -q :9421; do sleep 0.1; done
mfschunkserver -f -c chunks.cfg &
mfsmount data -f -H {MASTER} -o mfsnice=0 &
wait
"""


@pytest.fixture
def top(users):
    with public_folder() as folder:
        for name in ("data", "tools"):
            (folder / name).mkdir(0o755)
        yield folder


def spaces(cluster, user):
    return {row["name"]: row for row in json.loads(
        cluster.out("drover", "quota", "--json", user=user))}


@contextlib.contextmanager
def moosefs(top):
    """Gives the words that run a command where it is mounted. All ends with its first process."""
    with open(top / "moosefs.log", "w") as log:
        first = subprocess.Popen(
            ["unshare", "--net", "--mount", "--pid", "--kill-child", "sh", "-ec", MOOSEFS],
            cwd=top, stdout=log, stderr=log, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
    try:
        def is_mounted():
            assert first.poll() is None, (top / "moosefs.log").read_text()
            with open(f"/proc/{first.pid}/mounts") as mounts:
                return f"{top}/data fuse" in mounts.read()
        wait_until(is_mounted, "MooseFS's mount")
        yield ["nsenter", f"--target={first.pid}", "--net", "--mount"]
    finally:
        first.kill()
        first.wait()


def test_moosefs_enforces_what_the_site_file_says(top, users, make_cluster):
    if not (shutil.which("mfssetquota") and os.access("/dev/fuse", os.W_OK) and namespaces_work()):
        pytest.skip("this needs MooseFS, FUSE and namespaces")
    ada, data = users[0], top / "data"
    rules = "{user: {soft_bytes: 1M, bytes: 64M, files: 4}, grace: 1h}"
    cluster = make_cluster(SITE.format(top=top, kind="moosefs", quota=rules))
    with moosefs(top) as enter:
        def shell(code, name="root", check=True):
            return cluster.run(*enter, "runuser", "-u", name, "--", "sh", "-ec",
                               f"cd {data}; {code}", check=check)

        def count():
            cluster.run(*enter, cluster.bin / "drover", "fs", "count", "data")

        shell(f"chmod 755 .; mfssetgoal 1 .; install -d -o {ada.name} {ada.name}")
        cluster.run(*enter, cluster.bin / "drover", "fs", "init", "data")
        count()
        assert "3600 seconds" in shell(f"mfsgetquota {ada.name}").stdout
        shell(f"head -c 2M /dev/zero >{ada.name}/1", ada.name)
        count()
        row = spaces(cluster, ada)[ada.name]
        assert (row["bytes"], row["files"], row["state"]) == (2 << 20, 1, "in grace")
        refusal = shell(f"for i in 2 3 4 5; do touch {ada.name}/$i; done", ada.name, check=False)
        assert "quota exceeded" in refusal.stderr
        count()
        row = spaces(cluster, ada)[ada.name]
        assert (row["files"], row["state"], row["holds_jobs"]) == (4, "over limit", False)
        job = cluster.run("sbatch", "--parsable", "--filesystem=data", "--wrap=true", user=ada)
        assert "has 4 files on data" in job.stderr
        cluster.run("drover", "wait", job.stdout.strip())

        cluster.site.write_text(SITE.format(top=top, kind="moosefs", quota="none"))
        cluster.up()
        count()
        shell(f"touch {ada.name}/5", ada.name)


@pytest.fixture
def count_with(top, users, make_cluster):
    """count_with(kind, {tool: the body of a shell `case` on its words}) gives the cluster, the
    finished count, and the lines of the calls."""
    for name in (users[0].name, "genome"):
        (top / "data" / name).mkdir()
        os.chown(top / "data" / name, users[0].uid, users[0].gid)

    def count(kind, tools, rules=RULES):
        log = top / "calls"
        log.touch()
        for name, cases in tools.items():
            path = top / "tools" / name
            path.write_text(f'#!/bin/sh\necho {name} "$*" >>{log}\ncase "$*" in\n{cases}\nesac\n')
            path.chmod(0o755)
        cluster = make_cluster(SITE.format(top=top, kind=kind, quota=rules))
        cluster.run("drover", "fs", "init", "data")
        done = cluster.run("drover", "fs", "count", "data", env={"PATH": top / "tools"},
                           check=False)
        return cluster, done, log.read_text().splitlines()
    return count


def test_lustre(count_with, top, users):
    ada, data = users[0], top / "data"
    cluster, done, calls = count_with("lustre", {"lfs": f"""
"quota -q -u "*) printf '%s\\n' {data} '     3072*   2048  5120 59m58s   12    0     0    -' \\
    'uid {ada.uid} is using default file quota setting';;
"quota -q -p "*) echo '  {data}   1024   0   8192   -   7   0   0   -';;
"project -d "*) echo '    0 - {data}/genome';;"""})
    assert done.returncode == 0, done.stderr
    assert [call for call in calls if "setquota" in call or "-s -r" in call] == [
        f"lfs setquota -t -u -b 3600 -i 3600 {data}",
        f"lfs setquota -u {ada.uid} -b 2048 -B 4096 -i 0 -I 100 {data}",
        f"lfs setquota -t -p -b 3600 -i 3600 {data}",
        f"lfs project -p 42 -s -r {data}/genome"]
    rows = spaces(cluster, ada)
    assert [rows[ada.name][key] for key in ("bytes", "files", "state")] == [3 << 20, 12, "in grace"]
    assert rows["genome"]["files"] == 7


def test_limits_by_owner_leave_room_for_the_quarantine(count_with, top, users):
    ada, data = users[0], top / "data"
    old = data / ada.name / "old"
    old.write_bytes(os.urandom(1 << 20))
    os.chown(old, ada.uid, ada.gid)
    held_kib = old.stat().st_blocks // 2
    cluster, _, _ = count_with(
        "lustre", {"lfs": f"quota*) echo '{data} 3072 0 0 - 12 0 0 -';;"},
        "{user: {bytes: 4M, files: 100}, group: 8M}, "
        "purge: {after: 1s, notice: 0s, without_atime: true}")

    def limits():
        (top / "calls").write_text("")
        cluster.run("drover", "fs", "count", "data", env={"PATH": top / "tools"})
        return [call.split()[2:-1] for call in (top / "calls").read_text().splitlines()
                if call.startswith(("lfs setquota -u", "lfs setquota -g"))]

    def wanted(kib, files):
        return [f"-u {ada.uid} -b 0 -B {4096 + kib} -i 0 -I {100 + files}".split(),
                f"-g {ada.gid} -b 0 -B {8192 + kib} -i 0 -I 0".split()]

    wait_until(lambda: cluster.run("drover", "fs", "purge", "data") and not old.exists())
    assert limits() == wanted(held_kib, 1)
    rows = json.loads(cluster.out("drover", "quota", "--json", user=ada))
    assert [(row["bytes"] >> 10, row["files"]) for row in rows] == [(3072 - held_kib, 11)] * 2
    cluster.run("drover", "fs", "restore", old, user=ada)
    assert limits() == wanted(0, 0)


def test_figures_that_lustre_marks_as_wrong_are_not_recorded(count_with, top, users):
    cluster, done, _ = count_with(
        "lustre", {"lfs": f"quota*) echo '{top}/data [0] 0 4096 - [0] 0 0 -';;"}, "{user: 4M}")
    assert done.returncode == 1 and "no exact figures" in done.stderr
    assert spaces(cluster, users[0])[users[0].name]["state"] == "none counted"


def test_gpfs(count_with, users):
    ada = users[0]
    header = ("mmrepquota::HEADER:version:reserved:reserved:filesystemName:quotaType:id:name:"
              "blockUsage:blockQuota:blockLimit:blockInDoubt:blockGrace:filesUsage:filesQuota:"
              "filesLimit:filesInDoubt:filesGrace:remarks:quota:defQuota:fid:filesetname:")
    cluster, done, calls = count_with("gpfs", {"mmsetquota": "", "mmrepquota": f"""
-u*) printf '%s\\n' '*** Report for USR quotas on fs1' '{header}' \\
    'mmrepquota::0:1:::fs1:USR:0:root:256:0:0:0:none:1:0:0:0:none:i:on:off:::' \\
    'mmrepquota::0:1:::fs1:USR:{ada.uid}:{ada.name}:4096:0:0:0:none:9:0:0:0:none:i:on:off:::';;
-j*) printf '%s\\n' '{header}' \\
    'mmrepquota::0:1:::fs1:FILESET:3:genome:64:8192:8192:0:none:5:0:0:0:none:e:on:off:::';;"""})
    assert done.returncode == 0, done.stderr
    assert [call.split(" ", 2)[2] for call in calls if "mmsetquota" in call] == [
        "--grace user --block 3600seconds --files 3600seconds",
        f"--user {ada.uid} --block 2048K:4096K --files 100:100",
        "--grace fileset --block 3600seconds --files 3600seconds"]
    rows = spaces(cluster, ada)
    assert (rows[ada.name]["state"], rows[ada.name]["holds_jobs"]) == ("over limit", False)
    assert (rows["genome"]["bytes"], rows["genome"]["files"]) == (64 << 10, 5)


def test_weka_limits_bytes_and_a_scan_the_files(count_with, top, users):
    ada, data = users[0], top / "data"
    row = {"total_bytes": 12345, "soft_limit_bytes": 2**64 - 1, "hard_limit_bytes": 8 << 20}
    for name in "12":
        (data / ada.name / name).touch()
        os.chown(data / ada.name / name, ada.uid, ada.gid)
    cluster, done, calls = count_with("weka", {"weka": f"""
*list*genome*) echo '{json.dumps([row])}';;
*list*) echo '[]';;"""}, RULES.replace("files: 100", "files: 1"))
    assert done.returncode == 0, done.stderr
    assert [call for call in calls if " set " in call] == [
        f"weka fs quota set {data}/{ada.name} --soft 2097152B --hard 4194304B --grace 3600s"]
    rows = spaces(cluster, ada)
    assert rows["genome"]["bytes"] == 12345 and rows[ada.name]["holds_jobs"]


def test_a_scan_that_fails_lifts_nobodys_quota(count_with, top, users):
    data, leave = top / "data", top / "leave"
    (data / users[1].name).mkdir()
    for user in users:
        for name in "12":
            (data / user.name / name).touch()
            os.chown(data / user.name / name, user.uid, user.gid)
    cluster, done, _ = count_with("weka", {"weka": f"""
*list*) if [ -e {leave} -a -e {data} ]; then mv {data} {top}/away; fi; echo '[]';;"""},
                                  "{user: {files: 1}}")
    assert done.returncode == 0, done.stderr
    leave.touch()
    assert "cannot scan" in cluster.refused("drover", "fs", "count", "data",
                                            env={"PATH": top / "tools"})
    (top / "away").rename(data)
    assert [spaces(cluster, user)[user.name]["files"] for user in users] == [2, 2]


@pytest.mark.parametrize("kind", ["lustre", "xfs"])
def test_a_scan_stands_in_where_the_file_system_enforces_nothing(count_with, users, kind):
    if shutil.which("lfs"):
        pytest.skip("this machine has Lustre's tools")
    cluster, done, _ = count_with(kind, {}, "{user: 1M}")
    assert done.returncode == 0 and "counted by a scan" in done.stderr
    assert spaces(cluster, users[0])[users[0].name]["state"] == "ok"
