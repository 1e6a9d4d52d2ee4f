"""The audit log and notices, with real Unix users."""

import email
import email.policy
import json
import sqlite3

import pytest

SITE = """
cluster: audited
nodes: [{names: "n[1-2]", cpus: 2, memory: 2G}]
"""


def listed(cluster, *arguments, **options):
    return json.loads(cluster.out("drover", *arguments, "--json", **options))


def log(cluster, *arguments, fields=("user", "action", "target", "reason")):
    entries = listed(cluster, "audit", *arguments)
    return [tuple(entry[field] for field in fields) for entry in entries]


@pytest.fixture
def staffed(make_cluster, three_users):
    """The first of the users is an operator."""
    return make_cluster(SITE + f"operators: {{users: [{three_users[0].name}]}}\n")


def test_each_kind_of_action_is_recorded_with_who_what_and_why(staffed, three_users):
    operator, user, _ = three_users
    name = operator.name

    def operate(*words, **options):
        staffed.run(*words, user=operator, **options)

    job = staffed.submit("-H", wrap="true", user=user)
    array = staffed.submit("-H", "--array=1-9", wrap="true", user=user)
    operate("scontrol", "update", "NodeName=n[1-2]", "State=DRAIN", "Reason=new BIOS")
    operate("scontrol", "--reason=done", "update", "NodeName=n1", "State=RESUME")
    operate("scontrol", "create", "reservation", "ReservationName=course", "Nodes=n1",
            "StartTime=now+1day", "Duration=60", f"Users={user.name}")
    operate("scontrol", "delete", "ReservationName=course", env={"DROVER_REASON": "called off"})
    operate("scontrol", "update", f"JobId={job}", "TimeLimit=90")
    operate("scancel", "--reason=runaway", f"{array}_[2-4]", job)
    operate("sacctmgr", "-i", "--reason=new grant", "add", "account", "lab")
    operate("sacctmgr", "-i", "add", "user", user.name, "account=lab")
    operate("sacctmgr", "-i", "modify", "account", "lab", "set", "fairshare=7")
    operate("sdiag", "--reset")
    operate("drover", "inventory", "set", "n[1-2]", "--vendor=Acme", "--reason=invoice")
    operate("drover", "maintenance", "add", "--start=now+2days", "--duration=1h", "--reason=power",
            "works")
    staffed.run("drover", "advisory", "add", "CVE-1", "--nodes=n2", "--severity=low", "--summary=x",
                env={"SUDO_USER": "kim"})
    staffed.crash_and_restart("controller")
    assert log(staffed) == [
        (name, "node drain", "n[1-2]", "new BIOS"),
        (name, "node resume", "n1", "done"),
        (name, "reservation create", "course", None),
        (name, "reservation delete", "course", "called off"),
        (name, "job update", job, None),
        (name, "job cancel", f"{array}_[2-4],{job}", "runaway"),
        (name, "account add", "lab", "new grant"),
        (name, "member add", user.name, None),
        (name, "account modify", "lab", None),
        (name, "statistics reset", None, None),
        (name, "inventory change", "n[1-2]", "invoice"),
        (name, "reservation create", "works", "power"),
        ("root", "advisory add", "CVE-1", None),
    ]
    details = [detail for detail, in log(staffed, fields=["detail"])]
    assert "duration_s=3600" in details[2] and "share=7" in details[8]
    assert details[4] == f"owner={user.name} time_limit_s=5400"

    def numbers(*arguments):
        return [number for number, in log(staffed, *arguments, fields=["number"])]

    assert numbers("--target=n2") == [1, 11]
    assert numbers("-t", array) == numbers("-t", f"{array}_3") == [6]
    assert numbers("--action=job") == [5, 6]
    assert numbers("--user=kim") == numbers("--user=0") == numbers("--last=1") == [13]
    assert numbers("--since=1d") == list(range(1, 14))
    assert numbers("--since=now+1hour") == numbers("--until=1d") == []
    assert "root (kim)" in staffed.out("drover", "audit", user=operator)


