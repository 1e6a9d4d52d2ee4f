"""The inventory, warranties, repairs and retirement, on real clusters."""

import datetime
import json

import pytest

SITE = """
cluster: fleet
nodes:
  - {names: "n[1-2]", cpus: 2, memory: 2G}
  - {names: g1, cpus: 2, memory: 2G, model: XE8545, purchased: 2020-07-01,
     warranty_ends: 2023-06-30}
inventory: {min_warranty: 5y, notice: [90d, 30d]}
"""
CONDO = """
cluster: fleet
nodes: [{names: "n[1-2]", cpus: 2, memory: 2G}]
partitions: [{name: guests, nodes: "n[1-2]", guest: true, default: true}]
condos: [{name: physics, nodes: n1, groups: [GROUP]}]
"""


# Read once, so that a day is the same on both sides of midnight.
TODAY = datetime.datetime.now(datetime.UTC).date()


def moment(**ahead):
    return (datetime.datetime.now(datetime.UTC) + datetime.timedelta(**ahead)).strftime("%FT%T")


def day(ahead):
    return (TODAY + datetime.timedelta(days=ahead)).isoformat()


def listed(cluster, *arguments, **options):
    return json.loads(cluster.out("drover", *arguments, "--json", **options))


def assets(cluster, *arguments):
    rows = listed(cluster, "inventory", "list", *arguments)
    return {"/".join(filter(None, (row["node"], row["component"]))): row for row in rows}


def inventory(cluster, *arguments, **options):
    return cluster.run("drover", "inventory", *arguments, **options)


def subjects(cluster, **options):
    return [notice["subject"] for notice in listed(cluster, "notices", **options)]


@pytest.fixture
def cluster(make_cluster):
    return make_cluster(SITE)


@pytest.fixture
def condo(make_cluster, users):
    return make_cluster(CONDO.replace("GROUP", users[0].extra_group))


def test_nodes_and_components_keep_what_is_set_through_a_crash(cluster):
    inventory(cluster, "set", "n[1-2]", "--owner=Müller lab", "--purchased=15 March 2021",
              "--warranty-ends", day(400), "--model=R650")
    inventory(cluster, "set", "n1", "-c", "gpu0", "--model=A100", "--warranty-ends=2022-01-31")
    inventory(cluster, "set", "n1", "-c", "psu", "--serial=007")
    inventory(cluster, "set", "n2", "--owner=")
    cluster.crash_and_restart("controller")
    found = assets(cluster)
    assert {name: row["status"] for name, row in found.items()} == {
        "g1": "best effort", "n1": "warranty", "n1/gpu0": "best effort", "n1/psu": "warranty",
        "n2": "warranty"}
    assert (found["n1"]["owner"], found["n2"]["owner"]) == ("Müller lab", None)
    assert (found["n2"]["purchased"], found["n1/psu"]["covered_until"]) == ("2021-03-15", day(400))
    assert list(assets(cluster, "--model=a100")) == ["n1/gpu0"]
    assert list(assets(cluster, "--status=best-effort", "--nodes-only")) == ["g1"]
    assert list(assets(cluster, "n2", "--ending=500d")) == ["n2"]
    assert not assets(cluster, "--ending=300d")
    assert "best effort" in cluster.out("drover", "inventory", "list", "g1")
    inventory(cluster, "remove", "n1", "-c", "psu")
    assert list(assets(cluster, "n1")) == ["n1", "n1/gpu0"]


def test_what_the_site_file_declares_is_only_extended_by_command(cluster):
    assert "site file declares" in cluster.refused(
        "drover", "inventory", "set", "g1", "--warranty-ends=2099-01-01")
    inventory(cluster, "extend", "g1", "--by=2y", "--reference=PO 7")
    inventory(cluster, "extend", "g1", "--until=2099-06-30")
    row = assets(cluster)["g1"]
    assert (row["extended_until"], row["extension_reference"]) == ("2025-06-30|2099-06-30", "PO 7|")
    assert (row["status"], row["warranty_ends"], row["short_warranty"]) == (
        "warranty", "2023-06-30", True)


def test_the_site_files_dates_and_terms_are_checked(make_cluster):
    cluster = make_cluster(SITE, start=False)
    for right, wrong, message in [
        ("2023-06-30", "06/07/2023", ":6: warranty_ends: '06/07/2023' is not a date such as"),
        ("2023-06-30", "2019-06-30", "before the purchase on 2020-07-01"),
        ("5y", "5", "'5' is not a term such as 5y"),
        ("30d", "36h", "not a whole number of days"),
    ]:
        cluster.site.write_text(SITE.replace(right, wrong))
        assert message in cluster.refused("drover", "check", cluster.site)


