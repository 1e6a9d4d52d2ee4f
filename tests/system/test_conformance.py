"""Each case in tests/conformance, on a cluster of its own."""

import re
import runpy
import sys

import pytest

from harness import REPOSITORY

RUNNER = REPOSITORY / "tests/conformance/run-cases"
LACKING = re.compile("#PBS")


def parameters():
    runner = runpy.run_path(str(RUNNER))
    for dialect, folder in runner["FOLDERS"].items():
        for path in sorted(folder.glob("*.cases")):
            for case in runner["load"](path):
                lacking = dialect == "slurm" and LACKING.search(case.body)
                skip = pytest.mark.skipif(bool(lacking), reason="sbatch does not read #PBS lines")
                yield pytest.param(dialect, case.name, id=f"{dialect}/{case.name}", marks=skip)


@pytest.mark.parametrize(("dialect", "name"), parameters())
def test_case(cluster, dialect, name):
    done = cluster.run(
        sys.executable, RUNNER, dialect, "-k", f"^{re.escape(name)}( |$)",
        env={"TMPDIR": cluster.work}, check=False, timeout=180,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith("\n1 passed, 0 failed\n")
