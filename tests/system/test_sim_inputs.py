"""The logs that `drover sim` reads."""

import csv
import gzip
import io
import os
import pty
import select
import subprocess

import pytest

from harness import wait_until
from replaying import FIVE, Job, Simulator, simulator, swf  # noqa: F401

FORMS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "tabs and blank lines": lambda text: text.replace(" ", "\t").replace("\n", " \n\n"),
    "no last newline": str.rstrip,
    "out of order": lambda text: "".join(reversed(text.splitlines(True))),
}


@pytest.mark.parametrize("form", FORMS)
def test_swf_however_it_was_saved(sim, form):
    assert sim.schedule(FORMS[form](swf(FIVE))) == sim.schedule(swf(FIVE))


def test_swf_records_are_filtered_as_the_literature_does(sim):
    log = swf([Job(1, 0, 99, 2, 10), Job(2, 0, 5, 0, 10), Job(3, 0, 5, 9, 10), Job(4, 0, 0, 1, 10),
               Job(5, 0, -1, 1, 10), Job(6, 0, 5, 1, -1), Job(7, -1, 5, 1, 10),
               Job(8, 10**12, 5, 1, 10)])
    log += "9 0 -1 5 3 -1 -1 -1 10 -1 0 1 1 -1 -1 -1 -1 -1\n"
    log += "10 0 -1 5 9 -1 -1 1 10 -1 0 1 1 -1 -1 -1 -1 -1\n"
    assert sim.schedule(log) == {"1": (0, 0, 10, 2), "9": (0, 0, 5, 3)}
    assert sim.skipped(log) == {
        "no number of processors": 1, "more processors than the header's MaxProcs": 2,
        "no run time": 2, "no requested time": 1, "no submit time": 1,
        "a time of over a century": 1}
    assert "no run time 2 line 5" in " ".join(sim.text(log).split())


HEADER = "JobID|Submit|Elapsed|Timelimit|NCPUS|State\n"
BAD_LOGS = {
    "trace:1: the file is empty": "",
    "the log has no jobs": "; MaxProcs: 8\n",
    "trace:1: 'hello' begins neither": "hello\n",
    "trace:7: the line has 3 fields": swf(FIVE) + "6 7 8\n",
    "trace:4: field 4, '2o0', is not a number": swf(FIVE).replace("200", "2o0"),
    "trace:1: MaxProcs: ": swf(FIVE, "1,024"),
    "NUL byte": swf(FIVE).encode("utf-16"),
    "cut short": gzip.compress(swf(FIVE).encode())[:-12],
    "trace:2: the line is longer than the limit": gzip.compress(b";\n" + b"1" * 3000000),
    "no column Submit; make the log with: sacct": "JobID|JobName|AllocCPUS|State\n",
    "trace:2: Submit: '01/02/2027' is neither": HEADER + "1|01/02/2027|01:00|02:00|1|FAILED",
    "trace:2: NCPUS: '1.024' is not a count": HEADER + "1|1800000000|01:00|02:00|1.024|FAILED",
}


@pytest.mark.parametrize("message", BAD_LOGS)
def test_a_bad_log_is_refused_with_its_line(sim, message):
    assert message in sim.refused(BAD_LOGS[message])


# In the forms that Slurm 22.05 prints. T is 1800000000.
SACCT = """\
State|JobName|JobID|User|Account|Submit|Eligible|Start|End|Elapsed|Timelimit|NCPUS|AllocTRES
COMPLETED|a|b|1|ann|bio|T:00|T:00|T:01|T:11|00:00:10|UNLIMITED|2|cpu=2,gres/gpu=1,mem=1.50G,node=1
COMPLETED|batch|1.batch||bio|T:01|T:01|T:01|T:11|00:00:10||2|cpu=2,mem=1.50G,node=1
CANCELLED by 0|c|2_7|bob|geo|T:00|T:05|T:20|T:50|00:00:30|1-00:00:00|1|cpu=1,mem=1G,node=1
FAILED|d|3|bob|geo|T:06|T:06|T:06|T:06|00:00:00|00:05:00|1|billing=1,cpu=1,mem=100M,node=1
CANCELLED by 0|e|4|bob|geo|T:07|T:07|None|T:09|00:00:00|Partition_Limit|1|
CANCELLED by 0|f|5|bob|geo|T:07|T:07|T:09|T:09|00:00:00|Partition_Limit|1|
RUNNING|g|6|bob|geo|T:08|T:08|T:08|Unknown|00:00:40|00:05:00|1|cpu=1,mem=100M,node=1
PENDING|h|7_[1-9%2]|bob|geo|T:08|Unknown|Unknown|Unknown|00:00:00|00:05:00|1|
""".replace("|T:", "|2027-01-15T08:00:")
T = 1800000000
UTC = {"env": {"TZ": "UTC"}}


