"""What the REST resources do; test_api_routes.py checks who may call them."""

import json
import re
import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import REPOSITORY
from portal import start_portal

SCRIPTS = {
    "slurm": "#!/bin/sh\n#SBATCH -J from-script -t 7 --export=ALL,OWN=own\n",
    "pbs": "#!/bin/sh\n#PBS -N from-script -l walltime=0:07:00 -v OWN=own\n",
    "sge": "#!/bin/sh\n#$ -N from-script -l h_rt=420 -cwd -v OWN=own\n",
}


def submit(caller, **submission):
    return caller.call("submit_job", **submission)["job"]


def output_of(caller, job):
    assert caller.await_end(job) == 0
    return caller.call("read_job_output", job=job)["text"]


def pages(caller, operation, **arguments):
    page = caller.call(operation, **arguments)
    items = page["items"]
    while page["next"]:
        page = caller.call(operation, **arguments, cursor=page["next"])
        items += page["items"]
    return items


@pytest.fixture
def name():
    return f"n{secrets.token_hex(4)}"


@pytest.mark.parametrize("dialect", SCRIPTS)
def test_a_script_of_each_dialect_runs_with_its_directives_and_variables(world, dialect):
    script = f'\ufeff{SCRIPTS[dialect]}echo "$GREETING $OWN $(id -un)"\n'.replace("\n", "\r\n")
    job = submit(world.user, script=script, environment={"GREETING": "a, b"}, output=f"{dialect}.o")
    assert output_of(world.user, job) == f"a, b own {world.user.name}\n"
    shown = world.user.call("get_job", job=job)
    assert (shown["dialect"], shown["name"], shown["time_limit_s"]) == (dialect, "from-script", 420)
    assert [event["event"] for event in shown["timeline"]][-2:] == ["started", "ended"]


@pytest.mark.parametrize("dialect", SCRIPTS)
def test_keys_override_the_script_and_a_forecast_queues_nothing(world, dialect, name):
    submission = {"script": SCRIPTS[dialect] + "true\n", "name": name, "time_limit_s": 120}
    assert world.user.call("forecast_job", **submission)["partition"] == "main"
    job = submit(world.user, **submission, hold=True, partition="lab")
    [row] = world.user.call("list_jobs", name=name)["items"]
    assert (row["job"], row["time_limit_s"], row["partition"]) == (job, 120, "lab")
    assert row["note"] == "held"


def test_nothing_of_one_submission_reaches_the_next(world):
    (world.user.home / "elsewhere").mkdir(mode=0o777, exist_ok=True)
    show = "env | sed 's/=.*[0-9].*/=/' | sort; pwd; umask"  # numbers differ from job to job
    before = output_of(world.user, submit(world.user, command=show, options=["-wn2"]))
    for key in range(8):  # whichever worker is idle
        submit(world.user, command="true", folder="elsewhere", hold=True, key=f"leak{key}",
               environment={"MARK": "1", "TZ": "Asia/Tokyo", "SBATCH_TIMELIMIT": "3"},
               options=["--overcommit", "--distribution=cyclic", "--begin=tomorrow"])
        world.user.send("update_job", job="999999", comment="x", reason="leaked")
    job = submit(world.user, command=show, options=["-wn2"], key="after-leaks")
    assert output_of(world.user, job) == before
    assert "DROVER_REQUEST_KEY" not in before
    assert world.user.call("get_job", job=job)["time_limit_s"] is None


@pytest.mark.parametrize("submission, status, words", [
    ({}, 400, "one of script, path and command"),
    ({"command": "true", "script": "#!/bin/sh"}, 400, "one of script, path and command"),
    ({"script": "#!/bin/sh\n#SBATCH --tiem=5\n"}, 400, "--tiem"),
    ({"script": "#!/bin/sh\n#SBATCH --test-only\n"}, 400, "queue nothing"),
    ({"command": "true", "options": ["--help"]}, 400, "queue nothing"),
    ({"command": "true", "options": ["--export-file=3"]}, 400, "no descriptor 3"),
    ({"script": "#PBS -I\ntrue\n"}, 400, "needs a terminal"),
    ({"script": "#PBS -N x\ntrue\n", "cpus": 2}, 422, "#PBS lines"),
    ({"path": "--wrap=true"}, 400, "Unable to open file"),
    ({"command": "true", "folder": "/no/such"}, 400, "cannot enter /no/such"),
    ({"command": "true", "environment": {"A=B": "c"}}, 400, "not a variable's name"),
    ({"command": "true", "after": ["1,singleton"]}, 400, "not a job's id"),
    ({"command": "true", "partition": "nowhere"}, 422, "nowhere"),
    ({"command": "true", "cpus": 999}, 422, "999"),
])
def test_a_bad_submission_is_refused_with_its_cause(world, submission, status, words):
    for operation in ("submit_job", "forecast_job")[:1 if "test-only" in str(submission) else 2]:
        answer = world.user.send(operation, **submission)
        assert (answer.status, words in answer.error["message"]) == (status, True), answer.body


