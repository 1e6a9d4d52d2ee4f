"""Every listing of every dialect, on users' unruly text and on a newer controller's replies."""

import csv
import io
import json
import re
import socket
import socketserver
import struct
import threading

import pytest

import schema
import wire
from conftest import open_cluster

SITE = """\
cluster: example
nodes: [{names: "n[1-2]", cpus: 4, memory: 4G, features: [fast]}]
partitions: [{name: main, nodes: "n[1-2]", default: true}]
condos: [{name: physics, nodes: n2, users: [nobody]}]
"""
MARK = "=Mark"
TEXT = f"{MARK}\x1b]0;t\x07\x9b2J\x08\x7f\r\t\n@Forged"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
TORQUE, PRO, SGE = (f"DROVER_DIALECT={name} " for name in ("torque", "pbspro", "sge"))

# Jobs 1 to 4 have ended, failed to start, run and wait. Each of these shows some of the text.
SHOWING = [
    "squeue -t all -o %all", "squeue -t all -O Name:99,Comment:99,StdOut:99,WorkDir:99,Command:99",
    "squeue -l", "squeue -s", "squeue --json", "sacct -o ALL", "sacct -P -o ALL", "sacct --json",
    "scontrol show job", "scontrol -o -d show job", "scontrol show step", "scontrol show node",
    "sinfo -R", "sinfo -o %all", "sinfo --json",
    "sacctmgr show account", "sacctmgr -P show account",
    *(f"{dialect}{command}" for dialect in (TORQUE, PRO) for command in
      ("qstat", "qstat -f", "qstat -a -n", "pbsnodes -a", "pbsnodes -l -n")),
    TORQUE + "qstat -f -x", TORQUE + "pbsnodes -x", PRO + "qstat -x -f -F json",
    PRO + "qstat -f -F dsv", PRO + "qstat -x -s -w", PRO + "pbsnodes -a -F json",
    *(SGE + command for command in
      ("qstat", "qstat -f -r", "qstat -xml", "qstat -j 3,4", "qstat -j 3 -xml", "qacct -j",
       "qhost -j")),
    *(f"drover why {job}{form}" for job in "1234" for form in ("", " --json")),
    "drover fs scan . --by folder", "drover fs scan . --by folder --csv",
    "drover top", "drover repair", "drover wait 2",
]
SHEETS = ["jobs --all --since 1d", "nodes", "audit", "notices --everyone", "inventory list",
          "repair list", "advisory list", "maintenance list", "portal list"]
SHOWING += [f"drover {sheet}{form}" for sheet in SHEETS for form in ("", " --json", " --csv")]
OTHERS = ["sprio -l", "sshare -a -l", "sstat -a -j 3", "seff 1", "sdiag", "sinfo -N -l",
          "sacctmgr show assoc", "sacctmgr show qos", "scontrol show partition", "squeue --start",
          "sreport cluster AccountUtilizationByUser", "drover condo list", "drover describe",
          "drover condo report --csv", "drover drift --all --csv", "drover quota --csv",
          "drover pools --csv", "drover reboot --csv", "scontrol show reservation",
          PRO + "qstat -Q -f", SGE + "qstat -g c"]


@pytest.fixture(scope="module")
def cluster(programs):
    with open_cluster(programs, SITE) as made:
        made.up()
        fill(made)
        yield made
        made.open_gate()


def fill(cluster):
    folder = cluster.work / TEXT
    folder.mkdir()
    options = [f"--{name}={TEXT}" for name in ("job-name", "comment", "wckey", "output", "error")]
    step = 'srun -J "$TEXT" sh -c '
    for more, code in [([], step + "true"), ([f"--input={TEXT}/missing"], "true"),
                       ([], step + f'"echo >../began; {cluster.gate()}"'),
                       (["-d", "afterok:3"], f": '{TEXT}'")]:
        cluster.submit("-w", "n1", *options, *more, wrap=code, cwd=folder, env={"TEXT": TEXT})
    cluster.wait_for_end("1")
    cluster.wait_for_end("2")
    cluster.wait_for_file("began")
    for command in ["scontrol update NodeName=n2 State=DRAIN Reason=TEXT",
                    "sacctmgr -i add account lab Description=TEXT MaxJobs=9",
                    "drover inventory set n1 --model TEXT --note TEXT",
                    "drover repair open n1 TEXT --ticket TEXT",
                    "drover advisory add A --severity=low --nodes=n2 --summary TEXT",
                    "drover maintenance add --nodes=n2 --start=2090-01-31 --duration=8h "
                    "--reason TEXT",
                    "drover notices send --administrators TEXT TEXT",
                    "drover portal token TEXT"]:
        words = command.split()
        # Some refuse control characters at the door, but still take what looks like a formula.
        if cluster.run(*(word.replace("TEXT", TEXT) for word in words), check=False).returncode:
            cluster.run(*(word.replace("TEXT", MARK) for word in words))


