"""Staging files in and out, through the real rclone."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest

import wire
from conftest import public_folder
from harness import is_alive, process_state, wait_until
from portal import start_portal

pytestmark = pytest.mark.skipif(not shutil.which("rclone"), reason="rclone is not installed")

# mercury in small: only the transfer server reaches the tape, and it is in no partition.
SITE = """\
cluster: mercury
nodes:
  - {{names: n1, cpus: 1, memory: 1G}}
  - {{names: dtn, cpus: 2, memory: 1G}}
  - {{names: login, role: login}}
partitions:
  - {{name: main, nodes: n1, default: true}}
filesystems:
  - name: scratch
    path: {top}/scratch/$USER
    variable: SCRATCH
    transfer_nodes: dtn
    purge: {{after: 1s, notice: 0s}}
  - {{name: tape, path: {top}/tape, nodes: dtn}}
"""
CONDO = "condos: [{name: lab, nodes: n1, users: [%s], preempt: requeue, min_run: 0s, grace: 0s}]\n"


class Mercury:
    """A cluster, and a user whose rclone remote `store` is a folder."""

    def __init__(self, cluster, top, user):
        self.cluster, self.top, self.user = cluster, top, user
        self.store, self.scratch = top / "store", top / "scratch" / user.name
        self.config = user.home / ".config/rclone/rclone.conf"
        self.settings = f"[store]\ntype = alias\nremote = {self.store}\n"
        cluster.run("mkdir", "-p", self.config.parent, user=user)
        self.mend()

    def mend(self):
        self.config.with_suffix(".new").write_text(self.settings)
        os.chown(self.config.with_suffix(".new"), self.user.uid, self.user.gid)
        self.config.with_suffix(".new").replace(self.config)

    def stall(self):
        """rclone now hangs as it opens its settings, until `let_through`."""
        self.config.unlink()
        os.mkfifo(self.config)
        os.chown(self.config, self.user.uid, self.user.gid)

    def let_through(self):
        """A stop makes rclone open the path again, and by then it is a plain file."""
        rclone = self.wait_for_rclone()
        os.kill(rclone, signal.SIGSTOP)
        wait_until(lambda: all(process_state(int(thread.name)) == "T"
                               for thread in Path(f"/proc/{rclone}/task").iterdir()))
        self.mend()
        os.kill(rclone, signal.SIGCONT)

    def rclones(self):
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "comm").read_text() == "rclone\n" \
                        and process.stat().st_uid == self.user.uid and is_alive(int(process.name)):
                    found.append(int(process.name))
            except OSError:
                continue
        return found

    def wait_for_rclone(self):
        return wait_until(self.rclones, "rclone to start")[0]

    def submit(self, *arguments, wrap="true", **options):
        return self.cluster.submit(*arguments, wrap=wrap, user=self.user, **options)

    def out(self, *argv, **options):
        return self.cluster.out(*argv, user=self.user, **options)

    def why(self, job):
        return " ".join(self.out("drover", "why", job).split())

    def wait_for(self, job, shown):
        wait_until(lambda: self.cluster.squeue(job, "%T %r") == shown,
                   lambda: f"{shown}, not {self.cluster.squeue(job, '%T %r')}")


@pytest.fixture
def mercury(make_cluster, users):
    with public_folder() as top:
        for name in ("scratch", "store", "tape"):
            (top / name).mkdir()
            (top / name).chmod(0o755 if name == "scratch" else 0o1777)
        (top / "store/in.dat").write_text("input\n")
        made = Mercury(make_cluster(SITE.format(top=top)), top, users[0])
        yield made
        made.cluster.down("--cancel-jobs")
        made.config.unlink()


def test_mercury_rule_5_transfer_servers_move_data_in_and_out(mercury):
    cluster = mercury.cluster
    (mercury.top / "tape/mesh/deep").mkdir(parents=True)
    (mercury.top / "tape/mesh/deep/a").write_text("mesh\n")
    script = cluster.script(
        "job.pbs",
        f"#PBS -W stagein=$SCRATCH/in.dat@store:in.dat,$SCRATCH/mesh@login:{mercury.top}/tape/mesh",
        "#PBS -W stageout=$SCRATCH/out.dat@store:results/100%a.dat",
        f"#PBS -W stageout=$SCRATCH/*.log@localhost:{mercury.top}/tape",
        "cd $SCRATCH; cat in.dat mesh/deep/a >out.dat; echo 1 >a.log; echo 2 >b.log")
    mercury.stall()
    job = mercury.out("qsub", script).partition(".")[0]
    mercury.wait_for_rclone()
    assert "being staged in, on dtn" in mercury.why(job)
    assert cluster.out("squeue", "-h", "-o", "%i %T %r") == f"{job} PENDING StageIn"
    assert cluster.wait_for_end(mercury.submit()) == "COMPLETED"
    mercury.let_through()
    assert cluster.wait_for_end(job) == "COMPLETED"
    result = mercury.store / "results/100%a.dat"
    assert result.read_text() == "input\nmesh\n"
    assert result.stat().st_uid == mercury.user.uid
    assert (mercury.top / "tape/b.log").read_text() == "2\n"
    assert cluster.squeue(job, "%N") == "n1"
    assert len(cluster.out("sacct", "-nXa").splitlines()) == 2


def test_a_job_is_not_finished_until_its_data_is_out_yet_frees_its_node(mercury):
    cluster = mercury.cluster
    mercury.stall()
    job = mercury.submit("--stage-out=store:out", wrap="echo done >out")
    waiter = cluster.start("drover", "wait", job)
    after = mercury.submit(f"--dependency=afterany:{job}", wrap=f"cat {mercury.store}/out")
    rclone = mercury.wait_for_rclone()
    assert cluster.wait_for_end(mercury.submit("--exclusive")) == "COMPLETED"
    assert "being staged out, on dtn" in mercury.why(job)
    assert "staging out" in cluster.refused("scontrol", "requeue", job)
    cluster.crash_and_restart("controller", "agent")
    assert cluster.squeue(job, "%T %r") == "COMPLETING StageOut"
    assert cluster.sacct(job) == "RUNNING"
    assert waiter.poll() is None and mercury.rclones() == [rclone]
    mercury.let_through()
    assert waiter.wait(60) == 0
    assert cluster.output(after) == "done\n"


def test_a_failed_stage_in_fails_the_job_with_the_reason(mercury, users):
    secret = mercury.store / "secret"
    secret.write_text("root's\n")
    secret.chmod(0o600)
    for source, reason in (("store:nothing", "directory not found"),
                           ("nowhere:x", "didn't find section in config file"),
                           ("store:secret", "permission denied")):
        job = mercury.submit(f"--stage-in=copy@{source}", wrap="touch ran")
        mercury.wait_for(job, "FAILED StageInFailed")
        assert reason in mercury.why(job)
        assert reason not in mercury.cluster.out("drover", "why", job, user=users[1])
    for user in users:
        with wire.connect_as(mercury.cluster, user) as connection:
            connection.sendall(wire.frame({wire.CALL_LIST_JOBS: {2: 1}}))  # brief
            listed = wire.receive(connection)[wire.REPLY_JOB_LIST]
        assert (b"store:secret" in listed) == (user is mercury.user)
    assert not (mercury.cluster.work / "ran").exists()


def test_a_failed_stage_out_keeps_the_data_and_can_be_retried(mercury, users):
    cluster = mercury.cluster
    (mercury.store / "locked").mkdir()
    job = mercury.submit("--stage-out=$SCRATCH/out@store:locked/",
                         wrap="cd /; echo precious >$SCRATCH/out")
    mercury.wait_for(job, "FAILED StageOutFailed")
    assert cluster.run("drover", "wait", job, check=False).returncode == 1
    assert "permission denied" in mercury.why(job) and f"restage {job}" in mercury.why(job)
    notice, = json.loads(mercury.out("drover", "notices", "--json"))
    assert "permission denied" in json.dumps(notice)

    cluster.crash_and_restart("controller")
    cluster.run("drover", "fs", "init", "scratch")
    junk = mercury.scratch / "junk"
    junk.touch()
    wait_until(lambda: cluster.run("drover", "fs", "purge", "scratch") and not junk.exists())
    assert (mercury.scratch / "out").exists()

    (mercury.store / "locked").chmod(0o777)
    assert "belongs to" in cluster.refused("drover", "restage", job, user=users[1])
    start_portal(cluster).as_user(mercury.user).post(f"/jobs/{job}/restage")
    cluster.run("drover", "wait", job)
    assert (mercury.store / "locked/out").read_text() == "precious\n"
    assert cluster.sacct(job) == "COMPLETED"
    assert "no failed stage-out" in cluster.refused("drover", "restage", job)


def test_a_requeue_stages_neither_in_again_nor_out(mercury):
    cluster = mercury.cluster
    job = mercury.submit("--stage-in=store:in.dat", "--stage-out=in.dat@store:back",
                         wrap=f"echo run >>in.dat; echo >started; {cluster.gate()}")
    cluster.wait_for_file("started")
    cluster.run("scontrol", "requeuehold", job)
    cluster.wait_for_state(job, "PENDING")
    assert not (mercury.store / "back").exists()
    cluster.open_gate()
    cluster.run("scontrol", "release", job)
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert (mercury.store / "back").read_text() == "input\nrun\nrun\n"


def test_a_preempted_guest_is_staged_out_only_when_it_will_not_run_again(mercury, three_users):
    cluster, owner = mercury.cluster, three_users[2]
    cluster.site.write_text(cluster.site.read_text().replace("default: true", "default: true, "
                                                             "guest: true") + CONDO % owner.name)
    cluster.run("drover", "reload", cluster.site)
    for option, end, runs in (("--requeue", "COMPLETED", 2), ("--no-requeue", "PREEMPTED", 1)):
        name = option.strip("-")
        wrap = f"echo run >>{name}; echo >{name}.up; " + cluster.gate(f"{name}.go")
        guest = mercury.submit(option, f"--stage-in={name}@store:in.dat",
                               f"--stage-out=store:{name}", wrap=wrap)
        cluster.wait_for_file(f"{name}.up")
        claim = cluster.submit("-p", "lab", wrap=cluster.gate(f"{name}.go"), user=owner)
        cluster.wait_for_state(claim, "RUNNING")
        if end == "COMPLETED":
            assert cluster.squeue(guest) == "PENDING" and not (mercury.store / name).exists()
        cluster.open_gate(f"{name}.go")
        assert [cluster.wait_for_end(job) for job in (claim, guest)] == ["COMPLETED", end]
        assert (mercury.store / name).read_text() == "input\n" + runs * "run\n"


def test_cancelling_at_each_stage(mercury):
    cluster = mercury.cluster
    mercury.stall()
    job = mercury.submit("--stage-in=store:in.dat")
    rclone = mercury.wait_for_rclone()
    mercury.out("scancel", job)
    assert cluster.squeue(job) == "CANCELLED"
    wait_until(lambda: not is_alive(rclone), "the stage-in to stop")

    job = mercury.submit("--stage-out=store:part", wrap="echo half >part; exec sleep 600")
    cluster.wait_for_file("part")
    mercury.out("scancel", job)
    mercury.wait_for_rclone()
    mercury.wait_for(job, "COMPLETING StageOut")
    mercury.out("scancel", job)
    assert cluster.wait_for_end(job) == "CANCELLED" and mercury.rclones() == []
    mercury.mend()
    mercury.out("drover", "restage", job)
    assert cluster.wait_for_end(job) == "CANCELLED"
    assert (mercury.store / "part").read_text() == "half\n"


def test_a_transfer_waits_for_its_node_and_outlives_its_loss(mercury):
    cluster = mercury.cluster
    mercury.stall()
    job = mercury.submit("--stage-in=store:in.dat", wrap="cat in.dat")
    rclone = mercury.wait_for_rclone()
    cluster.run("scontrol", "update", "nodename=dtn", "state=down", "reason=test")
    wait_until(lambda: not is_alive(rclone) and "interruption on dtn" in mercury.why(job))
    mercury.mend()
    cluster.run("scontrol", "update", "nodename=dtn", "state=resume")
    assert cluster.output(job) == "input\n"


def test_a_match_that_fails_stops_none_of_the_others(make_cluster):
    cluster = make_cluster(start=False)
    (cluster.work / "a.log").symlink_to("nowhere")
    (cluster.work / "b.log").write_text("saved\n")
    assert "a.log" in cluster.refused("drover-fs", "copy", f"{cluster.work}/*.log",
                                      cluster.work / "out")
    assert (cluster.work / "out/b.log").read_text() == "saved\n"


def test_a_killed_rclone_is_a_failure(mercury):
    mercury.stall()
    job = mercury.submit("--stage-in=store:in.dat")
    os.kill(mercury.wait_for_rclone(), signal.SIGKILL)
    mercury.wait_for(job, "FAILED StageInFailed")
    assert "signal 9" in mercury.why(job)


def test_an_array_shares_a_stage_in_unless_it_names_the_task(mercury):
    cluster = mercury.cluster
    job = mercury.submit("-a", "1-3", "--stage-in=store:in.dat", wrap="echo run >>in.dat")
    cluster.run("drover", "wait", job)
    assert (cluster.work / "in.dat").read_text() == "input\n" + 3 * "run\n"

    for task in (1, 3):
        (mercury.store / f"in{task}").write_text(f"{task}\n")
    job = mercury.submit("-a", "1-3%1", "--stage-in=store:in%a", "--stage-out=in%a@store:%A/%a",
                         wrap="echo seen >>in$SLURM_ARRAY_TASK_ID")
    cluster.run("drover", "wait", job, check=False)
    assert [cluster.sacct(f"{job}_{t}") for t in (1, 2, 3)] == ["COMPLETED", "FAILED", "COMPLETED"]
    assert (mercury.store / job / "3").read_text() == "3\nseen\n"


def test_names_are_only_ever_names(mercury):
    names = ["--dry-run", "$(touch hacked); x", "a,b@c", "d:e é"]
    lists = []
    for name in names:
        (mercury.store / name).write_text(name)
        escaped = name.replace(",", "\\,").replace("@", "\\@")
        lists.append(f"--stage-in={escaped}@store:{escaped}")
    job = mercury.submit(*lists, env={"RCLONE_DRY_RUN": "true"})
    assert mercury.cluster.wait_for_end(job) == "COMPLETED"
    assert [(mercury.cluster.work / name).read_text() for name in names] == names
    assert not (mercury.cluster.work / "hacked").exists()


def test_what_cannot_be_staged_is_refused(mercury):
    for value, words in (
            ("in.dat", "neither REMOTE:PATH nor a full path"),
            ("x@:sftp:y", "not the name of a remote"),
            ("x@store\\,ssh=evil:y", "not the name of a remote"),
            ("x@--config=c:y", "not the name of a remote"),
            ("store:", "needs a local name"),
            ("x%a@store:y", "not an array"),
            ("$NOWHERE/x@store:y", "$NOWHERE is not known"),
            (f"{mercury.top}/tape/x@store:y", "reached only from dtn"),
            (",".join(65 * ["store:x"]), "the limit is 64")):
        assert words in mercury.cluster.refused("sbatch", f"--stage-in={value}", "--wrap=true")
    job = mercury.submit("--hold")
    mercury.cluster.refused("qalter", "-W", "stageout=x@store:y", job)


def test_with_no_transfer_node_and_no_root(make_cluster, users):
    cluster = make_cluster(owner=users[1])
    cluster.script("tool", "echo made >result")
    cluster.run("mkdir", "saved")
    job = cluster.submit(f"--stage-in=mine@{cluster.work}/tool",
                         f"--stage-out=result@{cluster.work}/saved", wrap="./mine; exit 3")
    assert cluster.run("drover", "wait", job, check=False).returncode == 3
    assert (cluster.work / "saved/result").read_text() == "made\n"
