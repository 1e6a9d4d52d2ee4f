"""Times one user's commands while another floods the cluster, on the head and on a login node.

It exits 1 if a median is more than twice that on the quiet cluster.
"""

import argparse
import contextlib
import multiprocessing
import os
import selectors
import shutil
import socket
import statistics
import struct
import subprocess
import sys
import time
from pathlib import Path

import wire
from conftest import open_network, public_folder, temporary_users
from harness import REPOSITORY, wait_until
from network import SITE

TARGET = 2
PAUSE_S = 0.01  # between commands, so that they meet the flood at any point
LONGEST_FLOOD_S = 120
MORE = wire.pack({wire.REPLY_MORE: 1})


def become(user):
    os.setgroups([user.gid])
    os.setgid(user.gid)
    os.setuid(user.uid)


def keep_calling(machine, user, call, clients, answered, most=float("inf")):
    """Each client calls again as soon as it has had its whole reply."""
    def start():
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(path)
        connection.sendall(request)
        selector.register(connection, selectors.EVENT_READ, bytearray())

    def has_last_piece(data):
        while len(data) >= 4 and len(data) >= (end := 4 + struct.unpack_from(">I", data)[0]):
            if not data.startswith(MORE, 4):
                assert data[4] >> 3 != wire.REPLY_FAILURE, data
                return True
            del data[:end]
        return False

    become(user)
    path, request, selector = str(machine.socket), wire.frame(call), selectors.DefaultSelector()
    deadline = time.monotonic() + LONGEST_FLOOD_S
    for _ in range(clients):
        start()
    while answered.value < most and time.monotonic() < deadline:
        for key, _ in selector.select(1):
            data = key.fileobj.recv(1 << 18)
            assert data, "the flood was cut off"
            key.data.extend(data)
            if has_last_piece(key.data):
                selector.unregister(key.fileobj)
                key.fileobj.close()
                answered.value += 1
                start()


@contextlib.contextmanager
def flood_of_calls(machine, user, call, clients):
    """The block is given a function that says how many have been answered."""
    answered = multiprocessing.RawValue("q")
    flood = multiprocessing.Process(target=keep_calling,
                                    args=(machine, user, call, clients, answered))
    flood.start()
    try:
        wait_until(lambda: answered.value >= clients, "the flood to be under way")
        yield lambda: answered.value
        assert flood.is_alive(), "the flood ended early"
    finally:
        flood.kill()
        flood.join()


@contextlib.contextmanager
def flood_of_output(machine, user):
    job = machine.start("srun", "-w", "c2", "--mem=50", "timeout", LONGEST_FLOOD_S, "sh", "-c",
                        "echo >flowing; exec yes $(seq 30)", user=user, stdout=subprocess.DEVNULL)
    machine.wait_for_file("flowing")
    yield lambda: 0
    assert job.poll() is None, "the flood ended early"
    machine.run("scancel", "-u", user.name, "-t", "running")
    job.wait()
    (machine.work / "flowing").unlink()


def time_commands(machine, user, commands, rounds, results):
    """Straight on the machine's socket, since entering its namespaces would dilute the times."""
    become(user)
    os.chdir(machine.work)
    variables = {"DROVER_SOCKET": str(machine.socket), "PATH": "/usr/bin:/bin"}
    silence = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1)]
    for index, words in enumerate(commands):
        times = []
        for _ in range(rounds):
            time.sleep(PAUSE_S)
            began = time.perf_counter()
            pid = os.posix_spawn(machine.bin / words[0], words, variables, file_actions=silence)
            assert os.waitpid(pid, 0)[1] == 0, words
            times.append(time.perf_counter() - began)
        results[index] = statistics.median(times) * 1000


def in_a_process(function, *arguments):
    process = multiprocessing.Process(target=function, args=arguments)
    process.start()
    process.join()
    if process.exitcode:
        sys.exit(f"{function.__name__} failed")


def measure(network, options):
    def medians_ms(machine, commands):
        results = multiprocessing.RawArray("d", len(commands))
        in_a_process(time_commands, machine, other, commands, options.rounds, results)
        return list(results)

    busy, other = network.users
    held = wire.submission(network.work)
    held[wire.CALL_SUBMIT][6] = 1
    job = network.head.submit("-H", wrap="true", user=other)
    commands = [["sbatch", "-H", "--wrap=true"], ["squeue", "-j", job], ["sinfo"],
                ["sacct", "-j", job], ["srun", "-w", "c1", "--mem=50", "true"]]
    in_a_process(keep_calling, network.head, busy, held, options.clients,
                 multiprocessing.RawValue("q"), options.jobs)
    calls = {"listings": {wire.CALL_LIST_JOBS: {}}, "history": {wire.CALL_LIST_HISTORY: {}},
             "submissions": held}
    worst = 0
    print(f"{'':29}" + "".join(f"{words[0]:>16}" for words in commands))
    for kind in ("output", *calls):
        for machine in (network.head, network["login1"]):
            if kind == "output" and machine is network.head:
                continue
            usable = commands[:-1] if machine is network.head else commands  # srun needs an agent
            quiet = medians_ms(machine, usable)
            with (flood_of_calls(machine, busy, calls[kind], options.clients) if kind in calls
                  else flood_of_output(machine, busy)) as count:
                began, first = time.monotonic(), count()
                flooded = medians_ms(machine, usable)
                rate = (count() - first) / (time.monotonic() - began)
            ratios = [after / before for before, after in zip(quiet, flooded)]
            worst = max(worst, *ratios)
            label = f"{kind} on {machine.name}" + (f", {rate:,.0f}/s" if kind in calls else "")
            print(f"{label:29}" + "".join(f"{ms:8.1f} ms {ratio:3.1f}x"
                                          for ms, ratio in zip(flooded, ratios)), flush=True)
    print(f"At worst {worst:.1f}x; the target is {TARGET}x")
    return worst <= TARGET


def main():
    parser = argparse.ArgumentParser("bench/flood", description=__doc__)
    parser.add_argument("--rounds", type=int, default=50, help="of each command; by default 50")
    parser.add_argument("--clients", type=int, default=32, help="of the flood; by default 32")
    parser.add_argument("--jobs", type=int, default=10000, help="queued first; by default 10,000")
    options = parser.parse_args()
    with public_folder() as programs, temporary_users("a", "b") as users:
        shutil.copytree(Path(os.environ.get("DROVER_BIN", REPOSITORY / "build/bin")), programs,
                        symlinks=True, dirs_exist_ok=True)
        with contextlib.ExitStack() as cleanup:
            network = cleanup.enter_context(open_network(programs, users, SITE))
            network.init()
            network.join("login1", "c1", "c2")
            is_met = measure(network, options)
            with contextlib.redirect_stdout(None):  # the daemons' logs
                cleanup.close()
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    main()
