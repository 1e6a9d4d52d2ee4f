"""examples/sites/mercury.yaml, rehearsed at its full size. With real folders, its rules are also in
test_storage.py, test_backup.py and test_staging.py."""

import json
import os

import pytest

from harness import REPOSITORY


@pytest.fixture
def mercury(make_cluster):
    if any(map(os.path.exists, ["/home/ncsa", "/scratch", "/gpfs_scratch1", "/gpfs_sanscratch"])):
        pytest.skip("this machine has one of the site's paths, which would get no stand-in")
    return make_cluster(REPOSITORY / "examples/sites/mercury.yaml")


def test_its_rules(mercury, users):
    def qsub(*arguments, script="true"):
        return mercury.run("qsub", *arguments, input=f"#!/bin/sh\n{script}\n", user=users[0],
                           check=False)

    def node_of(done):
        job = done.stdout.strip().partition(".")[0]
        assert mercury.wait_for_end(job) == "COMPLETED"
        return mercury.squeue(job, "%N")

    san = f"/gpfs_sanscratch/{users[0].name}"
    assert node_of(qsub("-l", "nodes=2:fastcpu")).startswith("cpu")
    assert node_of(qsub("-l", "nodes=1:himem")) >= "io129"
    assert node_of(qsub("-l", "nodes=32", script=f": {san}/out")).startswith("io")
    refusal = qsub("-l", "nodes=2:fastcpu", "-o", f"{san}/out")
    assert refusal.returncode and "reached only from io[001-256]" in refusal.stderr
    warned = qsub("-l", "nodes=2:fastcpu", script=f": {san}/out")
    assert "may not find its files" in warned.stderr and node_of(warned).startswith("cpu")
    parallel = qsub("-h", "-l", "nodes=2", "-o", f"/home/ncsa/{users[0].name}/out")
    assert "write to $TG_CLUSTER_GPFS" in parallel.stderr

    rows = json.loads(mercury.out("drover", "fs", "list", "--json"))
    assert [(row["quota"], row["purge_after_s"], row["backup"]) for row in rows] == [
        ("5G a user", None, "daily 02:00"), *3 * [(None, 7 * 86400, None)]]
    mercury.run("drover", "fs", "init", "home")
    mercury.run("drover", "fs", "count", "home")
    assert "only rehearsed" in mercury.refused("drover", "fs", "backup", "home", "--init")
