"""The portal's files and terminal, which are served as the user."""

import contextlib
import io
import json
import os
import random
import re
import stat
import subprocess
import tarfile
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import websocket

from hanging import hung
from harness import is_alive, wait_until


class Files:
    """A user's calls, with paths from a fresh folder of theirs."""

    def __init__(self, caller, user, top):
        self.caller, self.user, self.top = caller, user, top

    def call(self, method, route, path, body=None, status=None, headers=None, **query):
        return self.caller.call(method, f"/files{route}", body, status=status, headers=headers,
                                query={"path": str(self.top / path)} | query)

    def send(self, method, route, status, **body):
        body = {key.rstrip("_"): str(self.top / value) if key in ("path", "from_", "to") else value
                for key, value in body.items()}
        return self.caller.call(method, f"/files{route}", body, status=status)

    def names(self, path=".", **query):
        return [item["name"] for item in self.call("GET", "", path, **query).json()["items"]]

    def shell(self, code):
        return self.caller.cluster.out("bash", "-ec", code, user=self.user, cwd=self.top)

    def upload(self, path, piece, status=200, **query):
        query = {"id": "1", "size_bytes": len(piece)} | query
        return self.call("PUT", "/upload", path, piece, status, **query).json()


@pytest.fixture(scope="module")
def callers(portal, users):
    return [portal.as_user(user) for user in users]


@pytest.fixture
def files(callers, users):
    ada = users[0]
    with tempfile.TemporaryDirectory(dir=ada.home) as top:
        os.chown(top, ada.uid, ada.gid)
        yield Files(callers[0], ada, Path(top))


@contextlib.contextmanager
def tmpfs(path, size):
    path.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "test", path]).returncode:
        pytest.skip("this machine cannot mount a tmpfs")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)


def test_a_listing_has_folders_first_and_tells_each_kind(files):
    files.shell("mkdir z; echo 12345 >job-10; echo 1 >Job-9; touch -d 2001-01-01 job-10 .dot;"
                "mkfifo pipe; ln -s z to-z; ln -s nowhere broken")
    page = files.call("GET", "", ".").json()
    assert [(item["name"], item["kind"], item["link"]) for item in page["items"]] == [
        ("to-z", "folder", "z"), ("z", "folder", None), ("broken", "unknown", "nowhere"),
        ("Job-9", "file", None), ("job-10", "file", None), ("pipe", "other", None),
    ]
    assert page["writable"] and page["total"] == 6 and page["next"] is None
    entry = files.call("GET", "/entry", "job-10").json()
    assert entry == page["items"][4]
    assert (entry["size_bytes"], entry["mode"], entry["owner"]) == (6, "0644", files.user.name)
    assert files.names(match="JOB", sort="size", descending=True) == ["job-10", "Job-9"]
    assert files.names(match="job", sort="modified") == ["job-10", "Job-9"]
    assert ".dot" in files.names(hidden=True)
    assert files.caller.get("/files")["path"] == str(files.user.home)
    files.call("GET", "", "absent", status=404)
    files.call("GET", "", "pipe", status=409)
    files.call("GET", "", ".", cursor="junk", status=400)


def test_pages_miss_and_repeat_nothing_as_a_folder_changes(files):
    files.shell("seq 200 | xargs touch")
    seen, page = [], {"next": ""}
    while page["next"] is not None:
        page = files.call("GET", "", ".", limit=64, cursor=page["next"]).json()
        seen += [item["name"] for item in page["items"]]
        (files.top / seen[-1]).unlink()
    assert seen == [str(number) for number in range(1, 201)]


def test_any_name_can_be_listed_and_used(files):
    names = [b"caf\xe9", "\uefe9".encode(), "é 🐑".encode(), b'<b>"a\\\r\n;%41+&', b"-rf",
             b"x" * 255]
    for name in names:
        (files.top / os.fsdecode(name)).write_bytes(name)
    fetched = []
    for name in files.names():
        got = files.call("GET", "/download", name, status=200)
        assert re.fullmatch(r"""attachment; filename="[\w .+-]+"; filename\*=UTF-8''[\w%.~-]+""",
                            got.headers["Content-Disposition"], re.ASCII)
        fetched.append(got.body)
        files.upload(name, b"new", overwrite=True)
        files.call("DELETE", "", name, status=204)
    assert sorted(fetched) == sorted(names) and not os.listdir(files.top)


