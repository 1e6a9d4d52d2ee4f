"""Grants and dialling, for tests that stand in for srun. See src/model/dial.proto."""

import contextlib
import os
import socket
from typing import NamedTuple

from harness import PATIENCE_S
from wire import REPLY_FAILURE, acting_as, failure_in, frame, receive, unpack

AGENT_PORT = 7811
CALL_CREATE_STEP, CALL_ATTEND, REPLY_STEP_GRANTED = 12, 14, 10
ERR_INVALID, ERR_TOO_BIG, ERR_DENIED = 2, 3, 4
ERR_UNREACHABLE, ERR_TRY_LATER, ERR_JOB_ENDED = 6, 8, 20


class Answer(NamedTuple):
    code: int
    message: str


def connect(path, user=None):
    connection = socket.socket(socket.AF_UNIX)
    with acting_as(user) if user else contextlib.nullcontext():
        connection.connect(str(path))
    connection.settimeout(PATIENCE_S)
    return connection


@contextlib.contextmanager
def create_step(machine, job, user=None, time_limit_s=0):
    """Gives the Grant, as {1: step, 2: signature}, and attends the step meanwhile."""
    request = {1: "raw", 2: {}, 7: 1, 11: time_limit_s}
    with connect(machine.socket, user) as connection:
        connection.sendall(frame({1: os.urandom(16), CALL_CREATE_STEP: {1: int(job), 2: request}}))
        reply = receive(connection)
    assert REPLY_FAILURE not in reply, failure_in(reply)
    grant = unpack(unpack(reply[REPLY_STEP_GRANTED])[3])
    with connect(machine.socket, user) as connection:
        step = unpack(grant[1]).get(3, 0)
        connection.sendall(frame({CALL_ATTEND: {1: int(job), 2: 1, 3: step}}))
        yield grant


def dial_call(grant, share=0):
    return {1: {1: grant, 2: share}}


def answer_on(connection):
    reply = receive(connection)
    if reply is None:
        return Answer(ERR_UNREACHABLE, "hung up")
    return Answer(reply.get(1, 0), reply.get(2, b"").decode())


def call_node(machine, call, user=None, wait=True):
    with connect(machine.dir / "node-socket", user) as connection:
        connection.sendall(frame(call))
        return answer_on(connection) if wait else None


def dial(machine, grant, share=0, **options):
    return call_node(machine, dial_call(grant, share), **options)
