"""A setting with a queue that answers Slurm's commands, whether Drover's or Slurm's own.

One running job holds the only licence `gate`, and every queued job needs it. So the queue stands
still, while the nodes stay free for the cases to drain, reserve and resume.
"""

import contextlib
from collections.abc import Iterator
from functools import cached_property

from sweeping.case import Failure
from sweeping.inputs import OWN_ACCOUNTS
from sweeping.setting import Setting, find_id


class Queue(Setting):
    def shapes(self) -> Iterator[str]:
        """The options of each queued job."""
        chance = self.inputs.chance("queue")
        for number in range(self.inputs.size.jobs):
            yield (f"-L gate -J sweep{number} -A a{chance.randrange(OWN_ACCOUNTS)} "
                   f"-p {chance.choice(['main', 'guest'])} -c {chance.choice([1, 2, 4, 8, 32])} "
                   f"-N {chance.choice([1, 1, 1, 2, 4])} --mem={chance.choice([1, 4, 16, 64])}G "
                   f"-t {chance.choice([10, 60, 240, 720, 1440])}")

    def submit(self, options: str, command: str = "true") -> str:
        return find_id(self.run(f"sbatch --parsable {options} --wrap '{command}'"))

    def launch(self, options: str, command: str) -> str:
        job = self.submit(f"-p live --requeue -t 600 {options}", command)
        self.wait_for(f"squeue -h -j {job} -o %T", "RUNNING")
        return job

    def close_gate(self) -> None:
        """$running is the job that holds the licence. It has a step, and much output."""
        self.running = self.launch(
            "-L gate -n 4 -J gatekeeper",
            f"seq {self.inputs.size.script_lines * 10}; srun -n1 sleep 30000")
        self.wait_for(f"squeue -h -s -j {self.running}", rf"{self.running}\.0")

    @cached_property
    def busy_node(self) -> str:
        return self.run(f"squeue -h -j {self.running} -o %B").strip()

    def cancel(self, job: str) -> None:
        with contextlib.suppress(Failure):  # the case may have ended it
            self.run(f"scancel {job}")

    @cached_property
    def waiting(self) -> str:
        """A job at the back of the queue."""
        return self.submit("-L gate -t 60 -J last")

    def ended(self) -> str:
        return find_id(self.run("sbatch --parsable --wait -p live -t 5 --wrap 'echo done'"))

    def spare(self) -> str:
        """A waiting job for one trial."""
        self.tidying.callback(self.cancel, job := self.submit("-L gate -t 60 -J spare"))
        return job

    def spare_running(self) -> str:
        mark = self.folder / self.fresh()
        job = self.launch("-J spare", f'trap "" USR1; touch {mark}; exec sleep 3000')
        self.tidying.callback(self.cancel, job)
        self.wait_for(f"find {self.folder} -maxdepth 1 -name {mark.name}", mark.name)
        return job

    def in_job(self) -> str:
        """The start of a command line that runs as if within the running job."""
        return (f"env SLURM_JOB_ID={self.running} PBS_JOBID={self.running} "
                f"SLURMD_NODENAME={self.busy_node}")
