"""drover store: backups, restores, moves, and the archiving of old history, on both engines."""

import contextlib
import hashlib
import json
import os
import signal
import sqlite3
import stat
import time

import pytest

from conftest import open_network, public_folder
from failover import PROGRAMS, Postgres
from harness import TWO_NODES, wait_until

DAY = 86400
RESTORED = "restored from a backup"
HISTORY = ("sacct", "-nP", "-D", "-S2020-01-01", "-oJobID,State,ExitCode,Start,End,NodeList")


@pytest.fixture(scope="module")
def server():
    if not PROGRAMS:
        pytest.skip("Debian's postgresql is not installed")
    with public_folder() as folder:
        made = Postgres(folder / "postgres")
        yield made
        made.stop()


@pytest.fixture
def postgres(server):
    server.sql("DROP SCHEMA IF EXISTS drover, earlier CASCADE")
    return server


class Engine:
    """What differs between the two, for a cluster that is running."""

    def __init__(self, cluster, postgres):
        self.cluster, self.postgres = cluster, postgres

    def sql(self, statement):
        if self.postgres:
            return self.postgres.sql(f"SET search_path = drover; {statement}")
        with contextlib.closing(sqlite3.connect(self.cluster.dir / "store/drover.db", 30)) as db:
            return "\n".join(str(row[0]) for row in db.execute(statement))

    def lose_store(self):
        if self.postgres:
            self.postgres.sql("DROP SCHEMA drover CASCADE")
        for path in self.cluster.dir.glob("store/drover.db*"):
            path.unlink()

    def refuse_deleting(self, job):
        when = f"BEFORE DELETE ON jobs FOR EACH ROW WHEN (OLD.key = {int(job) << 20})"
        if self.postgres:
            self.sql("CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql"
                     " AS $$BEGIN RAISE 'refused'; END$$;"
                     f"CREATE TRIGGER refuse {when} EXECUTE FUNCTION refuse()")
        else:
            self.sql(f"CREATE TRIGGER refuse {when} BEGIN SELECT RAISE(ABORT, 'refused'); END")

    def allow_deleting(self):
        self.sql("DROP TRIGGER refuse" + (" ON jobs" if self.postgres else ""))


@pytest.fixture(params=["sqlite", "postgresql"])
def engine(request, make_cluster):
    postgres = request.getfixturevalue("postgres") if request.param == "postgresql" else None
    line = f"store: {postgres.url}\n" if postgres else ""
    made = Engine(make_cluster(TWO_NODES.read_text() + line), postgres)
    yield made
    made.cluster.open_gate()


def store(cluster, *arguments):
    return cluster.out("drover", "store", *arguments, "--dir", cluster.dir)


def refused(cluster, *arguments):
    return cluster.refused("drover", "store", *arguments, "--dir", cluster.dir)


def start(cluster, **options):
    """On the site file that its folder has."""
    cluster.site = None
    cluster.up(**options)


def stop_controller(cluster):
    cluster.kill("controller", how=signal.SIGTERM)


def run_job(cluster, *arguments, wrap="true"):
    job = cluster.submit(*arguments, wrap=wrap)
    cluster.wait_for_end(job)
    return job