def test_a_save_never_overwrites_what_was_not_seen(files):
    text = "\ufeff#!/bin/sh\r\necho é\r\n"
    made = files.send("PUT", "/text", 200, path="job", text=text).json()
    read = files.call("GET", "/text", "job").json()
    assert (read["text"], read["version"]) == (text, made["version"])
    assert files.send("PUT", "/text", 409, path="job", text="").error["code"] == "exists"

    def save(number):
        return files.send("PUT", "/text", None, path="job", text=str(number),
                          version=read["version"]).status

    with ThreadPoolExecutor() as pool:
        statuses = list(pool.map(save, range(3)))
    assert sorted(statuses) == [200, 409, 409]
    assert (files.top / "job").read_text() == str(statuses.index(200))
    largest = "é\n\x01" * (1 << 18)
    files.send("PUT", "/text", 200, path="job", text=largest, overwrite=True)
    assert files.call("GET", "/text", "job").json()["text"] == largest
    files.send("PUT", "/text", 413, path="job", text=largest + "x", overwrite=True)
    assert os.listdir(files.top) == ["job"]
    (files.top / "job").unlink()
    assert save(0) == 409


def test_a_save_keeps_the_mode_the_group_and_the_links(files):
    files.shell(f"echo old >plain; chgrp {files.user.extra_group} plain; chmod 750 plain;"
                "ln -s plain link; echo a long old line >one; ln one two;"
                "echo old >fixed; chmod 444 fixed")
    for path in ("link", "one"):
        files.send("PUT", "/text", 200, path=path, text="new", overwrite=True)
    assert files.shell("stat -c '%a %G' plain; readlink link; cat plain two") == (
        f"750 {files.user.extra_group}\nplain\nnewnew")
    assert not files.call("GET", "/text", "fixed").json()["writable"]
    files.send("PUT", "/text", 403, path="fixed", text="new", overwrite=True)


def test_what_is_no_plain_file_is_refused_at_once(files):
    files.shell(r"mkfifo pipe; mkdir folder; ln -s /dev/zero device; printf 'a\0b' >binary;"
                "truncate -s 1T huge")
    for path in ("pipe", "folder", "device"):
        files.call("GET", "/text", path, status=409)
        files.call("GET", "/download", path, status=409)
        files.send("PUT", "/text", 409, path=path, text="", overwrite=True)
    files.upload("pipe", b"x", 409, overwrite=True)
    files.call("GET", "/text", "binary", status=415)
    files.call("GET", "/text", "huge", status=413)
    files.send("POST", "/copy", 201, from_="pipe", to="pipe2")
    assert stat.S_ISFIFO((files.top / "pipe2").stat().st_mode)


def test_making_copying_moving_and_deleting(files):
    files.send("POST", "/folder", 404, path="a/b")
    files.send("POST", "/folder", 201, path="a/b", parents=True)
    files.shell("mkdir kept; echo 1 >a/b/f; echo 2 >kept/g; ln -s ../kept a/link; ln -s kept/g g")
    files.send("POST", "/copy", 201, from_="a", to="c")
    assert files.shell("cat c/b/f; readlink c/link") == "1\n../kept"
    for route in ("/copy", "/move"):
        files.send("POST", route, 400, from_="a", to="a/b/inside")
        files.send("POST", route, 400, from_="g", to="kept/g", overwrite=True)
        files.send("POST", route, 409, from_="a/b/f", to="kept/g")
        files.send("POST", route, 409, from_="a", to="c", overwrite=True)
        files.send("POST", route, 404, from_="absent", to="d")
    files.send("POST", "/move", 200, from_="c/b/f", to="a/b/f", overwrite=True)
    files.shell("chmod 0 a/b/f")
    assert "a/b/f" in files.send("POST", "/copy", 403, from_="a", to="d").error["message"]
    assert files.call("DELETE", "", "a", status=409).error["code"] == "not_empty"
    for path in ("a", "c", "g"):
        files.call("DELETE", "", path, recursive=True, status=204)
    assert files.shell("find . -mindepth 1; cat kept/g") == "./kept\n./kept/g\n2"
    files.call("DELETE", "", files.user.home, recursive=True, status=403)


def test_a_failed_copy_of_a_link_leaves_nothing_and_spares_its_target(files):
    (files.top / "sticky").mkdir()
    (files.top / "sticky").chmod(0o1777)
    (files.top / "sticky/roots").touch()
    files.shell("mkdir kept; touch kept/f; chmod 400 kept/f; ln -s $PWD/kept link; ln -s no loose")
    for link in ("link", "loose"):
        files.send("POST", "/copy", 403, from_=link, to="sticky/roots", overwrite=True)
    assert files.shell("stat -c %a kept/f; ls -A sticky") == "400\nroots"


