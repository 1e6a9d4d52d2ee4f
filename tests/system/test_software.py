"""Modules through the real Lmod, and containers through the real Apptainer."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from conftest import public_folder
from harness import TWO_NODES

LMOD = Path("/usr/share/lmod/lmod/init")
APPTAINER, BUSYBOX = shutil.which("apptainer"), shutil.which("busybox")
needs_lmod = pytest.mark.skipif(not LMOD.exists(), reason="Lmod is not installed")

# Whatever modules the person who runs the tests has are taken away.
CLEAN = {
    name: None for name in os.environ
    if name.startswith(("BASH_FUNC_", "BASH_ENV", "MODULE", "LMOD", "LOADEDMODULES", "_Module"))
}


@pytest.fixture(scope="module")
def modules():
    """Folders `new`, `old` and `own`; loading a module sets its name to its folder's."""
    with public_folder() as root:
        for folder, names in {"new": "cc fft", "old": "cc", "own": "mine"}.items():
            (root / folder).mkdir()
            for name in names.split():
                (root / folder / f"{name}.lua").write_text(f'setenv("{name}", "{folder}")\n')
        yield root


def with_software(make_cluster, text, **options):
    cluster = make_cluster(f"{TWO_NODES.read_text()}\nsoftware:\n{text}\n", **options)
    cluster.env |= CLEAN | {"HOME": cluster.work}
    return cluster


@pytest.fixture
def stacked(make_cluster, modules):
    return with_software(make_cluster, f"""
  stacks:
    - {{name: new, module_path: [{modules}/new], load: [cc]}}
    - {{name: old, module_path: [{modules}/old], load: [cc]}}
    - {{name: bare, module_path: [{modules}/new]}}
    - {{name: broken, module_path: [{modules}/old], load: [fft]}}""")


def run_script(cluster, first_line, text, *options, **more):
    path = cluster.work / "job"
    path.write_text(f"{first_line}\n{text}\n")
    return cluster.output(cluster.submit(*options, path, "an argument", **more)).strip()


@needs_lmod
def test_module_works_in_scripts_and_steps(stacked):
    text = 'set -eu; module load fft; echo "$fft $1"'
    for first_line in ("#!/bin/bash", "#!/bin/sh", "#!/usr/bin/env sh", "#!/bin/sh -e"):
        shown = run_script(stacked, first_line, text, "--stack=bare", "--export=NONE")
        assert shown == "new an argument"
    stacked.script("inner", "ml fft", "echo $fft")
    assert stacked.output(stacked.submit("--stack=bare", wrap="./inner")) == "new\n"
    for shell in ("bash", "sh"):
        shown = stacked.out("srun", "--stack=bare", shell, "-c", "module load fft; echo $fft")
        assert shown == "new"


@needs_lmod
def test_stacks(stacked, modules):
    text = "echo $cc; srun printenv cc; module unload cc; srun sh -c 'echo [$cc]'"
    assert run_script(stacked, "#!/bin/bash", text).split() == ["new", "new", "[]"]
    assert stacked.out("salloc", "--stack=old", "srun", "printenv", "cc") == "old"
    refusal = stacked.refused("sbatch", "--stack=next", "--wrap=true")
    assert "no software stack 'next': the site has new, old, bare, broken" in refusal
    job = stacked.submit("--stack=broken", wrap="echo ran")
    assert "software stack broken: fft" in stacked.output(job)
    assert stacked.squeue(job) == "FAILED"

    text = "ml fft; echo $mine,$fft,$cc"
    submit = f". {LMOD}/bash; module load mine; sbatch --parsable --wrap '{text}'"
    job = stacked.out("bash", "-c", submit, env={"MODULEPATH": modules / "own"})
    assert stacked.output(job) == "own,new,\n"


def test_lmod_starts_only_when_it_is_used(make_cluster, modules):
    for name in ("bash", "sh"):
        (modules / name).write_text("echo started; module() { echo module; }\n")
    cluster = with_software(make_cluster, f"  lmod: {modules}")
    for first_line in ("#!/bin/bash", "#!/bin/sh"):
        shown = run_script(cluster, first_line, "echo first; module; module")
        assert shown.split() == ["first", "started", "module", "module"]


def test_a_missing_apptainer_is_named(make_cluster):
    cluster = with_software(make_cluster, "  apptainer: /absent/apptainer")
    job = cluster.submit("--container=x.sif", wrap="echo ran")
    assert "Apptainer, /absent/apptainer: No such file" in cluster.output(job)
    assert cluster.squeue(job) == "FAILED"


@pytest.fixture
def image():
    if not APPTAINER or not BUSYBOX:
        pytest.skip("apptainer and busybox are not both on the PATH")
    with public_folder() as root:
        for folder in ("bin", "etc", "proc", "sys", "dev", "tmp", "var/tmp", "home"):
            (root / folder).mkdir(parents=True)
        shutil.copy(BUSYBOX, root / "bin")
        for name in ("sh", "cat", "id", "pwd", "touch"):
            (root / "bin" / name).symlink_to("busybox")
        for name, text in {"passwd": "", "group": "", "marker": "inside\n"}.items():
            (root / "etc" / name).write_text(text)
        yield root


def test_scripts_and_tasks_run_in_a_container(make_cluster, users, image):
    user = users[0]
    probe = subprocess.run(
        [APPTAINER, "exec", image, "/bin/pwd"], user=user.uid, group=user.gid, cwd="/",
        env={"HOME": str(user.home)}, capture_output=True, text=True,
    )
    if probe.returncode:
        pytest.skip(f"Apptainer does not work for an ordinary user here: {probe.stderr}")
    cluster = with_software(make_cluster, f"""
  apptainer: {APPTAINER}
  container_binds: ["/usr/include:/site"]""")
    folder = cluster.work / 'a, "b"'
    folder.mkdir()
    folder.chmod(0o777)
    options = {"user": user, "cwd": folder, "env": {"ODD": "$(id) 'x"}}
    text = 'cat /etc/marker; id -u; pwd; touch $TMPDIR/t; echo $SLURM_JOB_ID "$ODD" /site/stdio.h*'
    expected = ["inside", str(user.uid), str(folder), "{} $(id) 'x /site/stdio.h"]

    job = cluster.submit(f"--container={image}", wrap=text, **options)
    assert cluster.wait_for_end(job) == "COMPLETED", (folder / f"slurm-{job}.out").read_text()
    assert (folder / f"slurm-{job}.out").read_text().strip() == "\n".join(expected).format(1)
    shown = cluster.out("srun", f"--container={image}", "sh", "-c", text, **options)
    assert shown == "\n".join(expected).format(2)

    steps = "srun --container= sh -c 'echo shared >/tmp/f'; srun cat /tmp/f /etc/marker"
    shown = cluster.out("salloc", f"--container={image}", "sh", "-c", steps, **options)
    assert shown == "shared\ninside"
    refusal = cluster.refused("srun", "--container=absent.sif", "pwd", user=user)
    assert f"cannot read the container image {cluster.work}/absent.sif" in refusal