def test_sacct_output(sim):
    expected = {"1": (T, T, T + 10, 2), "2_7": (T + 5, T + 5, T + 35, 1),
                "3": (T + 6, T + 6, T + 7, 1)}
    assert sim.schedule(SACCT, "--cpus", "8", **UTC) == expected
    assert sim.schedule(SACCT.replace("\n", "|\r\n"), "--cpus", "8", **UTC) == expected
    assert sim.schedule(SACCT, "--cpus", "8", env={"TZ": "UTC-1"})["1"][0] == T - 3600
    assert sim.skipped(SACCT + SACCT + "COMPLETED|cut", "--cpus", "8") == {
        "a step of a job": 2, "ended without starting": 4, "not finished": 4,
        "listed more than once": 3, "fewer fields than the header has": 1}


@pytest.mark.parametrize("delimiter", ["\t", ";", ",", "|"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_sacct_output_saved_by_a_spreadsheet(sim, delimiter, quoting):
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter, quoting=quoting).writerows(
        line.split("|") for line in SACCT.replace("a|b", 'a,"b";').splitlines())
    assert sim.figures(saved.getvalue(), "--cpus", "8") == sim.figures(SACCT, "--cpus", "8")


def test_sacct_output_with_other_columns(sim):
    log = f"reqcpus|TimelimitRaw|End|Start|Submit|JobIDRaw\n1.50K|1|{T + 99}|{T + 9}|{T}|12\n"
    assert sim.schedule(log, "--cpus", "2000") == {"12": (T, T, T + 60, 1536)}


def test_on_a_site_jobs_ask_for_their_memory_and_gpus(sim):
    node = "nodes: [{names: n1, cpus: 8, memory: 2G%s}]"
    with_gpu = sim.schedule(SACCT, "--site", sim.file("s.yaml", node % ", gpus: {v100: 1}"), **UTC)
    assert with_gpu["2_7"][1] == T + 10
    assert list(sim.schedule(SACCT, "--site", sim.file("s.yaml", node % ""))) == ["2_7", "3"]


def test_a_clusters_own_history_and_its_sacct_agree(cluster):
    ran = [cluster.submit("-n", cpus, "-t", "5", wrap="true") for cpus in (1, 20)]
    cluster.run("scancel", cluster.submit("--hold", wrap="true"))
    cluster.submit("--hold", wrap="true")
    for job in ran:
        cluster.wait_for_end(job)
    sim = Simulator(cluster)
    own = sim.schedule(cluster.dir)
    assert {job: row[3] for job, row in own.items()} == {str(ran[0]): 1, str(ran[1]): 20}
    assert sim.figures(cluster.dir)["cpus"] == 32
    assert sim.skipped(cluster.dir / "store") == {"ended without starting": 1, "not finished": 1}

    log = cluster.out("sacct", "-aXP", "-o", "JobID,User,Group,Account,Partition,QOS,Submit,"
                      "Eligible,Start,End,Elapsed,Timelimit,State,AllocTRES")
    listed = sim.schedule(log, "--site", cluster.site)
    assert {job: (row[0], row[3]) for job, row in listed.items()} == {
        job: (row[0], row[3]) for job, row in own.items()}
    assert sim.skipped(log, "--site", cluster.site) == {"ended without starting": 1}

    cluster.down()
    assert sim.schedule(cluster.dir / "store/drover.db") == own
    assert "cannot read a cluster's history" in sim.refused(cluster.work)


def test_a_long_run_shows_progress_on_a_terminal(sim):
    master, slave = pty.openpty()
    with os.fdopen(master, "rb", 0) as screen, os.fdopen(slave, "wb") as terminal:
        run = sim.cluster.start("drover", "sim", "--trace", "-", stdin=subprocess.PIPE,
                                stderr=terminal)

        def feed_until_shown():
            run.stdin.write(swf(FIVE[:1]) + f";{'-' * 300000}\n")
            run.stdin.flush()
            return select.select([screen], [], [], 0.1)[0]

        wait_until(feed_until_shown, "progress")
        assert b"Reading: " in screen.read(100)
        assert "Reading" not in run.communicate()[0] and run.returncode == 0
