"""Mail about jobs, through a stand-in for sendmail that keeps what it is given."""

import email
import email.policy
import os
import pwd

import pytest

SITE = """
nodes: [{names: n1, cpus: 4, memory: 4G}]
mail: {program: SENDMAIL, from: hpc@example.org, domain: example.org}
"""
OWN_ADDRESS = f"{pwd.getpwuid(os.getuid()).pw_name}@example.org"


@pytest.fixture
def cluster(make_cluster):
    made = make_cluster(SITE, start=False)
    sendmail = made.root / "sendmail"
    sendmail.write_text(
        f'#!/bin/sh\ncd {made.work}\n{{ echo "Arguments: $*"; cat; }} >$$\nmv $$ $$.mail\n'
    )
    sendmail.chmod(0o755)
    made.site.write_text(SITE.replace("SENDMAIL", str(sendmail)))
    made.up()
    return made


def mails(cluster):
    """All that have been sent; a last one, which a user's others all go before, marks the end."""
    def read():
        files = [path.read_bytes() for path in cluster.work.glob("*.mail")]
        return [email.message_from_bytes(text, policy=email.policy.default) for text in files]

    running = cluster.processes
    cluster.submit("-Jlast", "--mail-type=END", wrap="true")
    cluster.wait_until(lambda: any("=last " in mail["Subject"] for mail in read()), "the last mail")
    cluster.wait_until(lambda: not any("sendmail" in line for line in running().values()))
    return [mail for mail in read() if "=last " not in mail["Subject"]]


def events(cluster):
    """Each mail's job name and event."""
    subjects = [mail["Subject"] for mail in mails(cluster)]
    return sorted(subject.partition("Name=")[2].partition(",")[0] for subject in subjects)


def test_each_event_is_sent_once_if_it_is_asked_for(cluster):
    script = cluster.script("s", "#SBATCH --mail-type=begin", "#SBATCH --mail-type=end,fail", ":")
    good = cluster.submit("-Jgood", script)
    jobs = [
        good,
        cluster.submit("-Jbad", "--mail-type=END,FAIL", wrap="exit 3"),
        cluster.submit("-Jended", "--mail-type=END", wrap="exit 3"),
        cluster.submit("-Jsound", "--mail-type=FAIL", wrap="true"),
        cluster.submit("-Jquiet", "--mail-type=NONE", script),
    ]
    doomed = cluster.submit("-Jdoomed", "--mail-type=ALL", f"-dafternotok:{good}", wrap="true")
    again = cluster.submit("-Jagain", "--mail-type=REQUEUE", wrap=cluster.gate())
    for job in jobs:
        cluster.wait_for_end(job)
    cluster.wait_for_state(again, "RUNNING")
    cluster.run("scontrol", "requeuehold", again)
    cluster.wait_for_state(again, "PENDING")
    expected = ["again Requeued", "bad Failed", "doomed Invalid dependency", "ended Ended",
                "good Began", "good Ended"]
    assert events(cluster) == expected
    for path in cluster.work.glob("*.mail"):
        path.unlink()
    cluster.crash_and_restart("controller")
    cluster.run("scancel", doomed)
    assert events(cluster) == ["doomed Ended"]


def test_the_time_limit_is_announced(cluster):
    job = cluster.submit("-Jslow", "--mail-type=TIME_LIMIT,TIME_LIMIT_50", wrap=cluster.gate())
    cluster.wait_for_state(job, "RUNNING")
    cluster.run("scontrol", "update", f"job={job}", "EndTime=now+3")
    assert cluster.wait_for_end(job) == "TIMEOUT"
    assert events(cluster) == ["slow Reached 50% of time limit", "slow Reached time limit"]


def test_an_array_is_one_job_unless_its_tasks_are_asked_for(cluster):
    code = "exit $((SLURM_ARRAY_TASK_ID == 2))"
    whole = cluster.submit("-Jwhole", "-a1-6", "--mail-type=ALL", wrap=code)
    each = cluster.submit("-Jeach", "-a1-2", "--mail-type=END,FAIL,ARRAY_TASKS", wrap=code)
    cluster.wait_for_end(whole)
    cluster.wait_for_end(each)
    assert events(cluster) == ["each Ended", "each Failed", "whole Began", "whole Failed"]
    [summary] = [mail for mail in mails(cluster) if "whole Failed" in mail["Subject"]]
    assert summary["Subject"] == (
        f"Slurm Array Summary Job_id={whole}_* ({whole}) Name=whole Failed, Mixed"
    )
    assert "5 completed, 1 failed, 0 cancelled" in summary.get_content()


@pytest.mark.parametrize("address, recipients", [
    ("a@b.org, c", "a@b.org c@example.org"),
    ("-C/tmp/x", OWN_ADDRESS),
    ("|command", OWN_ADDRESS),
    ("a@b.org\nBcc: c@d.org", OWN_ADDRESS),
])
def test_users_text_stays_text(cluster, address, recipients):
    done = cluster.run("sbatch", "-W", "--mail-type=END", f"--mail-user={address}",
                       "-J", "é\nBcc: x@y.org\n\n.", "--wrap=true")
    assert ("--mail-user is ignored" in done.stderr) == (recipients == OWN_ADDRESS)
    [mail] = mails(cluster)
    assert mail["Arguments"] == f"-i -f hpc@example.org {recipients}"
    assert "Bcc" not in mail and "Name=é?Bcc: x@y.org??. Ended" in mail["Subject"]


def test_without_sendmail_sbatch_says_so(cluster):
    (cluster.root / "sendmail").unlink()
    done = cluster.run("sbatch", "-W", "--mail-type=ALL", "--wrap=true")
    assert "--mail-type is ignored: the controller's machine has no /" in done.stderr


def test_a_preempted_job_is_told_for_whom(cluster):
    cluster.run("sacctmgr", "-i", "add", "qos", "high", "Preempt=normal")
    cluster.run("sacctmgr", "-i", "modify", "account", "root", "set", "qos+=high")
    options = ("-c2", "--mail-type=REQUEUE,FAIL")
    for job in (cluster.submit("-Jagain", *options, wrap=cluster.gate()),
                cluster.submit("-Jonce", "--no-requeue", *options, wrap=cluster.gate())):
        cluster.wait_for_state(job, "RUNNING")
    urgent = cluster.submit("--qos=high", "-c4", wrap="true")
    cluster.wait_for_end(urgent)
    cluster.open_gate()
    sent = mails(cluster)
    assert sorted(mail["Subject"].partition("Name=")[2].partition(",")[0] for mail in sent) == [
        "again Requeued", "once Failed"]
    for mail in sent:
        assert "PREEMPTED" in mail.get_content() and f"job {urgent} of" in mail.get_content()
