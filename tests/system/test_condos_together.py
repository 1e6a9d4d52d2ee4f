"""Preemption together with other features, on machines with agents of their own."""

import datetime
import json

import pytest

NETWORK_SITE = """\
cluster: net
nodes:
  - {names: "login[1-2]", role: login}
  - {names: "c[1-3]", cpus: 1, memory: 512M}
partitions:
  - {name: idle, nodes: all, guest: true, default: true}
condos:
  - {name: physics, nodes: "c[1-2]", users: [$a]}
  - {name: cs, nodes: c3, users: [$b], preempt: suspend}
parallel_environments:
  - {name: wide, allocation_rule: $round_robin}
filesystems:
  - {name: near, path: $root/near, nodes: c2}
  - {name: scratch, path: $root/scratch, type: lustre, check_period: 1s, check_timeout: 2s}
"""
SMALL = "--mem=50M"


class Site:
    def __init__(self, network):
        self.network, self.head, self.login = network, network.head, network.logins[0]
        self.owner, self.neighbour, self.stranger = network.users
        self.script = self.login.script("long", "sleep 600")

    def submit(self, user, *options):
        return self.login.submit(*options, wrap="sleep 600", user=user)

    def qsub(self, user, *options):
        words = self.login.out("qsub", *options, self.script, user=user).split()
        return next(word.partition(".")[0] for word in words if word[0].isdigit())

    def states(self, job):
        return set(self.head.out("squeue", "-h", "-j", job, "-o%T").split())

    def await_state(self, job, state):
        self.head.wait_until(lambda: self.states(job) == {state},
                             lambda: f"{job} to be {state}: {self.head.out('drover', 'why', job)}")
        return job

    def guest(self, *options):
        return self.await_state(self.submit(self.stranger, *options), "RUNNING")

    def guests(self):
        return [self.guest("-w", node) for node in ("c1", "c2", "c3")]

    def evicted(self, jobs):
        return ["PREEMPTED" in self.head.out("sacct", "-nPXD", "-j", job, "-oState")
                for job in jobs]

    def await_blocked(self, job):
        self.head.wait_until(lambda: self.head.squeue(job, "%r") != "None")
        assert self.states(job) == {"PENDING"}


@pytest.fixture
def site(network):
    (network.root / "near").mkdir(exist_ok=True)
    yield Site(network)
    for user in network.users:
        network.head.run("scancel", "-u", user.name)
    network.head.wait_until(lambda: not network.head.out("squeue", "-h"))


def hence(hours):
    return (datetime.datetime.now() + datetime.timedelta(hours=hours)).strftime("%Y-%m-%dT%H:%M")


@pytest.mark.parametrize("options", [
    ("-l", "select=1:mem=50mb+1:mem=100mb", "-l", "place=scatter"),
    ("-r", "y", "-pe", "wide", "2")])
def test_a_job_in_parts_evicts_and_is_evicted_whole(site, options):
    guests = site.guests()
    owner = site.await_state(site.qsub(site.owner, *options), "RUNNING")
    assert site.evicted(guests) == [True, True, False]
    site.head.run("scancel", *guests[:2], owner)
    wide = site.await_state(site.qsub(site.stranger, *options), "RUNNING")
    owner = site.await_state(site.submit(site.owner, "-pphysics"), "RUNNING")
    site.await_state(wide, "PENDING")
    site.head.run("scancel", owner)
    site.await_state(wide, "RUNNING")


def test_a_range_of_slots_evicts_for_no_more_than_its_least(site):
    guests = site.guests()
    site.await_state(site.qsub(site.owner, "-pe", "wide", "1-3"), "RUNNING")
    assert sum(site.evicted(guests)) == 1


def test_a_heterogeneous_job_evicts_is_suspended_and_is_requeued(site):
    guests = site.guests()
    owner = site.await_state(site.submit(site.owner, "-pidle", ":", "-pidle"), "RUNNING")
    assert site.evicted(guests) == [True, True, False]
    site.head.run("scancel", *guests, owner)
    guest = site.guest("-wc1", SMALL, ":", "-wc3", SMALL)
    neighbour = site.await_state(site.submit(site.neighbour, "-pcs", SMALL), "RUNNING")
    site.await_state(guest, "SUSPENDED")
    site.head.run("scancel", neighbour)
    site.await_state(guest, "RUNNING")
    site.await_state(site.submit(site.owner, "-pphysics", "-wc1"), "RUNNING")
    site.await_state(guest, "PENDING")
    row, = json.loads(site.head.out("drover", "condo", "report", "cs", "--since=1d", "--json"))
    assert row["lent_cpu_h"] > 0


def test_a_component_gives_no_way_into_anothers_condo(site):
    assert "only for the owners" in site.login.refused(
        "sbatch", "-pidle", ":", "-pphysics", "--wrap=true", user=site.stranger)


def test_only_a_guest_on_a_node_with_the_file_system_is_evicted(site):
    guests = site.guests()
    owner = site.qsub(site.owner, "-q", "physics", "-l", "filesystems=near")
    site.await_state(owner, "RUNNING")
    assert site.evicted(guests) == [False, True, False]


def test_nobody_is_evicted_while_the_mount_is_missing(site):
    path = site.network.root / "scratch"
    path.mkdir()
    site.head.wait_until(lambda: "missing on c[1-3]" in site.head.out("drover", "fs", "list"))
    guests = site.guests()
    owner = site.qsub(site.owner, "-q", "physics", "-l", "filesystems=scratch")
    site.await_blocked(owner)
    assert site.evicted(guests) == [False] * 3
    site.network["c1"].namespaces.shell(f"mount -t tmpfs -o mode=755 scratch {path}")
    site.await_state(owner, "RUNNING")
    assert site.evicted(guests) == [True, False, False]


@pytest.mark.parametrize("close, reopen", [
    ("maintenance add work --nodes=c1 --start={} --duration=1h --reason=work",
     "maintenance end work"),
    ("inventory set c1 --retires={}", "inventory set c1 --retires=")])
def test_nobody_is_evicted_for_a_job_that_would_run_into_closed_time(site, close, reopen):
    site.head.run("drover", *close.format(hence(5)).split())
    try:
        guests = [site.guest("-w", node, "-t60") for node in ("c2", "c1")]
        first = site.await_state(site.submit(site.owner, "-pphysics", "-t600"), "RUNNING")
        second = site.submit(site.owner, "-pphysics", "-t600")
        site.await_blocked(second)
        assert (site.head.squeue(first, "%N"), site.evicted(guests)) == ("c2", [True, False])
    finally:
        site.head.run("drover", *reopen.split())
    site.await_state(second, "RUNNING")


def test_an_owner_waits_only_for_its_own_node_of_a_wide_guest(site):
    guest = site.guest("-w", "c[1-2]")
    with site.network["c2"].cut_off():
        site.await_state(site.submit(site.owner, "-pphysics", "-wc1"), "RUNNING")
        assert site.states(guest) == {"COMPLETING"}
    site.await_state(guest, "PENDING")
