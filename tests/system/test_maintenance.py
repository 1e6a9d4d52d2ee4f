"""Maintenance, reboots, advisories and drift on a rehearsed cluster, which runs no power hook."""

import csv
import json
import os
import platform

import pytest

SITE = """\
nodes:
  - {names: "n[1-2]", cpus: 1, memory: 1G}
  - {names: g1, cpus: 1, memory: 1G, gpus: {v100: 1}}
"""
ADD = ("drover", "maintenance", "add")
CRITICAL = ("drover", "advisory", "add", "CVE-1", "--severity=critical", "--summary=a hole")


def listed(cluster, *words, **options):
    return json.loads(cluster.out("drover", *words, "--json", **options))


def node(cluster, name):
    return cluster.out("sinfo", "-hN", "-n", name, "-o", "%T|%E").splitlines()[0]


def wait_for_node(cluster, name, state):
    cluster.wait_until(lambda: node(cluster, name) == state,
                       lambda: f"{name} to be {state}; it is {node(cluster, name)}")


def stages(cluster):
    return {row["node"]: row["stage"] for row in listed(cluster, "reboot")}


def reload(cluster, text):
    cluster.site.write_text(text)
    cluster.run("drover", "reload", cluster.site)


@pytest.fixture
def hooked(make_cluster):
    """The health check waits while `hold` exists and fails while `sick` does."""
    cluster = make_cluster(SITE, start=False)
    work = cluster.work
    check = cluster.script("check", f"while [ -e {work}/hold ]; do sleep 0.05; done",
                           f"[ ! -e {work}/sick ] || {{ echo bad fan; exit 1; }}")
    power = cluster.script("power", f"touch {work}/ran")
    cluster.site.write_text(
        f"{SITE}hooks: {{health_check: {check}, reboot: {power}, power_off: {power}}}\n")
    cluster.up()
    for name in ("n1", "n2", "g1"):
        wait_for_node(cluster, name, "idle|none")
    yield cluster
    assert not (work / "ran").exists()


def test_a_window_binds_owners_and_lets_short_jobs_by(make_cluster, users):
    owner = users[0]
    cluster = make_cluster(
        f'{SITE}condos: [{{name: lab, nodes: n1, users: [{owner.name}]}}]\n')
    window = ("--start=now+2hours", "--duration=8h", "--reason=new switches")
    assert "only an administrator or operator" in cluster.refused(*ADD, *window, user=owner)
    assert "maintenance_1" in cluster.out(*ADD, *window)
    cluster.crash_and_restart("controller")
    cluster.run("drover", "reload")

    told = cluster.run("sbatch", "--parsable", "-plab", "-t3:00:00", "--wrap=true", user=owner)
    long = told.stdout.strip()
    assert "must wait for maintenance maintenance_1 (new switches)" in told.stderr
    assert "with a time limit under 01:" in told.stderr
    short = cluster.run("sbatch", "-W", "-plab", "-t30", "--wrap=true", user=owner)
    assert "maintenance" not in short.stderr
    cluster.wait_until(
        lambda: cluster.squeue(long, "%r") == "ReqNodeNotAvail, Reserved for maintenance")
    why = " ".join(cluster.out("drover", "why", long, user=owner).split())
    assert "for maintenance (new switches) from" in why
    [row] = listed(cluster, "maintenance", user=owner)
    assert (row["state"], row["nodes"], row["reason"]) == ("planned", "n[1-2],g1", "new switches")

    cluster.run("drover", "maintenance", "change", "maintenance_1", "--nodes=n2")
    assert cluster.wait_for_end(long) == "COMPLETED"
    elsewhere = ("sbatch", "-H", "-t3:00:00", "--wrap=true")
    assert "maintenance" not in cluster.run(*elsewhere).stderr
    assert "closes n2 from" in cluster.run(*elsewhere, "-wn2").stderr
    cluster.run("drover", "maintenance", "end", "maintenance_1")
    assert cluster.out("drover", "maintenance") == "No maintenance is planned."


def test_running_jobs_refuse_a_window_or_finish_or_are_requeued(make_cluster):
    cluster = make_cluster(SITE)
    jobs = [cluster.submit("-t60", f"-w{name}", wrap=cluster.gate()) for name in ("n1", "n2")]
    for job in jobs:
        cluster.wait_for_state(job, "RUNNING")
    now = ("--start=now", "--duration=unlimited", "--reason=a leak")
    assert "--running=finish or --running=requeue" in cluster.refused(*ADD, *now)
    cluster.run(*ADD, "mild", "--nodes=n1", "--running=finish", *now)
    cluster.run(*ADD, "urgent", "--nodes=n2", "--running=requeue", *now)
    cluster.wait_for_state(jobs[1], "PENDING")
    assert "requeued when reservation urgent opened" in cluster.out("scontrol", "show", "job")
    assert cluster.squeue(jobs[0]) == "RUNNING"
    assert cluster.out("srun", "--reservation=urgent", "-t1", "printenv", "SLURMD_NODENAME") == "n2"


