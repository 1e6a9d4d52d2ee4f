"""drover import slurm, and drover export slurm against a real slurmctld."""

import contextlib
import os
import socket
import subprocess
from pathlib import Path

import pytest

from harness import wait_until

CONF = r"""# A site with something of everything.
clustername = Elm   # any case, and blanks
ControlMachine=head
AccountingStoragePass=hunter2
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
PreemptExemptTime=30:00
Licenses=matlab:10,old*2,lone
DefMemPerCPU=2000
TopologyPlugin=topology/tree
Include /no/such/folder/etc/%c-nodes.conf
include parts/*.conf
"""
NODES = r"""NodeName=DEFAULT Sockets=2 CoresPerSocket=8 RealMemory=65536 Feature=ib
NodeName=DEFAULT State=UNKNOWN
NodeName=n02
NODENAME=n01,n[03-04] Weight=5
NodeName=g[1-2] NodeAddr=10.0.0.[1-2] ThreadsPerCore=2 \
    Gres=gpu:2,mps:100 Features="ib,x86/v4"
DownNodes=n04 State=DRAIN Reason="bad fan"
"""
PARTITIONS = r"""NodeSet=fancy Feature=x86/v4
PartitionName=DEFAULT MaxTime=2-0 State=UP
PartitionName=main Nodes=n[01-02],\
    n[03-05] Default=YES DefaultTime=90 PreemptMode=OFF
PartitionName=spare Nodes=ALL MaxTime=INFINITE PreemptMode=CANCEL GraceTime=120 DefMemPerCPU=1024
PartitionName=physics Nodes=fancy Priority=10 AllowGroups=phys,staff Shared=EXCLUSIVE MaxNodes=1
PartitionName=unused Nodes=""
"""
FILES = {
    "slurm.conf": CONF,
    "elm-nodes.conf": NODES,
    "parts/a.conf": PARTITIONS,
    "gres.conf": "NodeName=g[1-2] Name=gpu Type=v100 File=/dev/nvidia[0-1] Cores=0-7\n",
    "topology.conf": "SwitchName=a Nodes=n[01-04]\nSwitchName=b Nodes=g[1-2]\n"
    "SwitchName=top Switches=a,b\nSwitchName=twin Switches=a,b\n",
}
IMPORTED = """\
cluster: Elm
nodes:
  - {names: "n[01-04]", cpus: 16, sockets: 2, memory: 64G, features: [ib], switch: a}
  - names: "g[1-2]"
    address: "10.0.0.[1-2]"
    cpus: 32
    sockets: 2
    threads_per_core: 2
    memory: 64G
    features: [ib, x86_v4]
    gpus: {v100: 2}
    gpu_devices: "/dev/nvidia[0-1]"
    switch: b
switches:
  - {name: a, parent: top}
  - {name: b, parent: top}
  - {name: top}
partitions:
  - name: main
    nodes: "n[01-04]"
    default: true
    default_time: 1h30m
    max_time: 2d
    default_memory_per_cpu: 2000M
  - {name: spare, nodes: all, default_memory_per_cpu: 1G, guest: true}
condos:
  - name: physics
    nodes: "g[1-2]"
    max_time: 2d
    max_nodes: 1
    default_memory_per_cpu: 2000M
    whole_nodes: true
    groups: [phys, staff]
    preempt: cancel
    min_run: 30m
    grace: 2m
licences: {matlab: 10, old: 2, lone: 1}
"""
ONE_NODE = "NodeName=n1 CPUs=2 RealMemory=1024\n"
SIX_NODES = "NodeName=n[1-6] CPUs=2 RealMemory=1024\n"


@pytest.fixture
def folder(make_cluster):
    """A cluster that is not running, for its folder and its checks of the sanitizers."""
    return make_cluster(start=False)


def write(cluster, files, encode=str.encode):
    for name, text in files.items():
        (cluster.work / name).parent.mkdir(exist_ok=True)
        (cluster.work / name).write_bytes(encode(text))


def imported(cluster, files, *options):
    write(cluster, files)
    done = cluster.run("drover", "import", "slurm", "slurm.conf", *options)
    write(cluster, {"new.yaml": done.stdout})
    cluster.run("drover", "check", "new.yaml")
    return done


