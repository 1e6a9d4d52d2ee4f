"""Where jobs land: islands, fabrics, constraints, time tiers, and nodes that are kept free."""

import pytest

ISLANDS = """
island_wait: 1h
switches:
  - {name: i1, parent: core}
  - {name: i2, parent: core}
  - {name: i3, parent: core}
  - {name: core}
x-base: &base {cpus: 4, memory: 4G}
nodes:
  - {<<: *base, names: gpu1, switch: i3, gpus: {p100: 2}}
  - {<<: *base, names: big1, switch: i3, memory: 64G, features: [big]}
  - {<<: *base, names: whole1, switch: i3, whole_node_jobs_only: true}
  - {<<: *base, names: "n[1-3]", switch: i1, features: [old]}
  - {<<: *base, names: "n[4-6]", switch: i2, features: [new]}
partitions:
  - {name: short, nodes: all, default: true, default_time: 1h, max_time: 3h}
  - {name: long, nodes: "n[5-6]", default: true, max_time: 7d}
  - {name: wide, nodes: "n[1-6]", min_time: 1h, min_nodes: 2, max_nodes: 4, priority: 5,
     whole_nodes: true}
"""
SHOW_NODES = 'echo "$SLURM_JOB_NODELIST"'
FABRICS = """
switches: [{name: myri2000}, {name: myri10g}]
x-node: &node {cpus: 4, memory: 16G}
nodes:
  - {<<: *node, names: cl001}
  - {<<: *node, names: "cl[002-003]", switch: myri2000}
  - {<<: *node, names: "cl[004-006]", switch: myri10g}
"""


@pytest.fixture
def cluster(make_cluster):
    return make_cluster(ISLANDS)


def nodes_given(cluster, *options):
    return cluster.output(cluster.submit(*options, wrap=SHOW_NODES)).strip()


def hold(cluster, *options, gate="go"):
    job = cluster.submit(*options, wrap=cluster.gate(gate))
    cluster.wait_for_state(job, "RUNNING")
    return job


def test_a_job_holds_out_for_one_island_until_it_is_free(cluster):
    hold(cluster, "-wn1", "--exclusive")
    hold(cluster, "-wn4", "--exclusive", gate="n4")
    job = cluster.submit("-N3", "-xbig1", wrap=SHOW_NODES)
    assert cluster.squeue(job) == "PENDING"
    cluster.open_gate("n4")
    assert cluster.output(job).strip() == "n[4-6]"


def test_a_job_takes_what_there_is_once_its_wait_is_over(cluster):
    hold(cluster, "-wn1,n4", "--exclusive")
    assert nodes_given(cluster, "-N3", "--switches=1@0:01") == "n[2-3,5]"
    assert nodes_given(cluster, "-N3", "--switches=2") == "n[2-3,5]"

    job = cluster.submit("-N3", "--switches=1@30", wrap="true")
    assert cluster.squeue(job) == "PENDING"
    assert "Switches=1@00:30:00" in cluster.out("scontrol", "show", "job", job)
    cluster.run("scontrol", "update", f"JobId={job}", "wait-for-switch=0")
    cluster.wait_for_end(job)


def test_options_choose_the_nodes(cluster):
    for options, nodes in [
        ([], "n1"),
        (["--mem=10G"], "big1"),
        (["--gpus=1"], "gpu1"),
        (["--exclusive"], "whole1"),
        (["-C", "[old*1&new*2]"], "n[1,4-5]"),
        (["-N2", "-xn[1-2]", "-C", "[old|new]"], "n[4-5]"),
        (["--prefer=new"], "n4"),
        (["-N2-3"], "n[1-3]"),
        (["-N2-3", "--use-min-nodes"], "n[1-2]"),
        (["-n3", "--spread-job"], "n[1-3]"),
        (["-N2", "-xn2", "--contiguous"], "n[4-5]"),
    ]:
        assert nodes_given(cluster, *options) == nodes, options
    assert "from one alternative" in cluster.refused("sbatch", "-N4", "-C[old|new]", "--wrap=true")
    assert "--switches" in cluster.refused("sbatch", "--switches=one", "--wrap=true")


def test_time_tiers_need_no_naming_and_partitions_show_their_rules(cluster):
    assert cluster.squeue(hold(cluster), "%P %l") == "short 1:00:00"
    assert cluster.squeue(hold(cluster, "-t2-0"), "%P %N") == "long n5"
    assert "long allows at most 7-00" in cluster.refused("sbatch", "-t8-0", "--wrap=true")
    assert cluster.squeue(hold(cluster, "-N2", "-pshort,wide"), "%P %C") == "wide 8"

    assert cluster.out("sinfo", "-h", "-pwide", "-o", "%s %p %h") == "2-4 5 EXCLUSIVE"
    record = cluster.out("scontrol", "show", "partition", "wide").split()
    assert {"MaxNodes=4", "MinNodes=2", "MinTime=01:00:00", "PriorityTier=5"} <= set(record)
    assert cluster.out("scontrol", "show", "topology", "n[1-2]").splitlines() == [
        "SwitchName=i1 Level=0 LinkSpeed=1 Nodes=n[1-3]",
        "SwitchName=core Level=1 LinkSpeed=1 Nodes=gpu1,big1,whole1,n[1-6] Switches=i[1-3]",
    ]


def test_a_job_never_spans_two_fabrics(make_cluster):
    cluster = make_cluster(FABRICS)
    refusal = cluster.refused("sbatch", "-n13", "--wrap=true")
    assert "13 CPUs under one switch" in refusal and "at most 12" in refusal
    assert nodes_given(cluster, "-n4") == "cl001"
    assert nodes_given(cluster, "-n8") == "cl[002-003]"

    hold(cluster, "-wcl002", "--exclusive")
    hold(cluster, "-wcl[004-005]", "--exclusive", gate="fast")
    job = cluster.submit("-n8", "--switches=2@0", wrap=SHOW_NODES)
    assert cluster.squeue(job) == "PENDING"
    cluster.open_gate("fast")
    assert cluster.output(job).strip() in ("cl[004-005]", "cl[004,006]")
