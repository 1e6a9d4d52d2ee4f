"""Heterogeneous jobs, where the conformance cases cannot reach: partitions, GPUs and refusals."""

import pytest

SITE = """
nodes:
  - {names: "c[1-2]", cpus: 4, memory: 4G}
  - {names: g1, cpus: 4, memory: 4G, gpus: {t4: 2}}
partitions:
  - {name: cpu, nodes: "c[1-2]", default: true}
  - {name: gpu, nodes: g1, max_time: 1h}
  - {name: capped, nodes: g1, limits: {per_user: {cpus: 2}}}
  - {name: closed, nodes: g1, submitters: {users: [nobody]}}
"""


@pytest.fixture
def cluster(make_cluster):
    return make_cluster(SITE)


def components(cluster, job, fields):
    return cluster.out("squeue", "-h", "-Si", "-j", job, "-o", fields).splitlines()


def test_components_in_two_partitions_start_together_and_outlive_a_restart(cluster):
    blocker = cluster.submit("-pgpu", "--exclusive", wrap=cluster.gate("first"))
    cluster.wait_for_state(blocker, "RUNNING")
    step = "srun -l echo cpu : sh -c 'echo $SLURM_GPUS_ON_NODE $SLURM_CPUS_PER_TASK' | sort"
    job = cluster.submit("-n2", ":", "-pgpu", "-n1", "-c3", "--gpus=1",
                         wrap=f"{cluster.gate()}; {step}")
    assert components(cluster, job, "%P %T %l") == ["cpu PENDING 1:00:00", "gpu PENDING 1:00:00"]
    assert cluster.out("squeue", "-h", "-tPD", "-pgpu", "-o%i").split() == [f"{job}+1"]
    assert f"{job}" in cluster.out("drover", "why", f"{job}+1")
    cluster.open_gate("first")
    cluster.wait_for_state(f"{job}+1", "RUNNING")
    cluster.crash_and_restart("controller")
    assert components(cluster, job, "%P %N %C") == ["cpu c1 2", "gpu g1 3"]
    assert int(cluster.submit(wrap="true")) == int(job) + 2
    cluster.open_gate()
    assert cluster.wait_for_end(f"{job}+0") == "COMPLETED"
    assert (cluster.work / f"slurm-{job}.out").read_text() == "0: cpu\n1: cpu\n2: 1 3\n"


def test_components_on_one_node_keep_their_own_cpus(cluster):
    wait = f"touch began; {cluster.gate()}"
    script = cluster.script(
        "s", "#SBATCH -n1 -wc1", "#SBATCH hetjob", "#SBATCH -n3 -wc1",
        f"srun sh -c '{wait}' &", cluster.gate("began"),
        "srun --het-group=1 -I60 printenv SLURM_CPUS_ON_NODE",
        "srun --het-group=0 -I true 2>/dev/null || echo busy",
        "srun --het-group=0 -n2 true 2>/dev/null || echo too many", "touch go; wait")
    job = cluster.submit(script)
    cluster.wait_for_end(f"{job}+0")
    assert (cluster.work / f"slurm-{job}.out").read_text() == "3\n3\n3\nbusy\ntoo many\n"


def test_an_easy_component_leaves_room_for_a_hard_one(cluster):
    job = cluster.submit("-n4", ":", "-wc1", "-n4", wrap=cluster.gate())
    cluster.wait_for_state(f"{job}+0", "RUNNING")
    assert components(cluster, job, "%N") == ["c2", "c1"]
    for command in (["scancel", f"{job}+1"], ["scancel", int(job) + 1],
                    ["scontrol", "suspend", f"{job}+0"]):
        assert "alone is not supported: name the whole job" in cluster.refused(*command)
    assert "Invalid job id" in cluster.refused("squeue", "-j", f"{job}+2")
    cluster.run("scancel", f"{job}+0")
    assert cluster.wait_for_end(f"{job}+1") == "CANCELLED"


def test_a_plain_job_may_have_a_step_of_several_parts(cluster):
    fits = "srun -l -n1 echo a : -n3 echo b | sort"
    job = cluster.submit("-n4", wrap=f"{fits}; srun -n2 true : -n3 true; true")
    output = cluster.output(job)
    assert output.startswith("0: a\n1: b\n2: b\n3: b\n")
    assert "not all 2 at once" in output


def test_what_cannot_be_honoured_is_refused_by_name(cluster, users):
    for arguments, cause in [
        (["-n1", ":", "-N1", "-n5"], "component 1: it needs 5 CPUs on one node"),
        (["-n5", ":", "-n5"], "(at least 10 CPUs) on the 2 nodes (8 CPUs)"),
        (["-t2:00:00", ":", "-pgpu"], "partition gpu allows at most"),
        (["-n1", ":", "-pcapped"], "since capped has limits"),
        (["-n1", ":", "-pclosed"], "component 1: "),
        (["-Aone", ":", "-Atwo"], "--account is not supported for component 1 alone"),
        (["--switches=1", ":", "-n1"], "--switches"),
    ]:
        assert cause in cluster.refused("sbatch", *arguments, "--wrap=true", user=users[0])
    done = cluster.run("sbatch", "-H", "-t5", ":", "-t9", "--wrap=true")
    assert "--time is ignored for component 1" in done.stderr
