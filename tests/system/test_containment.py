"""Cgroups, CPUs, devices and ulimits. scripts/test-guest covers the controllers of cgroup v2."""

import os
import re
import resource
import signal
import stat
from pathlib import Path

import pytest

from contained import CGROUPS, HOG, cgroups_of, held_job, parent_of, site, start, wait_for_no_spaces
from harness import is_alive

# Leaves only the v2 tree, which on a hybrid host has no controllers.
WITHOUT_V1 = "for m in $(findmnt -nlo TARGET -t cgroup); do umount -l $m; done"


@pytest.fixture(params=[None, WITHOUT_V1], ids=["usual", "v2"])
def before(request):
    if request.param and not (CGROUPS / "unified").exists():
        pytest.skip("this host has no v2 tree beside v1")
    return request.param


def test_a_job_past_its_memory_says_so_and_its_neighbour_is_unharmed(make_cluster):
    cluster = start(make_cluster, site(), needs=["memory"])
    greedy = cluster.submit("--mem=40M", "-e", "err", wrap=f"exec {HOG.format(200, 0)}")
    modest = cluster.submit("--mem=200M", wrap=HOG.format(60, 0))
    assert cluster.wait_for_end(greedy) == "OUT_OF_MEMORY"
    words = r"peak was (39|40)M and its limit is 40M"
    assert re.search(f"RAN OUT OF MEMORY.*{words}", (cluster.work / "err").read_text())
    assert re.search(words, cluster.out("scontrol", "show", "job", greedy))
    assert cluster.out("sacct", "-nPX", "-s", "OOM", "-S", "now-1hour", "-E", "now",
                       "-o", "JobID") == greedy
    assert cluster.wait_for_end(modest) == "COMPLETED"
    peak, cpu = cluster.out("sacct", "-nP", "-j", f"{modest}.batch", "-o", "MaxRSS,TotalCPU",
                            "--units=K").split("|")
    assert 60 << 10 <= float(peak.rstrip("K")) <= 200 << 10
    assert cpu.strip("0:.")


def test_a_job_inherits_nothing_from_the_one_before(make_cluster):
    cluster = start(make_cluster, site(), needs=["memory"])

    def run(limit, mib):
        job = cluster.submit(f"--mem={limit}", wrap=HOG.format(mib, 0) if mib else "true")
        state = cluster.wait_for_end(job)
        peak = cluster.out("sacct", "-nP", "-j", f"{job}.batch", "-o", "MaxRSS", "--units=M")
        return state, float(peak[:-1]) > 30

    assert run("20M", 0) == ("COMPLETED", False)
    assert run("200M", 60) == ("COMPLETED", True)
    assert run("200M", 0) == ("COMPLETED", False)
    assert run("20M", 60) == ("OUT_OF_MEMORY", False)
    assert run("20M", 0) == ("COMPLETED", False)


def test_each_step_is_limited_and_measured(make_cluster):
    cluster = start(make_cluster, site(), needs=["memory"])
    spin = "sh -c 'ulimit -t 1; while :; do :; done'"
    job = cluster.submit("--mem=300M", wrap=f"srun --mem=40M {HOG.format(100, 0)}; "
                                            f"srun {HOG.format(100, 0)}; srun {spin}; true")
    assert "the step's peak was 40M and its limit is 40M" in cluster.output(job)
    rows = cluster.out("sacct", "-nP", "-j", job, "-o", "State,MaxRSS,TotalCPU", "--units=M")
    whole, script, greedy, modest, busy = (row.split("|") for row in rows.splitlines())
    assert (whole[0], greedy[0], modest[0]) == ("COMPLETED", "OUT_OF_MEMORY", "COMPLETED")
    assert float(script[1][:-1]) < 100 <= float(modest[1][:-1])
    assert float(script[2][3:]) < 0.5 <= float(busy[2][3:])


def test_a_script_that_fails_for_its_steps_memory_says_so(make_cluster):
    cluster = start(make_cluster, site(), needs=["memory"])
    job = cluster.submit("--mem=80M", "-N2", wrap=f"srun -N1 -n1 -w n2 {HOG.format(200, 0)}")
    assert cluster.wait_for_end(job) == "OUT_OF_MEMORY"
    assert "on n2, where the job's peak was 80M" in cluster.output(job)
    job = cluster.submit("--mem=80M", wrap=f"srun {HOG.format(200, 0)}")
    assert cluster.wait_for_end(job) == "OUT_OF_MEMORY"


