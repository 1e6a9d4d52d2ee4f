"""pam_drover, under a real sshd that has a network and an /etc/pam.d of its own."""

import shutil
import subprocess

import pytest

from harness import is_alive, two_nodes_with, wait_until
from network import Namespaces, namespaces_work

SSHD = "/usr/sbin/sshd"


class Sshd:
    def __init__(self, cluster):
        self.cluster, self.folder = cluster, cluster.root / "ssh"
        (self.folder / "pam.d").mkdir(parents=True)
        self.key = self.folder / "key"
        cluster.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.key)
        self.configure()
        self.namespaces = Namespaces()
        self.namespaces.shell(
            f"mount --bind {self.folder}/pam.d /etc/pam.d\n"
            "mount -t tmpfs none /run; mkdir /run/sshd; ip link set lo up"
        )
        settings = ["ListenAddress=127.0.0.1", "UsePAM=yes", "StrictModes=no", "PidFile=none",
                    f"AuthorizedKeysFile={self.key}.pub"]
        log = self.folder / "log"
        self.server = cluster.start(*self.namespaces.enter, SSHD, "-D", "-E", log, "-h", self.key,
                                    "-f", "/dev/null", *(f"-o{setting}" for setting in settings))
        wait_until(lambda: log.exists() and "listening" in log.read_text(), "sshd to listen")

    def configure(self, arguments=""):
        line = f"{self.cluster.bin}/pam_drover.so socket={self.cluster.dir}/node-socket {arguments}"
        (self.folder / "pam.d/sshd").write_text(
            f"auth required pam_permit.so\naccount required {line}\nsession required {line}\n"
        )

    def command(self, name, code):
        settings = ["BatchMode=yes", "StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null",
                    "IdentityAgent=none", "KexAlgorithms=curve25519-sha256"]
        return [*self.namespaces.enter, "ssh", "-F", "/dev/null", "-i", self.key,
                *(f"-o{setting}" for setting in settings), f"{name}@127.0.0.1", code]

    def out(self, name, code="echo in"):
        return self.cluster.out(*self.command(name, code))

    def refused(self, name):
        return self.cluster.refused(*self.command(name, "true"))


@pytest.fixture
def make_sshd(make_cluster, programs, users):
    if not (programs / "pam_drover.so").exists() or not shutil.which(SSHD):
        pytest.skip("needs pam_drover and sshd")
    if not namespaces_work():
        pytest.skip("needs network and mount namespaces")
    made = []

    def make(containment="auto"):
        made.append(Sshd(make_cluster(two_nodes_with(containment))))
        return made[-1].cluster, made[-1]

    yield make
    for sshd in made:
        sshd.server.terminate()
        sshd.namespaces.close()


def start_job(cluster, user, code="true", name="go"):
    job = cluster.submit(wrap=f"{code}; echo >{name}.up; {cluster.gate(name)}", user=user)
    cluster.wait_for_file(f"{name}.up")
    return job


def test_only_those_with_a_running_job_get_in(make_sshd, users):
    cluster, sshd = make_sshd()
    owner, other = users
    assert "you have no running job on this node" in sshd.refused(owner.name)
    job = start_job(cluster, owner)
    assert sshd.out(owner.name, "echo $SLURM_JOB_ID") == job
    assert "you have no running job on this node" in sshd.refused(other.name)

    cluster.crash_and_restart("agent")
    assert sshd.out(owner.name, "echo $SLURM_JOB_ID") == job
    assert "you have no running job on this node" in sshd.refused(other.name)

    cluster.run("scontrol", "suspend", job)
    assert f"job {job} is suspended" in sshd.refused(owner.name)
    cluster.run("scancel", job)
    cluster.wait_for_end(job)
    assert "you have no running job on this node" in sshd.refused(owner.name)


def test_it_fails_closed_but_for_root_and_the_named_groups(make_sshd, users):
    cluster, sshd = make_sshd()
    owner, other = users
    start_job(cluster, owner)
    sshd.configure(f"groups=nosuchgroup,{other.name} sokcet=/x")
    assert "'sokcet=/x'" in sshd.refused(owner.name)
    assert sshd.out(other.name) == "in"

    sshd.configure(f"groups={other.name}")
    cluster.kill("agent")
    assert "cannot tell whether you have a job" in sshd.refused(owner.name)
    assert sshd.out(other.name) == sshd.out("root") == "in"
    cluster.up()


def test_a_session_is_inside_the_newest_job_and_dies_with_it(make_sshd, users):
    cluster, sshd = make_sshd()
    owner = users[0]
    start_job(cluster, owner, name="older")
    job = start_job(cluster, owner, "echo mine >$TMPDIR/mark; cat /proc/self/cgroup >cgroup")
    if "/script" not in (cluster.work / "cgroup").read_text():
        pytest.skip("jobs get no cgroups here")
    assert sshd.out(owner.name, "echo $SLURM_JOB_ID; cat /tmp/mark").split() == [job, "mine"]
    step = f"{cluster.bin}/srun --chdir=/ printenv SLURM_JOB_ID SLURM_STEP_ID"
    assert sshd.out(owner.name, step).split() == [job, "0"]

    code = "trap '' TERM HUP; echo $$; exec sleep 600"
    session = cluster.start(*sshd.command(owner.name, code), stderr=subprocess.DEVNULL)
    pid = int(session.stdout.readline())
    cluster.open_gate()
    assert cluster.wait_for_end(job) == "COMPLETED"
    assert not is_alive(pid)
    assert session.wait() != 0


def test_without_cgroups_a_session_gets_the_variables_alone(make_sshd, users):
    cluster, sshd = make_sshd("process")
    job = start_job(cluster, users[0])
    assert sshd.out(users[0].name, "echo $SLURM_JOB_ID") == job
    assert "stays outside it for want of cgroups" in cluster.logs()