@pytest.mark.parametrize("directive", ["#SBATCH -W", "#PBS -W block=true", "#$ -sync y"])
def test_a_directive_to_wait_is_reported_as_ignored(world, directive):
    answer = world.user.call("submit_job", script=f"#!/bin/sh\n{directive}\ntrue\n", hold=True)
    assert any("wait for the job is ignored" in warning for warning in answer["warnings"])


def test_text_is_never_read_as_an_option(world):
    script = world.cluster.script("echo.sh", 'echo "$@"')
    job = submit(world.user, path=str(script), arguments=["--hold", ":", "-N9"], name="--hold")
    assert output_of(world.user, job) == "--hold : -N9\n"
    for dialect in ("pbs", "sge"):
        job = submit(world.user, script=SCRIPTS[dialect] + "true\n", output="-h", hold=True)
        assert world.user.call("get_job", job=job)["output"].endswith("/-h")
    operator = world.operator
    operator.call("open_repair", node="n2", problem="--drain", ticket="--help")
    repair = operator.call("list_repairs", nodes="n2")["items"][-1]
    assert (repair["problem"], repair["ticket"]) == ("--drain", "--help")
    assert operator.call("get_node", node="n2")["reason"] is None
    operator.call("send_notice", subject="--administrators", text="-", users=[operator.name])
    assert ("--administrators", "-") in [(notice["subject"], notice["text"].strip())
                                         for notice in operator.call("list_notices")["items"]]
    for operation, key in (("explain_job", "job"), ("list_condo_members", "condo"),
                           ("list_drift", "nodes"), ("list_quota", "filesystem")):
        answer = operator.send(operation, **{key: "--help"})
        assert answer.status >= 400 and "Usage" not in answer.error["message"]


def test_a_tilde_in_a_submission_is_the_home(world, name):
    home = f"{world.user.home}/{name}"
    world.user.call("make_folder", path=home)
    world.user.call("save_file_text", path=f"{home}/job.sh", text="#!/bin/sh\ntrue\n")
    job = submit(world.user, folder=f"~/{name}", path=f"~/{name}/job.sh", output="~/o", error="~e",
                 hold=True)
    found = world.user.call("get_job", job=job)
    world.user.call("cancel_job", job=job)
    assert [found[key] for key in ("work_folder", "command", "output", "error")] == [
        home, f"{home}/job.sh", f"{world.user.home}/o", f"{home}/~e"]


def test_a_key_makes_a_submission_happen_once_even_across_a_crash(world, name):
    submission = {"command": "true", "name": name, "hold": True, "key": name}
    with ThreadPoolExecutor(6) as pool:
        jobs = set(pool.map(lambda _: submit(world.user, **submission), range(6)))
    world.cluster.crash_and_restart("controller")
    assert jobs == {submit(world.user, **dict(reversed(submission.items())))}
    assert submit(world.other, **submission) not in jobs
    assert world.user.call("list_jobs", name=name, mine=True)["total"] == 1
    for answer in (world.user.send("submit_job", **submission, cpus=2),
                   world.user.send("remove_crontab", key=name)):
        assert (answer.status, answer.error["code"]) == (422, "key_reused")


def test_a_key_repeats_the_answer_of_a_command_and_of_any_other_change(world, name):
    def twice(caller, operation, **arguments):
        first, second = (caller.send(operation, **arguments, key=name + operation) for _ in "12")
        assert first.status < 300 and (first.status, first.body) == (second.status, second.body)

    twice(world.operator, "open_repair", node="n3", problem=name)
    assert [each["problem"] for each in pages(world.user, "list_repairs")].count(name) == 1
    twice(world.operator, "add_maintenance", name=name, start="2091-01-01", duration_s=60,
          reason="tests")
    twice(world.operator, "end_maintenance", window=name)
    twice(world.user, "set_crontab", text="0 3 29 2 * true\n0 4 29 2 * true\n")
    twice(world.user, "remove_crontab")
    twice(world.user, "cancel_job", job=submit(world.user, command="true", hold=True))
    twice(world.user, "make_folder", path=f"{world.user.home}/{name}")
    twice(world.user, "delete_file", path=f"{world.user.home}/{name}")
    assert world.operator.send("open_repair", node="n3", problem="another",
                               key=name + "open_repair").status == 422

    secret = world.user.call("add_token", name=name, key=name)["secret"]
    again = world.user.send("add_token", name=name, key=name)
    assert (again.status, again.error["code"]) == (409, "already_done")
    with world.cluster.stalled("controller"):
        assert not any(secret.encode() in path.read_bytes()
                       for path in (world.cluster.dir / "store").iterdir() if path.is_file())