def test_a_backup_of_a_running_cluster_brings_it_back_elsewhere(engine, make_cluster):
    cluster = engine.cluster
    last = run_job(cluster, wrap="srun true")
    waiting = cluster.submit("--dependency=singleton", "--begin=now+1hour", wrap="echo $KEPT",
                             env={"KEPT": "kept"})
    cluster.run("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=dust")
    backup = cluster.root / "backup"
    store(cluster, "backup", backup)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert "2 records of jobs" in cluster.out("drover", "store", "verify", backup)
    before = cluster.out(*HISTORY, "-j", last)

    assert "a controller is running" in refused(cluster, "restore", backup)
    other = make_cluster(site=None, start=False)
    if engine.postgres:
        assert "a controller is running" in refused(other, "restore", backup)
    stop_controller(cluster)
    assert "is never overwritten" in refused(cluster, "restore", backup)

    store(other, "restore", backup, "--store", "sqlite", "--exact")
    start(other)
    assert other.out(*HISTORY, "-j", last) == before
    assert (other.dir / "grant.key").read_bytes() == (cluster.dir / "grant.key").read_bytes()
    assert "dust" in other.out("sinfo", "-R")
    assert "store restore" in other.out("drover", "audit")
    other.run("scontrol", "update", f"JobId={waiting}", "StartTime=now")
    other.wait_for_end(waiting)
    assert cluster.wait_for_file(f"slurm-{waiting}.out") == "kept\n"
    assert int(other.submit("--hold", wrap="true")) == int(waiting) + 1


def test_a_backup_shows_one_instant_while_jobs_come_in(engine, make_cluster):
    cluster = engine.cluster
    flood = cluster.start("bash", "-c", "i=0; until [ -e go ]; do "
                          'sbatch -Q --hold --wrap="echo $((i++))" || exit; done')
    wait_until(lambda: cluster.out("squeue", "-h"), "a first job")
    for _ in range(3):
        store(cluster, "backup", cluster.root / "backup")
    cluster.open_gate()
    assert flood.wait() == 0
    other = make_cluster(site=None, start=False)
    store(other, "restore", cluster.root / "backup", "--store=sqlite", "--exact")
    start(other)
    next_id = int(other.submit("--hold", wrap="true"))
    assert sorted(map(int, other.out("squeue", "-ho%i").split())) == list(range(1, next_id + 1))


def with_first_line(whole, line):
    body = line + whole[whole.index(b"\n"):-32]
    return body + hashlib.sha256(body).digest()


def test_a_backup_that_is_cut_altered_or_newer_is_refused_whole(cluster):
    run_job(cluster)
    backup, target = cluster.root / "backup", cluster.root / "restored"
    store(cluster, "backup", backup)
    whole = backup.read_bytes()

    def flipped(at):
        return whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:]

    for content, words in [
        (b"", "not a Drover backup"), (whole[:18], "cut short"), (whole[:200], "cut short"),
        (whole[:-1], "cut short"), (whole + b"\n", "end was altered"),
        (flipped(14), "was altered"), (flipped(100), "was altered"),
        (flipped(len(whole) - 1), "was altered"),
        (with_first_line(whole, b"drover backup 2 0.1.0"), "newer release"),
        (with_first_line(whole, b"drover backup 1 99.0.0"), "newer release"),
    ]:
        backup.write_bytes(content)
        assert words in cluster.refused("drover", "store", "restore", backup, "--dir", target)
        assert not target.exists()

    assert "is not a backup" in refused(cluster, "backup", cluster.site)
    backup.write_bytes(whole)
    assert "cannot write" in cluster.refused("prlimit", "--fsize=100", "drover", "store", "backup",
                                             backup)
    assert backup.read_bytes() == whole
    assert list(cluster.root.glob("backup*")) == [backup]


