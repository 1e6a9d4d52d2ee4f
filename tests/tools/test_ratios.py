"""bench/ratios turns figures into the right ratios and verdicts."""

import json
import re
import subprocess
import sys

import pytest

from harness import REPOSITORY


@pytest.mark.parametrize("row, metric, drover, slurm, cells", [
    ("submit.x1", "p50_ms", 2, 6, ["3.00x", "2.5x", "-", "met"]),
    ("submit.x1", "p50_ms", 6, 2, ["0.33x", "2.5x", "-", "MISSED"]),
    ("submit.x8", "per_s", 900, 300, ["3.00x", "3x", "-", "met"]),
    ("array", "per_s", 500, 50, ["10.00x", "20x", "50%", "MISSED"]),
    ("separate", "per_s", 350, 50, ["7.00x", "12x", "70%", "met, by the host's limit"]),
    ("turnaround", "p50_ms", 5, None, ["-", "50x", "-", "-"]),
    ("deep.100.fill", "controller_rss_mib", 10, 40, ["4.00x", "3x", "-", "met"]),
])
def test_verdict(tmp_path, row, metric, drover, slurm, cells):
    files = []
    for name, value in (("drover", drover), ("slurm", slurm)):
        if value:
            results = {"harness_floor": {"p50_ms": 1}, row: {metric: value}}
            files.append(tmp_path / name)
            files[-1].write_text(json.dumps({"cpus": 2, "scale": 1, "results": results}))
    printed = subprocess.check_output(
        [sys.executable, REPOSITORY / "bench/ratios", "--spawns-per-s=1000", *files], text=True
    )
    assert re.split(r"  +", printed.splitlines()[1])[3:] == cells
