"""Bad messages and greedy clients, against a joined cluster of the test's own."""

import contextlib
import resource
import select
import socket
import ssl
import struct

import pytest

import wire
from harness import wait_until

PING = {wire.CALL_PING: {}}
PLACES = ["head", "login1"]


class RecordLink:
    """A node's link, whose encrypted records the test holds before they are sent."""

    def __init__(self, network, name):
        self.plain = network[name].connect(network.head, wire.CONTROLLER_PORT)
        self._in, self._out = ssl.MemoryBIO(), ssl.MemoryBIO()
        context = wire.tls_context(network[name].dir / "credentials")
        self._tls = context.wrap_bio(self._in, self._out)
        self._drive(self._tls.do_handshake)
        assert wire.DOWN_GREETING in wire.receive(self)

    def _drive(self, step):
        while True:
            try:
                return step()
            except ssl.SSLWantReadError:
                self.plain.sendall(self._out.read())
                if not (data := self.plain.recv(65536)):
                    raise ConnectionResetError from None
                self._in.write(data)

    def recv(self, length):
        return self._drive(lambda: self._tls.read(length))

    def seal(self, message):
        self._tls.write(wire.frame(message))
        return self._out.read()


@pytest.mark.parametrize("place", PLACES)
def test_identity_comes_from_the_kernel_whatever_a_message_says(network, place):
    user, here = network.users[2], network[place]
    envelope = {wire.UP_CALL: {1: 1, 2: 0, 3: 0, 5: wire.pack(wire.submission(network.work))}}
    with wire.connect_as(here, user) as connection:
        connection.sendall(wire.frame(envelope))
        assert wire.REPLY_FAILURE in wire.receive(connection)
    with wire.connect_as(here, user) as connection:
        connection.sendall(wire.frame({wire.CALL_HELLO: {1: "mock"}}))
        assert wire.receive(connection) is None
    job = here.submit(wrap="id -u", user=user, env={"USER": "root"})
    assert here.output(job) == f"{user.uid}\n"
    for option in ("--uid=0", "--gid=0"):
        assert here.refused("sbatch", option, "--wrap=true", user=user)


def test_altered_repeated_and_misdirected_records_are_refused(network):
    def count():
        return len(network.head.out("sacct", "-anX", "--name=raw").splitlines())

    user = network.users[0]
    call = {wire.UP_CALL: {1: 1, 2: user.uid, 3: user.gid,
                           5: wire.pack(wire.submission(network.work))}}
    network["login2"].kill_agent()
    before = count()
    first = RecordLink(network, "login2")
    record = first.seal(call)
    first.plain.sendall(record)
    assert wire.DOWN_REPLY in wire.receive(first) and count() == before + 1
    first.plain.sendall(record)
    assert wire.receive(first) is None

    for tamper in (lambda own: record, lambda own: own[:20] + bytes([own[20] ^ 1]) + own[21:]):
        link = RecordLink(network, "login2")
        link.plain.sendall(tamper(link.seal(call)))
        assert wire.receive(link) is None
        link.plain.close()
    first.plain.close()
    assert count() == before + 1
    network["login2"].restart_agent()


def test_a_peer_without_this_clusters_certificate_gets_nowhere(network, bare_network):
    def connect(context):
        return wire.dial_controller(network, "c1", context)

    bare_network.init()
    bare_network.join("login1")
    with connect(wire.tls_context(bare_network["login1"].dir / "credentials")) as foreign:
        assert wire.receive(foreign) is None
    for first_words in (wire.frame({wire.UP_CALL: {1: 1, 5: wire.pack(PING)}}), b"\xa7" * 123):
        with connect(wire.tls_context()) as stranger:
            stranger.sendall(first_words)
            assert wire.DOWN_REFUSAL in wire.receive(stranger)
            assert wire.receive(stranger) is None
    old = wire.tls_context(network["c1"].dir / "credentials")
    old.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises(ssl.SSLError):
        connect(old)


def test_idle_strangers_neither_keep_a_node_out_nor_flood_the_log(network):
    lines = network.head.logs().count("\n")
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(network["c3"].connect(network.head, wire.CONTROLLER_PORT))
                for _ in range(700)]
        assert idle[-1].recv(1) == b""
        network["login2"].restart_agent()
    wait_until(lambda: "left out" in network.head.logs(), "the log's gate to shut")
    assert network.head.logs().count("\n") - lines < 350


@pytest.mark.parametrize("place", PLACES)
def test_malformed_and_oversize_frames_end_only_their_own_connection(network, place):
    ping = wire.frame(PING)
    for data in (struct.pack(">I", wire.LARGEST_FRAME + 1), wire.frame(b"\xff" * 64), ping + ping):
        with wire.connect_as(network[place], network.users[0]) as connection:
            connection.sendall(data)
            while wire.receive(connection) is not None:
                pass
    with wire.connect_as(network[place], network.users[0]) as connection:
        connection.sendall(wire.frame({999: {}}))
        assert "does not know this request" in wire.failure_in(wire.receive(connection))


