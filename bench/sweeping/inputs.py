"""The seeded files of one size. Each is written when a case first names it."""

import json
import os
import random
import time
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from sweeping.sizes import Size

RACK_NODES = 20
USERS_PER_ACCOUNT = 5
OWN_ACCOUNTS = 10  # those that the caller is in
FIRST_UID = 100_000
POOL_CPUS = 256  # of the machine that the logs come from
DAY_S = 86400
NODE_CLASSES: list[dict[str, Any]] = [
    {"cpus": 32, "memory": "128G", "features": ["old"]},
    {"cpus": 64, "memory": "256G", "features": ["new"]},
    {"cpus": 64, "memory": "1024G", "features": ["new", "big"]},
    {"cpus": 48, "memory": "384G", "features": ["new"], "gpus": {"a100": 4}}]
SACCT_HEADER = ("JobID|JobIDRaw|User|UID|Group|Account|Partition|QOS|Submit|Eligible|Start|End|"
                "Elapsed|Timelimit|State|ExitCode|NodeList|ReqTRES|AllocTRES|JobName")


def stamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


def span(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


class Inputs:
    """Jobs run on n1 and n2. The site proper is c1 and up, of which the upper half is condos."""

    def __init__(self, folder: Path, size: Size, seed: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.size, self.seed, self.now_s = folder, size, seed, int(time.time())
        self.all_nodes = f"c[1-{size.nodes}]"
        self.open_nodes = f"c[1-{size.nodes // 2}]"
        self.users = size.accounts * USERS_PER_ACCOUNT
        self.long_ago = stamp(self.now_s - 800 * DAY_S)
        self.last_month = stamp(self.now_s - 30 * DAY_S)
        self.next_year = stamp(self.now_s + 365 * DAY_S)

    def chance(self, purpose: str) -> random.Random:
        return random.Random(f"{self.seed} {purpose}")

    def write(self, name: str, lines: Iterable[str]) -> Path:
        with open(self.folder / name, "w") as file:
            file.writelines(f"{line}\n" for line in lines)
        return self.folder / name

    def members(self, account: int) -> list[str]:
        first = account * USERS_PER_ACCOUNT
        return [f"u{number}" for number in range(first, first + USERS_PER_ACCOUNT)]

    def racks(self) -> Iterator[dict[str, Any]]:
        chance = self.chance("racks")
        for first in range(1, self.size.nodes + 1, RACK_NODES):
            yield {"names": f"c[{first}-{min(first + RACK_NODES - 1, self.size.nodes)}]",
                   "switch": f"rack{first // RACK_NODES}",
                   **chance.choices(NODE_CLASSES, [4, 4, 1, 1])[0]}

    def condo_nodes(self, condo: int) -> str:
        half = self.size.nodes // 2
        each = half // self.size.condos
        return f"c[{half + condo * each + 1}-{half + (condo + 1) * each}]"

    def bookings(self) -> Iterator[tuple[str, str, str]]:
        """The name, nodes and start of each reservation, which lasts an hour."""
        chance = self.chance("reservations")
        for number in range(self.size.reservations):
            first = chance.randint(1, self.size.nodes // 2 - 4)
            start = stamp(self.now_s + 2 * DAY_S + number * 3 * 3600)
            yield f"r{number}", f"c[{first}-{first + 4}]", start

    def declarations(self) -> dict[str, Any]:
        chance, racks = self.chance("site"), list(self.racks())
        return {
            "cluster": "sweep", "containment": "process", "licences": {"gate": 1},
            "time_zone": "UTC", "mail": {"program": "/bin/true"},
            "portal": {"requests_per_second": 1_000_000},
            "hooks": {"reboot": "/bin/true", "power_off": "/bin/true"},
            "baseline": [{"kernel": "1.0"}],
            "nodes": [{"names": "n[1-2]", "cpus": 16, "memory": "64G", "switch": "near"}, *racks],
            "switches": [{"name": "core"}, {"name": "near", "parent": "core"},
                         *({"name": rack["switch"], "parent": "core"} for rack in racks)],
            "partitions": [{"name": "main", "nodes": self.open_nodes, "default": True},
                           {"name": "guest", "nodes": self.all_nodes, "guest": True},
                           {"name": "live", "nodes": "n[1-2]", "default_memory_per_cpu": "100M"}],
            "condos": [{"name": f"condo{number}", "nodes": self.condo_nodes(number),
                        "users": self.members(number)} for number in range(self.size.condos)],
            "accounts": [{"name": f"a{number}", "share": chance.randint(1, 100),
                          "users": self.members(number) + ["root"] * (number < OWN_ACCOUNTS)}
                         for number in range(self.size.accounts)],
            "reservations": [{"name": name, "nodes": nodes, "start": start, "duration": "1h",
                              "users": ["root"]} for name, nodes, start in self.bookings()]}

    def write_site(self, name: str, site: dict[str, Any]) -> Path:
        return self.write(name, [json.dumps(site, indent=1)])

    @cached_property
    def site(self) -> Path:
        return self.write_site("site.yaml", self.declarations())

    @cached_property
    def itemised_site(self) -> Path:
        """With an entry for each node, as a site that generates its file has."""
        site = self.declarations()
        site["nodes"][1:] = [
            rack | {"names": f"c{number + 1}", "address": f"c{number + 1}.example"}
            for index, rack in enumerate(self.racks())
            for number in range(index * RACK_NODES, min((index + 1) * RACK_NODES, self.size.nodes))]
        return self.write_site("itemised.yaml", site)

    @cached_property
    def slurm_conf(self) -> Path:
        chance, nodes = self.chance("slurm.conf"), self.size.nodes
        self.write("topology.conf", [
            *(f"SwitchName={rack['switch']} Nodes={rack['names']}" for rack in self.racks()),
            f"SwitchName=core Switches=rack[0-{(nodes - 1) // RACK_NODES}]"])
        self.write("gres.conf", (f"NodeName=c{number} Name=gpu Type=a100 File=/dev/nvidia[0-3]"
                                 for number in range(10, nodes + 1, 10)))
        return self.write("slurm.conf", [
            "ClusterName=sweep", "TopologyPlugin=topology/tree", "GresTypes=gpu",
            "PreemptType=preempt/partition_prio", "PreemptMode=REQUEUE",
            *(f"NodeName=c{number} CPUs={chance.choice([32, 64])} RealMemory=128000"
              + " Gres=gpu:a100:4" * (number % 10 == 0) for number in range(1, nodes + 1)),
            f"PartitionName=main Nodes={self.open_nodes} Default=YES",
            "PartitionName=guest Nodes=ALL",
            *(f"PartitionName=condo{number} Nodes={self.condo_nodes(number)} PriorityTier=2 "
              f"AllowAccounts=a{number}" for number in range(self.size.condos))])

    @cached_property
    def account_dump(self) -> Path:
        lines = ["Cluster - 'peer'"]
        for number in range(self.size.accounts):
            lines += ["Parent - 'root'", f"Account - 'a{number}':Fairshare={number % 9 + 1}"]
        for number in range(self.size.accounts):
            lines += [f"Parent - 'a{number}'", *(f"User - '{user}':DefaultAccount='a{number}'"
                                                 for user in self.members(number))]
        return self.write("accounts.cfg", lines)

    def logged(self) -> Iterator[tuple[int, int, int, int, int]]:
        """Each job's arrival, run, limit, CPUs and user. They keep the pool 90% busy."""
        chance = self.chance("log")
        runs = [(min(int(chance.lognormvariate(7, 1.5)) + 1, DAY_S),
                 chance.choices([1, 4, 16, 32, 128], [8, 4, 3, 3, 1])[0])
                for _ in range(self.size.logged_jobs)]
        gap_s = sum(run_s * cpus for run_s, cpus in runs) / len(runs) / (0.9 * POOL_CPUS)
        arrival = 0.0
        for run_s, cpus in runs:
            arrival += chance.expovariate(1 / gap_s)
            yield (int(arrival), run_s, (run_s * chance.randint(1, 4) // 900 + 1) * 900, cpus,
                   int(self.users * chance.random() ** 3))

    @cached_property
    def swf(self) -> Path:
        return self.write("log.swf", [f"; MaxProcs: {POOL_CPUS}", *(
            f"{number} {arrival} 0 {run_s} {cpus} -1 -1 {cpus} {limit_s} -1 1 {user + 1} "
            f"{user // USERS_PER_ACCOUNT + 1} -1 1 1 -1 -1"
            for number, (arrival, run_s, limit_s, cpus, user) in enumerate(self.logged(), 1))])

    @cached_property
    def sacct_log(self) -> Path:
        chance, logged = self.chance("sacct"), list(self.logged())
        first_s, lines = self.now_s - logged[-1][0] - 2 * DAY_S, [SACCT_HEADER]
        for number, (arrival, run_s, limit_s, cpus, user) in enumerate(logged, 1):
            start, nodes = stamp(first_s + arrival), (cpus + 31) // 32
            first = chance.randint(1, self.size.nodes - nodes)
            held = f"cpu={cpus},mem={cpus}G,node={nodes}"
            lines.append(
                f"{number}|{number}|u{user}|{FIRST_UID + user}|g|a{user // USERS_PER_ACCOUNT}|"
                f"guest|normal|{start}|{start}|{start}|{stamp(first_s + arrival + run_s)}|"
                f"{span(run_s)}|"
                f"{span(limit_s)}|COMPLETED|0:0|c[{first}-{first + nodes - 1}]|{held}|{held}|past")
        return self.write("sacct.txt", lines)

    @cached_property
    def hardware(self) -> Path:
        chance, year = self.chance("hardware"), time.gmtime().tm_year
        return self.write("hardware.csv", ["node,model,serial,vendor,purchased,warranty_ends", *(
            f"c{number},R{chance.randint(1, 9)}40,S{chance.getrandbits(48):x},Acme,"
            f"{year - 2}-03-{chance.randint(13, 28)},{year + chance.randint(1, 4)}-06-30"
            for number in range(1, self.size.nodes + 1))])

    def script(self, name: str, *directives: str) -> Path:
        chance = self.chance(name)
        return self.write(name, ["#!/bin/bash", *directives, *(
            f"./solve --case {chance.getrandbits(32)} > \"$TMPDIR/part{number}\""
            for number in range(self.size.script_lines))])

    @cached_property
    def slurm_script(self) -> Path:
        return self.script("slurm.sh", "#SBATCH --hold --time=10", "#SBATCH --job-name=spare")

    @cached_property
    def pbs_script(self) -> Path:
        return self.script("pbs.sh", "#PBS -h -l walltime=10:00", "#PBS -N spare")

    @cached_property
    def sge_script(self) -> Path:
        return self.script("sge.sh", "#$ -h -l h_rt=600", "#$ -N spare")

    @cached_property
    def directives(self) -> Path:
        return self.script("directives.sh", *(f"#SBATCH --comment=line{number}"
                                              for number in range(self.size.script_lines)))

    @cached_property
    def crontab(self) -> Path:
        return self.write("crontab", ["#SCRON --time=5 --licenses=gate", "@yearly true"])

    def plant(self, top: Path) -> None:
        """A tenth of the files are in `flat`, and the rest in folders of about 30."""
        chance, made = self.chance("files"), 0
        folders = [top / f"user{number}" for number in range(10)]
        while made < self.size.files:
            folder = chance.choice(folders[:200]) / f"run{made}" if made else top / "flat"
            folder.mkdir(parents=True)
            folders.append(folder)
            count = chance.randint(1, 60) if made else self.size.files // 10
            for number in range(made, min(made + count, self.size.files)):
                file = os.open(f"{folder}/part{number}.dat", os.O_CREAT | os.O_WRONLY, 0o644)
                if number % 10 == 0:
                    os.write(file, chance.randbytes(200))
                os.close(file)
            made += count
