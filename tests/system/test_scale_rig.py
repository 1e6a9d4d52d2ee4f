"""bench/scale at its smallest, so that it goes on working. No speed is judged here."""

import re
import subprocess

import pytest

from harness import REPOSITORY
from network import namespaces_work


def test_no_job_is_lost_or_started_twice_across_a_crash(programs):
    if not namespaces_work():
        pytest.skip("it needs root, to make namespaces")
    if not (programs / "drover-bench-emulator").exists():
        pytest.skip("the emulator is built only with DROVER_TESTS")
    done = subprocess.run(
        [REPOSITORY / "bench/scale", "--bin", programs, "--scale", "0.0002", "--seconds", "0.2",
         "--rate", "200", "--no-targets", "memory", "why", "sacct", "rate", "turnover", "restart",
         "verify"],
        capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"jobs lost +0 ", done.stdout)
    assert re.search(r"jobs submitted +[1-9][\d,]*\n +jobs started +[1-9]", done.stdout)
