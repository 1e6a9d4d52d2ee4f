"""drover submit, jobs, nodes, logs, cancel and top."""

import csv
import json
import signal
import subprocess

from harness import PATIENCE_S

SITE = """\
cluster: own
nodes:
  - {names: "n[1-10]", cpus: 2, memory: 2G, features: [fastio]}
  - {names: g1, cpus: 4, memory: 8G, gpus: {v100: 2}}
partitions:
  - {name: main, nodes: "n[1-10]", default: true}
  - {name: gpu, nodes: g1}
"""


def listed(cluster, *argv, **options):
    return json.loads(cluster.out("drover", *argv, "--json", **options))


def rows(text):
    return [line.split() for line in text.splitlines()]


def test_jobs_shows_each_state_with_nothing_cut_off(cluster):
    assert "No jobs" in cluster.out("drover", "jobs")
    name = "=a long name, " * 8 + "\x1b[2J"
    failed = cluster.submit("-J", name, wrap="exit 3")
    cluster.wait_for_end(failed)
    running = cluster.submit("-c2", "--mem=1G", "-t90", wrap=cluster.gate())
    held = cluster.submit("-H", "-a1-3", wrap="true")
    cluster.wait_for_state(running, "RUNNING")

    first, second, third = listed(cluster, "jobs")
    assert (first["name"], first["state"], first["exit_status"]) == (name, "failed", 3)
    assert (second["cpus"], second["memory_bytes"], second["time_limit_s"]) == (2, 2**30, 5400)
    assert (third["job"], third["note"], third["nodes"]) == (f"{held}_[1-3]", "held", None)
    table = cluster.out("drover", "jobs")
    assert name.replace("\x1b", "?") in table and "\x1b" not in table
    assert "exit status 3" in table and "1h30m" in table
    sheet = list(csv.DictReader(cluster.out("drover", "jobs", "--csv").splitlines()))
    assert sheet[0]["name"].startswith("'=a long name, ")

    assert [job["note"] for job in listed(cluster, "jobs", f"{held}_2")] == ["held"]
    assert len(listed(cluster, "jobs", "--since", "1d")) == 3
    assert "found no job 99" in cluster.refused("drover", "jobs", "99")
    assert "--since" in cluster.refused("drover", "jobs", "--since", "7")


def test_jobs_and_cancel_keep_to_ones_own(cluster, users):
    mine, theirs = (cluster.submit("-H", "-Jsame", wrap="true", user=user) for user in users)
    assert [job["job"] for job in listed(cluster, "jobs", user=users[0])] == [str(mine)]
    assert len(listed(cluster, "jobs", "--all", user=users[0])) == 2
    assert "nothing to cancel" in cluster.out("drover", "cancel", "--name", "same")
    assert cluster.refused("drover", "cancel", theirs, user=users[0])
    cluster.run("drover", "cancel", "--mine", user=users[0])
    assert [job["state"] for job in listed(cluster, "jobs", "-a")] == ["cancelled", "waiting"]


def test_cancel_takes_only_what_is_named(cluster):
    running = cluster.submit(wrap=cluster.gate())
    cluster.wait_for_state(running, "RUNNING")
    held = cluster.submit("-H", "-a1-3", wrap="true")
    for words in ((), ("",), ("--name", ""), ("--waiting",), (f"{running}.0",), ("99",)):
        assert cluster.refused("drover", "cancel", *words)
    cluster.run("drover", "cancel", f"{held}_2")
    assert [job["state"] for job in listed(cluster, "jobs", held)] == ["waiting", "cancelled"]
    cluster.run("drover", "cancel", "--mine", "--waiting")
    assert {job["state"] for job in listed(cluster, "jobs", held)} == {"cancelled"}
    assert cluster.squeue(running) == "RUNNING"


def test_cancel_and_restage_fail_when_no_cluster_answers(cluster):
    cluster.down()
    for command in ("cancel", "restage"):
        done = cluster.run("drover", command, "1", check=False)
        assert (done.returncode, done.stdout) == (1, "") and "no cluster" in done.stderr


def test_nodes_folds_those_that_are_alike(make_cluster):
    cluster = make_cluster(SITE)
    cluster.run("scontrol", "update", "nodename=n2", "state=drain", "reason=fan")
    job = cluster.submit("-pgpu", "-G1", "--mem=1G", wrap=cluster.gate())
    cluster.wait_for_state(job, "RUNNING")
    assert rows(cluster.out("drover", "nodes"))[1:] == [
        "g1 1 part used 4 1 8.0G 1.0G 2 1 v100 gpu - -".split(),
        "n[1,3-10] 9 idle 2 0 2.0G 0B 0 0 - main fastio -".split(),
        "n2 1 drained 2 0 2.0G 0B 0 0 - main fastio fan".split(),
    ]
    chosen = listed(cluster, "nodes", "-p", "main", "n[9-10]", "g1")
    assert [node["nodes"] for node in chosen] == ["n9", "n10"]
    assert "no node 'n11'" in cluster.refused("drover", "nodes", "n11")
    assert "no partition 'x'" in cluster.refused("drover", "nodes", "-px")


