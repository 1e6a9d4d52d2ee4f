"""`drover sim`: schedules, figures, sites and reports."""

import random
import re
from xml.etree import ElementTree

import pytest

from replaying import FIVE, Job, simulator, swf  # noqa: F401

EIGHT_CPUS = "nodes: [{names: 'n[1-4]', cpus: 2, memory: 2G}]\n"


@pytest.mark.parametrize("policy, starts, wait, slowdown, span", [
    ("fcfs", [0, 100, 150, 150, 150], 90, (1 + 2.8 + 1.65 + 1.24 + 11.5) / 5, 650),
    ("easy", [0, 100, 150, 30, 40], 44, (1 + 2.8 + 1.65 + 1 + 1) / 5, 530),
])
def test_a_trace_that_can_be_checked_by_hand(sim, policy, starts, wait, slowdown, span):
    assert sim.schedule(swf(FIVE), "--policy", policy) == {
        str(job.id): (job.submit, start, start + job.run, job.cpus)
        for job, start in zip(FIVE, starts)}
    figures = sim.figures(swf(FIVE), "--policy", policy)
    expected = {"jobs": 5, "mean_wait_s": wait, "mean_bounded_slowdown": slowdown,
                "max_wait_s": 130, "utilisation": 1855 / (8 * span), "widest_mean_wait_s": 90,
                "p95_wait_s": 130, "span_s": span, "skipped": 0, "policy": policy}
    assert {key: figures[key] for key in expected} == pytest.approx(expected)


def backfill(now, waiting, running, free):
    head, promised, spare = waiting[0], None, free - waiting[0].cpus
    for due, cpus in sorted((start + job.limit, job.cpus) for job, start in running.items()):
        if spare >= 0 and due > promised:
            break
        promised, spare = due, spare + cpus
    for job in waiting[1:]:
        in_time = now + job.limit <= promised
        if job.cpus <= free and (in_time or job.cpus <= spare):
            free -= job.cpus
            spare -= 0 if in_time else job.cpus
            yield job
    assert head.cpus > free


def reference_starts(jobs, size, policy):
    coming, waiting, running, starts = list(jobs), [], {}, {}
    while coming or running:
        now = min([job.submit for job in coming[:1]]
                  + [start + job.run for job, start in running.items()])
        running = {job: start for job, start in running.items() if start + job.run > now}
        while coming and coming[0].submit == now:
            waiting.append(coming.pop(0))
        free = size - sum(job.cpus for job in running)
        while waiting and waiting[0].cpus <= free:
            free -= waiting[0].cpus
            running[waiting.pop(0)] = now
        if waiting and policy == "easy":
            for job in list(backfill(now, waiting, running, free)):
                waiting.remove(job)
                running[job] = now
        starts |= running
    return [starts[job] for job in jobs]


def generate(seed, count=1500):
    """Times are coarse, so that many events coincide."""
    dice, now, jobs = random.Random(seed), 0, []
    for number in range(1, count + 1):
        now += dice.choice([0, 0, 60, 120, 300, 900])
        limit = dice.choice([60, 300, 600, 1800, 3600])
        jobs.append(Job(number, now, min(limit, 60 * dice.randint(1, 40)),
                        dice.choice([1, 1, 2, 3, 4, 8, 13, 20, 32]), limit, dice.randint(1, 9)))
    return jobs


@pytest.mark.parametrize("policy", ["fcfs", "easy"])
@pytest.mark.parametrize("seed", [1, 2])
def test_it_agrees_with_an_independent_simulator(sim, policy, seed):
    jobs = generate(seed)
    assert sim.starts(swf(jobs, 32), "--policy", policy) == reference_starts(jobs, 32, policy)


@pytest.mark.parametrize("site", [None, "nodes: [{names: 'n[1-8]', cpus: 4, memory: 4G}]"])
def test_the_default_policy_runs_every_job_within_the_machine(sim, site):
    jobs = generate(3, 600)
    rows = sim.schedule(swf(jobs, 32), *(("--site", sim.file("s.yaml", site)) if site else ()))
    assert [(submit, end - start, cpus) for submit, start, end, cpus in rows.values()] == [
        (job.submit, job.run, job.cpus) for job in jobs]
    assert all(start >= submit for submit, start, _, _ in rows.values())
    used = 0
    for _, change in sorted(event for _, start, end, cpus in rows.values()
                            for event in ((start, cpus), (end, -cpus))):
        used += change
        assert used <= 32


