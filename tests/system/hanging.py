"""A FUSE mount whose server never answers."""

import contextlib
import os
import subprocess
import sys

import pytest

# It is undone when standard input ends.
HANG = """\
import ctypes, os, sys
libc, path = ctypes.CDLL(None), sys.argv[1].encode()
fd = os.open("/dev/fuse", os.O_RDWR)
options = f"fd={fd},rootmode=40000,user_id=0,group_id=0,allow_other".encode()
print(libc.mount(b"hung", path, b"fuse", 0, options), flush=True)
sys.stdin.read()
libc.umount2(path, 2)
"""


@contextlib.contextmanager
def hung(path, enter=()):
    """`enter` is a command that runs another in the namespaces where it is wanted."""
    if not os.path.exists("/dev/fuse"):
        pytest.skip("this kernel has no FUSE")
    command = [*enter, sys.executable, "-c", HANG, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        if server.stdout.readline() != b"0\n":
            pytest.skip("this machine cannot mount FUSE")
        yield
