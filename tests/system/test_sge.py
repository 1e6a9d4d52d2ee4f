"""What Grid Engine's commands do beyond the cases that also pass on the real one."""

import signal
from xml.etree import ElementTree

import pytest

SITE = """\
cluster: grid
containment: process
dialect: sge
nodes:
  - {names: "n[1-2]", cpus: 16, memory: 64G}
  - {names: g1, cpus: 16, memory: 64G, gpus: {v100: 4}, features: [bluejay]}
partitions:
  - {name: all.q, nodes: "n[1-2]", default: true, default_memory_per_cpu: 100M}
  - {name: gpu.q, nodes: g1, default_memory_per_cpu: 100M}
resource_names: {mem_free: ignore, ram: memory_per_cpu}
"""
COMMANDS = "qacct qalter qconf qdel qhold qhost qlogin qmod qrls qrsh qstat qsub".split()


@pytest.fixture
def grid(make_cluster):
    return make_cluster(SITE)


def qsub(cluster, *options, command="true", **others):
    output = cluster.out("qsub", "-terse", "-cwd", *options, "-b", "y", command, **others)
    return output.split(".")[0]


def shown(cluster, job, *keys):
    words = cluster.out("scontrol", "show", "job", job).split()
    found = dict(word.split("=", 1) for word in words if "=" in word)
    return [found.get(key) for key in keys]


def printed(cluster, *options, command):
    job = qsub(cluster, "-sync", "y", "-o", "out$JOB_ID", *options, command=command)
    return (cluster.work / f"out{job}").read_text()


def test_every_command_has_help_and_refuses_what_it_does_not_know(grid):
    for command in COMMANDS:
        assert grid.out(command, "-help").startswith(f"usage: {command} ")
        assert '"-zzz"' in grid.refused(command, "-help", "-zzz")


def test_every_form_of_listing(grid):
    done = qsub(grid, "-sync", "y", "-A", "label")
    wide = qsub(grid, "-pe", "mpi", 18, "-l", "h_rt=600", "-q", "all.q", command=grid.gate())
    qsub(grid, "-t", "1-3", "-hold_jid", wide, "-P", "physics")
    grid.wait_for_state(wide, "RUNNING")
    grid.run("qmod", "-d", "gpu.q")
    for line, words in [
        ("qstat -F", "hc:gpu=4"), ("qstat -explain a", "disabled by qmod"),
        ("qstat -f -ne -t", "SLAVE"), ("qstat -ext -g d", "physics"),
        ("qstat -r -pe m*", "Granted PE:       mpi 18"), ("qstat -g c", "gpu.q"),
        ("qstat -s z", " z "), ("qstat -s hj -r", f"Predecessor Jobs: {wide}"),
        ("qstat -q *@n2 -s r", " all.q@n"), ("qstat -j", "job-array tasks:            1-3:1"),
        ("qhost -F -h g*", "hc:bluejay=1"), ("qhost -q -j -ncb", "SLAVE"),
    ]:
        assert words in grid.out(*line.split()), line
        assert len(ElementTree.fromstring(grid.out(*line.split(), "-xml"))) > 0, line
    for line, words in [
        ("qconf -sc", "\nram                 ram        MEMORY"), ("qconf -shgrpl", "@bluejay"),
        ("qconf -shgrp @bluejay", "hostlist g1"), ("qconf -se g1", "num_proc=16"),
        ("qconf -sq", "pe_list               smp mpi"), ("qacct", "Total System Usage"),
        ("qacct -A label -d 1", "\nlabel "), ("qacct -j -q all.q", f"jobnumber    {done} "),
    ]:
        assert words in grid.out(*line.split()), line
    assert "site file" in grid.refused("qconf", "-mq", "all.q")
    grid.open_gate()


