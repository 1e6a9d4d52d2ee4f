"""Each input past its limit (docs/limits.md) is refused in words, in little memory and CPU time."""

import contextlib
import gzip
import resource
import select
import socket
import struct

import pytest

import wire
from conftest import open_cluster
from harness import PATIENCE_S, wait_until

MIB = 1 << 20
COMMAND_MIB, COMMAND_CPU_S = 400, 10
DAEMON_MIB, DAEMON_CPU_S = 900, 60
HOSTS = "n[1-99999999999]"
TOO_MANY_HOSTS = "limit of 1000000 names"
NODES = "cluster: x\nnodes: [{names: n1, cpus: 1, memory: 1G}]\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(30))
CONF = "ClusterName=x\nNodeName=n1\n"


def script(*lines):
    return "\n".join(["#!/bin/sh", *lines, "true\n"])


# A command; what makes its FILE, if it has one; and words of the refusal. /dev/zero never ends.
CASES = {
    "hosts": (f"sbatch -w {HOSTS} --wrap=true", None, TOO_MANY_HOSTS),
    "hosts-product": ("scontrol show hostnames n[1-9999][1-9999][1-9999]", None, TOO_MANY_HOSTS),
    "hosts-squeue": (f"squeue -w {HOSTS}", None, TOO_MANY_HOSTS),
    "hosts-sinfo": (f"sinfo -n {HOSTS}", None, TOO_MANY_HOSTS),
    "hosts-drain": (f"scontrol update NodeName={HOSTS} State=DRAIN Reason=x", None, TOO_MANY_HOSTS),
    "array": ("sbatch -a 1-99999999999 --wrap=true", None, "4000000"),
    "array-pbs": ("qsub FILE", lambda: script("#PBS -J 1-99999999999"), "4000000"),
    "array-sge": ("qsub FILE", lambda: script("#$ -t 1-99999999999"), "4000000"),
    "tasks": ("sbatch -n 99999999999 --wrap=true", None, "100000000"),
    "memory": ("sbatch --mem=99999999999999T --wrap=true", None, "larger than the limit"),
    "time": ("sbatch -t 99999999999-0 --wrap=true", None, "limit of 100 years"),
    "name": (f"sbatch -J {'x' * 1025} --wrap=true", None, "the limit is 1024"),
    "constraint": (f"sbatch -C {'(' * 500}a{')' * 500} --wrap=true", None, "16 parentheses"),
    "format-width": ("squeue -o %99999999999j", None, "at most 65535 wide"),
    "format-fields": (f"squeue -o {'%j' * 1001}", None, "at most 1000 fields"),
    "script": ("sbatch FILE", lambda: script("#" * 16 * MIB), "limit of 16777216 bytes"),
    "script-endless": ("sbatch /dev/zero", None, "limit of 16777216 bytes"),
    "script-qsub": ("qsub /dev/zero", None, "limit of 16777216 bytes"),
    "script-lint": ("drover lint /dev/zero", None, "limit of 16777216 bytes"),
    "directives": ("sbatch FILE", lambda: script(*["#SBATCH -H"] * 50001), "100000 words"),
    "options": ("sbatch FILE", lambda: script(f"#SBATCH --comment={'x' * MIB}"), "limit is 262144"),
    "dependencies": ("sbatch FILE", lambda: script(
        "#SBATCH -d afterok:" + ":".join(map(str, range(1, 20002)))), "20000"),
    "components": ("sbatch FILE", lambda: script(*["#SBATCH -n1\n#SBATCH hetjob"] * 129,
                                                 "#SBATCH -n1"), "at most 128 components"),
    "chunks": ("qsub FILE", lambda: script(
        "#PBS -l select=" + "+".join(f"1:mem={n}mb" for n in range(1, 300))), "256"),
    "options-in-a-circle": ("qsub -@ FILE -b y true", lambda: "-@ FILE\n", "nested at most"),
    "environment": ("sbatch --export-file=/dev/zero --wrap=true", None, "4194304"),
    "crontab": ("scrontab FILE", lambda: "@daily true\n" * 201, "at most 200 entries"),
    "crontab-doubling": ("scrontab FILE", lambda: "A=xx\n" + "A=$A$A\n" * 60 + "@daily $A\n",
                         "expand to more than"),
    "site-endless": ("drover check /dev/zero", None, "limit of 16777216 bytes"),
    "site-aliases": ("drover check FILE", lambda: BOMB, "limit of 64 MiB"),
    "site-nesting": ("drover check FILE", lambda: "[" * MIB, "limit of 32"),
    "site-hosts": ("drover check FILE", lambda: NODES.replace("n1", f"'{HOSTS}'"), TOO_MANY_HOSTS),
    "site-nodes": ("drover check FILE", lambda: NODES.replace("n1", "'n[1-100001]'"),
                   "the limit is 100000"),
    "app-size": ("drover app check FILE", lambda: "#" * MIB, "limit of 65536 bytes"),
    "app-aliases": ("drover app check FILE", lambda: BOMB, "limit of 64 MiB"),
    "csv-endless": ("drover inventory import /dev/zero", None, "limit of 16777216 bytes"),
    "csv-columns": ("drover inventory import FILE", lambda: "node,model\n" + "x," * MIB,
                    "at most 1024 columns"),
    "csv-hosts": ("drover inventory import FILE", lambda: f"node,model\n{HOSTS},x\n", "1000000"),
    "trace-line": ("drover sim --trace FILE", lambda: "1 " * MIB, "limit of 1048576 bytes"),
    "trace-gzip": ("drover sim --trace FILE", lambda: gzip.compress(b"1" * MIB) * 4096,
                   "limit of 1048576 bytes"),
    "conf-endless": ("drover import slurm /dev/zero", None, "33554432"),
    "conf-includes": ("drover import slurm FILE", lambda: CONF + "Include FILE\n", "nclude"),
    "conf-hosts": ("drover import slurm FILE", lambda: CONF.replace("n1", HOSTS), TOO_MANY_HOSTS),
    "conf-keys": ("drover import slurm FILE", lambda: CONF + "NodeName=n2 " + " ".join(
        f"K{n}=1" for n in range(300)), "limit of 256 keys"),
    "pmi": ("srun --mpi=pmi2 bash FILE", lambda: "tr '\\0' x </dev/zero >&$PMI_FD; sleep 600",
            "not PMI"),
}