def test_after_an_older_backup_no_id_comes_twice_and_nothing_runs_twice_unasked(engine):
    cluster = engine.cluster
    lasting = cluster.submit(wrap=f"echo ran >>lasting; {cluster.gate()}")
    ending = cluster.submit(wrap=f"echo ran >>ending; {cluster.gate('end')}")
    waiting = cluster.submit(f"--dependency=afterok:{ending}", wrap="echo ran >>waiting")
    cluster.wait_for_file("lasting")
    cluster.wait_for_file("ending")
    backup = cluster.root / "backup"
    store(cluster, "backup", backup)
    cluster.open_gate("end")
    cluster.wait_for_end(waiting)
    later = cluster.submit(wrap=f"echo $$ >later; {cluster.gate()}")
    later_pid = int(cluster.wait_for_file("later"))
    stop_controller(cluster)
    engine.lose_store()

    assert "cannot be restored with --exact" in refused(cluster, "restore", backup, "--exact")
    assert "were given out" in refused(cluster, "restore", backup, f"--next-job-id={later}")
    assert "1 waiting" in store(cluster, "restore", backup)
    start(cluster)
    wait_until(lambda: not os.path.exists(f"/proc/{later_pid}"), "the later job to be stopped")
    assert f"job={later} a node has attempt 0" in cluster.logs()
    for job in (ending, waiting):
        wait_until(lambda: cluster.squeue(job, "%T %r") == "PENDING JobHeldUser", "the hold")
        assert RESTORED in cluster.out("drover", "why", job)
    assert int(run_job(cluster)) > int(later) + 1_000_000
    cluster.open_gate()
    assert cluster.wait_for_end(lasting) == "COMPLETED"
    for name in ("lasting", "ending", "waiting"):
        assert (cluster.work / name).read_text() == "ran\n"

    cluster.run("scontrol", "update", f"JobId={waiting}", "Dependency=")
    cluster.run("scontrol", "release", waiting)
    assert cluster.wait_for_end(waiting) == "COMPLETED"


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_restored_head_trusts_its_nodes_but_not_those_revoked(request, programs, three_users,
                                                                target):
    url = request.getfixturevalue("postgres").url if target == "postgresql" else target
    with open_network(programs, three_users, "cluster: net\nnodes:\n"
                      "  - {names: 'c[1-2]', cpus: 1, memory: 512M}\n") as network:
        head, backup = network.head, network.root / "backup"
        network.init()
        network.join("c1", "c2")
        head.run("drover", "revoke", "c2")
        store(head, "backup", backup)
        head.down()
        head.dir.rename(network.root / "lost")

        store(head, "restore", backup, "--store", url, "--listen", "head")
        head.up()
        job = run_job(head, "-wc1", wrap="srun hostname")
        assert head.output(job) == "c1\n"
        network["c2"].kill_agent()
        network["c2"].up()
        wait_until(lambda: "revoked" in (head.dir / "controller.log").read_text(), "c2's refusal")
        assert not network["c2"].is_linked()
        store(head, "backup", backup)


def test_the_servers_limit_on_idleness_does_not_end_a_controllers_sessions(postgres, make_cluster):
    """No view shows another session's settings, so a trigger notes the writer's."""
    limits = ("idle_session_timeout", "idle_in_transaction_session_timeout", "lock_timeout")
    options = "%20".join(f"-c{limit}%3D1h" for limit in limits)
    cluster = make_cluster(TWO_NODES.read_text() + f"store: {postgres.url}&options={options}\n")
    settings = " || ".join(f"current_setting('{limit}')" for limit in limits)
    postgres.sql("SET search_path = drover; CREATE TABLE noted (limits text);"
                 "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql"
                 f" AS $$BEGIN INSERT INTO noted VALUES ({settings}); RETURN NULL; END$$;"
                 "CREATE TRIGGER note AFTER INSERT ON jobs EXECUTE FUNCTION note()")
    cluster.submit("--hold", wrap="true")
    assert postgres.sql("SELECT DISTINCT limits FROM drover.noted") == "000"


