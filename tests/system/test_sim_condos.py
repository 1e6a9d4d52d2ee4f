"""`drover sim` on sites with condos, against schedules that are worked out beforehand."""

import pytest

from replaying import Job, simulator, swf  # noqa: F401

HOUR = 3600
SITE = """\
nodes: [{{names: "n[1-4]", cpus: 1, memory: 1G}}]
partitions: [{{name: all, nodes: all, guest: true, default: true}}]
condos:
  - {{name: a, nodes: "n[1-2]", users: [user1], {terms}}}
  - {{name: b, nodes: "n[3-4]", groups: [group2]}}
"""
# b's owner fills it, and then borrows all of a. After an hour a's owner wants it back.
RETURN = swf([Job(1, 0, 10 * HOUR, 2, 10 * HOUR, 2, 2), Job(2, 0, 3 * HOUR, 2, 10 * HOUR, 2, 2),
              Job(3, HOUR, HOUR, 2, HOUR, 1, 1)], 4)


def site(sim, terms=""):
    return "--site", sim.file("condos.yaml", SITE.format(terms=terms))


@pytest.mark.parametrize("terms, owner_starts, guest_runs, lost, useful", [
    ("", 1, (2, 5), 2, 28),
    ("grace: 30m", 1.5, (2.5, 5.5), 3, 28),
    ("min_run: 2h, grace: 30m", 2.5, (3.5, 6.5), 5, 28),
    ("preempt: cancel", 1, (0, 1), 2, 22),
])
def test_a_guest_gives_way_on_the_condos_terms(sim, terms, owner_starts, guest_runs, lost, useful):
    schedule = sim.schedule(RETURN, *site(sim, terms))
    assert schedule["3"][1] == owner_starts * HOUR
    assert schedule["2"][1:3] == tuple(hours * HOUR for hours in guest_runs)
    shared = sim.figures(RETURN, *site(sim, terms))["sharing"]["shared"]
    assert (shared["lost_cpu_h"], shared["suspended_s"]) == (lost, 0)
    assert shared["utilisation"] == pytest.approx(useful / 40)


@pytest.mark.parametrize("terms, owner_starts", [("", 1), (", grace: 30m", 1.5)])
def test_a_suspended_guests_clock_stops(sim, terms, owner_starts):
    text = SITE.format(terms="preempt: suspend" + terms)
    text = text.replace("default: true", "default: true, default_memory_per_cpu: 100M")
    options = ("--site", sim.file("condos.yaml", text))
    schedule = sim.schedule(RETURN, *options)
    assert (schedule["3"][1], schedule["2"][1:3]) == (owner_starts * HOUR, (0, 4 * HOUR))
    shared = sim.figures(RETURN, *options)["sharing"]["shared"]
    assert (shared["lost_cpu_h"], shared["suspended_s"], shared["lent_cpu_h"]) == (0, HOUR, 6)
    assert shared["utilisation"] == pytest.approx(28 / 40)


def test_sharing_is_set_beside_none(sim):
    figures = sim.figures(RETURN, *site(sim))
    unshared = figures["sharing"]["unshared"]
    assert (unshared["span_s"], unshared["lent_cpu_h"], unshared["evictions"]) == (13 * HOUR, 0, 0)
    assert [(row["condo"], row["used_cpu_h"], row["lent_cpu_h"], row["borrowed_cpu_h"])
            for row in figures["by_condo"]] == [("a", 2, 8, 0), ("b", 20, 0, 8)]
    assert "Not shared" in sim.text(RETURN, *site(sim), "--html", "report.html")
    assert "By condo" in (sim.folder / "report.html").read_text()
    assert "sharing" not in sim.figures(RETURN)


def test_node_order_evicts_the_older_guest(sim):
    trace = swf([Job(1, 0, 9 * HOUR, 2, 9 * HOUR, 2, 2), Job(2, 0, 6 * HOUR, 1, 9 * HOUR, 3, 3),
                 Job(3, 3 * HOUR, 3 * HOUR, 1, 9 * HOUR, 3, 3), Job(4, 4 * HOUR, 9, 1, 9, 1, 1)], 4)
    ways = sim.figures(trace, *site(sim))["sharing"]
    assert (ways["shared"]["lost_cpu_h"], ways["node_order"]["lost_cpu_h"]) == (1, 4)
    assert "Guests lose 25% of the work" in sim.text(trace, *site(sim))


@pytest.mark.parametrize("people, used", [("users", [5, 7]), ("groups", [9, 3])])
def test_people_are_dealt_busiest_first_to_the_least_busy_condo(sim, people, used):
    trace = swf([Job(n, n * 9 * HOUR, n * HOUR, 1, 9 * HOUR, 10 + n, 10 + n // 2)
                 for n in (3, 4, 5)], 4)
    assert "--deal makes" in sim.text(trace, *site(sim))
    by_condo = sim.figures(trace, *site(sim), "--deal", people)["by_condo"]
    assert [row["used_cpu_h"] for row in by_condo] == used
    assert "needs a site that has condos" in sim.refused(trace, "--deal", people)
    assert "neither users nor groups" in sim.refused(trace, "--deal", people.upper())
