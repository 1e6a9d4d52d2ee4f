"""docs/compatibility.md, and the tables that it is made from."""

import re
import subprocess

import pytest

from harness import REPOSITORY


def test_the_page_is_up_to_date(programs, tmp_path):
    fresh = tmp_path / "page.md"
    subprocess.run([REPOSITORY / "scripts/compatibility", "--bin", programs, "--output", fresh],
                   check=True)
    kept = REPOSITORY / "docs/compatibility.md"
    assert kept.read_text("utf-8") == fresh.read_text("utf-8"), "run scripts/compatibility"


def test_no_option_or_field_of_the_manuals_is_unknown(programs):
    done = subprocess.run([REPOSITORY / "scripts/compare-manuals", "--bin", programs],
                          capture_output=True, text=True)
    if "install slurm-client" in done.stderr:
        pytest.skip("Slurm's manuals are not installed")
    counts = re.findall(r"(\d+) names read", done.stdout)
    assert len(counts) == 8 and min(map(int, counts)) > 40, done.stderr
    assert re.findall(r".* lacks the (?:option|field|command) .*", done.stdout) == []
