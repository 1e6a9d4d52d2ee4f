"""Times every command, route and page on a small input, a large one and ten times that, beside
Slurm and Grid Engine. It ranks the gaps, and exits 1 if there is one, or if a case fails.

It uses the programs in $DROVER_BIN, or else those that scripts/build has made, and needs root.
"""

import argparse
import contextlib
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sweeping import clusters, coverage, gaps, peers
from sweeping.case import Failure
from sweeping.cases import LEFT_OUT, TABLES
from sweeping.drivers import REPOSITORY, Browser
from sweeping.gaps import Result
from sweeping.inputs import Inputs
from sweeping.meter import Meter
from sweeping.setting import Setting, Tools
from sweeping.sizes import three_sizes

PROGRAMS = Path(os.environ.get("DROVER_BIN", REPOSITORY / "build/bin")).resolve()
SETTINGS: dict[str, type[Setting]] = {"alone": Setting, "busy": clusters.Busy,
                                      "storage": clusters.Storage}
PEERS: dict[str, type[Setting]] = {"slurm": peers.Slurm, "sge": peers.GridEngine}
HISTORY_MAKER = "drover-bench-history"
SIZES = [size.name for size in three_sizes(1)]


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/sweep", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="PATTERN",
                        help="only the cases in whose names one of these expressions is found")
    parser.add_argument("--list", action="store_true", help="name the cases, and what is left out")
    parser.add_argument("--uncovered", action="store_true",
                        help="name what has neither a case nor a reason, and fail if anything has")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the two larger sizes")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--trials", type=int, default=3, help="of a quick case; the least counts")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="print each figure as it comes")
    return parser.parse_args()


def time_cases(setting: Setting, results: list[Result], options: argparse.Namespace) -> None:
    size, is_peer = setting.inputs.size.name, type(setting) in PEERS.values()
    where = f"{type(setting).__name__.lower()}, {size}"
    began = time.monotonic()
    try:
        setting.start()
        print(f"{where}: ready in {time.monotonic() - began:.0f} s", flush=True)
        usual = setting.environment
        for result in results:
            setting.environment = usual | dict(result.table.environment)
            try:
                outcome = setting.time(result.case, options.trials)
            except Failure as failure:
                result.failures.append(f"{where}: {failure}")
                note = f"FAILED {failure}"
            else:
                (result.theirs if is_peer else result.ours)[size] = outcome
                note = f"{outcome.cpu_ms:.1f} ms of CPU in {outcome.wall_ms:.1f}"
            if options.verbose:
                print(f"{where}: {result.name[:90]}: {note}", flush=True)
    finally:
        setting.stop()
        shutil.rmtree(setting.folder)


def sweep(inputs: Inputs, tools: Tools, results: list[Result], options: argparse.Namespace) -> None:
    for name, kind in SETTINGS.items():
        if chosen := [result for result in results if result.table.setting == name]:
            time_cases(kind(inputs.folder / name, inputs, tools), chosen, options)
    for name, kind in PEERS.items():
        chosen = [result for result in results if result.table.peer == name and result.case.peer]
        if options.no_peers or not chosen:
            continue
        if why := peers.why_absent(name, inputs.size.name):
            print(f"{name}, {inputs.size.name}: left out, since {why}")
        else:
            time_cases(kind(inputs.folder / name, inputs, tools), chosen, options)


def measure(results: list[Result], options: argparse.Namespace) -> None:
    # Not /tmp, which is often in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(prefix="sweep.", dir=os.environ.get("TMPDIR", "/var/tmp")) \
            as name, contextlib.closing(Browser()) as browser:
        scratch = Path(name).resolve()
        scratch.chmod(0o755)
        programs = Path(shutil.copytree(PROGRAMS, scratch / "bin", symlinks=True))
        tools = Tools(programs, Meter(programs), browser)
        for size in three_sizes(options.scale):
            if size.name in options.sizes:
                print(size, flush=True)
                sweep(Inputs(scratch / size.name, size, options.seed), tools, results, options)


def main() -> int:
    options = read_options()
    if options.uncovered:
        uncovered = coverage.find_uncovered(PROGRAMS)
        sys.stdout.writelines(f"{feature}\n" for feature in uncovered)
        return 1 if uncovered else 0
    results = [result for table in TABLES for case in table.cases
               if re.search("|".join(options.patterns), (result := Result(table, case)).name)]
    if not results:
        sys.exit("sweep: no case has such a name; see --list")
    if options.list:
        print(*(result.name for result in results), sep="\n")
        print(*(f"left out: {name}: {why}" for name, why in LEFT_OUT.items()), sep="\n")
        return 0
    is_busy = any(result.table.setting == "busy" for result in results)
    if is_busy and not (PROGRAMS / HISTORY_MAKER).exists():
        subprocess.run(["cmake", "--build", PROGRAMS.parent, "--target", HISTORY_MAKER], check=True)
    print(f"Seed {options.seed}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the clusters are stopped
    try:
        measure(results, options)
    except Failure as failure:
        sys.exit(f"sweep: {failure}")
    return 0 if gaps.report(results, options.sizes) else 1