def test_nodes_come_back_only_after_a_fresh_health_check(hooked):
    cluster = hooked
    cluster.run(*ADD, "m", "--nodes=n1", "--start=now", "--duration=1h", "--reason=fans")
    job = cluster.submit("-wn1", "-t5", wrap="true")
    (cluster.work / "hold").touch()
    (cluster.work / "sick").touch()
    cluster.run("drover", "maintenance", "end", "m")
    awaiting = "drained|it comes back after a health check"
    assert (node(cluster, "n1"), node(cluster, "n2")) == (awaiting, "idle|none")
    cluster.crash_and_restart("controller")
    wait_for_node(cluster, "n1", awaiting)
    (cluster.work / "hold").unlink()
    wait_for_node(cluster, "n1", "drained|the health check failed: bad fan")
    assert cluster.squeue(job) == "PENDING"
    (cluster.work / "sick").unlink()
    cluster.run("scontrol", "update", "nodename=n1", "state=resume")
    assert cluster.wait_for_end(job) == "COMPLETED"


def test_times_are_read_in_the_zone_given(cluster):
    [row] = listed(cluster, "maintenance", "add", "--start=2051-07-01 08:00", "--repeat=weekly",
                   "--end=2051-07-01T10:00", "--time-zone=Europe/Oslo", "--reason=patches")
    assert (row["start"], row["end"]) == ("2051-07-01T06:00:00Z", "2051-07-01T08:00:00Z")
    assert (row["repeat"], row["time_zone"]) == ("weekly", "Europe/Oslo")


def test_mistakes_are_named(make_cluster):
    cluster = make_cluster(SITE)
    cluster.run("scontrol", "create", "reservation=class", "start=now+1day", "duration=5",
                "nodes=n1", f"users={os.getuid()}")
    soon = "maintenance add --start=now --reason=x"
    for words, cause in [
        ("maintenance ad", "did you mean 'add'"),
        ("maintenance add --start=now --duration=1h", "give --reason"),
        (soon, "--duration or --end"),
        (f"{soon} --duration=90", "--duration: "),
        (f"{soon} --duration=1h --end=tomorrow", "not both"),
        (f"{soon} --duration=1h --nodes=n9", "no node 'n9'"),
        (f"{soon} --duration=1h --nodes=", "--nodes is empty"),
        (f"{soon} --duration=1h --repeat=often", "weekends or weekly"),
        ("maintenance end class", "no maintenance 'class'"),
        ("reboot start", "expected NODES"),
        ("reboot start all", "add 'reboot' under 'hooks'"),
        ("reboot start all --at-once=0", "--at-once"),
        ("advisory add A --nodes=n1", "give its severity"),
        ("advisory add A --severity=critical", "the nodes or the model"),
        ("advisory add A --severity=critical --model=v100 --nodes=", "--nodes is empty"),
        ("advisory add A --severity=critical --model=v10", "no node has the model 'v10'"),
        ("advisory fix A patched", "there is no advisory A"),
        ("drift n9", "no node 'n9'"),
    ]:
        assert cause in cluster.refused("drover", *words.split()), words
    assert listed(cluster, "maintenance") == listed(cluster, "advisory", "--all") == []


def test_a_rolling_reboot_drains_in_turn(hooked):
    cluster = hooked
    jobs = {name: cluster.submit(f"-w{name}", f"-t{minutes}", wrap=cluster.gate(name))
            for name, minutes in (("n1", 60), ("n2", 30))}
    for job in jobs.values():
        cluster.wait_for_state(job, "RUNNING")
    cluster.run("drover", "reboot", "start", "all", "--reason=kernel")
    cluster.wait_until(lambda: stages(cluster) == {"n1": "waiting", "n2": "draining"})
    cluster.crash_and_restart("controller")
    wait_for_node(cluster, "n1", "allocated@|kernel : reboot requested")
    wait_for_node(cluster, "n2", "draining@|kernel : reboot requested")
    assert cluster.out("sinfo", "-h", "-t", "reboot_requested", "-o", "%N") == "n[1-2]"
    waiting = cluster.submit("-wn2", wrap="true")
    assert "reboot requested" in " ".join(cluster.out("drover", "why", waiting).split())
    cluster.open_gate("n2")
    assert cluster.wait_for_end(waiting) == "COMPLETED"
    assert stages(cluster) == {"n1": "draining"}
    cluster.run("drover", "reboot", "cancel", "n1")
    assert node(cluster, "n1") == "allocated|none"


