"""Owners and guests, as real users with real processes."""

import json
import threading

import pytest

from harness import is_alive

SITE = """\
cluster: condos
containment: {containment}
nodes:
  - {{names: "c[1-2]", cpus: 2, memory: 2G, gpus: {{v100: 1}}, tmp: 1G}}
partitions:
  - {{name: idle, nodes: all, guest: true, default: true}}
condos:
  - {{name: physics, nodes: "c[1-2]", groups: [{group}], {terms}}}
"""
FULL = ("-w", "c1", "-c", "2", "--mem=100M")
STUBBORN = "trap '' TERM; echo $$ > pid; echo began; while :; do sleep 0.05; done"


class Condo:
    def __init__(self, cluster, people):
        self.cluster, (self.owner, self.fellow, self.stranger) = cluster, people

    def guest(self, *options, wrap=STUBBORN):
        job = self.cluster.submit(*options, wrap=wrap, user=self.stranger)
        self.cluster.wait_for_state(job, "RUNNING")
        return job

    def claim(self, *options, wrap=None):
        return self.cluster.submit("-p", "physics", *options, wrap=wrap or self.cluster.gate(),
                                   user=self.owner)

    def said(self, job, words, times=1):
        path = self.cluster.work / f"slurm-{job}.out"
        self.cluster.wait_until(lambda: path.exists() and path.read_text().count(words) >= times,
                                f"'{words}' in {path}")
        return path.read_text()

    def why(self, job):
        return " ".join(self.cluster.out("drover", "why", job).split())


@pytest.fixture
def make_condo(make_cluster, three_users):
    def make(terms="", containment="auto"):
        site = SITE.format(group=three_users[0].extra_group, terms=terms, containment=containment)
        condo = Condo(make_cluster(site), three_users)
        return condo, condo.cluster

    return make


@pytest.mark.parametrize("containment", ["auto", "process"])
def test_a_requeued_guest_is_told_and_never_looks_finished(make_condo, containment):
    condo, cluster = make_condo(containment=containment)
    guest = condo.guest(*FULL, wrap="test $SLURM_RESTART_COUNT && exit; " + STUBBORN)
    condo.said(guest, "began")
    pid = int(cluster.wait_for_file("pid"))
    assert "guest of the condo physics" in condo.why(guest)
    seen, enough = set(), threading.Event()

    def poll():
        while not (seen and enough.is_set()):
            seen.update({cluster.squeue(guest), cluster.sacct(guest)})

    poller = threading.Thread(target=poll)
    poller.start()
    try:
        owner = condo.claim(*FULL)
        cluster.wait_for_state(owner, "RUNNING")
    finally:
        enough.set()
        poller.join()
    assert seen and seen <= {"RUNNING", "COMPLETING", "PENDING"}
    assert not is_alive(pid)
    cause = f"job {owner} of {condo.owner.name}, an owner of the condo physics"
    assert cause in condo.why(guest)
    assert f"PreemptedBy={owner} Preemptions=1" in cluster.out("scontrol", "show", "job", guest)

    cluster.open_gate()
    output = cluster.output(guest)
    assert output.startswith("began\n") and "DUE TO PREEMPTION ***" in output and cause in output
    assert cluster.out("sacct", "-nPXD", "-j", guest, "-o", "State").split() == [
        "PREEMPTED", "COMPLETED"]


@pytest.mark.parametrize("terms, option", [("preempt: cancel", "--requeue"), ("", "--no-requeue")])
def test_a_guest_that_is_not_requeued_ends_as_preempted(make_condo, terms, option):
    condo, cluster = make_condo(terms)
    guest = condo.guest("-N2", "--exclusive", option, wrap="srun sh -c 'echo began; sleep 600'")
    condo.said(guest, "began", 2)
    cluster.wait_for_state(condo.claim(), "RUNNING")
    assert cluster.wait_for_end(guest) == "PREEMPTED"
    assert cluster.squeue(guest, "%t") == "PR"
    lately = ("-S", "now-1hour", "-E", "now+1hour")
    assert cluster.out("sacct", "-nPX", "-a", *lately, "-s", "PR", "-o", "JobID") == guest
    assert "will not run again" in cluster.output(guest)
    assert "was preempted" in condo.why(guest)


@pytest.mark.parametrize("containment", ["auto", "process"])
def test_a_suspended_guest_goes_on_where_it_was(make_condo, containment):
    condo, cluster = make_condo("preempt: suspend", containment)
    guest = condo.guest(*FULL, wrap=f"echo began; {cluster.gate('guest')}; echo ended")
    condo.said(guest, "began")
    owner = condo.claim(*FULL)
    cluster.wait_for_state(owner, "RUNNING")
    assert cluster.squeue(guest) == "SUSPENDED"
    condo.said(guest, "SUSPENDED AT")
    cluster.open_gate("guest")
    cluster.crash_and_restart("controller")
    assert "resumes when its CPUs are free" in condo.why(guest)
    assert "ended" not in condo.said(guest, "began")
    cluster.open_gate()
    output = cluster.output(guest)
    assert (output.count("began"), output.count("SUSPENDED AT")) == (1, 1)
    assert output.endswith("ended\n") and cluster.sacct(guest) == "COMPLETED"


