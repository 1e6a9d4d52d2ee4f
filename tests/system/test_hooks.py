"""The site's prolog, epilog and health check."""

import os

import pytest

from harness import is_alive

NODES = 'nodes: [{names: "n[1-2]", cpus: 2, memory: 1G}]\n'


@pytest.fixture
def hooked(make_cluster):
    """hooked(prolog="shell code", ...) gives a running cluster. A hook runs in its `work`."""
    def make(timeout="1m", period="1s", **hooks):
        cluster = make_cluster(NODES, start=False)
        keys = [f"timeout: {timeout}", f"health_check_period: {period}"]
        for name, code in hooks.items():
            gate = cluster.gate(f"{name}-go")
            path = cluster.script(name, f"cd {cluster.work}", code.replace("GATE", gate))
            keys.append(f"{name}: {path}")
        cluster.site.write_text(f"{NODES}hooks: {{{', '.join(keys)}}}\n")
        cluster.up(env={"DAEMONS_MARKER": "planted"})
        return cluster

    return make


def node(cluster, name="n1"):
    return cluster.out("sinfo", "-hN", "-n", name, "-o", "%T|%E")


def wait_for_node(cluster, wanted, name="n1"):
    cluster.wait_until(lambda: node(cluster, name) == wanted, lambda: node(cluster, name))


def test_hooks_surround_the_job_on_each_node_and_see_nothing_of_the_users(hooked, users):
    note = 'env >$SLURM_SCRIPT_CONTEXT.$SLURMD_NODENAME; echo "$0 $(id -u)" >>$SLURMD_NODENAME'
    cluster = hooked(prolog=note, epilog=note, health_check="env >$$; mv $$ health")
    job = cluster.submit("-N2", "-J", "planted", "--comment=planted", user=users[0],
                         env={"MARKER": "planted", "BASH_ENV": "/planted", "SLURM_X": "planted"},
                         wrap="cat n1; exit 4")
    prolog, epilog = (f"{cluster.work}/{name} 0\n" for name in ("prolog", "epilog"))
    assert cluster.output(job) == prolog
    for name in ("n1", "n2"):
        assert (cluster.work / name).read_text() == prolog + epilog
        for hook in ("prolog", "epilog"):
            seen = (cluster.work / f"{hook}_slurmd.{name}").read_text()
            assert "planted" not in seen
            assert {f"SLURM_JOB_ID={job}", f"SLURM_JOB_USER={users[0].name}",
                    "SLURM_JOB_NODELIST=n[1-2]"} <= set(seen.splitlines())
    assert "SLURM_JOB_EXIT_CODE2=4:0" in (cluster.work / "epilog_slurmd.n1").read_text()
    assert "planted" not in cluster.wait_for_file("health")


def test_a_failed_prolog_drains_the_node_and_the_job_runs_elsewhere(hooked):
    cluster = hooked(prolog='[ $SLURMD_NODENAME = n2 ] || { echo "no scratch"; echo x; exit 1; }')
    # The explanation lasts only until the job's next start.
    cluster.run("scontrol", "update", "nodename=n2", "state=drain", "reason=not yet")
    job = cluster.submit("--no-requeue", wrap="echo $SLURMD_NODENAME")
    wait_for_node(cluster, f"drained|the prolog failed: no scratch (job {job})")
    assert "no scratch" in cluster.out("scontrol", "show", "job", job)
    cluster.run("scontrol", "update", "nodename=n2", "state=resume")
    assert cluster.output(job) == "n2\n"
    history = cluster.out("sacct", "-nPXD", "-j", job, "-o", "State,NodeList")
    assert history.split() == ["REQUEUED|n1", "COMPLETED|n2"]


def test_a_job_that_is_cancelled_during_its_prolog_never_runs(hooked):
    cluster = hooked(prolog="echo >began; GATE", epilog="echo >cleaned")
    job = cluster.submit(wrap="touch ran")
    cluster.wait_for_file("began")
    cluster.run("scancel", "--full", "--signal=TERM", job)
    cluster.run("scancel", job)
    cluster.crash_and_restart("agent")
    assert cluster.squeue(job) == "COMPLETING"
    cluster.run("scontrol", "ping")
    cluster.open_gate("prolog-go")
    assert cluster.wait_for_end(job) == "CANCELLED"
    assert (cluster.work / "cleaned").exists()
    assert not (cluster.work / "ran").exists()
    assert node(cluster) == "idle|none"


