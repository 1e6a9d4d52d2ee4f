"""Finds the commands, subcommands, routes and pages that no case takes."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from sweeping.cases import LEFT_OUT, TABLES
from sweeping.drivers import REPOSITORY

PATH_OR_METHOD = re.compile(r"^  ['\"]?/api/v1/(\S+?)['\"]?:|^    (get|put|post|patch|delete):",
                            re.MULTILINE)
WITH_VERBS = re.compile(r"^Usage: drover \w+ (\[VERB\]|COMMAND)", re.MULTILINE)


def help_of(programs: Path, command: str) -> str:
    name, *words = command.split()
    return subprocess.run([programs / name, *words, "--help"], stdin=subprocess.DEVNULL, text=True,
                          capture_output=True, check=True).stdout


def listed_in(text: str) -> list[str]:
    return re.findall(r"^  ([a-z][\w-]*)", text, re.MULTILINE)


def commands(programs: Path) -> Iterator[str]:
    yield from (path.name for path in programs.iterdir()
                if path.is_file() and re.fullmatch(r"(?!drover)\w+", path.name))
    for name in listed_in(help_of(programs, "drover")):
        text = help_of(programs, f"drover {name}")
        verbs = listed_in(text) if WITH_VERBS.search(text) else re.findall(
            rf"^Usage: drover {name} ([a-z]+) ", text, re.MULTILINE)
        yield from [f"drover {name} {verb}" for verb in verbs] or [f"drover {name}"]
    for name in ("scontrol", "sacctmgr"):
        yield from (f"{name} {verb}" for verb in listed_in(help_of(programs, name)))
    for report in re.findall(r"^  ([a-z]+ \w+)", help_of(programs, "sreport"), re.MULTILINE):
        yield f"sreport {report}"


def routes() -> Iterator[str]:
    for fragment in (REPOSITORY / "src/portal/openapi").glob("*.yaml"):
        path = ""
        for found in PATH_OR_METHOD.finditer(fragment.read_text()):
            path = found[1] or path
            if found[2]:
                yield f"{found[2].upper()} {path}"


def pages() -> Iterator[str]:
    for path in re.findall(r'path: "(.*?)"', (REPOSITORY / "web/src/routes.ts").read_text()):
        yield "PAGE " + re.sub(r":(\w+)", r"{\1}", path)


def find_uncovered(programs: Path) -> list[str]:
    """Also whatever is excused, but does not exist or has a case."""
    steps = [re.sub(r"^\$in_job | -[inP]+(?= )", "", case.step)
             for table in TABLES for case in table.cases]

    def has_case(feature: str) -> bool:
        pattern = re.sub(r"\\\{\w+\\\}", "[^/ ?]+", re.escape(feature)) + r"($|[ ?])"
        return any(re.match(pattern, step) for step in steps)

    lacking = {feature for feature in (*commands(programs), *routes(), *pages())
               if not has_case(feature)}
    return sorted(lacking ^ LEFT_OUT.keys())