def test_a_site_is_imported_and_the_rest_is_listed(folder):
    done = imported(folder, FILES)
    assert done.stdout == IMPORTED
    notes = done.stderr.splitlines()
    for place, words in [
        ("slurm.conf:3", "ControlMachine=head"), ("elm-nodes.conf:4", "Weight=5"),
        ("elm-nodes.conf:5", "mps:100"), ("elm-nodes.conf:5", "x86_v4"),
        ("elm-nodes.conf:7", "DownNodes=n04"), ("parts/a.conf:3", "n05"),
        ("parts/a.conf:7", "unused"), ("gres.conf:1", "Cores=0-7"), ("topology.conf:4", "twin"),
    ]:
        assert any(note.startswith(f"{place}: ") and words in note for note in notes), words
    assert "hunter2" not in done.stderr and "RealMemory" not in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_give_the_same(folder, encoding):
    write(folder, FILES, lambda text: text.replace("\n", "\r\n").encode(encoding))
    assert folder.run("drover", "import", "slurm", "slurm.conf").stdout == IMPORTED


@pytest.mark.parametrize("keys, entry", [
    ("", "cpus: 1, memory: 1G"),
    ("Procs=8", "cpus: 8, memory: 8G"),
    ("CPUs=8 Procs=4 RealMemory=10", "cpus: 8, memory: 10M"),
    ("CPUs=16 CoresPerSocket=4 ThreadsPerCore=2", "cpus: 16, sockets: 2, threads_per_core: 2"),
    ("Boards=2 SocketsPerBoard=2 CoresPerSocket=3", "cpus: 12, sockets: 4, memory"),
    ("CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2", "cpus: 8, sockets: 2, memory"),
    ("CPUs=7 Sockets=2 CoresPerSocket=4", "cpus: 7, memory"),
    ("Gres=gpu", "gpus: 1}"),
    ("Gres=gpu:a100:2,gpu:2080:1,gpu:k80", "gpus: {a100: 2, gpu2080: 1, k80: 1}"),
])
def test_hardware(folder, keys, entry):
    assert entry in imported(folder, {"slurm.conf": f"NodeName=n1 {keys}\n"}).stdout


@pytest.mark.parametrize("keys, entry", [
    ('AllowGroups="domain users,hpc"', 'submitters: {groups: ["domain users", hpc]}'),
    ("AllowGroups=lab, hpc MaxTime=60", "submitters: {groups: [lab, hpc]}"),
    ("MaxTime=99999999", "{name: p, nodes: all, default: true}"),
])
def test_partitions(folder, keys, entry):
    conf = f"{ONE_NODE}PartitionName=p Nodes=n1 Default=YES {keys}\n"
    assert entry in imported(folder, {"slurm.conf": conf}).stdout


@pytest.mark.parametrize("name, is_guest", [("standby", True), ("windfall", True), ("big", False)])
def test_under_preemption_by_qos_a_name_tells_of_guests(folder, name, is_guest):
    conf = (f"{SIX_NODES}PreemptType=preempt/qos\nPreemptMode=REQUEUE\n"
            f"PartitionName=lab Nodes=n1 AllowGroups=x\nPartitionName={name} Nodes=ALL\n")
    site = imported(folder, {"slurm.conf": conf}).stdout
    assert ("guest: true" in site, "condos:" in site) == (is_guest, is_guest)


def test_switches_that_slurm_connects_stay_connected(folder):
    topology = ("SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[3-4]\nSwitchName=c Nodes=n[4-6]\n"
                "SwitchName=s1 Switches=b\n")
    site = imported(folder, {"slurm.conf": SIX_NODES, "topology.conf": topology}).stdout
    assert '"n[3-4]", cpus: 2, memory: 1G, switch: b' in site
    assert "{name: a}" in site and "{name: b, parent: s1}" in site
    assert "{name: c, parent: above-c}" in site and "{name: s1, parent: above-c}" in site


@pytest.mark.parametrize("lines, condos", [
    ("lab Nodes=n1 AllowGroups=x PriorityTier=2; low Nodes=ALL", ["lab"]),
    ("lab Nodes=n1 AllowAccounts=x PriorityTier=2; low Nodes=ALL", ["lab"]),
    ("lab Nodes=n1 AllowGroups=x; low Nodes=ALL", []),
    ("lab Nodes=n1 AllowGroups=x PriorityTier=2; low Nodes=ALL PreemptMode=OFF", []),
    ("staff Nodes=ALL AllowGroups=s Priority=2; lab Nodes=n1 AllowGroups=x,s Priority=2;"
     "pub Nodes=n2 AllowGroups=u,s Priority=2; low Nodes=ALL AllowGroups=u", ["lab"]),
    ("quick Nodes=n1 AllowGroups=x Priority=2; lab Nodes=n[1-2] AllowGroups=x Priority=2;"
     "low Nodes=ALL", ["lab"]),
    ("fast Nodes=ALL AllowGroups=x Priority=3; main Nodes=ALL Priority=2 PreemptMode=OFF;"
     "low Nodes=ALL", []),
])
def test_which_partitions_are_condos(folder, lines, condos):
    conf = SIX_NODES + "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\n"
    conf += "".join(f"PartitionName={line.strip()}\n" for line in lines.split(";"))
    section = imported(folder, {"slurm.conf": conf}).stdout.partition("condos:\n")[2]
    assert [line.split()[2].rstrip(",") for line in section.splitlines()] == condos


