"""scrontab. What happens as time passes is in the core's own tests."""

import datetime
import shutil

import pytest

TABLE = """\
# Café notes
WHERE = "my logs"
#SCRON --time=7 -J nightly
#SCRON --output="$WHERE/${WHERE}.out"
30 2 * * mon-fri echo "$WHERE" 100% in $PWD
@yearly ./tidy now
"""


def queued(cluster, fields="%j|%l|%r", **options):
    return sorted(cluster.out("squeue", "-h", "-o", fields, **options).splitlines())


@pytest.mark.parametrize("saved", [TABLE, "\ufeff" + TABLE.replace("\n", "\r\n").rstrip()],
                         ids=["clean", "windows"])
def test_a_table_is_queued_listed_and_removed(cluster, saved):
    assert "no crontab" in cluster.refused("scrontab", "-l")
    (cluster.work / "table").write_bytes(saved.encode())
    cluster.run("scrontab", "table")
    assert queued(cluster) == ["./tidy|UNLIMITED|BeginTime", "nightly|7:00|BeginTime"]
    cluster.crash_and_restart("controller")
    assert cluster.run("scrontab", "-l").stdout == TABLE
    cluster.run("scrontab", "-r")
    assert queued(cluster) == [] and "no crontab" in cluster.refused("scrontab", "-l")


def test_a_machine_whose_zone_has_no_name_is_warned_of(cluster):
    def install():
        return cluster.run("unshare", "-m", "sh", "-ec", "mount --bind etc /etc; scrontab table")

    if cluster.run("unshare", "-m", "true", check=False).returncode:
        pytest.skip("there are no mount namespaces here")
    (cluster.work / "table").write_text(TABLE)
    etc = cluster.work / "etc"
    etc.mkdir()
    for name in ("passwd", "group", "ld.so.cache"):
        shutil.copy(f"/etc/{name}", etc)
    (etc / "localtime").symlink_to("/usr/share/zoneinfo/Asia/Tokyo")
    assert not install().stderr
    (etc / "localtime").unlink()
    shutil.copy("/usr/share/zoneinfo/Asia/Tokyo", etc / "localtime")
    assert "the times are in UTC" in install().stderr and len(queued(cluster)) == 2


def test_an_entry_runs_as_its_user_and_waits_again(make_cluster, users):
    cluster, user = make_cluster(), users[0]
    (cluster.work / "table").write_text(TABLE)
    cluster.run("scrontab", "-u", user.name, "table")
    assert "no crontab" in cluster.refused("scrontab", "-l", user=users[1])
    assert "only root" in cluster.refused("scrontab", "-l", "-u", user.name, user=users[1])
    job = cluster.out("squeue", "-h", "-n", "nightly", "-o", "%i")
    cluster.run("scontrol", "update", f"jobid={job}", "starttime=now")
    cluster.wait_until(lambda: "COMPLETED" in cluster.out("sacct", "-DXnP", "-j", job, "-oState"))
    assert (user.home / "my logs/my logs.out").read_text() == f"my logs 100% in {user.home}\n"
    cluster.wait_for_state(job, "PENDING")
    shown = cluster.out("scontrol", "show", "job", job).partition("EligibleTime=")[2].split()[0]
    due = datetime.datetime.fromisoformat(shown)
    assert (due.hour, due.minute) == (2, 30) and due.weekday() < 5

    cluster.run("scancel", job, user=user)
    listed = cluster.out("scrontab", "-l", user=user).splitlines()
    assert [line.startswith("#DISABLED: ") for line in listed] == [
        False, False, True, True, True, False]


def test_a_faulty_table_leaves_the_earlier_one(cluster):
    cluster.run("scrontab", input="@yearly old\n")
    for lines, words in [
        ("60 * * * * a", "line 2: '60' is not a minute from 0 to 59"),
        ("* * * * a", "line 2: 'a' is not a day of the week"),
        ("* * * * *", "line 2: there is no command"),
        ("@reboot a", "'@reboot' is not a time"),
        ("0 0 30 feb * a", "line 2: there is no such date"),
        ("#SCRON --wait\n@daily a", "--wait does not suit"),
        ("#SCRON --tiem=3\n@daily a", "the options for line 3"),
        ("#SCRON -p none\n@daily a", "line 3: its job was refused"),
        ("#SBATCH -t3\n@daily a", "write #SCRON here"),
        ("A=aaaa\n" + "A=$A$A\n" * 60, "expand to more than"),
    ]:
        assert words in cluster.refused("scrontab", "-", input=f"@yearly new\n{lines}\n")
    assert queued(cluster, "%j") == ["old"]


def test_the_editor_changes_it(cluster):
    cluster.run("scrontab", input="@yearly old\n")
    cluster.run("scrontab", "-e", env={"VISUAL": "sed -i s/old/new/"})
    assert "editor failed" in cluster.refused("scrontab", "-e", env={"VISUAL": "false"})
    assert queued(cluster, "%j") == ["new"]
