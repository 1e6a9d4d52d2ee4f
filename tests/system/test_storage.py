"""File systems on rehearsed nodes: reach, parallel writes, folders, and the paths in use."""

import json
import os
import stat

import pytest

from conftest import public_folder
from harness import wait_until

# mercury in small. Jobs would take the fastcpu nodes first, if nothing kept them off.
SITE = """\
cluster: mercury
nodes:
  - {{names: "cpu[1-2]", cpus: 2, memory: 1G, features: [fastcpu]}}
  - {{names: "io[1-2]", cpus: 2, memory: 1G, features: [fastio]}}
  - {{names: login, role: login}}
filesystems:
  - name: home
    path: {top}/home/$USER
    variable: TG_CLUSTER_HOME
    type: nfs
    quota: {{user: 5G}}
    scan: none
    backup: {{repository: {top}/repository, schedule: every 30d, verify: every 30d}}
    parallel_writes: {parallel}
    write_instead: gpfs
  - name: gpfs
    path: {top}/gpfs/$USER
    variable: TG_CLUSTER_GPFS
    size: 40T
    purge: {{after: 7d}}
    globus: {{endpoint: 07baf15f-d7fd-4b6a-bf8a-5b5ef2e229d3, name: Mercury, path: /gpfs}}
  - {{name: san, path: {top}/san, variable: SAN, nodes: "io[1-2]", check_period: 1s}}
  - {{name: project, path: {top}/project, group_folders: groups, variable: PROJECT}}
"""
WHERE = "echo $SLURM_JOB_NODELIST"


@pytest.fixture
def top():
    with public_folder() as folder:
        for name in ("home", "gpfs", "project", "san", "san/run"):
            (folder / name).mkdir()
            (folder / name).chmod(0o1777 if name.startswith("san") else 0o755)
        yield folder


@pytest.fixture
def mercury(top, make_cluster):
    return make_cluster(SITE.format(top=top, parallel="warn"))


def needs(cluster, job):
    words = cluster.out("scontrol", "show", "job", job).split()
    return next((w.partition("=")[2] for w in words if w.startswith("Filesystems=")), "")


def nodes_of(cluster, job):
    cluster.run("drover", "wait", job)
    return cluster.squeue(job, "%N")


def listed(cluster, **options):
    rows = json.loads(cluster.out("drover", "fs", "list", "--json", **options))
    return {row["name"]: row for row in rows}


def test_a_job_that_uses_the_san_lands_where_it_is_reached(mercury, top):
    (mercury.work / "link").symlink_to(top / "san/run")
    (mercury.work / "dangling").symlink_to(top / "san/new.out")
    (top / "san/in").write_text("")
    assert nodes_of(mercury, mercury.submit(wrap="true")) == "cpu1"
    for arguments, wrap in [
        (["-D", top / "san/run"], "true"),
        (["-D", "link"], "true"),
        (["-o", top / "san/%j.out"], "true"),
        (["-e", "link/%x-%j.err"], "true"),
        (["-o", "link/../up.out"], "true"),
        (["-o", "dangling"], "true"),
        (["-i", top / "san/in"], "true"),
        (["--filesystem=san"], "true"),
        (["-n1", ":", "-n1", "--filesystem=san"], "true"),
        ([], f"ls {top}/san/run"),
        ([], 'ls "${SAN}"/run'),
        ([], "ls link/"),
        ([mercury.script("job.sh", 'ls "$1"'), top / "san"], None),
    ]:
        job = mercury.submit(*arguments, wrap=wrap)
        assert "cpu" not in nodes_of(mercury, job), (arguments, wrap)
        assert needs(mercury, job) == "san"


def test_what_only_looks_like_the_san_is_not_it(mercury, top):
    for wrap in (f"true # {top}/san", f"echo {top}/sandbox $SANE", f"echo x{top}/san"):
        assert needs(mercury, mercury.submit("--hold", wrap=wrap)) == "", wrap


def test_srun_and_salloc_follow_reach_and_get_the_variables(mercury, top):
    assert mercury.out("srun", "sh", "-c", WHERE, cwd=top / "san").startswith("io")
    node, folder = mercury.out("srun", "sh", "-c", f"{WHERE} $SAN").split()
    assert node.startswith("io") and folder == str(top / "san")
    node, folder = mercury.out("salloc", "--filesystem=san", "printenv", "SLURM_JOB_NODELIST",
                               "SAN").split()
    assert node.startswith("io") and folder == str(top / "san")


