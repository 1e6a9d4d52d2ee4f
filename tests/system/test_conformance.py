"""Each case in tests/conformance/cases, on a cluster of its own."""

import re
import runpy
import sys

import pytest

from harness import REPOSITORY

RUNNER = REPOSITORY / "tests/conformance/slurm-cases"
LACKING = re.compile("#PBS")


def parameters():
    load = runpy.run_path(str(RUNNER))["load"]
    for path in sorted(RUNNER.with_name("cases").glob("*.cases")):
        for case in load(path):
            lacking = " and ".join(sorted(set(LACKING.findall(case.body))))
            reason = f"{case.name} uses {lacking}, which Drover does not have"
            skip = pytest.mark.skipif(bool(lacking), reason=reason)
            yield pytest.param(case.name, id=case.name, marks=skip)


@pytest.mark.parametrize("name", parameters())
def test_case(cluster, name):
    done = cluster.run(
        sys.executable, RUNNER, "-k", f"^{re.escape(name)}( |$)",
        env={"TMPDIR": cluster.work}, check=False, timeout=180,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith("\n1 passed, 0 failed\n")
