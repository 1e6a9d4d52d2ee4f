"""Mixed jobs from three users, under faults. DROVER_TEST_SEED repeats the choices, not the timing.

Daemons are killed during the first part of the run, and links are cut throughout. So the daemons
live through the rest, and their memory can be watched.
"""

import collections
import os
import random
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from contained import CGROUPS
from harness import wait_until
from workload import KINDS, script_of, starts_in

JOBS = int(os.environ.get("DROVER_SOAK_JOBS", 2000))
SEED = int(os.environ.get("DROVER_TEST_SEED", random.randrange(10**9)))
# The controller keeps ended jobs for five minutes, so its memory is flat only at a steady rate.
JOBS_PER_S = 90
MOST_WAITING = 1500
SHARE_WITH_KILLS = 0.4
FEWEST_JOBS_FOR_MEMORY = 90000
NETWORK_SITE = """\
cluster: soak
node_timeout: 6s
nodes:
  - {names: "login[1-2]", role: login}
  - {names: "c[1-3]", cpus: $cpus, memory: 512M}
partitions:
  - {name: main, nodes: "c[1-3]", default: true, guest: true}
condos:
  - {name: lab, nodes: c3, users: [$a, $b, $c], preempt: requeue, min_run: 0s, grace: 0s}
"""


class Soak:
    def __init__(self, network):
        self.network, self.ledger = network, network.work / "ledger"
        self.ledger.touch()
        self.ledger.chmod(0o666)
        self.kinds, self.acknowledged = {}, {}  # by token: its Kind, and its id
        self.count = self.backlog = 0
        self.faults = collections.Counter()
        self.memory = collections.defaultdict(list)  # by daemon: (share of the run, KiB)
        self.lock, self.over = threading.Lock(), threading.Event()
        self.began = time.monotonic()

    def daemons(self):
        return [(self.network.head, "controller"),
                *((machine, "agent") for machine in self.network.logins + self.network.computes)]

    def submit(self, rng, user):
        earlier = None
        while self.count < JOBS and not self.over.is_set():
            if self.backlog > MOST_WAITING or self.count > JOBS_PER_S * self.elapsed_s():
                time.sleep(0.1)
                continue
            kind = rng.choices(KINDS, [kind.weight for kind in KINDS])[0] if earlier else KINDS[0]
            with self.lock:
                token = f"{kind.name}{len(self.kinds)}"
                self.kinds[token] = kind
            login = rng.choice(self.network.logins)
            done = login.run("sbatch" if kind.dialect == "slurm" else "qsub", user=user,
                             input=script_of(kind, token, self.ledger, earlier), check=False,
                             timeout=300)
            if done.returncode:
                assert re.search("outcome|unknown|cannot reach|contact", done.stderr), done.stderr
                continue
            earlier = re.search(r"\d+", done.stdout)[0]
            with self.lock:
                self.acknowledged[token] = earlier
                self.count += kind.tasks or 1
            if kind.ends == "CANCELLED":
                wait_until(lambda: not login.run("scancel", earlier, user=user, check=False,
                                                 timeout=300).returncode, timeout=600)

    def elapsed_s(self):
        return time.monotonic() - self.began

    def disturb(self, rng):
        while not self.over.wait(rng.uniform(2, 10)):
            machine, daemon = rng.choice(self.daemons())
            if self.count < JOBS * SHARE_WITH_KILLS and rng.random() < 0.7:
                self.faults[f"{daemon} killed"] += 1
                machine.kill(daemon)
                time.sleep(rng.uniform(0, 1))
                machine.up()
            else:
                self.faults["link cut"] += 1
                with machine.cut_off():
                    time.sleep(rng.choice([0.2, 0.5, 1, 1, 2, 4, 9]))
            self.watch()

    def watch(self):
        self.backlog = len(self.network.head.out("squeue", "-hr", "-o", "%i").split())
        for machine, daemon in self.daemons():
            status = Path(f"/proc/{machine.pid(daemon)}/status").read_text()
            self.memory[f"{machine.name}'s {daemon}"].append(
                (self.count / JOBS, int(re.search(r"RssAnon:\s*(\d+)", status)[1])))

    def run(self):
        with ThreadPoolExecutor() as threads:
            faults = threads.submit(self.disturb, random.Random(SEED))
            users = [threads.submit(self.submit, random.Random(SEED + n), user)
                     for n, user in enumerate(self.network.users, 1)]
            for future in (faults, *users):
                future.add_done_callback(lambda done: done.exception() and self.over.set())
            for user in users:
                user.result()
            self.over.set()
            faults.result()


