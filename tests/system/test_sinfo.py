"""sinfo. The expected layouts are those of Slurm 22.05."""

import pytest

MIXED_SITE = """
cluster: mixed
nodes:
  - {names: "n[1-2]", cpus: 4, memory: 1G}
  - {names: a-long-node-name, cpus: 8, memory: 2G, features: [fast]}
partitions:
  - {name: small, nodes: "n[1-2]", default: true, max_time: 1h}
  - {name: everything-else, nodes: "n[1-2],a-long-node-name"}
"""


def test_usual_layouts(cluster):
    header = "PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST\n"
    for options, expected in {
        "": header + "main*        up   infinite      2   idle n[1-2]\n",
        "-t down": header + "main*        up   infinite      0    n/a \n",
        "-p absent": header,
        "-sh": "main*        up   infinite          0/2/0/2 n[1-2]\n",
        "-N -n n2": "NODELIST   NODES PARTITION STATE \nn2             1     main* idle  \n",
        "-R": "REASON               USER      TIMESTAMP           NODELIST\n",
    }.items():
        assert cluster.run("sinfo", *options.split()).stdout == expected


def test_grouping_sorting_and_variables(make_cluster):
    cluster = make_cluster(MIXED_SITE)
    lines = cluster.out("sinfo", "-ho", "%P %l %c")
    assert lines == "small* 1:00:00 4\neverything-else infinite 4+"
    assert cluster.out("sinfo", "-heo", "%c %N", "-S", "-c") == "8 a-long-node-name\n4 n[1-2]"
    assert cluster.out("sinfo", "-ho", "%F") == "0/3/0/3"
    assert cluster.out("sinfo", "-hN").split()[:3] == ["a-long-node-name", "1", "everything-else"]
    variables = {"SINFO_FORMAT": "%R", "SINFO_PARTITION": "small"}
    assert cluster.out("sinfo", "-h", env=variables) == "small"
    assert cluster.out("sinfo", "-hO", "Nodes", env=variables) == "2"


def test_states_follow_jobs_and_drains(cluster):
    job = cluster.submit("-w", "n2", "-c4", wrap=cluster.gate())
    cluster.wait_for_state(job, "RUNNING")
    assert cluster.out("sinfo", "-ho", "%N %t %C") == "n2 mix 4/12/0/16\nn1 idle 0/16/0/16"
    cluster.run("scontrol", "update", "NodeName=ALL", "State=DRAIN", "Reason=new fans")
    assert cluster.out("sinfo", "-Rho", "%N %t %E") == "n2 drng new fans\nn1 drain new fans"


def test_silent_nodes_are_starred(cluster):
    cluster.kill("agent")
    cluster.wait_until(lambda: cluster.out("sinfo", "-dho", "%N %t") == "n[1-2] idle*")
    assert cluster.out("sinfo", "-rho", "%N") == ""


@pytest.mark.parametrize(
    "option, words",
    [("--yaml", "--yaml is not supported"), ("-tsleepy", "Bad state"), ("-i0", "--iterate")],
)
def test_refusals(make_cluster, option, words):
    assert words in make_cluster(start=False).refused("sinfo", option)
