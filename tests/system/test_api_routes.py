"""Every route of the served description, called with its own example by every role.

A new route needs an example in its description, and a row in CASES.
"""

import itertools
import shutil
from dataclasses import dataclass, field
from typing import Callable, Optional

import pytest

from interactive import add_app
from rest import ROLES

ANYONE = ("nobody", *ROLES)
USER = ("user",)  # who owns the job or file of each example
ADMINISTRATOR = ("administrator",)
STAFF = ("operator", "administrator")
OWNER = ("owner", *STAFF)  # of the condo, who also coordinates the account
CONTROL = ("user", *OWNER)
EMPTY_LIST = 200
DOORS = {"log_in", "log_out"}  # which check the credential themselves


@dataclass
class Case:
    may: tuple
    before: tuple = ()  # operations that the administrator calls first, or functions of the world
    after: tuple = ()  # likewise, to undo a call that succeeded, and `before`
    job: Optional[str] = None  # the state of the user's job that it needs
    keeps_job: bool = False  # as it was, so that one serves every role
    refusal: int = 403
    outcome: Optional[int] = None  # for those who may, if the world cannot make it succeed
    given: Callable = field(default=lambda world, role: {})  # in place of the example's
    needs: Optional[str] = None  # a program


def looks(may=ROLES, **others):
    return Case(may, keeps_job=True, **others)


def by_user(operation, **arguments):
    return lambda world: world.user.example(operation, **arguments)


def changing(make, unmake, may, *changes):
    """The cases of a thing that is made, changed and removed."""
    return {make: Case(may, after=(unmake,)), unmake: Case(may, (make,)),
            **{change: Case(may, (make,), (unmake,)) for change in changes}}


serial = itertools.count()


def new_advisory(world):
    world.names["CVE-2030-0001"] = f"CVE-2030-{next(serial)}"


def advised(world):
    new_advisory(world)
    world.administrator.example("add_advisory")


def repair_opened(world):
    world.administrator.example("open_repair")
    listed = world.administrator.call("list_repairs")["items"]
    world.names["repair"] = max(repair["id"] for repair in listed)


def component_fitted(world):
    world.administrator.call("set_inventory", node="n1", component="gpu0", model="V100")


def token_made(world):
    world.names["id"] = world.user.call("add_token", name=f"t{next(serial)}")["token"]["id"]


def own_session(world, role):
    return {"token": getattr(world, role).portal.token or "wrong"}


def fresh_files(world):
    world.reset_files()


def the_folder(world, role):
    return {"path": world.adapt("/home/alice/thesis")}


def the_session(world, role):
    return {"id": world.job}


def a_held_app(world, role):
    add_app(world.cluster, "held", "extends: desktop\noptions: [--hold]")
    return {"app": "held"}


def counted(world):
    world.reset_files()
    world.cluster.run("drover", "fs", "count", "home")


def quarantined(world):
    world.quarantine()