def test_srun_says_that_its_own_job_ran_out_of_memory(make_cluster):
    cluster = start(make_cluster, site(), needs=["memory"])
    errors = cluster.refused("srun", "--mem=80M", "sh", "-c", f"{HOG.format(200, 0)}; exit 1")
    assert "Out Of Memory" in errors and "limit is 80M" in errors
    assert cluster.wait_for_end("1") == "OUT_OF_MEMORY"


def test_an_allocation_that_fails_for_its_steps_memory_says_so(make_cluster):
    cluster = start(make_cluster, site(), needs=["memory"])
    greedy = f"[ $SLURM_PROCID = 0 ] || exec {HOG.format(200, 0)}"
    errors = cluster.refused("salloc", "-N2", "--mem=40M", "srun", "sh", "-c", greedy)
    assert "Out Of Memory" in errors
    assert cluster.wait_for_end("1") == "OUT_OF_MEMORY"
    assert cluster.out("sacct", "-nP", "-j1", "-o", "State").split() == ["OUT_OF_MEMORY"] * 2


def test_shared_memory_counts_against_the_job(make_cluster):
    cluster = start(make_cluster, site(), needs=["memory", "mounts"])
    job = cluster.submit("--mem=20M", wrap="head -c 100M /dev/zero > /dev/shm/big")
    assert cluster.wait_for_end(job) == "OUT_OF_MEMORY"


def test_processes_are_counted(make_cluster):
    cluster = start(make_cluster, site("max_processes: 10"), needs=["pids"])
    job = cluster.submit(wrap="for i in $(seq 20); do sleep 100 & echo $i; done")
    output = cluster.output(job)
    assert "\n9\n" in output and "\n10\n" not in output and "fork" in output.lower()


def test_only_other_jobs_gpus_are_denied(make_cluster, before, tmp_path):
    if os.geteuid() != 0:
        pytest.skip("making device files needs root")
    # /dev/zero and /dev/full stand in for GPUs, and /dev/urandom for an InfiniBand adapter.
    devices = {"gpu0": 5, "gpu1": 7, "uverbs0": 9}
    for name, minor in devices.items():
        os.mknod(tmp_path / name, stat.S_IFCHR | 0o666, os.makedev(1, minor))
    if os.statvfs(tmp_path).f_flag & os.ST_NODEV:
        pytest.skip(f"{tmp_path} cannot hold device files")
    node = f"cpus: 64, memory: 4G, gpus: {{v100: 2}}, gpu_devices: '{tmp_path}/gpu[0-1]'"
    cluster = start(make_cluster, site(node=node, names="g1"), needs=["devices"], before=before)
    probe = f"cd {tmp_path}; for d in gpu0 gpu1 uverbs0; do true 2>&- < $d && echo $d; done"

    def usable(*options):
        job = cluster.submit("-i", tmp_path / "uverbs0", *options, wrap=probe)
        return [line for line in cluster.output(job).splitlines() if line in devices]

    assert usable() == ["uverbs0"]
    assert usable("--gpus=2") == ["gpu0", "gpu1", "uverbs0"]
    step = cluster.submit("-i", tmp_path / "uverbs0", "--gpus=2",
                          wrap=f"srun --gpus=1 sh -c '{probe}' 2>&-")
    assert cluster.output(step).split() == ["gpu0", "uverbs0"]
    held_job(cluster, "first", "--gpus=1")
    assert usable("--gpus=1") == ["gpu1", "uverbs0"]
    # CUDA numbers the devices that it can open.
    job = cluster.submit("--gpus=1", wrap="env | grep ^CUDA_V; srun env | grep ^CUDA_V")
    assert cluster.output(job).split() == ["CUDA_VISIBLE_DEVICES=0"] * 2


def is_any_frozen(folders):
    files = [folder / name for folder in folders for name in ("freezer.state", "cgroup.events")]
    return any(re.search("FROZEN|frozen 1", f.read_text()) for f in files if f.exists())