def test_jobs_are_chosen_sorted_and_paged(world, name):
    own = [submit(world.user, command="true", name=f"{name}-{letter}", hold=True)
           for letter in "dBeac"]
    array = submit(world.other, command="true", name=f"{name}-f", array="1-9", hold=True)
    world.user.call("cancel_job", job=own[0])

    def ids(**arguments):
        return [row["job"] for row in
                pages(world.user, "list_jobs", search=name.upper(), limit=2, **arguments)]

    assert ids() == [f"{array}_[1-9]", *reversed(own)]
    assert ids(mine=True, sort="name", order="asc") == [own[i] for i in (3, 1, 4, 0, 2)]
    assert ids(state="ended") == own[:1]
    assert ids(user=world.other.name, job=f"{array}_4") == [f"{array}_4"]
    page = world.user.call("list_jobs", search=name, state="waiting", limit=1)
    assert (page["total"], page["counts"]) == (5, {"waiting": 13, "cancelled": 1})
    assert world.user.call("list_jobs", job=f"{array}_[2-4]")["counts"] == {"waiting": 3}
    assert world.user.send("list_jobs", sort="name", cursor=page["next"]).status == 400
    assert world.user.call("get_job", job=array)["task_counts"] == {"waiting": 9}
    assert world.user.call("list_jobs", job="999999")["items"] == []

    for empty in ("name", "job", "user", "state", "search", "node"):
        answer = world.user.send("act_on_jobs", action="cancel", qos="normal", **{empty: ""})
        assert answer.status == 400 and empty in answer.error["message"]
    assert world.administrator.send("act_on_jobs", action="cancel", mine=False).status == 400
    assert world.user.call("act_on_jobs", action="cancel", search=name)["count"] == 4
    assert [row["job"] for row in pages(world.user, "list_history", search=name, limit=2)] == \
        own[::-1]


def test_jobs_with_the_longest_names_are_paged_by_name(world, name):
    jobs = [submit(world.user, command="true", name=(name + letter).ljust(1024, "x"), hold=True)
            for letter in "ba"]
    rows = pages(world.user, "list_jobs", search=name, sort="name", order="asc", limit=1)
    assert [row["job"] for row in rows] == jobs[::-1]
    world.user.call("act_on_jobs", action="cancel", search=name)


def test_history_counts_the_tasks_that_were_cancelled_together(world):
    array = submit(world.user, command="true", array="1-9", hold=True)
    world.user.call("cancel_job", job=array)
    page = world.user.call("list_history", job=array)
    assert (page["total"], page["counts"]) == (1, {"cancelled": 9})


def test_a_job_shows_its_attempts_steps_and_efficiency(world, name):
    command = "[ $SLURM_RESTART_COUNT ] || exec sleep 600; srun -Jpart false"
    job = submit(world.user, command=command)
    world.cluster.wait_for_state(job, "RUNNING")
    assert world.user.call("wait_for_job", job=job, timeout_s=1)["ended"] is False
    world.user.call("requeue_job", job=job, hold=True)
    world.cluster.wait_for_state(job, "PENDING")
    world.user.call("update_job", job=job, begin="now", name=name, settings={"WCKey": "w"})
    world.user.call("release_job", job=job)
    assert world.user.await_end(job) == 1
    shown = world.other.call("get_job", job=job)
    assert [each["state"] for each in shown["attempts"]] == ["requeued", "failed"]
    assert [(step["name"], step["exit_status"]) for step in shown["steps"]] == [("part", 1)]
    assert shown["name"] == name and shown["efficiency"]["run_ms"] >= 0
    [row] = world.other.call("get_usage", mine=False, user=world.user.name, by="user")["items"]
    assert row["user"] == world.user.name and row["attempts"] >= 2 and row["cpu_h"] > 0


