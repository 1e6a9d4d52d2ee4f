"""What the tests of `drover sim` share."""

import csv
import json
from collections import namedtuple

import pytest

Job = namedtuple("Job", "id submit run cpus limit user group partition", defaults=(1, -1, -1))

# On 8 processors. Under EASY job 2 is promised time 120, when one processor will be spare: job 3
# is too wide for that, job 4 takes it, and job 5 is due to end at 120 exactly.
FIVE = [Job(1, 0, 100, 6, 120, 1, 1), Job(2, 10, 50, 7, 50, 2, 1), Job(3, 20, 200, 2, 200, 3, 2),
        Job(4, 30, 500, 1, 500, 4, 2), Job(5, 40, 5, 1, 80, 5, 2)]


def swf(jobs, max_procs=8, header=""):
    header += f"; MaxProcs: {max_procs}\n" if max_procs else ""
    return header + "".join(
        f"{j.id} {j.submit} -1 {j.run} {j.cpus} 1.50 -1 {j.cpus} {j.limit} -1 1 {j.user} {j.group}"
        f" -1 -1 {j.partition} -1 -1\n" for j in jobs)


class Simulator:
    """Runs `drover sim` in a cluster's working folder. A trace is text, bytes or a Path."""

    def __init__(self, cluster):
        self.cluster, self.folder = cluster, cluster.work

    def file(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def command(self, trace, *options):
        path = self.file("trace", trace) if isinstance(trace, (str, bytes)) else trace
        return ("drover", "sim", "--trace", path, *options)

    def text(self, trace, *options, **others):
        return self.cluster.out(*self.command(trace, *options), **others)

    def refused(self, trace, *options):
        return self.cluster.refused(*self.command(trace, *options))

    def figures(self, trace, *options, **others):
        return json.loads(self.text(trace, "--json", *options, **others))

    def schedule(self, trace, *options, **others):
        """{job: (submit, start, end, cpus)}"""
        self.text(trace, "--schedule", "schedule.csv", *options, **others)
        header, *rows = csv.reader((self.folder / "schedule.csv").read_text().splitlines())
        assert header == ["job", "submit", "start", "end", "cpus"]
        return {job: tuple(map(int, numbers)) for job, *numbers in rows}

    def starts(self, trace, *options):
        return [row[1] for row in self.schedule(trace, *options).values()]

    def skipped(self, trace, *options):
        figures = self.figures(trace, *options)
        counts = {skip["cause"]: skip["count"] for skip in figures["skipped_by_cause"]}
        assert figures["skipped"] == sum(counts.values())
        return counts


@pytest.fixture(name="sim")
def simulator(make_cluster):
    return Simulator(make_cluster(start=False))