def test_a_pbs_job_starts_at_home_and_writes_where_it_was_submitted(mercury, top, users):
    def qsub(*arguments, script="true", cwd=None, run=mercury.out):
        return run("qsub", *arguments, input=f"#!/bin/sh\n#PBS -N job\n{script}\n", cwd=cwd,
                   user=users[0])

    san, elsewhere = top / "san/run", ["-j", "oe", "-o", mercury.work / "out"]
    for job in (qsub(cwd=san), qsub("-l", "filesystems=san:gpfs"),
                qsub(*elsewhere, script="cd $PBS_O_WORKDIR", cwd=san)):
        assert nodes_of(mercury, job.partition(".")[0]).startswith("io")
    job = qsub("-h", *elsewhere, cwd=san).partition(".")[0]
    assert needs(mercury, job) == ""
    mercury.run("qalter", "-o", san / "out", job, user=users[0])
    assert needs(mercury, job) == "san"
    assert "file system san" in qsub("-l", "nodes=1:fastcpu", cwd=san, run=mercury.refused)


def test_a_grid_engine_job_follows_reach(mercury, top, users):
    def qsub(*arguments, script="true", cwd=None, run=mercury.out):
        return run("qsub", "-terse", *arguments, input=f"#!/bin/sh\n#$ -N job\n{script}\n", cwd=cwd,
                   user=users[0])

    san = top / "san/run"
    for job in (qsub("-cwd", cwd=san), qsub("-wd", san), qsub("-o", san), qsub(script="ls $SAN"),
                qsub("-e", f"{san}/$JOB_ID.err"), qsub(script="cd $SGE_O_WORKDIR", cwd=san)):
        assert nodes_of(mercury, job).startswith("io") and needs(mercury, job) == "san"
    assert needs(mercury, qsub("-h", cwd=san)) == ""
    assert "file system san" in qsub("-cwd", "-l", "hostname=cpu1", cwd=san, run=mercury.refused)


def test_waiting_jobs_follow_a_file_system_that_a_reload_adds(make_cluster, top):
    site = SITE.format(top=top, parallel="warn")
    cluster = make_cluster(site.partition("filesystems:")[0])
    jobs = [cluster.submit("-H", *arguments, wrap="true")
            for arguments in (["-D", top / "san/run"], ["-o", top / "san/%j.out"])]
    picky = cluster.submit("-H", "-C", "fastcpu", "-D", top / "san/run", wrap="true")
    cluster.site.write_text(site)
    cluster.run("drover", "reload", cluster.site)
    cluster.run("scontrol", "release", ",".join([*jobs, picky]))
    assert all(nodes_of(cluster, job).startswith("io") for job in jobs)
    assert cluster.squeue(picky) == "PENDING"
    assert "needs file system san" in " ".join(cluster.out("drover", "why", picky).split())


def test_a_conflict_is_refused_with_the_reason(mercury, top):
    message = mercury.refused("sbatch", "-C", "fastcpu", "-o", top / "san/out", "--wrap=true")
    assert f"its output {top}/san/out is on file system san" in message
    assert "reached only from io[1-2]" in message
    assert "it asks for file system san" in mercury.refused(
        "srun", "-N3", "--filesystem=san", "true")
    assert "the nearest name is 'san'" in mercury.refused(
        "sbatch", "--filesystem=sam", "--wrap=true")
    assert "file system" not in mercury.refused("sbatch", "-N5", "-D", top / "san", "--wrap=true")
    assert mercury.out("squeue", "-h") == ""


def test_a_conflict_in_the_script_alone_is_a_warning(mercury):
    done = mercury.run("sbatch", "--parsable", "-C", "fastcpu", "--wrap=echo $SAN $PROJECT")
    assert "may not find its files" in done.stderr and "file system san" in done.stderr
    job = done.stdout.strip()
    assert nodes_of(mercury, job).startswith("cpu")
    assert needs(mercury, job) == "project"


def test_a_reservation_elsewhere_is_a_conflict_too(mercury, top):
    mercury.run("scontrol", "create", "reservation", "Reservation=class", "Nodes=cpu1",
                "StartTime=now", "Duration=60", f"Users={os.getuid()}")
    asked = ["sbatch", "--reservation=class", "-t1"]
    assert "may not find its files" in mercury.run(*asked, "--wrap=echo $SAN").stderr
    assert "file system san" in mercury.refused(*asked, "-D", top / "san", "--wrap=true")


