"""Steps across machines, where the agents carry their streams."""

import subprocess
import threading

from harness import wait_until

ROUNDS = 4
LINES_IN_A_ROUND = 30000


def test_numbered_lines_both_ways_survive_the_killing_of_every_agent(network):
    login, user = network.logins[0], network.users[0]
    srun = login.start("srun", "-l", "-N3", "cat", user=user, stdin=subprocess.PIPE)
    seen = {"0": [], "1": [], "2": []}
    goes_on = threading.Semaphore(0)

    def write():
        with srun.stdin:
            for first in range(0, ROUNDS * LINES_IN_A_ROUND, LINES_IN_A_ROUND):
                srun.stdin.writelines(f"{n:40}\n" for n in range(first, first + LINES_IN_A_ROUND))
                srun.stdin.flush()
                goes_on.acquire(timeout=60)

    def read(count):
        for _ in range(count):
            rank, number = srun.stdout.readline().split(":")
            seen[rank].append(int(number))

    writer = threading.Thread(target=write)
    writer.start()
    try:
        c1, c2, c3 = network.computes
        for machines in ([login], [c1], [c2, c3], [login, c1, c2, c3]):
            # Most of the round is still on its way.
            read(1000)
            for machine in machines:
                machine.kill_agent()
            goes_on.release()
            for machine in machines:
                machine.restart_agent()
            read(3 * LINES_IN_A_ROUND - 1000)
    except BaseException:
        srun.kill()
        raise
    finally:
        goes_on.release(ROUNDS)
        writer.join()
    assert (srun.stdout.read(), srun.wait(timeout=60)) == ("", 0)
    assert list(seen.values()) == [list(range(ROUNDS * LINES_IN_A_ROUND))] * 3


def test_an_end_that_comes_while_the_agents_are_away_is_not_lost(network):
    login = network.logins[1]
    code = f"echo up; {login.gate('end')}; echo last; touch ended.$SLURM_PROCID; exit $SLURM_PROCID"
    srun = login.start("srun", "-N3", "sh", "-c", code, user=network.users[0])
    assert [srun.stdout.readline() for _ in range(3)] == ["up\n"] * 3
    for machine in network.computes:
        machine.kill_agent()
    login.open_gate("end")
    wait_until(lambda: len(list(network.work.glob("ended.*"))) == 3, "the tasks to end")
    for machine in network.computes:
        machine.restart_agent()
    assert (srun.stdout.read(), srun.wait(timeout=60)) == ("last\n" * 3, 2)


def test_sbcast_writes_each_nodes_own_copy_as_the_user(network):
    login, user = network.logins[0], network.users[1]
    (network.work / "table").write_text("numbers\n" * 100000)
    job = login.submit("-N3", user=user, wrap="""
        srun -N1 -n1 -w c2 touch $TMPDIR/table
        sbcast --fanout=1 table $TMPDIR/; echo status $?
        srun sh -c 'echo $SLURMD_NODENAME $(stat -c "%U %s" $TMPDIR/table)' | sort""")
    refusal, *rest = login.output(job).splitlines()
    assert refusal.startswith("sbcast: error: c2: ") and "File exists" in refusal
    assert rest == ["status 1", f"c1 {user.name} 800000", f"c2 {user.name} 0",
                    f"c3 {user.name} 800000"]
