"""A step's input and output, its tasks' start and end, and the tree that carries them."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import is_alive, wait_until
from terminal import Terminal

MIB = 1 << 20
FORTY_NODES = """\
cluster: deep
containment: process
nodes:
  - {names: "n[1-40]", cpus: 1, memory: 1G}
"""


def lines(text):
    return sorted(text.splitlines())


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def bytes_written(pid):
    return int(Path(f"/proc/{pid}/io").read_text().split("wchar:")[1].split()[0])


def wait_for_stall(pid):
    """Returns how much the process had written when it could write no more."""
    seen = []

    def has_stalled():
        seen.append(bytes_written(pid))
        return len(seen) > 15 and seen[-1] == seen[-15] > 0

    wait_until(has_stalled, f"process {pid} to stall")
    return seen[-1]


def test_binary_data_passes_unchanged_to_and_from_a_task_on_a_further_node(cluster):
    data = os.urandom(8 * MIB)
    done = cluster.run("srun", "-N2", "-i1", "cat", input=data, text=False)
    assert done.stdout == data


def test_tasks_that_share_a_stream_never_share_a_line(cluster):
    # Each line is longer than a pipe, and is written in pieces.
    code = 'for i in 1 2 3; do head -c 200000 /dev/zero | tr "\\0" $SLURM_PROCID; echo; done'
    shown = cluster.out("srun", "-N2", "-n4", "sh", "-c", code)
    assert lines(shown) == [str(rank) * 200000 for rank in range(4) for _ in range(3)]
    cluster.run("srun", "-N2", "-n4", "-o", "%N.out", "sh", "-c", code)
    assert lines((cluster.work / "n2.out").read_text()) == ["2" * 200000] * 3 + ["3" * 200000] * 3


def test_labels_are_aligned_and_end_an_unfinished_line(cluster):
    shown = cluster.run("srun", "-l", "-n11", "printf", "a\\nb").stdout
    assert shown.endswith("\n")
    assert lines(shown) == [f"{rank:2}: {word}" for rank in range(11) for word in "ab"]


def test_unbuffered_output_comes_before_its_line_or_its_program_ends(cluster):
    code = f"test -t 1 && printf 'a\\nb'; {cluster.gate()}"
    srun = cluster.start("srun", "-u", "-n2", "sh", "-c", code)
    assert sorted(srun.stdout.read(6)) == sorted("a\nb" * 2)
    cluster.open_gate()
    assert srun.wait() == 0


def test_files_by_pattern(cluster):
    for rank in range(3):
        (cluster.work / f"in{rank}").write_text(f"for {rank}")
    job = cluster.submit("-N2", "-n3", wrap="""
        srun -l -i in%t -o made/%n/%N.%2t -e %J.err sh -c 'cat; echo oops >&2'
        srun -i in1 -o %s.both sh -c 'cat; echo; echo oops >&2'
        srun -o 1.both --open-mode=append -n1 -N1 echo more
        srun -o 2 printenv SLURM_PROCID; srun -o none echo hidden""")
    assert cluster.output(job) == "2\n"
    made = {str(path.relative_to(cluster.work)): path.read_text()
            for path in cluster.work.glob("made/*/*")}
    assert made == {"made/0/n1.00": "0: for 0\n", "made/0/n1.01": "1: for 1\n",
                    "made/1/n2.02": "2: for 2\n"}
    assert lines((cluster.work / f"{job}.0.err").read_text()) == [f"{n}: oops" for n in range(3)]
    assert lines((cluster.work / "1.both").read_text()) == ["for 1"] * 3 + ["more"] + ["oops"] * 3


def test_a_task_that_cannot_start_says_why(cluster):
    cluster.script("here", "echo found")
    assert cluster.out("srun", "here") == "found"
    (cluster.work / "plain").touch()
    (cluster.work / "orphan").write_text("#!/no/such/shell\n")
    (cluster.work / "orphan").chmod(0o755)
    for words, status, cause in [
        (["nosuch"], 2, "execve(): nosuch: No such file or directory"),
        (["./plain"], 13, "execve(): ./plain: Permission denied"),
        (["./orphan"], 2, "not the interpreter"),
        (["-D", "/no/such", "true"], 1, "working directory /no/such: No such file"),
        (["-o", "plain/%t", "true"], 1, "output file plain/0: Not a directory"),
        (["-i", "absent", "true"], 1, "input file absent: No such file"),
        (["--task-prolog=false", "true"], 1, "task prolog false failed with status 1"),
        (["-o", "/dev/full", "echo"], 1, "No space left on device"),
    ]:
        done = cluster.run("srun", *words, check=False)
        assert (done.returncode, cause in done.stderr) == (status, True), (words, done.stderr)


def test_task_prolog_and_epilog(cluster):
    before = cluster.script("before", "echo export A=$SLURM_PROCID b", "echo unset B",
                            "echo print hi")
    after = cluster.script("after", "echo $SLURM_TASK_PID >after.$SLURM_PROCID")
    shown = cluster.out("srun", "-n2", f"--task-prolog={before}", f"--task-epilog={after}",
                        "sh", "-c", "echo $A,$B; echo $$ >task.$SLURM_PROCID", env={"B": "set"})
    assert lines(shown) == ["0 b,", "1 b,", "hi", "hi"]
    assert (cluster.work / "after.1").read_text() == (cluster.work / "task.1").read_text()


def test_cpu_binding(cluster):
    first, *rest = sorted(os.sched_getaffinity(0))
    if not rest:
        pytest.skip("binding needs two CPUs")
    done = cluster.run("srun", "-l", "-n2", f"--cpu-bind=verbose,map_cpu:{rest[0]},{first}",
                       "awk", "/Cpus_allowed_list/ {print $2}", "/proc/self/status")
    assert lines(done.stdout) == [f"0: {rest[0]}", f"1: {first}"]
    assert f"mask {1 << first:#x} set" in done.stderr
    assert "outside of job step" in cluster.refused("srun", "--cpu-bind=map_cpu:4000", "true")


def test_a_slow_reader_stalls_the_tasks_but_not_signals(cluster):
    code = "trap 'echo >got.$SLURM_PROCID' USR1; (trap '' USR1; exec yes) & " \
           "echo $! >pid.$SLURM_PROCID; wait; kill $!"
    srun = cluster.start("srun", "-N2", "sh", "-c", code, stdin=subprocess.PIPE)
    for rank in range(2):
        assert wait_for_stall(int(cluster.wait_for_file(f"pid.{rank}"))) < 4 * MIB
    srun.send_signal(signal.SIGUSR1)
    for rank in range(2):
        cluster.wait_for_file(f"got.{rank}")
    assert set(srun.communicate()[0].splitlines()) == {"y"}


def test_a_reader_gets_everything_however_late_it_reads(cluster):
    srun = cluster.start("srun", "-N2", "sh", "-c", "seq 20000; echo $$ >pid.$SLURM_PROCID")
    tasks = [int(cluster.wait_for_file(f"pid.{rank}")) for rank in range(2)]
    wait_until(lambda: not any(map(is_alive, tasks)))
    assert lines(srun.communicate()[0]) == sorted([str(n) for n in range(1, 20001)] * 2)


def test_input_that_nobody_reads_is_left_with_its_writer(cluster):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as writer:
        srun = cluster.start("srun", "-N2", "sh", "-c", f"echo up; {cluster.gate()}",
                             stdin=writer.stdout)
        assert srun.stdout.readline() == "up\n"
        assert wait_for_stall(writer.pid) < 4 * MIB
        cluster.open_gate()
        assert srun.wait() == 0
        writer.kill()


def test_a_task_that_does_not_read_holds_back_no_other_and_misses_nothing(cluster):
    data = os.urandom(12 * MIB)
    (cluster.work / "data").write_bytes(data)
    code = f"[ $SLURM_PROCID = 0 ] || {cluster.gate()}; cmp - data && touch go"
    cluster.run("srun", "-N2", "-n3", "sh", "-c", code, input=data, text=False)


@pytest.mark.parametrize("options", ["-n1", "-N2", "-u"])
def test_a_closed_reader_ends_the_tasks_as_in_a_shell(cluster, options):
    done = cluster.run("bash", "-c", f"srun -Q {options} yes | head -1; echo ${{PIPESTATUS[0]}}")
    assert (done.stdout, done.stderr) == ("y\n141\n", "")


def test_streams_that_are_closed_from_the_start(cluster):
    assert cluster.out("sh", "-c", "srun sh -c 'cat; echo a >&2; echo b' <&- 2>&-") == "b"
    assert "Bad file descriptor" in cluster.refused("sh", "-c", "srun echo a >&-")


def test_what_a_task_leaves_running_neither_holds_the_step_nor_outlives_it(cluster):
    shown = cluster.out("srun", "sh", "-c", "setsid sleep 600 & echo $!")
    wait_until(lambda: not is_alive(int(shown)), "the stray to be killed")


def test_a_step_ends_when_its_srun_is_killed(cluster):
    srun = cluster.start("srun", "-N2", "sh", "-c", "echo $$; exec sleep 600")
    tasks = [int(srun.stdout.readline()) for _ in range(2)]
    leaders = [parent_of(pid) for pid in tasks]
    srun.kill()
    wait_until(lambda: not any(map(is_alive, tasks + leaders)), "the step to end", timeout=25)


def test_a_job_that_is_cancelled_while_its_tasks_start_misses_none(cluster):
    # A task that was missed would live through the grace before SIGKILL, and write its file.
    code = "[ $SLURM_PROCID = 0 ] && scancel $SLURM_JOB_ID; read -t 20 || touch missed"
    for _ in range(5):
        srun = cluster.start("srun", "-N2", "-O", "-n100", "bash", "-c", code,
                             stdin=subprocess.PIPE)
        assert srun.wait(timeout=60) > 0
    assert not (cluster.work / "missed").exists()


def test_the_loss_of_a_nodes_drover_step_is_reported(cluster):
    srun = cluster.start("srun", "-N2", "sh", "-c", "echo $$ >pid.$SLURM_PROCID; exec sleep 600")
    os.kill(parent_of(int(cluster.wait_for_file("pid.1"))), signal.SIGKILL)
    assert "n2" in srun.communicate(timeout=60)[1]
    assert srun.returncode > 0


def test_three_levels_with_few_connections_from_each(make_cluster):
    cluster = make_cluster(FORTY_NODES)
    code = 'sockets=$(ls -l /proc/$PPID/fd | grep -c socket); read -r word; echo $word $sockets'
    shown = cluster.run("srun", "-l", "-N40", "sh", "-c", code, input="hello\n").stdout
    rows = [line.split() for line in lines(shown)]
    assert [row[:2] for row in rows] == [[f"{rank}:", "hello"] for rank in range(40)]
    assert max(int(row[2]) for row in rows) < 24
    assert cluster.out("srun", "-l", "-N40", "-i39", "cat", input="last\n") == "39: last"


def test_wire_up_gathers_through_three_levels_and_notices_a_node_that_never_comes(make_cluster):
    cluster = make_cluster(FORTY_NODES)
    program = cluster.script(
        "program", '[ "$PMI_RANK" != "$1" ] || exit 0',
        'ask() { echo "cmd=$*" >&$PMI_FD; read -r -u $PMI_FD reply; }',
        "ask init pmi_version=1 pmi_subversion=1", "ask get_my_kvsname",
        "space=${reply##*kvsname=}", "space=${space%% *}",
        "ask put kvsname=$space key=k$PMI_RANK value=v$PMI_RANK",
        "ask barrier_in", "ask barrier_in", "ask get kvsname=$space key=k$((39 - PMI_RANK))",
        "value=${reply##*value=}", "ask finalize", "echo $PMI_RANK ${value%% *}")
    shown = cluster.out("srun", "-N40", program)
    assert lines(shown) == sorted(f"{rank} v{39 - rank}" for rank in range(40))
    for rank in (0, 1, 39):
        assert f"tasks on n{rank + 1} have ended" in cluster.refused("srun", "-N40", program, rank)


def test_gpus_for_each_task(make_cluster):
    cluster = make_cluster(FORTY_NODES.replace("cpus: 1,", "cpus: 4, gpus: {v100: 4},"))
    show = ["printenv", "CUDA_VISIBLE_DEVICES"]
    for options, expected in [
        (["--gpus-per-task=2"], ["0: 0,1", "1: 2,3"]),
        (["--gpus=2"], ["0: 0,1", "1: 0,1"]),
        (["--gpus=4", "--gpu-bind=map_gpu:3,1"], ["0: 3", "1: 1"]),
    ]:
        assert lines(cluster.out("srun", "-l", "-wn1", "-N1", "-n2", *options, *show)) == expected


def test_pty_carries_keys_size_and_signals_and_restores_the_terminal(cluster, terminal):
    before = terminal.modes()
    program = cluster.script(
        "program", "[ $SLURM_PROCID = 0 ] || exec echo unseen", "trap 'stty size' WINCH",
        "trap 'exit 7' INT", "stty size", "read -r word; echo \"<$word>\"",
        "while :; do sleep 0.05; done")
    srun = terminal.start(cluster, "srun", "-N2", "--pty", program)
    terminal.expect("30 100\r\n")
    assert terminal.modes() != before
    terminal.type("ax\x7fb\r")
    terminal.expect("<ab>\r\n")
    terminal.resize(40, 120)
    terminal.expect("40 120\r\n")
    terminal.type("\x03")
    assert srun.wait(timeout=60) == 7
    assert terminal.modes() == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_pty_restores_the_terminal_when_srun_is_signalled(cluster, terminal, number):
    before = terminal.modes()
    srun = terminal.start(cluster, "srun", "--pty", "sh", "-c", "echo up; exec sleep 600")
    terminal.expect("up")
    srun.send_signal(number)
    srun.wait(timeout=60)
    assert terminal.modes() == before


def test_in_the_background_srun_leaves_the_terminal_alone(cluster, terminal):
    program = cluster.script("program", "echo >up", "read -r word", "echo \"<task $word>\"")
    shell = terminal.start(cluster, "bash", "-mc", f"""
        srun {program} &
        until [ -e typed ]; do sleep 0.05; done; read -r word; echo "<shell $word>"; jobs; fg""")
    cluster.wait_for_file("up")
    terminal.type("one\n")
    terminal.expect("one")
    cluster.open_gate("typed")
    terminal.expect("<shell one>")
    terminal.expect("Running")
    terminal.type("two\n")
    terminal.expect("<task two>")
    assert shell.wait(timeout=60) == 0


def start_step(cluster, options, code):
    """Returns the srun, once both its tasks have said "old", and the step's name."""
    srun = cluster.start("srun", *options, "sh", "-c",
                         f"echo $SLURM_JOB_ID.0 >step; echo old; {code}", stdin=subprocess.PIPE)
    assert [srun.stdout.readline() for _ in range(2)] == ["old\n"] * 2
    return srun, cluster.wait_for_file("step").strip()


