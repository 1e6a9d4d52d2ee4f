"""The store in PostgreSQL: on one machine, and with two heads in network namespaces."""

import contextlib
import os
import signal

import pytest

import wire
from conftest import open_network, public_folder
from failover import PROGRAMS, SITE, Failover, Postgres
from harness import TWO_NODES, is_locked, wait_until
from network import SERVICE_USER

pytestmark = pytest.mark.skipif(not PROGRAMS, reason="Debian's postgresql is not installed")


@pytest.fixture(scope="module")
def server():
    with public_folder() as folder:
        made = Postgres(folder / "postgres")
        yield made
        made.stop()


@pytest.fixture
def postgres(server, make_cluster):
    yield server
    if not server.is_running():
        server.start()


@pytest.fixture
def lone(postgres, make_cluster):
    postgres.sql("DROP SCHEMA IF EXISTS drover CASCADE")
    return make_cluster(f"{TWO_NODES.read_text()}\nstore: {postgres.url}\n")


@pytest.fixture(scope="module")
def pair(programs, three_users):
    with open_network(programs, three_users, SITE, Failover) as made:
        made.set_up()
        yield made


def wait_for_complaint(machine, words):
    wait_until(lambda: words in machine.run("scontrol", "ping", check=False).stderr, repr(words))


def test_one_line_keeps_jobs_steps_and_the_audit_log_in_postgresql(lone, postgres):
    job = lone.submit(wrap="srun echo hello")
    lone.wait_for_end(job)
    held = lone.submit("--hold", wrap="echo kept")
    lone.run("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=dust")
    lone.crash_and_restart("controller")

    assert f"{job}.0|COMPLETED" in lone.out("sacct", "-nP", "-oJobID,State", "-j", job)
    assert "dust" in lone.out("drover", "audit")
    lone.run("scontrol", "release", held)
    lone.wait_for_end(held)
    assert lone.output(held).strip() == "kept"
    assert postgres.sql("SELECT count(*) FROM drover.jobs") == "2"
    assert not (lone.dir / "store/drover.db").exists()


def test_jobs_go_on_while_the_database_is_away_and_new_work_waits(lone, postgres):
    job = lone.submit(wrap=f"echo >began; {lone.gate()}; echo >ended")
    lone.wait_for_file("began")
    postgres.stop(signal.SIGINT)
    wait_for_complaint(lone, "the PostgreSQL database postgres is away")
    late = lone.start("sbatch", "--parsable", "--wrap=true")
    lone.open_gate()
    lone.wait_for_file("ended")

    postgres.start()
    assert int(late.communicate()[0]) == int(job) + 1
    lone.wait_for_end(job)
    assert lone.sacct(job) == "COMPLETED"


def test_a_commit_whose_answer_is_lost_acts_once(lone, postgres):
    with postgres.holding_new_jobs() as wait_for_commit:
        command = lone.start("sbatch", "--parsable", "--hold", "--wrap=true")
        wait_for_commit()
        lone.kill("controller")
    lone.up()
    assert command.communicate()[0].strip() == "1"
    assert lone.out("squeue", "-h", "-o%i").split() == ["1"]


def test_a_database_that_has_lost_commits_is_refused(lone, postgres):
    lone.wait_for_end(lone.submit(wrap="true"))
    lone.down()
    postgres.sql("DROP SCHEMA drover CASCADE")
    assert "it ends at commit 0" in lone.refused("drover", "up", "--dir", lone.dir)
    (lone.dir / "store/accept-loss").touch()
    lone.up()
    assert int(lone.submit(wrap="true")) == 2


