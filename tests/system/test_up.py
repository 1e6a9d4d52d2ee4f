"""drover up, down, check and wait."""

import os
import signal

import pytest

ONE_NODE = "nodes: [{names: n1, cpus: 2, memory: 1G}]\n"


def pids(cluster):
    return cluster.pid("controller"), cluster.pid("agent")


def test_a_bad_site_is_refused_and_nothing_is_made(make_cluster):
    cluster = make_cluster(ONE_NODE, start=False)
    assert "1 node, 2 CPUs, 1G" in cluster.out("drover", "check", cluster.site)
    cluster.site.write_text(ONE_NODE + "clustr: x\n")
    assert "site.yaml:2: unknown key" in cluster.refused("drover", "check", cluster.site)
    assert "did you mean 'cluster'" in cluster.up(check=False).stderr
    assert "No cluster is running" in cluster.down().stdout
    assert not cluster.dir.exists()


def test_an_unsafe_folder_is_refused(make_cluster, users):
    cluster = make_cluster(start=False)
    cluster.dir.mkdir()
    cluster.dir.chmod(0o777)
    assert "others can write" in cluster.up(check=False).stderr
    os.chown(cluster.dir, users[0].uid, -1)
    assert "another user" in cluster.up(check=False).stderr


def test_root_is_warned_of_a_folder_that_another_could_replace(cluster, users):
    assert "could replace" not in cluster.up().stderr
    os.chown(cluster.root, users[0].uid, -1)
    assert f"become root: uid {users[0].uid} owns {cluster.root}" in cluster.up().stderr


@pytest.mark.parametrize("victim", [0, 1], ids=["controller", "agent"])
def test_up_restarts_only_what_was_just_killed(cluster, victim):
    before, env = pids(cluster), (cluster.dir / "env").stat().st_mtime_ns
    os.kill(before[victim], signal.SIGKILL)
    cluster.run("drover", "up", "--dir", cluster.dir)
    assert pids(cluster)[victim] != before[victim]
    assert pids(cluster)[1 - victim] == before[1 - victim]
    assert (cluster.dir / "env").stat().st_mtime_ns == env
    assert (cluster.dir / "site.yaml").read_text() == cluster.site.read_text()


def test_several_ups_at_once_start_one_cluster(make_cluster):
    cluster = make_cluster(start=False)
    ups = [cluster.start("drover", "up", "--dir", cluster.dir) for _ in range(4)]
    assert sum(up.communicate()[0].count("started, process") for up in ups) == 2
    assert [up.returncode for up in ups] == [0] * 4


def test_a_job_outlives_a_change_of_site_and_down(make_cluster):
    cluster = make_cluster(ONE_NODE)
    job = cluster.submit(wrap=f"echo > began; {cluster.gate()}; exit 3")
    cluster.wait_for_file("began")
    before = pids(cluster)
    cluster.site.write_text(ONE_NODE + "cluster: renamed\n")
    assert "renamed" in cluster.up().stdout
    assert pids(cluster)[0] != before[0] and pids(cluster)[1] == before[1]
    assert "1 job is still running" in cluster.down().stdout
    cluster.open_gate()
    cluster.up()
    done = cluster.run("drover", "wait", job, check=False)
    assert done.returncode == 3 and f"job {job} ended as FAILED" in done.stderr


def test_cancel_jobs_reaches_jobs_that_outlived_the_daemons(cluster):
    cluster.submit(wrap=f"echo > began; {cluster.gate()}")
    cluster.wait_for_file("began")
    cluster.run("drover", "down")
    assert "Cancelled 1 job" in cluster.down("--cancel-jobs").stdout
    assert not cluster.processes()


def test_a_detected_site_is_renewed_until_it_is_edited(make_cluster):
    cluster = make_cluster(None, start=False)
    site = cluster.dir / "site.yaml"

    def restart(cores):
        cluster.down()
        return cluster.up(env={"HWLOC_SYNTHETIC": f"pack:2 numa:1 core:{cores} pu:2"}).stdout

    assert " 12 CPUs" in restart(3)
    assert " 16 CPUs" in restart(4)
    site.write_text(site.read_text() + "cluster: mine\n")
    assert " 16 CPUs" in restart(5)


def test_an_ordinary_user_has_a_private_cluster(make_cluster, users):
    cluster = make_cluster(None, owner=users[0])
    assert cluster.output(cluster.submit(wrap="id -un")) == f"{users[0].name}\n"
    assert cluster.dir.stat().st_mode & 0o777 == 0o700
    cluster.dir.chmod(0o755)
    assert "Permission denied" in cluster.refused("squeue", user=users[1])


def test_a_long_path_with_spaces_and_quotes(make_cluster):
    cluster = make_cluster(start=False)
    cluster.dir = cluster.root / ("it's a \"long\" $name " * 6)
    cluster.up()
    script = '. "$0/env" && drover wait "$(sbatch --parsable --wrap "echo ran > mark")"'
    cluster.run("sh", "-c", script, cluster.dir, env={"PATH": "/usr/bin:/bin"})
    assert (cluster.work / "mark").read_text() == "ran\n"
