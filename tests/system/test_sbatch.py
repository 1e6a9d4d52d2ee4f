"""sbatch: how it reads scripts and options, and what it says when it cannot."""

import os

import pytest

CLEAN = '#!/bin/bash\n#SBATCH -J "two words"\n#SBATCH --time=7\n\necho "$SLURM_JOB_NAME" café\n'

# Arguments, exit status, and the words that standard error must have.
BAD_OPTIONS = [
    (["--frobnicate"], 255, ["unrecognized option '--frobnicate'"]),
    (["--job_name=x"], 255, ["did you mean '--job-name'"]),
    (["--cpus=2"], 255, ["ambiguous", "--cpus-per-task"]),
    (["-t", "1h"], 255, ["Invalid --time specification", "'1h'"]),
    (["--mem=plenty"], 255, ["Invalid --mem specification", "'plenty'"]),
    (["-mem=4G"], 255, ["did you mean '--mem=4G'"]),
    (["--mem=1G", "--mem-per-cpu=1G"], 1, ["mutually exclusive"]),
    (["-n0"], 1, ['Invalid numeric value "0" for --ntasks']),
    (["-N3-1"], 255, ["maximum node count 1 is less than minimum node count 3"]),
    (["--begin=2099-02-30"], 255, ["Invalid --begin specification", "no day 30 of month 2"]),
    (["--signal=FOO"], 255, ["Invalid --signal specification", "'FOO'"]),
    (["-a", "1\u20135"], 1, ["Invalid job array specification", "typographic dash"]),
    (["-a", "0-5000000"], 1, ["Invalid job array specification", "4000000"]),
    (["-d", "afterok:"], 1, ["submission failed: Job dependency problem", "job id"]),
    (["-J", "x" * 1025], 255, ["1025 bytes", "1024"]),
    (["--export-file=absent"], 1, ["absent", "No such file"]),
    (["--reboot"], 1, ["--reboot is not supported"]),
    (["extra"], 1, ["Script arguments not permitted with --wrap"]),
]

BAD_SCRIPTS = {
    "empty": (b"", 1, "Batch script is empty"),
    "blank": (b" \n", 1, "only whitespace"),
    "no-interpreter": (b"echo hi\n", 1, "This does not look like a batch script"),
    "unknown-option": (b"#!/bin/sh\n\n#SBATCH --frob\n", 255, "s:3: unrecognized option '--frob'"),
    "bad-value": (b"#!/bin/sh\n#SBATCH -t soon\n", 255, "--time specification: s:2: 'soon'"),
    "stray-word": (b"#!/bin/sh\n#SBATCH --mem=4 G\n", 255, "s:2: Invalid directive found"),
    "open-quote": (b"#!/bin/sh\n#SBATCH -J 'a\n", 255, "s:2: Unmatched"),
    "nul": (b"#!/bin/sh\n#SBATCH -J a\0b\n", 255, "s:2: the line has a NUL"),
    "too-many-components": (b"#!/bin/sh\n" + b"#SBATCH hetjob\n" * 128, 255, "at most 128"),
    "too-long": (b"#!/bin/sh\n" + b"#" * 2**24, 1, "limit of 16777216 bytes"),
    "too-many-words": (b"#!/bin/sh\n" + b"#SBATCH -H -H -H\n" * 30000, 255, "100000 words"),
}


@pytest.fixture
def no_cluster(make_cluster):
    """For what sbatch must refuse by itself."""
    return make_cluster(start=False)


@pytest.mark.parametrize("arguments, status, words", BAD_OPTIONS, ids=lambda v: str(v)[:24])
def test_bad_option(no_cluster, arguments, status, words):
    done = no_cluster.run("sbatch", "--wrap=true", *arguments, check=False)
    assert (done.returncode, done.stdout) == (status, "")
    assert [word for word in words if word not in done.stderr] == [], done.stderr


@pytest.mark.parametrize("name", BAD_SCRIPTS)
def test_bad_script(no_cluster, name):
    text, status, words = BAD_SCRIPTS[name]
    (no_cluster.work / "s").write_bytes(text)
    done = no_cluster.run("sbatch", "s", check=False)
    assert (done.returncode, done.stdout) == (status, "")
    assert words in done.stderr


def test_bad_variable_is_named(no_cluster):
    said = no_cluster.refused("sbatch", "--wrap=true", env={"SBATCH_TIMELIMIT": "soon"})
    assert "Invalid --time specification: SBATCH_TIMELIMIT: 'soon'" in said


def test_version_and_help_need_no_cluster(no_cluster):
    assert no_cluster.out("sbatch", "-V").startswith("slurm 22.05.8-drover")
    assert "--ntasks-per-node" in no_cluster.out("sbatch", "--help")


