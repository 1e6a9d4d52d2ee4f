"""Real MPI launchers, and qrsh, across the nodes of a -pe job on a joined cluster."""

import pytest

from network import SITE
from test_mpi import GENTLE, LAUNCHERS, LIBRARIES, build

NETWORK_SITE = SITE + """\
dialect: sge
parallel_environments:
  - {name: ompi_spread, allocation_rule: 1}
"""


def run_job(network, name, *lines):
    login = network.logins[0]
    script = "\n".join(["#!/bin/bash", "#$ -pe ompi* 3", f"#$ -cwd -j y -o {name}.out", *lines, ""])
    done = login.run("qsub", "-sync", "y", "-V", input=script, user=network.users[0], check=False,
                     env=GENTLE | {"PATH": "/usr/sbin:/usr/bin:/bin"})
    output = (network.work / f"{name}.out").read_text()
    assert done.returncode == 0, done.stderr + output
    return done.stdout.split()[2], output


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_launcher_finds_the_hosts_and_goes_through_qrsh(network, library):
    program = build(f"mpicc.{library}", "allreduce.c", network.root / f"allreduce-{library}")
    job, output = run_job(network, library, f"{LAUNCHERS[library]} {program} 3")
    # Open MPI complains when its own child gets to exec before it has set that child's group.
    assert [line for line in output.splitlines() if "setpgid" not in line] == [
        "size=3 sum=6 nodes=3"
    ]
    assert network.logins[0].out("sacct", "-nP", "-j", job, "-o", "JobName").count("qrsh") >= 2


def test_inherit_reaches_each_host_with_its_own_files(network):
    _, output = run_job(
        network, "inherit",
        "for host in $(cat $TMPDIR/machines); do",
        "  qrsh -inherit $host 'echo $(hostname) $HOSTNAME $(wc -l <$PE_HOSTFILE) $NSLOTS'",
        "done",
        "qrsh -inherit login1 true; echo $?",
    )
    *reached, refusal, status = output.splitlines()
    assert sorted(reached) == [f"c{n} c{n} 3 3" for n in (1, 2, 3)]
    assert "login1 is not among the job's" in refusal and status == "1"
