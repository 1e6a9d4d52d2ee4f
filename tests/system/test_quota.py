"""Quotas that are counted by scans: warnings, notices, held jobs, and the way out."""

import json
import os

import pytest

from conftest import public_folder

SITE = """\
cluster: mercury
nodes: [{{names: "n[1-2]", cpus: 2, memory: 1G}}]
filesystems:
  - {{name: home, path: {top}/home/$USER, type: nfs, scan: none, quota: {quota}}}
  - {{name: scratch, path: {top}/scratch/$USER}}
"""


def write(path, user, megabytes=0, gid=None):
    path.write_bytes(os.urandom(megabytes << 20))
    os.chown(path, user.uid, gid or user.gid)


def spaces(cluster, *arguments, **options):
    rows = json.loads(cluster.out("drover", "quota", "--json", *arguments, **options))
    return {(row["filesystem"], row["name"]): row for row in rows}


def notices(cluster, user):
    return [n["subject"] for n in json.loads(cluster.out("drover", "notices", "--json", user=user))]


@pytest.fixture
def top(three_users):
    with public_folder() as folder:
        for name in ("home", "scratch"):
            (folder / name).mkdir(0o755)
            for user in three_users:
                (folder / name / user.name).mkdir(0o700)
                os.chown(folder / name / user.name, user.uid, user.gid)
        yield folder


@pytest.fixture
def site(top, make_cluster):
    def make(quota):
        cluster = make_cluster(SITE.format(top=top, quota=quota))
        for name in ("home", "scratch"):
            cluster.run("drover", "fs", "init", name)
        return cluster
    return make


def submit(cluster, user, *arguments):
    done = cluster.run("sbatch", "--parsable", *arguments, "--wrap=true", user=user)
    return done.stdout.strip(), done.stderr


def reason(cluster, job):
    return cluster.squeue(job, "%T %r")


def test_a_user_over_quota_is_told_and_held_until_they_clean_up(site, top, users):
    ada, bob = users
    cluster = site("{user: 2M}")
    write(top / "home" / ada.name / "big", ada, 3)
    write(top / "home" / bob.name / "small", bob, 1)
    write(top / "scratch" / ada.name / "run", ada, 4)
    assert spaces(cluster, user=ada)["home", ada.name]["state"] == "none counted"
    earlier, _ = submit(cluster, ada, "--filesystem=home", "--hold")
    for name in ("home", "home", "scratch"):
        cluster.run("drover", "fs", "count", name)

    own = spaces(cluster, user=ada)
    assert set(own) == {("home", ada.name), ("scratch", ada.name)}
    home = own["home", ada.name]
    assert (home["bytes"] >> 20, home["hard_bytes"], home["holds_jobs"]) == (3, 2 << 20, True)
    assert own["scratch", ada.name]["bytes"] >> 20 == 4
    assert spaces(cluster, "--user", ada.name) == own
    assert ("home", bob.name) in spaces(cluster, "--all")
    for arguments in (["quota", "--all"], ["quota", "-u", ada.name], ["fs", "count", "home"]):
        assert "manage the file systems" in cluster.refused("drover", *arguments, user=bob)
    [notice] = notices(cluster, ada)
    assert "on home, and the limit is 2M" in notice and not notices(cluster, bob)

    held, warning = submit(cluster, ada, "-D", top / "home" / ada.name)
    assert "over quota" in warning and "the job will wait" in warning
    elsewhere, warning = submit(cluster, ada, "--filesystem=scratch")
    assert "over quota" in warning and "wait" not in warning
    others, warning = submit(cluster, bob, "--filesystem=home")
    assert warning == ""
    cluster.run("drover", "wait", elsewhere, others)
    cluster.run("scontrol", "release", earlier)
    cluster.crash_and_restart("controller")
    assert reason(cluster, held) == reason(cluster, earlier) == "PENDING FileSystemQuota"
    why = " ".join(cluster.out("drover", "why", held, user=ada).split())
    assert "the limit is 2M" in why and "drover quota --recount" in why

    assert "--recount" in cluster.out("drover", "quota", "--recount", user=ada)
    assert reason(cluster, held) == "PENDING FileSystemQuota"
    (top / "home" / ada.name / "big").unlink()
    assert spaces(cluster, "--recount", user=ada)["home", ada.name]["state"] == "ok"
    cluster.run("drover", "wait", held, earlier)


