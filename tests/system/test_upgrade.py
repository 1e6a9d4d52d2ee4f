"""A cluster goes over to a new build, a daemon at a time, under running jobs and steps.

The new build is this one with another version written into it. DROVER_OLD_BIN names a real earlier
one to start from.
"""

import contextlib
import os
import re
import shutil
import signal

import pytest

import wire
from conftest import open_network, public_folder
from harness import REPOSITORY, wait_until
from network import COMPUTES, SITE

VERSION = re.search(r"drover VERSION (\S+)", (REPOSITORY / "CMakeLists.txt").read_text())[1]
NEWER = str(int(VERSION[0]) + 1) + VERSION[1:]
ANCIENT = re.sub(r"\d", "0", VERSION)
USED = ["drover", "sbatch", "drover-admin", "drover-controller", "drover-agent", "drover-shepherd",
        "drover-step", "drover-fleet"]


def install(source, folder, version, names=USED):
    """As a package does: each file is written aside, and renamed over the one that is running."""
    for name in names:
        aside = folder / f"{name}.new"
        whole = (source / name).read_bytes()
        aside.write_bytes(whole.replace(f"{VERSION}\0".encode(), f"{version}\0".encode()))
        aside.chmod(0o755)
        aside.rename(folder / name)


@pytest.fixture(scope="module")
def network(programs, three_users):
    with public_folder() as folder:
        old = os.environ.get("DROVER_OLD_BIN")
        shutil.copytree(old or programs, folder / "bin", symlinks=True,
                        copy_function=shutil.copy if old else os.link)
        shutil.copytree(folder / "bin", folder / "old", symlinks=True, copy_function=os.link)
        with open_network(folder / "bin", three_users, SITE) as made:
            made.init()
            made.join("login1", *COMPUTES)
            made.old = folder / "old"
            yield made