@pytest.mark.parametrize("files, words", [
    ({"slurm.conf": "Include a\n", "a": "\nInclude slurm.conf\n"}, "a:2: slurm.conf includes it"),
    ({"slurm.conf": "Include 0"} | {f"{n}": f"Include {n + 1}" for n in range(20)}, "16 levels"),
    ({"slurm.conf": "Include a\n" * 101, "a": "Include b\n" * 101, "b": ""}, "10000 files"),
    ({"slurm.conf": "Include gone.conf\n"}, "slurm.conf:1: left out: Include gone.conf"),
    ({"slurm.conf": "\nNodeName=n1 CPUs=many\n"}, "slurm.conf:2: CPUs"),
    ({"slurm.conf": "NodeName=n[0-100000]\n"}, "100000 nodes"),
    ({"slurm.conf": ONE_NODE + "\0"}, "NUL"),
    ({"slurm.conf": ONE_NODE,
      "topology.conf": "SwitchName=a Switches=b\nSwitchName=b Switches=a"}, "circle"),
])
def test_what_cannot_be_imported_is_refused(folder, files, words):
    write(folder, files)
    done = folder.run("drover", "import", "slurm", "slurm.conf", check=False)
    assert (done.returncode, done.stdout) == (1, "") and words in done.stderr


DUMP = """\
Cluster - 'elm':Fairshare=1:QOS='normal'
Parent - 'root'
Account - 'sci':Description='A: B':Fairshare=80:GrpTRES=gres/gpu:a100=1,mem=4096:MaxJobs=2:QOS='+hi'
Account - 'art':Description='art':Fairshare=1:GrpTRESMins=cpu=600
Parent - 'sci'
User - 'ann':DefaultAccount='art':Coordinator='art':AdminLevel='Operator':MaxJobs=5
User - 'bob':DefaultAccount='sci':Fairshare=1
Parent - 'art'
User - 'ann':DefaultAccount='art':Fairshare=1
"""
QOS = "Name|Priority|UsageFactor|MaxWall|MaxTRESPU\nnormal|0|1.000000||\nhi|9|2.5|01:00:00|cpu=8\n"


def test_accounts_are_imported(folder):
    conf = ONE_NODE + "PartitionName=p Nodes=n1 Default=YES AllowAccounts=sci QOS=hi\n"
    done = imported(folder, {"slurm.conf": conf, "dump": DUMP, "qos": QOS},
                    "--accounts", "dump", "--qos", "qos")
    assert done.stdout.partition("partitions:\n")[2] == """\
  - name: p
    nodes: all
    default: true
    submitters: {users: [ann, bob]}
    limits: {per_job: {time: 1h}, per_user: {cpus: 8}}
qos:
  - {name: normal}
  - {name: hi, priority: 9, usage_factor: 2.5, limits: {per_job: {time: 1h}, per_user: {cpus: 8}}}
operators: {users: [ann]}
accounts:
  - {name: root}
  - name: sci
    description: "A: B"
    share: 80
    qos: [normal, hi]
    limits: {total: {memory: 4G}}
    users:
      - {name: ann, limits: {total: {running_jobs: 5}}}
      - {name: bob, limits: {total: {running_jobs: 2}}}
  - name: art
    budget: {core_hours: 10, beyond: refused}
    coordinators: {users: [ann]}
    users: [ann]
users:
  - {name: ann, default_account: art}
"""
    assert "dump:3: left out: GrpTRES=gres/gpu:a100=1" in done.stderr


# In the form that an import writes, so that a round trip can be compared as text.
SITE = """\
cluster: oak
nodes:
  - {names: "n[1-3]", address: "127.0.0.1", cpus: 8, sockets: 2, memory: 8G, tmp: 1G, switch: a}
  - names: "g[1-2]"
    address: "127.0.0.1"
    cpus: 4
    threads_per_core: 2
    memory: 2500M
    features: [fast, ib]
    gpus: {v100: 2, t4: 1}
    switch: b
  - {names: big, address: "127.0.0.1", cpus: 2, memory: 1T, gpus: 1, switch: b}
  - {names: login, role: login}
switches:
  - {name: a, parent: core}
  - {name: b, parent: core}
  - {name: core}
  - {name: spare, parent: core}
partitions:
  - {name: main, nodes: "n[1-3]", default: true, default_time: 1h, max_time: 2d, priority: 5}
  - {name: wide, nodes: all, min_nodes: 2, max_nodes: 4, whole_nodes: true, guest: true}
condos:
  - {name: physics, nodes: "g[1-2]", groups: [root], grace: 1m}
  - {name: solo, nodes: big, users: [root], preempt: suspend, min_run: 1h, grace: 2m}
licences: {matlab: 3}
"""