def capped(cluster, memory_mib, cpu_s):
    """Options for a command. ASan reserves terabytes of addresses, so it keeps its own watch."""
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_s, cpu_s))
        if not cluster.is_sanitized:
            resource.setrlimit(resource.RLIMIT_AS, (memory_mib * MIB, memory_mib * MIB))

    options = f"{cluster.env['ASAN_OPTIONS']}:hard_rss_limit_mb={memory_mib}:quarantine_size_mb=16"
    return {"preexec_fn": cap, "env": {"ASAN_OPTIONS": options, "MALLOC_ARENA_MAX": 1}}


@pytest.fixture(scope="module")
def cluster(programs):
    with open_cluster(programs) as made:
        made.is_sanitized = b"__asan_init" in (programs / "drover-shepherd").read_bytes()
        made.up(**capped(made, DAEMON_MIB, DAEMON_CPU_S))
        yield made


@pytest.mark.parametrize("command, make_file, words", CASES.values(), ids=CASES)
def test_input_past_its_limit_is_refused(cluster, command, make_file, words):
    if make_file:
        content = make_file()
        content = content if isinstance(content, bytes) else content.encode()
        (cluster.work / "input.yaml").write_bytes(content.replace(b"FILE", b"input.yaml"))
    done = cluster.run(*command.replace("FILE", "input.yaml").split(), check=False,
                       **capped(cluster, COMMAND_MIB, COMMAND_CPU_S))
    assert done.returncode > 0 and words in done.stderr + done.stdout
    assert len(done.stderr) < 10000
    assert cluster.pid("controller")


@contextlib.contextmanager
def connected(path):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(path))
        connection.settimeout(PATIENCE_S)
        yield connection


@pytest.mark.parametrize("message, words", [
    ({wire.CALL_SUBMIT: {1: {2: {1: {1: 1, 2: 1}}, 3: {3: "/"}}, 2: {1: "#" * (16 * MIB + 1)}}},
     "the limit is 16777216"),
    ({1: "k" * MIB, wire.CALL_PING: {}}, "key may have at most"),
], ids=["script", "key"])
def test_the_controller_does_not_rely_on_the_commands_checks(cluster, message, words):
    with connected(cluster.socket) as connection:
        connection.sendall(wire.frame(message))
        assert words in wire.failure_in(wire.receive(connection))


@pytest.mark.parametrize("data", [
    struct.pack(">I", 0xFFFFFFFF),
    wire.frame({wire.CALL_SUBMIT: {1: {2: wire.pack({1: {}}) * 8 * MIB}}}),
], ids=["length", "swelling"])
def test_a_frame_that_would_take_gigabytes_ends_its_connection(cluster, data):
    with connected(cluster.socket) as connection:
        connection.sendall(data)
        assert wire.receive(connection) is None
    assert "is UP" in cluster.out("scontrol", "ping")


def test_a_client_that_never_reads_holds_little(cluster):
    """Its replies would come to over 2 GiB."""
    def answered():
        return select.select(idle, [], [], 0)[0]

    job = cluster.submit("-H", cluster.script("huge", "#" * 12 * MIB))
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(connected(cluster.socket)) for _ in range(200)]
        for connection in idle:
            connection.sendall(wire.frame({wire.CALL_READ_SCRIPT: {1: {1: int(job)}}}))
        wait_until(lambda: len(answered()) >= 4, "the first replies")
        cluster.run("scancel", cluster.submit("-H", wrap="true"))
        assert len(answered()) == 4
        idle.remove(leaving := answered()[0])
        leaving.close()
        wait_until(lambda: len(answered()) == 4, "the next to get its turn")
    assert len(cluster.out("scontrol", "write", "batch_script", job, "-")) > 12 * MIB
    cluster.run("scancel", job)