def test_memory_is_for_each_slot_and_the_site_may_say_otherwise(grid):
    job = qsub(grid, "-pe", "smp", 8, "-l", "h_vmem=2G,mem_free=7G", command=grid.gate())
    grid.wait_for_state(job, "RUNNING")
    assert "mem=16G" in grid.sacct(job, "AllocTRES")
    assert "no suitable queues" in grid.refused("qsub", "-pe", "smp", 8, "-l", "h_vmem=9G", "-b",
                                                "y", "true")
    grid.open_gate()


def test_queues_hosts_groups_and_gpus(grid):
    where = "echo $QUEUE $HOSTNAME $NSLOTS $CUDA_VISIBLE_DEVICES"
    for options, expected in [
        ("-q *@g1", "gpu.q g1 1"),
        ("-q *@@bluejay", "gpu.q g1 1"),
        ("-q g* -l bluejay,gpu=1 -pe smp 2", "gpu.q g1 2 0,1"),
        ("-l h=!n1,slots=3", "all.q n2 3"),
        ("-l h=!gone*&!n1.example.org,arch=lx24-*", "all.q n2 1"),
        ("-q gpu.q -l arch=bluejay", "gpu.q g1 1"),
        ("-soft -l h=!n1", "all.q n2 1"),
        ("-soft -l h=n2", "all.q n2 1"),
        ("-soft -q gpu.q", "gpu.q g1 1"),
        ("-masterq gpu.q -pe mpi 2 -l excl", "gpu.q g1 2"),
    ]:
        assert printed(grid, *options.split(), command=where).startswith(expected), options


def test_listings_choose_by_what_is_offered(grid):
    job = qsub(grid, "-l", "h=n1,ram=60G", "-pe", "smp", 1, command=grid.gate())
    grid.wait_for_state(job, "RUNNING")
    for wishes, hosts in [
        ("h=!n1", "n2 g1"), ("h=n*&!n2", "n1"), ("gpu", "g1"), ("gpu=5", ""), ("ram=8G", "n2 g1"),
        ("bluejay=false,mem_total=64G", "n1 n2"), ("slots=16,q=all.*", "n2"), ("num_proc=8", ""),
        ("arch=lx*,h_rt=1:0:0", "n1 n2 g1"),
    ]:
        rows = grid.out("qhost", "-l", wishes).splitlines()[3:]
        assert [row.split()[0] for row in rows] == hosts.split(), wishes
        assert grid.out("qstat", "-f", "-l", wishes).count("@") == len(hosts.split()), wishes
        assert ("all.q@n1" in grid.out("qstat", "-l", wishes)) == ("n1" in hosts), wishes
    assert 'unknown resource "colour"' in grid.refused("qhost", "-l", "colour=red")
    grid.open_gate()


