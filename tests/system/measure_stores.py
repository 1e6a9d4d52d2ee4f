"""What bench/failover runs: crashtest under each fault, and throughput on both engines."""

import argparse
import contextlib
import json
import statistics
import sys
import tempfile
from pathlib import Path

from failover import Failover, Postgres
from harness import REPOSITORY, TWO_NODES, Cluster, User

PROGRAMS = REPOSITORY / "build/bin"
TAKEOVER_TARGET_S = 5
THROUGHPUT_TARGET = 0.7
WORKLOADS = ("array", "separate")


def verdict(met):
    return "met" if met else "MISSED"


def crash(root, options):
    network = Failover(root, PROGRAMS, [User("root", 0, 0, "root", 0, root)])
    damaged = False
    try:
        network.plug_in()
        network.set_up(syncs=True)
        for fault in Failover.FAULTS:
            status, outages = network.crashtest(fault, options.rounds, rate=100)
            damaged |= status != 0
            print(f"{fault.__name__}: {'DAMAGE, or no verdict' if status else 'no damage'};"
                  f" takeover median {statistics.median(outages):.2f} s,"
                  f" longest {max(outages):.2f} s, target {TAKEOVER_TARGET_S} s:"
                  f" {verdict(max(outages) < TAKEOVER_TARGET_S)}", file=sys.stderr)
    finally:
        problems = network.close()
    print(*problems, sep="\n", end="", file=sys.stderr)
    return damaged or bool(problems)


def rates(root, on_postgres, scale):
    """Jobs a second in each workload, on a fresh cluster."""
    with contextlib.ExitStack() as cleanup:
        root.mkdir()
        site = TWO_NODES.read_text()
        if on_postgres:
            postgres = Postgres(root / "postgres", syncs=True)
            cleanup.callback(postgres.stop)
            site += f"\nstore: {postgres.url}\n"
        cluster = Cluster(root, PROGRAMS, site)
        cleanup.callback(cluster.close)
        cluster.up()
        figures = json.loads(cluster.out(REPOSITORY / "bench/batchbench", "--scale", scale,
                                         "--workdir", cluster.work, *WORKLOADS, timeout=3600))
    return {name: figures["results"][name]["per_s"] for name in WORKLOADS}


def throughput(root, options):
    runs = [[rates(root / f"{n}-{engine}", engine, options.scale) for engine in (False, True)]
            for n in range(options.rounds)]
    for name in WORKLOADS:
        sqlite, postgres = (statistics.median(run[i][name] for run in runs) for i in (0, 1))
        print(f"{name}: SQLite {sqlite:.0f} jobs/s, PostgreSQL {postgres:.0f} jobs/s,"
              f" {postgres / sqlite:.0%}, target {THROUGHPUT_TARGET:.0%}:"
              f" {verdict(postgres / sqlite >= THROUGHPUT_TARGET)}")
    return False


def main():
    parser = argparse.ArgumentParser(prog="bench/failover")
    parser.add_argument("--dir", required=True, help=argparse.SUPPRESS)
    parser.add_argument("what", choices=("crash", "throughput"))
    parser.add_argument("--rounds", type=int, default=5, help="of each fault, or engine (5)")
    parser.add_argument("--scale", default="1", help="multiplies throughput's job counts (1)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.dir) as name:
        Path(name).chmod(0o755)
        return {"crash": crash, "throughput": throughput}[options.what](Path(name), options)


if __name__ == "__main__":
    sys.exit(main())
