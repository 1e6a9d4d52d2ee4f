"""What the PBS cases cannot show: the choice of dialect, a site's names, and Drover's kindness."""

import json
import re
from xml.etree import ElementTree

import pytest

from harness import TWO_NODES

SITE = """
cluster: hill
containment: process
licences: {matlab: 2}
nodes:
  - {names: "n[1-2]", cpus: 8, memory: 16G, features: [fastio, ib, rack1]}
  - {names: "m[1-2]", cpus: 8, memory: 16G, features: [six, rack2]}
  - {names: g1, cpus: 8, memory: 16G, gpus: {v100: 2, a100: 2}, features: [rack3]}
resource_names:
  rmem: memory_per_cpu
  gpu_model: gpu_type
  interconnect: feature
  sixcore: feature:six
  seats: licence:matlab
  filesystems: ignore
"""
PRO = {"DROVER_DIALECT": "pbspro"}


def with_dialect(name):
    return f"{TWO_NODES.read_text()}dialect: {name}\n"


def qsub(cluster, *arguments, body="true", **options):
    """The job's number."""
    return re.match(r"\d+", cluster.out("qsub", *arguments, input=body, **options))[0]


def output(cluster, *arguments, body, **options):
    cluster.run("qsub", "-Wblock=true", "-joe", "-o", "out", *arguments, input=body, **options)
    return (cluster.work / "out").read_text()


def dialect_shown(cluster, *arguments, body="true\n", env=None):
    """Of a held job, by what qsub prints and by where its output would go."""
    printed = cluster.out("qsub", "-h", "-o", "logs/", *arguments, input=body, env=env)
    if not re.fullmatch(r"\d+(\[\])?\.peer", printed):
        return "sge"
    shown = cluster.out("scontrol", "show", "job", re.match(r"\d+", printed)[0])
    return "pbspro" if re.search(r"StdOut=.*\.OU", shown) else "torque"


@pytest.mark.parametrize("site", ["torque", "pbspro", "sge"])
def test_options_and_scripts_tell_the_dialect_and_else_the_settings_do(make_cluster, site):
    cluster = make_cluster(with_dialect(site))
    either_pbs = "torque" if site == "sge" else site
    both = "#PBS -N a\n#$ -N b\ntrue\n"
    for arguments, body, expected in [
        ([], "true\n", site),
        (["-N", "x", "-V"], both, site),
        ([], "#PBS -N a\ntrue\n", either_pbs),
        (["-l", "nodes=1"], "true\n", either_pbs),
        (["-j", "oe"], both, either_pbs),
        ([], "#PBS -l select=1\ntrue\n", "pbspro"),
        (["-J", "1-2"], "true\n", "pbspro"),
        (["-t", "0-2%1"], "true\n", "torque"),
        (["-t", "1-2"], "true\n", "sge" if site == "sge" else "torque"),
        ([], "true\n#$ -N b\n", "sge"),
        (["-cwd"], "true\n", "sge"),
        (["-l", "h_rt=60"], "true\n", "sge"),
        (["-l", "excl"], "true\n", "sge"),
        (["-l", "wd"], "true\n", either_pbs),
        (["-j", "y"], both, "sge"),
    ]:
        assert dialect_shown(cluster, *arguments, body=body) == expected, (arguments, body)
    for own in ("torque", "pbspro", "sge"):
        assert dialect_shown(cluster, env={"DROVER_DIALECT": own}) == own
    assert dialect_shown(cluster, "-J1-2", env={"DROVER_DIALECT": "sge"}) == "pbspro"

    headers = {"torque": "Job ID", "pbspro": "Job id", "sge": "job-ID"}
    assert cluster.out("qstat").startswith(headers[site])
    for own, header in headers.items():
        assert cluster.out("qstat", env={"DROVER_DIALECT": own}).startswith(header)
    assert "1.peer" in json.loads(cluster.out("qstat", "-x", "-f", "-F", "json", "1.peer"))["Jobs"]
    assert cluster.out("qdel", "1.peer") == ""
    assert ("has deleted" in cluster.out("qdel", "2")) == (site == "sge")
    assert "DROVER_DIALECT" in cluster.refused("qstat", env={"DROVER_DIALECT": "lsf"})