@pytest.mark.parametrize("scarce", ["--mem=1500M", "--gres=gpu:1", "--tmp=600M"])
def test_what_suspension_would_keep_is_freed_by_requeueing(make_condo, scarce):
    condo, cluster = make_condo("preempt: suspend")
    options = ("-w", "c1", "--mem=100M", scarce)
    guest = condo.guest(*options)
    cluster.wait_for_state(condo.claim(*options), "RUNNING")
    assert cluster.squeue(guest) == "PENDING"
    assert "than suspending it would free" in condo.why(guest)


def test_a_program_saves_its_work_in_the_grace_though_its_script_dies(make_condo):
    condo, cluster = make_condo("grace: 10m, signal: USR1")
    save = f"echo saving; {cluster.gate('saved')}; echo saved; exit"
    program = cluster.script("program", f'trap "{save}" USR1', "echo began",
                             "while :; do sleep 0.05; done")
    guest = condo.guest(*FULL, wrap=f"{program}; true")
    condo.said(guest, "began")
    owner = condo.claim(*FULL)
    condo.said(guest, "saving")
    assert "It has 600 s before it is stopped" in condo.said(guest, "WARNED AT")
    late = cluster.submit("-w", "c1", wrap="true", user=condo.stranger)
    cluster.run("drover", "reload", "--dir", cluster.dir)
    cluster.crash_and_restart("controller", "agent")
    cluster.wait_until(lambda: "Room is held for it" in condo.why(owner))
    assert "It is to be preempted (requeue)" in condo.why(guest)
    cluster.open_gate("saved")
    cluster.wait_for_state(owner, "RUNNING")
    output = condo.said(guest, "saved")
    assert (output.count("saving"), output.count("WARNED AT")) == (1, 1)
    assert (cluster.squeue(guest), cluster.squeue(late)) == ("PENDING", "PENDING")


def test_a_guest_gets_the_signal_that_it_asked_for(make_condo):
    condo, cluster = make_condo("grace: 10m")
    guest = condo.guest(*FULL, "--signal=B:USR2@10",
                        wrap="trap 'echo noted; exit' USR2; " + STUBBORN)
    condo.said(guest, "began")
    cluster.wait_for_state(condo.claim(*FULL), "RUNNING")
    assert "noted" in condo.said(guest, "began")


def test_a_guest_is_killed_when_the_grace_is_over(make_condo):
    condo, cluster = make_condo("grace: 1s")
    guest = condo.guest(*FULL)
    condo.said(guest, "began")
    cluster.wait_for_state(condo.claim(*FULL), "RUNNING")
    events = json.loads(cluster.out("drover", "why", "--json", guest))["timeline"]
    at_ms = {event["event"]: event["at_ms"] for event in events}
    assert at_ms["requeued"] - at_ms["warned"] >= 1000


def test_min_run_protects_a_guest_and_estimates_say_for_how_long(make_condo):
    condo, cluster = make_condo("min_run: 1h")
    guest = condo.guest(*FULL, "-t", "1-0", wrap=cluster.gate())
    env = {"SLURM_TIME_FORMAT": "%s"}
    began = int(cluster.out("squeue", "-h", "-j", guest, "-o", "%S", env=env))
    owner = condo.claim(*FULL)
    assert int(cluster.out("squeue", "-h", "-j", owner, "-o", "%S", env=env)) == began + 3600
    assert (cluster.squeue(guest), cluster.squeue(owner, "%r")) == ("RUNNING", "Resources")
    assert f"the last is job {guest}" in condo.why(owner)


def test_an_interactive_guest_is_told(make_condo):
    condo, cluster = make_condo()
    srun = cluster.start("srun", *FULL, "sh", "-c", "echo $SLURM_JOB_ID; sleep 600",
                         user=condo.stranger)
    guest = srun.stdout.readline().strip()
    cluster.wait_for_state(condo.claim(*FULL), "RUNNING")
    errors = srun.communicate()[1]
    assert srun.returncode != 0 and "preempt" in errors.lower(), errors
    assert cluster.wait_for_end(guest) == "PREEMPTED"