def test_logs_follows_a_job_from_before_its_start_to_its_end(cluster):
    (cluster.work / "out").write_text("an earlier job's\n")
    body = f"echo one; echo oops >&2; {cluster.gate()}; printf 'two\\nthree'"
    job = cluster.submit("-H", "-oout", "-eerr", wrap=body)
    assert "has not started" in cluster.refused("drover", "logs", job)
    logs = cluster.start("drover", "logs", "-f", job, stdout=subprocess.PIPE,
                         stderr=subprocess.PIPE)
    assert "waiting" in logs.stderr.readline()
    cluster.run("scontrol", "release", job)
    assert logs.stdout.readline() == "one\n"
    cluster.open_gate()
    assert (logs.stdout.read(), logs.stderr.read()) == ("two\nthree", "oops\n")
    assert logs.wait(PATIENCE_S) == 0
    for count, expected in ((0, ""), (2, "two\nthree"), (9, "one\ntwo\nthree")):
        assert cluster.run("drover", "logs", "-n", count, job).stdout == expected


def test_logs_says_why_there_is_none(cluster):
    array = cluster.submit("-a4-5", wrap="echo task $SLURM_ARRAY_TASK_ID")
    broken = cluster.submit("-o", "/proc/none/out", wrap="true")
    cluster.run("drover", "wait", array, broken, check=False)
    assert f"as in {array}_" in cluster.refused("drover", "logs", array)
    assert cluster.out("drover", "logs", f"{array}_5") == "task 5"
    assert "no output in /proc/none/out: " in cluster.refused("drover", "logs", broken)


def test_top_without_a_terminal_prints_once(cluster):
    cluster.submit("-H", "-a1-7", wrap="true")
    text = cluster.out("drover", "top")
    assert "Nodes  2 idle" in text and "0 running, 7 waiting" in text and "\x1b" not in text


def test_top_is_live_scrolls_and_gives_the_terminal_back(cluster, terminal):
    before = terminal.modes()
    terminal.resize(10, 60)
    top = terminal.start(cluster, "env", "TERM=xterm", "drover", "top", "--every", "1s")
    terminal.expect("No jobs")
    for number in range(4):
        cluster.submit("-H", f"-Jname{number}", wrap="true")
    terminal.expect("rows 1-2 of 4")
    terminal.type("\x1b[6~")
    terminal.expect("name3")
    terminal.expect("\x1b[60G>")
    terminal.type("\x1b[C" * 3)
    terminal.expect("held")
    top.send_signal(signal.SIGINT)
    terminal.expect("\x1b[?1049l")
    assert top.wait(PATIENCE_S) == 0 and terminal.modes() == before


def test_submit_runs_a_command_with_its_words_as_they_are(cluster):
    words = ["it's", "$HOME", "", "a b", "%s"]
    done = cluster.run("drover", "submit", "-f", "-c2", "-m1.5G", "-t90s", "printf", "<%s>", *words)
    assert done.stdout == "".join(f"<{word}>" for word in words)
    [job] = listed(cluster, "jobs")
    assert (job["name"], job["cpus"], job["memory_bytes"]) == ("printf", 2, 1536 * 2**20)
    assert job["time_limit_s"] in (90, 120)
    assert cluster.run("drover", "submit", "--wait", "true; exit 7", check=False).returncode == 7
    for argv, told in [(["job.shh"], "neither a script nor"), (["-t5", "true"], "--time"),
                       (["/tmp"], "neither a script nor"),
                       (["-m5", "true"], "--memory"), (["-pnone", "true"], "partition"),
                       ([], "expected SCRIPT")]:
        assert told in cluster.refused("drover", "submit", *argv)


def test_submit_gives_a_script_to_its_own_dialect(cluster):
    blocker = cluster.out("drover", "submit", "--id", cluster.script("first", "#SBATCH -H", "true"))
    for line in ("#SBATCH -n2", "#PBS -l procs=2 -h", "#$ -pe smp 2 -h"):
        script = cluster.script("s", line, "true")
        after = [] if "$" in line else ["--after", blocker]
        job = cluster.out("drover", "submit", "--id", "--name=given", "-t2h", *after, script)
        [shown] = listed(cluster, "jobs", job)
        assert (shown["name"], shown["cpus"], shown["time_limit_s"]) == ("given", 2, 7200)
        assert shown["state"] == "waiting"
    assert "cannot amend a Grid Engine script" in cluster.refused("drover", "submit", "-c2", script)