def test_all_jobs_show_in_every_listing(cluster):
    slurms = cluster.submit("-H", "-J", "two words", "-N2", "-n4", wrap="true")
    own = qsub(cluster, "-h", "-N", "pbs", "-l", "nodes=2:ppn=3")
    rows = [line.split() for line in cluster.out("qstat").splitlines()[2:]]
    assert [(row[0], row[1], row[4]) for row in rows] == [
        (f"{slurms}.peer", "two_words", "H"), (f"{own}.peer", "pbs", "H")]
    assert "Resource_List.nodes = 2:ppn=2\n" in cluster.out("qstat", "-f", slurms)
    assert cluster.squeue(own, "%j %C %D") == "pbs 6 2"
    cluster.run("qalter", "-l", "walltime=600", slurms)
    assert cluster.squeue(slurms, "%l") == "10:00"
    assert "its own dialect" in cluster.refused("qalter", "-l", "nodes=1", slurms)
    assert "Unknown Job Id" in cluster.refused("qdel", f"{own}.elsewhere")
    cluster.run("qdel", "all")
    assert cluster.out("squeue", "-h") == ""


def test_the_sites_names(make_cluster):
    cluster = make_cluster(SITE)
    hosts = "sort -u $PBS_NODEFILE | xargs"
    assert output(cluster, "-l", "nodes=2:ppn=2:fastio", body=hosts) == "n1 n2\n"
    assert output(cluster, "-l", "nodes=2:sixcore+2:ib", body=hosts) == "m1 m2 n1 n2\n"
    assert output(cluster, "-l", "select=2:ncpus=8:interconnect=ib", body=hosts) == "n1 n2\n"
    assert output(cluster, "-l", "select=2:ncpus=8,place=group=rack", body=hosts) in (
        "n1 n2\n", "m1 m2\n")
    gpus = "wc -l <$PBS_GPUFILE"
    assert output(cluster, "-l", "select=1:ngpus=2:gpu_model=a100", body=gpus) == "2\n"
    assert "a100=2" in cluster.sacct(5, "AllocTRES")

    job = qsub(cluster, "-h", "-l", "nodes=1:ppn=4,rmem=1gb,seats=2")
    assert "mem=4G" in cluster.sacct(job, "ReqTRES") and cluster.squeue(job, "%W") == "matlab:2"
    grid = cluster.out("qsub", "-terse", "-h", "-l", "rmem=2G", input="true")
    assert "mem=2G" in cluster.sacct(grid, "ReqTRES")
    for items, gpus in (("ngpus=0:gpu_model=a100", 0), ("gpu_model=a100:ngpus=0", 0),
                        ("gpu_model=a100", 1)):
        job = qsub(cluster, "-h", "-l", f"select=1:{items}")
        assert cluster.sacct(job, "ReqTRES").count("gres/gpu=1") == gpus
    ignored = cluster.run("qsub", "-h", "-l", "walltime=9,filesystems=home:eagle", input="true")
    assert "filesystems is ignored" in ignored.stderr
    assert cluster.out("qsub", "-h", "-l", "fastio", input="#PBS -N a\ntrue").endswith(".hill")
    assert cluster.squeue(qsub(cluster, "-h", "-l", "software=matlab"), "%W") == "matlab:1"
    assert "R is ignored" in cluster.run("qsub", "-h", "-l", "software=R", input="true").stderr
    for resources, words in [("rmam=1gb", 'did you mean "rmem"'), ("colour=red", "resource_names"),
                             ("rmem=much", "not a size"), ("nodes=1:slowio", "slowio")]:
        assert words in cluster.refused("qsub", "-joe", "-l", resources, input="true")


def test_the_sites_names_are_slurms_generic_resources_too(make_cluster):
    cluster = make_cluster(SITE + "  lscratch: ignore\n")
    job = cluster.submit("-H", "--gres=seats:2,rmem:1G", "--gpus-per-node=1", "-c2", wrap="true")
    asked = cluster.sacct(job, "ReqTRES")
    assert cluster.squeue(job, "%W") == "matlab:2" and "mem=2G" in asked and "gpu=1" in asked
    assert "lscratch is ignored" in cluster.run("sbatch", "--gres=lscratch:9", "--wrap=:").stderr
    assert cluster.out("srun", "--gres=sixcore", "printenv", "SLURMD_NODENAME") in ("m1", "m2")
    parts = cluster.submit("-w", "n1", ":", "--gres=sixcore", wrap="true")
    assert cluster.wait_for_end(parts).split() == ["COMPLETED"] * 2
    assert cluster.sacct(parts, "NodeList").split() in (["n1", "m1"], ["n1", "m2"])


