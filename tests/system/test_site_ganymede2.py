"""examples/sites/ganymede2.yaml, rule by rule."""

import datetime

import pytest

from interactive import Visitor, add_mock, launch
from portal import start_portal
from sites import (
    listing, nodes_of, placed, refusal, rehearse, running, totals, wait_for_reason,
)
from test_software import APPTAINER, image  # noqa: F401

OWN = "c[01-05]"  # aerospace, whose guests are terminated
SUSPENDING = "c[11-15]"  # bioengineering


@pytest.fixture
def make_ganymede(make_cluster, users):
    """The first user is an owner in two condos, and the second in none."""
    groups = {f"[{condo}]": f"[{users[0].name}]" for condo in ("aerospace", "bioengineering")}
    return lambda changes={}: rehearse(make_cluster, "ganymede2", groups | changes)


@pytest.fixture
def ganymede(make_ganymede):
    return make_ganymede()


def day(offset):
    return datetime.date.today() + datetime.timedelta(offset)


def test_its_totals(ganymede):
    assert totals(ganymede) == (126, 7872, 116)
    assert len(listing(ganymede, "condo", "list")) == 26


def test_1_owners_have_a_queue_of_their_own(ganymede, users):
    assert placed(ganymede, "-p", "aerospace", user=users[0]) <= ["c05"]
    assert "aerospace" in refusal(ganymede, "-p", "aerospace", user=users[1])


def test_2_everyone_else_runs_on_whatever_is_idle(ganymede, users):
    running(ganymede, "-p", "aerospace", "-N5", "--exclusive", user=users[0])
    assert placed(ganymede, "-p", "cpu-preempt", "-N6", user=users[1]) >= ["c06"]
    assert placed(ganymede, "-p", "gpu-preempt", "--gres=gpu:h100:1", user=users[1]) >= ["g18"]


def test_3_guests_in_an_owners_way_are_terminated_or_suspended(ganymede, users):
    whole = ("-N5", "--ntasks-per-node=64", "--mem=10G")
    for condo, nodes, fate in (("aerospace", OWN, "PREEMPTED"),
                               ("bioengineering", SUSPENDING, "SUSPENDED")):
        guest = running(ganymede, "-w", nodes, *whole, user=users[1])
        running(ganymede, "-p", condo, *whole, user=users[0])
        ganymede.wait_for_state(guest, fate)


def test_4_every_node_reaches_both_file_systems(ganymede, users):
    assert [row["type"] for row in listing(ganymede, "fs", "list")] == ["moosefs", "weka"]
    for options in ([], ["-p", "gpu-preempt", "--gres=gpu:1"]):
        assert placed(ganymede, "--filesystem=home,scratch", *options, wrap="touch $SCRATCH/x",
                      user=users[1])


def test_4_owners_and_guests_use_its_nodes_through_the_portal(make_cluster, users):
    cluster = rehearse(make_cluster, "ganymede2", {"[aerospace]": f"[{users[0].name}]"}, False)
    portal = start_portal(cluster)
    add_mock(cluster)
    assert [way["serves"] for way in portal.get("/about")["access"]] == [["ssh", "portal"]]
    for user, wishes, kind in ((users[0], {"partition": "aerospace"}, "c0"),
                               (users[1], {"partition": "cpu-preempt"}, "c")):
        caller = portal.as_user(user)
        seen = Visitor(caller, launch(caller, "mock", **wishes)).enter().echo()["environment"]
        assert seen["SLURM_JOB_PARTITION"] == wishes["partition"]
        assert seen["SLURMD_NODENAME"].startswith(kind) and seen["SCRATCH"].endswith(user.name)


def test_5_a_job_runs_in_a_container(make_ganymede, image, users):  # noqa: F811
    ganymede = make_ganymede({"container_binds: [/scratch]": f"apptainer: {APPTAINER}"})
    if ganymede.run(APPTAINER, "exec", image, "/bin/pwd", user=users[1], check=False).returncode:
        pytest.skip("Apptainer does not work for an ordinary user here")
    job = ganymede.submit(f"--container={image}", wrap="cat /etc/marker", user=users[1])
    assert ganymede.output(job) == "inside\n"


def test_6_drift_is_noticed_and_nodes_are_reached_through_jobs(make_ganymede, users):
    ganymede = make_ganymede({'"rocky *"': '"no such system"'})
    ganymede.wait_until(lambda: len(listing(ganymede, "drift")) == 126, "every node's drift")
    for options, count in ((["-N1"], 1), (["-N3", "--exclusive"], 3)):
        reached = ganymede.out("srun", *options, "printenv", "SLURMD_NODENAME", user=users[1])
        assert len(set(reached.split())) == count


def test_7_maintenance_binds_owners_too(ganymede, users):
    ganymede.run("drover", "maintenance", "add", "--start=now+2hours", "--duration=8h",
                 "--reason=new switches")
    assert placed(ganymede, "-p", "aerospace", "-t", 30, user=users[0])
    late = ganymede.submit("-p", "aerospace", "-t", 180, wrap="true", user=users[0])
    wait_for_reason(ganymede, late, "maintenance")


def test_8_hardware_goes_from_warranty_to_retirement(make_ganymede, users):
    ganymede = make_ganymede({"2028-08-31": day(-10), "2031-02-28": day(1000)})

    def status(node):
        return listing(ganymede, "inventory", "list", node)[0]["status"]

    assert (status("c01"), status("c61")) == ("best effort", "warranty")
    ganymede.run("drover", "inventory", "extend", "c06", "--by", "2y")
    assert status("c06") == "warranty"
    for node in ("c01", "c61"):
        ganymede.run("drover", "repair", "open", node, "bad memory", "--drain")
    assert [fault["node"] for fault in listing(ganymede, "repair")] == ["c61", "c01"]
    ganymede.run("drover", "inventory", "set", OWN, "--retires", "now")
    assert status("c02") == "retired"
    assert nodes_of(ganymede, running(ganymede, "-N6", user=users[0]))[0] > "c05"


def test_9_a_critical_vulnerability_shuts_nodes_down(ganymede, users):
    on_h100 = ("-p", "gpu-preempt", "--gres=gpu:h100:1")
    job = running(ganymede, *on_h100, user=users[1])
    ganymede.run("drover", "advisory", "add", "A1", "--severity=critical", "--model=h100",
                 "--summary=escape from a job")
    ganymede.wait_for_state(job, "PENDING")
    assert ganymede.out("sinfo", "-h", "-p", "gpu-preempt", "-t", "down", "-o", "%N") == "g[18-29]"
    ganymede.refused("scontrol", "update", "NodeName=g18", "State=RESUME")
    ganymede.run("drover", "advisory", "fix", "A1", "a new driver")
    ganymede.wait_for_state(job, "RUNNING")