def test_another_file_system_that_fills_up_loses_nothing(files):
    files.shell("mkdir tree; echo 1 >tree/f; head -c 200K /dev/urandom >big")
    with tmpfs(files.top / "small", "64k"):
        files.send("POST", "/move", 200, from_="tree", to="small/tree")
        files.call("DELETE", "", "small", recursive=True, status=403)
        files.send("POST", "/move", 507, from_="big", to="small/big")
        files.send("PUT", "/text", 507, path="small/tree/f", text="x" * 99999, overwrite=True)
        files.shell("ln small/tree/f small/g")
        files.send("PUT", "/text", 507, path="small/g", text="x" * 99999, overwrite=True)
        assert files.shell("ls -A . small; cat small/g") == ".:\nbig\nsmall\n\nsmall:\ng\ntree\n1"
        files.upload("small/big", bytes(99999), 507)
        assert not (files.top / "small/big").exists()


def test_a_download_has_ranges_and_never_runs_in_the_browser(files):
    data = random.Random(1).randbytes(700_000)
    for name in ("page.html", "drawing.svg", "plot.PNG"):
        (files.top / name).write_bytes(data)
        got = files.call("GET", "/download", name, inline=True, status=200)
        shown = got.headers["Content-Type"], got.headers["Content-Disposition"].partition(";")[0]
        assert shown == (("image/png", "inline") if "PNG" in name
                         else ("application/octet-stream", "attachment"))
        assert got.body == data and got.headers["X-Content-Type-Options"] == "nosniff"
        assert "sandbox" in got.headers["Content-Security-Policy"]

    def fetch(span, status, tag=got.headers["ETag"]):
        headers = {"Range": f"bytes={span}", "If-Range": tag}
        return files.call("GET", "/download", name, headers=headers, status=status)

    assert fetch("5-9", 206).headers["Content-Range"] == "bytes 5-9/700000"
    for span, part in [("5-9", data[5:10]), ("1-", data[1:]), ("-3", data[-3:]),
                       ("699990-999999", data[699990:]), ("-999999", data)]:
        assert fetch(span, 206).body == part
    assert fetch("700000-", 416).headers["Content-Range"] == "bytes */700000"
    assert fetch("9-5", 200).body == fetch("0-1,3-4", 200).body == fetch("1-", 200, '"x"').body
    (files.top / "empty").touch()
    assert files.call("GET", "/download", "empty", status=200).body == b""


def test_a_folder_comes_as_an_archive_that_names_what_it_lacks(files):
    files.shell(r"mkdir -p d/empty d/shut; echo 1 >d/é; echo 2 >d/$'\xe9'; ln -s /etc d/link;"
                r"mkfifo d/pipe; echo 3 >d/$'se\ncret'; chmod 0 d/se?cret d/shut;"
                "head -c 600K /dev/urandom >d/big")
    big = (files.top / "d/big").read_bytes()
    with zipfile.ZipFile(io.BytesIO(files.call("GET", "/archive", "d", status=200).body)) as zipped:
        assert zipped.testzip() is None and zipped.read("d/big") == big
        assert zipped.read("d/é") == b"1\n" and zipped.read("d/\uefe9") == b"2\n"
        lacking = zipped.read("NOT-INCLUDED.txt").decode().splitlines()
    assert sorted(line.partition(":")[0] for line in lacking) == ["d/pipe", "d/se?cret", "d/shut"]
    body = files.call("GET", "/archive", "d", format="tar.gz", status=200).body
    with tarfile.open(fileobj=io.BytesIO(body), encoding="utf-8") as tar:
        assert tar.extractfile("d/big").read() == big
        assert tar.extractfile("d/\udce9").read() == b"2\n"
        assert tar.getmember("d/link").linkname == "/etc" and tar.getmember("d/empty").isdir()
    files.call("GET", "/archive", "d/big", status=409)


def test_an_upload_resumes_and_appears_only_when_whole(files):
    piece = 4 << 20
    data = random.Random(2).randbytes(piece + 10)
    size = len(data)
    for _ in range(2):
        assert files.upload("f", data[:piece], size_bytes=size) == {
            "received_bytes": piece, "done": False}
    assert not (files.top / "f").exists()
    assert files.call("GET", "/upload", "f", id="1").json()["received_bytes"] == piece
    assert files.call("GET", "/upload", "f", id="2").json()["received_bytes"] == 0
    files.upload("f", data[-5:], 409, size_bytes=size, offset_bytes=size - 5)
    files.upload("f", data[-11:], 400, size_bytes=size, offset_bytes=piece)
    assert files.upload("f", data[piece:], size_bytes=size, offset_bytes=piece)["done"]
    assert (files.top / "f").read_bytes() == data

    files.shell("chmod 640 f")
    assert files.upload("f", b"new", 409)["error"]["code"] == "exists"
    files.upload("f", b"", overwrite=True)
    files.upload("g", b"half", size_bytes=8)
    files.call("DELETE", "/upload", "g", id="1", status=204)
    assert files.shell("ls -A; stat -c '%a %s %U' f") == f"f\n640 0 {files.user.name}"