def test_forms_that_public_scripts_have(cluster):
    assert output(cluster, "-l", "wd,arch=linux", body="pwd") == f"{cluster.work}\n"
    counts = "uniq -c $PBS_NODEFILE | awk '{ print $1 }' | xargs"
    assert output(cluster, "-l", "mppwidth=4,mppnppn=2", body=counts) == "2 2\n"
    path = "${PBS_JOBID%%.*}-${PBS_JOBNAME%.*}-${PBS_JOBNAME##*.}-${PBS_JOBNAME#*.}"
    job = qsub(cluster, "-joe", "-N", "a.b.c", "-o", path, body="echo here")
    assert cluster.wait_for_file(f"{job}-a.b-c-b.c") == "here\n"


def test_qrerun_starts_a_job_again_if_it_may_be(cluster):
    again, once = (qsub(cluster, "-joe", "-r", answer, body=cluster.gate()) for answer in "yn")
    for job in (again, once):
        cluster.wait_for_state(job, "RUNNING")
    cluster.run("qrerun", f"{again}.peer")
    cluster.wait_until(lambda: "Restarts=1" in cluster.out("scontrol", "show", "job", again))
    assert cluster.refused("qrerun", once) and cluster.squeue(once) == "RUNNING"
    cluster.open_gate()


def test_drovers_commands_take_the_ids_that_any_qsub_prints(cluster):
    plain = cluster.out("qsub", "-h", "-joe", input="true")
    array = cluster.out("qsub", "-h", "-J", "1-3", input="true")
    grid = cluster.out("qsub", "-h", "-terse", "-t", "1-9:2", input="true")
    assert "held" in cluster.out("drover", "why", plain)
    cluster.run("drover", "cancel", plain, grid, array.replace("[]", "[2]"))
    assert cluster.out("squeue", "-hr", "-o", "%K").split() == ["1", "3"]
    assert "is a step" in cluster.refused("drover", "cancel", "2.1")
    cluster.run("drover", "cancel", array)
    assert cluster.out("squeue", "-h") == ""


def test_listings_are_well_formed_whatever_a_name_holds(cluster):
    name = "<a>&\"\x1b[1m\n\udcff\ufffe"
    cluster.submit("-H", "-J", name, "--comment", name, "-o", name, wrap="true")
    for line in ("qstat -x", "qstat -xml -r", "qstat -xml -j 1"):
        assert ElementTree.fromstring(cluster.out(*line.split())) is not None
    assert json.loads(cluster.out("qstat", "-f", "-F", "json"))["Jobs"]
    for dialect in ("torque", "pbspro", "sge"):
        text = cluster.out("qstat", env={"DROVER_DIALECT": dialect}, errors="replace")
        assert len(text.splitlines()) == 3 and "\x1b" not in text


@pytest.mark.parametrize(("line", "words"), [
    ("dialect: lsf", "not one of torque"),
    ("resource_names: {rmem: memry}", "nearest is 'memory'"),
    ("resource_names: {seats: 'licence:none'}", "none named 'none'"),
    ("resource_names: [rmem]", "must be a map"),
])
def test_bad_settings_give_their_line(make_cluster, line, words):
    cluster = make_cluster(f"nodes: [{{names: n1, cpus: 1, memory: 1G}}]\n{line}\n", start=False)
    said = cluster.refused("drover", "check", cluster.site)
    assert ":2:" in said and words in said


def test_memory_is_per_job_process_or_chunk(cluster):
    for resources, total in [("nodes=2:ppn=2,mem=2gb", "2G"), ("nodes=2:ppn=2,pmem=1Gb", "4G"),
                             ("select=3:mem=1GB", "3G"), ("ncpus=2,mem=1.5g,vmem=9gb", "1.50G"),
                             ("nodes=1,mem=128mw", "1G"), ("procs=2,mem=5gb,pmem=1gb", "5G"),
                             ("procs=2,mem=1gb,pmem=1gb", "2G")]:
        job = qsub(cluster, "-h", "-l", resources)
        assert f"mem={total}," in cluster.sacct(job, "ReqTRES"), resources
    assert "counts bytes" in cluster.run("qsub", "-h", "-joe", "-lmem=4000", input="true").stderr


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: text.encode("utf-8-sig"),
    lambda text: text.encode("utf-16"),
    lambda text: text.replace(" -", "\t-").rstrip().encode(),
    lambda text: text.replace(" -", "\u00a0\u2013").encode(),
], ids=["crlf", "mark", "utf16", "tabs", "dashes"])
def test_scripts_as_people_save_them(cluster, save):
    text = ("#!/bin/sh\n#PBS -N café -joe\n#PBS -lnodes=1:ppn=2 -Wblock=true\n"
            "echo $PBS_JOBNAME $PBS_NP\n")
    (cluster.work / "s").write_bytes(save(text))
    cluster.run("qsub", "s")
    assert (cluster.work / "café.o1").read_text() == "café 2\n"