def test_a_nodes_malformed_frames_end_only_its_own_link(network):
    with wire.MockNode(network, "login2") as node:
        for message in (b"\xff" * 64, {wire.UP_AGENT: b"\xff" * 64}, {wire.UP_CALL: {1: 0}}):
            node.send(message)
            assert node.refusal()
        node.link.sendall(struct.pack(">I", wire.LARGEST_FRAME + 1))
        assert wire.receive(node.link) is None
    assert network["login1"].is_linked()


def test_quotes_and_newlines_come_back_as_they_went(network):
    login, text = network["login1"], "x'); DROP TABLE jobs; --\"\\%s"
    job = login.submit("-J", text, "--comment", text, "-A", text, "--wckey", text,
                       wrap='printf %s "$TEXT"', env={"TEXT": f"{text}\n{text}"},
                       user=network.users[0])
    assert login.output(job) == f"{text}\n{text}"
    assert login.sacct(job, "JobName,Comment,Account,WCKey") == "|".join([text] * 4)
    assert "no node" in login.refused("drover", "revoke", f"{text}\nc1")
    login.run("scontrol", "update", "nodename=c3", "state=drain", f"reason={text}\nforged")
    network.head.crash_and_restart("controller")
    assert network.head.out("sinfo", "-h", "-n", "c3", "-o", "%E").startswith(text)
    assert "\nforged" not in network.head.logs()
    network.head.run("scontrol", "update", "nodename=c3", "state=resume")
    for machine in network.machines.values():
        machine.wait_for_link()


@pytest.mark.parametrize("place", PLACES)
def test_one_user_cannot_take_all_the_connections(network, place):
    here, (greedy, other, _) = network[place], network.users
    daemon = "controller" if place == "head" else "agent"
    here.kill(daemon)
    here.up(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200)))
    here.wait_for_link()
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(wire.connect_as(here, greedy)) for _ in range(300)]
        assert "commands connected" in wire.failure_in(wire.receive(held[-1]))
        here.run("sinfo", user=other)
    wait_until(lambda: here.run("sinfo", user=greedy, check=False).returncode == 0)
    here.crash_and_restart(daemon)
    network["login1"].wait_for_link()


@pytest.mark.parametrize("place", PLACES)
def test_one_user_cannot_fill_memory_with_half_sent_frames(network, place):
    here, (greedy, other, _) = network[place], network.users
    half = struct.pack(">I", wire.LARGEST_FRAME) + bytes(30 << 20)
    with contextlib.ExitStack() as stack:
        with pytest.raises(ConnectionError):
            for _ in range(10):
                connection = stack.enter_context(wire.connect_as(here, greedy))
                connection.sendall(half)
        assert "MiB of requests" in wire.failure_in(wire.receive(connection))
        here.run("sinfo", user=other)


def test_one_users_searches_wait_for_each_other_and_not_anothers(network):
    login, (busy, other, _) = network["login1"], network.users
    jobs = [login.submit("-H", "-o", "y" * 3000, wrap="z" * 4000, user=busy) for _ in range(90)]
    with wire.MockNode(network, "login2") as node:
        streams = [node.open_stream({wire.CALL_LIST_HISTORY: {}}, busy.uid, busy.gid)
                   for _ in range(6)]
        assert {node.next_reply()[0] for _ in range(4)} == set(streams[:4])
        assert wire.REPLY_JOB_LIST in node.call({wire.CALL_LIST_HISTORY: {}}, other.uid, other.gid)
        node.send({wire.UP_HUNG_UP: streams[0]})
        assert node.next_reply()[0] == streams[4]
    login.run("scancel", *jobs)


def test_one_user_cannot_flood_the_log(network):
    login, (busy, _, other) = network["login1"], network.users
    held = wire.submission(network.work)
    held[wire.CALL_SUBMIT][6] = 1
    with wire.MockNode(network, "login2") as node:
        for _ in range(500):
            node.open_stream(held, busy.uid, busy.gid)
        assert all(wire.REPLY_SUBMITTED in node.next_reply()[1] for _ in range(500))
    job = login.submit("-H", wrap="true", user=other)
    login.run("scancel", "-u", busy.name, user=busy)
    log = network.head.logs()
    assert f"job={job} submitted" in log and log.count(f"submitted by {busy.name}") < 400


@pytest.mark.parametrize("place", PLACES)
def test_a_descriptor_that_is_slow_to_close_holds_up_nobody(network, place):
    here = network[place]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(listener.getsockname()) as stuck:
            stuck.setblocking(False)
            while select.select([], [stuck], [], 0.1)[1]:
                stuck.send(bytes(1 << 20))
            stuck.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 100))
            # Stalled, so that the daemon is the last to let go of it.
            with here.stalled("controller" if place == "head" else "agent"):
                connection = wire.connect_as(here, network.users[0])
                socket.send_fds(connection, [b"\0"], [stuck.fileno()])
                stuck.close()
        with connection:
            assert " is UP" in here.out("scontrol", "ping")