def test_a_promoted_synchronous_replica_has_every_acknowledged_job(make_cluster):
    with public_folder() as folder, contextlib.ExitStack() as cleanup:
        primary = Postgres(folder / "primary")
        cleanup.callback(primary.stop)
        replica = Postgres(folder / "replica", replica_of=primary)
        cleanup.callback(replica.stop)
        primary.sql("ALTER SYSTEM SET synchronous_commit = off", user="admin")
        primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'", user="admin")
        primary.stop(signal.SIGINT)
        primary.start()
        wait_until(lambda: primary.sql("SELECT sync_state FROM pg_stat_replication", user="admin")
                   == "sync", "the replica to catch up")
        cluster = make_cluster(f"{TWO_NODES.read_text()}\nstore: {replica.url},{primary.folder}\n")
        jobs = [str(cluster.submit("--hold", wrap="true")) for _ in range(5)]

        primary.stop()
        replica.sql("SELECT pg_promote()", user="admin")
        jobs.append(str(cluster.submit("--hold", wrap="true")))
        assert sorted(cluster.out("squeue", "-h", "-o%i").split()) == jobs
        cluster.down()


def test_a_standby_does_not_lead_on_a_database_that_has_been_emptied(lone, postgres):
    lone.down()
    (lone.dir / "store/last-commit-postgresql").unlink()  # as if it had never led
    postgres.sql("DROP SCHEMA drover CASCADE")
    assert "is empty, but this cluster had" in lone.refused("drover", "up", "--dir", lone.dir)


def test_a_reload_cannot_change_the_engine(lone):
    complaint = lone.refused("drover", "reload", TWO_NODES)
    assert "'store' names another engine" in complaint


@pytest.mark.parametrize("value, words", [
    ("postgresql://drover:sesame@db/drover", "a password must not be in the site file"),
    ("postgresql://drover:ses/sesame@db/drover", "a password must not be in the site file"),
    ("postgres://db/drover?sslmode=require&pass%77ord=sesame", "a password must not be in"),
    ("host=db password=sesame", "it must be sqlite, or a URL"),
    ("postgresql:///drover?sesame=1", "has a parameter that libpq does not know"),
    ("postgresql:///drover?host=$root", "the PostgreSQL database drover is away"),
])
def test_a_store_that_cannot_be_used_is_explained_without_its_secrets(make_cluster, value, words):
    cluster = make_cluster(start=False)
    value = value.replace("$root", str(cluster.root))
    cluster.site.write_text(f"{TWO_NODES.read_text()}\nstore: {value}\n")
    complaint = cluster.refused("drover", "up", "--dir", cluster.dir, "--site", cluster.site)
    assert words in complaint
    assert "sesame" not in complaint + cluster.logs()


@pytest.mark.parametrize("fault", Failover.FAULTS, ids=lambda fault: fault.__name__)
def test_crashtest_finds_no_damage(pair, fault):
    status, outages = pair.crashtest(fault, rounds=1, rate=8)
    assert (status, len(outages)) == (0, 1)


def test_a_paused_leader_that_wakes_with_a_reply_and_a_launch_in_hand_sends_neither(pair):
    old, login = pair.leader(), pair.login
    with contextlib.ExitStack() as pause:
        with pair.postgres.holding_new_jobs() as wait_for_commit:
            command = old.start("sbatch", "--parsable", "--wrap=echo $SLURM_JOB_ID >>woken")
            wait_for_commit()
            pause.enter_context(old.stalled("controller"))
        after = login.submit(wrap="true")
        login.wait_for_end(after)
        assert command.poll() is None
        downfalls = old.logs().count("no longer leading")
    job = command.communicate()[0].strip()
    wait_until(lambda: old.logs().count("no longer leading") > downfalls, "it to step down")
    login.wait_for_end(job)
    login.wait_for_end(login.submit(wrap="true"))
    assert (pair.work / "woken").read_text() == f"{job}\n"


def test_a_step_outlives_its_leader_and_the_next_signs_with_the_same_key(pair):
    pair.hand_over_to(pair.head)
    login = pair.login
    step = login.start("srun", "-N2", "sh", "-c", f"echo >in-step; {login.gate('step')}; hostname")
    login.wait_for_file("in-step")
    welcome = (pair["c1"].dir / "spool/welcome").read_bytes()
    pair.hand_over_to(pair["head2"])
    login.open_gate("step")
    assert sorted(step.communicate()[0].split()) == ["c1", "c2"]
    assert login.out("srun", "-wc1", "hostname").strip() == "c1"
    assert (pair["c1"].dir / "spool/welcome").read_bytes() == welcome