def test_a_job_that_keeps_starting_programs_is_frozen_whole(make_cluster):
    cluster = start(make_cluster, site(), needs=["freezer"])
    job, pid = held_job(cluster, "go", first="(while :; do /bin/true; done &)")
    folders = cgroups_of(pid)
    for _ in range(25):
        cluster.run("scontrol", "suspend", job)
        cluster.wait_until(lambda: is_any_frozen(folders))
        cluster.run("scontrol", "resume", job)
        cluster.wait_until(lambda: not is_any_frozen(folders))


def test_a_frozen_job_cannot_be_woken_but_can_be_cancelled(make_cluster, before):
    cluster = start(make_cluster, site(), needs=["freezer"], before=before)
    job, pid = held_job(cluster, "go")
    folders = cgroups_of(pid)

    def is_frozen():
        return is_any_frozen(folders)

    cluster.run("scontrol", "suspend", job)
    cluster.wait_until(is_frozen)
    os.kill(pid, signal.SIGCONT)
    assert is_frozen()
    cluster.run("scontrol", "resume", job)
    cluster.wait_until(lambda: not is_frozen())
    cluster.run("scontrol", "suspend", job)
    cluster.wait_until(is_frozen)
    cluster.run("scancel", job)
    assert cluster.wait_for_end(job) == "CANCELLED"
    assert not is_alive(pid) and not any(folder.exists() for folder in folders)


@pytest.mark.parametrize("victims", ["shepherd", "spawner shepherd", "agent spawner shepherd"])
def test_nothing_is_left_of_a_killed_shepherds_job(make_cluster, before, victims):
    cluster = start(make_cluster, site(), needs=["freezer"], before=before)
    other, _ = held_job(cluster, "other")
    job, pid = held_job(cluster, "go", "--no-requeue",
                        first="touch $TMPDIR/x; (setsid sleep 100 & echo $! > daemon)")
    daemon, folders = int(cluster.wait_for_file("daemon")), cgroups_of(pid)
    shepherd = parent_of(pid)
    assert "-job" not in Path(f"/proc/{shepherd}/cgroup").read_text()
    spawner = parent_of(shepherd)
    cluster.run("scontrol", "suspend", job)
    if "agent" in victims:
        if before:
            pytest.skip("the next agent would not be in the same mount namespace")
        cluster.kill("agent")
    if "spawner" in victims:
        os.kill(spawner, signal.SIGKILL)
    os.kill(shepherd, signal.SIGKILL)
    cluster.up()
    assert cluster.wait_for_end(job) == "NODE_FAIL"
    cluster.wait_until(lambda: not is_alive(daemon) and not any(f.exists() for f in folders))
    cluster.wait_until(lambda: len(list(cluster.spaces.iterdir())) == 1)
    cluster.open_gate("other")
    assert cluster.wait_for_end(other) == "COMPLETED"
    wait_for_no_spaces(cluster)


def test_two_clusters_keep_apart(make_cluster):
    first = start(make_cluster, site(), needs=["freezer"])
    job, pid = held_job(first, "go")
    second = start(make_cluster, site())
    twin, twin_pid = held_job(second, "go")
    folders = cgroups_of(twin_pid)
    assert job == twin and not set(folders) & set(cgroups_of(pid))
    second.down("--cancel-jobs")
    token = folders[0].name.partition("-job")[0]
    assert not any(list(folder.parent.glob(f"{token}*")) for folder in folders)
    assert not list(second.spaces.iterdir())
    first.open_gate()
    assert first.wait_for_end(job) == "COMPLETED"


def test_a_job_that_cannot_be_contained_does_not_run(make_cluster):
    cluster = start(make_cluster, site(names="n1"))
    cluster.spaces.rmdir()
    cluster.submit(wrap="touch ran")
    cause = f"cannot make the job's private folder in {cluster.spaces}: No such file"
    cluster.wait_until(lambda: cause in cluster.logs())
    assert not (cluster.work / "ran").exists()


