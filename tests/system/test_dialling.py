"""Who may reach a step, across the machines of a real cluster."""

import contextlib
import os
import resource
import struct
import subprocess

import pytest

from dialling import (AGENT_PORT, ERR_DENIED, ERR_INVALID, ERR_JOB_ENDED, ERR_TOO_BIG,
                      ERR_TRY_LATER, ERR_UNREACHABLE, answer_on, call_node, connect, create_step,
                      dial, dial_call)
from harness import wait_until
from network import ADDRESSES
from wire import frame, pack, tls_context


@pytest.fixture
def held(network):
    """A job of the first user's on c1, and the grant of a step in it that has yet to start."""
    login, owner = network["login1"], network.users[0]
    job = login.submit("-w", "c1", wrap="echo >up$SLURM_JOB_ID; exec sleep 600", user=owner)
    login.wait_for_file(f"up{job}")
    with create_step(login, job, owner) as grant:
        yield job, grant
    login.run("scancel", job, user=owner)
    login.wait_for_end(job)


def call_peer(network, caller, target, call, credentials=True):
    context = tls_context(network[caller].dir / "credentials" if credentials else None)
    with context.wrap_socket(network[caller].connect(network[target], AGENT_PORT)) as connection:
        connection.sendall(frame(call))
        return answer_on(connection)


def test_a_grant_serves_its_own_user_alone(network, held):
    owner, other = network.users[:2]
    for name in ("login1", "login2", "c1"):
        assert dial(network[name], held[1], user=other) == (
            ERR_DENIED, "the grant is another user's")
        assert dial(network[name], held[1], user=owner).code == 0


def test_an_altered_grant_is_refused_at_either_end(network, held):
    other = network.users[1]
    step, signature = held[1][1], held[1][2]
    for altered in ({1: step + pack({4: other.uid}), 2: signature}, {1: step, 2: bytes(64)},
                    {1: step}, {}):
        for answer in (dial(network["login1"], altered, user=other),
                       call_peer(network, "login1", "c1", dial_call(altered))):
            assert answer == (ERR_DENIED, "the grant does not bear the controller's signature")


def test_a_misdirected_grant_is_refused(network, held):
    job, grant = held
    assert call_peer(network, "login1", "c2", dial_call(grant)) == (
        ERR_DENIED, "the grant is for node c1, and this is c2")
    assert dial(network["login1"], grant, share=1).code == ERR_DENIED
    assert dial(network["c3"], grant, user=network.users[0]) == (
        ERR_DENIED, f"node c3 has no part in job {job}")


def test_an_outdated_grant_starts_nothing(network, held):
    job, grant = held
    login = network["login1"]
    (network.work / f"up{job}").unlink()
    network.head.run("scontrol", "requeuehold", job)
    login.wait_for_state(job, "PENDING")
    network.head.run("scontrol", "update", f"JobId={job}", "StartTime=now")
    network.head.run("scontrol", "release", job)
    login.wait_for_file(f"up{job}")
    assert dial(login, grant).code == ERR_JOB_ENDED
    network["c1"].restart_agent()
    assert dial(login, grant).code in (ERR_JOB_ENDED, ERR_TRY_LATER)


def test_the_node_that_answers_must_be_the_one_that_was_meant(network, held):
    hosts = network.root / "hosts"
    true = hosts.read_text()
    hosts.write_text(true.replace(f"{ADDRESSES['c1']} c1", f"{ADDRESSES['c2']} c1"))
    try:
        answer = dial(network["login1"], held[1])
    finally:
        hosts.write_text(true)
    assert answer.code == ERR_DENIED and "someone else: c2" in answer.message


def test_an_absent_agent_is_worth_another_try(network, held):
    network["c1"].kill_agent()
    answer = dial(network["login1"], held[1])
    network["c1"].restart_agent()
    assert answer.code == ERR_UNREACHABLE and "cannot reach node c1" in answer.message
    assert dial(network["login1"], held[1]).code == 0


def test_a_machine_without_an_agent_is_told_so(network, held):
    owner = network.users[0]
    assert "use a login node" in network.head.refused(
        "srun", f"--jobid={held[0]}", "--overlap", "true", user=owner)


def test_strangers_and_users_cannot_ask_what_is_roots(network, held):
    job, grant = held
    owner = network.users[0]
    for call in ({2: owner.uid}, {3: {1: {1: int(job)}, 2: owner.uid}}):
        assert call_node(network["c1"], call).code == 0
        assert call_node(network["c1"], call, user=owner).code == ERR_DENIED
        assert call_peer(network, "login1", "c1", call).code == ERR_DENIED
    with contextlib.suppress(OSError):
        assert call_peer(network, "login1", "c1", dial_call(grant), False).message == "hung up"


def test_bad_calls_are_refused(network):
    assert call_node(network["c1"], b"\xff" * 9).code == ERR_INVALID
    with connect(network["c1"].dir / "node-socket") as connection:
        connection.sendall(struct.pack(">I", 1 << 30))
        assert answer_on(connection).code == ERR_TOO_BIG


def test_one_user_cannot_take_all_of_an_agent(network, held):
    owner, other = network.users[:2]
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if most > 1 << 17:
        pytest.skip("the agent's bound is too high to reach quickly")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with contextlib.ExitStack() as idle:
        for _ in range(most // 16 + 1):
            last = idle.enter_context(connect(network["c1"].dir / "node-socket", other))
        assert answer_on(last).code == ERR_TRY_LATER
        assert dial(network["c1"], held[1], user=owner).code == 0


def test_a_stream_survives_a_restart_of_each_agent(network):
    login = network["login1"]
    srun = login.start("srun", "-w", "c1,c2", "-n2", "--input=1", "cat", user=network.users[0],
                       stdin=subprocess.PIPE, text=False)
    for name in (None, "login1", "c1", "c2"):
        block = os.urandom(30000).hex().encode() + b"\n"
        srun.stdin.write(block)
        srun.stdin.flush()
        if name:
            network[name].restart_agent()
        assert srun.stdout.readline() == block
    assert srun.communicate()[0] == b"" and srun.returncode == 0


def test_a_stalled_reader_holds_the_writer_back_and_loses_nothing(network):
    login = network["login1"]
    code = "echo $SLURM_JOB_ID >writing; seq 8000000; echo >written"
    srun = login.start("srun", "-w", "c1", "sh", "-c", code, user=network.users[0], text=False)
    job = login.wait_for_file("writing").strip()
    wait_until(lambda: login.out("sstat", "-nP", "-o", "NTasks", job))
    assert not (network.work / "written").exists()
    assert srun.communicate()[0] == subprocess.check_output(["seq", "8000000"])
