"""bench/sweep: that it leaves nothing out, and that it can tell a gap or a wrong answer."""

import os
import subprocess
import sys

import pytest

from harness import REPOSITORY

sys.path.append(str(REPOSITORY / "bench"))
from sweeping import case, coverage, gaps, meter, setting  # noqa: E402


def test_every_command_route_and_page_has_a_case_or_a_reason(programs):
    assert coverage.find_uncovered(programs) == []


def test_what_has_no_case_is_found(programs, monkeypatch):
    monkeypatch.setattr(coverage, "TABLES", [])
    assert {"qhost", "drover fs purge", "drover import sacct", "drover inventory set",
            "scontrol requeue", "sreport user TopUsage", "PATCH jobs/{job}",
            "PAGE /condos/{name}"} <= set(coverage.find_uncovered(programs))


@pytest.mark.parametrize("work, large_ms, tenfold_ms, peer_ms, gap", [
    (case.Work.NOTHING, 2, 3, 9, None),
    (case.Work.NOTHING, 2, 20, 9, "grows from 2.0 to 20.0"),
    (case.Work.JOBS, 20, 220, 90, None),
    (case.Work.JOBS, 20, 2000, 90, "grows from 20.0 to 2000.0"),
    (case.Work.JOBS, 20, 220, 10, "takes 20.0 ms to slurm's 10.0"),
    (case.Work.NOTHING, 80, 80, 900, "uses 80 ms")])
def test_gaps(work, large_ms, tenfold_ms, peer_ms, gap):
    result = gaps.Result(
        case.Table("table", "busy", [], peer="slurm"), case.Case("squeue", work, ""),
        ours={"large": meter.Outcome("", large_ms, large_ms),
              "tenfold": meter.Outcome("", tenfold_ms, tenfold_ms)},
        theirs={"large": meter.Outcome("", peer_ms)})
    assert [gap in found.text for found in gaps.rank_gaps([result])] == [True] * bool(gap)
    assert gaps.report([result], ["large", "tenfold"]) == (gap is None)


@pytest.mark.parametrize("answer", ["three", case.Many("3")])
def test_an_implausible_answer_fails(answer):
    with pytest.raises(case.Failure):
        setting.check_answer(answer, "one\ntwo\n", setting.Words())


def test_cases_are_picked_by_name_and_run():
    done = subprocess.run([REPOSITORY / "bench/sweep", "--sizes", "small", "--trials", "1",
                           "--seed", "1", "offline: drover (check|lint)"], capture_output=True,
                          text=True, env=os.environ | {"TMPDIR": "/tmp"})
    assert "6 cases, 0 failures" in done.stdout, done.stdout + done.stderr