def test_the_cluster_refuses_what_it_lacks(cluster):
    for option, phrase, cause in [
        ("-pnowhere", "Invalid partition name specified", "nowhere"),
        ("--gpus=1", "Invalid generic resource (gres) specification", "gpu"),
        ("-c999", "Requested node configuration is not available", "999"),
        ("--mem=65G", "Requested node configuration is not available", "65G"),
    ]:
        first, second = cluster.refused("sbatch", option, "--wrap=true").splitlines()
        assert first == f"sbatch: error: Batch job submission failed: {phrase}"
        assert cause in second
    assert "'elsewhere'" in cluster.refused("sbatch", "-M", "elsewhere", "--wrap=true")
    assert cluster.out("squeue", "-h", "-t", "all") == ""


def test_scripts_run_as_clean_however_they_were_saved(cluster):
    for text in [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        ("\n" + CLEAN).encode(),
        CLEAN.replace("--", "\u2014").replace(' "two words"', "\xa0\u201ctwo words\u201d").encode(),
    ]:
        (cluster.work / "s").write_bytes(text)
        job = cluster.submit("s")
        assert cluster.output(job) == "two words café\n", text
        assert cluster.squeue(job, "%l %T") == "7:00 COMPLETED", text


def test_a_binary_payload_arrives_whole(cluster):
    payload = b"\r\n" + bytes(range(256))
    (cluster.work / "s").write_bytes(b'#!/bin/sh\ntail -n +4 "$0" >got\nexit\n' + payload)
    assert cluster.run("sbatch", "-W", "s").stderr == ""
    assert (cluster.work / "got").read_bytes() == payload


def test_lines_that_are_not_obeyed_get_a_notice(cluster):
    cluster.script(
        "s", "#SBATCH -J kept --power=level", " #SBATCH -J a", "#sbatch -J b", "#PBS -N c",
        "#$ -N d", "##SBATCH -J e", "true", "#SBATCH -J f",
    )
    done = cluster.run("sbatch", "--parsable", "-H", "s")
    assert cluster.squeue(done.stdout.strip(), "%j") == "kept"
    notices = [("s:2", "--power"), ("s:9", "first command"), ("s:3", "indented"),
               ("s:4", "upper case"), ("s:5", "#PBS")]
    for line, (place, words) in zip(done.stderr.splitlines(), notices, strict=True):
        assert place in line and words in line
    assert "#PBS" not in cluster.run("sbatch", "-H", "--ignore-pbs", "s").stderr


def test_a_higher_layer_replaces_the_kind_of_memory_request(cluster):
    cluster.script("s", "#SBATCH --mem=1G", "echo ${SLURM_MEM_PER_NODE-}/${SLURM_MEM_PER_CPU-}")
    variable = {"SBATCH_MEM_PER_CPU": "50"}
    assert cluster.output(cluster.submit("s", env=variable)) == "/50\n"
    assert cluster.output(cluster.submit("--mem=70", "s", env=variable)) == "70/\n"


def test_export_file_is_the_whole_environment(cluster):
    path = cluster.work / "variables"
    path.write_bytes(b"A=1,\n2\0")
    with open(path) as file:
        for name in (path, file.fileno()):
            job = cluster.submit(f"--export-file={name}", wrap='echo "$A" ${B-unset}',
                                 env={"B": "3"}, pass_fds=[file.fileno()])
            assert cluster.output(job) == "1,\n2 unset\n"


def test_wait_gives_the_id_at_once_and_the_status_at_the_end(cluster):
    waiting = cluster.start("sbatch", "-W", "--parsable", f"--wrap={cluster.gate()}; exit 7")
    cluster.wait_for_state(waiting.stdout.readline().strip(), "RUNNING")
    assert waiting.poll() is None
    cluster.open_gate()
    assert waiting.wait(60) == 7
    assert cluster.run("sbatch", "-W", "--wrap=kill -9 $$", check=False).returncode == 1


def test_a_switch_set_to_zero_is_off(cluster):
    job = cluster.submit("-H", wrap="true", env={"SBATCH_WAIT": "0"})
    assert cluster.squeue(job) == "PENDING"


def test_forms_of_the_answer(cluster):
    assert cluster.out("sbatch", "-H", "-Q", "--wrap=true") == ""
    job, name = cluster.out("sbatch", "-H", "--parsable", "-M", "all", "--wrap=true").split(";")
    assert cluster.out("sbatch", "-H", "-M", name, "--wrap=true") == (
        f"Submitted batch job {int(job) + 1} on cluster {name}"
    )


def test_fewer_tasks_than_nodes(cluster):
    done = cluster.run("sbatch", "--test-only", "-N2", "-n1", "--wrap=true")
    assert "can't run 1 processes on 2 nodes, setting nnodes to 1" in done.stderr
    assert "using 1 processors on nodes n1 in partition main" in done.stderr


def test_a_script_is_found_on_the_path(cluster):
    (cluster.work / "bin").mkdir()
    cluster.script("bin/tool", 'echo "$1"')
    path = f"{cluster.env['PATH']}{os.pathsep}{cluster.work / 'bin'}"
    assert cluster.output(cluster.submit("tool", "found", env={"PATH": path})) == "found\n"