def run(cluster, line, **variables):
    words = line.split()
    if "=" in words[0]:
        variables.update([words.pop(0).split("=")])
    return cluster.run(*words, env=variables | {"LC_ALL": "C.UTF-8"}, check=False, text=False)


def test_no_control_character_is_printed_and_no_cell_is_a_formula(cluster):
    faults = []
    for line in SHOWING + OTHERS:
        done = run(cluster, line)
        text = (done.stdout + done.stderr).decode()
        if found := CONTROL.search(text) or re.search(r"(?m)^@Forged", text):
            faults.append(f"{line}: {text[max(found.start() - 40, 0):found.end() + 20]!r}")
        if MARK not in text if line in SHOWING else done.returncode != 0:
            faults.append(f"{line} does not show what it should: {done.stderr[:200]!r}")
        if "json" in line:
            json.loads(done.stdout)
        if "--csv" in line:
            faults += [f"{line}: {cell!r}" for row in csv.reader(io.StringIO(text)) for cell in row
                       if re.match(r"\s*[=+@-]", cell) and not re.fullmatch(r"-[\d.]+", cell)]
    assert not faults, "\n".join(faults)


class Newer(socketserver.ThreadingUnixStreamServer):
    """Passes calls on. In the replies, each message gains a field, and each enum is unknown."""

    def __init__(self, cluster):
        self.cluster, self.types = cluster, {}
        for message, number, _, kind, *rest in map(str.split, schema.lines_of()):
            self.types.setdefault(message, {})[int(number)] = (kind, *rest)
        super().__init__(str(cluster.root / "newer"), None)

    def altered(self, data, name):
        types, out = self.types.get(name, {}), b""
        for number, form, value in wire.fields(data):
            if types[number][0] == "message":
                value = self.altered(value, types[number][1])
            if form in wire.FIXED_BYTES:
                out += wire.varint(number << 3 | form) + value
            else:
                out += wire.pack({number: value})
        unknown = {number: 9999 for number, kind in types.items()
                   if kind[0] == "enum" and "in" not in kind}
        # What lies behind a state or an obstacle is looked at only if that is known.
        if name == "Obstacle" or name == "Job" and wire.unpack(data).get(1, 0) % 2 == 0:
            unknown = {number: 9999 for number in unknown
                       if types[number][1] not in ("JobState", "Obstacle.Kind")}
        return out + wire.pack(unknown | {9999: "novel"})

    def finish_request(self, request, client_address):
        def next_body(stream):
            header = stream.read(4)
            return stream.read(struct.unpack(">I", header)[0]) if header else None

        with socket.socket(socket.AF_UNIX) as controller:
            controller.connect(str(self.cluster.socket))
            with request.makefile("rb") as calls, controller.makefile("rb") as replies:
                controller.sendall(wire.frame(next_body(calls)))
                while (body := next_body(replies)) is not None:
                    request.sendall(wire.frame(self.altered(body, "Reply")))
                    if wire.REPLY_MORE not in wire.unpack(body):
                        break


def test_unknown_fields_and_values_in_replies_crash_no_command(cluster):
    with Newer(cluster) as newer:
        threading.Thread(target=newer.serve_forever).start()
        try:
            done = {line: run(cluster, line, DROVER_SOCKET=newer.server_address)
                    for line in SHOWING + OTHERS if "--csv" not in line}
        finally:
            newer.shutdown()
    assert [line for line in done if done[line].returncode < 0] == []
    assert b"UNKNOWN" in done["scontrol show job"].stdout
