"""Reports and pages, which are made from the store's summaries, agree with the jobs' records."""

from collections import Counter

import pytest

from conftest import open_cluster
from portal import start_portal

JOBS = 2500  # three blocks of ids
FIELDS = ("JobIDRaw", "User", "Account", "State", "JobName", "AllocCPUS", "ElapsedRaw")
ALWAYS = "-S2020-01-01"


@pytest.fixture(scope="module")
def portal(programs):
    if not (programs / "drover-bench-history").exists():
        pytest.skip("drover-bench-history is built only with the tests")
    with open_cluster(programs) as cluster:
        cluster.dir.mkdir(exist_ok=True)
        cluster.run("drover-bench-history", f"--jobs={JOBS}", "--days=20", "--days-ago=2",
                    "--nodes=n[1-99]", cluster.dir / "store")
        yield start_portal(cluster)


@pytest.fixture(scope="module")
def jobs(portal):
    lines = portal.cluster.out("sacct", "-anPX", ALWAYS, "-o", ",".join(FIELDS)).splitlines()
    assert len(lines) == JOBS
    return [dict(zip(FIELDS, line.split("|"))) for line in lines]


def ids(jobs, field, value):
    return sorted(int(job["JobIDRaw"]) for job in jobs if job[field] == value)


def test_sacct_finds_the_jobs_of_an_account_a_name_or_a_state(portal, jobs):
    for option, field, value in [("-A", "Account", jobs[9]["Account"]),
                                 ("--name", "JobName", jobs[-9]["JobName"]),
                                 ("-s", "State", "TIMEOUT")]:
        found = portal.cluster.out("sacct", "-anX", ALWAYS, "-Enow", "-oJobIDRaw", option, value)
        assert sorted(map(int, found.split())) == ids(jobs, field, value) != []


def test_sreport_and_qacct_add_up_what_sacct_lists(portal, jobs):
    own = [job for job in jobs if job["User"] == "user0"]
    cpus = sum(int(job["AllocCPUS"]) for job in own)
    cpu_s = sum(int(job["AllocCPUS"]) * int(job["ElapsedRaw"]) for job in own)
    report = portal.cluster.out("sreport", "-nP", "-t", "seconds", "user", "top", "topcount=9999",
                                "start=2020-01-01", "format=Login,Used")
    used = dict(line.split("|") for line in report.splitlines())
    assert abs(int(used["user0"]) - cpu_s) <= cpus  # sacct shows whole seconds
    owner, wall_s = portal.cluster.out("qacct", "-o", "user0").splitlines()[2].split()[:2]
    assert owner == "user0"
    assert abs(int(wall_s) - sum(int(job["ElapsedRaw"]) for job in own)) <= len(own)


def test_pages_of_history_give_each_job_once_and_keep_the_first_ones_counts(portal, jobs):
    query = {"since": "2020-01-01T00:00:00Z", "state": "failed", "limit": 50}
    pages = [portal.succeed("GET", "/history", query=query)]
    while cursor := pages[-1]["next"]:
        pages.append(portal.succeed("GET", "/history", query=query | {"cursor": cursor}))
    wanted = ids(jobs, "State", "FAILED")
    assert [row["id"] for page in pages for row in page["items"]] == wanted[::-1]
    assert len(pages) == (len(wanted) + 49) // 50 > 1
    states = Counter(job["State"].split()[0] for job in jobs)
    for page in pages:
        assert page["total"] == len(wanted)
        assert sorted(page["counts"].values()) == sorted(states.values())
    assert portal.call("GET", "/history", query={"cursor": "12"}).status == 400