def holdings(soak):
    """What each machine has while it is idle."""
    found = {}
    for machine, daemon in soak.daemons():
        process = Path(f"/proc/{machine.pid(daemon)}")
        found[machine.name] = {
            "descriptors": len(list((process / "fd").iterdir())),
            "mounts": len((process / "mountinfo").read_text().splitlines()),
            "temporary files": list(machine.var_tmp.glob("*/*")),
            "spool files": list((machine.dir / "spool").glob("[0-9]*")),
        }
    found["processes"] = sorted(soak.network.shared.processes().values())
    return found


def cgroups_named(prefixes, rest):
    return [path for prefix in prefixes for path in CGROUPS.rglob(prefix + rest)]


def check_accounts(soak):
    """Returns how many jobs there were, and how many attempts."""
    attempts = collections.defaultdict(list)
    ids = collections.defaultdict(set)
    for line in soak.network.head.out("sacct", "-aDnPX", "--array", "-S", "now-1day", "-o",
                                      "JobID,JobName,State", timeout=600).splitlines():
        job, token, state = line.split("|")
        array, _, task = job.partition("_")
        attempts[token, task].append(state.split()[0])
        ids[token].add(array)
    starts = starts_in(soak.ledger)
    assert not starts.keys() - attempts.keys(), "these ran, and have no record"
    assert not {token: found for token, found in ids.items() if len(found) > 1}, "submitted twice"
    assert len(set(soak.acknowledged.values())) == len(soak.acknowledged), "an id was reused"
    for token, job in soak.acknowledged.items():
        kind = soak.kinds[token]
        assert ids[token] == {job}, f"{token} is lost"
        for task in map(str, range(1, kind.tasks + 1)) if kind.tasks else [""]:
            states = attempts[token, task]
            assert states and starts[token, task] <= len(states), f"{token} {task}: {states}"
            # A step fails, as it should, if its job loses a node or its way to the controller.
            assert states[-1] == kind.ends or "srun" in kind.code, f"{token} {task}: {states}"
            assert starts[token, task] or kind.ends == "CANCELLED", f"{token} {task} never ran"
    stepping = collections.Counter(attempts[token, ""][-1] for token in soak.acknowledged
                                   if "srun" in soak.kinds[token].code)
    assert stepping["COMPLETED"] >= stepping.total() // 2, f"jobs with steps ended as {stepping}"
    print("Last states:", dict(collections.Counter(states[-1] for states in attempts.values())))
    return len(attempts), sum(map(len, attempts.values()))


def check_memory(soak):
    for name, samples in soak.memory.items():
        before, after = (max(kib for share, kib in samples if start <= share < start + 0.15)
                         for start in (0.7, 0.85))
        print(f"{name}: {before} KiB at 70-85% of the run, and {after} KiB after that")
        assert after <= before * 1.1 + 256


def test_every_job_is_accounted_for_and_nothing_is_left(network):
    print(f"\nSeed {SEED}")
    head, soak = network.head, Soak(network)
    cgroups = network.logins[0].out("srun", "-N3", "cat", "/proc/self/cgroup")
    prefixes = set(re.findall(r"/(drover-\w+)-job", cgroups))
    if not prefixes:
        print("Cgroups are not judged, since jobs get none here")
    wait_until(lambda: not head.out("squeue", "-h"), "the first jobs to end")
    time.sleep(2)
    idle = holdings(soak)

    soak.run()
    wait_until(lambda: not head.out("squeue", "-h"),
               lambda: f"the queue to empty:\n{head.out('squeue')}\n{head.out('sinfo', '-R')}", 900)
    jobs, attempts = check_accounts(soak)
    print(f"{jobs} jobs in {attempts} attempts and {soak.elapsed_s():.0f} s; {dict(soak.faults)};"
          f" {len(soak.kinds) - len(soak.acknowledged)} submissions were not acknowledged")
    wait_until(lambda: holdings(soak) == idle, lambda: f"{holdings(soak)} to be {idle}")
    assert not cgroups_named(prefixes, "-job*")
    for machine in network.computes:
        machine.down()
    wait_until(lambda: not cgroups_named(prefixes, "*"), "the spare cgroups to go")
    if JOBS >= FEWEST_JOBS_FOR_MEMORY:
        assert len(soak.faults) == 3, "a kind of fault never happened"
        check_memory(soak)
    else:
        print(f"Memory is not judged in a run of under {FEWEST_JOBS_FOR_MEMORY} jobs")
