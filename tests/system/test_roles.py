"""Who may do what on a joined cluster, from which node, and who sees what."""

import contextlib

import pytest

import wire
from harness import wait_until
from network import SITE

# $a administers, $b operates, and $c coordinates. Root's jobs stand for anyone else's.
NETWORK_SITE = SITE + """\
administrators: {users: [$a]}
operators: {groups: [$group]}
accounts:
  - {name: biology, users: [$b]}
  - {name: physics, users: [$b], coordinators: {users: [$c]}}
"""


@contextlib.contextmanager
def running_on(network, node, user):
    job = network["login1"].submit("-w", node, wrap="exec sleep 600", user=user)
    network.head.wait_for_state(job, "RUNNING")
    try:
        yield job
    finally:
        network.head.run("scancel", job)
        network.head.wait_for_end(job)


def drain(node):
    return "scontrol", "update", f"nodename={node}", "state=drain", "reason=test"


def resume(node):
    return "scontrol", "update", f"nodename={node}", "state=resume"


@pytest.mark.parametrize("place", ["head", "login2"])
def test_only_administrators_change_trust_and_operators_look_after_nodes(network, place):
    here, (administrator, operator, user) = network[place], network.users
    assert here.out("drover", "token", "c1", user=administrator).startswith("drover1,")
    for person in (operator, user):
        assert "only an administrator" in here.refused("drover", "token", "c1", user=person)
        assert "only an administrator" in here.refused("drover", "revoke", "c1", user=person)
    here.refused(*drain("c1"), user=user)
    here.run(*drain("c1"), user=operator)
    here.run(*resume("c1"), user=operator)


def test_an_operator_looks_after_jobs_but_cannot_aim_their_files(network):
    login, (administrator, operator, user) = network["login1"], network.users
    job = login.submit("--begin=now+1hour", wrap="true", user=user)
    login.run("scontrol", "hold", job, user=operator)
    assert "administrator's hold" in login.refused("scontrol", "release", job, user=user)
    login.run("scontrol", "update", f"jobid={job}", "timelimit=5", user=operator)
    redirect = "scontrol", "update", f"jobid={job}", f"stdout={user.home}/.profile"
    assert "folder or files" in login.refused(*redirect, user=operator)
    login.run(*redirect, user=administrator)
    login.run("scancel", job, user=operator)
    assert login.squeue(job) == "CANCELLED"


def test_a_coordinator_controls_only_their_accounts_jobs(network):
    login, (_, owner, coordinator) = network["login1"], network.users
    theirs, other = (login.submit("--begin=now+1hour", "-A", account, wrap="true", user=owner)
                     for account in ("physics", "biology"))
    login.run("scontrol", "hold", theirs, user=coordinator)
    assert login.squeue(theirs, "%r") == "JobHeldUser"
    login.run("scontrol", "release", theirs, user=coordinator)
    login.refused("scontrol", "update", f"jobid={theirs}", "name=mine", user=coordinator)
    login.refused("scontrol", "hold", other, user=coordinator)
    login.run("scontrol", "hold", theirs)
    login.refused("scontrol", "release", theirs, user=coordinator)
    login.run("scancel", "-u", owner.name, user=coordinator)
    assert (login.squeue(theirs), login.squeue(other)) == ("CANCELLED", "PENDING")
    login.run("scancel", other)


def test_a_compute_node_speaks_only_for_its_users_and_never_as_staff(network):
    node, (administrator, _, stranger) = network["c1"], network.users
    assert "no job on c1" in node.refused("squeue", user=administrator)
    with running_on(network, "c1", administrator), running_on(network, "c2", stranger) as theirs:
        node.run("scancel", node.submit("-H", wrap="true", user=administrator), user=administrator)
        assert "no job on c1" in node.refused("sbatch", "--wrap=true", user=stranger)
        assert "compute node" in node.refused("drover", "token", "c2", user=administrator)
        node.refused(*drain("c1"), user=administrator)
        node.refused("scontrol", "requeue", theirs, user=administrator)


def test_root_on_a_compute_node_looks_and_drains_only_that_node(network):
    node = network["c1"]
    with running_on(network, "c1", None), running_on(network, "c2", None) as elsewhere:
        assert node.squeue(elsewhere) == "RUNNING"
        for command in [("sbatch", "--wrap=true"), ("drover", "token", "c2"), drain("c2"),
                        ("drover", "revoke", "c2"), drain("c[1-2]"),
                        ("scontrol", "requeue", elsewhere)]:
            assert "may only look" in node.refused(*command), command
    node.run(*drain("c1"))
    node.refused(*resume("c1"))
    assert node.out("sinfo", "-h", "-n", "c1", "-o", "%t") == "drain"
    network.head.run(*resume("c1"))