def test_a_store_moves_to_postgresql_and_back_under_a_running_job(postgres, cluster):
    run_job(cluster, wrap="srun true")
    job = cluster.submit(wrap=f"echo ran >>began; {cluster.gate()}")
    cluster.wait_for_file("began")
    before = cluster.out(*HISTORY)
    on_sqlite = (cluster.dir / "site.yaml").read_text()
    assert "a controller is running" in refused(cluster, "move", postgres.url)
    stop_controller(cluster)
    assert "there already" in refused(cluster, "move", "sqlite")
    assert "password must not" in refused(cluster, "move", "postgresql://a:b@/c")
    assert "is away" in refused(cluster, "move", f"postgresql:///x?host={cluster.work}")

    def put_back(text):
        for name in ("site.yaml", "store/site-in-force.yaml"):
            (cluster.dir / name).write_text(text)

    store(cluster, "move", postgres.url)
    on_postgres = (cluster.dir / "site.yaml").read_text()
    assert on_postgres.replace(f"store: '{postgres.url}'\n", "") == on_sqlite
    assert Engine(cluster, None).sql("SELECT count(*) FROM jobs") == "2"

    put_back(on_sqlite)  # as if it had been interrupted
    assert "its store was moved to" in cluster.refused("drover", "up", "--dir", cluster.dir)
    store(cluster, "move", postgres.url)
    start(cluster)
    assert cluster.out(*HISTORY) == before
    assert run_job(cluster) == "3"
    assert postgres.sql("SELECT count(*) FROM drover.jobs") == "3"

    stop_controller(cluster)
    store(cluster, "move", "sqlite")
    assert len(list(cluster.dir.glob("store/moved-*.db"))) == 1
    assert "is never overwritten" in refused(cluster, "move", postgres.url)
    on_sqlite = (cluster.dir / "site.yaml").read_text()
    put_back(on_postgres)
    assert "its store was moved to" in cluster.refused("drover", "up", "--dir", cluster.dir)
    put_back(on_sqlite)
    start(cluster)
    cluster.open_gate()
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert (cluster.work / "began").read_text() == "ran\n"
    assert run_job(cluster) == "4"
    assert cluster.out("drover", "audit").count("store move") == 2


@pytest.mark.parametrize("layout", ["detected", "windows", "flow"])
def test_a_move_changes_the_site_file_however_it_is_laid_out(postgres, make_cluster, layout):
    nodes = "nodes: [{names: n1, cpus: 1, memory: 1G}]"
    cluster = make_cluster({"detected": None, "flow": f"{{{nodes}}}\n",
                            "windows": f'\ufeff"store":\r\n  sqlite\r\n{nodes}\r\n'}[layout])
    stop_controller(cluster)
    options = []
    if layout == "flow":
        assert "name that with --site" in refused(cluster, "move", postgres.url)
        cluster.site.write_text(f"{{{nodes}, store: '{postgres.url}'}}\n")
        options = ["--site", cluster.site]
    store(cluster, "move", postgres.url, *options)
    start(cluster)
    cluster.submit("--hold", wrap="true")
    assert postgres.sql("SELECT count(*) FROM drover.jobs") == "1"
    assert "refused" not in cluster.up().stderr


