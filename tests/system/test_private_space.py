"""A job's own /tmp and /dev/shm, what stays visible of the host's, and their removal."""

import os
import secrets
import shutil
from pathlib import Path

import pytest

from contained import held_job, site, start, wait_for_no_spaces


@pytest.fixture
def cluster(make_cluster):
    return start(make_cluster, site(), needs=["mounts"])


@pytest.fixture
def in_tmp():
    """Gives new names at the top of the host's /tmp, or of another folder, and removes them."""
    paths = []

    def name(folder="/tmp"):
        paths.append(Path(folder, f"drover-test-{secrets.token_hex(4)}"))
        return paths[-1]

    yield name
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def test_tmp_and_shm_are_the_jobs_own(cluster, users, in_tmp):
    hosts, own, own_shm = in_tmp(), in_tmp(), in_tmp("/dev/shm")
    hosts.touch()
    job, _ = held_job(cluster, "go", user=users[0], env={"TMPDIR": "/elsewhere"},
                      first=f"echo $TMPDIR $SLURM_TMPDIR; ls {hosts} 2>&-; touch {own} {own_shm}")
    [space] = cluster.spaces.iterdir()
    assert (space / own.name).exists() and not own.exists() and not own_shm.exists()
    assert "denied" in cluster.refused("ls", space, user=users[1])
    neighbour = cluster.submit(wrap=f"ls {own} {own_shm} 2>&-", user=users[0])
    assert cluster.output(neighbour) == ""
    cluster.open_gate()
    assert cluster.output(job) == "/tmp /tmp\n"
    assert not space.exists()


def test_files_under_the_hosts_tmp_are_not_lost(cluster, users, in_tmp):
    given, output, new_folder = in_tmp(), in_tmp(), in_tmp("/dev/shm")
    given.write_text("input\n")
    given.chmod(0o644)
    job = cluster.submit("-i", given, "-o", output, "-e", new_folder / "deep/err", user=users[0],
                         wrap=f"cat; echo more >> {output}; squeue -h -o %T >&2")
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert output.read_text() == "input\nmore\n"
    assert (new_folder / "deep/err").read_text() == "RUNNING\n"
    assert output.owner() == new_folder.owner() == users[0].name
    assert output.stat().st_mode & 0o777 == 0o644


def test_steps_share_the_space_of_their_own_node(cluster, users):
    job = cluster.submit("-N2", user=users[0], wrap="""
        echo script > /tmp/x
        srun sh -c 'echo $SLURMD_NODENAME $TMPDIR | tee -a /tmp/x > /dev/shm/x'
        srun -l sh -c 'echo $(cat /tmp/x /dev/shm/x)' | sort""")
    assert cluster.output(job) == "0: script n1 /tmp n1 /tmp\n1: n2 /tmp n2 /tmp\n"
    wait_for_no_spaces(cluster)


def test_the_files_of_sruns_tasks_are_not_lost(cluster, in_tmp):
    folder, program = in_tmp(), in_tmp()
    shutil.copy("/bin/echo", program)
    cluster.run("srun", "-N2", "-o", folder / "%t.out", program, "hello")
    assert [(folder / f"{rank}.out").read_text() for rank in (0, 1)] == ["hello\n"] * 2


def test_a_steps_output_in_the_jobs_tmp_moves_to_the_hosts(cluster, users, in_tmp):
    each, whole, added, used, taken = (in_tmp() for _ in range(5))
    cluster.run("sh", "-c", f"echo old | tee {whole} > {added}", user=users[0])
    taken.write_text("root's")
    job = cluster.submit("-n2", user=users[0], wrap=f"""
        srun -o {each}/%t echo each
        srun -n1 -o {whole} echo whole
        srun -n1 -o {added} --open-mode=append echo new
        srun -n1 -o {taken} echo aside
        srun -n1 -o {used} echo used; cat {used}; rm {used}""")
    assert cluster.output(job) == "used\n"
    [aside] = Path("/tmp").glob(f"drover-*-job{job}-*/{taken.name}")
    assert aside.read_text() == "aside\n"
    shutil.rmtree(aside.parent)
    assert [(each / rank).read_text() for rank in "01"] == ["each\n"] * 2
    assert (whole.read_text(), added.read_text()) == ("whole\n", "old\nnew\n")
    assert taken.read_text() == "root's" and not used.exists()
    assert each.owner() == users[0].name and (each / "0").stat().st_mode & 0o777 == 0o600


def test_spoilt_notes_of_outputs_do_not_hold_a_job(cluster):
    for spoil in ("mkfifo", "printf 'w/\\0\\0a/no' >"):
        assert cluster.output(cluster.submit(wrap=f"{spoil} /tmp/.drover-outputs")) == ""


def test_a_step_sees_what_it_names_of_the_hosts_tmp(cluster, users, in_tmp):
    work, link, programs, both, closed = (in_tmp() for _ in range(5))
    cluster.run("sh", "-ec", f"mkdir {work} {programs} {both}; cp /bin/echo {programs}; "
                             f"ln -s {programs} {link}", user=users[0])
    (closed / "open").mkdir(parents=True)
    closed.chmod(0o700)
    job = cluster.submit(user=users[0], wrap=f"""
        srun -D {work} -o {work}/out sh -c 'echo said; touch made'
        srun {link}/echo found
        mkdir {both}; srun -D {both} touch own; ls {both}
        srun -D {closed}/open true 2>&- || echo refused""")
    assert cluster.output(job) == "found\nown\nrefused\n"
    assert (work / "out").read_text() == "said\n" and (work / "made").exists()
    assert not list(both.iterdir())
    wait_for_no_spaces(cluster)