def test_a_shell_reads_a_script_that_names_one(grid):
    (grid.work / "job").write_text("#!/bin/false\n#$ -S /bin/bash\necho ${BASH_VERSION:+bash} "
                                   "$ENVIRONMENT; [ -d $TMPDIR ] && [ $TMP = $TMPDIR ]")
    (grid.work / ".profile").write_text("echo profile\n")
    grid.run("qsub", "-cwd", "-sync", "y", "-o", "out", "-v", f"HOME={grid.work}", "job")
    assert (grid.work / "out").read_text().endswith("profile\nbash BATCH\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(grid, encoding):
    (grid.work / ".sge_request").write_bytes("-cwd\r\n-o\tout".encode(encoding))
    (grid.work / "job").write_bytes(
        "#!/bin/sh\r\n#$ \u2013N\u00a0\u201cdéjà\u201d\r\necho $JOB_NAME".encode(encoding))
    grid.run("qsub", "-sync", "y", "job")
    assert (grid.work / "out").read_text() == "déjà\n"


def test_jobs_of_other_dialects_are_listed_changed_and_accounted(grid):
    job = grid.submit("-H", "-J", b"a b\x1b<\xff".decode(errors="surrogateescape"), "-c", 2,
                      "--array=0-3", wrap="exit 99")
    row = grid.run("qstat", errors="replace").stdout.splitlines()[2].split()
    assert (row[0], row[4], row[-2:]) == (str(job), "hqw", ["2", "0-3:1"])
    listing = ElementTree.fromstring(grid.out("qstat", "-xml", "-r"))
    assert listing.findtext(".//JB_name") == "a b?<?"
    grid.run("qalter", "-N", "plain", "-l", "h_rt=600", job)
    assert "another dialect" in grid.refused("qalter", "-pe", "smp", 2, job)
    grid.run("qdel", f"{job}.0-2")
    grid.run("qrls", "plain")
    grid.run("drover", "wait", job, check=False)
    assert "failed       0    \nexit_status  99 " in grid.out("qacct", "-j", job)
    assert grid.out("qacct", "-q", "-slots").splitlines()[2].split()[:2] == ["all.q", "2"]


def test_qalter_adds_to_the_resources_and_can_lower_them(grid):
    job = qsub(grid, "-h", "-l", "h_vmem=4G,h_rt=600,s_rt=500,h_stack=8M", "-ac", "a=1,b=2")
    grid.run("qalter", "-l", "h_vmem=1G,h_rt=900", "-dc", "a", job)
    assert shown(grid, job, "MinMemoryCPU", "TimeLimit") == ["1G", "00:15:00"]
    details = grid.out("qstat", "-j", job)
    assert " h_rt=900,s_rt=500,h_stack=8M,h_vmem=1G\n" in details and " b=2\n" in details


def test_qalter_changes_or_refuses_each_option_of_qsub(grid):
    job, other = qsub(grid, "-h", "-t", "1-2"), qsub(grid, "-h")
    changes = {
        "-A": "label", "-a": "203001010000", "-ac": "a=1", "-sc": "b=2,c=3", "-dc": "c",
        "-wd": "/", "-cwd": "", "-e": "err", "-o": "out", "-i": "in", "-j": "y", "-l": "h_rt=60",
        "-hold_jid": other, "-M": "a@b", "-m": "be", "-masterq": "gpu.q", "-N": "new",
        "-notify": "", "-P": "physics", "-p": "-5", "-pe": "smp 2", "-q": "gpu.q@g1", "-r": "y",
        "-S": "/bin/sh", "-tc": "1",
    }

    def state():
        return grid.out("qstat", "-j", job) + grid.out("scontrol", "show", "job", job)

    for option, value in changes.items():
        before = state()
        assert grid.out("qalter", option, *value.split(), job).startswith("modified ")
        assert state() != before, option
    for line in "-b y", "-now y", "-sync y", "-terse", "-verify":
        refusal = f"{line.split()[0]} is not supported: it cannot be changed once the job"
        assert refusal in grid.refused("qalter", "-N", "lost", *line.split(), job)
    for option in "-hold_jid", "-M":
        assert "no change" in grid.refused("qalter", option, "", job)
    assert shown(grid, job, "JobName") == ["new"]


def test_qalter_keeps_what_it_is_not_asked_to_change(grid):
    job = qsub(grid, "-h", "-l", "excl,h_stack=8M", "-q", "gpu.q", "-M", "a@b", "-ac", "a=1")
    grid.run("scontrol", "update", f"JobId={job}", "ExcNodeList=n2")
    grid.run("qalter", "-N", "lost", "-clear", "-M", "c@d", "-M", "e@f", "-l", "excl=false", job)
    assert shown(grid, job, "JobName", "Partition", "ExcNodeList") == ["true", "gpu.q", "n2"]
    assert shown(grid, job, "OverSubscribe") == shown(grid, qsub(grid, "-h"), "OverSubscribe")
    details = grid.out("qstat", "-j", job)
    assert all(f" {text}\n" in details for text in ("h_stack=8M,exclusive=false", "c@d,e@f", "a=1"))


def test_a_job_in_error_can_be_mended_after_a_restart(grid):
    job = qsub(grid, "-wd", grid.work / "missing", command="pwd")
    grid.wait_until(lambda: " Eqw " in grid.out("qstat"), "the error state")
    grid.crash_and_restart("controller")
    assert " Eqw " in grid.out("qstat")
    story = " ".join(grid.out("drover", "why", job).split())
    assert "in an error state, which a release clears: cannot enter the working" in story
    grid.run("qalter", "-cwd", job)
    grid.run("qmod", "-cj", job)
    grid.run("drover", "wait", job)
    assert (grid.work / f"pwd.o{job}").read_text() == f"{grid.work}\n"


def test_arrays_of_unlike_strides_wait_for_the_whole(grid):
    first = qsub(grid, "-h", "-t", "1-4")
    second = qsub(grid, "-t", "1-4:2", "-hold_jid_ad", first)
    assert grid.squeue(second, "%E").startswith("afterany:")


def test_interrupting_sync_deletes_the_job(grid):
    waiting = grid.start("qsub", "-terse", "-h", "-sync", "y", "-b", "y", "true")
    job = waiting.stdout.readline().strip()
    waiting.send_signal(signal.SIGINT)
    assert waiting.wait(60) == 1
    assert grid.squeue(job) == "CANCELLED"


def test_a_limit_on_queued_jobs_gives_25(make_cluster):
    limited = "default: true, limits: {per_user: {queued_jobs: 1}}"
    grid = make_cluster(SITE.replace("default: true", limited))
    qsub(grid, "-h")
    assert grid.run("qsub", "-b", "y", "true", check=False).returncode == 25


def test_an_empty_word_deletes_nothing(grid):
    job = qsub(grid, "-h")
    assert "no job is named" in grid.refused("qdel", "")
    assert "no job is named" in grid.refused("qdel", "-u", "*", "")
    assert grid.squeue(job) == "PENDING"


def test_users_see_and_change_their_own(grid, users):
    ann, bob = users
    job = qsub(grid, "-h", "-N", "shared", user=ann)
    assert grid.out("qstat", user=bob) == ""
    assert "shared" in grid.out("qstat", "-u", "*", user=bob)
    for command in (["qdel"], ["qrls"], ["qalter", "-o", "elsewhere"]):
        done = grid.run(*command, job, user=bob, check=False)
        assert done.returncode == 1 and done.stdout.startswith("denied: ")
    grid.run("qsub", "-sync", "y", "-hold_jid", "shared", "-b", "y", "true", user=bob)
    assert list(bob.home.glob("true.o*"))
    assert "priority" in grid.refused("qsub", "-p", 1, "-b", "y", "true", user=ann)


@pytest.mark.parametrize("command", ["qlogin", "qrsh"])
def test_a_login_has_a_terminal(make_cluster, users, terminal, command):
    grid = make_cluster(SITE, owner=users[0])
    process = terminal.start(grid, command, "-now", "n", "-pe", "smp", "2")
    terminal.type("test -t 0 && echo slots=$NSLOTS; exit 3\n")
    terminal.expect("slots=2")
    assert process.wait(60) == 3


def test_options_that_narrow_or_have_no_effect_say_so_and_projects_stay_text(grid):
    for command in "qhost", "qstat":
        lines = grid.out(command, "-F", "gpu,mf").splitlines()
        shown_names = {line.split("=")[0].strip() for line in lines if "hc:" in line}
        assert shown_names == {"hc:gpu", "hc:mem_free"}
        assert "hc:num_proc" in grid.out(command, "-F")
    warnings = grid.run("qrsh", "-verify", "-o", "out", "-S", "/bin/sh", "true").stderr
    assert "-o is ignored" in warnings and "-S is ignored" in warnings
    qsub(grid, "-h", "-P", "a\033[2Jb")
    assert " a?[2Jb " in grid.out("qstat", "-ext")
