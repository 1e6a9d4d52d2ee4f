"""Scans, purges and backups on their schedules, as Drover's own jobs."""

import datetime
import json
import os
import shutil
import time
import zoneinfo

import pytest

from conftest import public_folder
from harness import wait_until
from network import SITE as NETWORK
from quick_restic import make_repository

SITE = """\
cluster: own
nodes:
  - {{names: "n[1-2]", cpus: 1, memory: 1G}}
filesystems:
  - {{name: data, path: {top}, nodes: n2, {rules}}}
"""
NETWORK_SITE = NETWORK + """\
filesystems:
  - name: data
    path: $root/work
    nodes: c2
    scan: every 2s
    quota: {user: {files: 1000}}
    purge:
      after: 1s
      notice: 0s
      schedule: every 2s
      exemptions: [{path: $root/work/exempt, until: 2999-01-01}]
"""


@pytest.fixture
def top():
    with public_folder() as folder:
        yield folder


@pytest.fixture
def scheduled(top, make_cluster):
    """make_cluster, for one whose runs cease before it is taken down."""
    made = []

    def make(site, **options):
        made.append(make_cluster(site, **options))
        return made[-1]

    yield make
    for cluster in made:
        cluster.run("scontrol", "update", "nodename=n2", "state=drain", "reason=done")


@pytest.fixture(scope="module")
def network(network):
    """The same for the machines."""
    yield network
    network.head.run("scontrol", "update", "nodename=c2", "state=drain", "reason=done")


def schedule(cluster, **options):
    rows = json.loads(cluster.out("drover", "fs", "schedule", "--json", **options))
    return {row["kind"]: row for row in rows}


def runs(cluster, name, state=None):
    lines = cluster.out("sacct", "-nPXa", f"--name={name}", "-o", "JobID,State").splitlines()
    return [line.split("|")[0] for line in lines if not state or f"|{state}" in line]


def wait_for_run(cluster, name, state):
    wait_until(lambda: runs(cluster, name, state), f"a run of {name} to be {state}")
    return runs(cluster, name, state)[0]


def notices(cluster, **options):
    return cluster.out("drover", "notices", "--json", **options)


def instant(text):
    return datetime.datetime.fromisoformat(text)


def test_a_scan_has_history_and_a_log_and_needs_no_free_cpu(scheduled, top, users):
    (top / "file").write_text("12345")
    cluster = scheduled(SITE.format(top=top, rules="scan: every 1s"))
    hog = cluster.submit("-w", "n2", "--exclusive", wrap=cluster.gate(), user=users[0])
    cluster.wait_for_state(hog, "RUNNING")
    wait_until(lambda: any(int(run) > int(hog) for run in runs(cluster, "scan-data", "COMPLETED")))
    job = runs(cluster, "scan-data", "COMPLETED")[-1]
    assert cluster.sacct(job, "User,NodeList,AllocCPUs,CPUTimeRaw") == "root|n2|0|0"
    assert f"{top}: 1 file" in cluster.out("drover", "logs", job)
    assert "succeeded" in cluster.out("drover", "why", job)
    assert "no log that you may read" in cluster.refused("drover", "logs", job, user=users[0])
    assert "can only be cancelled" in cluster.refused("scontrol", "requeue", job)
    assert cluster.out("squeue", "-h", "-t", "PD") == ""
    assert schedule(cluster, user=users[0])["scan"]["node"] == "n2"
    for listing in (["squeue", "-t", "all", "-l"], ["scontrol", "show", "job", job],
                    ["qstat", "-f"], ["drover", "jobs"], ["squeue", "--json", "-t", "all"],
                    ["sacct", "-al"]):
        cluster.run(*listing)


def test_without_root_a_purge_fails_aloud_and_then_works(scheduled, top, users):
    owner = users[0]
    (top / "old").touch()
    for path in (top, top / "old"):
        os.chown(path, owner.uid, owner.gid)
    rules = "purge: {after: 1s, notice: 0s, schedule: every 1s}"
    cluster = scheduled(SITE.format(top=top, rules=rules), owner=owner)
    job = wait_for_run(cluster, "purge-data", "FAILED")
    assert "The purge of data failed" in notices(cluster) and "drover fs init" in notices(cluster)
    assert "drover fs init" in cluster.out("drover", "logs", job)
    assert cluster.sacct(job, "User") == owner.name
    cluster.run("drover", "fs", "init", "data")
    wait_until(lambda: not (top / "old").exists(), "the purge")


def test_missed_runs_happen_once(scheduled, top):
    cluster = scheduled(SITE.format(top=top, rules="scan: every 1s"))
    wait_for_run(cluster, "scan-data", "COMPLETED")
    cluster.kill("controller")
    stopped = time.time()
    wait_until(lambda: time.time() > stopped + 4)
    before_restart = time.time()
    cluster.up()
    wait_until(lambda: instant(schedule(cluster)["scan"]["started"]).timestamp() > stopped + 3)
    starts = cluster.out("sacct", "-nPXa", "-o", "Submit", env={"SLURM_TIME_FORMAT": "%s"}).split()
    since = [start for start in starts if int(start) > stopped + 1]
    assert 1 <= len(since) <= time.time() - before_restart + 2