def test_a_step_that_takes_the_jobs_tmp_for_the_hosts_is_warned(cluster):
    assert "job's own /tmp" in cluster.run("salloc", "srun", "-D", "/tmp", "true").stderr
    assert cluster.run("srun", "-D", "/tmp", "true").stderr == ""
    assert cluster.output(cluster.submit(wrap="cd $TMPDIR; srun true")) == ""


def test_links_into_and_within_tmp_are_followed(cluster, in_tmp):
    outside, link, real, submitted = in_tmp("/var/tmp"), in_tmp(), in_tmp(), in_tmp()
    real.mkdir()
    submitted.mkdir()
    link.symlink_to(real.name)
    outside.symlink_to(f"/var/../{link}")
    job = cluster.submit("-D", outside, cwd=submitted, wrap="touch a $SLURM_SUBMIT_DIR/b")
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert (real / "a").exists() and (submitted / "b").exists()


def test_a_job_that_works_in_tmp_itself_keeps_the_hosts(cluster, in_tmp):
    result = in_tmp()
    job = cluster.submit("-D", "/tmp", "-o", "/dev/null",
                         wrap=f"touch $TMPDIR/x && echo $SLURM_TMPDIR > {result.name}")
    assert cluster.wait_for_end(job) == "COMPLETED"
    space = Path(result.read_text().strip())
    assert space.parent == cluster.spaces and not space.exists()


def test_a_missing_working_directory_is_not_made(cluster, in_tmp):
    missing = in_tmp()
    assert cluster.wait_for_end(cluster.submit("-D", missing, wrap="true")) == "FAILED"
    assert not missing.exists()


def test_keeping_a_path_visible_gives_no_access(cluster, users, in_tmp):
    closed, taken = in_tmp(), in_tmp()
    closed.mkdir(0o700)
    (closed / "open").mkdir()
    (closed / "open").chmod(0o777)
    taken.write_text("root's")
    for option, path in (("-D", closed / "open"), ("-o", taken)):
        job = cluster.submit(option, path, wrap="true", user=users[0])
        assert cluster.wait_for_end(job) == "FAILED"
        assert "Permission denied" in cluster.out("scontrol", "show", "job", job)
    assert taken.read_text() == "root's"


NEST = """/usr/bin/python3 -c '
import os
for _ in range(3000):
    os.mkdir("deep")
    os.chdir("deep")
'"""


@pytest.mark.parametrize("as_root", [True, False])
def test_any_tree_is_removed_and_nothing_outside_it(make_cluster, users, as_root):
    cluster = make_cluster(site(), owner=None if as_root else users[0])
    precious = cluster.work / "precious"
    cluster.run("sh", "-c", "mkdir precious; touch precious/file", user=users[0])
    job, pid = held_job(
        cluster, "go", user=users[0],
        first=f"(cd $TMPDIR; ln -s {precious} link; mkdir -p shut/in; ln -s {precious} shut/in/link"
              f"; chmod 0 shut/in shut; {NEST}; ls -id . > {cluster.work}/inode)")
    inode = int(cluster.wait_for_file("inode").split()[0])
    # Other clusters' folders come and go there, so none is looked at after the listing.
    with os.scandir("/var/tmp") as entries:
        [space] = [Path(entry) for entry in entries if entry.inode() == inode]
    assert space.match("drover-*-job1-*")
    assert (space / "deep/deep").is_dir()
    cluster.open_gate()
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert not space.exists() and (precious / "file").exists()


def in_agents_mounts(cluster, code):
    return cluster.out("nsenter", "-m", "-t", cluster.pid("agent"), "sh", "-ec", code)


def test_removal_crosses_no_mount(make_cluster):
    cluster = start(make_cluster, site(), needs=["mounts"], before="true")
    job, _ = held_job(cluster, "go", first="mkdir /tmp/point kept; touch kept/file /tmp/other")
    [space] = cluster.spaces.iterdir()
    in_agents_mounts(cluster, f"mount --bind {cluster.work}/kept {space}/point")
    cluster.open_gate()
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert os.listdir(cluster.work / "kept") == ["file"] and os.listdir(space) == ["point"]


def test_later_mounts_reach_the_job_and_its_own_reach_nobody(make_cluster):
    cluster = start(make_cluster, site(), needs=["mounts"], before="mount --make-rshared /")
    late = cluster.work / "late"
    late.mkdir()
    job = cluster.submit(wrap=f"echo > started; {cluster.gate()}; cat late/file")
    cluster.wait_for_file("started")
    assert cluster.spaces.name not in in_agents_mounts(cluster, "cat /proc/self/mountinfo")
    in_agents_mounts(cluster, f"mount -t tmpfs none {late}; echo seen > {late}/file")
    cluster.open_gate()
    assert cluster.output(job) == "seen\n"


def test_without_mounts_tmpdir_is_still_private(make_cluster):
    cluster = make_cluster(site("containment: process"))
    job = cluster.submit(wrap="touch $TMPDIR/x; echo $TMPDIR $SLURM_TMPDIR; stat -c %a $TMPDIR")
    first, second, mode = cluster.output(job).split()
    assert first == second and mode == "700"
    assert first.startswith("/var/tmp/") and not os.path.exists(first)