def test_a_second_user_reaches_none_of_the_first_ones_files(files, callers, users, portal):
    files.shell("echo secret >f; mkdir d")
    other = Files(callers[1], users[1], files.top)
    own, link = str(portal.cluster.work / "taken"), portal.cluster.work / "link"
    link.symlink_to(files.top / "f")
    for route, path in [("", "."), ("/entry", "f"), ("/text", "f"), ("/text", link),
                        ("/download", "f"), ("/download", link), ("/archive", "d")]:
        other.call("GET", route, path, status=403)
    other.call("DELETE", "", ".", recursive=True, status=403)
    other.call("DELETE", "", "f", status=403)
    other.call("GET", "/upload", "f", id="1", status=403)
    other.upload("f", b"x", 403, overwrite=True)
    other.send("PUT", "/text", 403, path="f", text="x", overwrite=True)
    other.send("POST", "/folder", 403, path="e")
    for route in ("/copy", "/move"):
        other.send("POST", route, 403, from_="f", to=own)
        other.send("POST", route, 403, from_=link, to="g")
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        with callers[1].websocket("/terminal", query={"folder": str(files.top)}):
            pass
    assert files.shell("ls -A; cat f") == "d\nf\nsecret" and not os.path.lexists(own)


def test_an_upload_does_not_write_to_what_another_has_put_in_its_way(files, users):
    files.upload("f", b"half", size_bytes=8)
    (part,) = files.top.iterdir()
    os.chown(part, users[1].uid, users[1].gid)
    part.chmod(0o666)
    files.upload("f", b"rest", 403, size_bytes=8, offset_bytes=4)
    assert part.read_bytes() == b"half"


def waits_on_fuse(user):
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if entry.stat().st_uid == user.uid and ") D " in (entry / "stat").read_text():
                return True
    return False


def test_a_hung_mount_stalls_only_its_own_request(files):
    (files.top / "hung").mkdir()
    with ThreadPoolExecutor() as pool, hung(files.top / "hung"):
        stalled = pool.submit(files.call, "GET", "", "hung/below")
        wait_until(lambda: waits_on_fuse(files.user), "the request to reach the mount")
        files.upload("f", b"x")
        assert files.call("GET", "/download", "f").body == b"x"
        assert not stalled.done()
    assert stalled.result().status >= 400


def read_until(terminal, pattern):
    shown = b""
    while not (found := re.search(pattern, shown.decode(errors="replace"))):
        shown += terminal.recv()
    return found


def test_a_terminal_is_a_login_shell_that_can_be_resized(files, portal):
    query = {"columns": 100, "rows": 30, "folder": str(files.top)}
    with files.caller.websocket("/terminal", query=query) as terminal:
        # Each key waits for the program that it is meant for, as a person's would.
        terminal.send_binary(b"PS1='ready-$((1+1))'; echo go-$((1+1)) | cat - /dev/tty\n")
        read_until(terminal, "go-2")
        terminal.send_binary(b"\x03")
        read_until(terminal, "ready-2")
        terminal.send_binary(b"echo =$0 $(id -un) $PWD $(stty size) $(type -p sbatch) $((1+1))=;"
                             b"read; stty size; seq 20000; exit 7\n")
        assert read_until(terminal, r"=(-bash .* 2)=")[1].split() == [
            "-bash", files.user.name, str(files.top), "30", "100", f"{portal.cluster.bin}/sbatch",
            "2"]
        terminal.send("not a size")
        terminal.send(json.dumps({"columns": 132, "rows": 50}))
        terminal.send_binary(b"\n")
        shown = b""
        while isinstance(message := terminal.recv(), bytes):
            shown += message
    assert b"50 132\r\n" in shown and b"\n19999\r\n20000\r\n" in shown
    assert json.loads(message) == {"exit_status": 7}


def test_closing_a_terminal_ends_all_that_it_started(files):
    stubborn = "trap '' HUP TERM; echo $$ $PPID >pids; exec sleep 1000"
    (files.top / "stubborn").write_text(stubborn)
    with files.caller.websocket("/terminal", query={"folder": str(files.top)}) as terminal:
        terminal.send_binary(b"setsid -f sh stubborn; echo $$ >shell; yes\n")
        pids = [pid for name in ("pids", "shell")
                for pid in files.caller.cluster.wait_for_file(files.top / name).split()]
        terminal.shutdown()
    wait_until(lambda: not any(map(is_alive, pids)), "its processes to end")
