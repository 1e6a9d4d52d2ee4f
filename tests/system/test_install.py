"""An installed Drover, from the release build. scripts/test-install tries it in a fresh system."""

import fcntl
import os
import shutil
import subprocess

import pytest

from conftest import public_folder
from harness import REPOSITORY, Cluster

BUILD = REPOSITORY / "build"


def run(*argv, **options):
    return subprocess.run(argv, check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture
def build():
    """Installing stages files in the build's folder, so only one test does it at a time."""
    if not (BUILD / "bin/drover").exists():
        pytest.skip("there is no release build; scripts/build makes it")
    with open(BUILD / "CMakeCache.txt") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield BUILD


def completions(prefix, *words):
    code = f'''. {prefix}/share/bash-completion/completions/drover
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _drover; echo "${{COMPREPLY[@]}}"'''
    path = f"{prefix}/bin:{prefix}/lib/drover-commands/bin:/usr/bin:/bin"
    return run("bash", "-c", code, "-", *words, env={"PATH": path}).split()


def test_systemd_finds_nothing_wrong_with_the_units(build):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed")
    with public_folder() as prefix:
        run("cmake", "--install", build, "--prefix", prefix)
        units = sorted((prefix / "lib/systemd/system").glob("*.service"))
        done = subprocess.run(["systemd-analyze", "verify", "--man=no", *units],
                              capture_output=True, text=True)
    assert len(units) == 3 and done.returncode == 0 and "drover" not in done.stderr, done.stderr


def test_a_prefix_has_working_commands_manuals_completions_and_units(build):
    with public_folder() as prefix, public_folder() as root:
        run("cmake", "--install", build, "--prefix", prefix)
        assert os.listdir(prefix / "bin") == ["drover"]
        cluster = Cluster(root, prefix / "lib/drover")
        commands = prefix / "lib/drover-commands"
        try:
            cluster.run(prefix / "bin/drover", "up", "--dir", cluster.dir)
            cluster.run(commands / "bin/sbatch", "-W", "-o", "out", "--wrap", "srun echo it ran")
            assert cluster.wait_for_file("out") == "it ran\n"
        finally:
            assert not cluster.close()

        assert completions(prefix, "drover", "fs", "qua") == ["quarantine"]
        assert completions(prefix, "drover", "up", "--si") == ["--site"]
        assert completions(prefix, "sbatch", "--depen") == ["--dependency"]
        unit = (prefix / "lib/systemd/system/drover-agent.service").read_text()
        assert f'"{prefix}/lib/drover/drover-agent" --dir' in unit

        if not shutil.which("man"):
            pytest.skip("man is not installed")
        for page, words in ((prefix / "share/man/man1/drover-fs.1.gz", "--dry-run"),
                            (commands / "share/man/man1/qsub.1.gz", "GRID ENGINE")):
            assert words in run("man", "-l", page, env={"PATH": "/usr/bin:/bin", "LC_ALL": "C"})


def test_the_build_installs_what_is_missing_by_dnf(tmp_path):
    """With stand-ins for dnf and rpm, so the names of the packages are not checked."""
    if os.geteuid() != 0:
        pytest.skip("installing packages needs root")
    for tool in ("bash", "dirname", "realpath"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    for tool, code in (("rpm", '[ "$4" != hwloc-devel ]'), ("dnf", 'echo "$@" >&2')):
        (tmp_path / tool).write_text(f"#!/bin/sh\n{code}\n")
        (tmp_path / tool).chmod(0o755)
    done = subprocess.run([tmp_path / "bash", "-c", "source scripts/common.sh; set_up build"],
                          cwd=REPOSITORY, env={"PATH": tmp_path}, capture_output=True, text=True)
    assert done.returncode == 0 and done.stderr.endswith("--assumeyes install hwloc-devel\n")
