"""One user's flood does not go before another's call. bench/flood measures the times."""

import contextlib
import fcntl
import struct
import termios

import pytest

import wire
from harness import wait_until


def wait_until_read(connections):
    def is_read(connection):
        return fcntl.ioctl(connection, termios.TIOCOUTQ, bytes(4)) == bytes(4)

    wait_until(lambda: all(map(is_read, connections)), "the relay to read the calls")


def let_loop_turn(machine, user):
    """When the daemon has hung up on a bad frame, it is done with all that it read before."""
    with wire.connect_as(machine, user) as connection:
        connection.sendall(struct.pack(">I", wire.LARGEST_FRAME + 1))
        assert wire.receive(connection) is None


def link_is_flushed(machine):
    return all(line.split()[1] == "0"
               for line in machine.out("ss", "-Htn", "state", "established").splitlines())


@pytest.mark.parametrize("place, count, script_bytes", [
    ("head", 200, 0), ("login1", 200, 0), ("login1", 96, 512 << 10),
], ids=["socket", "relay", "congested-relay"])
def test_a_call_overtakes_anothers_backlog(network, place, count, script_bytes):
    here, (busy, other, _) = network[place], network.users
    name = f"{place}-{count}"
    held = wire.submission(network.work)
    held[wire.CALL_SUBMIT][1][1] = name
    held[wire.CALL_SUBMIT][2][1] += "#" * script_bytes
    held[wire.CALL_SUBMIT][6] = 1
    here.submit("-H", wrap="true", user=busy)  # so that the flood waits for no lookup
    with contextlib.ExitStack() as stack:
        *flood, latecomer = [stack.enter_context(wire.connect_as(here, user))
                             for user in [*[busy] * count, other]]
        let_loop_turn(here, other)
        with network.head.stalled("controller"):
            for connection in flood:
                connection.sendall(wire.frame(held))
            if here is not network.head:
                wait_until_read(flood)
            latecomer.sendall(wire.frame({wire.CALL_LIST_JOBS: {1: {3: name}, 2: 1}}))
            if here is not network.head:
                wait_until_read([latecomer])
                let_loop_turn(here, other)
                wait_until(lambda: script_bytes or link_is_flushed(here), "the link to be flushed")
        listing = wire.receive(latecomer)
        assert wire.REPLY_MORE not in listing
        served_before = len(list(wire.fields(listing[wire.REPLY_JOB_LIST])))
        assert served_before < count / 3
        assert all(wire.REPLY_SUBMITTED in wire.receive(connection) for connection in flood)
    here.run("scancel", "-u", busy.name, user=busy)
