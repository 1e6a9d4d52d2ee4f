"""bench/ratios turns figures into the right ratios and verdicts."""

import json
import re
import subprocess
import sys

import pytest

from harness import REPOSITORY


def judge(folder, row, metric, drover, slurm):
    for name, value in (("drover", drover), ("slurm", slurm)):
        if value:
            results = {"harness_floor": {"p50_ms": 1}, row: {metric: value}}
            (folder / f"{name}-jobs.json").write_text(json.dumps({"results": results}))
    command = [sys.executable, REPOSITORY / "bench/ratios", "--spawns-per-s=1000", folder]
    done = subprocess.run(command, text=True, stdout=subprocess.PIPE)
    return [re.split(r"  +", line) for line in done.stdout.splitlines()], done.returncode


@pytest.mark.parametrize("row, metric, drover, slurm, cells", [
    ("submit.x1", "p50_ms", 2, 6, ["3.00x", "2.5x", "-", "met"]),
    ("submit.x1", "p50_ms", 6, 2, ["0.33x", "2.5x", "-", "MISSED"]),
    ("submit.x8", "per_s", 900, 300, ["3.00x", "3x", "-", "met"]),
    ("array", "per_s", 500, 50, ["10.00x", "20x", "50%", "MISSED"]),
    ("separate", "per_s", 350, 50, ["7.00x", "12x", "70%", "met, by the host's limit"]),
    ("preemption", "p50_ms", 5, 600, ["120.00x", "10x", "-", "met"]),
    ("turnaround", "p50_ms", 5, None, ["-", "50x", "-", "-"]),
    ("deep.100.fill", "controller_rss_mib", 10, 40, ["4.00x", "3x", "-", "met"]),
])
def test_verdict(tmp_path, row, metric, drover, slurm, cells):
    lines, status = judge(tmp_path, row, metric, drover, slurm)
    assert lines[1][3:] == cells
    assert status == (cells[-1] == "MISSED")


@pytest.mark.parametrize("rate, verdict", [(490, "MISSED"), (510, "met")])
def test_an_array_must_also_reach_half_of_bare_spawning(tmp_path, rate, verdict):
    lines, status = judge(tmp_path, "array", "per_s", rate, 10)
    assert [line[-1] for line in lines[1:3]] == ["met", verdict]
    assert status == (verdict == "MISSED")
