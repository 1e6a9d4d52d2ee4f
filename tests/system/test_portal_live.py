"""What the portal tells as it happens: events, output, series, trends, status and metrics."""

import contextlib
import json
import re
import shutil
import signal
import time

from conftest import open_portal
from harness import wait_until
from sse import events

PORTAL_SITE = """
cluster: lively
portal: {requests_per_second: 100000, anonymous_requests_per_second: 100000}
nodes:
  - {names: "n[1-2]", cpus: 4, memory: 4G}
  - {names: g1, cpus: 8, memory: 4G, gpus: {v100: 2}}
  - {names: spare, cpus: 1, memory: 1G}
partitions:
  - {name: main, nodes: "n[1-2],spare", default: true}
  - {name: guests, nodes: g1, guest: true}
condos:
  - {name: physics, nodes: g1, users: [daemon]}
licences: {matlab: 3}
"""
MARKUP = '<b>"é"</b>'


@contextlib.contextmanager
def following(portal, **query):
    with events(portal, **query) as stream:
        assert stream.until("resync") == {"cause": "opened"}
        yield stream


def ids_in(stream):
    return {item["id"] for data in stream.all("jobs") for item in data["items"]}


def test_a_job_and_its_node_are_followed(portal):
    cluster = portal.cluster
    with following(portal) as stream:
        job = cluster.submit("-H", "-J", MARKUP, "-wn2", "-c3", wrap=cluster.gate("followed"))
        assert stream.until_item("jobs", job=job, state="waiting")["name"] == MARKUP
        cluster.run("scontrol", "release", job)
        assert stream.until_item("jobs", job=job, state="running")["nodes"] == "n2"
        assert stream.until_item("nodes", name="n2", used_cpus=3)["state"] == "part used"
        cluster.open_gate("followed")
        assert stream.until_item("jobs", job=job, state="completed")["ended"]
        stream.until_item("nodes", name="n2", state="idle")


def test_nodes_notices_and_maintenance_are_followed(portal):
    cluster = portal.cluster
    with following(portal, topics="nodes,notices,maintenance") as stream:
        cluster.run("scancel", cluster.submit("-H", wrap="true"))
        cluster.run("scontrol", "update", "nodename=spare", "state=drain", "reason=fan")
        assert stream.until_item("nodes", name="spare", state="drained")["reason"] == "fan"
        cluster.run("scontrol", "update", "nodename=spare", "state=resume")
        cluster.run("drover", "notices", "send", "-u", "daemon", "a secret")
        assert stream.until("notices") == {}
        cluster.run("drover", "maintenance", "add", "told", "--start=now+9days", "--duration=1h",
                    "--reason=cables")
        stream.until("maintenance")
        cluster.run("drover", "maintenance", "end", "told")
        assert not stream.all("jobs")


def test_a_stream_may_be_for_one_user_or_one_array(portal, users):
    cluster, user = portal.cluster, users[0]
    array = cluster.submit("-H", "-a1-2", "-o/dev/null", wrap="true")
    with following(portal.as_user(user), mine=True) as mine, following(portal, job=array) as one:
        other = cluster.submit("-H", wrap="true")
        own = cluster.submit("-H", wrap="true", user=user)
        cluster.run("scancel", other, f"{array}_2")
        cluster.run("scancel", own, user=user)
        mine.until_item("jobs", job=own, state="cancelled", user=user.name)
        one.until_item("jobs", job=f"{array}_2", state="cancelled", array_id=int(array))
        assert ids_in(mine) == {int(own)} and not ids_in(one) & {int(own), int(other)}
    cluster.run("scancel", array)


def test_a_stream_resumes_or_is_told_to_list_again(portal):
    cluster = portal.cluster
    with following(portal) as witness:
        with following(portal, topics="jobs") as first:
            before = cluster.submit("-H", wrap="true")
            first.until_item("jobs", job=before)
        between = cluster.submit("-H", wrap="true")
        witness.until_item("jobs", job=between)
        with events(portal, last_id=first.last_id) as second:
            second.until_item("jobs", job=between)
            assert second.seen[0][0] == "resumed" and int(before) not in ids_in(second)
        for last_id in ("1", "nonsense", "9" * 30):
            with events(portal, last_id=last_id) as stale:
                assert next(iter(stale)) == ("resync", {"cause": "opened"})
    cluster.run("scancel", before, between)


def test_a_stream_ends_with_its_token(portal):
    made = portal.post("/tokens", {"name": "brief"})
    job = portal.cluster.submit("-H", wrap="true")
    holder = portal.with_token(made["secret"])
    with following(holder) as stream, events(holder, f"/jobs/{job}/output/events") as output:
        portal.delete(f"/tokens/{made['token']['id']}")
        list(stream)
        assert not list(output)
    portal.cluster.run("scancel", job)


def text_of(stream, name="stdout"):
    return "".join(piece["text"] for piece in stream.all("output") if piece["stream"] == name)


