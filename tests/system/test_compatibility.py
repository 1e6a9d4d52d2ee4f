"""docs/compatibility.md, and the tables that it is made from."""

import subprocess

from harness import REPOSITORY


def test_the_page_is_up_to_date(programs, tmp_path):
    fresh = tmp_path / "page.md"
    subprocess.run([REPOSITORY / "scripts/compatibility", "--bin", programs, "--output", fresh],
                   check=True)
    kept = REPOSITORY / "docs/compatibility.md"
    assert kept.read_text("utf-8") == fresh.read_text("utf-8"), "run scripts/compatibility"
