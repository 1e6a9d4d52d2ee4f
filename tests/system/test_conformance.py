"""Each case in tests/conformance, on a cluster of its own."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from harness import REPOSITORY, TWO_NODES

RUNNER = REPOSITORY / "tests/conformance/run-cases"
SITES = {"sge": RUNNER.parent / "sge/site.yaml"}


def parameters():
    runner = runpy.run_path(str(RUNNER))
    for dialect, folder in runner["FOLDERS"].items():
        for path in sorted(folder.glob("*.cases")):
            for case in runner["load"](path):
                yield pytest.param(dialect, case.name, id=f"{dialect}/{case.name}")


@pytest.mark.parametrize(("dialect", "name"), parameters())
def test_case(make_cluster, dialect, name):
    cluster = make_cluster(SITES.get(dialect, TWO_NODES))
    # A real Slurm or Grid Engine may be installed too.
    found = cluster.out("sh", "-c", "for name in sbatch qsub qstat qrsh; do command -v $name; done")
    assert {Path(line).parent for line in found.splitlines()} == {cluster.bin}
    done = cluster.run(
        sys.executable, RUNNER, dialect, "-k", f"^{re.escape(name)}( |$)",
        env={"TMPDIR": cluster.work}, check=False, timeout=180,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith("\n1 passed, 0 failed\n")