def test_a_pool_may_be_larger_than_any_node(sim):
    jobs = [Job(1, 0, 10, 100000, 10), Job(2, 0, 10, 63840, 10), Job(3, 0, 10, 1, 10)]
    assert sim.starts(swf(jobs, 163840), "--policy", "fcfs") == [0, 0, 10]


def test_a_log_without_a_size_needs_one(sim):
    assert "give --cpus N or --site FILE" in sim.refused(swf(FIVE, None))
    assert sim.starts(swf(FIVE, None), "--cpus", "17") == [job.submit for job in FIVE]


def test_the_option_overrides_the_sites_policy(sim):
    site = sim.file("s.yaml", EIGHT_CPUS + "scheduling: {policy: fcfs}")
    assert sim.starts(swf(FIVE), "--site", site) == [0, 100, 150, 150, 150]
    assert sim.starts(swf(FIVE), "--site", site, "--policy", "easy")[4] == 40
    assert "'sjf'" in sim.refused(swf(FIVE), "--policy", "sjf")


def test_jobs_that_the_site_could_never_run_are_explained(sim):
    site = sim.file("s.yaml", "nodes: [{names: n1, cpus: 6, memory: 6G}]\n"
                              "partitions: [{name: p, nodes: all, max_time: 300s}]")
    figures = sim.figures(swf(FIVE), "--site", site)
    assert (figures["jobs"], figures["skipped"]) == (3, 2)
    wide, slow = figures["skipped_by_cause"]
    assert "too large" in wide["cause"] and re.match(r"job 2: .*\b7\b", wide["first"])
    assert "time limit" in slow["cause"] and "job 4: it asks for 00:08:20" in slow["first"]
    assert "every record was skipped" in sim.refused(swf(FIVE[1:2]), "--site", site)


def test_a_job_goes_to_its_partition_if_the_site_has_it(sim):
    site = sim.file("s.yaml", "nodes: [{names: 'n[1-2]', cpus: 1, memory: 1G}]\npartitions:\n"
                              "- {name: main, nodes: n1, default: true}\n"
                              "- {name: partition2, nodes: n2}")
    jobs = [Job(n, 0, 10, 1, 10, partition=p) for n, p in enumerate([-1, 7, 2], 1)]
    assert sim.starts(swf(jobs), "--site", site) == [0, 10, 0]


def test_a_job_may_use_every_default_partition(sim):
    site = sim.file("s.yaml", "nodes: [{names: 'n[1-2]', cpus: 1, memory: 1G}]\npartitions:\n"
                              "- {name: short, nodes: all, default: true, max_time: 1h}\n"
                              "- {name: long, nodes: n2, default: true, max_time: 7d}")
    jobs = [Job(1, 0, 100, 1, 7200), Job(2, 1, 100, 1, 7200), Job(3, 2, 100, 1, 100)]
    assert sim.starts(swf(jobs), "--site", site) == [0, 100, 2]


def test_the_sites_accounts_and_qos_bind_the_logs_people(sim):
    site = sim.file("s.yaml", EIGHT_CPUS + """
qos: [{name: single, limits: {total: {cpus: 1}}}]
accounts:
  - {name: bio, groups: [biologists], limits: {total: {cpus: 1}}}
  - {name: geo, users: [bob], groups: [rocks], qos: [normal, single]}
  - {name: closed, users: [ann]}
""")
    people = ["ann||bio|", "cy||bio|", "bob||geo|single", "bob||geo|single", "bob||geo|gone",
              "di|biologists|gone|", "bob||closed|"]
    log = "JobID|Submit|Elapsed|Timelimit|NCPUS|State|User|Group|Account|QOS\n" + "".join(
        f"{n}|1000|00:10|00:10|1|COMPLETED|{who}\n" for n, who in enumerate(people, 1))
    assert sim.starts(log, "--site", site, "--policy", "easy") == [1000, 1010, 1000, 1010, 1000,
                                                                   1020]
    assert sim.skipped(log, "--site", site) == {"refused by the site's accounts or limits": 1}