def test_a_warranty_a_day_under_the_minimum_is_flagged(cluster):
    bought = ("set", "--purchased=2024-03-01")
    assert not inventory(cluster, *bought, "n1", "--warranty-ends=2029-02-28").stderr
    assert "n2 is under the site's minimum of 60 months" in inventory(
        cluster, *bought, "n2", "--warranty-ends=2029-02-27").stderr
    assert list(assets(cluster, "--short")) == ["g1", "n2"]
    assert "short warranty" in cluster.out("drover", "inventory", "list", "n2")


def test_bad_changes_are_refused_whole(cluster):
    for arguments, message in [
        ("set n[1-3] --owner=x", "no node 'n3'"),
        ("set n1 --purchased=01/02/2024", "2024-02-01 (--date-order dmy) or 2024-01-02"),
        ("set n1 --purchased=2024-02-30", "not a whole date"),
        ("set n1 --purchased=2024-02-03 --warranty-ends=2020-01-01", "before the purchase"),
        ("set n1 -c gpu0 --retires=2040-01-01", "retires with its node"),
        ("set n1 --note=a\x1b[2J", "one line"),
        ("set n1", "nothing is set"),
        ("extend g1,n1 --by=1y", "n1: the end of its warranty is unknown"),
        ("extend g1 --until=2022-01-01", "adds nothing"),
        ("extend g1 -c gpu9 --by=1y", "no such component"),
        ("remove n1", "history stays"),
    ]:
        assert message in cluster.refused("drover", "inventory", *arguments.split())
    assert not listed(cluster, "audit")


def test_notices_go_once_for_each_stage_to_owners_and_administrators(condo, three_users):
    owner, _, stranger = three_users
    inventory(condo, "set", "n[1-2]", "--warranty-ends", day(200))
    assert not subjects(condo)
    inventory(condo, "set", "n[1-2]", "--warranty-ends", day(60))
    condo.crash_and_restart("controller")
    inventory(condo, "set", "n1", "--note=the same dates")
    assert sorted(subjects(condo)) == ["Warranty ends soon: n1", "Warranty ends soon: n2"]
    inventory(condo, "set", "n1", "--warranty-ends", day(-2))
    assert subjects(condo, user=owner) == ["Warranty ends soon: n1", "Out of warranty: n1"]
    assert f"was {day(-2)}: n1" in condo.out("drover", "notices", user=owner)
    assert not subjects(condo, user=stranger)
    assert listed(condo, "inventory", user=stranger)[0]["owner"] == "physics"
    for command in (["inventory", "set", "n1", "--note=x"], ["repair", "open", "n1", "fan"]):
        assert "only an administrator or operator" in condo.refused("drover", *command, user=owner)


def test_faults_under_warranty_come_first(cluster):
    inventory(cluster, "set", "n1", "--warranty-ends", day(400))
    inventory(cluster, "set", "g1", "-c", "gpu0", "--warranty-ends", day(400))
    assert "as best effort" in cluster.out("drover", "repair", "open", "g1", "bad", "DIMM")
    cluster.run("drover", "repair", "open", "n2", "fan")
    assert "under warranty" in cluster.out("drover", "repair", "open", "n1", "disk", "--drain")
    cluster.run("drover", "repair", "open", "g1", "-c", "gpu0", "ECC errors")
    cluster.run("drover", "repair", "update", "4", "--ticket=SR 99")
    cluster.crash_and_restart("controller")
    faults = listed(cluster, "repair")
    assert [(fault["id"], fault["status"]) for fault in faults] == [
        (3, "warranty"), (4, "warranty"), (2, "unknown"), (1, "best effort")]
    assert (faults[1]["ticket"], faults[3]["problem"]) == ("SR 99", "bad DIMM")
    assert assets(cluster)["g1"]["open_faults"] == 2
    assert cluster.out("sinfo", "-hn", "n1", "-o%E") == "repair 3: disk"

    cluster.run("drover", "repair", "close", "3", "replaced", "--resume")
    assert cluster.wait_for_end(cluster.submit("-wn1", wrap="true")) == "COMPLETED"
    assert "was closed" in cluster.refused("drover", "repair", "close", "3")
    inventory(cluster, "extend", "g1", "--until=2099-01-01")
    assert [fault["id"] for fault in listed(cluster, "repair", "--all")] == [1, 4, 2, 3]


