"""A private Slurm and a private Grid Engine, filled as Drover's busy cluster is.

Slurm has the same nodes, though only two have a daemon. Grid Engine has only its two hosts.
Neither has history. Each takes a few hundred jobs a second, so the tenfold size is left out.
"""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from sweeping.case import Failure
from sweeping.drivers import REPOSITORY
from sweeping.inputs import OWN_ACCOUNTS
from sweeping.queues import Queue
from sweeping.setting import find_id

SUBMITTERS = 8
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
DAEMONS = {"slurm": "/usr/sbin/slurmdbd", "sge": "/usr/lib/gridengine/sge_qmaster"}


def why_absent(peer: str, size: str) -> str:
    if size == "tenfold":
        return "it would take too long to fill"
    if os.geteuid() != 0:
        return "it needs root"
    return "" if shutil.which(DAEMONS[peer]) else "it is not installed"


def free_port_range() -> int:
    taken = {int(line.split()[1].partition(":")[2], 16) // 100
             for table in Path("/proc/net").glob("tcp*")
             for line in table.read_text().splitlines()[1:]}
    for hundred in range(171, 320):
        if hundred not in taken:
            return hundred * 100
    raise Failure("found no 100 free ports for Slurm")


class Slurm(Queue):
    def start(self) -> None:
        inputs, port = self.inputs, free_port_range()
        conf = inputs.write("peer.conf", [
            "Licenses=gate:1", "PriorityType=priority/multifactor", "PriorityWeightAge=1000",
            "JobAcctGatherType=jobacct_gather/linux", "ScronParameters=enable",
            *(f"NodeName=c{number} NodeHostname=c{number} NodeAddr=127.0.0.1 Port={port + 50} "
              "CPUs=64 RealMemory=256000 State=DOWN" for number in range(1, inputs.size.nodes + 1)),
            f"PartitionName=main Nodes={inputs.open_nodes} Default=YES",
            f"PartitionName=guest Nodes={inputs.all_nodes}", "PartitionName=live Nodes=n[1-2]",
            *(f"PartitionName=condo{number} Nodes={inputs.condo_nodes(number)}"
              for number in range(inputs.size.condos))])
        self.environment |= {"PATH": SYSTEM_PATH, "SLURM_CONF": f"{self.folder}/peer/slurm.conf"}
        self.run(f"env PORT={port} TUNED=1 ACCOUNTING=1 EXTRA_CONF={conf} "
                 f"{REPOSITORY}/bench/slurm-peer up {self.folder}/peer")
        self.run(f"sacctmgr -i load {inputs.account_dump}")
        own = ",".join(f"a{number}" for number in range(OWN_ACCOUNTS))
        self.run(f"sacctmgr -i add user root account={own}")
        for name, nodes, start in inputs.bookings():
            self.run(f"scontrol create reservation={name} Nodes={nodes} StartTime={start} "
                     "Duration=60 Users=root")
        self.close_gate()
        with ThreadPoolExecutor(SUBMITTERS) as pool:
            list(pool.map(self.submit, self.shapes()))

    def stop(self) -> None:
        self.run(f"{REPOSITORY}/bench/slurm-peer down {self.folder}/peer")


class GridEngine(Queue):
    """Its queued jobs wait for a start time, since it has no licences."""

    def start(self) -> None:
        self.environment["PATH"] = f"{self.folder}/peer/bin:{SYSTEM_PATH}"
        self.run(f"{REPOSITORY}/bench/sge-peer up {self.folder}/peer")
        with ThreadPoolExecutor(SUBMITTERS) as pool:
            list(pool.map(self.defer, (f"sweep{job}" for job in range(self.inputs.size.jobs))))

    def stop(self) -> None:
        self.run(f"{REPOSITORY}/bench/sge-peer down {self.folder}/peer")

    def defer(self, name: str) -> str:
        when = self.inputs.next_year[:10].replace("-", "")
        return find_id(self.run(f"qsub -terse -b y -a {when}0000 -N {name} true"))

    @cached_property
    def waiting(self) -> str:
        return self.defer("last")

    def spare(self) -> str:
        self.tidying.callback(self.cancel, job := self.defer("spare"))
        return job

    def cancel(self, job: str) -> None:
        self.run(f"sh -c 'qdel {job} || true'")
