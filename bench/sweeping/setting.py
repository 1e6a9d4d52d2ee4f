"""Where cases run. This one has no cluster; clusters.py and peers.py have the others."""

import contextlib
import itertools
import re
import string
import time
from dataclasses import dataclass
from pathlib import Path

from sweeping.case import Case, Failure, Many
from sweeping.drivers import PATIENCE_S, Browser, Portal, run_command
from sweeping.inputs import Inputs
from sweeping.meter import Meter, Outcome

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
ENOUGH_MS = 300  # a case that has taken this long is not repeated


@dataclass
class Tools:
    programs: Path
    meter: Meter
    browser: Browser


class Words(dict[str, str]):
    """The values of $NAME in one trial. A method is called afresh for each trial."""

    def __init__(self, *sources: object) -> None:
        self.sources = sources

    def __missing__(self, name: str) -> str:
        for source in self.sources:
            if hasattr(type(source), name) or name in vars(source):
                value = getattr(source, name)
                return self.setdefault(name, str(value() if callable(value) else value))
        raise KeyError(name)

    def fill(self, text: str) -> str:
        return string.Template(text).substitute(self)


def find_id(output: str) -> str:
    found = re.search(r'"id": ?"?([\w-]+)', output) or re.search(r"(\d+)", output)
    return found[1] if found else ""


def check_answer(answer: str | Many, output: str, words: Words) -> None:
    if isinstance(answer, Many):
        count, least = len(re.findall(answer.pattern, output)), int(words.fill(answer.count))
        if count < least:
            raise Failure(f"{count} of {answer.pattern!r}, not {least}, in: {output[:300]!r}")
    elif not re.search(words.fill(answer), output):
        raise Failure(f"no {words.fill(answer)!r} in: {output[:300]!r}")


class Setting:
    def __init__(self, folder: Path, inputs: Inputs, tools: Tools) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.inputs, self.tools = folder, inputs, tools
        self.environment = {"PATH": f"{tools.programs}:/usr/bin:/bin", "HOME": str(folder),
                            "LANG": "C.UTF-8", "TZ": "UTC",
                            "DROVER_SOCKET": str(folder / "cluster/socket")}
        self.portal: Portal | None = None
        self.tidying = contextlib.ExitStack()  # after each trial
        self.serials = itertools.count(1)

    def start(self) -> None:
        pass

    def stop(self) -> None:
        pass

    def take(self, step: str, wanted: str = "") -> Outcome:
        verb, _, rest = step.partition(" ")
        if verb != "PAGE" and verb not in METHODS:
            return run_command(step, self.folder, self.environment)
        assert self.portal
        if verb == "PAGE":
            return self.tools.browser.visit(self.portal, rest, wanted)
        return self.portal.request(step)

    def run(self, step: str) -> str:
        return self.take(step).output

    def wait_for(self, step: str, pattern: str) -> str:
        deadline = time.monotonic() + PATIENCE_S
        while not re.search(pattern, output := self.run(step)):
            if time.monotonic() > deadline:
                raise Failure(f"{step} never gave {pattern!r}, but {output[:300]!r}")
            time.sleep(0.02)
        return output

    def fresh(self) -> str:
        """A name that has not been used."""
        return f"x{next(self.serials)}"

    def spare_folder(self) -> Path:
        """One that does not exist, and is removed after the trial."""
        folder = self.folder / self.fresh()
        self.tidying.callback(self.run, f"rm -rf --one-file-system {folder}")
        return folder

    def spare_cluster(self) -> Path:
        """The folder of one that commands find, and that is stopped after the trial."""
        self.tidying.callback(self.run, f"rm -rf --one-file-system {self.folder}/cluster")
        self.tidying.callback(self.stop_cluster, self.folder / "cluster")
        return self.folder / "cluster"

    def stop_cluster(self, folder: Path) -> None:
        if (folder / "controller.pid").exists():
            self.run(f"drover down --dir {folder}")

    def try_once(self, case: Case) -> Outcome:
        words = Words(self, self.inputs, self.inputs.size)
        with self.tidying:
            for step in case.before:
                words["it"] = find_id(self.run(words.fill(step)))
            step = words.fill(case.step)
            wanted = words.fill(case.answer) if isinstance(case.answer, str) else ""
            outcome = self.tools.meter.measure(lambda: self.take(step, wanted))
            words.setdefault("it", find_id(outcome.output))
            for undo in reversed(case.after):
                self.tidying.callback(self.run, words.fill(undo))
            check_answer(case.answer, self.run(words.fill(case.check)) if case.check
                         else outcome.output, words)
        return outcome

    def time(self, case: Case, most_trials: int) -> Outcome:
        """The least of some trials."""
        began, trials = time.monotonic(), [self.try_once(case)]
        while len(trials) < most_trials and (time.monotonic() - began) * 1000 < ENOUGH_MS:
            trials.append(self.try_once(case))
        return Outcome("", min(trial.wall_ms for trial in trials),
                       min(trial.cpu_ms for trial in trials))
