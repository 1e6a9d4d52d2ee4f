"""The stored sample of each format version opens, and a newer or damaged one is left alone."""

import contextlib
import gzip
import shutil
import sqlite3

import pytest

from failover import PROGRAMS
from harness import wait_until
from samples import SAMPLES, SITE
from test_store import postgres, server  # noqa: F401

VERSIONS = sorted(int(path.name) for path in SAMPLES.iterdir() if path.is_dir())
HISTORY = "sacct -anP -S2020-01-01 -E2089-01-01 -o JobID,JobName,State,ExitCode"
SHOWN = {
    HISTORY: "2|failed|FAILED|3:0",
    HISTORY + " -j 2.0": "2.0|sleep|COMPLETED|0:0",
    "squeue -h -n held -o %i,%T,%r": "3_[1-3],PENDING,JobHeld",
    "squeue -h -n running -o %i,%T": "4,RUNNING",
    "squeue -h -s -o %i": "4.0",
    "squeue -h -n dependent -o %E": "afterany:4",
    "sinfo -R": "dust",
    "scontrol show reservation": "ReservationName=course",
    "sacctmgr -nP show account": "lab|optics",
    "sacctmgr -nP show user": "daemon|lab",
    "sacctmgr -nP show qos": "quick",
    "drover condo members physics": "daemon",
    "drover advisory list": "leaky",
    "drover inventory list": "Whirligig",
    "drover repair list": "rattles",
    "drover notices --everyone": "Greetings",
    "drover audit": "dust",
    "drover quota --all": "scratch",
}

pytestmark = pytest.mark.parametrize("version", VERSIONS)


def sample(version, name):
    content = (SAMPLES / str(version) / name).read_bytes()
    return gzip.decompress(content) if name.endswith(".gz") else content


@pytest.fixture
def cluster(make_cluster, version):
    made = make_cluster(site=None, start=False)
    (made.dir / "store").mkdir(parents=True)
    (made.dir / "site.yaml").write_bytes(sample(version, "site.yaml"))
    return made


@pytest.fixture
def database(cluster, version, postgres):  # noqa: F811
    cluster.run(PROGRAMS / "psql", "-Xq", "-v", "ON_ERROR_STOP=1", postgres.url,
                input=sample(version, "postgresql.sql.gz").decode())
    postgres.sql("UPDATE drover.lease SET expires = '-infinity'")  # whatever this clock says
    with open(cluster.dir / "site.yaml", "a") as site:
        site.write(f"store: {postgres.url}\n")
    return postgres


def check_contents(cluster):
    """With no agent, so that nothing that has come due is run."""
    controller = cluster.start("drover-controller", "--dir", cluster.dir)
    wait_until(lambda: controller.poll() is not None
               or cluster.run("squeue", check=False).returncode == 0, "the controller")
    assert controller.poll() is None, controller.stderr.read()
    for command, words in SHOWN.items():
        assert words in cluster.out(*command.split()), command
    assert cluster.submit("-H", wrap="true") == "7"
    controller.terminate()
    assert controller.wait() == 0


def test_sqlite_opens(cluster, version):
    (cluster.dir / "store/drover.db").write_bytes(sample(version, "sqlite.db.gz"))
    check_contents(cluster)


def test_postgresql_opens(cluster, database):
    check_contents(cluster)


def test_the_backup_is_restored(cluster, version):
    cluster.run("drover", "store", "restore", SAMPLES / f"{version}/backup", "--exact",
                "--dir", cluster.dir)
    check_contents(cluster)


def test_the_archive_is_read(cluster, version):
    archive = SAMPLES / f"{version}/archive"
    assert cluster.out(*HISTORY.split(), "--file", archive).splitlines() == [
        "1|archived|COMPLETED|0:0", "1.batch|batch|COMPLETED|0:0", "1.0|true|COMPLETED|0:0"]
    assert "Old news" in cluster.out("drover", "store", "notices", archive)
    assert "notice" in cluster.out("drover", "store", "audit", archive)


def test_an_end_in_the_spool_is_reported(cluster, version):
    (cluster.dir / "site.yaml").write_text(SITE)
    (cluster.dir / "store/drover.db").write_bytes(sample(version, "sqlite.db.gz"))
    (cluster.dir / "spool").mkdir(0o711)
    shutil.copy(SAMPLES / f"{version}/4.0.record", cluster.dir / "spool")
    cluster.up()
    wait_until(lambda: cluster.sacct("4", "State,ExitCode") == "FAILED|5:0", "the job's end")


def test_the_present_format_has_a_sample(make_cluster, version):
    cluster = make_cluster()
    cluster.down()
    with contextlib.closing(sqlite3.connect(cluster.dir / "store/drover.db")) as opened:
        [(present,)] = opened.execute("PRAGMA user_version")
    assert version <= present == VERSIONS[-1], "run scripts/make-samples"


def test_the_steps_that_made_a_sample_have_not_been_edited(make_cluster, cluster, version):
    def tables_of(made):
        made.down()
        with contextlib.closing(sqlite3.connect(made.dir / "store/drover.db")) as opened:
            return sorted(opened.execute("SELECT name, sql FROM sqlite_schema"))

    (cluster.dir / "site.yaml").write_text(SITE)
    (cluster.dir / "store/drover.db").write_bytes(sample(version, "sqlite.db.gz"))
    cluster.up()
    assert tables_of(cluster) == tables_of(make_cluster())


def test_sqlite_that_is_newer_damaged_or_moved_is_left_untouched(cluster, version):
    whole, path = sample(version, "sqlite.db.gz"), cluster.dir / "store/drover.db"
    for content, words in [
        (whole[:60] + (9999).to_bytes(4, "big") + whole[64:], "has format version 9999"),
        (whole.replace(b"Whirligig", b"Whirlygig"), "is damaged"),
        (whole[:len(whole) // 2], "is damaged"),
        (sample(version, "moved.db.gz"), "moved"),
    ]:
        path.write_bytes(content)
        assert words in cluster.refused("drover-controller", "--dir", cluster.dir)
        assert path.read_bytes() == content
        assert all(log.stat().st_size == 0 for log in path.parent.glob("*-wal"))


@pytest.mark.parametrize("harm, words", [
    ("UPDATE drover.fence SET version = 9999", "has format version 9999"),
    ("UPDATE drover.jobs SET body = body || '\\x00'::bytea WHERE end_ms > 1e18", "is damaged"),
], ids=["newer", "damaged"])
def test_postgresql_that_is_newer_or_damaged_is_left_untouched(cluster, database, harm, words):
    def rows():
        return [database.sql(f"SELECT t FROM drover.{table} t ORDER BY t")
                for table in ("records", "jobs", "loose_jobs", "steps")]

    database.sql(harm)
    before = rows()
    with open(cluster.dir / "controller.log", "w") as log:
        controller = cluster.start("drover-controller", "--dir", cluster.dir, stderr=log)
    wait_until(lambda: words in cluster.logs(), "the refusal")
    controller.terminate()
    controller.wait()
    assert rows() == before
