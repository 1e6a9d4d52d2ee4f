"""A joined cluster at work: commands on login nodes, through restarts and a lost link."""

import os
import signal
import subprocess

import pytest

import wire
from harness import wait_until


def test_a_job_goes_from_a_login_node_to_a_compute_node(network):
    user = network.users[0]
    job = network["login1"].submit("-w", "c2", wrap="hostname; id -un; id -G", user=user)
    host, name, groups = network["login2"].output(job).splitlines()
    assert (host, name) == ("c2", user.name)
    assert set(groups.split()) == {str(user.gid), str(user.extra_gid)}
    assert network.head.sacct(job, "State,NodeList") == "COMPLETED|c2"


def test_calls_share_one_connection(network):
    def opened():
        lines = network["login1"].out("grep", "^Tcp:", "/proc/net/snmp").splitlines()
        return dict(zip(*map(str.split, lines)))["ActiveOpens"]

    before = opened()
    for _ in range(5):
        network["login1"].run("sinfo", user=network.users[0])
    assert opened() == before


def test_a_big_script_goes_there_and_back(network):
    login, user = network["login1"], network.users[0]
    script = login.script("big.sh", "echo small", "exit", *[os.urandom(500).hex()] * 8000)
    job = login.submit(script, user=user)
    assert login.output(job) == "small\n"
    assert login.run("scontrol", "write", "batch_script", job, "-", user=user).stdout == (
        script.read_text())


def test_the_cluster_is_followed_through_a_login_node_at_its_readers_pace(network):
    user = network.users[0]
    wire.follow_a_submission(network["login1"], user)
    with wire.MockNode(network, "login2") as node:
        following = node.open_stream({wire.CALL_FOLLOW: {}}, user.uid, user.gid)
        stream, _, wants_receipt = node.next_reply()
        assert stream == following and wants_receipt
        wire.follow_a_submission(network["login1"], user)
        assert wire.REPLY_HEALTH in node.call({wire.CALL_PING: {}}, user.uid, user.gid)
        node.send({wire.UP_RECEIPT: following})
        assert node.next_reply()[1][wire.REPLY_BULLETIN]


def test_a_long_listing_waits_for_its_reader(network):
    login, user = network["login1"], network.users[0]
    jobs = [login.submit("-H", "--comment", "x" * 1000, "-o", "y" * 3000,
                         wrap="z" * 4000, user=user) for _ in range(60)]
    listed = login.out("squeue", "-h", "-o", "%i %Z", user=user)
    assert sorted(line.split()[0] for line in listed.splitlines()) == sorted(jobs)
    recalled = login.out("sacct", "-nPX", "-o", "JobID,SubmitLine", "-j", ",".join(jobs), user=user)
    assert set(jobs) <= {line.partition("|")[0] for line in recalled.splitlines()}

    with wire.MockNode(network, "login2") as node:
        listing = node.open_stream({wire.CALL_LIST_JOBS: {}}, user.uid, user.gid)
        stream, piece, wants_receipt = node.next_reply()
        assert stream == listing and wire.REPLY_MORE in piece and wants_receipt
        for _ in range(3):
            assert wire.REPLY_HEALTH in node.call({wire.CALL_PING: {}}, user.uid, user.gid)
        node.send({wire.UP_RECEIPT: listing})
        assert node.next_reply()[0] == listing
    login.run("scancel", *jobs)


@pytest.mark.parametrize("victim", ["login1", "c1", "head"])
def test_a_wait_and_its_job_outlast_a_restart(network, victim):
    login, gate = network["login1"], f"outlast-{victim}"
    waiting = login.start("sbatch", "--parsable", "-W", "-w", "c1",
                          f"--wrap={login.gate(gate)}; exit 7", user=network.users[0])
    login.wait_for_state(waiting.stdout.readline().strip(), "RUNNING")
    network[victim].crash_and_restart("controller" if victim == "head" else "agent")
    login.open_gate(gate)
    assert waiting.wait(60) == 7


def test_a_call_whose_reply_dies_with_the_agent_acts_once(network):
    login, user = network["login1"], network.users[0]
    login.run("sbatch", "--test-only", "--wrap=true", user=user)
    with network.head.stalled("controller"):
        submitting = login.start("sbatch", "-H", "-J", "once", "--wrap=true", user=user)
        wait_until(lambda: any(int(line.split()[0]) > 300 for line in network.head.out(
            "ss", "-Htn", "state", "established", "dst", login.address).splitlines()),
            "the call to reach the controller's machine")
        login.kill_agent()
    wait_until(lambda: network.head.out("squeue", "-h", "-n", "once"), "the first try to act")
    login.up()
    job = submitting.communicate(timeout=60)[0].split()[-1]
    assert network.head.out("squeue", "-h", "-n", "once", "-o", "%i") == job
    login.run("scancel", job)


def test_a_node_that_is_cut_off_comes_back(network):
    login, node = network["login1"], network["c3"]
    job = login.submit("-w", "c3", wrap=f"{login.gate('cut')}; echo done", user=network.users[0])
    login.wait_for_state(job, "RUNNING")
    wait_until((network.work / f"slurm-{job}.out").exists, "the job to start")
    with node.cut_off():
        login.open_gate("cut")
        assert login.wait_for_file(f"slurm-{job}.out") == "done\n"
        assert login.squeue(job) == "RUNNING"
        wait_until(lambda: "keepalive" in network["c2"].out("ss", "-Htno"), "probes")
    assert login.wait_for_end(job) == "COMPLETED"


def test_commands_are_told_why_the_controller_is_away_and_wait_for_it(network):
    login = network["login1"]
    network.head.kill("controller", how=signal.SIGTERM)
    wait_until(lambda: not login.is_linked(), "the agent to notice")
    wait_until(lambda: "no connection to the controller" in login.logs(), "the agent to say so")
    with wire.connect_as(login, network.users[0]) as connection:
        connection.sendall(wire.frame({wire.CALL_PING: {}}))
        assert "cannot reach the controller" in wire.failure_in(wire.receive(connection))
    submitting = login.start("sbatch", "-W", "--wrap=true", user=network.users[0],
                             stdout=subprocess.DEVNULL)
    network.head.up()
    assert submitting.wait(60) == 0


def test_a_lost_link_is_not_taken_for_a_command_that_hung_up(network):
    login, user = network["login1"], network.users[0]

    def ask(call):
        connection = wire.connect_as(login, user)
        connection.sendall(wire.frame(call))
        return connection, wire.receive(connection)

    login.wait_for_link()
    interactive = {1: "tied", 2: {1: {1: 1}}, 3: {3: "/"}, 14: 1}
    connection, reply = ask({wire.CALL_SUBMIT: {1: interactive}})
    connection.close()
    job = wire.unpack(reply[wire.REPLY_SUBMITTED])[1]
    for how in (signal.SIGKILL, signal.SIGTERM):
        connection, reply = ask({wire.CALL_ATTEND: {1: job}})
        with connection:
            assert wire.REPLY_MORE in reply
            login.wait_for_state(job, "RUNNING")
            login.restart_agent(how)
        assert login.squeue(job) == "RUNNING"
    ask({wire.CALL_ATTEND: {1: job}})[0].close()
    assert login.wait_for_end(job) == "CANCELLED"