def test_a_compute_nodes_word_on_groups_does_not_count(network):
    user = network.users[2]
    with running_on(network, "c1", user), wire.MockNode(network, "c1") as node:
        reply = node.call(wire.submission(network.work), user.uid, 0, [0, network.users[0].gid])
        job = wire.unpack(reply[wire.REPLY_SUBMITTED])[1]
    uid, groups = network.head.output(job).splitlines()
    assert (uid, set(groups.split())) == (str(user.uid), {str(user.gid), str(user.extra_gid)})


def test_an_agent_speaks_only_for_its_own_node_and_attempts(network):
    def hello(*nodes):
        return {wire.CALL_HELLO: {1: "mock", 3: list(nodes)}}

    with running_on(network, "c2", network.users[2]) as job, wire.MockNode(network, "c1") as node:
        for nodes in (["c2"], ["c1", "c2"], ["c[1-2]"], []):
            node.send({wire.UP_AGENT: hello(*nodes)})
            assert "only for that node" in node.refusal()
        node.send({wire.UP_AGENT: wire.submission(network.work)})
        assert node.refusal()
        node.send({wire.UP_AGENT: hello("c1")})
        node.send({wire.UP_AGENT: {1: {1: {1: int(job)}, 6: {1: 3}}}})
        assert wire.REPLY_HEALTH in node.call({wire.CALL_PING: {}}, 0, 0)
        assert network.head.squeue(job) == "RUNNING"

    with wire.MockNode(network, "login2") as node:
        node.open_stream(hello("c1"), 0, 0)
        assert 2 not in wire.unpack(node.next_of(wire.DOWN_REPLY))


def test_nobody_else_sees_a_script_its_arguments_or_its_environment(network):
    login, (administrator, _, owner) = network["login1"], network.users
    script = login.script("my job.sh", "exit 1 # planted-line")
    jobs = [login.submit("--export=ALL,KEY=planted-value", script, "planted-word", user=owner),
            login.submit(wrap="exit 1 # planted-line", user=owner, env={"KEY": "planted-variable"})]
    for job in jobs:
        login.wait_for_end(job)

    def seen_by(user, place=login):
        return "".join(place.out(*command, job, user=user) for job in jobs for command in [
            ("scontrol", "show", "job"), ("squeue", "-t", "all", "-o", "%all", "-j"),
            ("sacct", "-P", "-o", "ALL", "-j")])

    assert all(f"planted-{word}" in seen_by(owner) for word in ("line", "value", "word"))
    for viewer, place in [(None, network.head), (administrator, login), (None, network["c1"])]:
        assert "planted" not in seen_by(viewer, place) and str(script) in seen_by(viewer, place)
        place.refused("scontrol", "write", "batch_script", jobs[0], "-", user=viewer)
        assert "denied" in place.refused("sacct", "--env-vars", "-j", jobs[0], user=viewer)
    for call in ({wire.CALL_LIST_JOBS: {}}, {wire.CALL_LIST_HISTORY: {}},
                 {wire.CALL_WAIT: {1: {1: int(jobs[0])}}}):
        with wire.connect_as(login, administrator) as connection:
            connection.sendall(wire.frame(call))
            reply = repr(wire.receive(connection))
        assert "my job.sh" in reply and "planted" not in reply
    assert not any("planted" in machine.logs() for machine in network.machines.values())


def test_nobody_else_sees_or_reaches_a_step(network):
    login, (administrator, _, owner) = network["login1"], network.users
    running = login.start("srun", "-w", "c2", "--export=ALL,KEY=planted-value", "sh", "-c",
                          f"echo $SLURM_JOB_ID; {login.gate('step')} # planted-line", user=owner)
    job = running.stdout.readline().strip()

    def raw(call):
        with wire.connect_as(login, administrator) as connection:
            connection.sendall(wire.frame(call))
            return wire.receive(connection)

    assert login.out("sacct", "-nP", "-o", "SubmitLine", "-j", f"{job}.0", user=owner).endswith(
        "planted-line")
    for call in ({wire.CALL_LIST_JOBS: {3: 1}}, {wire.CALL_LIST_HISTORY: {5: 1}},
                 {wire.CALL_JOIN_STEP: {1: int(job), 3: 1}}):
        reply = raw(call)
        assert wire.REPLY_FAILURE not in reply and "planted" not in repr(reply)
    for call in (wire.CALL_JOIN_STEP, wire.CALL_ATTEND):
        assert "only they may" in wire.failure_in(raw({call: {1: int(job)}}))
    login.refused("srun", "--jobid", job, "true", user=administrator)
    login.open_gate("step")
    assert running.wait(60) == 0


def test_roles_hold_from_the_first_call_after_a_restart(network):
    network.head.kill("controller")
    asking = network.head.start("drover", "token", "c1", user=network.users[0])
    network.head.up()
    assert asking.wait(60) == 0
    wait_until(network["login1"].is_linked)