def test_a_recount_finds_what_was_outside_the_users_folder(site, top, users):
    ada, bob = users
    cluster = site("{user: {files: 2}}")
    for path in (f"{ada.name}/1", f"{bob.name}/2", f"{bob.name}/3", f"{bob.name}/4"):
        write(top / "home" / path, ada)
    cluster.run("drover", "fs", "count", "home")
    (top / "home" / ada.name / "1").unlink()
    assert spaces(cluster, "--recount", user=ada)["home", ada.name]["files"] == 3
    (top / "home" / bob.name / "2").unlink()
    assert spaces(cluster, "--recount", user=ada)["home", ada.name]["state"] == "ok"


def test_grace_ends_by_itself_and_a_reload_changes_the_limits(site, top, users):
    ada, bob = users
    quota = "{user: {soft_files: 1, grace: 1h}, users: [{name: %s, soft_files: %d, grace: 1s}]}"
    cluster = site(quota % (bob.name, 1))
    for user in users:
        for name in "12":
            write(top / "home" / user.name / name, user)
    cluster.run("drover", "fs", "count", "home")
    job, warning = submit(cluster, ada, "--filesystem=home")
    assert "soft limit is 1, whose grace ends in" in warning
    cluster.run("drover", "wait", job)
    end = spaces(cluster, user=ada)["home", ada.name]["grace_end"]

    job, _ = submit(cluster, bob, "--filesystem=home", "--nodelist=n2", "--hold")
    cluster.run("scontrol", "update", "nodename=n2", "state=drain", "reason=test")
    cluster.run("scontrol", "release", job)
    cluster.wait_until(lambda: reason(cluster, job) == "PENDING FileSystemQuota")
    cluster.run("scontrol", "update", "nodename=n2", "state=resume")
    cluster.run("drover", "fs", "count", "home")
    assert spaces(cluster, user=ada)["home", ada.name]["grace_end"] == end
    assert len(notices(cluster, ada)) == 1 and "grace has ended" in " ".join(notices(cluster, bob))
    assert reason(cluster, job) == "PENDING FileSystemQuota"

    cluster.site.write_text(SITE.format(top=top, quota=quota % (bob.name, 5)))
    cluster.up()
    cluster.run("drover", "wait", job)


def test_a_group_holds_its_members_and_a_project_the_jobs_that_use_it(site, top, three_users):
    ada, bob, stranger = three_users
    project = top / "home/genome"
    project.mkdir()
    project.chmod(0o2770)
    os.chown(project, 0, stranger.extra_gid)
    cluster = site("{groups: [{name: %s, bytes: 1M}], project: {files: 1},"
                   " projects: [{name: genome, path: genome}]}" % ada.extra_group)
    write(top / "home" / ada.name / "data", ada, 2, ada.extra_gid)
    for name in "12":
        write(project / name, stranger)
    cluster.run("drover", "fs", "count", "home")
    assert f"group {ada.extra_group} has" in notices(cluster, bob)[0]
    assert "project genome has 2 files" in notices(cluster, stranger)[0]
    assert ("home", "genome") not in spaces(cluster, user=bob)
    members, _ = submit(cluster, bob, "--filesystem=home")
    inside, _ = submit(cluster, stranger, "-o", project / "out")
    outside, _ = submit(cluster, stranger, "--filesystem=home")
    cluster.run("drover", "wait", outside)
    assert reason(cluster, members) == reason(cluster, inside) == "PENDING FileSystemQuota"

    (top / "home" / ada.name / "data").unlink()
    (project / "1").unlink()
    for user in (bob, stranger):
        cluster.run("drover", "quota", "--recount", user=user)
    cluster.run("drover", "wait", members, inside)


def test_an_unmounted_file_system_is_not_counted_as_empty(site, top, users):
    cluster = site("{user: 1M}")
    write(top / "home" / users[0].name / "big", users[0], 2)
    cluster.run("drover", "fs", "count", "home")
    (top / "home").rename(top / "away")
    (top / "home").mkdir()
    assert "nothing was counted" in cluster.refused("drover", "fs", "count", "home")
    assert "cannot count" in cluster.refused("drover", "quota", "--recount", user=users[0])
    assert spaces(cluster, user=users[0])["home", users[0].name]["holds_jobs"]
    (top / "scratch/.drover/mark").unlink()
    done = cluster.run("drover", "fs", "count", "scratch")
    assert "0 files" in done.stdout and "will not show these figures" in done.stderr
    assert spaces(cluster, user=users[0])["scratch", users[0].name]["state"] == "none counted"
