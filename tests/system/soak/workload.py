"""The soak's jobs. Each is named by a token, and adds a line to a ledger whenever it starts."""

import collections
import dataclasses

# What says which task it is, in each dialect.
TASKS = {"slurm": "$SLURM_ARRAY_TASK_ID", "pbs": "$PBS_ARRAYID", "sge": "${SGE_TASK_ID#undefined}"}
HEADS = {
    "slurm": "#SBATCH -J {token} -o /dev/null --mem-per-cpu=32M -p {queue} {options}",
    "pbs": "#PBS -N {token} -j oe -o /dev/null -r y -l pmem=32mb -q {queue} {options}",
    "sge": "#$ -N {token} -j y -o /dev/null -r y -S /bin/sh -l h_vmem=64M -q {queue} {options}",
}
ARRAYS = {"slurm": "-a", "pbs": "-t", "sge": "-t"}


@dataclasses.dataclass(frozen=True)
class Kind:
    name: str
    weight: int
    code: str = ""
    dialect: str = "slurm"
    options: str = ""
    tasks: int = 0
    ends: str = "COMPLETED"
    queue: str = "main"


KINDS = (
    Kind("plain", 30),
    Kind("array", 6, tasks=100),
    Kind("throttled", 2, tasks=20),
    Kind("failing", 5, "exit 3", ends="FAILED"),
    Kind("sleeping", 5, "sleep 0.1"),
    Kind("stray", 4, "(setsid sleep 600 &)"),
    Kind("littering", 4, "mkdir -p $TMPDIR/a/b && echo x >$TMPDIR/a/b/c && chmod 0 $TMPDIR/a",
         tasks=5),
    Kind("step", 4, "srun true"),
    Kind("wide", 2, "srun hostname", options="-N2"),
    Kind("dependent", 5, options="-d afterany:{earlier}"),
    Kind("cancelled", 3, "sleep 600", ends="CANCELLED"),
    Kind("owned", 3, "sleep 0.05", queue="lab"),
    Kind("torque", 5, dialect="pbs"),
    Kind("torques", 1, dialect="pbs", tasks=30),
    Kind("grid", 5, dialect="sge"),
    Kind("grids", 1, dialect="sge", tasks=30),
)


def script_of(kind, token, ledger, earlier):
    options = kind.options.format(earlier=earlier)
    if kind.tasks:
        options += f" {ARRAYS[kind.dialect]} 1-{kind.tasks}" + "%2" * (kind.name == "throttled")
    head = HEADS[kind.dialect].format(token=token, queue=kind.queue, options=options)
    return f'#!/bin/sh\n{head}\necho "{token} {TASKS[kind.dialect]}" >>{ledger}\n{kind.code}\n'


def starts_in(ledger):
    """How often each (token, task) has started; the task of a single job is ""."""
    return collections.Counter(line.partition(" ")[::2] for line in ledger.read_text().splitlines())
