"""A tree that changes while it is purged, and a purge that dies."""

import contextlib
import itertools
import os
import random
import shutil
import signal
import time

import pytest

from purging import NO_NOTICE, RULE, identity

FIRST_SEED = int(os.environ.get("DROVER_TEST_SEED", 1))
RUNS = int(os.environ.get("DROVER_TEST_RUNS", 1 if "DROVER_TEST_SEED" in os.environ else 3))


def replace_with(make):
    def change(scratch, path):
        path.unlink()
        make(path)
    return change


def swap_folder_for_link(scratch, path):
    path.parent.rename(scratch.outside / "moved")
    path.parent.symlink_to(scratch.outside / "moved")


def start_job(scratch, path):
    job = scratch.cluster.submit("-D", path.parent, "-o/dev/null", wrap=scratch.cluster.gate())
    scratch.cluster.wait_for_state(job, "RUNNING")


@pytest.mark.parametrize("change", [
    lambda scratch, path: path.write_text("new"),
    lambda scratch, path: path.read_text(),
    lambda scratch, path: path.chmod(0o600),
    replace_with(lambda path: path.write_text("new")),
    replace_with(lambda path: (path / "folder").mkdir(parents=True)),
    replace_with(lambda path: path.symlink_to("elsewhere")),
    swap_folder_for_link,
    start_job,
], ids=["write", "read", "chmod", "file", "folder", "link", "swap", "job"])
def test_a_change_between_the_check_and_the_move_is_undone(make_scratch, change):
    scratch = make_scratch(NO_NOTICE)
    path = scratch.write("folder/victim")
    scratch.wait_days(31)
    with scratch.purge_stopped_at("renameat:victim"):
        change(scratch, path)
        inode = path.lstat().st_ino
    assert path.lstat().st_ino == inode and not scratch.slots()
    assert [line[1] for line in scratch.log()] == ["returned"]


def test_a_move_that_holds_nothing_leaves_no_batch_whatever_is_put_in_its_slots(make_scratch):
    scratch = make_scratch(NO_NOTICE)
    path = scratch.write("victim")
    scratch.wait_days(31)
    with scratch.purge_stopped_at("renameat:victim"):
        path.write_text("new")
        [slots] = [each for each in scratch.top.glob(".drover/users/*/*/held.*/*") if each.is_dir()]
        (slots / "stowaway").write_text("kept")
    assert not slots.parent.exists()
    [left] = scratch.top.glob(".drover/users/*/left.*/stowaway")
    assert (left.read_text(), path.read_text()) == ("kept", "new")


def test_one_purge_runs_at_a_time_and_stops_if_the_controller_goes(make_scratch):
    scratch = make_scratch(NO_NOTICE)
    scratch.write("victim")
    scratch.wait_days(31)
    with scratch.purge_stopped_at("renameat:victim", status=1):
        assert "another purge" in scratch.refused("purge", "scratch")
        scratch.cluster.down()
    scratch.cluster.up()
    scratch.wait_days(8)
    # Its owner had not been told, so its time in quarantine starts only now.
    assert scratch.purge() == {"quarantined": 1}
    assert scratch.purge() == {}
    assert scratch.listed("quarantine") == ["victim"]


@pytest.mark.parametrize("fault", ["kill", "fail"])
def test_a_fault_at_each_call_loses_nothing_and_the_next_run_finishes(make_scratch, fault):
    """One run deletes a file, moves two and lists one."""
    scratch = make_scratch()
    scratch.checks_leaks = False  # a third of a short run; the faulty one keeps it
    for call in itertools.count(1):
        scratch.jumps.clear()
        scratch.write("expired")
        scratch.wait_days(31)
        scratch.purge()
        before = {path: identity(path) for path in map(scratch.write, ("a/due", "b/due"))}
        scratch.wait_days(31)
        scratch.write("old")
        scratch.purge()
        scratch.wait_days(31)

        scratch.checks_leaks = True
        done = scratch.fs("purge", "scratch", check=False, meddling={fault: call})
        scratch.checks_leaks = False
        assert done.returncode in ((0, -signal.SIGKILL) if fault == "kill" else (0, 1)), done
        assert {"a/due", "b/due", "old"} <= {*scratch.files(), *scratch.listed("quarantine")}, call
        had_effect = scratch.purge() or done.returncode
        held = scratch.listed("quarantine")
        assert sorted(held + scratch.listed("due")) == ["a/due", "b/due", "old"], call
        # A file whose move has failed gets a new notice.
        assert held == ["a/due", "b/due"] or fault == "fail", call
        logged = {(line[1], os.path.basename(line[4])) for line in scratch.log()}
        assert ("listed", "old") in logged and (("quarantined", "due") in logged or not held), call
        assert {("deleted", "expired"), ("gone", "expired")} & logged, call
        scratch.fs("restore", scratch.top, check=bool(held))
        assert {path: identity(path) for path in before} == before, call

        if not had_effect and call > 20:
            break
        for name in ("a", "b", ".drover/users/" + str(os.geteuid())):
            shutil.rmtree(scratch.top / name)
        for name in ("old", ".drover/purge.log"):
            (scratch.top / name).unlink()