def test_output_is_followed_from_before_the_start_to_the_end(portal):
    cluster = portal.cluster
    (cluster.work / "grows.out").write_text("an earlier job's\n")
    job = cluster.submit("-H", "-ogrows.out", "-egrows.err", "--open-mode=truncate", wrap=f"""
        printf 'one\\n\\303'; echo bad >&2; {cluster.gate('grow')}
        printf '\\251\\0\\377\\n'; seq 100000; printf '\\303'; exit 3""")
    path = f"/jobs/{job}/output"
    assert portal.get(path)["text"] == ""
    with events(portal, f"{path}/events") as stream:
        cluster.run("scontrol", "release", job)
        stream.until("output", lambda _: text_of(stream).endswith("one\n")
                     and text_of(stream, "stderr"))
        assert text_of(stream, "stderr") == "bad\n"
    rest = "é\ufffd\ufffd\n" + "".join(f"{n + 1}\n" for n in range(100000)) + "\ufffd"
    with events(portal, f"{path}/events", last_id="4,4") as stream:
        cluster.open_gate("grow")
        assert list(stream)[-1] == ("end", {"state": "failed", "note": None})
        assert (text_of(stream), text_of(stream, "stderr")) == (rest, "")
        assert stream.last_id == f"{(cluster.work / 'grows.out').stat().st_size},4"

    first = portal.get(path)
    assert first["text"].startswith("one\né") and first["next_offset"] == 256 << 10
    assert portal.get(path, query={"lines": 2})["text"] == "100000\n\ufffd"
    assert portal.get(path, query={"stream": "stderr", "offset": 1})["text"] == "ad\n"
    assert portal.get(path, query={"offset": 1 << 40})["restarted"]
    portal.call("GET", path, query={"offset": 1, "lines": 1}, status=400)


def test_output_that_is_missing_or_no_file_or_anothers(portal, users):
    cluster = portal.cluster
    job = cluster.submit("-H", wrap="true")
    cluster.run("scancel", job)
    with events(portal, f"/jobs/{job}/output/events") as stream:
        assert stream.until("end")["note"] == "the job never started"
    job = cluster.submit("-o", "piped", wrap="rm piped; mkfifo piped")
    cluster.wait_for_end(job)
    assert "not a file" in portal.call("GET", f"/jobs/{job}/output", status=400).error["message"]
    with events(portal, f"/jobs/{job}/output/events") as stream:
        assert "not a file" in stream.until("failure")["error"]["message"]
    stranger = portal.as_user(users[0])
    for what in ("output", "output/events", "series"):
        stranger.call("GET", f"/jobs/{job}/{what}", status=403)
        portal.call("GET", f"/jobs/999999/{what}", status=404)
        portal.call("GET", f"/jobs/{job}.0/{what}", status=422)
    assert portal.get(f"/jobs/{job}/series")["missing_nodes"] == 0


WORKER = """
import signal, time
held = b"x" * (48 << 20)
while time.process_time() < 0.2:
    pass
signal.pause()
"""


def has_both_nodes(series):
    ends = series["elapsed_s"]
    cpu_s = sum(cpus * (end - start) for cpus, start, end in zip(series["cpus"], [0, *ends], ends))
    assert cpu_s < 60 and all(size < 2 << 30 for size in series["memory_bytes"])
    return cpu_s > 0.3 and max(series["memory_bytes"]) > 96 << 20


def test_a_series_is_read_while_its_job_runs_and_after(portal, programs):
    with open_portal(programs, f"{PORTAL_SITE}containment: process\n") as uncontained:
        jobs = {each: each.cluster.submit("-N2", "-wn[1-2]", "--mem=1G",
                                          wrap=f"srun /usr/bin/python3 -c '{WORKER}'")
                for each in (portal, uncontained)}
        for each, job in jobs.items():
            def sampled():
                time.sleep(0.5)
                return has_both_nodes(each.get(f"/jobs/{job}/series"))

            wait_until(sampled, "both nodes' samples", 120)
            running = each.get(f"/jobs/{job}/series")
            assert running["running"] and running["held_memory_bytes"] == 2 << 30
            each.cluster.run("scancel", job)
            each.cluster.wait_for_end(job)
            ended = each.get(f"/jobs/{job}/series")
            assert has_both_nodes(ended) and not ended["running"]


def test_trends_are_of_the_cluster_a_partition_or_a_condo(portal):
    cluster = portal.cluster
    job = cluster.submit("-pguests", "-c6", "--gpus=1", wrap=cluster.gate("trend"))
    cluster.wait_for_state(job, "RUNNING")

    def full_step(**query):
        trends = portal.get("/trends", query={"period_s": 200} | query)
        assert trends["step_s"] == 1
        return 1 in trends["gpus"] and trends

    physics = wait_until(lambda: full_step(condo="physics"), "a whole step of the job")
    cluster.open_gate("trend")
    at = physics["gpus"].index(1)
    assert (physics["total_cpus"], physics["total_gpus"]) == (8, 2)
    assert [physics[key][at] for key in ("cpus", "guest_cpus", "utilisation")] == [6, 6, 0.75]
    past = {"period_s": 600, "until_s": physics["time_s"][at] + 1}
    week = portal.get("/trends", query={"partition": "guests"})
    assert (week["step_s"], sum(week["starts"])) == (3600, 1) and len(week["time_s"]) in (167, 168)
    assert sum(wait is not None for wait in week["mean_wait_s"]) == 1
    assert not any(portal.get("/trends", query=past | {"partition": "main"})["gpus"])
    assert portal.get("/trends", query=past)["total_cpus"] == 17
    assert not any(portal.get("/trends", query={"until_s": 1})["starts"])
    for wrong in ({"condo": "x"}, {"partition": "x"}, {"condo": "physics", "partition": "main"}):
        portal.call("GET", "/trends", query=wrong, status=400)
    cluster.wait_for_end(job)


