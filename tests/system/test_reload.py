"""Putting a changed site file in force."""

import re

SITE = 'nodes: [{names: "n[1-2]", cpus: 2, memory: 1G}]\n'


def nodes(cluster):
    return cluster.out("sinfo", "-h", "-o", "%N")


def test_a_reload_disturbs_no_job_and_no_waiting_command(make_cluster):
    cluster = make_cluster(SITE)
    code = f"echo ran >>runs; {cluster.gate()}; exit 5"
    running = cluster.submit("-N2", "--exclusive", wrap=code)
    waiting = cluster.submit(wrap="cat prolog-ran")
    cluster.wait_for_file("runs")
    waiter = cluster.start("drover", "wait", running)
    prolog = cluster.script("prolog", f"echo $SLURMD_NODENAME >{cluster.work}/prolog-ran")
    cluster.site.write_text(SITE.replace("1-2", "1-3") + f"hooks: {{prolog: {prolog}}}\n")
    controller = cluster.pid("controller")
    assert "3 compute nodes" in cluster.out("drover", "reload", cluster.site)
    assert (cluster.dir / "site.yaml").read_text() == cluster.site.read_text()
    assert cluster.output(waiting) == "n3\n"
    assert cluster.squeue(running) == "RUNNING"
    cluster.open_gate()
    assert waiter.wait(timeout=60) == 5
    assert (cluster.work / "runs").read_text() == "ran\n"
    cluster.run("drover", "up", "--dir", cluster.dir)
    assert cluster.pid("controller") == controller


def test_a_bad_file_is_refused_and_stays_refused_after_a_restart(make_cluster):
    cluster = make_cluster(SITE)
    installed = cluster.dir / "site.yaml"
    cluster.site.write_text(SITE + "clustr: x\n")
    assert "site.yaml:2: unknown key" in cluster.refused("drover", "reload", cluster.site)
    assert installed.read_text() == SITE

    installed.write_text(cluster.site.read_text())
    assert "site.yaml:2: unknown key" in cluster.refused("scontrol", "reconfigure")
    cluster.kill("controller")
    assert "site.yaml:2: unknown" in cluster.run("drover", "up", "--dir", cluster.dir).stderr
    assert "An earlier site file is in force" in cluster.out("scontrol", "ping")
    assert cluster.wait_for_end(cluster.submit("-N2", wrap="true")) == "COMPLETED"

    installed.unlink()
    assert "No such file" in cluster.refused("drover", "reload")
    installed.write_text(SITE.replace("1-2", "1-4"))
    cluster.run("scontrol", "reconfigure")
    assert nodes(cluster) == "n[1-4]"
    assert "earlier" not in cluster.out("scontrol", "ping")


def test_a_reload_says_when_nothing_has_changed(make_cluster):
    cluster = make_cluster(SITE)
    cluster.site.write_text(SITE.replace("1-2", "1-3"))
    assert "has not changed; to install a copy" in cluster.out("drover", "reload")
    assert "has not changed" not in cluster.out("drover", "reload", cluster.site)


def test_a_reload_warns_once_of_each_unknown_user_and_group(make_cluster):
    cluster = make_cluster(SITE)

    def warnings(text):
        cluster.site.write_text(SITE + text)
        return re.findall(r"names the (\w+ '.*')",
                          cluster.run("drover", "reload", cluster.site).stderr)

    accounts = ("accounts: [{name: a, users: [root], groups: [root, physcs],"
                " coordinators: {users: [adda]}}]\n")
    assert warnings(accounts) == ["user 'adda'", "group 'physcs'"]
    condos = "condos: [{name: c, nodes: n2, groups: [physcs, chemstry]}]\n"
    assert warnings(accounts + condos) == ["group 'chemstry'"]
    assert len(warnings(f"operators: {{users: {[f'absent{n}' for n in range(30)]}}}\n")) == 10


def test_a_node_with_a_running_job_cannot_be_removed(make_cluster):
    cluster = make_cluster(SITE)
    job = cluster.submit("-w", "n2", wrap=cluster.gate())
    cluster.site.write_text(SITE.replace("1-2", "1"))
    cause = f"no compute node n2, where job {job} is running"
    assert cause in cluster.refused("drover", "reload", cluster.site)
    assert (cluster.dir / "site.yaml").read_text() == SITE
    assert "earlier" not in cluster.out("scontrol", "ping")

    refusal = cluster.up(check=False)
    assert refusal.returncode == 1 and cause in refusal.stderr
    assert nodes(cluster) == "n[1-2]"
    cluster.open_gate()
    assert cluster.wait_for_end(job) == "COMPLETED"
    cluster.run("drover", "reload")
    assert nodes(cluster) == "n1"


def test_a_gpu_that_a_job_holds_cannot_be_renumbered(make_cluster):
    site = "nodes: [{names: n1, cpus: 2, memory: 1G, gpus: {%s}}]\n"
    cluster = make_cluster(site % "a: 1, b: 1")
    job = cluster.submit("--gres=gpu:b:1", wrap=cluster.gate())
    for gpus in ("a: 1", "a: 2, b: 1"):
        cluster.site.write_text(site % gpus)
        assert f"that job {job} holds" in cluster.refused("drover", "reload", cluster.site)
    cluster.site.write_text(site % "a: 1, b: 2")
    cluster.run("drover", "reload", cluster.site)


def test_a_step_and_an_allocation_carry_on_through_a_reload(make_cluster):
    cluster = make_cluster(SITE)
    srun = cluster.start("srun", "-N2", "sh", "-c", f"echo >began; {cluster.gate()}; echo done")
    cluster.wait_for_file("began")
    cluster.site.write_text(SITE.replace("1-2", "0-3"))
    cluster.run("drover", "reload", cluster.site)
    cluster.open_gate()
    assert srun.communicate(timeout=60)[0] == "done\ndone\n"
    assert cluster.wait_for_end("1") == "COMPLETED"


def test_only_an_administrator_may_reload(make_cluster, users):
    admin, other = users
    cluster = make_cluster(SITE + f"administrators: {{users: [{admin.name}]}}\n"
                                  f"operators: {{users: [{other.name}]}}\n")
    (cluster.dir / "site.yaml").write_text(SITE.replace("1-2", "1-3")
                                           + f"administrators: {{users: [{admin.name}]}}\n")
    assert "only an administrator" in cluster.refused("scontrol", "reconfigure", user=other)
    assert "another user" in cluster.refused("drover", "reload", cluster.site, user=admin)
    assert nodes(cluster) == "n[1-2]"
    cluster.run("drover", "reload", user=admin)
    assert nodes(cluster) == "n[1-3]"


def test_no_submission_is_lost_or_doubled_by_reloads(make_cluster):
    cluster = make_cluster(SITE)
    loop = "for i in $(seq 40); do sbatch -Q -o /dev/null --wrap \"echo $i >>runs\" || exit; done"
    submitter = cluster.start("sh", "-c", loop)
    for last in (3, 4, 5, 6):
        cluster.site.write_text(SITE.replace("1-2", f"1-{last}"))
        cluster.run("drover", "reload", cluster.site)
    assert submitter.wait(timeout=60) == 0
    cluster.wait_until(lambda: not cluster.out("squeue", "-h"), "the jobs to end")
    assert sorted(map(int, (cluster.work / "runs").read_text().split())) == list(range(1, 41))