def test_a_step_waits_for_its_nodes_prolog(hooked):
    cluster = hooked(prolog="[ $SLURMD_NODENAME = n1 ] || { GATE; }; echo ready >$SLURMD_NODENAME")
    job = cluster.submit("-N2", wrap="srun -N1 -n1 -w n2 cat n2")
    cluster.wait_until(lambda: f"{job}.0" in cluster.out("squeue", "-hs"), "the step")
    cluster.open_gate("prolog-go")
    assert cluster.output(job) == "ready\n"


def test_an_interactive_job_is_told_of_a_failed_prolog(hooked):
    cluster = hooked(prolog="echo no scratch; exit 1")
    assert "no scratch" in cluster.refused("srun", "touch", "ran")
    assert cluster.wait_for_end("1") == "NODE_FAIL"
    assert not (cluster.work / "ran").exists()
    # As when the job ends before its own srun has asked for the step.
    assert "no scratch" in cluster.refused("srun", "--jobid=1", "true")


def test_a_node_is_held_until_its_epilog_ends_and_drained_if_that_fails(hooked):
    cluster = hooked(epilog='[ $SLURMD_NODENAME = n1 ] || { GATE; exit 3; }')
    job = cluster.submit("-N2", wrap="true")
    wait_for_node(cluster, "idle|none")
    assert cluster.squeue(job) == "COMPLETING"
    assert not node(cluster, "n2").startswith("idle")
    cluster.open_gate("epilog-go")
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert node(cluster, "n2") == f"drained|the epilog failed with status 3 (job {job})"


def test_a_hook_that_hangs_is_killed_with_its_children(hooked):
    cluster = hooked(timeout="5s", prolog="sleep 600 & echo $! >child; yes waiting | head; wait")
    job = cluster.submit("-w", "n1", wrap="true")
    child = int(cluster.wait_for_file("child"))
    wait_for_node(cluster, f"drained|the prolog did not finish in 5 s: waiting (job {job})")
    cluster.wait_until(lambda: not is_alive(child), "the hook's child to die")


@pytest.mark.parametrize("flaw", ["file", "folder", "owner", "link", "chain"])
def test_a_hook_that_others_could_change_is_not_run(hooked, users, flaw):
    cluster = hooked(prolog="touch ran")
    hook = cluster.work / "prolog"
    if flaw == "file":
        hook.chmod(0o775)
    elif flaw == "folder":
        cluster.work.chmod(0o777)
    elif flaw == "owner":
        os.chown(hook, users[0].uid, -1)
    elif flaw == "chain":
        middle = cluster.work / "middle"
        middle.mkdir()
        os.chown(middle, users[0].uid, -1)
        (middle / "link").symlink_to(hook.rename(cluster.work / "real"))
        hook.symlink_to("middle/link")
    else:
        real = hook.rename(cluster.work / "real")
        real.chmod(0o757)
        hook.symlink_to(real)
    cluster.submit("-w", "n1", wrap="true")
    cluster.wait_until(lambda: "not run, since" in node(cluster), lambda: node(cluster))
    assert not (cluster.work / "ran").exists()


def test_no_job_starts_before_the_first_health_check_has_passed(hooked):
    cluster = hooked(health_check="GATE")
    job = cluster.submit(wrap="true")
    assert cluster.squeue(job) == "PENDING"
    assert "first check has not finished" in cluster.out("scontrol", "show", "node", "n1")
    cluster.open_gate("health_check-go")
    assert cluster.wait_for_end(job) == "COMPLETED"


def test_a_health_check_lifts_its_own_drain_and_no_other(hooked):
    cluster = hooked(health_check="! cat sick 2>/dev/null")
    (cluster.work / "sick").write_text("\ndisk \033[31mfull\nand more\n")
    wait_for_node(cluster, "drained|the health check failed: disk ?[31mfull")
    cluster.run("scontrol", "update", "nodename=n2", "state=drain", "reason=repair")
    cluster.crash_and_restart("controller")
    assert node(cluster).startswith("drained|the health check failed")
    job = cluster.submit(wrap="true")
    assert cluster.squeue(job) == "PENDING"
    (cluster.work / "sick").unlink()
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert node(cluster, "n2") == "drained|repair"


def test_resuming_a_sick_node_checks_it_again(hooked):
    cluster = hooked(period="1h", health_check="test -e mended")
    wait_for_node(cluster, "drained|the health check failed with status 1")
    (cluster.work / "mended").touch()
    cluster.run("scontrol", "update", "nodename=n1", "state=resume")
    wait_for_node(cluster, "idle|none")
