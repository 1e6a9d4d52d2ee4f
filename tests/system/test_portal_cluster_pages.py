"""The pages for the public, owners and staff, in Chromium. See web/tests/cluster.ts."""

import json

import pytest

from conftest import open_portal

MARKUP = "<img src=x onerror=alert(1)>"
SITE = """
cluster: herd
containment: process
about: {{title: "{markup}"}}
switches: [{{name: a}}, {{name: b}}]
nodes:
  - {{names: login1, role: login, alias: herd.example.org}}
  - {{names: "n[1-4]", cpus: 4, memory: 8G, switch: a}}
  - {{names: "g[1-2]", cpus: 4, memory: 8G, gpus: {{a100: 2}}, switch: b, cpu_model: "{markup}",
     purchased: 2020-01-01, warranty_ends: 2090-06-30}}
partitions: [{{name: main, nodes: "n[1-4]", default: true}}]
condos: [{{name: physics, nodes: "g[1-2]", users: [{owner}]}}]
baseline: {{nodes: "g[1-2]", kernel: 0.0-baseline}}
hooks: {{reboot: /bin/true}}
filesystems:
  - {{name: home, path: /herd/home}}
  - {{name: san, path: /herd/san, nodes: login1}}
"""
RACKS = range(0, 10000, 32)
LARGE_SITE = json.dumps({
    "switches": [{"name": f"rack{first // 32}"} for first in RACKS],
    "nodes": [{"names": f"n[{first + 1:05}-{min(first + 32, 10000):05}]", "cpus": 64,
               "memory": "256G", "switch": f"rack{first // 32}"} for first in RACKS],
    "condos": [{"name": f"lab{n:03}", "nodes": f"n{n + 1:05}", "users": "root"}
               for n in range(200)],
})


@pytest.fixture(scope="module")
def herd(programs, three_users):
    """The first user owns the condo, and a job runs on n1 throughout."""
    with open_portal(programs, SITE.format(markup=MARKUP, owner=three_users[0].name)) as portal:
        cluster = portal.cluster
        job = cluster.submit("-w", "n1", "-J", MARKUP, wrap=cluster.gate())
        cluster.wait_for_state(job, "RUNNING")
        cluster.wait_until(lambda: {node["state"] for node in portal.get("/nodes")["items"]}
                           == {"idle", "part used"})
        yield portal


def visit(browser, portal, scenario, **facts):
    return browser.run("cluster", scenario, portal.url, token=portal.token, markup=MARKUP, **facts)


def test_status_and_about_need_no_log_in(browser, herd):
    stranger = herd.as_stranger()
    assert stranger.get("/about") == json.loads(herd.cluster.out("drover", "describe", "--json"))
    seen = visit(browser, stranger, "publicPages")
    assert seen["reach"] == ["Reaches it", "Does not reach it"]
    assert {"Status", "About"} <= set(seen["links"]) and "Nodes" not in seen["links"]


def test_the_map_follows_changes_and_drains_by_keyboard(browser, herd):
    visit(browser, herd, "mapIsLive")
    assert [herd.get(f"/nodes/{node}")["state"] for node in ("n2", "n3")] == ["idle", "down"]
    herd.post("/nodes/n3/resume", {})


def test_maintenance_and_reboots(browser, herd):
    visit(browser, herd, "plansMaintenance")
    assert herd.get("/maintenance")["items"] == herd.get("/reboots")["items"] == []


def test_inventory_repairs_advisories_drift_charts_and_audit(browser, herd):
    visit(browser, herd, "keepsHardware")
    assets = {asset["node"]: asset for asset in herd.get("/inventory")["items"]}
    assert assets["g2"]["covered_until"] == "2091-06-30"
    assert (assets["n4"]["vendor"], assets["n4"]["note"]) == ("Müller", MARKUP)
    assert herd.get("/repairs", query={"all": True})["items"][0]["resolution"] == "a new fan"
    assert herd.get("/advisories", query={"all": True})["items"][0]["fix"] == "driver 2"


def test_people_see_only_the_controls_of_their_role(browser, herd, three_users):
    owner, member = (herd.as_user(user) for user in three_users[:2])
    visit(browser, owner, "addsMember", member=three_users[1].name)
    for caller, own_node, condo in ((owner, ["Drain"], ["Add members"]), (member, [], [])):
        seen = visit(browser, caller, "controls")
        links = set(seen.pop("links"))
        assert seen == {"n1": [], "g2": own_node, "maintenance": [], "condo": condo}
        assert "Inventory" in links and not links & {"Advisories", "Audit log"}


def test_the_map_of_ten_thousand_nodes(browser, programs):
    with open_portal(programs, LARGE_SITE) as portal:
        assert visit(browser, portal, "largeMap") < 500, "the page has an element for each node"