LABEL = r'\w+="[^"\\]*"'
SAMPLE = re.compile(rf"(drover_\w+?)(_sum|_count)?(\{{{LABEL}(?:,{LABEL})*\}})? (\S+)")


def read_metrics(portal):
    """Each family must be declared once, and have its samples right after that."""
    answer = portal.call("GET", "/metrics", status=200)
    assert "version=0.0.4" in answer.headers["Content-Type"] and answer.body.endswith(b"\n")
    samples, families = {}, []
    for line in answer.body.decode().splitlines():
        if line.startswith("# TYPE "):
            family, kind = line.split()[2:]
            assert family not in families and (kind == "counter") == family.endswith("_total")
            families.append(family)
        elif not line.startswith("# HELP "):
            family, suffix, _, value = SAMPLE.fullmatch(line).groups()
            assert family == families[-1] and bool(suffix) == (kind == "summary")
            assert line.rpartition(" ")[0] not in samples
            samples[line.rpartition(" ")[0]] = float(value)
    if shutil.which("promtool"):
        portal.cluster.run(shutil.which("promtool"), "check", "metrics", input=answer.body.decode())
    return samples


def test_metrics_and_the_public_status(portal):
    cluster, public = portal.cluster, portal.as_stranger()
    job = cluster.submit("-H", "-a1-1000", "-J", "secret-job", wrap="true")
    cluster.run("scontrol", "update", "nodename=spare", "state=drain", "reason=secret-reason")
    cluster.run("drover", "maintenance", "add", "ahead", "--start=now+9days", "--duration=1h",
                "--reason=new fans")
    status = wait_until(lambda: (got := public.get("/status"))["maintenance"] and got)
    assert "secret" not in json.dumps(status)
    assert (status["cluster"], status["state"]) == ("lively", "degraded")
    assert status["jobs"]["waiting"] >= 1000 and status["load"]["cpus"] == 17
    main = next(each["load"] for each in status["partitions"] if each["name"] == "main")
    assert (main["nodes"], main["states"]["drained"]) == (3, 1)
    assert [(each["purpose"], each["active"]) for each in status["maintenance"]] == [
        ("new fans", False)]

    drained = 'drover_partition_nodes{partition="main",state="drained"}'
    metrics = wait_until(lambda: (got := read_metrics(portal)).get(drained) == 1 and got)
    assert metrics['drover_jobs{state="waiting"}'] >= 1000
    assert (metrics["drover_gpus"], metrics['drover_licences{licence="matlab"}']) == (2, 3)
    assert metrics["drover_store_commit_seconds_count"] > 0
    public.call("GET", "/metrics", status=401)
    cluster.run("scancel", job)
    cluster.run("drover", "maintenance", "end", "ahead")
    cluster.run("scontrol", "update", "nodename=spare", "state=resume")


def test_asking_often_does_not_reach_the_controller(portal):
    def count_pings():
        return int(re.search(r"PING.*count:\s*(\d+)", portal.cluster.out("sdiag"), re.I)[1])

    public = portal.as_stranger()
    portal.cluster.run("scontrol", "ping")
    before, began = count_pings(), time.monotonic()
    for _ in range(40):
        public.call("GET", "/health")
    pings = count_pings() - before
    assert pings <= 3 + time.monotonic() - began


def test_a_reload_and_an_outage_are_told(portal):
    cluster, public = portal.cluster, portal.as_stranger()
    wait_until(lambda: public.get("/status")["load"])
    with following(portal) as stream:
        cluster.site.write_text(PORTAL_SITE.replace("matlab: 3", "matlab: 3, stata: 1"))
        cluster.run("drover", "reload", cluster.site)
        assert stream.until("resync") == {"cause": "site"}

        cluster.kill("controller", how=signal.SIGKILL)
        stream.until("down")
        wait_until(lambda: public.call("GET", "/health").status == 503)
        status = wait_until(lambda: (got := public.get("/status"))["state"] == "down" and got)
        assert status["as_of"] and status["load"]["nodes"] == 4

        cluster.up()
        assert stream.until("resync") == {"cause": "reconnected"}
        job = cluster.submit(wrap="true")
        stream.until_item("jobs", job=job, state="completed")
    wait_until(lambda: public.call("GET", "/health").status == 200)
