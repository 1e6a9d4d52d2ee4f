"""A row of the tables in cases/.

A step is a command line, a request such as `POST nodes/c1/drain {"reason": "x"}`, or `PAGE /nodes`.
In steps and answers, $NAME is an attribute of the setting, of its inputs or of their size; $it is
the id that the last step of `before` printed.
"""

import enum
import re
from dataclasses import dataclass


class Failure(Exception):
    """A step failed, or its answer is not plausible."""


class Work(enum.Enum):
    """What a case's cost may grow with."""
    NOTHING = "nothing"
    NODES = "nodes"
    JOBS = "jobs"
    HISTORY = "history"
    ACCOUNTS = "accounts"
    CONDOS = "condos"
    RESERVATIONS = "reservations"
    LINES = "script lines"
    FILES = "files"
    LOG = "logged jobs"
    STORE = "the store"


@dataclass(frozen=True)
class Many:
    """An answer with at least `count` matches of `pattern`."""
    count: str
    pattern: str = "\n"


@dataclass(frozen=True)
class Case:
    step: str
    work: Work
    answer: str | Many  # a regular expression for the output of `check`, or else of the step
    check: str = ""
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    peer: bool = True  # whether its table's peer has it
    most_ms: float = 0  # in place of the usual limit on its CPU time

    @property
    def name(self) -> str:
        return re.sub(r"\s+", " ", self.step)


@dataclass(frozen=True)
class Table:
    name: str
    setting: str
    cases: list[Case]
    peer: str = ""
    environment: tuple[tuple[str, str], ...] = ()