def test_a_changed_path_is_judged_again(mercury, top):
    (mercury.work / "link").symlink_to(top / "san/run")
    job = mercury.submit("--hold", wrap="true")
    picky = mercury.submit("--hold", "-C", "fastcpu", wrap="true")

    def after(change):
        mercury.run("scontrol", "update", f"JobId={job}", change)
        return needs(mercury, job)

    assert after("StdOut=link/out") == "san"
    assert after("Comment=other") == "san"
    assert after(f"WorkDir={top}") == ""
    assert after("Filesystems=gpfs") == "gpfs"
    assert after(f"WorkDir={mercury.work}") == "gpfs,san"
    assert "file system san" in mercury.refused("scontrol", "update", f"JobId={picky}",
                                                "StdOut=link/out")
    mercury.crash_and_restart("controller")
    mercury.run("scontrol", "release", job)
    assert nodes_of(mercury, job).startswith("io")


@pytest.mark.parametrize("dialect, folder", [("torque", "-d"), ("sge", "-wd")])
def test_a_path_that_qalter_changes_is_judged_again(mercury, top, dialect, folder):
    env = {"DROVER_DIALECT": dialect}
    mercury.run("qsub", "-h", folder, mercury.work, input="true", env=env)
    for change, needed in [(["-o", top / "san/run/out"], "san"), (["-S", "/bin/sh"], "san"),
                           (["-o", mercury.work / "out"], ""), ([folder, top / "san/run"], "san")]:
        mercury.run("qalter", *change, 1, env=env)
        assert needs(mercury, 1) == needed, change


def test_why_tells_of_reach(mercury):
    hog = mercury.submit("-w", "io[1-2]", "-N2", "--exclusive", wrap=mercury.gate())
    mercury.wait_for_state(hog, "RUNNING")
    job = mercury.submit("--filesystem=san", wrap="true")
    told = " ".join(mercury.out("drover", "why", job).split())
    assert "needs file system san, which is reached only from io[1-2]" in told
    mercury.open_gate()
    assert nodes_of(mercury, job).startswith("io")


def test_parallel_jobs_are_told_not_to_write_to_home(mercury, top, users):
    user = users[0]
    mercury.wait_for_end(mercury.submit("--filesystem=home,gpfs", wrap="true", user=user))
    home, gpfs = top / "home" / user.name, top / "gpfs" / user.name
    (home / "fast").symlink_to(gpfs)

    def said(*arguments, wrap="true"):
        return mercury.run("sbatch", "-H", f"--wrap={wrap}", *arguments, user=user, cwd=home).stderr

    assert f"write to $TG_CLUSTER_GPFS ({gpfs}) instead" in said("-N2")
    assert "its output in" in said("-n2", "-D", gpfs, "-o", home / "out")
    assert "its working directory in" in said("-N2", "-D", gpfs, wrap="cd $TG_CLUSTER_HOME")
    assert said() == said("-N2", "-D", "fast") == ""
    assert said("-N2", "-o", gpfs / "out", wrap=f"cd $TG_CLUSTER_GPFS; cat {home}/in") == ""

    earlier = mercury.submit("-H", "-N2", wrap="true", user=user, cwd=home)
    serial = mercury.submit("-H", wrap="true", user=user, cwd=home)
    mercury.site.write_text(SITE.format(top=top, parallel="refuse"))
    mercury.up()
    assert "write to $TG_CLUSTER_GPFS" in mercury.refused(
        "sbatch", "-N2", "--wrap=true", user=user, cwd=home)
    assert "not meant for parallel" in mercury.refused(
        "scontrol", "update", f"JobId={serial}", "NumNodes=2", user=user)
    mercury.run("scontrol", "update", f"JobId={earlier}", "Comment=kept", user=user)


def test_folders_are_made_on_first_use(mercury, top, users):
    user = users[0]
    array = mercury.submit("--array=1-8", user=user,
                           wrap="touch $TG_CLUSTER_GPFS/$SLURM_ARRAY_TASK_ID $PROJECT/shared")
    mercury.run("drover", "wait", array)
    own, shared = (top / "gpfs" / user.name).stat(), (top / "project/groups" / user.name).stat()
    assert (own.st_uid, own.st_gid, stat.S_IMODE(own.st_mode)) == (user.uid, user.gid, 0o700)
    assert (shared.st_uid, shared.st_gid, stat.S_IMODE(shared.st_mode)) == (0, user.gid, 0o2770)
    assert len(os.listdir(top / "gpfs" / user.name)) == 8
    assert os.listdir(top / "home") == []
    folder = top / "gpfs" / users[1].name
    assert mercury.out("srun", "-D", folder, "pwd", user=users[1]) == str(folder)


