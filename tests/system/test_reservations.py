"""Advance and repeating reservations, through scontrol and the site file."""

import getpass
import json

SITE = 'nodes: [{names: "n[1-2]", cpus: 2, memory: 1G}]\n'
ME = getpass.getuser()
CREATE = ("scontrol", "create", "reservation")


def shown(cluster, name, zone="UTC"):
    line = cluster.out("scontrol", "-o", "show", "reservation", name, env={"TZ": zone})
    return dict(word.split("=", 1) for word in line.split())


def test_one_is_made_used_kept_and_deleted(make_cluster):
    cluster = make_cluster(SITE)
    made = cluster.out(*CREATE, "Start=now+1day", "Duration=60", "Nodes=n2", f"Users={ME}")
    name = f"{ME}_1"
    assert made == f"Reservation created: {name}"
    inside = f"--reservation={name}"
    job = cluster.submit(inside, "-t5", wrap="echo $SLURM_JOB_RESERVATION $SLURMD_NODENAME")
    assert cluster.squeue(job, "%r %v") == f"Reservation {name}"
    assert "Requested reservation is invalid" in cluster.refused("srun", "--reservation=x", "true")
    assert "only 01:00:00 left" in cluster.refused("sbatch", inside, "-t61", "--wrap=true")

    cluster.crash_and_restart("controller")
    assert shown(cluster, name)["State"] == "INACTIVE"
    update = ("scontrol", "update", f"ReservationName={name}")
    assert cluster.out(*update, "StartTime=now") == "Reservation updated."
    assert cluster.output(job) == f"{name} n2\n"
    cluster.wait_for_end(job)
    assert cluster.out("srun", inside, "-t1", "printenv", "SLURMD_NODENAME") == "n2"
    assert cluster.out("sacct", "-nPX", "-j", job, inside, "-o", "Reservation") == name
    cluster.wait_until(lambda: cluster.out("sinfo", "-h", "-t", "resv", "-o", "%N %t") == "n2 resv")
    assert cluster.out("sinfo", "-hT").split()[:2] == [name, "ACTIVE"]

    orphan = cluster.submit(inside, "-t1", "--hold", wrap="true")
    cluster.submit("--hold", wrap="true")
    assert cluster.out("squeue", "-h", "-R", name, "-o", "%i") == orphan
    cluster.run("scontrol", "delete", f"ReservationName={name}")
    cluster.run("scontrol", "release", orphan)
    assert cluster.squeue(orphan, "%r") == "ReservationDeleted"
    cluster.run("scontrol", "update", f"JobId={orphan}", "Reservation=")
    assert cluster.wait_for_end(orphan) == "COMPLETED"


def test_maintenance_opens_by_itself_and_requeues_a_job_with_no_limit(make_cluster):
    cluster = make_cluster(SITE)
    keys = ("Start=now+1hour", "Duration=60", "Nodes=ALL", f"Users={ME}", "Flags=maint")
    cluster.run("scontrol", "create", "ReservationName=m", *keys)
    long = cluster.submit("-t2:00:00", wrap="true")
    assert cluster.squeue(long, "%r") == "ReqNodeNotAvail, Reserved for maintenance"
    short = cluster.submit("-t30", wrap=cluster.gate())
    cluster.wait_for_state(short, "RUNNING")
    assert "run into reservation m" in cluster.refused(
        "scontrol", "update", f"JobId={short}", "TimeLimit=90"
    )
    assert f"job {short} (until" in cluster.refused("scontrol", "update", "Res=m", "Start=now")
    cluster.open_gate()
    cluster.wait_for_end(short)

    cluster.run("scancel", long)
    endless = cluster.submit(wrap=cluster.gate("again"))
    cluster.wait_for_state(endless, "RUNNING")
    cluster.run("scontrol", "delete", "reservation", "m")
    when = cluster.out("date", "-u", "-d", "+3 seconds", "+%FT%T")
    cluster.site.write_text(
        SITE + "time_zone: UTC\n"
        f"reservations: [{{name: m, nodes: all, start: {when}, duration: 1h, maintenance: true}}]\n"
    )
    cluster.run("drover", "reload", cluster.site)
    cluster.wait_for_state(endless, "PENDING")
    assert "when reservation m opened" in cluster.out("scontrol", "show", "job", endless)
    assert cluster.out("sinfo", "-h", "-o", "%N %t") == "n[1-2] maint"
    assert "site file" in cluster.refused("scontrol", "delete", "ReservationName=m")


def test_times_are_read_in_the_named_zone(cluster):
    keys = ("Duration=60", "NodeCnt=1", f"Users={ME}", "Flags=DAILY", "StartTime=2051-07-01T08:00")
    tokyo = {"TZ": "Asia/Tokyo"}
    cluster.run(*CREATE, "Res=a", *keys, "TimeZone=America/New_York", env=tokyo)
    assert shown(cluster, "a")["StartTime"] == "2051-07-01T12:00:00"
    cluster.run(*CREATE, "Res=b", *keys, env=tokyo)
    assert shown(cluster, "b")["TimeZone"] == "Asia/Tokyo"
    assert shown(cluster, "b", "Asia/Tokyo")["StartTime"] == "2051-07-01T08:00:00"
    for word, message in [
        ("TimeZone=Europe/Olso", "did you mean 'Europe/Oslo'"),
        ("Flags=MAGNETIC", "MAGNETIC is not supported"),
        ("Flags=WEEKLY", "only one way"),
        ("Duration=0", "above 0"),
        ("Users=nobody-at-all", "nobody-at-all"),
        ("Nodse=n1", "the nearest is Nodes"),
        ("NodeCnt=3", "there are 2 to choose from"),
    ]:
        assert message in cluster.refused(*CREATE, *keys, word)


