"""srun --x11, against a real X server that demands a cookie."""

import os
import secrets
import subprocess

import pytest


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    """The variables of a user at an X server."""
    authority = tmp_path_factory.mktemp("x") / "authority"
    cookie = secrets.token_hex(16)

    def grant(display):
        authority.touch()
        subprocess.run(["xauth", "-f", authority, "add", display, ".", cookie], check=True)

    grant(":0")
    argv = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-auth", authority,
            "-screen", "0", "1024x700x24"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as server:
        try:
            display = f":{server.stdout.readline().strip()}"
            grant(display)
            yield {"DISPLAY": display, "XAUTHORITY": str(authority)}
        finally:
            server.terminate()


def test_programs_on_every_node_reach_the_display_with_no_cookie_of_their_own(cluster, screen):
    stranger = {**os.environ, **screen, "XAUTHORITY": os.devnull}
    assert subprocess.run(["xdpyinfo"], env=stranger, capture_output=True).returncode != 0
    look = f"XAUTHORITY={os.devnull} xdpyinfo | grep -om1 1024x700"
    assert cluster.out("srun", "--x11", "-N2", "sh", "-c", look, env=screen).split() == [
        "1024x700"] * 2
    assert cluster.out("salloc", "--x11", "srun", "sh", "-c", look, env=screen) == "1024x700"
    shown = cluster.out("srun", "--x11=last", "-N2", "-l", "printenv", "DISPLAY", env=screen)
    assert [line.endswith(" " + screen["DISPLAY"]) for line in sorted(shown.splitlines())] == [
        True, False]


def test_an_interactive_pbs_job_reaches_the_display(cluster, screen):
    look = f"XAUTHORITY={os.devnull} xdpyinfo | grep -om1 1024x700"
    assert "1024x700" in cluster.out("qsub", "-I", "-X", "--", "sh", "-c", look, env=screen).split()


def test_a_picture_larger_than_the_window_arrives_whole(cluster, screen):
    size = subprocess.run("xwd -root -silent | wc -c", shell=True, env={**os.environ, **screen},
                          capture_output=True, text=True, check=True).stdout.strip()
    assert int(size) > 2_000_000
    dump = f"XAUTHORITY={os.devnull} xwd -root -silent | wc -c"
    assert cluster.out("srun", "--x11", "sh", "-c", dump, env=screen) == size


def test_another_user_of_the_node_is_turned_away(cluster, screen, users):
    look = (f"xdpyinfo >/dev/null && echo mine; setpriv --reuid={users[0].uid} xdpyinfo "
            ">/dev/null 2>&1 || echo refused")
    assert cluster.out("srun", "--x11", "sh", "-c", look, env=screen).split() == ["mine", "refused"]


@pytest.mark.parametrize("display, words", [
    ("", "No DISPLAY variable set"),
    ("nonsense", "not like localhost:10.0"),
    (":59000", "cannot reach the display :59000"),
])
def test_without_a_display_nothing_is_queued(cluster, display, words):
    for command in ("srun", "salloc"):
        assert words in cluster.refused(command, "--x11", "true", env={"DISPLAY": display})
    assert cluster.out("sacct", "-n") == ""
