"""use_submitit.py SCENARIO: does some work with submitit, and prints the outcome as JSON."""

import json
import os
import sys
import time
from pathlib import Path

import submitit


def make_executor(**parameters):
    executor = submitit.AutoExecutor(folder="logs/%j")
    assert executor.cluster == "slurm", "submitit found no srun, and would run jobs by itself"
    executor.update_parameters(timeout_min=10, mem_gb=1, slurm_partition="main", **parameters)
    return executor


def wait_until(condition):
    while not condition():
        time.sleep(0.1)


def final_state(job):
    wait_until(lambda: job.get_info()["State"] not in ("PENDING", "RUNNING", "COMPLETING"))
    return job.state


def array():
    jobs = make_executor(slurm_array_parallelism=4).map_array(pow, range(8), [3] * 8)
    return {"results": [job.result() for job in jobs], "ids": [job.job_id for job in jobs]}


def place():
    job = submitit.JobEnvironment()
    return [job.global_rank, job.local_rank, job.hostnames[job.node], job.num_tasks]


def nodes():
    job = make_executor(nodes=2, tasks_per_node=2, cpus_per_task=2).submit(place)
    return {"results": job.results(), "state": final_state(job)}


def failure():
    job = make_executor().submit(divmod, 1, 0)
    return {"error": str(job.exception()), "state": final_state(job)}


class Summer(submitit.helpers.Checkpointable):
    """Adds up the numbers to 100. Its first run stops half-way, and waits to be interrupted."""

    def __init__(self):
        self.next, self.total, self.began_at = 1, 0, []

    def __call__(self):
        self.began_at.append(self.next)
        print("began at", self.next, flush=True)
        while self.next <= 100:
            self.total, self.next = self.total + self.next, self.next + 1
            if self.next == 51:
                Path("half-way").touch()
                wait_until(lambda: False)
        return [self.total, self.began_at, os.environ["SLURM_RESTART_COUNT"]]


def resume(interrupt, **parameters):
    job = make_executor(**parameters).submit(Summer())
    wait_until(Path("half-way").exists)
    interrupt(job)
    return {"result": job.result(), "id": job.job_id, "log": job.stdout(),
            "state": final_state(job)}


def preemption():
    return resume(lambda job: job._interrupt(timeout=False))


def time_limit():
    """The signal comes from the scheduler, when the job is brought near its limit."""
    def shorten(job):
        assert os.system(f"scontrol update JobId={job.job_id} TimeLimit=1") == 0

    return resume(shorten)


def cancel():
    job = make_executor().submit(Summer())
    wait_until(Path("half-way").exists)
    job.cancel()
    return {"state": final_state(job)}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]]()))
