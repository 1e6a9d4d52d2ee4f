"""Drover's clusters: a busy one, and one with file systems."""

import contextlib
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from sweeping.case import Failure
from sweeping.drivers import Portal
from sweeping.inputs import FIRST_UID, USERS_PER_ACCOUNT
from sweeping.queues import Queue
from sweeping.setting import Setting

SUBMITTERS = 16


class Cluster(Setting):
    def bring_up(self, site: Path) -> None:
        printed = self.run(f"drover up --dir {self.folder}/cluster --site {site}")
        if not (address := re.search(r"http://(\S+):(\d+)/#token=(\S+)", printed)):
            raise Failure(f"drover up printed no address: {printed}")
        self.portal = Portal(address[1], int(address[2]), address[3])

    def stop(self) -> None:
        if (self.folder / "cluster/controller.pid").exists():
            self.run(f"drover down --cancel-jobs --dir {self.folder}/cluster")


class Busy(Cluster, Queue):
    past_user = "daemon"  # the busiest in history, and the only one that this machine knows

    def start(self) -> None:
        self.bring_up(self.inputs.site)
        self.stop()
        self.make_history()
        self.bring_up(self.inputs.site)
        self.run(f"drover inventory import {self.inputs.hardware}")
        self.close_gate()
        shapes = list(self.shapes())
        with ThreadPoolExecutor(SUBMITTERS) as pool:
            list(pool.map(self.submit_all, (shapes[i::SUBMITTERS] for i in range(SUBMITTERS))))

    def make_history(self) -> None:
        inputs = self.inputs
        members = inputs.write("members", [f"{self.past_user} 1 1 a0", *(
            f"u{user} {FIRST_UID + user} {FIRST_UID + user} a{user // USERS_PER_ACCOUNT}"
            for user in range(inputs.users))])
        self.run(f"drover-bench-history --jobs {inputs.size.history} --seed {inputs.seed} "
                 f"--members {members} --nodes {inputs.all_nodes} --partitions guest "
                 f"{self.folder}/cluster/store")

    def submit_all(self, shapes: list[str]) -> None:
        assert self.portal
        with contextlib.closing(self.portal.connect()) as connection:
            for options in shapes:
                body = json.dumps({"script": f"#!/bin/sh\n#SBATCH {options}\ntrue\n"})
                self.portal.ask(connection, "POST", "jobs", body)

    def hardware_json(self) -> str:
        return json.dumps(self.inputs.hardware.read_text().replace("Acme", self.fresh()))

    def changed_hardware(self) -> Path:
        return self.inputs.write("changed.csv", [json.loads(self.hardware_json()).rstrip()])

    def script_json(self) -> str:
        return json.dumps(self.inputs.slurm_script.read_text())

    @cached_property
    def past_job(self) -> str:
        """One that ran, since qacct knows no other."""
        ids = ",".join(map(str, range(1, 100)))
        done = self.run(f"sacct -nXP -o JobID -s COMPLETED -S 2000-01-01 -E now -j {ids}")
        return next(job for job in done.split() if job.isdigit())

    @cached_property
    def backup(self) -> Path:
        self.run(f"drover store backup {self.folder}/backup")
        return self.folder / "backup"


class Storage(Cluster):
    """`home` has quotas and backups. `scratch` is purged at once, and `slow` gives notice."""

    def start(self) -> None:
        top = self.folder
        purge = {"after": "1s", "notice": "0s", "cap": 10**9, "without_atime": True,
                 "schedule": "none"}
        for name in ("home", "scratch", "slow"):
            (top / name).mkdir()
        self.bring_up(self.inputs.write_site("storage.yaml", {
            "cluster": "sweep", "containment": "process", "mail": {"program": "/bin/true"},
            "portal": {"requests_per_second": 1_000_000},
            "nodes": [{"names": "n1", "cpus": 4, "memory": "4G"}],
            "filesystems": [
                {"name": "home", "path": f"{top}/home", "type": "nfs", "scan": "none",
                 "quota": {"user": "1T"},
                 "backup": {"repository": f"{top}/repository", "password_file": f"{top}/password",
                            "schedule": "every 30d", "verify": "every 30d"}},
                {"name": "scratch", "path": f"{top}/scratch", "scan": "none", "purge": purge | {
                    "exemptions": [{"path": f"{top}/scratch/kept", "reason": "wanted",
                                    "until": self.inputs.next_year[:10]}]}},
                {"name": "slow", "path": f"{top}/slow", "scan": "none",
                 "purge": purge | {"notice": "1d"}}]}))
        for name in ("home", "scratch", "slow"):
            self.run(f"drover fs init {name}")

    def plant(self, name: str) -> Path:
        self.inputs.plant(self.folder / name / "tree")
        time.sleep(1.1)  # until the files are old enough to purge
        return self.folder / name / "tree"

    @cached_property
    def tree(self) -> Path:
        """On `home`, which has been counted."""
        tree = self.plant("home")
        self.run("drover fs count home")
        return tree

    @cached_property
    def saved_tree(self) -> Path:
        tree = self.tree
        self.run("drover fs backup home --init")
        self.run("drover fs backup home")
        return tree

    @cached_property
    def due_tree(self) -> Path:
        tree = self.plant("slow")
        self.run("drover fs purge slow")
        return tree

    @cached_property
    def scratch_tree(self) -> Path:
        return self.plant("scratch")

    def is_purged(self) -> bool:
        return not (self.scratch_tree / "flat/part1.dat").exists()

    def old_tree(self) -> Path:
        """On `scratch`, with every file in place."""
        if self.is_purged() or not (self.scratch_tree / "flat/part0.dat").exists():
            self.run(f"drover fs restore {self.scratch_tree}")
            time.sleep(1.1)
        return self.scratch_tree

    def purged_tree(self) -> Path:
        """The same, with every file in quarantine but perhaps flat/part0.dat."""
        if not self.is_purged():
            time.sleep(1.1)
            self.run("drover fs purge scratch")
        return self.scratch_tree

    def purged_file(self) -> Path:
        """One that is in quarantine."""
        flat = self.purged_tree() / "flat"
        return next(path for number in range(self.inputs.size.files // 10)
                    if number != 1 and not (path := flat / f"part{number}.dat").exists())
