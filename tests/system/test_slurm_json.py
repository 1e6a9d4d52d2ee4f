"""--json. The conformance cases compare the main keys with a real Slurm's."""

import json


def parsed(cluster, *argv):
    return json.loads(cluster.out(*argv, "--json"))


def test_any_name_comes_back_as_it_was(cluster):
    names = ['a "b" \\ \n\x1b\x9b é 😀', "(null)"]
    jobs = [cluster.submit("-H", "-J", name, wrap="true") for name in names]
    for command in (["squeue"], ["sacct", "-j1,2"], ["scontrol", "show", "job"]):
        text = cluster.out(*command, "--json")
        assert text.isascii() and "\x1b" not in text
        assert [job["name"] for job in json.loads(text)["jobs"]] == names
    assert [job["job_id"] for job in parsed(cluster, "squeue", "-j", jobs[1])["jobs"]] == [2]
    assert "only version" in cluster.refused("squeue", "--json=v0.0.41")


def test_history_nests_steps_with_their_ends(cluster):
    job = cluster.submit("-N2", "--mem=1G", wrap="srun true; srun -n1 sh -c 'kill $$'; exit 3")
    cluster.wait_for_end(job)
    [shown] = parsed(cluster, "sacct", "-j", job)["jobs"]
    assert shown["exit_code"] == {"status": "ERROR", "return_code": 3}
    assert {"type": "mem", "name": None, "id": 2, "count": 2048} in shown["tres"]["allocated"]
    batch, first, second = shown["steps"]
    assert [step["step"]["id"] for step in (batch, first, second)] == ["batch", 0, 1]
    assert first["nodes"]["list"] == ["n1", "n2"]
    assert second["exit_code"]["signal"]["signal_id"] == 15
    assert parsed(cluster, "sacct", "-X")["jobs"][0]["steps"] == []
    assert len(parsed(cluster, "sacct", "-j", f"{job}.1")["jobs"][0]["steps"]) == 1


def test_nodes_have_their_flags_and_can_be_chosen(cluster):
    cluster.run("scontrol", "update", "nodename=n2", "state=drain", "reason=fan")
    for argv in (["sinfo", "-tdrain"], ["scontrol", "show", "node", "n2"]):
        [node] = parsed(cluster, *argv)["nodes"]
        assert (node["state"], node["state_flags"], node["reason"]) == ("idle", ["DRAIN"], "fan")
    assert parsed(cluster, "sinfo", "-pnone")["nodes"] == []


def test_every_other_listing_is_json_too(cluster):
    running = cluster.submit("-N2", "--exclusive", wrap="srun sh -c 'echo >up; sleep 999'")
    cluster.wait_for_file("up")
    waiting = cluster.submit(wrap="true")
    assert parsed(cluster, "scontrol", "show", "part")["partitions"][0]["Nodes"] == "n[1-2]"
    assert parsed(cluster, "scontrol", "show", "res")["reservations"] == []
    assert parsed(cluster, "sprio", "-o%i")["rows"] == [{"JOBID": str(waiting)}]
    assert parsed(cluster, "sstat", "-oJobID", running)["rows"] == [{"JobID": f"{running}.0"}]
    assert {"STEPID": f"{running}.0"} in parsed(cluster, "squeue", "-s", "-o%i")["rows"]
    assert parsed(cluster, "sdiag")["statistics"]["jobs_submitted"] == 2
    for argv in (["sshare"], ["sacctmgr", "list", "tres"], ["sreport", "cluster", "utilization"]):
        assert parsed(cluster, *argv)["rows"]
    assert "has no --json" in cluster.refused("scontrol", "--json", "show", "config")
    cluster.run("scancel", running, waiting)
