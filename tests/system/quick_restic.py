"""An empty restic repository whose key takes no time to derive.

`restic init` picks a cost of half a second, which every later call pays. The format is that of
restic's design document.
"""

import hashlib
import json
import os
import subprocess
from base64 import b64encode

CHUNKER_POLYNOMIAL = "3da3358b4dc173"
POLY1305_PRIME = 2**130 - 5
POLY1305_CLAMP = 0x0FFFFFFC0FFFFFFC0FFFFFFC0FFFFFFF


def counter_mode(key, counter, data):
    command = ["openssl", "enc", f"-aes-{len(key) * 8}-ctr", "-K", key.hex(), "-iv", counter.hex()]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def seal(keys, value):
    """`keys` is 64 bytes: those of AES-256, and the k and r of Poly1305-AES."""
    nonce = os.urandom(16)
    sealed = counter_mode(keys[:32], nonce, json.dumps(value).encode())
    factor, total = int.from_bytes(keys[48:], "little") & POLY1305_CLAMP, 0
    for at in range(0, len(sealed), 16):
        total += int.from_bytes(sealed[at:at + 16] + b"\1", "little")
        total = total * factor % POLY1305_PRIME
    total += int.from_bytes(counter_mode(keys[32:48], nonce, bytes(16)), "little")
    return nonce + sealed + (total % 2**128).to_bytes(16, "little")


def make_repository(folder, password_file):
    def text(data):
        return b64encode(data).decode()

    password, salt, master = os.urandom(16).hex().encode(), os.urandom(64), os.urandom(64)
    password_file.touch(0o600)
    password_file.write_bytes(password)
    folder.mkdir(0o700)
    for name in ("data", "index", "keys", "locks", "snapshots"):
        (folder / name).mkdir()
    sealed = seal(hashlib.scrypt(password, salt=salt, n=2, r=1, p=1),
                  {"encrypt": text(master[:32]),
                   "mac": {"k": text(master[32:48]), "r": text(master[48:])}})
    key = json.dumps({"kdf": "scrypt", "N": 2, "r": 1, "p": 1, "salt": text(salt),
                      "data": text(sealed)}).encode()
    (folder / "keys" / hashlib.sha256(key).hexdigest()).write_bytes(key)
    (folder / "config").write_bytes(seal(master, {"version": 2, "id": os.urandom(32).hex(),
                                                  "chunker_polynomial": CHUNKER_POLYNOMIAL}))
