"""drover fs init, purge and restore: the rules, and each hazard."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from harness import wait_until
from purging import NO_NOTICE, RULE, deep_tree, identity, mounted


def test_a_file_is_listed_then_quarantined_then_deleted(make_scratch, users):
    scratch, (ann, bob) = make_scratch(), users
    scratch.write("ann/old", ann)
    scratch.write("bob/secret", bob)
    scratch.wait_days(29)
    assert scratch.purge() == {}
    scratch.wait_days(2)
    scratch.write("ann/fresh", ann)
    assert scratch.purge() == {"listed": 2}
    assert scratch.listed("due", user=ann) == ["ann/old"]
    assert scratch.listed("due", "scratch") == ["ann/old", "bob/secret"]
    scratch.wait_days(1)
    assert scratch.purge() == {}
    scratch.wait_days(1)
    assert scratch.purge() == {"quarantined": 2}
    assert scratch.files() == ["ann/fresh"]
    assert scratch.listed("quarantine", user=ann) == ["ann/old"]
    sums = json.loads(scratch.fs("quarantine", "--summary", "--json").stdout)
    assert {row["user"]: row["bytes"] for row in sums} == {ann.name: 7, bob.name: 10}
    assert json.loads(scratch.fs("scan", scratch.top, "--json").stdout)["files"] == 1
    scratch.wait_days(6)
    assert scratch.purge() == {}
    scratch.wait_days(1)
    assert scratch.purge() == {"deleted": 2}
    assert not list(scratch.top.glob(".drover/users/*/*/*"))
    assert [line[1] for line in scratch.log() if line[4] == f"{scratch.top}/ann/old"] == [
        "listed", "quarantined", "deleted"]

    notices = scratch.cluster.out("drover", "notices", "--json", user=ann)
    assert len(json.loads(notices)) == 2
    assert "will be purged" in notices and "went to quarantine" in notices
    assert "changed for 30 days" in notices and "deleted 7 days later" in notices
    assert f"{scratch.top}/ann/old" in notices and "secret" not in notices


def test_by_the_real_clock(make_scratch):
    scratch = make_scratch("after: 1s, notice: 0s")
    is_lazy = bool(os.statvfs(scratch.top).f_flag & os.ST_RELATIME)
    assert ("may go unseen" in scratch.fs("init", "scratch").stderr) == is_lazy
    path = scratch.write("old")
    before = identity(path)
    wait_until(lambda: time.time() > path.stat().st_ctime + 1.1)
    assert "quarantined" in scratch.cluster.out("drover", "fs", "purge", "scratch")
    assert not path.exists()
    scratch.cluster.run("drover", "fs", "restore", "old", cwd=scratch.top)
    assert identity(path) == before


def test_a_private_cluster_purges_only_its_owners_files(make_scratch, users):
    scratch = make_scratch(NO_NOTICE, owner=users[0])
    scratch.write("mine", users[0])
    scratch.write("theirs", users[1])
    scratch.wait_days(31)
    assert scratch.purge() == {"quarantined": 1}
    assert scratch.files() == ["theirs"]
    scratch.fs("restore", scratch.top / "mine")


def test_any_use_keeps_a_file(make_scratch):
    scratch = make_scratch()
    uses = {
        "read": lambda path: path.read_bytes(),
        "written": lambda path: path.write_text("new"),
        "chmod": lambda path: path.chmod(0o644),
        "unpacked": lambda path: (path.unlink(), path.touch(), os.utime(path, (1000, 1000))),
    }
    names = [f"{when}/{how}" for when in ("before", "after") for how in uses]
    for name in [*names, "idle"]:
        scratch.write(name)
    scratch.wait_days(31)
    for how, use in uses.items():
        use(scratch.top / "before" / how)
    assert scratch.purge() == {"listed": 5}
    for how, use in uses.items():
        use(scratch.top / "after" / how)
    assert scratch.listed("due") == ["idle"]
    scratch.wait_days(3)
    assert scratch.purge() == {"quarantined": 1}
    assert scratch.files() == sorted(names)


def test_a_dry_run_changes_nothing_and_foresees_each_stage(make_scratch):
    scratch = make_scratch()
    path = scratch.write("a/old")

    def snapshot():
        return {each: each.lstat().st_ctime_ns for each in scratch.top.rglob("*")}

    for days, words in [(31, "would list"), (3, "would quarantine"), (8, "would delete")]:
        scratch.wait_days(days)
        before = snapshot()
        assert f"{words} {path}\n" in scratch.fs("purge", "scratch", "--dry-run").stdout
        assert snapshot() == before
        assert scratch.purge("--dry-run") == scratch.purge()
    scratch.write("next")
    scratch.wait_days(31)
    scratch.declare(NO_NOTICE)
    assert scratch.purge("--dry-run") == scratch.purge() == {"quarantined": 1}


def test_a_shorter_rule_breaks_no_promise(make_scratch):
    scratch = make_scratch()
    scratch.write("old")
    scratch.wait_days(31)
    scratch.purge()
    scratch.declare(NO_NOTICE)
    assert scratch.purge() == {}
    scratch.wait_days(2)
    assert scratch.purge() == {"quarantined": 1}
    scratch.declare(NO_NOTICE + ", quarantine: 0s")
    assert scratch.purge() == {}


def test_only_a_marked_root_is_purged(make_scratch):
    scratch = make_scratch(NO_NOTICE)
    scratch.write("old")
    scratch.wait_days(31)
    assert "already marked" in scratch.fs("init", "scratch").stdout
    real = scratch.top.rename(scratch.outside / "real")
    assert "No such file" in scratch.refused("purge", "scratch")
    scratch.write("under-the-mount-point")
    scratch.wait_days(31)
    assert "not marked" in scratch.refused("purge", "scratch")
    shutil.copytree(real / ".drover", scratch.top / ".drover")
    assert "another cluster, name or folder" in scratch.refused("purge", "scratch")
    assert scratch.files() == ["under-the-mount-point"]
    shutil.rmtree(scratch.top)
    scratch.top.symlink_to("/")
    assert "whole machine" in scratch.refused("purge", "scratch", "--dry-run")
    scratch.top.unlink()
    scratch.top.symlink_to(real)
    assert scratch.purge() == {"quarantined": 1}
    assert "did you mean 'scratch'" in scratch.refused("purge", "scrach")
    assert "no file system ''" in scratch.refused("purge", "")


def test_another_cluster_does_not_purge_it(make_scratch, make_cluster):
    scratch = make_scratch(NO_NOTICE)
    other = make_cluster(scratch.cluster.site.read_text().replace("purged", "other"))
    assert "another cluster" in other.refused("drover", "fs", "purge", "scratch")


def test_a_users_own_mark_is_not_trusted(make_scratch, users):
    scratch = make_scratch()
    assert "only root may manage" in scratch.refused("purge", "scratch", user=users[0])
    os.chown(scratch.top / ".drover", users[0].uid, -1)
    for command in ("purge", "init"):
        assert "cannot be trusted" in scratch.refused(command, "scratch")


def test_a_mount_without_access_times_is_refused(make_scratch):
    scratch = make_scratch(NO_NOTICE)
    with mounted(scratch.top, "-t", "tmpfs", "-o", "noatime", "drover-test"):
        assert "no purge will run" in scratch.fs("init", "scratch").stderr
        for words in ([], ["--dry-run"]):
            assert "does not move its access time" in scratch.refused("purge", "scratch", *words)
        scratch.write("old")
        scratch.wait_days(31)
        scratch.declare(NO_NOTICE + ", without_atime: true")
        assert scratch.purge() == {"quarantined": 1}


def test_a_full_file_system_is_still_relieved(make_scratch):
    scratch = make_scratch(NO_NOTICE)
    with mounted(scratch.top, "-t", "tmpfs", "-o", "size=1m", "drover-test"):
        scratch.fs("init", "scratch")
        scratch.write("old", text="x" * 300000)
        scratch.wait_days(31)
        scratch.purge()
        scratch.wait_days(8)
        with pytest.raises(OSError):
            scratch.write("flood", text="x" * 2000000)
        assert scratch.purge() == {"deleted": 1}


@pytest.mark.parametrize("meddling", [{}, {"old": 1}], ids=["linux-5.6", "older"])
def test_no_link_is_followed_and_no_mount_crossed(make_scratch, meddling):
    scratch = make_scratch()
    scratch.declare(RULE, more=f"  - {{name: kept, path: {scratch.top}/project}}")
    for name in ("project/file", "swapped/in/file", "covered/file", "plain/in/file"):
        scratch.write(name)
    (scratch.outside / "file").write_text("outside")
    (scratch.top / "link").symlink_to(scratch.outside)
    (scratch.top / "file-link").symlink_to(scratch.outside / "file")
    with mounted(scratch.top / "bound", "--bind", scratch.outside):
        scratch.wait_days(31)
        assert scratch.purge(meddling=meddling) == {"listed": 3}
        scratch.wait_days(3)
        (scratch.top / "swapped").rename(scratch.outside / "swapped")
        (scratch.top / "swapped").symlink_to(scratch.outside / "swapped")
        (scratch.top / "covered").rename(scratch.outside / "covered")
        with mounted(scratch.top / "covered", "--bind", scratch.outside / "covered"):
            assert scratch.purge(meddling=meddling) == {"quarantined": 1}
    assert scratch.listed("quarantine") == ["plain/in/file"]
    assert len([path for path in scratch.outside.rglob("file")]) == 3
    scratch.fs("restore", scratch.top, meddling=meddling)
    assert scratch.files() == ["plain/in/file", "project/file"] and not scratch.slots()


def test_a_run_stops_at_its_cap_and_the_next_goes_on(make_scratch):
    scratch = make_scratch(RULE + ", cap: {files: 4, bytes: 1M}")
    for number in range(6):
        scratch.write(f"{number % 2}/{number}")
    scratch.wait_days(31)
    assert scratch.purge() == {"listed": 6}
    scratch.wait_days(3)
    assert "stops at the cap of 4 files" in scratch.fs("purge", "scratch").stderr
    assert len(scratch.files()) == 2
    assert scratch.purge() == {"quarantined": 2}
    scratch.wait_days(8)
    assert [scratch.purge(), scratch.purge()] == [{"deleted": 4}, {"deleted": 2}]

    scratch.declare(NO_NOTICE + ", cap: 1M")
    for name in "ab":
        scratch.write(name, text="x" * 600000)
    scratch.wait_days(31)
    assert scratch.purge() == {"quarantined": 1}
    scratch.write("huge", text="x" * 2000000)
    scratch.wait_days(31)
    assert "huge: it alone is over the cap" in scratch.refused("purge", "scratch")
    assert scratch.files() == ["huge"]


def test_exemptions_hold_at_every_stage_until_they_end(make_scratch, users):
    scratch, (ann, bob) = make_scratch(), users
    for name in ("first/file", "firstly", "second/file", "third/file"):
        scratch.write(name)
    scratch.write("anns", ann)
    os.chown(scratch.write("groups"), -1, bob.gid)
    until = scratch.date_in(60)
    exemptions = [f"user: {ann.name}", f"group: {bob.name}"]
    for name, days, actions in [("first", 31, {"listed": 3}), ("second", 3, {"quarantined": 2}),
                                ("third", 8, {"deleted": 1})]:
        exemptions.append(f"path: {scratch.top}/{name}")
        entries = ", ".join(f"{{{each}, until: {until}}}" for each in exemptions)
        scratch.declare(f"{RULE}, exemptions: [{entries}]")
        scratch.wait_days(days)
        assert scratch.purge() == actions
    assert scratch.listed("quarantine") == ["third/file"]
    rows = json.loads(scratch.fs("exemptions", "--json").stdout)
    assert [row["in_force"] for row in rows] == [True] * 5
    scratch.wait_days(22)
    assert scratch.purge() == {"listed": 4, "deleted": 1}

    scratch.declare(f"{RULE}, exemptions: [{{user: no-such-user, until: {scratch.date_in(9)}}}]")
    assert "exemption cannot be applied" in scratch.refused("purge", "scratch")


def test_jobs_shield_their_paths(make_scratch):
    scratch = make_scratch(NO_NOTICE)
    cluster, top = scratch.cluster, scratch.top
    for name in ("running/deep/file", "named/file", "input", "linked/file", "waiting/file", "idle"):
        scratch.write(name)
    (top / "link").symlink_to("linked")
    script = cluster.script("job", f": {top}/named {top}/link", cluster.gate())
    running = cluster.submit("-D", top / "running", "-o/dev/null", "-i", top / "input", script)
    cluster.submit("--hold", "-D", top / "waiting", wrap="true")
    cluster.wait_for_state(running, "RUNNING")
    scratch.wait_days(59)
    scratch.purge()
    assert scratch.listed("quarantine") == ["idle"]
    scratch.wait_days(2)
    scratch.purge()
    assert scratch.listed("quarantine") == ["idle", "waiting/file"]
    scratch.wait_days(8)
    assert scratch.purge() == {"deleted": 2}
    cluster.open_gate()
    cluster.wait_for_end(running)
    assert scratch.purge() == {"quarantined": 4}


@pytest.mark.parametrize("named", ["{top}/$SLURM_JOB_ID", "$S", "{top}/up"])
def test_a_job_that_names_the_top_shields_only_its_owners_files(make_scratch, three_users, named):
    scratch, (ann, bob, cat) = make_scratch(NO_NOTICE), three_users
    cluster, top = scratch.cluster, scratch.top
    cluster.site.write_text(cluster.site.read_text().replace("purge:", "variable: S, purge:"))
    cluster.run("drover", "reload", cluster.site)
    for name, user in [("ann/own", ann), ("bob/own", bob), ("cat/read", cat), ("cat/idle", cat)]:
        scratch.write(name, user)
    wrap = f": {named.format(top=top)} {top}/cat/read; {cluster.gate()}"
    for user in (ann, bob):
        cluster.wait_for_state(cluster.submit(wrap=wrap, user=user), "RUNNING")
    (top / "up").symlink_to(".")
    scratch.wait_days(31)
    assert scratch.purge() == {"quarantined": 1}
    assert scratch.files() == ["ann/own", "bob/own", "cat/read"]


def test_a_job_that_works_at_the_top_shields_everything_and_is_named(make_scratch, users):
    scratch, (ann, bob) = make_scratch(NO_NOTICE), users
    scratch.write("bob/input", bob)
    job = scratch.cluster.submit("-D", scratch.top, "-o/dev/null", wrap=scratch.cluster.gate(),
                                 user=ann)
    scratch.cluster.wait_for_state(job, "RUNNING")
    scratch.wait_days(31)
    assert f"job {job} uses the top of 'scratch'" in scratch.fs("purge", "scratch").stderr
    assert scratch.files() == ["bob/input"]


def test_a_rehearsal_purges_its_stand_in(make_scratch):
    scratch = make_scratch()
    cluster = scratch.cluster
    scratch.top = "/no/such/scratch"
    exemption = f"{{path: {scratch.top}/exempt, until: {scratch.date_in(99)}}}"
    scratch.declare(f"{NO_NOTICE}, exemptions: [{exemption}]")
    scratch.top = cluster.dir / "filesystems/scratch"
    wait_until(lambda: str(scratch.top) in scratch.fs("list").stdout, "the stand-in")
    assert f"{scratch.top} is now marked" in scratch.fs("init", "scratch").stdout
    for name in ("exempt", "idle", "used"):
        scratch.write(name)
    job = cluster.submit(wrap=f": {scratch.top}/used; {cluster.gate()}")
    cluster.wait_for_state(job, "RUNNING")
    scratch.wait_days(31)
    scratch.purge()
    assert scratch.listed("quarantine") == ["idle"]
    scratch.fs("restore", scratch.top / "idle")
    assert scratch.files() == ["exempt", "idle", "used"]


def test_nothing_is_taken_without_the_controller_but_restores_work(make_scratch):
    scratch = make_scratch(NO_NOTICE)
    held = scratch.write("held")
    scratch.wait_days(31)
    scratch.purge()
    scratch.write("old")
    scratch.wait_days(31)
    scratch.cluster.down()
    assert "nothing was purged" in scratch.refused("purge", "scratch")
    assert scratch.listed("quarantine", scratch.top) == ["held"]
    scratch.fs("restore", held)
    assert scratch.files() == ["held", "old"]


def test_all_names_of_a_file_go_together_and_one_outside_stays(make_scratch):
    scratch = make_scratch(NO_NOTICE)
    for number in range(20):
        path = scratch.write(f"a/{number}")
        for folder in "bc":
            (scratch.top / folder).mkdir(exist_ok=True)
            os.link(path, scratch.top / folder / path.name)
    os.link(scratch.top / "a/0", scratch.outside / "kept")
    scratch.wait_days(31)
    assert scratch.purge() == {"quarantined": 60}
    scratch.wait_days(8)
    assert scratch.purge() == {"deleted": 60}
    assert (scratch.outside / "kept").read_text() == "a/0"


def test_a_file_used_in_quarantine_goes_back(make_scratch):
    scratch = make_scratch(NO_NOTICE)
    names = ["blocked", "changed", "idle", "open", "written"]
    files = {name: open(scratch.write(name), "ab", buffering=0) for name in names}
    scratch.wait_days(31)
    assert scratch.purge() == {"quarantined": 5}
    scratch.wait_days(8)
    for name in ("written", "blocked"):
        files[name].write(b"!")
    os.fchmod(files["changed"].fileno(), 0o644)
    scratch.write("blocked", text="newer")
    with files.pop("open"):
        for file in files.values():
            file.close()
        assert scratch.purge() == {"deleted": 1, "returned": 3}
    assert (scratch.top / "written").read_text() == "written!"
    assert identity(scratch.top / "blocked")[0] == b"newer"
    assert scratch.listed("quarantine") == ["blocked"]
    scratch.wait_days(38)
    assert scratch.purge()["deleted"] == 1


def test_users_restore_their_own_files_as_they_were(make_scratch, users):
    scratch, (ann, bob) = make_scratch(NO_NOTICE), users
    names = ["ann/a b/-x\n\x1b\\", os.fsdecode(b"ann/\xff/\xfe"), "ann/" + "n" * 255, "ann/shut/f"]
    paths = [scratch.write(name, ann, mode=0o4750) for name in names]
    os.utime(paths[0], ns=(123456789123, 987654321987))
    os.setxattr(paths[0], "user.note", b"kept")
    (scratch.top / "ann/shut").chmod(0o555)
    secret = scratch.write("bob/secret", bob)
    before = [identity(path) for path in paths]
    scratch.wait_days(31)
    scratch.purge()
    assert r"ann/\xff/\xfe" in scratch.listed("quarantine", user=ann)

    assert "nothing of yours" in scratch.refused("restore", secret, user=ann)
    assert "only root" in scratch.refused("quarantine", "--user", bob.name, user=ann)
    gate = scratch.top / f".drover/users/{bob.uid}"
    for path in (gate, *gate.rglob("*"), scratch.top / ".drover/purge.log"):
        assert "Permission denied" in scratch.cluster.refused("head", path, user=ann)

    assert "Restored 1 file" in scratch.fs("restore", paths[1], user=ann).stdout
    assert "Restored 3 files" in scratch.fs("restore", ".", user=ann, cwd=scratch.top).stdout
    assert [identity(path) for path in paths] == before
    assert os.getxattr(paths[0], "user.note") == b"kept"
    assert (scratch.top / "ann/shut").stat().st_mode & 0o777 == 0o555
    scratch.wait_days(29)
    assert scratch.purge() == {"deleted": 1, "gone": 4}


@pytest.mark.parametrize("by_root", [False, True])
def test_folders_that_have_gone_are_made_again(make_scratch, users, by_root):
    scratch, ann = make_scratch(NO_NOTICE), users[0]
    path = scratch.write("ann/private/shared/file", ann)
    os.chown(path.parent, -1, ann.extra_gid)
    path.parent.chmod(0o2770)
    path.parent.parent.chmod(0o700)

    def folders():
        return [(s.st_uid, s.st_gid, s.st_mode) for s in map(os.stat, list(path.parents)[:3])]

    before = folders()
    scratch.wait_days(31)
    scratch.purge()
    shutil.rmtree(scratch.top / "ann")
    scratch.fs("restore", path, user=None if by_root else ann)
    assert folders() == before and path.stat().st_uid == ann.uid


@pytest.mark.parametrize("meddling", [{}, {"old": 1}], ids=["linux-5.6", "older"])
def test_a_restore_replaces_nothing_and_goes_nowhere_else(make_scratch, users, meddling):
    scratch, (ann, bob) = make_scratch(NO_NOTICE), users
    for name in ("taken/file", "linked/file", "lost/file"):
        scratch.write(name, ann)
    scratch.wait_days(31)
    scratch.purge()
    scratch.write("taken/file", ann, "newer")
    (scratch.top / "linked").rmdir()
    (scratch.top / "linked").symlink_to(scratch.outside)
    os.chown(scratch.top / "lost", bob.uid, -1)
    complaints = scratch.refused("restore", scratch.top, meddling=meddling)
    for words in ("else now has that name", "now a link", "belongs to someone else", "3 left"):
        assert words in complaints
    assert not list(scratch.outside.iterdir())
    assert (scratch.top / "taken/file").read_text() == "newer"
    scratch.fs("restore", scratch.top / "taken/file", scratch.top / "lost", "--to", scratch.outside,
               user=ann, meddling=meddling)
    assert (scratch.outside / "file").read_text() == "taken/file"
    assert (scratch.outside / "lost/file").exists()
    assert "not on a file system that Drover purges" in scratch.refused("restore", scratch.outside)


def test_the_newest_copy_of_a_path_is_restored(make_scratch):
    scratch = make_scratch(NO_NOTICE + ", quarantine: 90d")
    for text in ("first", "second"):
        path = scratch.write("file", text=text)
        scratch.wait_days(31)
        scratch.purge()
    assert "Older copies left in quarantine: 1" in scratch.fs("restore", path).stdout
    assert path.read_text() == "second"


def test_a_user_cannot_steer_root_from_the_quarantine(make_scratch, users):
    scratch, ann = make_scratch(NO_NOTICE), users[0]
    for name in ("ann/one", "ann/two"):
        scratch.write(name, ann)
    target = scratch.outside / "target"
    target.write_text("outside")
    scratch.wait_days(31)
    scratch.purge()
    slot = scratch.slots()[0]
    lot, vault, taken = slot.parents[1], slot.parents[2], Path(slot.read_text()).name
    for words in (["touch", lot / "0.list"], ["rm", lot / "terms"],
                  ["mv", slot.parent, scratch.top], ["mv", vault, scratch.top]):
        assert "Permission denied" in scratch.cluster.refused(*words, user=ann)
    for words in (["ln", "-sf", target, slot], ["mv", vault, vault.with_name("hidden")],
                  ["mkdir", vault]):
        scratch.cluster.run(*words, user=ann)
    assert "taken its place" in scratch.refused("restore", scratch.top / "ann" / taken)
    scratch.wait_days(8)
    assert scratch.purge() == {"deleted": 1, "gone": 1}
    assert target.read_text() == "outside" and not list((scratch.top / "ann").iterdir())


def test_what_a_user_keeps_beside_the_quarantine_is_counted_and_purged(make_scratch, users):
    scratch, ann = make_scratch(NO_NOTICE), users[0]

    def counted():
        scratch.fs("count", "scratch")
        [row] = json.loads(scratch.cluster.out("drover", "quota", "--json", user=ann))
        return row["files"] or 0

    scratch.write("ann/old", ann)
    scratch.wait_days(31)
    assert scratch.purge() == {"quarantined": 1} and counted() == 0
    [slot] = scratch.slots()
    gate = slot.parents[3]
    scratch.cluster.run("mkdir", gate / "own", user=ann)
    scratch.cluster.run("touch", gate / "a", gate / "own/b", slot.with_name("c"), user=ann)
    assert counted() == 3
    scratch.wait_days(8)
    assert scratch.purge() == {"deleted": 1} and counted() == 3
    scratch.wait_days(31)
    assert scratch.purge() == {"quarantined": 3} and counted() == 0
    scratch.fs("restore", gate / "own", user=ann)
    assert (gate / "own/b").exists()
    scratch.wait_days(8)
    assert scratch.purge() == {"deleted": 2, "gone": 1}
    assert (scratch.top / ".drover/mark").exists()


def test_a_damaged_list_loses_nothing(make_scratch):
    scratch = make_scratch(NO_NOTICE)
    scratch.write("old")
    scratch.wait_days(31)
    scratch.purge()
    [record] = scratch.top.glob(".drover/users/*/*/*/0.list")
    record.write_bytes(record.read_bytes().replace(b"old", b"odd"))
    scratch.wait_days(8)
    assert "is damaged" in scratch.refused("purge", "scratch")
    assert "is damaged" in scratch.refused("restore", scratch.top)
    assert len(scratch.slots()) == 1


def test_any_depth(make_scratch):
    scratch = make_scratch(NO_NOTICE)
    with deep_tree(scratch.top / "deep", 600):
        before = scratch.files()
        scratch.wait_days(31)
        assert scratch.purge() == {"quarantined": 600}
        subprocess.run(["rm", "-r", scratch.top / "deep"], check=True)
        assert "Restored 1 file" in scratch.fs("restore", scratch.top / before[0]).stdout
        scratch.fs("restore", scratch.top / "deep")
        assert scratch.files() == before


def test_a_file_in_quarantine_leaves_its_project(make_scratch, users):
    scratch, ann = make_scratch(NO_NOTICE), users[0]
    image = scratch.outside / "image"
    scratch.cluster.run("mkfs.xfs", "-q", "-d", f"file,name={image},size=320m")

    def project_of(path):
        return int(scratch.cluster.out("lsattr", "-p", path).split()[0])

    with mounted(scratch.top, "-o", "loop", image):
        scratch.fs("init", "scratch")
        folder = scratch.top / "project"
        folder.mkdir()
        os.chown(folder, ann.uid, ann.gid)
        scratch.cluster.run("chattr", "+P", "-p", "42", folder)
        path = scratch.write("project/file", ann)
        before = identity(path)
        scratch.wait_days(31)
        assert scratch.purge() == {"quarantined": 1}
        assert project_of(scratch.slots()[0]) == 0
        scratch.fs("restore", path, user=ann)
        assert (project_of(path), identity(path)) == (42, before)


def test_a_notice_names_the_zone_of_its_date(make_scratch):
    scratch = make_scratch()
    scratch.write("old")
    scratch.wait_days(31)
    scratch.cluster.run("drover-fs", "fs", "purge", "scratch",
                        env={**scratch.environment(), "TZ": "JST-9"})
    assert re.search(r"purged from [-\d]+ [:\d]+ JST", scratch.cluster.out("drover", "notices"))
