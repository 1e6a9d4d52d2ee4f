"""examples/sites/mercury.yaml, rule by rule. With real folders, its rules are also in
test_storage.py, test_backup.py and test_staging.py."""

import os
import re
import shutil

import pytest

from sites import listing, nodes_of, rehearse, totals


@pytest.fixture
def mercury(make_cluster):
    if any(map(os.path.exists, ["/home/ncsa", "/scratch", "/gpfs_scratch1", "/gpfs_sanscratch"])):
        pytest.skip("this machine has one of the site's paths, which would get no stand-in")
    return rehearse(make_cluster, "mercury")


@pytest.fixture
def qsub(mercury, users):
    def submit(*arguments, script="true"):
        return mercury.run("qsub", *arguments, input=f"#!/bin/sh\n{script}\n", user=users[0],
                           check=False)

    return submit


def nodes(mercury, done):
    job = done.stdout.strip().partition(".")[0]
    assert mercury.wait_for_end(job) == "COMPLETED"
    return nodes_of(mercury, job)


def test_its_totals(mercury):
    assert totals(mercury) == (891, 1782, 0)


def test_1_properties_select_nodes(mercury, qsub):
    fast = nodes(mercury, qsub(script="#PBS -l nodes=32:fastio"))
    assert len(fast) == 32 and {node[:2] for node in fast} == {"io"}
    assert nodes(mercury, qsub("-l", "nodes=2:fastcpu"))[0].startswith("cpu")
    assert nodes(mercury, qsub("-l", "nodes=1:himem"))[0] >= "io129"
    assert nodes(mercury, qsub("-l", "nodes=1:compute"))


def test_2_a_job_that_uses_the_san_lands_where_it_is_reached(mercury, qsub, users):
    san = f"/gpfs_sanscratch/{users[0].name}"
    assert {node[:2] for node in nodes(mercury, qsub("-l", "nodes=32", script=f": {san}/out"))} == {
        "io"}
    refusal = qsub("-l", "nodes=2:fastcpu", "-o", f"{san}/out")
    assert refusal.returncode and "reached only from io[001-256]" in refusal.stderr
    warned = qsub("-l", "nodes=2:fastcpu", script=f": {san}/out")
    assert "may not find its files" in warned.stderr and nodes(mercury, warned)[0].startswith("cpu")


def test_3_parallel_jobs_are_kept_from_writing_to_home(mercury, qsub, users):
    options = ("-h", "-l", "nodes=2", "-o", f"/home/ncsa/{users[0].name}/out")
    told = qsub(*options)
    assert told.returncode == 0 and "write to $TG_CLUSTER_GPFS" in told.stderr
    mercury.site.write_text(mercury.site.read_text().replace(
        "write_instead: gpfs", "write_instead: gpfs\n    parallel_writes: refuse"))
    mercury.run("drover", "reload", mercury.site)
    assert qsub(*options).returncode


def test_4_quota_purge_and_backup_follow_its_table(mercury):
    rows = listing(mercury, "fs", "list")
    assert [(row["quota"], row["purge_after_s"], row["backup"]) for row in rows] == [
        ("5G a user", None, "daily 02:00"), *3 * [(None, 7 * 86400, None)]]
    mercury.run("drover", "fs", "init", "home")
    mercury.run("drover", "fs", "count", "home")
    assert "only rehearsed" in mercury.refused("drover", "fs", "backup", "home", "--init")


def test_5_transfer_nodes_move_data(mercury, users):
    if not shutil.which("rclone"):
        pytest.skip("rclone is not installed")
    source = mercury.script("input")
    job = mercury.submit(f"--stage-in=$TG_CLUSTER_GPFS/staged@localhost:{source}",
                         wrap="cat $TG_CLUSTER_GPFS/staged", user=users[0])
    assert mercury.output(job) == source.read_text()
    assert re.search(r"on dtn[12]", mercury.logs())


def test_6_its_page_draws_which_nodes_reach_which_file_systems(mercury):
    diagram = mercury.out("drover", "describe").partition("```mermaid")[2]
    assert 'f3[("san")]' in diagram
    assert 'fastio (256)"] --- f0 & f1 & f2 & f3\n' in diagram
    assert 'fastcpu (635)"] --- f0 & f1 & f2\n' in diagram