def test_sattach_shows_recent_output_and_then_takes_part(cluster):
    srun, step = start_step(cluster, ["-N2"], "read -r word; echo $word; echo err >&2; exit 3")
    assert cluster.out("sattach", "--layout", step) == (
        "Job step layout:\n\t2 tasks, 2 nodes (n[1-2])\n\n"
        "\tNode 0 (n1), 1 task(s): 0 \n\tNode 1 (n2), 1 task(s): 1")
    assert "--output-filter" in cluster.refused("sattach", "--output-filter=2", step)
    assert "JOB.STEP" in cluster.refused("sattach", step.partition(".")[0])
    assert "job step info" in cluster.refused("sattach", f"{step}9")

    leaver = cluster.start("sattach", step)
    assert leaver.stdout.readline() == "old\n"
    leaver.send_signal(signal.SIGINT)
    assert leaver.wait() == 130

    guest = cluster.start("sattach", "-l", "--input-filter=1", "--output-filter=1",
                          "--error-filter=0", step, stdin=subprocess.PIPE)
    print("guest", file=guest.stdin, flush=True)
    assert [guest.stdout.readline() for _ in range(2)] == ["1: old\n", "1: guest\n"]
    assert srun.communicate("host\n")[0] == "guest\nhost\n"
    shown, errors = guest.communicate()
    assert (shown, "0: err" in errors, "1: err" in errors) == ("", True, False)
    assert (guest.returncode, srun.returncode) == (3, 3)


