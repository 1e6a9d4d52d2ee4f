"""Real commands' calls, altered at random, must never harm the controller."""

import contextlib
import getpass
import os
import random
import socket
import struct

import wire
from harness import PATIENCE_S

COMMANDS = [
    "sbatch -N2 -n4 -c2 --mem=1G -t 5 -a 1-9:2%2 -d afterok:1 --signal=B:USR1@9 --wrap=true",
    "sbatch --test-only -w n1 --exclusive --wrap=true",
    "salloc -n2 true",
    "squeue --start -j 1,2_3 -t all -w n1",
    "sacct -j 1 -S now-1hour",
    "scancel -s USR1 2_[1-3]",
    "scontrol update JobId=2 TimeLimit=+5 Dependency=after:1 NumNodes=1-2",
    "scontrol update NodeName=n1 State=DRAIN Reason=x",
    "scontrol create reservation StartTime=now+1hour Duration=9 Nodes=n1 Users=root Flags=DAILY",
    "sacctmgr -i add account physics GrpTRES=cpu=4",
    "drover why 2",
    "drover advisory add A --severity=critical --nodes=n2 --summary=x",
    "drover reboot cancel n1",
    "drover drift --all n1",
    "drover wait 1 2_3",
]
MUTANTS = 150
ODD_BYTES = [0, 1, 0x7F, 0x80, 0xFF]


def first_call(cluster, command):
    """What the command sends to a socket of the test's own."""
    path = cluster.root / "capture"
    path.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        listener.settimeout(PATIENCE_S)
        bare = dict.fromkeys(cluster.env.keys() - {"ASAN_OPTIONS"})
        process = cluster.start(*command.split(), env=bare | {"DROVER_SOCKET": path})
        with listener.accept()[0] as connection, connection.makefile("rb") as stream:
            body = stream.read(struct.unpack(">I", stream.read(4))[0])
            process.kill()
    return body


def mutate(body, rng):
    mutant = bytearray(body)
    if mutant[0] == 0x0A:  # A fresh key, or the first answer would be given again.
        mutant[2:18] = rng.randbytes(16)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(mutant))
        # Adding 8 to a tag moves its value to the next field, and leaves this one out.
        mutant[at] = rng.choice([*ODD_BYTES, rng.randrange(256), (mutant[at] + 8) % 256])
    return bytes(mutant)


def test_the_controller_outlasts_altered_calls(cluster):
    seed = int(os.environ.get("DROVER_TEST_SEED", 1))
    print("seed", seed)
    rng = random.Random(seed)
    cluster.kill("agent")  # so that no altered job can run
    kept = cluster.submit("-J", "kept", wrap="true")
    cluster.submit("-a", "1-5", wrap="true")
    controller = cluster.pid("controller")
    for command in COMMANDS:
        body = first_call(cluster, command)
        for _ in range(MUTANTS):
            with socket.socket(socket.AF_UNIX) as connection:
                connection.connect(str(cluster.socket))
                connection.sendall(wire.frame(mutate(body, rng)))
                connection.settimeout(0.02)  # A wait is never answered.
                with contextlib.suppress(TimeoutError):
                    wire.receive(connection)
    assert cluster.pid("controller") == controller
    cluster.run("scancel", "-u", getpass.getuser())
    # A call may have turned into an agent's Hello, whose jobs end once the real agent is back.
    assert cluster.out("squeue", "-h", "-t", "pending,running") == ""
    cluster.crash_and_restart("controller")
    assert cluster.sacct(kept, "JobName") == "kept"
