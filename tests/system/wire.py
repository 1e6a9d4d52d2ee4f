"""Just enough of Drover's protocols for a test to stand in for a command or for a node."""

import contextlib
import os
import socket
import ssl
import struct

from harness import PATIENCE_S

CONTROLLER_PORT = 7810
LARGEST_FRAME = 32 << 20
VARINT, FIXED_BYTES = 0, {1: 8, 5: 4}  # wire types

# Field numbers, from src/model/*.proto.
CALL_PING, CALL_SUBMIT, CALL_LIST_JOBS, CALL_LIST_HISTORY = 2, 3, 4, 5
CALL_WAIT, CALL_HELLO, CALL_JOIN_STEP, CALL_ATTEND = 9, 11, 13, 14
CALL_READ_SCRIPT, CALL_RELEASE = 10, 830
CALL_FOLLOW = REPLY_BULLETIN = 760
REPLY_MORE, REPLY_FAILURE, REPLY_HEALTH, REPLY_SUBMITTED, REPLY_JOB_LIST = 1, 2, 3, 4, 5
UP_CALL, UP_AGENT, UP_HUNG_UP, UP_RECEIPT = 1, 2, 3, 4
DOWN_REPLY, DOWN_AGENT, DOWN_GREETING, DOWN_CERTIFICATE, DOWN_REFUSAL = 1, 2, 3, 5, 6


def varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def pack(message):
    """A message from {number: value}; a value is a number, text, bytes, a dict or a list."""
    out = b""
    for number, values in message.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                out += varint(number << 3) + varint(value)
                continue
            body = pack(value) if isinstance(value, dict) else os.fsencode(value)
            out += varint(number << 3 | 2) + varint(len(body)) + body
    return out


def fields(data):
    """(number, wire type, value) for each in turn. A value is a number or bytes."""
    def read_varint():
        nonlocal at
        number = shift = 0
        while True:
            byte, at = data[at], at + 1
            number, shift = number | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                return number

    at = 0
    while at < len(data):
        number, kind = divmod(read_varint(), 8)
        value = FIXED_BYTES.get(kind) or read_varint()
        if kind != VARINT:
            value, at = data[at:at + value], at + value
        yield number, kind, value


def unpack(data):
    """{number: its last value}."""
    return {number: value for number, _, value in fields(data)}


def frame(message):
    body = pack(message) if isinstance(message, dict) else message
    return struct.pack(">I", len(body)) + body


def receive(connection):
    """The next message, unpacked; None if the peer has hung up."""
    def exactly(length):
        data = b""
        while len(data) < length:
            if not (more := connection.recv(length - len(data))):
                raise ConnectionResetError
            data += more
        return data

    try:
        return unpack(exactly(struct.unpack(">I", exactly(4))[0]))
    except (ConnectionError, ssl.SSLError):
        return None


def failure_in(reply):
    return unpack(reply[REPLY_FAILURE])[2].decode()


def submission(folder):
    request = {1: "raw", 2: {1: {1: 1, 2: 1}}, 3: {3: str(folder), 8: 0o022}}
    return {CALL_SUBMIT: {1: request, 2: {1: "#!/bin/sh\nid -u; id -G\n"}}}


@contextlib.contextmanager
def acting_as(user):
    os.setegid(user.gid)
    os.seteuid(user.uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)


def connect_as(machine, user):
    """A connection to the machine's socket, which the kernel says is the user's."""
    connection = socket.socket(socket.AF_UNIX)
    with acting_as(user):
        connection.connect(str(machine.socket))
    connection.settimeout(PATIENCE_S)
    return connection


def follow_a_submission(machine, user):
    """Follows the cluster through the machine's socket, and waits to be told of a new job."""
    with connect_as(machine, user) as connection:
        connection.sendall(frame({CALL_FOLLOW: {}}))
        assert unpack(receive(connection)[REPLY_BULLETIN])[1], "the first must say to list again"
        name = os.urandom(8).hex()
        job = machine.submit("-H", "-J", name, wrap="true", user=user)
        while name.encode() not in receive(connection)[REPLY_BULLETIN]:
            pass
    machine.run("scancel", job, user=user)


def tls_context(credentials=None):
    """With the key and certificate in that folder, or with none. It trusts any peer."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if credentials:
        context.load_cert_chain(credentials / "certificate.pem", credentials / "key.pem")
    return context


def dial_controller(network, name, context):
    return context.wrap_socket(network[name].connect(network.head, CONTROLLER_PORT))


class MockNode:
    """Takes the place of a machine's agent, with its credentials, for a `with` block."""

    def __init__(self, network, name):
        self.network, self.machine = network, network[name]
        self._streams = 0

    def __enter__(self):
        self.machine.kill_agent()
        self.connect()
        return self

    def __exit__(self, *_):
        self.link.close()
        self.machine.restart_agent()

    def connect(self):
        context = tls_context(self.machine.dir / "credentials")
        self.link = dial_controller(self.network, self.machine.name, context)
        assert DOWN_GREETING in receive(self.link)

    def send(self, message):
        self.link.sendall(frame(message))

    def next_of(self, kind):
        while (message := receive(self.link)) is not None and kind not in message:
            pass
        assert message, "the controller hung up"
        return message[kind]

    def open_stream(self, call, uid, gid, groups=()):
        self._streams += 1
        self.send({UP_CALL: {1: self._streams, 2: uid, 3: gid, 4: list(groups), 5: pack(call)}})
        return self._streams

    def next_reply(self):
        """The stream, the Reply, and whether a receipt is wanted."""
        while 2 not in (relayed := unpack(self.next_of(DOWN_REPLY))):
            pass
        return relayed[1], unpack(relayed[2][4:]), 3 in relayed

    def call(self, call, uid, gid, groups=()):
        stream = self.open_stream(call, uid, gid, groups)
        answered, reply, _ = self.next_reply()
        assert answered == stream
        return reply

    def refusal(self):
        """Why the controller hangs up, after which this connects again."""
        why = self.next_of(DOWN_REFUSAL).decode()
        assert receive(self.link) is None
        self.link.close()
        self.connect()
        return why
