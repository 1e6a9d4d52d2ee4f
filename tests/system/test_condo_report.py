"""`drover condo report`, on the history of real jobs."""

import csv
import datetime
import json

import pytest

SITE = """\
nodes: [{{names: "c[1-3]", cpus: 2, memory: 2G, gpus: {{v100: 1}}}}]
partitions: [{{name: idle, nodes: all, guest: true, default: true}}]
condos:
  - {{name: physics, nodes: c1, users: [{0}]}}
  - {{name: cs, nodes: c2, users: [root]}}
"""
REPORT = ("drover", "condo", "report")


@pytest.fixture
def cluster(make_cluster, three_users):
    return make_cluster(SITE.format(three_users[0].name))


def report(cluster, *words, **options):
    return json.loads(cluster.out(*REPORT, "--json", *words, **options))


def test_what_one_lends_another_borrows_and_loses(cluster, three_users):
    owner, member, stranger = three_users
    cluster.run("drover", "condo", "members", "cs", "add", member.name)
    guest = cluster.submit("-wc1", "-c2", "--gres=gpu:1", user=member,
                           wrap="test $SLURM_RESTART_COUNT || { sleep 1; echo > up; sleep 600; }")
    cluster.wait_for_file("up")
    jobs = [guest, cluster.submit("-pphysics", wrap="sleep 0.1", user=owner),
            cluster.submit("-wc3", wrap="sleep 0.1", user=stranger)]
    assert [cluster.wait_for_end(job) for job in jobs] == ["COMPLETED"] * 3
    physics, cs, site = report(cluster, "--since=1d", user=stranger)
    assert [row["condo"] for row in (physics, cs, site)] == ["physics", "cs", "(site)"]
    assert physics["capacity_cpu_h"] == pytest.approx(48, abs=1)
    assert physics["lent_cpu_h"] == cs["borrowed_cpu_h"] == pytest.approx(2 * cs["borrowed_gpu_h"])
    assert physics["guests_lost_cpu_h"] == cs["own_lost_cpu_h"] >= 2 / 3600
    assert (physics["starts"], physics["guests_evicted"]) == (1, 1)
    assert (cs["starts"], cs["away_starts"], cs["own_evicted"], cs["used_cpu_h"]) == (0, 2, 1, 0)
    assert physics["used_cpu_h"] > 0 and site["used_cpu_h"] > 0 and site["capacity_cpu_h"] is None
    row, = csv.DictReader(cluster.out(*REPORT, "--csv", "--since=1d", "cs").splitlines())
    assert float(row["borrowed_cpu_h"]) == pytest.approx(cs["borrowed_cpu_h"])
    assert cluster.out(*REPORT, "--gpus").endswith("Amounts are GPU-hours.")

    replayed = json.loads(cluster.out("drover", "sim", "--json", "--trace", cluster.dir))
    assert replayed["jobs"] == 3
    assert replayed["by_condo"][1]["used_cpu_h"] > 0, "the added member is known from the history"

    cluster.site.write_text("".join(cluster.site.read_text().splitlines(True)[:-1]))
    cluster.run("drover", "reload", cluster.site)
    gone, = report(cluster, "--since=1d", "cs")
    assert (gone["borrowed_cpu_h"], gone["capacity_cpu_h"]) == (cs["borrowed_cpu_h"], None)


def test_periods_follow_the_local_calendar(cluster):
    def periods(*words):
        rows = report(cluster, "cs", *words, env={"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"})
        return [(row["period"], row["capacity_cpu_h"] / 2) for row in rows]

    assert periods("--period=2024") == [("2024", 366 * 24)]
    assert periods("--period=2024q1", "--by=month") == [
        ("2024-01", 31 * 24), ("2024-02", 29 * 24), ("2024-03", 31 * 24 - 1)]
    assert periods("--since=2023-12-31", "--until=2024-01-03") == [("2023-12-31/2024-01-02", 72)]
    assert periods("--since=2023-12-31", "--until=2024-01-03", "--by=quarter") == [
        ("2023-Q4", 24), ("2024-Q1", 48)]
    assert periods("--until=2024-03-01") == [("2024-02", 29 * 24)]
    for words, cause in [("--period=2024-13", "is not like"), ("--by=week", "month, quarter"),
                         (f"--period={datetime.date.today().year + 2}", "has not begun"),
                         ("--since=1d --until=2d", "begin before it ends"),
                         ("--period=0001 --by=month", "before 1980"),
                         ("--period=2024 --since=1d", "either"), ("biology", "no condo")]:
        assert cause in cluster.refused(*REPORT, *words.split())