def test_ignored_lines_and_errors_give_their_place(cluster):
    cluster.script("s", "#PBS -h -N a b", "#pbs -N c", "#PBS -b 5", "true", "#PBS -N d")
    said = cluster.run("qsub", "s").stderr
    for place, words in [("s:2", "'b' is ignored"), ("s:3", "upper case"), ("s:4", "-b is ignored"),
                         ("s:6", "after the first command")]:
        assert re.search(f"{place}: .*{words}", said), said
    for line, words in [("-l walltime=soon", "-l walltime: 'soon'"), ("-cwd", "Grid Engine's"),
                        ("-W depnd=after:1", "did you mean depend"), ("-D /", "not supported")]:
        cluster.script("s", "", f"#PBS {line}", "true")
        assert re.search(f"s:3: .*{words}", cluster.refused("qsub", "s"))
    assert "empty" in cluster.refused("qsub", "-joe", input="")
    assert "-- /bin/true" in cluster.refused("qsub", "-joe", "/bin/true")


def test_sbatch_reads_pbs_lines_with_their_own_meanings(make_cluster):
    cluster = make_cluster(SITE)
    (cluster.work / "s").write_text(
        "#PBS -N relax -j oe -o $PBS_JOBNAME.log -v A=1\n"
        "#PBS -l walltime=600,nodes=2:ppn=2:fastio\n"
        "#PBS -l pmem=1gb\ncd $PBS_O_WORKDIR\n"
        "echo $A $PWD $SLURM_JOB_ID ${PBS_ENVIRONMENT-none} $(cat $PBS_NODEFILE) $(srun echo x)\n")
    done = cluster.run("sbatch", "--wait", "s")
    assert done.stderr == "" and cluster.sacct(1, "Timelimit,NodeList") == "00:10:00|n[1-2]"
    assert "mem=4G" in cluster.sacct(1, "AllocTRES")
    said = (cluster.work / "relax.log").read_text()
    assert said == f"1 {cluster.work} 1 none n1 n1 n2 n2 x x x x\n"
    job = cluster.submit("-H", "-J", "own", "-t", "5", "-n1", "s")
    assert cluster.squeue(job, "%j %l %C") == "own 5:00 1"

    cluster.script("both", "#PBS -N pbs", "#SBATCH -J slurm", "true")
    assert cluster.squeue(cluster.submit("-H", "both"), "%j") == "slurm"
    assert cluster.squeue(qsub(cluster, "-h", "both"), "%j") == "pbs"
    cluster.script("grid", "#$ -pe smp 4", "true")
    assert "submit it with qsub" in cluster.run("sbatch", "-H", "grid").stderr


def test_a_job_has_only_its_own_variables_and_srun_finds_it(cluster):
    inner = cluster.script(
        "inner", "env | grep -c '^PBS_JOB\\|^DROVER_JOB\\|pbs_tmrsh\\|pbs_nodefile'")
    body = ("cd $PBS_O_WORKDIR; env | grep -c '^SLURM\\|^SGE'; srun printenv SLURM_PROCID | sort;"
            f"sbatch --wait -Q -o inner.out {inner} >/dev/null; cat inner.out")
    said = output(cluster, "-V", "-l", "nodes=2", body=body, env={"SLURM_JOB_ID": "77"})
    assert said == "0\n0\n1\n0\n"


def test_the_login_profile_home_and_group(cluster, users):
    user = users[0]
    profile = user.home / ".bash_profile"
    profile.write_text("export FROM_PROFILE=yes PATH=/usr/bin:/bin\n")
    try:
        body = "echo $FROM_PROFILE $PWD $(id -gn) $(command -v qstat)"
        assert output(cluster, "-W", f"group_list={user.extra_group}", "-u", user.name, body=body,
                      user=user) == f"yes {user.home} {user.extra_group} {cluster.bin}/qstat\n"
    finally:
        profile.unlink()
    job = qsub(cluster, "-k", "oe", "-N", "kept", body="echo here", user=user)
    cluster.wait_for_end(job)
    assert (user.home / f"kept.o{job}").read_text() == "here\n"
    for options in (["-W", "group_list=root"], ["-joe", "-u", users[1].name]):
        assert "Unauthorized" in cluster.refused("qsub", *options, input="true", user=user)
    held = qsub(cluster, "-h", "-joe", user=user)
    assert cluster.run("qdel", held, user=users[1], check=False).returncode == 159
    assert "another user" in cluster.refused("qsub", "-joe", "-P", user.name, input="true")


