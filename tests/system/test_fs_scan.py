"""drover fs scan, which needs no cluster."""

import json
import os
import subprocess
import time

import pytest

from purging import DAY, deep_tree, mounted


@pytest.fixture
def scan(programs):
    def run(*words, status=0, before=(), **options):
        done = subprocess.run(
            [*before, programs / "drover", "fs", "scan", *words], capture_output=True, text=True,
            env=os.environ | {"DROVER_SOCKET": "/nonexistent"}, timeout=120, **options)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout) if "--json" in words else done

    return run


def write(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"x" * size)
    return path


def test_counts_regular_files_once_and_follows_no_link(scan, tmp_path):
    top = tmp_path / "top"
    write(tmp_path / "outside/big", 5000)
    write(top / "loose", 1)
    write(top / "b/file", 20)
    os.link(write(top / "a/deep/linked", 300), top / "a/again")
    (top / "link").symlink_to(tmp_path / "outside")
    (top / "a/loop").symlink_to(top)
    os.mkfifo(top / "pipe")
    usage = scan(top, "--json")
    wanted = {"files": 3, "bytes": 321, "folders": 4, "symlinks": 2, "others": 1,
              "further_names": 1, "unreadable": 0}
    assert {key: usage[key] for key in wanted} == wanted
    assert [(row["uid"], row["bytes"]) for row in usage["by_user"]] == [(os.geteuid(), 321)]
    assert [(row["path"], row["bytes"]) for row in usage["by_folder"]] == [
        (f"{top}/a", 300), (f"{top}/b", 20)]
    assert len(scan(f"{top}/", "--json", "--by=folder", "--depth=2")) == 3
    assert scan(top, "--csv", "--by=user").stdout.startswith("user,uid,files,bytes")
    assert f"{top}: 3 files (321B)" in scan(top).stdout


def test_age_is_the_newest_of_the_three_times(scan, tmp_path):
    long_ago = time.time() - 400 * DAY
    os.utime(write(tmp_path / "unpacked", 1), (long_ago, long_ago))
    assert [row["files"] for row in scan(tmp_path, "--json")["by_age"]] == [1] + [0] * 7


def test_any_depth_takes_few_descriptors(scan, tmp_path):
    with deep_tree(tmp_path / "top", 3000):
        usage = scan(tmp_path / "top", "--json", before=["prlimit", "--nofile=600:600"])
    assert (usage["files"], usage["folders"]) == (3000, 9001)


@pytest.mark.parametrize("threads", [1, 64])
def test_a_large_folder_is_listed_whole_though_its_descriptor_is_closed(scan, tmp_path, threads):
    for number in range(2000):
        (tmp_path / f"{number:0>100}").touch()
    with deep_tree(tmp_path / "one", 400), deep_tree(tmp_path / "two", 400):
        assert scan(tmp_path, "--json", f"--threads={threads}")["files"] == 2800


def test_names_of_any_bytes_stay_text(scan, tmp_path):
    write(tmp_path / os.fsdecode(b"a\n\x1b[2J\xff\\ \xc3\xa9\xc2\x9b") / "file", 1)
    shown = rf"{tmp_path}/a\x0a\x1b[2J\xff\\ é\xc2\x9b"
    assert scan(tmp_path, "--json")["by_folder"][0]["path"] == shown
    assert shown in scan(tmp_path).stdout


def test_access_times_are_left_alone(scan, tmp_path):
    paths = [write(tmp_path / "a/file", 1), tmp_path / "a", tmp_path]
    for path in paths:
        os.utime(path, (1000, 1000))
    scan(tmp_path)
    assert [path.stat().st_atime for path in paths] == [1000] * 3


def test_mounts_are_not_entered(scan, tmp_path):
    top = tmp_path / "top"
    write(top / "file", 1)
    write(tmp_path / "outside/file", 10)
    with mounted(top / "other", "-t", "tmpfs", "drover-test"), \
            mounted(top / "bound", "--bind", tmp_path / "outside"):
        write(top / "other/file", 100)
        usage = scan(top, "--json")
        assert (usage["bytes"], usage["mounts"]) == (1, 2)
        assert scan(top / "other", "--json")["bytes"] == 100


def test_what_cannot_be_read_is_named(scan, users):
    user = users[0]
    top = user.home / "scanned"
    write(top / "open/file", 1)
    write(top / "shut/file", 10).parent.chmod(0o700)
    done = scan(top, status=1, user=user.uid, group=user.gid, extra_groups=[], cwd="/")
    assert "1 file (1B)" in done.stdout
    assert f"cannot read {top}/shut: Permission denied" in done.stderr


@pytest.mark.parametrize("words, complaint", [
    ([], "expected PATH"),
    (["/nonexistent"], "No such file"),
    (["/dev/null"], "Not a directory"),
    ([".", "--by=size"], "user, age or folder"),
    ([".", "--csv"], "choose it with --by"),
    ([".", "--threads=0"], "threads"),
])
def test_bad_input(scan, words, complaint):
    assert complaint in scan(*words, status=1).stderr
