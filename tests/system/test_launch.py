"""What a job starts with: its user, folder, files and variables, and each way that can fail."""

import errno
import os
import shutil
import signal
import stat
from pathlib import Path

import pytest

from harness import is_locked


def variables_of(cluster, *arguments, **options):
    script = cluster.work / "variables"
    script.write_text("#!/bin/cat /proc/self/environ\n")
    job = cluster.submit(*arguments, script, **options)
    entries = [entry.split("=", 1) for entry in cluster.output(job).split("\0")[:-1]]
    assert len(dict(entries)) == len(entries), "a variable is set twice"
    return dict(entries)


def assert_fails_to_launch(cluster, job, *words):
    assert cluster.wait_for_end(job) == "FAILED"
    shown = cluster.out("scontrol", "show", "job", job)
    for word in words:
        assert str(word) in shown


def test_a_script_starts_clean(cluster):
    script = cluster.work / "status"
    script.write_text("#!/bin/cat /proc/self/status\n")
    lines = cluster.output(cluster.submit(script)).splitlines()
    status = {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
    assert int(status["SigBlk"], 16) == int(status["SigIgn"], 16) == 0
    assert status["NSsid"] == status["NSpid"]
    script.write_text("#!/bin/ls /proc/self/fd\n")
    listed = cluster.output(cluster.submit(script)).partition("/proc/self/fd:")[2]
    assert listed.split() == ["0", "1", "2", "3"]  # the last is the folder that ls is reading


def test_another_jobs_variables_do_not_leak_in(cluster):
    stale = {"SLURM_JOB_ID": "999", "SLURM_ARRAY_TASK_ID": "4", "SLURM_STEP_ID": "0"}
    found = variables_of(cluster, "-D", f"{cluster.work}/../work", env=stale | {"SLURM_CONF": "x"})
    assert found["SLURM_JOB_ID"] != "999"
    assert not found.keys() & {"SLURM_ARRAY_TASK_ID", "SLURM_STEP_ID"}
    assert found["SLURM_CONF"] == "x"
    assert found["PWD"] == str(cluster.work)
    assert found["DROVER_SOCKET"] == str(cluster.socket)


def test_a_fresh_environment_has_the_users_basics(cluster, users):
    user = users[0]
    found = variables_of(cluster, "--export=NONE", user=user, env={"MINE": "1"})
    basics = [found[name] for name in ("HOME", "USER", "LOGNAME", "SHELL")]
    assert basics == [str(user.home), user.name, user.name, "/bin/bash"]
    assert found["PATH"].startswith(f"{cluster.bin}:")
    assert not found.keys() & {"MINE", "TEST_CLUSTER"}


def test_a_job_runs_as_its_submitter(cluster, users):
    user = users[0]
    job = cluster.submit("-o", "new/deep/out", wrap="id -u; id -g; id -G", user=user)
    assert cluster.wait_for_end(job) == "COMPLETED"
    uid, gid, groups = (cluster.work / "new/deep/out").read_text().splitlines()
    assert (int(uid), int(gid)) == (user.uid, user.gid)
    assert set(map(int, groups.split())) == {user.gid, user.extra_gid}
    for made in ("new", "new/deep", "new/deep/out"):
        assert (cluster.work / made).stat().st_uid == user.uid


def test_only_its_owner_reads_the_script_and_it_is_removed(cluster, users):
    job = cluster.submit(wrap=f"echo $0 >path; {cluster.gate()}", user=users[0])
    path = cluster.wait_for_file("path").strip()
    assert "echo $0" in cluster.out("cat", path, user=users[0])
    assert "Permission denied" in cluster.refused("cat", path, user=users[1])
    assert "Permission denied" in cluster.refused("ls", Path(path).parent, user=users[1])
    cluster.open_gate()
    cluster.wait_for_end(job)
    cluster.wait_until(lambda: not list((cluster.dir / "spool").glob("[0-9]*")))


def test_files_are_opened_as_the_user(cluster, users):
    private = cluster.work / "private"
    private.write_text("root's\n")
    private.chmod(0o600)
    for option in ("-o", "-e", "-i"):
        job = cluster.submit(option, private, wrap="touch ran", user=users[0])
        assert_fails_to_launch(cluster, job, private, "Permission denied")
    closed = cluster.work / "closed"
    closed.mkdir(mode=0o700)
    for arguments in (["-D", closed], ["-o", closed / "new/out"]):
        job = cluster.submit(*arguments, wrap="touch ran", user=users[0])
        assert_fails_to_launch(cluster, job, closed, "Permission denied")
    assert private.read_text() == "root's\n"
    assert not (cluster.work / "ran").exists() and not os.listdir(closed)


def test_dev_stderr_is_not_the_agents_log(cluster):
    job = cluster.submit("-o", "/dev/stderr", wrap="echo from the job")
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert "from the job" not in cluster.logs()


def test_a_missing_working_directory_is_neither_made_nor_replaced(cluster):
    gone = cluster.work / "gone"
    gone.mkdir()
    told = cluster.work / "told"
    jobs = [cluster.submit("-H", "-D", gone, *more, wrap="echo ran") for more in ([], ["-o", told])]
    gone.rmdir()
    for job in jobs:
        cluster.run("scontrol", "release", job)
        assert_fails_to_launch(cluster, job, gone, "No such file or directory")
    assert not gone.exists()
    assert f"did not start: cannot enter the working directory {gone}" in told.read_text()


@pytest.mark.parametrize(
    "option, path, cause",
    [("-o", "folder", "Is a directory"), ("-i", "folder", "Is a directory"),
     ("-o", "/dev/null/out", "Not a directory"), ("-i", "absent", "No such file or directory")],
)
def test_an_unusable_file_is_named(cluster, option, path, cause):
    (cluster.work / "folder").mkdir()
    job = cluster.submit("-e", "errors", option, path, wrap="touch ran")
    assert_fails_to_launch(cluster, job, path, cause)
    assert f"{path}: {cause}" in (cluster.work / "errors").read_text()
    assert not (cluster.work / "ran").exists()


def test_a_missing_interpreter_is_named(cluster):
    job = cluster.submit(input="#! /no/such/python -u\nprint(1)\n")
    assert_fails_to_launch(cluster, job, "interpreter '/no/such/python'", "No such file")
    assert "/no/such/python" in cluster.output(job)


def test_two_names_for_one_file_overwrite_nothing(cluster):
    (cluster.work / "out").write_text("old\n")
    job = cluster.submit("-o", "out", "-e", "./out", wrap="echo 1; echo 2 >&2; echo 3")
    cluster.wait_for_end(job)
    assert (cluster.work / "out").read_text() == "1\n2\n3\n"


def test_new_files_and_folders_follow_the_umask(cluster):
    cluster.wait_for_end(cluster.submit("-o", "new/out", wrap="true", umask=0o027))
    modes = [stat.S_IMODE((cluster.work / name).stat().st_mode) for name in ("new", "new/out")]
    assert modes == [0o750, 0o640]


@pytest.mark.parametrize("option", ["-o", "-i"])
def test_a_job_stuck_opening_a_fifo_holds_up_nothing_and_can_be_cancelled(cluster, option):
    os.mkfifo(cluster.work / "fifo")
    job = cluster.submit(option, "fifo", wrap="touch ran")
    assert cluster.output(cluster.submit(wrap="echo other")) == "other\n"
    assert cluster.squeue(job) == "RUNNING"
    cluster.run("scancel", job)
    assert cluster.wait_for_end(job) == "CANCELLED"
    assert not (cluster.work / "ran").exists()


def test_a_launch_that_the_spool_cannot_take_is_tried_again(cluster):
    spool, aside = cluster.dir / "spool", cluster.dir / "aside"
    spool.rename(aside)
    job = cluster.submit(wrap="echo ran >>runs")
    cluster.wait_until(lambda: f"job={job} not started: cannot create spool/" in cluster.logs())
    aside.rename(spool)
    cluster.wait_for_state(job, "COMPLETED")
    assert (cluster.work / "runs").read_text() == "ran\n"


@pytest.mark.parametrize("fault", [f"error={errno.EPERM}", "retval=0"], ids=["fails", "lies"])
@pytest.mark.parametrize("call", ["setgroups", "setresgid", "setresuid"])
def test_nothing_runs_unless_privilege_is_dropped(cluster, users, call, fault):
    if not shutil.which("strace"):
        pytest.skip("making a call fail needs strace")
    cluster.kill("agent", how=signal.SIGTERM)
    tracer = cluster.start(
        "strace", "-f", "-o", "/dev/null", f"--trace={call}", f"--inject={call}:{fault}",
        cluster.bin / "drover-agent", "--dir", cluster.dir,
        env={"ASAN_OPTIONS": "detect_leaks=0"},  # the leak checker cannot run under a tracer
    )
    cluster.wait_until(lambda: is_locked(cluster.dir / "agent.pid"), "the agent to start")
    job = cluster.submit(wrap="touch ran", user=users[0])
    assert_fails_to_launch(cluster, job, f"cannot become uid {users[0].uid}")
    assert not os.listdir(cluster.work)
    cluster.kill("agent", how=signal.SIGTERM)
    tracer.wait()


def test_a_submitters_ulimits_bind_nothing_that_root_does(make_cluster, users):
    cluster = make_cluster(start=False)
    (cluster.root / "home").mkdir()
    cluster.site.write_text(
        f"{cluster.site.read_text()}filesystems: [{{name: home, path: {cluster.root}/home/$USER}}]")
    cluster.up()
    job = cluster.out("prlimit", "--nofile=4:", cluster.bin / "sbatch", "--parsable",
                      "--filesystem=home", "--wrap=true", user=users[0])
    assert_fails_to_launch(cluster, job, "output file", "Too many open files")
    assert (cluster.root / "home" / users[0].name).stat().st_uid == users[0].uid


def test_an_agent_without_root_runs_its_own_users_jobs(make_cluster, users):
    cluster = make_cluster(owner=users[0])
    assert cluster.output(cluster.submit(wrap="id -u")) == f"{users[0].uid}\n"
