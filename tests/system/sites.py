"""What the tests of examples/sites share. Each site's tests are named for its numbered rules."""

import json
import os
import re

import pytest

from harness import REPOSITORY

EXAMPLES = REPOSITORY / "examples/sites"


def rehearse(make_cluster, name, changes=None, start=True):
    """The site at its full size. `changes` replaces texts, such as its groups by a test's own."""
    text = (EXAMPLES / f"{name}.yaml").read_text()
    for path in re.findall(r"path: (/\S+)/\$(?:USER|GROUP)", text):
        if path != "/home" and os.path.exists(f"{path}/.drover"):
            pytest.skip(f"this machine's {path} is managed, and would get no stand-in")
    for old, new in (changes or {}).items():
        assert old in text
        text = text.replace(old, str(new))
    return make_cluster(text, start=start)


def listing(cluster, *words, **options):
    return json.loads(cluster.out("drover", *words, "--json", **options))


def totals(cluster, which="in_all"):
    found = listing(cluster, "describe")[which]
    return found["nodes"], found["cores"], found["gpus"]


def nodes_of(cluster, job):
    return cluster.out("scontrol", "show", "hostnames", cluster.squeue(job, "%N")).split()


def placed(cluster, *options, wrap="true", **keywords):
    """The nodes on which such a job runs."""
    job = cluster.submit(*options, wrap=wrap, **keywords)
    assert cluster.wait_for_end(job) == "COMPLETED", cluster.out("drover", "why", job)
    return nodes_of(cluster, job)


def running(cluster, *options, **keywords):
    """A job that lasts until it is stopped."""
    job = cluster.submit(*options, wrap="exec sleep 3000", **keywords)
    cluster.wait_for_state(job, "RUNNING")
    return job


def refusal(cluster, *options, **keywords):
    return cluster.refused("sbatch", *options, "--wrap=true", **keywords)


def wait_for_reason(cluster, job, pattern):
    cluster.wait_until(lambda: re.search(pattern, cluster.squeue(job, "%r")),
                       lambda: f"{pattern}; job {job} is {cluster.squeue(job, '%T %r')}")


def number(node):
    return int(re.search(r"\d+", node)[0])
