"""use_parsl.py DIALECT: runs a graph of tasks in a Parsl block, and prints the outcome as JSON."""

import json
import sys
import time
from pathlib import Path

import parsl
from parsl import launchers, providers

COMMON = {"walltime": "00:10:00", "worker_init": f"PATH={Path(sys.executable).parent}:$PATH"}
PROVIDERS = {
    "slurm": lambda: providers.SlurmProvider(
        "main", nodes_per_block=2, cores_per_node=2, mem_per_node=1, cmd_timeout=60,
        launcher=launchers.SrunLauncher(), **COMMON),
    "torque": lambda: providers.TorqueProvider(
        queue="main", launcher=launchers.SingleNodeLauncher(), **COMMON),
    "pbspro": lambda: providers.PBSProProvider(queue="main", cpus_per_node=2, **COMMON),
    "sge": lambda: providers.GridEngineProvider(
        queue="main", scheduler_options="#$ -pe smp 2", **COMMON),
}


@parsl.python_app
def square(number):
    return number * number


@parsl.python_app
def add(inputs):
    return sum(inputs)


@parsl.python_app
def job_id():
    import os
    names = ("SLURM_JOB_ID", "PBS_JOBID", "JOB_ID")
    return [os.environ[name] for name in names if name in os.environ]


def main():
    provider = PROVIDERS[sys.argv[1]]()
    executor = parsl.HighThroughputExecutor(
        provider=provider, address="127.0.0.1", max_workers_per_node=1)
    with parsl.load(parsl.Config([executor], strategy="none", strategy_period=0.5)):
        outcome = {
            "total": add(inputs=[square(n) for n in range(1, 101)]).result(),
            "seen": job_id().result(),
            "ids": list(provider.resources),
        }
        while len(executor.connected_managers()) < provider.nodes_per_block:
            time.sleep(0.1)
        outcome["states"] = [status.state.name for status in provider.status(outcome["ids"])]
    print(json.dumps(outcome))


if __name__ == "__main__":
    main()