def test_a_run_that_is_overdue_at_a_restart_is_made(scheduled, top):
    cluster = scheduled(SITE.format(top=top, rules="scan: every 1s") + "node_timeout: 4s\n")
    cluster.run("scontrol", "update", "nodename=n2", "state=drain", "reason=test")
    wait_until(lambda: "The scan of data cannot start" in notices(cluster), "an alert")
    wait_until(lambda: "no node" in (schedule(cluster)["scan"]["note"] or ""))
    row = schedule(cluster)["scan"]
    cluster.crash_and_restart("controller")
    assert schedule(cluster)["scan"]["next"] == row["next"]
    cluster.run("scontrol", "update", "nodename=n2", "state=resume")
    wait_until(lambda: schedule(cluster)["scan"]["job"] != row["job"], "the run")


def test_the_calendar_is_the_sites(scheduled, top):
    zone = zoneinfo.ZoneInfo("Asia/Tokyo")
    now = datetime.datetime.now(zone)
    hour = f"{(now.hour + 12) % 24:02}"  # so that nothing falls due meanwhile
    rules = f"scan: weekly sun {hour}:15, purge: {{after: 7d, schedule: monthly 15 {hour}:59}}, " \
            f"backup: {{repository: {top}/r, schedule: daily {hour}:30, verify: every 9d}}"
    cluster = scheduled(SITE.format(top=top, rules=rules) + "time_zone: Asia/Tokyo\n")
    due = {kind: instant(row["next"]).astimezone(zone) for kind, row in schedule(cluster).items()}
    assert due["scan"].strftime("%w %H:%M") == f"0 {hour}:15"
    assert due["purge"].strftime("%d %H:%M") == f"15 {hour}:59"
    assert due["backup"].strftime("%H:%M") == f"{hour}:30"
    assert now < due["backup"] < now + datetime.timedelta(days=1)
    tables = [cluster.out("drover", "fs", "schedule", env={"TZ": name})
              for name in ("Asia/Tokyo", "Europe/Oslo")]
    assert "Times are in Asia/Tokyo." in tables[0]
    assert "time zone, Asia/Tokyo. LAST and NEXT are in yours, Europe/Oslo." in tables[1]
    cluster.site.write_text(SITE.format(top=top, rules="scan: every 9d"))
    cluster.run("drover", "reload", cluster.site)
    cluster.crash_and_restart("controller")
    assert list(schedule(cluster)) == ["scan"]
    assert instant(schedule(cluster)["scan"]["next"]).timestamp() > time.time() + 8 * 86400


@pytest.mark.skipif(not shutil.which("restic"), reason="restic is not installed")
def test_backups_and_their_verification(scheduled, top):
    (top / "data").mkdir()
    (top / "data/file").write_text("kept\n")
    make_repository(top / "repository", top / "password")
    rules = f"backup: {{repository: {top}/repository, password_file: {top}/password, " \
            "schedule: every 3s, verify: every 4s}"
    cluster = scheduled(SITE.format(top=top / "data", rules=rules))
    cluster.run("drover", "fs", "init", "data")
    assert cluster.out("drover", "logs", wait_for_run(cluster, "backup-data", "COMPLETED"))
    assert cluster.out("drover", "logs", wait_for_run(cluster, "verify-data", "COMPLETED"))


def test_a_compute_node_gets_what_its_purge_needs_only_while_that_runs(network):
    head, node, user = network.head, network["c2"], network.users[0]
    dry_run = "drover", "fs", "purge", "data", "-n"
    (network.work / "exempt").touch()
    head.run("touch", "old", user=user)
    head.run("drover", "fs", "init", "data")
    wait_until(lambda: "went to quarantine" in notices(head, user=user), "the purge")
    assert not (network.work / "old").exists() and (network.work / "exempt").exists()
    wait_for_run(head, "scan-data", "COMPLETED")

    def is_overrunning():
        row, running = schedule(head)["purge"], runs(head, "purge-data", "RUNNING")
        assert len(running) <= 1
        return row["note"] == "the last run has not ended" and running == [str(row["job"])]

    # A run cannot end while its node's agent is stopped.
    with node.stalled("agent"):
        wait_until(is_overrunning, "one run to be in the way of the next")
        assert "root on a compute node" in network["c1"].refused(*dry_run)
        head.run("scontrol", "update", "nodename=c2", "state=drain", "reason=test")
    wait_until(lambda: not head.out("squeue", "-h"), "the runs to end")
    assert "root on a compute node" in node.refused(*dry_run)


def test_a_rehearsal_leaves_the_real_clusters_file_system_alone(network, make_cluster):
    network.head.run("drover", "fs", "init", "data")
    rehearsal = make_cluster(SITE.format(top=network.work, rules="purge: {after: 1s, notice: 0s}")
                             .replace("cluster: own", "cluster: net"))
    for command in ("purge", "init"):
        assert "made by 'drover init'" in rehearsal.refused("drover", "fs", command, "data")