def let_days_pass(cluster, meddle, days):
    """Restarts the controller with its clock ahead, and waits until it forgets ended jobs."""
    stop_controller(cluster)
    start(cluster, env={"LD_PRELOAD": str(meddle), "MEDDLE_JUMPS": f"0:{days * DAY}",
                        "ASAN_OPTIONS": cluster.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"})
    wait_until(lambda: not cluster.out("squeue", "-h", "-tCOMPLETED,CANCELLED"), "jobs to be gone")


def retain(cluster, terms):
    site = cluster.dir / "site.yaml"
    site.write_text(site.read_text().partition("retention:")[0] + f"retention: {terms}\n")
    cluster.run("drover", "reload")


def listed(cluster, *options):
    return set(cluster.out("sacct", "-nPX", "-S2020-01-01", "-oJobID", *options).split())


def test_old_history_goes_to_archives_that_can_be_read(engine, meddle):
    cluster, archives = engine.cluster, engine.cluster.dir / "store/archive"
    old = run_job(cluster, wrap="srun sleep 1")
    needed = run_job(cluster)
    waiter = cluster.submit("--hold", f"--dependency=afterok:{needed}", wrap="true")
    array = cluster.submit("--hold", "--array=0-1", wrap="true")
    cluster.run("scontrol", "release", f"{array}_0")
    cluster.wait_for_end(f"{array}_0")
    young = cluster.submit("--hold", wrap="true")
    cluster.run("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=dust")
    cluster.run("drover", "notices", "send", "--administrators", "Old news")
    let_days_pass(cluster, meddle, 2)
    cluster.run("scancel", young)
    let_days_pass(cluster, meddle, 3)
    everything, before = listed(cluster), cluster.out(*HISTORY, "-j", old)
    usage = engine.sql("SELECT checksum FROM records WHERE kind IN (24, 25) ORDER BY name")
    assert usage and not archives.exists()

    retain(cluster, f"{{jobs: 2d, folder: {cluster.dir}/env/archive}}")
    wait_until(lambda: "cannot be archived" in cluster.logs(), "a complaint")
    assert listed(cluster) == everything

    retain(cluster, "{jobs: 2d, audit: 2d, notices: 2d}")
    wait_until(lambda: old not in listed(cluster), "archiving")
    assert listed(cluster) == everything - {old}
    assert engine.sql("SELECT count(*) FROM steps") == "0"
    assert engine.sql("SELECT checksum FROM records WHERE kind IN (24, 25) ORDER BY name") == usage
    assert cluster.out(*HISTORY, "--file", archives) == before
    assert not listed(cluster, "--file", archives, "--name=other")
    assert [stat.S_IMODE(path.stat().st_mode) for path in archives.iterdir()] == [0o600]
    assert "dust" not in cluster.out("drover", "audit")
    assert "dust" in store(cluster, "audit")
    notices = json.loads(store(cluster, "notices", "--json"))
    assert [row["subject"] for row in notices] == ["Old news"]

    def warns(*command):
        return "past the site's retention" in cluster.run(*command).stderr

    tomorrow = time.strftime("%F", time.localtime(time.time() + 2 * DAY))
    assert warns("sacct", "-S2020-01-01") and warns("sacct", "-j", old)
    assert warns("sreport", "cluster", "utilization", "start=2020-01-01", f"end={tomorrow}")
    assert not warns("sacct", "-j", needed) and not warns("sacct", f"-S{tomorrow}")

    cluster.run("scancel", waiter, array)
    let_days_pass(cluster, meddle, 4)
    wait_until(lambda: needed not in listed(cluster), "the job that was depended on to go")
    assert f"{array}_0" in listed(cluster)

    first = min(archives.iterdir())
    first.write_bytes(first.read_bytes()[:-1])
    assert "cut short" in cluster.refused("sacct", "--file", archives)
    assert "cut short" in cluster.refused("drover", "store", "verify", archives)


@pytest.mark.parametrize("stuck_task", [1, 290])
def test_a_crash_while_deleting_loses_nothing_and_shows_no_part_of_an_array(engine, meddle,
                                                                            stuck_task):
    cluster, archives = engine.cluster, engine.cluster.dir / "store/archive"
    array = cluster.submit("--hold", "--array=0-299", wrap="true")
    cluster.run("scancel", *(f"{array}_{task}" for task in range(300)))
    let_days_pass(cluster, meddle, 2)
    tasks = listed(cluster)
    assert len(tasks) == 300
    engine.refuse_deleting(stuck_task)
    retain(cluster, "{jobs: 1d}")
    wait_until(lambda: "refused" in (cluster.dir / "controller.log").read_text(), "the failure")
    left = int(engine.sql("SELECT count(*) FROM jobs"))
    assert left == 300 if stuck_task == 1 else 0 < left < 300
    if not engine.postgres:  # where each refusal ends the controller's term
        assert listed(cluster) == (tasks if stuck_task == 1 else set())

    cluster.kill("controller")
    engine.allow_deleting()
    start(cluster)
    let_days_pass(cluster, meddle, 2)
    wait_until(lambda: engine.sql("SELECT count(*) FROM jobs") == "0", "the rest to go")
    assert sorted(cluster.out("sacct", "-nPX", "-oJobID", "-f", archives).split()) == sorted(tasks)
    assert int(cluster.submit("--hold", wrap="true")) == 301