def test_entitlements_name_what_is_open_and_what_binds(world, name):
    staff = world.administrator
    staff.call("create_qos", name=name, usage_factor=0.5, preempt="cancel", grace_s=9,
               limits=[{"scope": "each_job", "kind": "time_s", "value": 60}])
    staff.call("create_account", name=name, parent="physics", qos=[name], budget_cpu_s=7200,
               add_coordinators=[world.other.name])
    staff.call("add_account_member", account=name, name=f"@{world.user.name}",
               limits=[{"scope": "each_user", "kind": "queued_jobs", "value": 1}])
    job = submit(world.user, command="true", account=name, qos=name, hold=True, time_limit_s=60)
    mine, others = (caller.call("get_entitlements") for caller in (world.user, world.other))
    assert [each["name"] for each in mine["partitions"]] == ["main", "guests", "lab"]
    assert [each["name"] for each in others["partitions"]] == ["main", "guests"]
    assert [(each["name"], each["default"]) for each in others["accounts"]] == [("root", True)]
    account = next(each for each in mine["accounts"] if each["name"] == name)
    assert account["budget"]["cpu_s"] == 7200 and name in account["qos"]
    assert [(each["kind"], each["value"]) for each in account["limits"]] == \
        [("queued_jobs", 1), ("cpus", 100)]
    assert account["limits"][0]["used"] == 1
    assert next(each for each in mine["qos"] if each["name"] == name)["limits"][0]["value"] == 60
    assert world.user.send("submit_job", command="true", account=name).status == 429
    qos = next(each for each in staff.call("list_qos")["items"] if each["name"] == name)
    assert (qos["usage_factor"], qos["preempt"], qos["grace_s"]) == (0.5, "cancel", 9)
    world.other.call("cancel_job", job=job)
    staff.call("delete_account", account=name)


def test_each_list_of_accounting_has_its_own_rows(world, name):
    staff, user = world.administrator, world.other.name
    staff.call("create_account", name=name, parent="physics")
    staff.call("add_account_member", account=name, name=user)
    account = next(each for each in staff.call("list_accounts")["items"] if each["name"] == name)
    assert [each["name"] for each in account["members"]] == [user]
    assert {each["name"]: each["default_account"]
            for each in staff.call("list_users")["items"]}[user] == name

    def shares(**asked):
        return [(each["account"], each["user"])
                for each in staff.call("list_shares", **asked)["items"]]

    assert shares(account=name.upper()) == [(name, None), (name, user)]
    assert (name, user) in shares(user=user)
    assert shares(user=user) == [row for row in shares() if row[1] == user]
    staff.call("delete_account", account=name)


def test_the_map_shows_switches_condos_guests_and_reasons(world, name):
    job = submit(world.other, command="exec sleep 600", partition="guests", cpus=2)
    world.cluster.wait_for_state(job, "RUNNING")
    world.operator.call("drain_nodes", node="n[2-3]", reason=name)
    shown = world.user.call("get_node_map")
    assert shown["name"] == ["n1", "n2", "n3"] and shown["guest_cpus"] == [2, 0, 0]
    assert [shown["switches"][i]["name"] for i in shown["switch"]] == ["a", "a", "b"]
    assert (shown["condos"], shown["condo"]) == (["lab"], [0, -1, -1])
    assert shown["reasons"] == {"n2": name, "n3": name}
    assert [node["name"] for node in pages(world.user, "list_nodes", switch="a", limit=1)] == \
        ["n1", "n2"]
    world.operator.call("resume_nodes", node="n[2-3]", reason="mended")
    world.other.call("cancel_job", job=job)
    world.other.await_end(job)

    entries = pages(world.operator, "list_audit", limit=3)
    assert [entry["number"] for entry in entries] == list(range(len(entries), 0, -1))
    latest = next(entry for entry in entries if entry["target"] == "n[2-3]")
    assert (latest["user"], latest["reason"]) == (world.operator.name, "mended")


def test_an_instant_with_a_zone_is_exact(world, name):
    world.operator.call("create_reservation", name=name, start="2092-06-01T10:00:00.000+02:00",
                        duration_s=5400, nodes="n3", users=["root"], time_zone="Asia/Tokyo")
    [shown] = [each for each in pages(world.user, "list_reservations") if each["name"] == name]
    assert (shown["start"], shown["end"]) == ("2092-06-01T08:00:00Z", "2092-06-01T09:30:00Z")
    world.operator.call("delete_reservation", reservation=name)


def has_all(found, wanted):
    if isinstance(wanted, dict):
        return all(key in found and has_all(found[key], value) for key, value in wanted.items())
    if isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(has_all, found, wanted))
    return found == wanted


def test_the_examples_in_the_manual_give_what_it_shows(cluster):
    blocks = re.findall(r"```(sh|json)\n(.*?)```", (REPOSITORY / "docs/api.md").read_text(), re.S)
    script = "".join(text for kind, text in blocks if kind == "sh")
    shown = "".join(text for kind, text in blocks if kind == "json").splitlines()
    portal = start_portal(cluster)
    printed = cluster.out("bash", "-ec", script, env={"PORTAL": portal.url, "TOKEN": portal.token})
    answers = json.loads(f"[{printed.replace('}{', '},{')}]")
    assert len(answers) == len(shown) > 0
    for answer, line in zip(answers, shown):
        assert has_all(answer, json.loads(line)), f"{answer} lacks {line}"
