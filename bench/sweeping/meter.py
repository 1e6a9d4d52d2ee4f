"""What a step costs: its time, and the CPU time of the client and of every daemon."""

import contextlib
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CALM_PERIOD_S = 0.004
LONGEST_AFTERMATH_S = 3


@dataclass
class Outcome:
    output: str
    wall_ms: float
    cpu_ms: float = 0


def is_runnable(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return any(path.read_text().rpartition(")")[2].split()[0] in "RD"
                   for path in Path(f"/proc/{pid}/task").glob("*/stat"))
    return False


class Meter:
    """The daemons are whatever runs from `programs`, which is this run's own copy."""

    def __init__(self, programs: Path) -> None:
        self.prefix = f"{programs}/"

    def read_ms(self) -> dict[int, float]:
        used = {}
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with contextlib.suppress(OSError):
                if os.readlink(f"/proc/{pid}/exe").startswith(self.prefix):
                    clock = ~pid << 3 | 2  # as clock_getcpuclockid makes it
                    used[pid] = time.clock_gettime(clock) * 1000
        return used

    def read_when_calm_ms(self) -> dict[int, float]:
        deadline, used = time.monotonic() + LONGEST_AFTERMATH_S, self.read_ms()
        while used and time.monotonic() < deadline:
            time.sleep(CALM_PERIOD_S)
            earlier, used = used, self.read_ms()
            if used == earlier and not any(map(is_runnable, used)):
                break
        return used

    def measure(self, step: Callable[[], Outcome]) -> Outcome:
        """What the daemons go on to do after they have answered is counted too."""
        before = self.read_when_calm_ms()
        outcome = step()
        outcome.cpu_ms += sum(used - before.get(pid, 0)
                              for pid, used in self.read_when_calm_ms().items())
        return outcome