@pytest.mark.parametrize("containment", ["auto", "process"])
def test_running_jobs_have_cpus_of_their_own(make_cluster, containment):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("this needs two CPUs")
    text = site(f"containment: {containment}", node="cpus: 2, memory: 1G", names="n1")
    cluster = start(make_cluster, text)
    first, first_pid = held_job(cluster, "first", "--mem=100M")
    own = os.sched_getaffinity(first_pid)
    assert len(own) == 1
    cluster.crash_and_restart("agent")
    second, second_pid = held_job(cluster, "second", "--mem=100M")
    others = os.sched_getaffinity(second_pid)
    assert len(others) == 1 and others != own

    cluster.run("scontrol", "suspend", first)
    _, third_pid = held_job(cluster, "third", "--mem=100M")
    assert os.sched_getaffinity(third_pid) == own
    cluster.open_gate("second")
    cluster.wait_for_end(second)
    cluster.run("scontrol", "resume", first)
    cluster.wait_until(lambda: os.sched_getaffinity(first_pid) == others)


def test_a_job_cannot_leave_its_cpus(make_cluster):
    cluster = start(make_cluster, site(node="cpus: 1, memory: 1G", names="n1"), needs=["cpuset"])
    assert cluster.output(cluster.submit(wrap="taskset -c 0-1023 nproc")) == "1\n"


@pytest.mark.parametrize("containment", ["auto", "process"])
def test_concurrent_steps_have_cpus_of_their_own(make_cluster, containment):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("this needs two CPUs")
    text = site(f"containment: {containment}", node="cpus: 2, memory: 1G", names="n1")
    cluster = start(make_cluster, text)
    step = "srun --exact -n1 --mem=200M --cpu-bind=none sh -c 'echo $$ > {}; exec sleep 100'"
    cluster.submit("-n2", wrap=f"{step.format('a')} & {step.format('b')}")
    first, second = (os.sched_getaffinity(int(cluster.wait_for_file(name))) for name in "ab")
    assert len(first) == len(second) == 1 and first != second


def test_a_rehearsed_node_binds_nothing(make_cluster):
    cluster = start(make_cluster, site(node="cpus: 4000, memory: 40G", names="n1"))
    _, pid = held_job(cluster, "go")
    assert os.sched_getaffinity(pid) == os.sched_getaffinity(0)


def test_one_thread_of_each_core_takes_whole_cores(make_cluster):
    node = "cpus: 16, sockets: 1, cores_per_socket: 8, threads_per_core: 2, memory: 4G"
    cluster = make_cluster(site(node=node))
    for option, cpus in [("--hint=nomultithread", "6"), ("--threads-per-core=1", "6"),
                         ("--hint=compute_bound", "6"), ("--hint=multithread", "3")]:
        job = cluster.submit("-c3", option, wrap="true")
        cluster.wait_for_end(job)
        assert cluster.sacct(job, "AllocCPUS") == cpus
    job = cluster.submit("-n2", "--hint=nomultithread", wrap="srun -n2 echo; srun -n3 true")
    assert cluster.output(job).startswith("\n\nsrun: error") and cluster.squeue(job) == "FAILED"
    assert "nomultithread" in cluster.refused("sbatch", "--hint=fast", "--wrap=true")


def test_ulimits_come_from_the_site_and_the_submitter(make_cluster):
    cluster = make_cluster(site("limits: {nofile: 900}"))

    def limits(before, *options):
        report = "--wrap=ulimit -Sn; ulimit -Ss; ulimit -Sl; ulimit -Hl"
        job = cluster.out("sh", "-c", f'{before}; exec sbatch --parsable "$@"', "-", report,
                          *options)
        return cluster.output(job).split()

    lowered = "ulimit -Sn 500; ulimit -Ss 3000; ulimit -Sl 16"
    files, stack, locked, most_locked = limits(lowered)
    assert (files, stack, locked) == ("900", "3000", most_locked)
    assert limits(lowered, "--propagate")[:3] == ["500", "3000", "16"]
    assert limits(lowered, "--propagate=NONE")[1] != "3000"
    assert limits(lowered, "--propagate=nofile,MEMLOCK")[::2] == ["500", "16"]
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] >= 1000:
        assert limits("ulimit -Sn 1000", "--propagate=NOFILE")[0] == "900"
    in_step = cluster.out("sh", "-c", f"{lowered}; srun sh -c 'ulimit -Sn; ulimit -Ss'")
    assert in_step.split() == ["900", "3000"]
    assert "STACK" in cluster.refused("sbatch", "--propagate=stak", "--wrap=true")
