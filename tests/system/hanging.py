"""A FUSE mount whose server never answers."""

import contextlib
import os
import subprocess
import sys

import pytest

# It is undone when standard input ends.
HANG = """\
import ctypes, os, select, struct, sys
libc, path = ctypes.CDLL(None), sys.argv[1].encode()
fd = os.open("/dev/fuse", os.O_RDWR)
options = f"fd={fd},rootmode=40000,user_id=0,group_id=0,allow_other".encode()
print(libc.mount(b"hung", path, b"fuse", 0, options), flush=True)
while sys.argv[2:] and select.select([0, fd], [], [])[0] == [fd]:
    _, kind, number = struct.unpack_from("IIQ", os.read(fd, 1 << 17))
    if kind == 26:  # INIT
        os.write(fd, struct.pack("IiQ4I2HI40x", 80, 0, number, 7, 31, 0, 0, 0, 0, 4096))
    else:
        open(sys.argv[2], "w").close()
sys.stdin.read()
libc.umount2(path, 2)
"""


@contextlib.contextmanager
def hung(path, enter=(), taken=None):
    """`enter` is a command that runs another in the namespaces where it is wanted.

    With `taken`, requests are accepted, so that even SIGKILL does not end their wait, and that
    file is made when the first one is.
    """
    if not os.path.exists("/dev/fuse"):
        pytest.skip("this kernel has no FUSE")
    command = [*enter, sys.executable, "-c", HANG, path, *([taken] if taken else [])]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        if server.stdout.readline() != b"0\n":
            pytest.skip("this machine cannot mount FUSE")
        yield