def test_root_follows_no_link_and_hands_over_nothing_that_it_found(mercury, top, users):
    user, other = users
    outside = top / "outside"
    outside.mkdir(mode=0o755)
    (top / "project/groups").symlink_to(outside)
    (top / "home" / user.name).symlink_to(outside)
    (top / "gpfs" / user.name).mkdir(mode=0)
    job = mercury.submit("--filesystem=home,gpfs,project", wrap="true", user=user)
    assert mercury.wait_for_end(job) == "COMPLETED"
    assert os.listdir(outside) == []
    assert outside.stat().st_uid == (top / "gpfs" / user.name).stat().st_uid == 0

    (top / "gpfs").chmod(0o1777)
    mercury.run("mkdir", "-m777", top / "gpfs" / other.name, user=user)
    job = mercury.submit(wrap="touch $TG_CLUSTER_GPFS/secret", user=other)
    assert mercury.wait_for_end(job) == "FAILED"
    assert "belongs to somebody else" in " ".join(mercury.out("drover", "why", job).split())
    assert os.listdir(top / "gpfs" / other.name) == []


def test_a_missing_mount_keeps_off_only_the_jobs_that_need_it(mercury, top):
    (top / "san").rename(top / "gone")
    wait_until(lambda: listed(mercury)["san"]["state"] == "missing on io[1-2]", "the check")
    job = mercury.submit(wrap="ls $SAN")
    assert nodes_of(mercury, mercury.submit("-C", "fastio", wrap="true")).startswith("io")
    assert mercury.squeue(job, "%T %r %S") == "PENDING FileSystemUnavailable N/A"
    told = " ".join(mercury.out("drover", "why", job).split())
    assert f"san, which is missing on io[1-2]: {top}/san: No such file" in told
    assert "san is missing" in mercury.out("sinfo", "-R", "-o", "%N %E")
    assert "Reason=san is missing" in mercury.out("scontrol", "show", "node", "io1")
    assert "Filesystems=home,gpfs,project" in mercury.out("scontrol", "show", "node", "cpu1")
    mercury.crash_and_restart("controller")
    assert mercury.squeue(job, "%r") == "FileSystemUnavailable"
    (top / "gone").rename(top / "san")
    assert nodes_of(mercury, job).startswith("io")


def test_a_declared_path_may_be_a_link(make_cluster, top):
    (top / "san").rename(top / "real")
    (top / "san").symlink_to("real")
    cluster = make_cluster(SITE.format(top=top, parallel="warn"))
    assert nodes_of(cluster, cluster.submit(wrap="true", cwd=top / "real/run")).startswith("io")


def test_a_rehearsal_stands_in_for_paths_that_are_absent_or_the_machines_own(make_cluster, users):
    site = SITE.format(top="/no/such/place", parallel="warn")
    cluster = make_cluster(site.replace("/no/such/place/gpfs", "/usr/share"))
    user = users[0]
    job = cluster.submit(wrap="touch $SAN/a $TG_CLUSTER_GPFS/b", user=user)
    assert nodes_of(cluster, job).startswith("io")
    assert (cluster.dir / "filesystems/san/a").exists()
    assert (cluster.dir / "filesystems/gpfs" / user.name / "b").exists()
    assert not os.path.exists("/no") and not os.path.exists(f"/usr/share/{user.name}")
    for folder in ("/no/such/place/san", cluster.dir / "filesystems/san"):
        assert needs(cluster, cluster.submit("-H", "-D", folder, wrap="true")) == "san"


def test_the_list(mercury, top, users):
    rows = listed(mercury, user=users[0])
    assert list(rows) == ["home", "gpfs", "san", "project"]
    assert (rows["san"]["nodes"], rows["san"]["login_nodes"]) == ("io[1-2]", "login")
    assert (rows["home"]["quota"], rows["home"]["backup"]) == ("5G a user", "every 30d")
    assert (rows["gpfs"]["size_bytes"], rows["gpfs"]["purge_after_s"]) == (40 << 40, 7 * 86400)
    table = mercury.out("drover", "fs", "list", "--node", "cpu1")
    assert "Globus: Mercury 07baf15f-d7fd-4b6a-bf8a-5b5ef2e229d3, at /gpfs" in table
    assert "  7 days  " in table
    assert f"{top}/home/$USER" in table and f"{top}/san" not in table
    assert "no file system 'x'" in mercury.refused("drover", "fs", "list", "x")
