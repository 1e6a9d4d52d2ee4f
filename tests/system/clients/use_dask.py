"""use_dask.py DIALECT: computes on two dask-jobqueue workers, and prints the outcome as JSON."""

import json
import os
import sys

import dask_jobqueue
from distributed import Client

CLUSTERS = {
    "slurm": (dask_jobqueue.SLURMCluster, {}),
    "torque": (dask_jobqueue.PBSCluster, {"resource_spec": "nodes=1:ppn=2,mem=1gb"}),
    "pbspro": (dask_jobqueue.PBSCluster, {}),
    "sge": (dask_jobqueue.SGECluster,
            {"resource_spec": "h_vmem=1G", "job_extra_directives": ["-pe smp 2"]}),
}


def job_id():
    names = ("SLURM_JOB_ID", "PBS_JOBID", "JOB_ID")
    return [os.environ[name] for name in names if name in os.environ]


def main():
    kind, options = CLUSTERS[sys.argv[1]]
    with kind(
        queue="main", cores=2, processes=1, memory="1GB", walltime="00:10:00", nanny=False,
        log_directory="logs", local_directory=os.getcwd(), interface="lo",
        scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_extra_args=["--no-dashboard", "--dashboard-address", "127.0.0.1:0"], **options,
    ) as cluster, Client(cluster) as client:
        cluster.scale(jobs=2)
        client.wait_for_workers(2)
        outcome = {
            "total": client.submit(sum, client.map(pow, range(1, 101), [2] * 100)).result(),
            "seen": sum(client.run(job_id).values(), []),
            "ids": [job.job_id for job in cluster.workers.values()],
        }
    print(json.dumps(outcome))


if __name__ == "__main__":
    main()
