"""examples/sites/graham.yaml, rule by rule."""

import shutil

import pytest

from sites import listing, number, placed, refusal, rehearse, running, totals

LAST_BASE_NODE = 800


@pytest.fixture
def graham(make_cluster, users):
    """The first user has an allocation, and the second has none."""
    return rehearse(make_cluster, "graham",
                    {"[physics]": f"[{users[0].name}]", "[biology]": f"[{users[1].name}]"})


def islands(nodes):
    assert max(map(number, nodes)) <= LAST_BASE_NODE
    return len({(number(node) - 1) // 32 for node in nodes})


def test_its_totals(graham):
    assert totals(graham) == (1043, 33472, 320)


def test_1_a_job_spans_the_fewest_islands(graham):
    for node in (1, 33, 257, 289):
        running(graham, "-w", f"gra{node}", "--exclusive")
    assert islands(placed(graham, "-n", 1024)) == 1
    assert islands(placed(graham, "-n", 1025)) == 2


def test_2_small_jobs_leave_the_special_nodes_free(graham):
    for _ in range(3):
        assert number(graham.squeue(running(graham, "-c", 20), "%N")) <= LAST_BASE_NODE
    assert 881 <= number(*placed(graham, "--mem=1T")) <= 883
    assert number(*placed(graham, "--gres=gpu:p100:2")) >= 884


def test_3_its_file_systems(graham, users):
    rules = {row["name"]: row for row in listing(graham, "fs", "list")}
    assert rules["home"]["quota"] == "50G a user" and rules["scratch"]["quota"] is None
    assert rules["scratch"]["size_bytes"] == 3 << 50
    assert [row["purge_after_s"] for row in rules.values()] == [None, 60 * 86400, None]
    assert "monthly 15" in graham.out("drover", "fs", "schedule", "scratch")
    job = graham.submit(wrap="touch $SCRATCH/a $PROJECT/b && echo $PROJECT", user=users[0])
    project = graham.output(job).strip()
    told = graham.run("sbatch", "-H", "-n", 64, "-D", project, "--wrap=true", user=users[0])
    assert "write to $SCRATCH" in told.stderr


def test_4_the_nodes_disk_is_tmp(graham):
    job = graham.submit("--tmp=900G", "-D", "/", "-o", "/dev/null",
                        wrap="touch $SLURM_TMPDIR/own-$SLURM_JOB_ID && ls /tmp/own-$SLURM_JOB_ID")
    graham.wait_until(lambda: "here means" in graham.logs(), "the agent's account of its means")
    if "/tmp is private" not in graham.logs():
        pytest.skip("this host gives jobs no private /tmp")
    assert graham.wait_for_end(job) == "COMPLETED"


def test_5_allocations_come_first(graham, users):
    blocker = running(graham, "-w", "gra881", "--exclusive")
    jobs = [graham.submit("-w", "gra881", "--exclusive", "-o", f"{user.name}.out", user=user,
                          wrap="date +%s%N") for user in reversed(users)]
    graham.run("scancel", blocker)
    assert [graham.wait_for_end(job) for job in jobs] == 2 * ["COMPLETED"]
    allocated, other = (int(graham.wait_for_file(f"{user.name}.out")) for user in users)
    assert allocated < other
    assert "half as much after 7 days" in graham.out("drover", "describe")


def test_5_shorter_jobs_may_use_more_nodes_and_some_nodes_are_given_whole(graham):
    assert placed(graham, "-t", "3:00:00", "-w", "gra1", "--exclusive")
    refusal(graham, "-t", "4:00:00", "-w", "gra1", "--exclusive")
    refusal(graham, "-t", "3:00:00", "-w", "gra1")
    assert 193 <= number(*placed(graham, "-t", "7-0")) <= 448
    refusal(graham, "-t", "8-0")


def test_6_it_shows_its_globus_endpoint_and_stages_by_rclone(graham, users):
    assert "Graham" in graham.out("drover", "fs", "list", "scratch", "--json")
    assert "Globus" in graham.out("drover", "describe")
    if not shutil.which("rclone"):
        pytest.skip("rclone is not installed")
    source = graham.script("input")
    job = graham.submit(f"--stage-in=$SCRATCH/staged@localhost:{source}",
                        wrap="cat $SCRATCH/staged", user=users[0])
    assert graham.output(job) == source.read_text()
