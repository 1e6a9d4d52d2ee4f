"""Accounts, limits and fair share on a running cluster, with real users and groups."""

import pytest

NODES = "nodes: [{names: 'n[1-2]', cpus: 4, memory: 4G}]\n"
BAD_ACCOUNT = "Invalid account or account/partition combination specified"


@pytest.fixture
def site(make_cluster, three_users):
    """The first two users are in physics through their group, and the first coordinates it."""
    first, _, stranger = three_users
    return make_cluster(NODES + f"""\
require_account: true
partitions:
  - {{name: main, nodes: n1, default: true}}
  - {{name: closed, nodes: n2, submitters: {{groups: [{stranger.extra_group}]}}}}
qos:
  - {{name: high, priority: 10}}
  - {{name: short, limits: {{per_job: {{time: 10m}}, per_user: {{running_jobs: 1}}}}}}
accounts:
  - name: physics
    groups: [{first.extra_group}]
    coordinators: {{users: [{first.name}]}}
    qos: [normal, short]
    limits: {{total: {{cpus: 3}}}}
""")


def charge(cluster, job):
    return cluster.squeue(job, "%a %q")


def test_a_group_makes_its_users_members(site, three_users):
    first, _, stranger = three_users
    job = site.submit(wrap="echo $SLURM_JOB_ACCOUNT $SLURM_JOB_QOS", user=first)
    site.wait_for_end(job)
    assert site.output(job) == "physics normal\n"
    account, qos = site.out("sacct", "-aXnP", "-q", "normal", "-o", "account,qos").split("|")
    assert charge(site, site.submit("-H", "-A", account, "-q", qos.strip(), wrap="true",
                                    user=first)) == "physics normal"
    assert site.out("sacct", "-aXn", "-q", "short") == ""
    assert BAD_ACCOUNT in site.refused("sbatch", "--wrap=true", user=stranger)
    assert BAD_ACCOUNT in site.refused("sbatch", "-A", "physics", "--wrap=true", user=stranger)
    assert "Invalid qos specification" in site.refused("srun", "-q", "high", "true", user=first)
    assert "not permitted" in site.refused("sbatch", "-p", "closed", "--wrap=true", user=first)
    assert f"AllowGroups={stranger.extra_group} " in site.out("scontrol", "show", "part", "closed")


def test_limits_refuse_or_hold_jobs_and_outlast_a_crash(site, three_users):
    first, second, _ = three_users
    assert "allows 3 CPUs at once, and the job asks for 4" in site.refused(
        "sbatch", "-c4", "--wrap=true", user=first)
    running = site.submit("-c2", "-q", "short", wrap=site.gate(), user=first)
    site.wait_for_state(running, "RUNNING")
    assert site.squeue(running, "%l") == "10:00"
    by_account = site.submit("-c2", wrap="true", user=second)
    by_qos = site.submit("-q", "short", wrap="true", user=first)
    site.crash_and_restart("controller")
    site.wait_until(lambda: [site.squeue(job, "%r") for job in (by_account, by_qos)]
                    == ["AssocGrpCpuLimit", "QOSMaxJobsPerUserLimit"], "the limits' reasons")
    assert site.out("squeue", "-h", "-q", "short", "-t", "pd", "-o", "%i").strip() == str(by_qos)
    site.run("scontrol", "update", f"jobid={by_qos}", "qos=normal", user=first)
    site.wait_for_end(by_qos)
    assert "QOS=normal" in site.out("scontrol", "show", "job", by_qos)
    site.run("scancel", "-q", "short", user=first)
    site.wait_for_end(by_account)


def test_a_coordinator_adds_a_group_that_can_submit_at_once(site, three_users):
    first, second, stranger = three_users
    add = ("sacctmgr", "-i", "add", "account", "lab", "parent=physics")
    assert site.run(*add, user=second, check=False).returncode == 1
    site.run(*add, user=first)
    site.run("sacctmgr", "-i", "add", "user", f"@{stranger.extra_group}", "account=lab", user=first)
    job = site.submit("-H", wrap="true", user=stranger)
    assert charge(site, job) == "lab normal"
    site.site.write_text(site.site.read_text() + "fair_share: {half_life: 1d}\n")
    site.run("drover", "reload", site.site)
    assert charge(site, site.submit("-H", wrap="true", user=stranger)) == "lab normal"
    site.run("scancel", job, user=first)
    done = site.run("sacctmgr", "-i", "modify", "account", "physics", "set", "share=2", check=False)
    assert "the site file declares the account physics" in done.stderr


def test_with_nothing_configured_the_lighter_user_goes_first(make_cluster, users):
    heavy, light = users
    cluster = make_cluster(NODES)
    whole = ("-N2", "--exclusive")
    ignored = cluster.run("sbatch", "--parsable", "-A", "any", "-q", "high", *whole,
                          "--wrap", cluster.gate(), user=heavy)
    assert "--qos is ignored" in ignored.stderr
    cluster.wait_for_state(ignored.stdout.strip(), "RUNNING")
    earlier = cluster.submit(*whole, wrap="true", user=heavy)
    later = cluster.submit(*whole, wrap=cluster.gate("never"), user=light)
    cluster.open_gate()
    cluster.wait_for_state(later, "RUNNING")
    assert cluster.squeue(earlier) == "PENDING"


def test_whole_nodes_that_could_never_meet_a_limit_are_refused(make_cluster):
    cluster = make_cluster("""\
nodes:
  - {names: n1, cpus: 2, memory: 4G}
  - {names: big, cpus: 8, memory: 16G, features: [large]}
  - {names: g1, cpus: 2, memory: 4G, gpus: 4}
partitions:
  - {name: main, nodes: all, default: true}
  - {name: whole, nodes: all, whole_nodes: true}
accounts: [{name: root, limits: {total: {cpus: 4, gpus: 2}}}]
""")
    for whole in ("--exclusive", "-pwhole"):
        for option, need in (("-G1", "4 GPUs"), ("-wg1", "4 GPUs"), ("-Clarge", "8 CPUs")):
            assert f"asks for {need}" in cluster.refused("sbatch", whole, option, "--wrap=true")
        assert cluster.wait_for_end(cluster.submit(whole, wrap="true")) == "COMPLETED"
