"""Judges what was measured, and prints it with the worst first."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sweeping.case import Case, Table, Work
from sweeping.meter import Outcome

# For ten times the input. Caches and sorting make even linear work grow by somewhat over ten.
MOST_GROWTH_OF_FIXED_WORK = 2.5
MOST_GROWTH_OF_LINEAR_WORK = 17
NOISE_MS = 4
MOST_FIXED_MS = 50
MOST_LINEAR_MS = 5000
MOST_PAGE_MS = 1500


@dataclass
class Result:
    table: Table
    case: Case
    ours: dict[str, Outcome] = field(default_factory=dict)  # by size
    theirs: dict[str, Outcome] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.table.name}: {self.case.name}"


@dataclass(order=True, frozen=True)
class Gap:
    excess: float  # what was measured, over what is allowed
    text: str


def find_growth(result: Result) -> Iterator[Gap]:
    if {"large", "tenfold"} <= result.ours.keys():
        large, tenfold = result.ours["large"].cpu_ms, result.ours["tenfold"].cpu_ms
        work = result.case.work
        most = MOST_GROWTH_OF_FIXED_WORK if work is Work.NOTHING else MOST_GROWTH_OF_LINEAR_WORK
        yield Gap(tenfold / (large * most + NOISE_MS),
                  f"grows from {large:.1f} to {tenfold:.1f} ms, and should follow {work.value}")


def find_lag(result: Result) -> Iterator[Gap]:
    for size in result.theirs.keys() & result.ours.keys():
        ours, theirs = result.ours[size].wall_ms, result.theirs[size].wall_ms
        yield Gap(ours / (theirs + NOISE_MS / 4),
                  f"takes {ours:.1f} ms to {result.table.peer}'s {theirs:.1f}, at the {size} size")


def find_slowness(result: Result) -> Iterator[Gap]:
    case = result.case
    most_ms = case.most_ms or (MOST_PAGE_MS if case.step.startswith("PAGE") else
                               MOST_FIXED_MS if case.work is Work.NOTHING else MOST_LINEAR_MS)
    if result.ours:
        used_ms = max(outcome.cpu_ms for outcome in result.ours.values())
        yield Gap(used_ms / most_ms, f"uses {used_ms:.0f} ms, where {most_ms:.0f} are allowed")


def rank_gaps(results: list[Result]) -> list[Gap]:
    return sorted((Gap(gap.excess, f"{result.name}: {gap.text}") for result in results
                   for find in (find_growth, find_lag, find_slowness) for gap in find(result)
                   if gap.excess > 1), reverse=True)


def print_figures(results: list[Result], sizes: list[str]) -> None:
    print("\nCPU time of the client and all daemons in ms; then the peer's elapsed time over ours")
    print("".join(f"{size:>9}" for size in sizes * 2), " follows      case")
    for result in results:
        ours, theirs = result.ours, result.theirs
        cells = [f"{ours[size].cpu_ms:.1f}" if size in ours else "-" for size in sizes]
        cells += [f"{theirs[size].wall_ms / ours[size].wall_ms:.1f}x"
                  if size in ours and size in theirs else "-" for size in sizes]
        print("".join(f"{cell:>9}" for cell in cells),
              f" {result.case.work.value:<12} {result.name[:90]}")


def report(results: list[Result], sizes: list[str]) -> bool:
    """Whether all is well."""
    print_figures(results, sizes)
    gaps = rank_gaps(results)
    failures = [f"{result.name}: {failure}" for result in results for failure in result.failures]
    print(f"\n{len(results)} cases, {len(failures)} failures, {len(gaps)} gaps")
    for failure in failures:
        print(f"FAILED {failure}")
    for gap in gaps:
        print(f"{gap.excess:6.1f}x {gap.text}")
    return not gaps and not failures
