"""Measures what Drover takes from a compute node: an idle one, and one with a long step.

The agents are real, over TLS, and have run jobs. Memory is the sum of the resident sets (RSS) of
all of Drover's processes on the node, so a shared library counts in each. `private` is the part
that is in no file. CPU time includes their threads and reaped children, and wake-ups are their
main threads'. It exits 1 if the idle node misses a target.
"""

import argparse
import contextlib
import os
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from conftest import open_network, public_folder, temporary_users
from harness import REPOSITORY, wait_until
from network import SITE

TARGET_MB = 15
TARGET_PERCENT = 0.1
FILESYSTEM = "filesystems: [{name: home, path: $root/home/$USER}]\n"


@dataclass
class Reading:
    name: str
    cpu_s: float
    wake_ups: int
    rss_mb: float
    private_mb: float


def read_process(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    status = {name: value.split() for name, _, value in (line.partition(":") for line in lines)}
    stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    children_s = (int(stat[13]) + int(stat[14])) / os.sysconf("SC_CLK_TCK")
    cpu_clock = ~pid << 3 | 2  # what clock_getcpuclockid gives

    def megabytes(*names):
        return sum(int(status[name][0]) for name in names) * 1024 / 1e6

    return Reading(status["Name"][0], time.clock_gettime(cpu_clock) + children_s,
                   int(status["voluntary_ctxt_switches"][0]), megabytes("VmRSS"),
                   megabytes("RssAnon", "RssShmem"))


def read_node(machine):
    """Drover's processes that share the machine's host name, by pid."""
    namespace = os.readlink(f"/proc/{machine.namespaces.pid}/ns/uts")
    readings = {}
    for pid in sorted(machine.processes()):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError, KeyError):
            if os.readlink(f"/proc/{pid}/ns/uts") == namespace:
                readings[pid] = read_process(pid)
    return {pid: found for pid, found in readings.items() if found.name.startswith("drover")}


def report(title, before, after, seconds):
    """Returns the totals of memory and CPU."""
    rows = [(now.name, now.rss_mb, now.private_mb, (now.cpu_s - before[pid].cpu_s) * 100 / seconds,
             (now.wake_ups - before[pid].wake_ups) * 60 / seconds)
            for pid, now in after.items() if pid in before]
    total = ("in all", *(sum(row[column] for row in rows) for column in range(1, 5)))
    print(f"\n{title:<24}{'RSS MB':>8}{'private':>9}{'% of a core':>13}{'wake-ups/min':>14}")
    for row in (*rows, total):
        print("  {:<22}{:8.1f}{:9.1f}{:13.4f}{:14.0f}".format(*row))
    return total[1], total[3]


def measure(network, seconds):
    user, idle, busy = network.users[0], network["c1"], network["c2"]
    login = network.logins[0]
    login.run("sbatch", "--wait", "--array=1-200", "-o/dev/null", "--wrap=true", user=user)
    login.run("srun", "-N3", "true", user=user)
    login.submit("-N2", "-w", "c2,c3", user=user,
                 wrap=f"srun sh -c 'echo >$SLURMD_NODENAME; exec sleep {seconds + 600}'")
    login.wait_for_file("c2")
    login.wait_for_file("c3")
    wait_until(lambda: len(read_node(idle)) == 2, "the idle node's shepherds to go")

    before = read_node(idle), read_node(busy)
    time.sleep(seconds)
    after = read_node(idle), read_node(busy)
    megabytes, percent = report("An idle node", before[0], after[0], seconds)
    print(f"  {'target':<22}{TARGET_MB:8.1f}{'':9}{TARGET_PERCENT:13.4f}")
    report("Beside a long step", before[1], after[1], seconds)
    return megabytes < TARGET_MB and percent < TARGET_PERCENT


def main():
    parser = argparse.ArgumentParser("bench/idle", description=__doc__)
    parser.add_argument("--seconds", type=int, default=60, help="to watch for; by default 60")
    options = parser.parse_args()
    with public_folder() as programs, temporary_users("a", "b") as users:
        shutil.copytree(Path(os.environ.get("DROVER_BIN", REPOSITORY / "build/bin")), programs,
                        symlinks=True, dirs_exist_ok=True)
        with contextlib.ExitStack() as cleanup:
            network = cleanup.enter_context(open_network(programs, users, SITE + FILESYSTEM))
            (network.root / "home").mkdir()
            network.init()
            network.join("login1", "c1", "c2", "c3")
            is_met = measure(network, options.seconds)
            with contextlib.redirect_stdout(None):  # the daemons' logs
                cleanup.close()
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    main()
