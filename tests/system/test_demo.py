"""drover demo."""

import re
import signal

import pytest

from harness import is_locked
from portal import Portal


@pytest.mark.parametrize("site", ["grex", "mahone"])
def test_it_fills_a_site_with_jobs_and_a_past_until_it_is_stopped(make_cluster, site):
    cluster = make_cluster(site=None, start=False)
    demo = cluster.start("drover", "demo", site, "--dir", cluster.dir, env={"DROVER_PORTAL": None})
    said = ""
    while "Jobs are arriving" not in said:
        said += demo.stdout.readline() or pytest.fail(demo.stderr.read())
    portal = Portal(cluster, *re.search(r"(http://127.0.0.1:\d+)/#token=(\S+)", said).groups())
    assert portal.get("/me")["cluster"] == site
    past = cluster.out("sacct", "-anPX", "-S", "now-14days", "-E", "now-13days", "-o", "Account")
    assert len(set(past.split())) > 3
    cluster.wait_until(lambda: any(" 1 of " in path.read_text()
                                   for path in (cluster.dir / "demo").glob("*.o*")), "some output")
    demo.send_signal(signal.SIGINT)
    assert demo.wait() == 0 and not is_locked(cluster.dir / "controller.pid")


def test_it_leaves_a_real_cluster_alone(cluster):
    assert "made-up jobs" in cluster.refused("drover", "demo", "grex", "--dir", cluster.dir)
    assert "graham" in cluster.refused("drover", "demo", "grx")
    assert cluster.out("sinfo", "-ho", "%N") == "n[1-2]"