class Meddler:
    """Changes a tree at random, and notes which files must now survive. Each holds its own tag."""

    def __init__(self, scratch, seed, owners):
        self.scratch, self.random, self.owners = scratch, random.Random(seed), owners
        self.tags = (f"{number:08}" for number in itertools.count())
        self.original, self.precious = {}, set()
        self.late = set()  # those that were used only after their move
        self.folders = [scratch.top / f"u{a}/d{b}" for a in range(4) for b in range(6)]
        self.paths = [self.plant(self.random.choice(self.folders)) for _ in range(400)]
        for folder in (scratch.top / "exempt", scratch.top / "job", scratch.outside):
            self.precious |= {self.plant(folder).name for _ in range(10)}

    def plant(self, folder):
        tag = next(self.tags)
        path = self.scratch.write(folder / tag, self.random.choice(self.owners), tag,
                                  self.random.choice([0o600, 0o644, 0o755]))
        os.utime(path, ns=(self.random.getrandbits(60), self.random.getrandbits(60)))
        self.original[tag] = identity(path)
        return path

    def keep(self, path):
        """By descriptor, since the purge may have moved it by now."""
        with open(os.open(path, os.O_RDWR | os.O_NOATIME), "r+b", buffering=0) as file:
            tag = file.read(8).decode()
            if self.random.random() < 0.5:
                os.utime(file.fileno())
            else:
                file.write(b"more")
            self.precious.add(tag)
            self.late.add(tag)
            if path.stat().st_ino == os.fstat(file.fileno()).st_ino:
                self.late.remove(tag)

    def rename_file(self, path):
        new = path.rename(path.with_name(f"renamed{next(self.tags)}"))
        self.precious.add(self.tag_of(new))

    def replace_file(self, path):
        """The file that was there is set aside, so every tag still exists."""
        with contextlib.suppress(FileNotFoundError):
            path.rename(self.scratch.outside / f"aside{next(self.tags)}")
        tag = next(self.tags)
        with open(path, "x") as file:
            file.write(tag)
        self.precious.add(tag)

    def link_outside(self, path):
        os.link(path, self.scratch.outside / f"link{next(self.tags)}")

    def move_folder(self, path):
        if self.random.random() < 0.8 or path.parent.is_symlink():
            return
        place = self.random.choice([self.scratch.outside, self.scratch.top / "exempt"])
        moved = path.parent.rename(place / f"folder{next(self.tags)}")
        # What is still in it was there when it moved, and so must never be taken.
        self.precious |= {self.tag_of(each) for each in list(moved.iterdir())}
        path.parent.symlink_to(self.random.choice([moved, self.scratch.outside]))

    @staticmethod
    def tag_of(path):
        return identity(path)[0][:8].decode()

    def act(self):
        change = self.random.choice([self.keep, self.keep, self.rename_file, self.replace_file,
                                     self.link_outside, self.move_folder])
        with contextlib.suppress(FileNotFoundError, FileExistsError):
            change(self.random.choice(self.paths))

    def survivors(self):
        places = [self.scratch.top / name for name in self.scratch.files()]
        places += [path for path in self.scratch.outside.rglob("*") if path.is_file()]
        return {self.tag_of(path): path for path in places}


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + RUNS))
def test_no_fresh_exempt_used_or_outside_file_is_lost(make_scratch, users, seed):
    scratch = make_scratch()
    rule = RULE if seed % 2 else NO_NOTICE
    exemption = f"{{path: {scratch.top}/exempt, until: {scratch.date_in(300)}}}"
    scratch.declare(f"{rule}, exemptions: [{exemption}]")
    meddler = Meddler(scratch, seed, users)
    chance = meddler.random
    start_job(scratch, scratch.top / "job/script")
    scratch.wait_days(31)
    meddler.precious |= {meddler.plant(folder).name for folder in meddler.folders}
    if rule == RULE:
        scratch.purge()
        scratch.wait_days(3)

    def purge_amid_changes():
        held = len(scratch.slots())
        purge = scratch.start_purge("--threads=3", kill=chance.randrange(1, 120), slow_us=1000)
        # Changes made while it only starts up would be wasted.
        while purge.poll() is None and len(scratch.slots()) == held:
            time.sleep(0.002)
        for _ in range(40):
            meddler.act()
            time.sleep(0.0005)
        complaints = purge.communicate(timeout=60)[1]
        assert purge.returncode in (0, -signal.SIGKILL) or "stays in quarantine" in complaints

    for _ in range(4):
        purge_amid_changes()
    scratch.fs("purge", "scratch", check=False)

    # Nothing has been deleted so far, and what is restored is as it was.
    held = {Meddler.tag_of(slot) for slot in scratch.slots()}
    assert held and meddler.original.keys() <= held | meddler.survivors().keys()
    stranded = [line for line in scratch.log() if "stays in quarantine" in line[-1]]
    assert len(held & meddler.precious - meddler.late) <= len(stranded)
    restored = scratch.top / "restored"
    restored.mkdir()
    restored.chmod(0o777)
    scratch.fs("restore", *(scratch.top / f"u{a}" for a in (0, 1)), "--to", restored,
               user=users[0], check=False)
    untouched = [path for path in restored.rglob("0*")
                 if Meddler.tag_of(path) not in meddler.precious]
    assert untouched and all(identity(path) == meddler.original[path.name] for path in untouched)
    meddler.precious |= {path.name for path in untouched}

    scratch.wait_days(8)
    for _ in range(2):
        purge_amid_changes()
    scratch.fs("purge", "scratch", check=False)
    assert any(line[1] in ("deleted", "gone") for line in scratch.log())
    # One whose name was taken as it went back is still in quarantine.
    left = meddler.survivors().keys() | {Meddler.tag_of(slot) for slot in scratch.slots()}
    assert meddler.precious <= left
    assert len(left) < len(meddler.original) + len(meddler.precious - meddler.original.keys())
    assert not [line for line in scratch.log() if line[1] == "quarantined" and
                line[4].startswith((f"{scratch.top}/exempt", f"{scratch.top}/job"))]