def test_mail_by_default_is_only_for_aborts(make_cluster, tmp_path):
    box = tmp_path / "box"
    program = tmp_path / "sendmail"
    program.write_text(f"#!/bin/sh\ngrep Subject >>{box}\n")
    program.chmod(0o755)
    cluster = make_cluster(f"{TWO_NODES.read_text()}mail: {{program: {program}}}\n")
    cluster.wait_for_end(qsub(cluster, "-joe", "-N", "own", body="false"))
    qsub(cluster, "-N", "late", "-l", "walltime=1", body=cluster.gate())
    cluster.wait_until(lambda: box.exists() and "late" in box.read_text(), "the mail")
    assert "own" not in box.read_text()


def test_an_interactive_job_has_a_terminal(cluster, terminal):
    qsub_i = terminal.start(cluster, "qsub", "-I", "-l", "select=1:ncpus=2")
    terminal.expect("job 1.peer ready")
    terminal.type("tty -s && echo $PBS_ENVIRONMENT-$NCPUS; exit 0\n")
    terminal.expect("PBS_INTERACTIVE-2")
    terminal.expect("job 1.peer completed")
    assert qsub_i.wait() == 0 and cluster.wait_for_end(1) == "COMPLETED"
    assert "\n2.peer\n" in cluster.out("qsub", "-I", "-x", "printenv PBS_JOBID")
    assert cluster.run("qsub", "-I", "--", "sh", "-c", "exit 5", check=False).returncode == 5


def test_pro_knows_jobs_that_only_history_has(cluster):
    job = qsub(cluster, "-joe", "-J", "1-3", body="exit $PBS_ARRAY_INDEX")
    cluster.wait_for_end(job)
    cluster.crash_and_restart("controller")
    listed = json.loads(cluster.out("qstat", "-xtf", "-Fjson", f"{job}[]", env=PRO))["Jobs"]
    assert {name: job["Exit_status"] for name, job in listed.items()} == {
        "1[].peer": 3, "1[1].peer": 1, "1[2].peer": 2, "1[3].peer": 3}
    assert len(cluster.out("qstat", "-x", env=PRO).splitlines()) == 3


def test_qdel_does_not_take_some_tasks_of_all_jobs_for_all_of_them(cluster):
    job = qsub(cluster, "-h", "-t", "1-4")
    assert "-t takes an array" in cluster.refused("qdel", "-t", "2", "all")
    assert cluster.squeue(job, "%K") == "1-4"


def test_qalter_changes_or_refuses_what_it_is_given(cluster):
    first = qsub(cluster, "-h")
    for line in "-l wd", "-W sandbox=O_WORKDIR", "-d .":
        job = qsub(cluster, "-h", "-d", "/", "-W", f"depend=afterok:{first}")
        cluster.run("qalter", *line.split(), job)
        assert cluster.squeue(job, "%Z") == str(cluster.work)
    for line in "-l wd=false", "-W sandbox=HOME":
        cluster.run("qalter", "-l", "wd", job)
        cluster.run("qalter", *line.split(), job)
        assert cluster.squeue(job, "%Z") == cluster.squeue(first, "%Z") != str(cluster.work)
    for line in "-V", "-F a", f"-W depend=before:{first}":
        assert "cannot be changed once" in cluster.refused("qalter", *line.split(), job)
    assert cluster.squeue(job, "%E").startswith("afterok:")


def test_qalter_changes_max_walltime_and_qstat_finds_a_task_by_its_own_id(cluster):
    job = qsub(cluster, "-h", "-l", "max_walltime=600")
    cluster.run("qalter", "-l", "max_walltime=120", job, env=PRO)
    assert cluster.squeue(job, "%l") == "2:00"
    array = qsub(cluster, "-h", "-t", "1-3")
    cluster.run("scontrol", "update", f"JobId={array}_2", "Name=apart")
    own = cluster.squeue(f"{array}_2", "%A")
    assert own != array
    for env in PRO, {}:
        rows = cluster.out("qstat", own, job, env=env).splitlines()[2:]
        assert [row.split(".")[0] for row in rows] == [f"{array}[2]", job]
