"""examples/sites/grex.yaml, rule by rule."""

import os

import pytest

from harness import REPOSITORY
from interactive import add_app
from portal import start_portal
from sites import (
    EXAMPLES, listing, number, placed, refusal, rehearse, running, totals, wait_for_reason,
)


@pytest.fixture
def make_grex(make_cluster, three_users):
    """The first user is in physics, the second in computer science, and the third a stranger."""
    first, second, _ = three_users
    groups = {"[umanitoba,": f"[{first.extra_group},", "[physics]": f"[{first.name}]",
              "[cs]": f"[{second.name}]"}
    return lambda changes={}, **options: rehearse(make_cluster, "grex", groups | changes, **options)


@pytest.fixture
def grex(make_grex):
    return make_grex()


def test_its_totals(grex):
    assert totals(grex) == (381, 7556, 48)


def test_1_guests_use_idle_nodes_and_have_an_hour_before_they_give_way(make_grex, users):
    owner, guest = users
    grex = make_grex()
    on_g03 = ("-w", "g03", "--gres=gpu:1", "-c", 32)
    assert "7-00:00:00" in refusal(grex, "-p", "gpu-guest", *on_g03, "-t", "8-0", user=guest)
    assert "GPU" in refusal(grex, "-p", "gpu-guest", "--gres=gpu:2", user=guest)
    assert placed(grex, "-p", "gpu-guest", "--gres=gpu:a30:1", user=guest) >= ["g07"]
    lodger = running(grex, "-p", "gpu-guest", *on_g03, user=guest)
    own = grex.submit("-p", "physics", *on_g03, wrap="true", user=owner)
    grex.wait_until(lambda: "leave" in grex.out("drover", "why", own), "the owner's claim")
    assert (grex.squeue(lodger), grex.squeue(own)) == ("RUNNING", "PENDING")

    grex.site.write_text(grex.site.read_text().replace("min_run: 1h", "min_run: 0s"))
    grex.run("drover", "reload", grex.site)
    assert grex.wait_for_end(own) == "COMPLETED"
    assert "PREEMPTED" in grex.out("sacct", "-aDnPX", "-j", lodger, "-o", "State")


def test_2_only_its_own_people_may_submit(grex, three_users):
    assert placed(grex, user=three_users[1])
    assert "not among those who may submit" in refusal(grex, user=three_users[2])


def test_2_whoever_rehearses_it_may_submit(make_cluster, three_users):
    assert placed(make_cluster(EXAMPLES / "grex.yaml", owner=three_users[2]))


def test_3_login_nodes_differ_and_jobs_choose_by_feature(grex):
    ways = {way["nodes"]: way for way in listing(grex, "describe")["access"]}
    assert ways["login[1-2]"]["alias"] == "grex.example.org"
    assert "AVX-512" in ways["login3"]["description"] and ways["portal1"]["serves"] == ["portal"]
    assert number(*placed(grex, "-C", "nehalem")) <= 312 < number(*placed(grex, "-C", "avx512"))
    refusal(grex, "-w", "login1")


def test_4_a_job_has_temporary_space_of_its_own(grex, users):
    job = grex.submit("--tmp=10G", wrap="cd $SLURM_TMPDIR && touch x && ls x", user=users[0])
    assert grex.output(job) == "x\n"
    assert placed(grex, wrap="test ! -e $SLURM_TMPDIR/x", user=users[0])
    refusal(grex, "--tmp=101G")


def test_5_software_comes_in_stacks(make_grex, tmp_path):
    if not os.path.isdir("/usr/share/lmod"):
        pytest.skip("Lmod is not installed")
    for stack, folder in (("local", "modules"), ("national", "national/modules")):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "solver.lua").write_text(f'setenv("SOLVER", "{stack}")')
    grex = make_grex({"/global/software": tmp_path})
    for options, expected in (([], "local\n"), (["--stack=national"], "national\n")):
        job = grex.submit(*options, wrap="module load solver; echo $SOLVER",
                          env={"MODULEPATH": None, "HOME": tmp_path})
        assert grex.output(job) == expected


def test_6_the_portal_runs_batch_jobs_and_apps_that_are_shown_by_group(make_grex, users):
    portal = start_portal(grex := make_grex(start=False))
    assert portal.url.startswith("http://127.0.0.1:")
    licensed, other = map(portal.as_user, users)
    job = other.post("/jobs", {"command": "echo batch", "folder": str(grex.work)})["id"]
    assert grex.output(job) == "batch\n"

    # It is held, since no MATLAB is installed. test_apps.py runs it on a real desktop.
    matlab = (REPOSITORY / "examples/apps/matlab.yaml").read_text()
    add_app(grex, "matlab", matlab.replace("groups: [matlab]", f"groups: [{users[0].name}]")
            + "options: [--hold]\n")
    shown = [{app["name"] for app in each.get("/apps")["items"]} for each in (licensed, other)]
    assert shown[0] - shown[1] == {"matlab"} and {"desktop", "jupyter"} <= shown[1]
    wish = {"app": "matlab", "time_limit_s": 6 * 3600}
    other.call("POST", "/app-sessions", wish, status=403)
    licensed.call("POST", "/app-sessions", wish | {"time_limit_s": 6 * 3600 + 1}, status=422)
    assert grex.squeue(licensed.post("/app-sessions", wish)["id"], "%j %l") == "matlab 6:00:00"


def test_7_anyone_may_see_its_status(make_grex):
    grex = make_grex(start=False)
    public = start_portal(grex).as_stranger()
    grex.run("drover", "maintenance", "add", "--start=now+9days", "--duration=8h",
             "--reason=new chillers")
    status = grex.wait_until(lambda: (got := public.get("/status"))["maintenance"] and got)
    assert (status["cluster"], status["load"]["nodes"]) == ("grex", 381)
    assert [window["purpose"] for window in status["maintenance"]] == ["new chillers"]
    public.call("GET", "/jobs", status=401)


def test_8_its_limits(grex, users):
    unawarded = {"user": users[1]}
    assert grex.squeue(grex.submit("-H", wrap="true", **unawarded), "%l") == "3:00:00"
    assert "21-00:00:00" in refusal(grex, "-t", "22-0", **unawarded)
    assert "4000" in refusal(grex, "-a", "1-4000", **unawarded).replace(",", "")
    assert "400" in refusal(grex, "-n", 401, **unawarded)
    assert "4000000" in refusal(grex, "-n", 200, "-t", "21-0", **unawarded).replace(",", "")
    assert "GPU" in refusal(grex, "-p", "gpu", **unawarded)
    running(grex, "-n", 300, **unawarded)
    wait_for_reason(grex, grex.submit("-n", 101, wrap="true", **unawarded), "Cpu")
    assert placed(grex, "-n", 401, user=users[0])


def test_8_the_tools_that_users_are_taught(grex, users):
    job = grex.submit(wrap="true", user=users[0])
    grex.wait_for_end(job)
    assert "CPU Efficiency" in grex.out("seff", job, user=users[0])
    assert "rac-physics" in grex.out("sshare", user=users[0])
    assert "gpu-guest" in grex.out("sinfo", "-s", user=users[0])
    assert "100G" in grex.out("drover", "quota", user=users[0])


def test_9_a_job_spans_edr_and_hdr_but_not_qdr(grex):
    assert placed(grex, "-w", "n[001-002]") == ["n001", "n002"]
    assert "switch" in refusal(grex, "-w", "n[312-313]")
    tree = grex.out("scontrol", "show", "topology", "core")
    assert "edr" in tree and "hdr" in tree and "qdr" not in tree