def test_everyday_work_and_mistakes_leave_no_entry(staffed, three_users):
    user = three_users[1]
    job = staffed.submit("-H", wrap="true", user=user)
    staffed.run("scontrol", "update", f"JobId={job}", "Comment=mine", user=user)
    staffed.run("srun", "true", user=user)
    staffed.refused("scancel", job, user=three_users[2])
    staffed.run("scancel", job, user=user)
    staffed.refused("scontrol", "update", "NodeName=n9", "State=DRAIN", "Reason=x")
    assert "at most 1024 bytes" in staffed.refused(
        "scontrol", "update", "NodeName=n1", "State=RESUME", "--reason", "x" * 2000)
    staffed.run("drover", "inventory", "set", "n1", "--vendor=Acme", "--dry-run")
    staffed.run("scontrol", "reconfigure")
    assert not log(staffed)
    assert "only an administrator or operator" in staffed.refused("drover", "audit", user=user)


def test_denied_administration_is_recorded_but_cannot_fill_the_log(staffed, three_users):
    operator, user, other = three_users
    staffed.refused("scontrol", "reconfigure", user=operator)
    for _ in range(22):
        staffed.refused("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=x", user=user)
    staffed.refused("drover", "inventory", "set", "n1", "--vendor=Acme", user=other,
                    env={"DROVER_REASON": "x" * 1000})
    staffed.crash_and_restart("controller")
    assert log(staffed, "--action=refused") == [
        (operator.name, "refused reload", None, None),
        *[(user.name, "refused act on nodes", "n1", None)] * 20,
        (other.name, "refused change inventory", None, None)]
    details = [entry["detail"] for entry in listed(staffed, "audit", "--user", user.name)]
    assert "only an administrator" in details[0] and "no more" not in details[-2]
    assert "no more of this user's are recorded" in details[-1]


def test_quotes_and_newlines_stay_text_in_records_and_searches(make_cluster):
    cluster, text = make_cluster(SITE), "x'); DROP TABLE records; --\"\\%s"
    job = cluster.submit("-J", text, wrap="true")
    cluster.run("drover", "inventory", "set", "n1", f"--vendor={text}", f"--reason={text}")
    cluster.run("drover", "notices", "send", "--administrators", text, f"{text}\n{text}")
    cluster.wait_for_end(job)
    cluster.crash_and_restart("controller")
    assert cluster.out("sacct", "-nPX", f"--name={text}", "-o", "JobID") == job
    assert text in [asset["vendor"] for asset in listed(cluster, "inventory")]
    assert log(cluster, "--action=inventory", fields=["reason"]) == [(text,)]
    [notice] = listed(cluster, "notices", "--everyone")
    assert (notice["subject"], notice["text"].rstrip()) == (text, f"{text}\n{text}")
    for option in ("--action", "--target", "--user"):
        assert not log(cluster, f"{option}=x' OR ''='")


def test_a_reload_is_recorded_once_with_the_lines_that_changed(make_cluster):
    cluster = make_cluster(SITE)
    cluster.site.write_text(SITE + "licences: {matlab: 2}\n")
    cluster.run("drover", "reload", cluster.site, "--reason=bought \x1b[2J seats")
    cluster.kill("controller")
    cluster.site.write_text(SITE + "licences: {matlab: 3}\n")
    cluster.up()
    first, second = listed(cluster, "audit")
    assert (first["action"], first["reason"]) == ("site reload", "bought \x1b[2J seats")
    assert second["detail"].endswith(" | - licences: {matlab: 2} | + licences: {matlab: 3}")
    assert "\x1b" not in cluster.out("drover", "audit")


def test_the_log_is_paged_and_is_not_read_at_start_up(make_cluster):
    cluster = make_cluster(SITE)
    rows = "".join(f"n1,part{number},{'x' * 900}\n" for number in range(1500))
    cluster.run("drover", "inventory", "import", "-", input="node,component,note\n" + rows)
    assert log(cluster, "--all", fields=["number"]) == [(n,) for n in range(1, 1501)]
    latest = cluster.run("drover", "audit", "--csv")
    assert len(latest.stdout.splitlines()) == 51 and "the latest 50" in latest.stderr

    cluster.down()
    store = sqlite3.connect(cluster.dir / "store/drover.db")
    with store:
        store.execute("UPDATE records SET body = x'00' WHERE kind = 1000 AND"
                      " name = (SELECT min(name) FROM records WHERE kind = 1000)")
    store.close()
    cluster.up()
    assert len(log(cluster, "--last=1500")) == 1500
    assert "an archived record was altered" in cluster.refused("drover", "audit", "--all")


