"""Real workflow tools, unmodified, finish work on Drover. scripts/test-clients runs these."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import REPOSITORY

HERE = Path(__file__).parent
PATIENCE_S = 300
SUM_OF_SQUARES = sum(n * n for n in range(1, 101))
DIALECTS = ("slurm", "torque", "pbspro", "sge")
# batchtools's Torque template asks for the queue `short`.
SITE = (REPOSITORY / "tests/conformance/sge/site.yaml").read_text().replace(
    "partitions:\n", "partitions:\n  - {name: short, nodes: 'n[1-2]'}\n")
WATCHED = ("sbatch", "squeue", "sacct", "sacctmgr", "sinfo", "scancel", "scontrol",
           "qsub", "qstat", "qdel", "qselect", "qacct")
WATCHER = """#!/bin/sh
trap : TERM
echo "${{0##*/}}" >>{notes}/calls
{programs}/"${{0##*/}}" "$@"
status=$?
[ $status = 0 ] || echo "${{0##*/}} $*: exit $status" >>{notes}/failures
exit $status
"""


class Site:
    """A cluster whose commands note their calls, since tools hide those that fail."""

    def __init__(self, cluster):
        self.cluster, self.work = cluster, cluster.work
        self.notes = cluster.root / "watched"
        self.notes.mkdir()
        (self.notes / "failures").touch()
        for name in WATCHED:
            (self.notes / name).write_text(WATCHER.format(notes=self.notes, programs=cluster.bin))
            (self.notes / name).chmod(0o755)
        self.env = {"PATH": f"{self.notes}:{cluster.env['PATH']}", "HOME": self.work,
                    "LC_ALL": "C.UTF-8", "USER": cluster.out("id", "-un")}
        # A real Slurm or Grid Engine may be installed too.
        assert cluster.out("sh", "-c", "command -v srun", env=self.env) == str(cluster.bin / "srun")

    def run(self, *argv, check=True):
        done = self.cluster.run(*argv, env=self.env, timeout=PATIENCE_S, check=check)
        print(done.stdout, done.stderr)
        assert (self.notes / "failures").read_text() == ""
        return done

    def python(self, program, argument):
        python = Path(os.environ["CLIENTS_PYTHON"])
        self.env["PATH"] += f":{python.parent}"  # for Parsl's helpers
        done = self.run(python, HERE / program, argument)
        return json.loads(done.stdout.splitlines()[-1])

    def snakemake(self, *arguments, **options):
        shutil.copy(HERE / "Snakefile", self.work)
        # These are its two ways to poll once a second. A faster rate becomes twice a minute.
        self.env["CI"] = "true"
        return self.run("snakemake", "--jobs=4", "--scheduler=greedy",
                        "--max-status-checks-per-second=1", *arguments, **options)

    def calls(self):
        return set((self.notes / "calls").read_text().split())

    def accounting(self, fields):
        """Those fields of every job, sorted, once all have ended."""
        self.cluster.wait_until(lambda: not self.cluster.out("squeue", "-h"), "an empty queue")
        return sorted(self.cluster.out("sacct", "-nPX", "-o", fields).splitlines())


@pytest.fixture
def dialect():
    return "slurm"


@pytest.fixture
def site(make_cluster, dialect):
    return Site(make_cluster(SITE if dialect == "slurm" else f"{SITE}dialect: {dialect}\n"))


# Snakemake

def assert_squares_added(site):
    assert (site.work / "total.txt").read_text() == f"{SUM_OF_SQUARES}\n"
    assert [path.read_text().split()[1] for path in site.work.glob("part*.txt")] == ["2"] * 4


def test_snakemake_runs_threaded_and_parallel_rules(site):
    site.snakemake("total", "ranks", "--slurm")
    assert_squares_added(site)
    ranks = sorted(line.split() for line in (site.work / "ranks.txt").read_text().splitlines())
    assert [rank for rank, _ in ranks] == ["0", "1", "2", "3"]
    assert {node for _, node in ranks} == {"n1", "n2"}
    assert site.accounting("State,AllocCPUS") == [f"COMPLETED|{n}" for n in (1, 2, 2, 2, 2, 4)]
    assert site.calls() == {"sbatch", "sacct", "sinfo"}


def test_snakemake_reports_a_failing_rule(site):
    done = site.snakemake("broken", "part0.txt", "--slurm", "--keep-going", check=False)
    assert done.returncode == 1
    assert "SLURM status is: 'FAILED'" in done.stderr
    [log] = site.work.glob(".snakemake/slurm_logs/rule_broken/*.log")
    assert "the input is unusable" in log.read_text()
    assert (site.work / "part0.txt").exists()
    assert site.accounting("State") == ["COMPLETED", "FAILED"]


@pytest.mark.parametrize(("dialect", "qsub"), [
    ("torque", "qsub -l nodes=1:ppn={threads},mem={resources.mem_mb}mb"),
    ("pbspro", "qsub -l select=1:ncpus={threads}:mem={resources.mem_mb}mb"),
    ("sge", "qsub -terse -cwd -pe smp {threads} -l h_vmem={resources.mem_mb}M"),
], ids=DIALECTS[1:])
def test_snakemake_submits_through_qsub(site, qsub):
    done = site.snakemake("total", "broken", "--keep-going", f"--cluster={qsub}", check=False)
    assert done.returncode == 1
    assert set(re.findall(r"Error in rule (\w+)", done.stderr)) == {"broken"}
    assert_squares_added(site)
    [log] = site.work.glob("snakejob.broken.*.sh.e*")
    assert "the input is unusable" in log.read_text()
    assert site.accounting("State") == ["COMPLETED"] * 5 + ["FAILED"]


# submitit

def test_submitit_maps_over_an_array(site):
    outcome = site.python("use_submitit.py", "array")
    assert outcome["results"] == [n ** 3 for n in range(8)]
    assert site.accounting("JobID,State") == [f"{task}|COMPLETED" for task in outcome["ids"]]


def test_submitit_spans_nodes(site):
    assert site.python("use_submitit.py", "nodes") == {
        "results": [[0, 0, "n1", 4], [1, 1, "n1", 4], [2, 0, "n2", 4], [3, 1, "n2", 4]],
        "state": "COMPLETED",
    }


def test_submitit_passes_on_an_exception(site):
    outcome = site.python("use_submitit.py", "failure")
    assert "ZeroDivisionError" in outcome["error"]
    assert outcome["state"] == "FAILED"


def test_submitit_cancels(site):
    assert site.python("use_submitit.py", "cancel")["state"].startswith("CANCELLED")


@pytest.mark.parametrize("cause", ["preemption", "time_limit"])
def test_submitit_checkpoints_and_requeues(site, cause):
    outcome = site.python("use_submitit.py", cause)
    assert outcome["result"] == [5050, [1, 51], "1"]
    assert re.findall(r"began at (\d+)", outcome["log"]) == ["1", "51"]
    assert site.accounting("JobID,State") == [f"{outcome['id']}|COMPLETED"]


# Parsl and dask-jobqueue, which start workers as jobs

@pytest.mark.parametrize("dialect", DIALECTS)
def test_parsl_runs_a_graph_of_tasks(site, dialect):
    outcome = site.python("use_parsl.py", dialect)
    assert outcome["total"] == SUM_OF_SQUARES
    assert outcome["seen"] == outcome["ids"]
    assert outcome["states"] == ["RUNNING"]
    assert len(site.accounting("JobID")) == 1
    slurm = {"sbatch", "sacct", "scancel"}
    assert site.calls() == (slurm if dialect == "slurm" else {"qsub", "qstat", "qdel"})


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dask_computes_on_two_workers(site, dialect):
    outcome = site.python("use_dask.py", dialect)
    assert outcome["total"] == SUM_OF_SQUARES
    ids = sorted(outcome["ids"])
    assert sorted(seen.partition(".")[0] for seen in outcome["seen"]) == ids
    assert site.accounting("JobID,AllocCPUS") == [f"{job}|2" for job in ids]
    assert sum("Registered to" in log.read_text() for log in site.work.glob("logs/*")) == 2
    assert site.calls() == ({"sbatch", "scancel"} if dialect == "slurm" else {"qsub", "qdel"})


# batchtools

@pytest.mark.parametrize(("dialect", "template", "calls"), [
    ("slurm", "slurm-simple", {"sbatch", "squeue", "scancel"}),
    ("torque", "torque-lido", {"qsub", "qselect", "qdel"}),
    ("sge", "sge-simple", {"qsub", "qstat", "qdel"}),
], ids=("slurm", "torque", "sge"))
def test_batchtools_runs_lists_and_kills_jobs(site, dialect, template, calls):
    packaged = site.run("Rscript", "-e", f"cat(batchtools::findTemplateFile('{template}'))").stdout
    # One site wrote the Torque template, which makes and removes folders in that site's /scratch.
    copy = site.work / "job.tmpl"
    copy.write_text(Path(packaged).read_text().replace("/scratch/", f"{site.work}/"))
    done = site.run("Rscript", HERE / "use_batchtools.R", dialect, copy)
    assert re.findall(r"(?m)^outcome (.*) $", done.stdout) == [
        "results 1 4 9 16", "errors 5", "log working on 2", "killed TRUE"]
    states = [state.split()[0] for state in site.accounting("State")]
    assert states == ["CANCELLED"] + ["COMPLETED"] * (3 if dialect == "sge" else 5)
    assert site.calls() == calls
