"""What the tests of containment share: sites, and finding what a cluster has made on the host."""

import os
import re
import shlex
from pathlib import Path

import pytest

CGROUPS = Path("/sys/fs/cgroup")
# Holds this many MiB until it is killed, or for as many seconds.
HOG = "/usr/bin/python3 -c 'import time; x = b\"x\" * ({} << 20); time.sleep({})'"


def site(*lines, node="cpus: 16, memory: 4G", names="n[1-2]"):
    return "\n".join([*lines, "nodes:", f"  - {{names: '{names}', {node}}}", ""])


def start(make_cluster, text, needs=(), before=None):
    """A cluster with a tmp_folder of its own, at cluster.spaces.

    The test is skipped unless the host offers all that `needs` names. `before` is shell code that
    prepares a mount namespace for the cluster to live in.
    """
    if os.geteuid() != 0:
        pytest.skip("containment needs root")
    cluster = make_cluster(text, start=False)
    cluster.spaces = cluster.root / "spaces"
    cluster.spaces.mkdir()
    cluster.site.write_text(f"{text}tmp_folder: {cluster.spaces}\n")
    if before:
        if cluster.run("unshare", "-m", "true", check=False).returncode:
            pytest.skip("this host allows no mount namespace")
        up = shlex.join(map(str, ["drover", "up", "--dir", cluster.dir, "--site", cluster.site]))
        cluster.run("unshare", "-m", "sh", "-ec", f"{before}\nexec {up}")
    else:
        cluster.up()
    means = cluster.wait_until(lambda: re.search(r"here means (.*)", cluster.logs()))[1]
    lacking = means.partition("without")[2] + " mounts" * means.endswith("shared")
    for need in needs:
        if need in lacking or (need != "mounts" and "no cgroups" in means):
            pytest.skip(f"this host cannot contain by {need}: it offers {means}")
    cluster.means = means
    return cluster


def wait_for_no_spaces(cluster):
    """Once all jobs have ended only spares may be left, and they go too."""
    assert all(space.suffix == ".spare" for space in cluster.spaces.iterdir())
    cluster.wait_until(lambda: not list(cluster.spaces.iterdir()), "the spare folders to go")


def cgroups_of(pid):
    """The folders of the job's cgroups that the process is in."""
    found = re.findall(r"^\d+:([^:]*):(.*/drover-\w+-job[^/\n]+)",
                       Path(f"/proc/{pid}/cgroup").read_text(), re.MULTILINE)
    hybrid = "unified" if (CGROUPS / "unified").exists() else ""
    folders = [CGROUPS / (controllers or hybrid) / path[1:] for controllers, path in found]
    assert folders and all(folder.is_dir() for folder in folders)
    return folders


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def held_job(cluster, name, *options, first="true", **keywords):
    """Start a job that lasts until open_gate(name), and return its id and its script's pid."""
    code = f"{first}; echo $$ > {name}.pid; {cluster.gate(name)}"
    job = cluster.submit(*options, wrap=code, **keywords)
    return job, int(cluster.wait_for_file(f"{name}.pid"))