def test_sattach_that_does_not_read_holds_nothing_up(cluster):
    srun, step = start_step(cluster, ["-n2"], f"{cluster.gate()}; seq 400000")
    guest = cluster.start("sattach", step)
    assert guest.stdout.readline() == "old\n"
    cluster.open_gate()
    assert len(srun.communicate(timeout=60)[0].splitlines()) == 800000
    assert "left out" in guest.communicate()[1]


def test_sattach_shares_a_terminal(cluster, terminal):
    job = cluster.submit(wrap=cluster.gate())
    cluster.wait_for_state(job, "RUNNING")
    own = Terminal()
    srun = own.start(cluster, "srun", f"--jobid={job}", "--pty", "sh", "-c",
                     "echo up; read -r word; echo \"<$word>\"")
    own.expect("up")
    before = terminal.modes()
    guest = terminal.start(cluster, "sattach", "--pty", f"{job}.0")
    terminal.expect("up")
    terminal.type("hi\r")
    for each in (terminal, own):
        each.expect("<hi>")
    assert (srun.wait(), guest.wait(), terminal.modes()) == (0, 0, before)
    os.close(own.master)
    os.close(own.slave)


def test_sbcast(cluster):
    source, copy = cluster.work / "source", cluster.work / "100%t"
    source.write_bytes(os.urandom(5 * MIB))
    source.chmod(0o775)
    os.utime(source, ns=(10**18, 10**18 + 5))
    job = cluster.submit("-N2", wrap=cluster.gate())
    cluster.wait_for_state(job, "RUNNING")
    cluster.run("sbcast", "-j", job, "-p", "source", copy)
    assert (copy.stat().st_mode & 0o777, copy.stat().st_mtime_ns) == (0o775, 10**18 + 5)
    assert copy.read_bytes() == source.read_bytes()

    source.write_bytes(b"")
    assert f"n1: {copy}: File exists" in cluster.refused("sbcast", "-j", job, "source", copy)
    assert copy.stat().st_size == 5 * MIB
    done = cluster.run("sbcast", "-C", "source", copy.name,
                       env={"SLURM_JOB_ID": job, "SBCAST_FORCE": "1"})
    assert "compress" in done.stderr
    assert (copy.stat().st_mode & 0o777, copy.read_bytes()) == (0o755, b"")

    for words, cause in [
        (["source", "x"], "not inside a job"),
        (["-j", job, "absent", "x"], "cannot open absent"),
        (["-j", job, ".", "x"], "not a plain file"),
        (["-j", job, "source", "/no/such"], "n1: cannot create /no/such"),
        (["-j", job, "--send-libs", "source", "x"], "send-libs"),
    ]:
        assert cause in cluster.refused("sbcast", *words)
    assert not list(cluster.work.glob(".drover*"))
    assert cluster.out("sacct", "-nP", "-j", job, "-o", "JobID").split() == [job, f"{job}.batch"]