def test_commands_on_a_standby_reach_the_leader_as_their_own_user(pair):
    pair.hand_over_to(pair.head)
    standby, user = pair["head2"], pair.users[0]
    assert standby.out("srun", "id", "-un", user=user).strip() == user.name
    assert "only an administrator" in standby.refused("drover", "token", "c1", user=user)
    assert "this head is a standby" in standby.refused("drover", "reload")
    refusal = standby.refused("drover", "reload", pair.site)
    assert refusal.count("this head is a standby; change the site file on head") == 1
    wire.follow_a_submission(standby, user)


def test_a_new_standby_warns_of_nodes_that_cannot_hear_of_it(programs, three_users):
    with open_network(programs, three_users, SITE, Failover) as network:
        network.postgres = Postgres(network.root / "postgres", network["db"])
        network.init()
        standby = network["head2"]
        added = standby.run("drover", "init", "--dir", standby.dir, "--site", network.site,
                            "--user", SERVICE_USER)
        assert "2 nodes are not connected, and only head can tell nodes" in added.stderr


def test_the_site_revocations_and_authority_pass_to_the_next_leader(pair):
    pair.hand_over_to(pair.head)
    changed = pair.root / "changed.yaml"
    changed.write_text(pair.site.read_text() + "licences: {matlab: 3}\n")
    pair.head.run("drover", "reload", changed)
    pair.head.run("drover", "revoke", "c2")
    second = pair["head2"]
    pair.hand_over_to(second)

    assert "matlab" in pair.login.out("scontrol", "show", "licenses")
    assert "is older than the site in force" in second.refused("drover", "reload")
    pid = second.pid("controller")
    second.up()
    assert second.pid("controller") == pid
    wait_for_complaint(pair["c2"], "revoked")
    pair.join("c2")
    assert pair.login.out("srun", "-wc2", "hostname").strip() == "c2"


def test_nodes_say_that_the_database_hangs_and_recover(pair):
    with pair["db"].cut_off():
        for machine in (pair.login, *pair.heads):
            wait_for_complaint(machine, "the PostgreSQL database postgres is away")
    pair.login.wait_for_end(pair.login.submit(wrap="true"))


def test_a_node_refuses_a_leader_of_an_earlier_epoch(pair):
    """Only a database that has gone back in time can make one."""
    standby = pair.standby()
    standby.kill("controller", how=signal.SIGTERM)
    leader = pair.leader()
    try:
        pair.postgres.sql("UPDATE drover.lease SET epoch = epoch + 1e9")
        wait_until(lambda: pair.postgres.sql(
            "SELECT 1 FROM drover.fence WHERE epoch > extract(epoch FROM now()) * 1000 + 1e8"))
        pair.login.wait_for_link()
        leader.kill("controller", how=signal.SIGTERM)
        pair.postgres.sql("UPDATE drover.lease SET epoch = 1; UPDATE drover.fence SET epoch = 1")
        leader.up()
        wait_for_complaint(pair.login, "leads in an epoch that has passed")
    finally:
        pair.postgres.sql("UPDATE drover.lease SET epoch = epoch + 2e9")
        for head in pair.heads:
            head.up()
    pair.login.wait_for_link()


def test_another_cluster_cannot_take_the_store(pair):
    other, stranger = pair.root / "other.yaml", pair["login2"]
    other.write_text(pair.site.read_text().replace("cluster: net", "cluster: other"))
    complaint = stranger.refused("drover", "init", "--dir", pair.root / "other", "--site", other,
                                 "--user", SERVICE_USER)
    assert "the store belongs to cluster net, and this is other" in complaint
    assert pair.postgres.sql("SELECT count(*) FROM heads") == "2"


def test_the_password_is_in_no_log_argument_or_environment(pair):
    pair.leader()
    secret = pair.postgres.password
    assert secret not in pair.logs(10**9)
    for head in pair.heads:
        assert is_locked(head.dir / "controller.pid")
        for name in ("cmdline", "environ"):
            with open(f"/proc/{head.pid('controller')}/{name}", "rb") as file:
                assert os.fsencode(secret) not in file.read()