MAINTAINED = EIGHT_CPUS + ("reservations: [{name: m, nodes: all, start: 2027-01-15 08:01,"
                           " duration: 10m, repeat: daily, maintenance: true, time_zone: UTC}]")


def test_the_core_is_woken_when_a_reservation_ends(sim):
    jobs = [Job(1, 0, 30, 1, 61), Job(2, 0, 30, 1, 60), Job(3, 0, 30, 1, 2 * 86400)]
    log = swf(jobs, header="; UnixStartTime: 1800000000\n")
    site = sim.file("s.yaml", MAINTAINED)
    assert sim.starts(log, "--site", site) == [660, 0]
    assert list(sim.skipped(log, "--site", site).values()) == [1]


def test_a_job_that_the_core_requeues_runs_again(sim):
    log = "JobID|Submit|Elapsed|Timelimit|NCPUS|State\n1|1800000000|02:00|UNLIMITED|8|COMPLETED"
    assert sim.schedule(log, "--site", sim.file("s.yaml", MAINTAINED)) == {
        "1": (1800000000, 1800000660, 1800000780, 8)}


@pytest.fixture
def rivals(sim):
    return (sim.file("a.yaml", EIGHT_CPUS + "scheduling: {policy: fcfs}"),
            sim.file("b.yaml", EIGHT_CPUS.replace("1-4", "1-9")))


def test_two_sites_side_by_side(sim, rivals):
    both = sim.figures(swf(FIVE), "--compare", *rivals)
    assert [both["a"], both["b"]] == [sim.figures(swf(FIVE), "--site", site) for site in rivals]
    assert [(g["account"], g["jobs"], g["mean_wait_s"]) for g in both["a"]["by_account"]] == [
        ("group1", 2, 45), ("group2", 3, 120)]
    assert [(g["cpus"], g["jobs"], g["max_wait_s"]) for g in both["a"]["by_size"]] == [
        ("1", 2, 120), ("2", 1, 130), ("5-8", 2, 90)]

    rows = [re.split(r"  +", line.strip())
            for line in sim.text(swf(FIVE), "--compare", *rivals).splitlines()]
    assert ["A: a.yaml, 8 CPUs, policy fcfs"] in rows
    assert ["Mean wait", "1m 30s", "0s", "-100%"] in rows
    assert ["group1", "2", "2", "45s", "0s", "1.90", "1.00", "1m 30s", "0s", "18.3%",
            "10.0%"] in rows
    assert "two site files" in sim.refused(swf(FIVE), "--compare", rivals[0])


def test_the_report_stands_alone_and_names_stay_text(sim, rivals):
    log = (b"JobID|Account|Submit|Elapsed|Timelimit|NCPUS|State\n"
           b"=1+1,x|<script>&\x1b[2J\xff|1800000000|01:00|02:00|8|COMPLETED\n"
           b"2|physics|1800000000|01:00|02:00|8|COMPLETED\n")
    assert "\x1b" not in sim.text(log, "--compare", *rivals, "--html", "report.html")
    page = (sim.folder / "report.html").read_text()
    assert "&lt;script&gt;&amp;?[2J" in page
    assert not re.search(r"<script|src=|href=|url\(|\bnan\b|\binf\b", page)
    plots = [ElementTree.fromstring(svg) for svg in re.findall(r"<svg.*?</svg>", page, re.S)]
    assert sum(len(plot.findall("polyline")) == 2 for plot in plots) == 2
    waits_by_account = [float(bar.get("width")) for bar in plots[-2].findall("rect")]
    assert [width > 0 for width in waits_by_account] == [False, False, True, False]
    assert list(sim.schedule(log, "--cpus", "8")) == ["?1+1?x", "2"]


def test_outputs_that_cannot_be_written(sim):
    assert "would be overwritten" in sim.refused(swf(FIVE), "--schedule", "trace")
    assert (sim.folder / "trace").read_text() == swf(FIVE)
    assert "cannot create no/such" in sim.refused(swf(FIVE), "--html", "no/such")
    assert "No space left" in sim.refused(swf(FIVE), "--schedule", "/dev/full")
