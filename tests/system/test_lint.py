"""drover lint, which needs no cluster."""

import json
import subprocess

import pytest

SCRIPTS = {
    "slurm": ("#!/bin/bash\n#SBATCH -J café -N2 --ntasks-per-node=3 -c2\n#SBATCH -t 600 -p any\n"
              "date\n", 12, 36000),
    "pbs": ("#PBS -N café\n#PBS -l nodes=32:ppn=2:fastio+1:ppn=4\n#PBS -l walltime=600\ndate\n",
            68, 600),
    "sge": ("#!/bin/sh\n#$ -N café\ndate\n#$ -pe ompi* 16 -l h_rt=1::1,bluejay\n", 16, 3601),
}


@pytest.fixture
def lint(programs, tmp_path):
    def run(text, *options):
        (tmp_path / "job").write_bytes(text if isinstance(text, bytes) else text.encode())
        return subprocess.run([programs / "drover", "lint", *options, "job"], cwd=tmp_path,
                              env={"DROVER_SOCKET": str(tmp_path / "none")}, text=True,
                              capture_output=True)
    return run


def judged(lint, text, *options):
    done = lint(text, "--json", *options)
    verdict = json.loads(done.stdout)
    assert done.stderr == "" and done.returncode == (0 if verdict["sound"] else 1)
    return verdict


@pytest.mark.parametrize("dialect", SCRIPTS)
def test_a_script_reads_the_same_however_it_was_saved(lint, dialect):
    text, cpus, seconds = SCRIPTS[dialect]
    clean = judged(lint, text)
    assert [clean[key] for key in ("dialect", "name", "cpus", "time_limit_s", "warnings")] == [
        dialect, "café", cpus, seconds, []]
    for saved in (text.replace("\n", "\r\n"), "\ufeff" + text, text.rstrip(),
                  text.replace(" ", "\t"), text.encode("utf-16")):
        assert judged(lint, saved) == clean


@pytest.mark.parametrize("lines, cpus", [
    ("#PBS -l select=2:ncpus=8:gpu_model=a+1:ngpus=1", 17),
    ("#PBS -l procs=5", 5),
    ("#PBS -l nodes=2,ncpus=8", 8),
    ("#PBS -l nodes=2:ppn=4,ncpus=8", 8),
    ("#PBS -l Select=2:NCPUS=3:arch=linux", 6),
    ("#PBS -l ncpus=48,wd,jobfs=1gb", 48),
    ("#PBS -l mppwidth=12,mppnppn=6,mppdepth=2", 24),
    ("#$ -l h=!old*,arch=intel* -pe gpu 2 -binding pe linear:2 -ckpt restart", 2),
    ("#SBATCH -c3 --gres=lscratch:10,gpu:1", 3),
    ("#$ -l slots=6", 6),
    ("#$ -pe smp 4-8", 4),
    ("#SBATCH -n2\n#SBATCH hetjob\n#SBATCH -n3 -c2", 8),
    ("# nothing", 1),
])
def test_cpus_are_counted_in_all(lint, lines, cpus):
    verdict = judged(lint, f"#!/bin/sh\n{lines}\ndate\n")
    assert (verdict["cpus"], verdict["name"], verdict["time_limit_s"]) == (cpus, "job", None)


def test_every_fault_is_told_with_its_line_and_its_fix(lint):
    done = lint("#!/bin/sh\n#SBATCH --ntask-per-node=2\n#SBATCH --time=soon\n#SBATCH –-mem=1G\n"
                "#SBATCH --cpu-freq=high\ndate\n#SBATCH -N2\n#SBTACH -n2\n##SBATCH -n2\nls -l\n")
    findings = done.stdout.splitlines()
    assert done.returncode == 1
    assert [line.split(" ")[:2] for line in findings] == [
        ["job:2:", "error:"], ["job:3:", "error:"], ["job:4:", "warning:"], ["job:5:", "warning:"],
        ["job:7:", "warning:"], ["job:8:", "warning:"]]
    assert "--ntasks-per-node" in findings[0] and "dashes" in findings[2]
    assert "after the first command" in findings[4] and "mean '#SBATCH'" in findings[5]


@pytest.mark.parametrize("text, words", [
    ("#PBS -l walltime=soon\ndate\n", "job:1: "),
    ("#PBS -l walltime = 1:00\ndate\n", "no blanks"),
    ("#PBS -l nodes=1:ppn=8:walltime=1:00:00\ndate\n", "comma"),
    ("#PBS -l nodes=1,ppn=8\ndate\n", "colon"),
    ("#$ -hold_jib a\ndate\n", "-hold_jid"),
    ("#SBATCH -N2\ndate\n", "must be #!"),
    ("", "empty"),
])
def test_an_unsound_script_fails(lint, text, words):
    [error] = judged(lint, text)["errors"]
    assert words in error


def test_a_resource_that_is_nearly_a_usual_one_gets_a_warning(lint):
    for line, meant in [("#PBS -l waltime=60,tmem=1g", "walltime"), ("#$ -l hvmem=1G", "h_vmem")]:
        verdict = judged(lint, f"{line}\ndate\n")
        [warning] = verdict["warnings"]
        assert verdict["sound"] and f"did you mean '{meant}'" in warning


def test_a_script_of_two_dialects_can_be_read_as_either(lint):
    text = "#!/bin/sh\n#PBS -l procs=3\n#SBATCH -n2\ndate\n"
    assert judged(lint, text)["cpus"] == 2
    as_pbs = judged(lint, text, "--dialect=pbs")
    assert as_pbs["cpus"] == 3 and "#SBATCH line is ignored" in as_pbs["warnings"][0]