def is_replaced(pid):
    """None for a process that is exiting, or gone."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return os.readlink(f"/proc/{pid}/exe").endswith(" (deleted)")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="each node runs two jobs at once")
def test_a_rolling_upgrade_disturbs_no_job_or_step(network, programs):
    head, login, user = network.head, network["login1"], network.users[0]
    stages = ["installed", "head", "login1", *COMPUTES]
    # Each stage takes a line through the step that lasts, and starts a step on every node.
    lasting = login.start("srun", "-N3", "--mem=50", "-l", "cat", user=user, stdin=-1, bufsize=1)
    job = login.submit("-N3", "--mem=50", user=user, wrap="".join(
        f"{login.gate(stage)}; srun --overlap hostname >{stage}.part; mv {stage}.part {stage}.out\n"
        for stage in stages) + "exit 7")
    login.wait_for_state(job, "RUNNING")
    waiting = login.submit("--mem=50", "-d", f"afternotok:{job}", wrap="echo later", user=user)

    def check(stage):
        lasting.stdin.write(stage + "\n")
        assert sorted(lasting.stdout.readline() for _ in COMPUTES) == [
            f"{task}: {stage}\n" for task in range(3)]
        login.open_gate(stage)
        assert sorted(login.wait_for_file(f"{stage}.out").split()) == list(COMPUTES)

    lasting.stdin.write("before\n")
    assert all(lasting.stdout.readline().endswith("before\n") for _ in COMPUTES)
    install(programs, head.bin, NEWER)
    check("installed")

    head.kill("controller", how=signal.SIGTERM)
    head.up()
    for name in ("login1", *COMPUTES):
        network[name].wait_for_link()
        assert is_replaced(network[name].pid("agent"))
    assert VERSION in login.out(network.old / "drover", "--version")
    assert NEWER in login.out(network.old / "scontrol", "show", "config", user=user)
    held = login.out(network.old / "sbatch", "--parsable", "-H", "--wrap=true", user=user)
    login.run(network.old / "scancel", held, user=user)
    check("head")

    for name in ("login1", *COMPUTES):
        network[name].restart_agent(signal.SIGTERM)
        assert is_replaced(network[name].pid("agent")) is False
        check(name)

    lasting.stdin.close()
    assert lasting.wait(60) == 0 and lasting.stdout.read() == ""
    assert login.output(waiting) == "later\n"
    assert login.out("sacct", "-nPXD", "-j", job, "-o", "State,ExitCode", user=user) == "FAILED|7:0"
    assert login.out("sacct", "-nP", "-j", job, "-o", "State", user=user).count(
        "COMPLETED") == len(stages)

    def old_shepherds():
        return [pid for pid, line in head.processes().items() if "drover-shepherd" in line
                and is_replaced(pid)]

    wait_until(lambda: not old_shepherds(), "the old spawners to leave with their last jobs")

    head.kill("controller", how=signal.SIGTERM)
    files = [head.dir / "store" / name for name in ("drover.db", "last-commit")]
    before = [path.read_bytes() for path in files]
    install(programs, head.bin, VERSION, ["drover-controller"])
    refusal = head.refused("drover", "up", "--dir", head.dir)
    assert f"written by Drover {NEWER}, and this is Drover {VERSION}" in refusal
    assert [path.read_bytes() for path in files] == before
    install(programs, head.bin, NEWER, ["drover-controller"])
    head.up()
    for name in ("login1", *COMPUTES):
        network[name].wait_for_link()


def controllers_version(network):
    return re.search(r"DROVER_VERSION += (\S+)", network.head.out("scontrol", "show", "config"))[1]


def test_peers_too_far_apart_name_both_versions(network, programs):
    login, user, ours = network["login1"], network.users[0], controllers_version(network)
    with wire.connect_as(login, user) as connection:
        release = {1: "99.1.0", 2: "98.0"}
        connection.sendall(wire.frame({wire.CALL_PING: {}, wire.CALL_RELEASE: release}))
        assert wire.failure_in(wire.receive(connection)) == (
            f"the command is Drover 99.1.0 and the controller is Drover {ours}, which are too far "
            "apart; the controller must be 98.0 or later")

    install(programs, network.root, ANCIENT, ["sbatch"])
    assert f"the command is Drover {ANCIENT} and the controller is Drover {ours}" in login.refused(
        network.root / "sbatch", "--wrap=true", user=user)

    words = f"the agent is Drover {ANCIENT} and the controller is Drover {ours}"
    node = network["c3"]
    install(programs, node.bin, ANCIENT, ["drover-agent"])
    node.kill_agent()
    node.up(check=False)
    wait_until(lambda: words in node.logs() and words in network.head.logs(), "both to say why")
    install(programs, node.bin, ours, ["drover-agent"])
    node.restart_agent()


def test_a_request_that_is_not_wholly_known_is_refused_and_the_rest_is_passed_over(network):
    def ask(call):
        with wire.connect_as(network["login1"], user) as connection:
            connection.sendall(wire.frame(call | {wire.CALL_RELEASE: {1: "99.1.0", 2: "0.1"}}))
            return wire.receive(connection)

    user, ours = network.users[1], controllers_version(network)
    with_option = wire.submission(network.work)
    with_option[wire.CALL_SUBMIT][1][2][1][9999] = 1
    for call, what in [({9999: {}}, "field 9999 of Call"), (with_option, "field 9999 of Chunk"),
                       ({wire.CALL_LIST_JOBS: {1: {5: [1, 9999]}}}, "value 9999 of JobState")]:
        assert f"Drover {ours}, does not know this request ({what}) from Drover 99.1.0" in (
            wire.failure_in(ask(call)))
    assert network.head.out("sacct", "-nX", "-u", user.name) == ""
    assert wire.REPLY_HEALTH in ask({wire.CALL_PING: {}, 9999: "of no consequence"})

    with wire.MockNode(network, "c2") as node:
        node.send({9999: {}})
        node.send({wire.UP_AGENT: {wire.CALL_HELLO: {1: "mock", 3: "c2", 9999: 1}}})
        node.send({wire.UP_AGENT: {9999: {}}})
        assert wire.REPLY_HEALTH in node.call({wire.CALL_PING: {}}, 0, 0)