def test_no_time_limit_crosses_a_retirement_not_even_an_owners(condo, users):
    inventory(condo, "set", "n1", "--retires", moment(hours=5))
    refusal = condo.refused("sbatch", "-pphysics", "-t6:00:00", "--wrap=true", user=users[0])
    assert "needs nodes that retire" in refusal and "(n1)" in refusal
    short = condo.submit("-pphysics", "-t1:00:00", wrap=condo.gate("end"), user=users[0])
    condo.wait_for_state(short, "RUNNING")
    assert "past the retirement of n1" in condo.refused(
        "scontrol", "update", f"JobId={short}", "TimeLimit=6:00:00")
    condo.open_gate("end")
    condo.wait_for_end(short)

    first = condo.submit("-c2", "-t6:00:00", wrap=condo.gate())
    condo.wait_for_state(first, "RUNNING")
    second = condo.submit("-t6:00:00", wrap="true")
    condo.wait_until(lambda: "(n1) retire at" in condo.out("drover", "why", second))
    assert condo.wait_for_end(condo.submit("-t10", wrap="true")) == "COMPLETED"
    assert "No reservations" in condo.out("scontrol", "show", "reservation")
    condo.open_gate()
    condo.wait_for_end(second)
    assert (condo.sacct(first, "NodeList"), condo.sacct(second, "NodeList")) == ("n2", "n2")


def test_a_job_with_no_limit_is_requeued_when_its_node_retires(cluster):
    cluster.run("scontrol", "update", "NodeName=n2,g1", "State=DRAIN", "Reason=wait")
    inventory(cluster, "set", "n1", "--retires", moment(days=3))
    done = cluster.run("sbatch", "--parsable", f"--wrap={cluster.gate()}")
    assert "requeued if it is running on n1 when that hardware retires" in done.stderr
    job = done.stdout.strip()
    cluster.wait_for_state(job, "RUNNING")
    inventory(cluster, "set", "n1", "--retires", moment(seconds=2), "--force")
    cluster.wait_for_state(job, "PENDING")
    assert "when node n1 retired" in cluster.out("drover", "why", job)
    cluster.run("scontrol", "update", "NodeName=n1", "State=RESUME")
    assert cluster.out("sinfo", "-hn", "n1", "-o%T %E").startswith("drained retired on")
    assert "that are retired" in cluster.refused("sbatch", "-wn1", "--wrap=true")
    assert "Nodes have retired: n1" in subjects(cluster)

    inventory(cluster, "set", "n1", "--retires=")
    assert cluster.wait_for_end(cluster.submit("-wn1", wrap="true")) == "COMPLETED"


def test_a_retirement_stops_a_job_only_by_force_and_history_stays(cluster):
    job = cluster.submit("-wg1", "-t4-0", "--no-requeue", wrap=cluster.gate())
    cluster.wait_for_state(job, "RUNNING")
    cluster.run("drover", "repair", "open", "g1", "noisy")
    retiring = ("drover", "inventory", "set", "g1")
    assert f"would stop job {job}" in cluster.refused(*retiring, "--retires", day(2))
    cluster.site.write_text(SITE.replace("model:", "retires: 2024-01-01, model:"))
    assert f"would stop job {job}" in cluster.refused("drover", "reload", cluster.site)
    cluster.run(*retiring, "--retires=now", "--force")
    assert cluster.wait_for_end(job) == "CANCELLED"

    cluster.site.write_text('cluster: fleet\nnodes: [{names: "n[1-2]", cpus: 2, memory: 2G}]\n')
    cluster.run("drover", "reload", cluster.site)
    row = assets(cluster, "g1")["g1"]
    assert (row["status"], row["in_site"], row["model"]) == ("retired", False, "XE8545")
    assert listed(cluster, "repair", "list", "g1")[0]["problem"] == "noisy"
    assert cluster.sacct(job, "NodeList") == "g1"
    assert [entry["action"] for entry in listed(cluster, "audit", "-tg1")] == [
        "repair open", "inventory change"]


def test_an_advisory_follows_a_model_into_the_inventory(cluster):
    inventory(cluster, "set", "n1", "-c", "nic", "--model=CX-6")
    cluster.run("drover", "advisory", "add", "CVE-1", "--severity=critical", "--model=cx-6",
                "--summary=firmware")
    inventory(cluster, "set", "n2", "-c", "nic", "--model=CX-6")
    cluster.wait_until(lambda: cluster.out("sinfo", "-htidle", "-o%N") == "g1")
