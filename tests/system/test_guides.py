"""Both guides, followed from top to bottom. guide.py says how their blocks are read."""

import os
import shutil
import signal
import subprocess
from datetime import datetime, timezone
from pathlib import Path

import pytest

from failover import PROGRAMS, Failover, Postgres
from guide import Guide
from harness import REPOSITORY, wait_until
from network import COMPUTES
from portal import start_portal
from test_mpi import GENTLE, build

NETWORK_KIND = Failover
HILL = REPOSITORY / "examples/sites/hill.yaml"
OLD_CLUSTER = {
    "slurm/slurm.conf": "ClusterName=elm\nNodeName=e[1-2] CPUs=4 RealMemory=4000\n"
                        "PartitionName=batch Nodes=ALL Default=YES\n",
    "dump.cfg": "Cluster - 'elm':Fairshare=1:QOS='normal'\nParent - 'root'\n"
                "Account - 'optics':Fairshare=80\nParent - 'optics'\nUser - 'ada'\n",
    "qos.txt": "Name|Priority\nnormal|0\n",
    "jobs.txt": "JobID|User|Account|Partition|Submit|Start|End|Timelimit|State|NodeList|AllocTRES|"
                "JobName\n71|ada|optics|batch|2024-05-01T09:00:00|2024-05-01T09:00:00|"
                "2024-05-01T10:00:00|02:00:00|COMPLETED|e1|cpu=2,node=1|lenses\n",
}
DIRECT = {"no_proxy": "*"}


def test_a_researcher_can_follow_their_guide(make_cluster, users):
    cluster = make_cluster(HILL.read_text() + "containment: process\n", start=False)
    folder = cluster.root / "project"
    folder.mkdir()
    folder.chmod(0o755)
    os.chown(folder, users[0].uid, users[0].gid)
    portal = start_portal(cluster)
    allreduce = build("mpicc.openmpi", "allreduce.c", cluster.root / "allreduce")
    cluster.script("solver", f"exec {allreduce} 4").rename(folder / "solver")

    guide = Guide("docs/researchers.md", cluster, user=users[0], cwd=folder,
                  env=GENTLE | DIRECT | {"DROVER_PORTAL_URL": portal.url, "TERM": "dumb"})
    printed = guide.follow()
    assert "size=4 sum=10" in printed and "drover: warning" not in printed
    assert (cluster.dir / "filesystems/scratch" / users[0].name / "hello.sh").exists()


def furnish(network):
    """Gives the machines what the guide takes for granted, in their own mounts alone."""
    ada, bob, _ = network.users
    accounts = {"root": (0, 0), "nobody": (65534, 65534), "drover": (901, 901),
                "drover-portal": (902, 902), "ada": (ada.uid, 904), "bob": (bob.uid, 905)}
    groups = {"root": 0, "drover": 901, "drover-portal": 902, "hpc": 903, "physics": 904,
              "history": 905}
    passwd = "".join(f"{name}:*:{uid}:{gid}::/home/{name}:/bin/sh\n"
                     for name, (uid, gid) in accounts.items())
    group = "".join(f"{name}:x:{gid}:\n" for name, gid in groups.items())
    root = network.root
    for folder in ("home", "home/ada", "srv", "srv/scratch", "srv/backup", "tools"):
        (root / folder).mkdir()
        (root / folder).chmod(0o755)
    (root / "home/ada/thesis").write_text("words")
    for path in (root / "home/ada", root / "home/ada/thesis"):
        os.chown(path, *accounts["ada"])

    ways = ""
    for name, machine in network.machines.items():
        ways += f'{name}) exec {" ".join(machine.namespaces.enter)} sh -c "cd /var/tmp; $*";;\n'
        machine.namespaces.shell(f"""umask 022
            mount -t tmpfs -o mode=755 none /var/lib; cd /var/lib
            mkdir upper work {machine.dir}; ln -s {machine.dir} drover
            printf '{passwd}' >upper/passwd; printf '{group}' >upper/group; cp /etc/hosts upper
            mount -t overlay -o lowerdir=/etc,upperdir=upper,workdir=work none /etc
            mount --bind {root}/home /home; mount --bind {root}/srv /srv""")
    ssh = network.shared.script("ssh", "name=$1; shift; case $name in", ways, "esac; exit 255")
    ssh.rename(root / "tools/ssh")
    return DIRECT | {"PATH": f"{root}/tools:{network.head.env['PATH']}", "DROVER_SOCKET": None}


def start_database(network):
    network.postgres = postgres = Postgres(network.root / "postgres", network["db"])
    key, certificate = postgres.folder / "data/server.key", postgres.folder / "data/server.crt"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=db", "-keyout", key,
                    "-out", certificate], check=True, capture_output=True)
    for path in (key, certificate):
        os.chown(path, postgres.folder.stat().st_uid, -1)
    (network.work / "db-ca.pem").write_text(certificate.read_text())
    for statement in ("ALTER SYSTEM SET ssl = on", "ALTER ROLE drover PASSWORD 'PASSWORD'",
                      "CREATE DATABASE drover OWNER drover"):
        postgres.sql(statement, user="admin")
    postgres.stop(signal.SIGINT)
    postgres.start()


def test_an_administrator_can_follow_their_guide(bare_network):
    if not PROGRAMS or not shutil.which("restic"):
        pytest.skip("the guide needs PostgreSQL and restic")
    if "overlay" not in Path("/proc/filesystems").read_text().split():
        pytest.skip("giving each machine its own /etc needs overlayfs")
    network, head = bare_network, bare_network.head
    # It is noon there, so none of the nightly runs falls due.
    zone = f"Etc/GMT{datetime.now(timezone.utc).hour - 12:+}"
    own = {"cpus: 32, memory: 120G": "cpus: 1, memory: 512M", "America/Chicago": zone}
    guide = Guide("docs/administrators.md", head, own, env=furnish(network))

    guide.follow(until="Move the store")
    start_database(network)
    guide.follow(until="Try it")
    for name in ("login1", *COMPUTES):
        known = network[name].dir / "credentials/controller"
        wait_until(lambda: "head2" in known.read_text(), f"{name} to hear of the standby")
    guide.follow(until="Move from Slurm")
    for name, text in OLD_CLUSTER.items():
        (network.work / name).parent.mkdir(exist_ok=True)
        (network.work / name).write_text(text)
    assert "lenses" in guide.follow()