def test_only_staff_make_one_and_only_its_guests_use_it(make_cluster, three_users):
    first, second, stranger = three_users
    cluster = make_cluster(
        SITE + "reservations: [{name: lab, nodes: n1, start: 2020-01-01, duration: unlimited, "
        f"time_zone: UTC, groups: [{first.extra_group}]}}]\n"
    )

    def admits(name, user):
        argv = ("sbatch", "--test-only", f"--reservation={name}", "-t1", "--wrap=true")
        done = cluster.run(*argv, user=user, check=False)
        assert done.returncode == 0 or "Access denied to requested reservation" in done.stderr
        return done.returncode == 0

    keys = ("Res=r", "Start=now", "Duration=60", "Nodes=n2")
    assert "operator" in cluster.refused(*CREATE, *keys, f"Users={first.name}", user=first)
    assert [admits("lab", user) for user in three_users] == [True, True, False]
    cluster.run(*CREATE, *keys, f"Users=-{second.name}")
    assert [admits("r", user) for user in three_users] == [True, False, True]
    cluster.run("scontrol", "update", "Res=r", "Users=", f"Groups={first.extra_group}")
    assert [admits("r", user) for user in three_users] == [True, True, False]
    cluster.run("scontrol", "update", "Res=r", f"Users+={stranger.name}")
    assert admits("r", stranger)


def test_a_job_from_before_there_were_accounts_follows_its_labels_place(make_cluster):
    cluster = make_cluster(SITE)
    cluster.run("scontrol", "create", "ReservationName=r", "Start=2090-01-01", "Duration=60",
                "Nodes=n2", "Accounts=-faculty")
    job = cluster.submit("-Alab", "--reservation=r", "-t1", wrap="true")
    for words in ("faculty", "other", "lab parent=other"):
        cluster.run("sacctmgr", "-i", "add", "account", *words.split())
    for parent, reason in [("faculty", "ReservationInvalid"), ("other", "Reservation")]:
        cluster.run("sacctmgr", "-i", "modify", "account", "lab", "set", f"parent={parent}")
        assert cluster.out("squeue", "-hj", job, "-o%r") == reason


def test_a_listed_account_stands_for_its_subtree_in_any_case(make_cluster):
    cluster = make_cluster(SITE + f"""\
accounts:
  - {{name: physics, users: [{ME}]}}
  - {{name: lattice, parent: physics, users: [{ME}]}}
  - {{name: bio, users: [{ME}]}}
users: [{{name: {ME}, default_account: lattice}}]
reservations:
  - {{name: own, nodes: n1, start: 2200-01-01, duration: 1h, time_zone: UTC, accounts: [Physics]}}
""")

    def admitted(name):
        test = ("sbatch", "--hold", f"--reservation={name}", "-t1", "--wrap=true")
        return [account for account in ("physics", "lattice", "bio", "")
                if cluster.run(*test, f"--account={account}", check=False).returncode == 0]

    create = ("scontrol", "create", "ReservationName=r", "Start=now", "Duration=60", "Nodes=n2")
    assert admitted("own") == ["physics", "lattice", ""]
    assert "there is no account 'fysics'" in cluster.refused(*create, "Accounts=-fysics")
    cluster.run(*create, "Accounts=-PHYSICS")
    assert admitted("r") == ["bio"]
    cluster.run("scontrol", "update", "ReservationName=r", "Accounts=lattice,Bio")
    cluster.run("scontrol", "update", "ReservationName=r", "Accounts-=BIO")
    assert admitted("r") == ["lattice", ""]


def test_why_blames_the_reservation_that_has_the_far_nodes(make_cluster):
    cluster = make_cluster("""\
switches: [{name: a, parent: top}, {name: b, parent: top}, {name: top}]
nodes:
  - {names: "n[1-2]", cpus: 1, memory: 1G, switch: a}
  - {names: "n[3-4]", cpus: 1, memory: 1G, switch: b}
""")
    for node in ("n1", "n4"):
        cluster.wait_for_state(cluster.submit("-w", node, "-t60", wrap=cluster.gate()), "RUNNING")
    job = cluster.submit("-N2", "-t10", wrap="true")

    def kinds():
        told = json.loads(cluster.out("drover", "why", "--json", job))
        return [reason["kind"] for reason in told["reasons"]]

    assert kinds() == ["island"]
    cluster.run(*CREATE, "Start=now", "Duration=30", "Nodes=n3", f"Users={ME}")
    assert kinds() == ["reservation"]
