"""scontrol."""

import re
from pathlib import Path

import pytest


def show(cluster, *words):
    return dict(re.findall(r"(\S+?)=(\S*)", cluster.out("scontrol", "show", *words)))


def test_host_lists_need_no_cluster(make_cluster):
    cluster = make_cluster(start=False)
    variables = {"SLURM_JOB_NODELIST": "g[09-10]"}
    assert cluster.out("scontrol", "show", "hostnames", env=variables) == "g09\ng10"
    hosts = cluster.work / "hosts"
    hosts.write_bytes(b"\xef\xbb\xbfc3\r\nc1\r\nc2")
    assert cluster.out("scontrol", "show", "hostlist", hosts) == "c[3,1-2]"
    assert cluster.out("scontrol", "SHO", "hostlistsorted", hosts) == "c[1-3]"


def test_commands_from_standard_input(make_cluster):
    lines = "\ufeffshow hostlist 'a1 a2'\r\n\n# note\n!!\nquit\nshow hostlist b\n"
    assert make_cluster(start=False).out("scontrol", input=lines.encode(), text=False) == (
        b"a[1-2]\na[1-2]"
    )


def test_ping(make_cluster):
    cluster = make_cluster(start=False)
    done = cluster.run("scontrol", "ping", check=False)
    assert (done.returncode, done.stdout.split()[-1]) == (1, "DOWN")
    cluster.up()
    assert re.fullmatch(r"Slurmctld\(primary\) at \S+ is UP", cluster.out("scontrol", "ping"))


def test_update_and_show_a_job(cluster):
    job = cluster.submit("-H", "-t", "60", wrap="true")
    edits = ["JobName=new", "timel=+5", "MinMemoryNode=2G", "NumNodes=1-2", "StdOut=o-%j"]
    cluster.run("scontrol", "update", f"job={job}", *edits)
    cluster.run("scontrol", "update", "JobName=new", "Comment=by-name")
    expected = {
        "JobName": "new",
        "Reason": "JobHeldUser",
        "TimeLimit": "01:05:00",
        "MinMemoryNode": "2G",
        "NumNodes": "1-2",
        "Comment": "by-name",
        "StdOut": f"{cluster.work}/o-{job}",
    }
    assert show(cluster, f"job={job}").items() >= expected.items()
    assert cluster.run("scontrol", "show", "jobid", "-o", job).stdout.count("\n") == 1


def test_a_launch_failure_is_explained(cluster):
    (cluster.work / "file").touch()
    job = cluster.submit("-o", "file/out", wrap="true")
    cluster.wait_for_end(job)
    assert re.search(r"\n   Explanation=.*/file", cluster.out("scontrol", "show", "job", job))


def test_hold_and_release_by_id_and_name(cluster):
    one, two = (cluster.submit("-b", "now+1hour", "-J", name, wrap="true") for name in "ab")
    cluster.run("scontrol", "uhold", one, "name=b")
    assert [cluster.squeue(job, "%r") for job in (one, two)] == ["JobHeldUser"] * 2
    errors = cluster.refused("scontrol", "release", f"999,{one}")
    assert errors.startswith("Invalid job id specified for job 999\n")
    assert [cluster.squeue(job, "%r") for job in (one, two)] == ["BeginTime", "JobHeldUser"]


def test_suspend_resume_and_requeue(cluster):
    job = cluster.submit(wrap=cluster.gate())
    cluster.wait_for_state(job, "RUNNING")
    for command, state in ("suspend", "SUSPENDED"), ("resume", "RUNNING"), ("requeueh", "PENDING"):
        cluster.run("scontrol", command, job)
        cluster.wait_for_state(job, state)
    assert show(cluster, "job", job).items() >= {"Restarts": "1", "Priority": "0"}.items()


def test_requeue_inside_a_job_outlives_sigterm(cluster):
    job = cluster.submit(wrap=cluster.gate())
    cluster.wait_for_state(job, "RUNNING")
    with cluster.stalled("controller"):
        command = cluster.start("scontrol", "requeuehold", job, env={"SLURM_JOB_ID": job})
        descriptors = Path(f"/proc/{command.pid}/fd")
        cluster.wait_until(lambda: any(path.is_socket() for path in descriptors.iterdir()))
        command.terminate()
    assert command.wait() == 0
    cluster.wait_for_state(job, "PENDING")


def test_nodes_and_partitions(cluster):
    cluster.run("scontrol", "update", "node=n1", "state=drain", "reason=fan")
    expected = {"State": "IDLE+DRAIN", "Reason": "fan", "Partitions": "main", "CPUTot": "16"}
    assert show(cluster, "node", "n1").items() >= expected.items()
    cluster.run("scontrol", "update", "NodeName=n1", "State=RESUME")
    assert show(cluster, "node", "n1")["State"] == "IDLE"
    assert show(cluster, "part", "main")["TRES"] == "cpu=32,mem=125G,node=2,billing=32"
    done = cluster.run("scontrol", "show", "node", "n9", check=False)
    assert (done.returncode, done.stdout) == (1, "Node n9 not found\n")


def test_write_batch_script(cluster):
    script = cluster.script("s", "echo hi")
    job = cluster.submit("-H", script)
    assert cluster.run("scontrol", "write", "batch_script", job, "-").stdout == script.read_text()
    cluster.run("scontrol", "write", "batch_script", job)
    assert (cluster.work / f"slurm-{job}.sh").read_text() == script.read_text()


def test_a_script_cannot_steer_the_terminal_of_its_reader(cluster, terminal):
    job = cluster.submit("-H", cluster.script("s", "\techo \x1b[2Jhi\necho end"))
    for command in ("scontrol", "write", "batch_script", job, "-"), ("sacct", "-Bj", job):
        assert "\techo \x1b[2Jhi\n" in cluster.out(*command)
        assert terminal.start(cluster, *command).wait(60) == 0
        assert terminal.expect("echo end").endswith("\techo ?[2Jhi\r\n")


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("frobnicate", "invalid keyword: frobnicate"),
        ("hold", "too few arguments"),
        ("hold ,", "Invalid job id specified"),
        ("reboot n1 n2", "unexpected argument 'n2'"),
        ("update PartitionName=main State=DOWN", "site file"),
        ("update NodeName=n1 Weight=2", "site file"),
        ("update NodeName=n1 State=DRAIN", "must specify a reason"),
        ("update JobId= Comment=x", "Invalid job id specified"),
        ("update JobId=1", "No changes specified"),
        ("update JobId=1 Reboot=1", "not supported: Reboot=1"),
    ],
)
def test_refusals(make_cluster, arguments, words):
    assert words in make_cluster(start=False).refused("scontrol", *arguments.split())