def export(cluster):
    done = cluster.run("drover", "export", "slurm", cluster.site, "--out", "out", "--controller",
                       f"{socket.gethostname().partition('.')[0]}(127.0.0.1)")
    return cluster.work / "out", done.stderr


def test_an_export_is_imported_as_it_was(make_cluster):
    cluster = make_cluster(SITE, start=False)
    out, notes = export(cluster)
    assert "solo: Slurm admits no users by name" in notes
    assert cluster.run("drover", "import", "slurm", out / "slurm.conf").stdout == SITE


def test_an_export_says_that_a_pools_nodes_are_guesses(make_cluster):
    cluster = make_cluster("cluster: lent\npools: [{name: cpu, options: -p main -t 1:00:00}]\n",
                           start=False)
    assert "pool cpu: its nodes are written as if" in export(cluster)[1]


def test_an_export_spares_a_real_configuration(folder):
    write(folder, {"out/slurm.conf": ONE_NODE})
    done = folder.run("drover", "export", "slurm", folder.site, "--out", "out", check=False)
    assert "--force" in done.stderr and (folder.work / "out/slurm.conf").read_text() == ONE_NODE


def hold_port(stack):
    """Nobody else is given it, but a daemon that sets SO_REUSEADDR can listen on it."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


@contextlib.contextmanager
def real_slurm(out):
    """Runs slurmctld on the exported files, to which only ports and paths are added."""
    def start(*argv):
        process = subprocess.Popen(argv, env=env, stdin=subprocess.DEVNULL, cwd=out)
        stack.callback(process.wait)
        stack.callback(process.kill)
        return process

    def ask(command, *arguments):
        return subprocess.run([f"/usr/bin/{command}", *arguments], env=env, text=True,
                              capture_output=True, timeout=120).stdout

    env = {"SLURM_CONF": str(out / "slurm.conf")}
    with contextlib.ExitStack() as stack:
        with open(out / "slurm.conf", "a") as conf:
            conf.write(f"SlurmctldPort={hold_port(stack)}\nSlurmdPort={hold_port(stack)}\n"
                       "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\nMessageTimeout=60\n"
                       f"AuthInfo=socket={out}/munge\nStateSaveLocation={out}/state\n"
                       f"SlurmctldPidFile={out}/pid\nMailProg=/bin/true\n")
        (out / "state").mkdir()
        (out / "key").touch(0o600)
        (out / "key").write_bytes(os.urandom(128))
        start("/usr/sbin/munged", "--foreground", "--force", f"--socket={out}/munge",
              f"--key-file={out}/key", f"--pid-file={out}/munge.pid", f"--seed-file={out}/seed")
        wait_until((out / "munge.pid").exists, "munged")
        controller = start("/usr/sbin/slurmctld", "-D")
        wait_until(lambda: controller.poll() is not None or ask("sinfo", "-h"), "slurmctld")
        assert controller.poll() is None
        yield ask


@pytest.mark.skipif(os.geteuid() != 0 or not Path("/usr/sbin/slurmctld").exists(),
                    reason="it needs root, and Debian's slurm-wlm")
def test_real_slurm_shows_the_same_site(make_cluster):
    cluster = make_cluster(SITE)
    with real_slurm(export(cluster)[0]) as slurm:
        for options in (("-N", "-o", "%N %P %c %z %m %d %f %G"), ("-o", "%P %a %l %L %s %D %N")):
            ours = cluster.out("sinfo", "-h", *options).splitlines()
            assert len(ours) >= 4
            assert sorted(slurm("sinfo", "-h", *options).splitlines()) == sorted(ours)
        assert "SwitchName=core Level=1 LinkSpeed=1 Nodes=big,g[1-2],n[1-3] Switches=a,b" in slurm(
            "scontrol", "show", "topology")
        assert sorted(slurm("sinfo", "-h", "-o", "%R %p %M %g").splitlines()) == [
            "main 1 OFF all", "physics 2 OFF root", "solo 2 OFF all", "wide 1 REQUEUE all"]