CASES = {
    **{operation: looks(ANYONE) for operation in """
        get_description get_ways_in get_status get_health get_about""".split()},
    **{operation: looks() for operation in """
        get_me list_tokens add_token follow_events get_trends open_terminal list_jobs
        forecast_job lint_script get_crontab act_on_jobs list_nodes get_node_map get_node
        list_partitions list_licences list_reservations list_pools get_statistics
        get_entitlements list_accounts list_users list_qos list_shares list_condos
        list_maintenance list_drift list_inventory export_inventory list_notices
        list_filesystems recount_quota list_due sum_up_due list_storage_runs get_metrics
        submit_job set_crontab remove_crontab
    """.split()},
    "log_in": Case(ROLES, refusal=401, given=own_session),
    "log_out": Case(ROLES),
    "revoke_token": Case((*USER, *ADMINISTRATOR), (token_made,), refusal=404),

    **dict.fromkeys(("list_history", "get_usage", "get_condo_report"), looks(job="ended")),
    "list_priorities": looks(job="waiting"),
    "list_reboots": Case(ROLES, ("start_reboots",), ("cancel_reboots",), job="running"),
    "list_condo_members": Case(ROLES, ("add_condo_members",), ("remove_condo_member",)),
    "list_repairs": looks(before=(repair_opened,)),
    "list_quota": looks(before=(counted,)),
    **dict.fromkeys(("list_quarantine", "sum_up_quarantine"), looks(before=(quarantined,))),

    "get_job": looks(job="ended"),
    "explain_job": looks(job="held"),
    "wait_for_job": looks(job="ended"),
    "get_job_script": looks(USER, job="held"),
    "read_job_output": looks(USER, job="ended"),
    "follow_job_output": looks(USER, job="ended"),
    "get_job_series": looks((*USER, *STAFF), job="running"),
    "update_job": looks((*USER, *STAFF), job="held"),
    "signal_job": looks((*USER, *STAFF), job="running"),
    "notify_job": looks((*USER, *STAFF), job="running"),
    "cancel_job": Case(CONTROL, job="held"),
    "hold_job": Case(CONTROL, job="waiting"),
    "release_job": Case(CONTROL, job="held"),
    "requeue_job": Case(CONTROL, job="running"),
    "suspend_job": Case(STAFF, job="running"),
    "resume_job": Case(STAFF, ("suspend_job",), job="running"),
    "restage_job": looks(CONTROL, job="ended", outcome=409),

    "list_apps": looks(),
    "list_app_sessions": looks(),
    "launch_app": looks(given=a_held_app),
    "get_app_session": looks(USER, job="web app", refusal=404, given=the_session),
    "issue_app_ticket": looks(USER, job="web app", refusal=404, given=the_session),
    "open_app_screen": looks(USER, job="desktop app", refusal=404, outcome=409, given=the_session),

    "drain_nodes": Case(OWNER, after=("resume_nodes",)),
    "down_nodes": Case(STAFF, after=("resume_nodes",)),
    "undrain_nodes": Case(STAFF, ("drain_nodes",)),
    "resume_nodes": Case(STAFF, ("drain_nodes",)),
    "set_node_reason": Case(STAFF, ("drain_nodes",), ("resume_nodes",)),
    **changing("create_reservation", "delete_reservation", STAFF, "update_reservation"),
    **changing("add_maintenance", "end_maintenance", STAFF, "change_maintenance"),
    "start_reboots": Case(ADMINISTRATOR, job="running", after=("cancel_reboots",)),
    "cancel_reboots": Case(ADMINISTRATOR, ("start_reboots",), job="running"),
    "reload_site": Case(ADMINISTRATOR),
    "reset_statistics": Case(STAFF),

    **changing("create_account", "delete_account", OWNER, "update_account"),
    **changing("add_account_member", "delete_account_member", OWNER, "update_account_member"),
    **changing("create_qos", "delete_qos", STAFF, "update_qos"),
    "update_user": Case(STAFF, after=("delete_user",)),
    "delete_user": Case(STAFF, ("add_account_member",)),
    **changing("add_condo_members", "remove_condo_member", OWNER),

    "list_advisories": looks(STAFF, before=(advised,)),
    "add_advisory": Case(ADMINISTRATOR, (new_advisory,)),
    "update_advisory": Case(ADMINISTRATOR, (advised,)),
    "exempt_from_advisory": Case(ADMINISTRATOR, (advised,)),
    "reopen_advisory": Case(ADMINISTRATOR, (advised, "exempt_from_advisory")),
    "power_off_for_advisory": Case(ADMINISTRATOR, (advised,), outcome=409),
    "set_inventory": Case(STAFF),
    "import_inventory": Case(STAFF),
    "extend_warranty": Case(STAFF, ("set_inventory",)),
    "remove_component": Case(STAFF, (component_fitted,)),
    "open_repair": Case(STAFF),
    "update_repair": Case(STAFF, (repair_opened,)),
    "close_repair": Case(STAFF, (repair_opened,)),
    "list_audit": looks(STAFF),
    "send_notice": Case(STAFF),

    "list_exemptions": looks(ADMINISTRATOR, refusal=EMPTY_LIST),
    "restore_from_quarantine": Case(USER, (quarantined,), refusal=400),
    "list_backup_versions": looks(USER, needs="restic", refusal=400),
    "list_backup_files": looks(USER, needs="restic", refusal=400),
    "recover_from_backup": Case(USER, needs="restic", refusal=400),

    **{operation: Case(USER, (fresh_files,)) for operation in """
        list_files delete_file get_file_entry read_file_text save_file_text make_folder move_file
        copy_file download_file upload_piece""".split()},
    "download_archive": Case(USER, (fresh_files,), given=the_folder),
    "get_upload": Case(USER, (fresh_files, by_user("upload_piece", size_bytes=1000))),
    "abandon_upload": Case(USER, (fresh_files, by_user("upload_piece", size_bytes=1000))),
}


def test_every_route_has_a_case(world):
    assert sorted(world.operations) == sorted(CASES)


def test_only_the_routes_for_anyone_are_public(world):
    public = {name for name, operation in world.operations.items()
              if operation.facts.get("x-access") == "public"}
    assert public == {name for name, case in CASES.items() if "nobody" in case.may} | DOORS


def perform(world, steps):
    for step in steps:
        if callable(step):
            step(world)
        else:
            answer = world.administrator.example(step)
            assert answer.status < 300, f"{step}: {answer.status} {answer.body}"


@pytest.mark.parametrize("operation", CASES)
def test_each_role_may_do_what_the_table_says(world, operation):
    case = CASES[operation]
    if case.needs:
        if not shutil.which(case.needs):
            pytest.skip(f"{case.needs} is not installed")
        world.back_up()
    is_ready = False
    for role in sorted(ANYONE, key=lambda role: role in case.may):
        if not is_ready:
            world.have_job(case.job)
            perform(world, case.before)
        caller = world.in_session(role) if operation == "log_out" else getattr(world, role)
        answer = caller.example(operation, **case.given(world, role))
        if role not in case.may:
            expected = [401 if role == "nobody" else case.refusal]
        else:
            expected = [case.outcome] if case.outcome else world.operations[operation].successes
        assert answer.status in expected, f"{role}: {answer.status} {answer.body}"
        if case.refusal == EMPTY_LIST and role != "nobody":
            assert bool(answer.json()["items"]) == (role in case.may)
        is_ready = case.keeps_job or role not in case.may
        if not is_ready:
            perform(world, case.after)
    world.have_job(None)
