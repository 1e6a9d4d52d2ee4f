"""How much of everything each input has."""

from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Size:
    name: str
    nodes: int
    jobs: int
    history: int
    accounts: int
    condos: int
    reservations: int
    script_lines: int
    files: int
    logged_jobs: int


SMALL = Size("small", nodes=20, jobs=100, history=1000, accounts=10, condos=2, reservations=2,
             script_lines=20, files=100, logged_jobs=500)
LARGE = Size("large", nodes=1000, jobs=10_000, history=50_000, accounts=300, condos=20,
             reservations=50, script_lines=2000, files=10_000, logged_jobs=10_000)


def three_sizes(scale: float) -> list[Size]:
    """The last is exactly ten times the second, which is never below the first."""
    large = [max(round(count * scale), least)
             for count, least in zip(astuple(LARGE)[1:], astuple(SMALL)[1:])]
    return [SMALL, Size("large", *large), Size("tenfold", *(count * 10 for count in large))]
