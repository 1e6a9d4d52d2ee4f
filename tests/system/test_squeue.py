"""squeue's choice of jobs, their order, and its answers to bad input."""


def ids(cluster, *options, **others):
    return cluster.out("squeue", "-h", "-o", "%i", *options, **others).split()


def test_filters_sorting_and_variables(cluster):
    b = cluster.submit("-H", "-J", "b", "-t", "5", "-A", "lab", wrap="true")
    a = cluster.submit("-H", "-J", "a", "-t", "100", wrap="true")
    c = cluster.submit("-J", "c", "-t", "9", "-w", "n2", wrap=cluster.gate())
    cluster.wait_for_state(c, "RUNNING")
    assert ids(cluster) == [b, a, c]
    assert ids(cluster, "--me", "-S", "-l") == [a, c, b]
    assert ids(cluster, "-w", "n2") == [c]
    assert ids(cluster, "-A", "lab") == [b]
    assert ids(cluster, "--start") == [b, a]
    assert ids(cluster, "-s") == [f"{c}.batch"]
    assert ids(cluster, f"-s{c}.0") == []
    assert ids(cluster, env={"SQUEUE_NAMES": "a"}) == [a]
    assert ids(cluster, "-n", "b", env={"SQUEUE_NAMES": "a"}) == [b]
    assert cluster.out("squeue", "-h", "-j", c, env={"SQUEUE_FORMAT2": "Name:|"}) == "c|"


def test_an_empty_list_selects_nothing(cluster):
    cluster.submit("-H", wrap="true")
    for options in (["-u", ""], ["-u", "no-such-user"], ["-j", ""], ["-t", "CF"], ["-q", "x"]):
        assert ids(cluster, *options) == [], options


def test_arrays_unfold(cluster):
    job = cluster.submit("-H", "-a", "1-100000%2", "-o", "out%a", wrap="true")
    assert ids(cluster) == [f"{job}_[1-100000%2]"]
    assert ids(cluster, "-r") == [f"{job}_{task}" for task in range(1, 100001)]
    paths = cluster.out("squeue", "-hr", "-j", f"{job}_[9-10]", "-O", "StdOut:").split()
    assert paths == [f"{cluster.work}/out9", f"{cluster.work}/out10"]


def test_unknown_jobs_and_bad_options(cluster):
    assert "Invalid job id specified" in cluster.refused("squeue", "-j", "999")
    assert ids(cluster, "-j", "998,999") == []
    assert "Invalid job id: x" in cluster.refused("squeue", "-j", "x")
    assert "Invalid job state specified: x" in cluster.refused("squeue", "-t", "x")
    assert "--yaml is not supported" in cluster.refused("squeue", "--yaml")
    done = cluster.run("squeue", "-O", "JobID:|,Nonsense:|")
    assert done.stdout == "JOBID||\n" and "Nonsense" in done.stderr


def test_iterating_sees_new_jobs(cluster):
    watcher = cluster.start("squeue", "-h", "-i", "1", "-o", "%i")
    assert watcher.stdout.readline() == "\n"
    job = cluster.submit("-H", wrap="true")
    cluster.wait_until(lambda: watcher.stdout.readline() == f"{job}\n")