def test_owners_manage_their_members(make_condo):
    condo, cluster = make_condo("grace: 30s")
    name, members = condo.stranger.name, ("drover", "condo", "members", "physics")
    assert "guests in the partition idle" in cluster.refused(
        "sbatch", "-p", "physics", "--wrap=true", user=condo.stranger)
    assert "only the owners" in cluster.refused(*members, "add", name, user=condo.stranger)
    assert "no user" in cluster.refused(*members, "add", name + "z", user=condo.owner)
    condo.guest(*FULL, wrap=cluster.gate())
    [listed] = json.loads(cluster.out("drover", "condo", "list", "--json"))
    assert (listed["nodes"], listed["guests_cpus"], listed["grace_s"]) == ("c[1-2]", 2, 30)
    shown = cluster.out("scontrol", "show", "partition", "idle")
    assert "PreemptMode=REQUEUE" in shown and "GraceTime=30" in shown

    cluster.run(*members, "add", name, user=condo.fellow)
    cluster.crash_and_restart("controller")
    rows = json.loads(cluster.out(*members, "--json"))
    assert [(row["name"], row["role"], row["added_by"]) for row in rows] == [
        (condo.owner.extra_group, "owner", None), (name, "member", condo.fellow.name)]
    job = cluster.submit("-p", "physics", wrap="true", user=condo.stranger)
    assert cluster.wait_for_end(job) == "COMPLETED"
    cluster.run(*members, "remove", name, user=condo.owner)
    cluster.refused("sbatch", "-p", "physics", "--wrap=true", user=condo.stranger)


def test_sacctmgr_lets_one_qos_preempt_another(make_cluster):
    cluster = make_cluster("nodes: [{names: n1, cpus: 1, memory: 1G}]\n")

    def change(*words):
        return cluster.run("sacctmgr", "-i", *words)

    change("add", "qos", "low", "PreemptMode=cancel", "GraceTime=1")
    change("add", "qos", "high", "Preempt=normal")
    change("modify", "qos", "high", "set", "Preempt+=low")
    change("modify", "qos", "high", "set", "Preempt-=normal")
    change("modify", "account", "root", "set", "qos+=low,high")
    assert "circle" in cluster.refused("sacctmgr", "-i", "modify", "qos", "low", "set",
                                       "Preempt=high")
    assert cluster.out("sacctmgr", "-nP", "show", "qos", "high,low",
                       "format=Name,Preempt,PreemptMode,GraceTime").split() == [
        "high|low|requeue|00:00:00", "low||cancel|00:00:01"]
    low = cluster.submit("--qos=low", wrap=cluster.gate())
    cluster.wait_for_state(low, "RUNNING")
    normal = cluster.submit(wrap=cluster.gate())
    high = cluster.submit("--qos=high", wrap=cluster.gate())
    cluster.wait_for_state(high, "RUNNING")
    assert (cluster.squeue(low), cluster.squeue(normal)) == ("PREEMPTED", "PENDING")
    assert "in the QOS high" in " ".join(cluster.out("drover", "why", low).split())


@pytest.mark.parametrize("containment", ["auto", "process"])
@pytest.mark.parametrize("options, first", [([], "trap '' TERM"), (["--signal=USR1@1"], "true")])
def test_a_guest_that_cannot_notice_its_warning_may_finish(make_condo, containment, options, first):
    condo, cluster = make_condo("grace: 10m", containment)
    cluster.run("mkfifo", "-m", "666", "pipe")
    guest = condo.guest(*FULL, *options, wrap=f"{first}; exec 3<>pipe; echo began; read x <&3")
    condo.said(guest, "began")
    owner = condo.claim(*FULL)
    condo.said(guest, "WARNED AT")
    (cluster.work / "pipe").write_text("finish\n")
    cluster.wait_for_state(owner, "RUNNING")
    assert cluster.out("sacct", "-nPXD", "-j", guest, "-o", "State") == "COMPLETED"


def test_a_checkpoint_is_no_result_though_the_owner_has_gone(make_condo):
    condo, cluster = make_condo("grace: 10m, signal: USR1")
    save = f"echo saving; {cluster.gate('saved')}; exit 0"
    guest = condo.guest(*FULL, wrap=f'test $SLURM_RESTART_COUNT && exit; trap "{save}" USR1; '
                        + STUBBORN)
    condo.said(guest, "began")
    owner = condo.claim(*FULL)
    condo.said(guest, "saving")
    cluster.run("scancel", owner)
    cluster.crash_and_restart("controller")
    cluster.open_gate("saved")
    cluster.wait_for_end(guest)
    assert cluster.out("sacct", "-nPXD", "-j", guest, "-o", "State").split() == [
        "PREEMPTED", "COMPLETED"]
    events = json.loads(cluster.out("drover", "why", "--json", guest))["timeline"]
    assert [event["event"] for event in events].count("eligible") == 1


@pytest.mark.parametrize("options, state", [([], "PENDING"), (["-r", "n"], "PREEMPTED")])
def test_a_grid_engine_guest_is_requeued_unless_it_forbids_that(make_condo, options, state):
    condo, cluster = make_condo()
    guest = cluster.out("qsub", "-terse", "-cwd", "-l", "h=c1", *options,
                        cluster.script("job", STUBBORN), user=condo.stranger)
    cluster.wait_for_state(guest, "RUNNING")
    cluster.wait_for_state(condo.claim(*FULL), "RUNNING")
    assert cluster.squeue(guest) == state