def test_a_notice_is_listed_and_mailed_to_those_it_is_for(make_cluster, three_users):
    first, second, stranger = three_users
    cluster = make_cluster(SITE, start=False)
    sendmail = cluster.script("sendmail", f"cd {cluster.work}",
                              '{ echo "Arguments: $*"; cat; } >$$', "mv $$ sent.mail")
    cluster.site.write_text(SITE + f"mail: {{program: {sendmail}, domain: example.org}}\n"
                            f"condos: [{{name: lab, nodes: n1, groups: [{first.extra_group}]}}]\n")
    cluster.up()
    subject = "Kühlung fällt aus, " * 4 + "heute"
    cluster.run("drover", "notices", "send", "--condo=lab", f"--user={first.name}",
                "--administrators", "--topic=cooling", subject, "-", input="one\ntwo")
    cluster.wait_for_file("sent.mail")
    mail = email.message_from_bytes((cluster.work / "sent.mail").read_bytes(),
                                    policy=email.policy.default)
    addresses = sorted(f"{name}@example.org" for name in (first.name, second.name, "root"))
    assert sorted(mail["Arguments"].split()) == ["-i", *addresses]
    assert sorted(mail["To"].split(", ")) == addresses
    assert (mail["Subject"], mail.get_content()) == (f"[audited] {subject}", "one\ntwo\n")

    cluster.run("drover", "notices", "send", "-u", stranger.name, "private")
    cluster.crash_and_restart("controller")

    def subjects(*arguments, **options):
        return [notice["subject"] for notice in listed(cluster, "notices", *arguments, **options)]

    assert subjects(user=second) == subjects() == [subject]
    assert subjects(user=stranger) == subjects("-u", stranger.name) == ["private"]
    assert subjects("--everyone") == [subject, "private"]
    assert subjects("--everyone", "--topic=cooling") == [subject]
    for words in (["--everyone"], ["-u", stranger.name], ["send", "-uroot", "hello"]):
        assert "only an admin" in cluster.refused("drover", "notices", *words, user=second)
    assert "no condo 'lag'" in cluster.refused("drover", "notices", "send", "--condo=lag", "x")
    assert log(cluster, fields=["action", "target"]) == [
        ("notice send", "1"), ("notice send", "2"), ("refused send notices", None)]


def test_tokens_and_revocations_are_recorded_without_the_secret(bare_network):
    network = bare_network
    network.init()
    token = network.head.out("drover", "token", "c1", "--reason=new node")
    network.head.run("drover", "revoke", "c1", "--reason=wrong machine")
    assert log(network.head, fields=["action", "target", "reason", "detail"]) == [
        ("node token", "c1", "new node", "valid_s=900"),
        ("node revoke", "c1", "wrong machine", None),
    ]
    assert token not in network.head.out("drover", "audit")


def test_mail_reaches_those_who_have_a_group_as_their_primary_one(make_cluster, users):
    cluster = make_cluster(SITE, start=False)
    sendmail = cluster.script("sendmail", f'echo "$*" >{cluster.work}/sent')
    cluster.site.write_text(SITE + f"mail: {{program: {sendmail}}}\n"
                            f"condos: [{{name: lab, nodes: n1, groups: [{users[0].name}]}}]\n")
    cluster.up()
    cluster.run("drover", "notices", "send", "--condo=lab", "hello")
    assert cluster.wait_for_file("sent").split() == ["-i", users[0].name]


def test_what_commands_do_by_themselves_is_recorded(make_scratch):
    scratch = make_scratch()
    scratch.fs("purge", "scratch", "--dry-run")
    scratch.fs("purge", "scratch", "--reason=nearly full")
    scratch.cluster.down("--reason=new disk")
    scratch.cluster.up()
    assert [entry[:2] for entry in log(scratch.cluster, fields=("action", "reason", "target"))
            if entry[0] != "site reload"] == [
        ("fs init", None), ("fs purge", "nearly full"), ("cluster down", "new disk")]
    assert len(log(scratch.cluster, "--target=scratch")) == 2