def test_scontrol_reboots(hooked, users):
    cluster = hooked
    job = cluster.submit("-wn1", wrap=cluster.gate())
    cluster.wait_for_state(job, "RUNNING")
    assert "only an administrator" in cluster.refused("scontrol", "reboot", "n1", user=users[0])
    assert "Missing node list" in cluster.refused("scontrol", "reboot", "ASAP")
    assert "RESUME or DOWN" in cluster.refused("scontrol", "reboot", "nextstate=up", "n1")
    cluster.run("scontrol", "reboot", "n1")
    assert "State=ALLOCATED+REBOOT_REQUESTED " in cluster.out("scontrol", "show", "node", "n1")
    cluster.run("scontrol", "update", "nodename=n1", "state=cancel_reboot")
    assert stages(cluster) == {}
    cluster.run("scontrol", "reboot", "asap", "n1")
    assert node(cluster, "n1") == "draining@|Reboot ASAP : reboot requested"
    cluster.run("scontrol", "cancel_reboot", "n1")
    assert node(cluster, "n1") == "allocated|none"

    cluster.run("scontrol", "reboot", "nextstate=down", "reason=bios", "n2")
    wait_for_node(cluster, "n2", "down|bios : reboot complete")
    cluster.run("scontrol", "reboot", "nextstate=resume", "n2")
    wait_for_node(cluster, "n2", "idle|none")


def test_only_a_critical_advisory_with_no_fix_closes_nodes(hooked, users):
    cluster = hooked
    assert "only an administrator" in cluster.refused(*CRITICAL, "--nodes=all", user=users[0])
    assert "only an administrator" in cluster.refused("drover", "advisory", user=users[0])
    cluster.run("drover", "advisory", "add", "mild", "--severity=high", "--nodes=all")
    cluster.run(*CRITICAL, "--model=V100", "--fix=driver 2")
    assert cluster.out("sinfo", "-h", "-o", "%T") == "idle"

    cluster.run("drover", "advisory", "reopen", "cve-1")
    cluster.run("drover", "advisory", "update", "mild", "--severity=critical")
    assert "with a reason" in cluster.refused("drover", "advisory", "exempt", "mild", "n1")
    cluster.run("drover", "advisory", "exempt", "mild", "n1", "g1", "--reason=firewalled")
    reload(cluster, cluster.site.read_text().replace("n[1-2]", "n[1-3]"))
    for name, state in {"n1": "idle|none", "n3": "down|security advisory mild",
                        "g1": "down|security advisory CVE-1"}.items():
        wait_for_node(cluster, name, state)
    rows = csv.DictReader(cluster.out("drover", "advisory", "--csv").splitlines())
    assert {row["name"]: row["shut_down"] for row in rows} == {"mild": "n[2-3]", "CVE-1": "g1"}


def test_an_advisory_follows_a_component_from_node_to_node(make_cluster):
    cluster = make_cluster(SITE)
    cluster.run("drover", "inventory", "set", "n1", "--component=nic0", "--model=Fast NIC")
    job = cluster.submit("-wn2", "--no-requeue", wrap=cluster.gate())
    cluster.wait_for_state(job, "RUNNING")
    cluster.run(*CRITICAL, "--model=fast nic", "--reason=the vendor's bulletin")
    assert cluster.out("sinfo", "-h", "-t", "down", "-o", "%N") == "n1"
    assert "must switch them off" in listed(cluster, "notices")[0]["text"]
    cluster.run("drover", "inventory", "set", "n2", "--component=nic0", "--model=Fast NIC")
    cluster.run("drover", "inventory", "set", "n1", "--component=nic0", "--model=Safe NIC")
    wait_for_node(cluster, "n1", "idle|none")
    assert cluster.wait_for_end(job) == "NODE_FAIL"
    assert "shut down for security advisory CVE-1" in cluster.out("scontrol", "show", "job", job)
    [entry] = [row for row in listed(cluster, "audit") if row["action"] == "advisory add"]
    assert (entry["target"], entry["reason"]) == ("CVE-1", "the vendor's bulletin")


def test_drift_is_listed_and_keeps_no_node_from_work(make_cluster):
    cluster = make_cluster(SITE)
    kernel, release = platform.release(), platform.freedesktop_os_release()
    assert listed(cluster, "drift", "--check") == []
    reload(cluster, f"""{SITE}baseline:
  - {{kernel: ["0.0.1", "{kernel[:2]}*"], os: "{release['ID'].upper()}*"}}
  - {{nodes: n2, kernel: 2.6.32}}
  - {{nodes: g1, agent: "0.0.*", os: plan9}}
""")
    rows = listed(cluster, "drift")
    assert [(row["node"], row["part"], row["baseline"]) for row in rows] == [
        ("n2", "kernel", "2.6.32"), ("g1", "os", "plan9"), ("g1", "agent", "0.0.*")]
    assert rows[0]["found"] == kernel
    assert rows[2]["found"] == cluster.out("sinfo", "-h", "-o", "%v")
    assert rows[1]["found"] == f"{release['ID']} {release.get('VERSION_ID', '')}".strip()
    assert "differ from the baseline" in cluster.refused("drover", "drift", "--check")
    assert len(listed(cluster, "drift", "--all", "--check", "n1")) == 3
    assert cluster.out("srun", "-wn2", "echo", "ran") == "ran"
    cluster.kill("agent")
    cluster.kill("controller")
    cluster.up()
    assert listed(cluster, "drift") == rows
    [notice] = listed(cluster, "notices")
    assert notice["subject"] == "Drift from the baseline on n2,g1"
