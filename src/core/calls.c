#include "core/calls.h"

#include "core/access/caller_roles.h"
#include "core/access/passes.h"
#include "core/access/permission.h"
#include "core/access/trust.h"
#include "core/accounts/account_changes.h"
#include "core/accounts/account_list.h"
#include "core/accounts/condos.h"
#include "core/accounts/entitlement.h"
#include "core/audit/audit.h"
#include "core/audit/audit_calls.h"
#include "core/audit/notices.h"
#include "core/fleet/advisories.h"
#include "core/fleet/asset_edits.h"
#include "core/fleet/assets.h"
#include "core/fleet/drift.h"
#include "core/fleet/reboots.h"
#include "core/fleet/repairs.h"
#include "core/fleet/retirement.h"
#include "core/jobs/actions.h"
#include "core/jobs/crontabs.h"
#include "core/jobs/imports.h"
#include "core/jobs/jobs.h"
#include "core/jobs/lookup.h"
#include "core/jobs/submit.h"
#include "core/jobs/waiters.h"
#include "core/listing/cluster_list.h"
#include "core/nodes/berths.h"
#include "core/nodes/examination.h"
#include "core/nodes/nodes.h"
#include "core/reservations/reservation_edits.h"
#include "core/reservations/reservations.h"
#include "core/steps/step_calls.h"
#include "core/storage/filesystem_calls.h"
#include "core/storage/mounts.h"
#include "core/storage/quotas.h"
#include "core/storage/scheduled_runs.h"
#include "core/why/explain.h"
#include "model/wire.h"

enum {
    MOST_RECEIPT_BYTES = 16384,
};

static enum err_code answer_ping(const struct asking *asking, UNUSED struct err *err)
{
    const struct core *core = asking->core;
    Health *health = wire_new(asking->arena, &health__descriptor);
    health->cluster = (char *)core->site->cluster;
    health->dialect = core->site->dialect;
    health->version = DROVER_VERSION;
    health->nodes = (uint32_t)core->site->node_count;
    health->active_jobs = (uint32_t)core->active.count;
    health->alarm = arena_strdup(asking->arena, core->alarm.message);
    for (size_t n = 0; n < core->site->node_count; n++)
        health->silent_nodes += !core->nodes[n].agent && berths_expect_agent(core, &core->nodes[n]);
    health->unchecked_mounts = mounts_count_unchecked(core);
    asking->reply->health = health;
    return ERR_NONE;
}

static enum err_code answer_submit(const struct asking *asking, struct err *err)
{
    asking->reply->submitted = wire_new(asking->arena, &submitted__descriptor);
    return submit_job(asking->core, asking->caller, asking->call->submit, asking->arena,
                      asking->reply->submitted, err);
}

static enum err_code answer_list_cluster(const struct asking *asking, UNUSED struct err *err)
{
    asking->reply->cluster =
        cluster_list_make(asking->core, asking->call->list_cluster, asking->arena);
    return ERR_NONE;
}

static enum err_code answer_act_on_jobs(const struct asking *asking, struct err *err)
{
    asking->reply->acted = wire_new(asking->arena, &acted__descriptor);
    return actions_apply(asking->core, asking->caller, asking->call->act_on_jobs, asking->arena,
                         asking->reply->acted, err);
}

static enum err_code answer_act_on_nodes(const struct asking *asking, struct err *err)
{
    const ActOnNodes *act = asking->call->act_on_nodes;
    if (act->action != NODE_ACTION__DRAIN ||
        !condos_let_drain(asking->core, asking->caller, act->nodes))
        TRY(permission_check_node_action(asking->caller, act, err));
    return nodes_act(asking->core, asking->caller, asking->call->act_on_nodes, err);
}

static enum err_code answer_change_reservation(const struct asking *asking, struct err *err)
{
    asking->reply->reservation = wire_new(asking->arena, &reservation__descriptor);
    return reservation_change(asking->core, asking->caller, asking->call->change_reservation,
                              asking->arena, &asking->reply->reservation->name, err);
}

static enum err_code answer_change_reboots(const struct asking *asking, struct err *err)
{
    asking->reply->acted = wire_new(asking->arena, &acted__descriptor);
    return reboots_change(asking->core, asking->caller, asking->call->change_reboots, asking->arena,
                          asking->reply->acted, err);
}

static enum err_code answer_change_advisory(const struct asking *asking, struct err *err)
{
    return advisories_change(asking->core, asking->call, asking->arena, &asking->reply->advisories,
                             err);
}

static enum err_code answer_list_advisories(const struct asking *asking, UNUSED struct err *err)
{
    asking->reply->advisories = advisories_list(asking->core, asking->arena);
    return ERR_NONE;
}

static enum err_code answer_list_drift(const struct asking *asking, struct err *err)
{
    return drift_list(asking->core, asking->call->list_drift, asking->arena, &asking->reply->drift,
                      err);
}

static enum err_code answer_examine(const struct asking *asking, UNUSED struct err *err)
{
    asking->reply->examination =
        examination_answer(asking->core, asking->caller, asking->call->examine, asking->arena);
    return ERR_NONE;
}

static enum err_code answer_wait(const struct asking *asking, struct err *err)
{
    return waiters_add(asking->core, asking->caller->peer, asking->call->wait_for_jobs, err);
}

static enum err_code answer_read_script(const struct asking *asking, struct err *err)
{
    if (!asking->call->read_script->job)
        return err_set(err, ERR_INVALID, "no job was named");
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    AUTO_INDEXSET struct indexset tasks = {0};
    TRY(lookup_jobs(asking->core, asking->call->read_script->job, jobs, &tasks, err));
    struct job *job = jobs->pdata[0];
    TRY(permission_check(asking->caller, OPERATION_READ_SCRIPT, &job->record, err));
    if (job->record.request->interactive)
        return err_set(err, ERR_INVALID, "an interactive job has no script");
    if (job->record.request->errand)
        return err_set(err, ERR_INVALID, "Drover's own jobs have no script");
    const Payload *hashes = job_record(job, asking->arena)->payload_hashes;
    asking->reply->script = wire_new(asking->arena, &payload__descriptor);
    if (asking->call->read_script->environment)
        asking->reply->script->environment = hashes->environment;
    else
        asking->reply->script->script = hashes->script;
    return ERR_NONE;
}

static enum err_code answer_explain(const struct asking *asking, struct err *err)
{
    return explain_job(asking->core, asking->caller, asking->call->explain_job->job, asking->arena,
                       &asking->reply->explanation, err);
}

static enum err_code answer_add_token(const struct asking *asking, struct err *err)
{
    asking->reply->invitation = wire_new(asking->arena, &invitation__descriptor);
    return trust_add_token(asking->core, asking->caller, asking->call->add_token, err);
}

static enum err_code answer_revoke_node(const struct asking *asking, struct err *err)
{
    return trust_revoke(asking->core, asking->caller, asking->call->revoke_node->node, err);
}

static enum err_code answer_statistics(const struct asking *asking, struct err *err)
{
    bool reset = asking->call->read_statistics->reset;
    if (reset)
        TRY(permission_check(asking->caller, OPERATION_RESET_STATISTICS, NULL, err));
    asking->reply->statistics = statistics_read(asking->core, reset, asking->arena);
    return ERR_NONE;
}

static enum err_code answer_on_steps(const struct asking *asking, struct err *err)
{
    return step_calls_answer(asking->core, asking->caller, asking->call, err);
}

static enum err_code answer_list_inventory(const struct asking *asking, struct err *err)
{
    asking->reply->inventory = wire_new(asking->arena, &inventory__descriptor);
    return assets_list(asking->core, asking->call->list_inventory, asking->arena,
                       asking->reply->inventory, err);
}

static enum err_code answer_change_inventory(const struct asking *asking, struct err *err)
{
    asking->reply->inventory_changed = wire_new(asking->arena, &inventory_changed__descriptor);
    return asset_edits_apply(asking->core, asking->call->change_inventory, asking->arena,
                             asking->reply->inventory_changed, err);
}

static enum err_code answer_list_repairs(const struct asking *asking, struct err *err)
{
    asking->reply->repairs = wire_new(asking->arena, &repair_list__descriptor);
    return repairs_list(asking->core, asking->call->list_repairs, asking->arena,
                        asking->reply->repairs, err);
}

static enum err_code answer_change_repair(const struct asking *asking, struct err *err)
{
    asking->reply->repairs = wire_new(asking->arena, &repair_list__descriptor);
    return repairs_change(asking->core, asking->caller, asking->call->change_repair, asking->arena,
                          asking->reply->repairs, err);
}

static enum err_code answer_send_notices(const struct asking *asking, struct err *err)
{
    return notices_send_all(asking->core, asking->call->send_notices, err);
}

static enum err_code answer_announce_deed(const struct asking *asking, struct err *err)
{
    return audit_outside_deed(asking->core, asking->call->announce_deed, err);
}

static enum err_code answer_set_crontab(const struct asking *asking, struct err *err)
{
    return crontabs_replace(asking->core, asking->caller, asking->call->set_crontab, err);
}

static enum err_code answer_read_crontab(const struct asking *asking, UNUSED struct err *err)
{
    asking->reply->crontab = crontabs_read(asking->core, asking->caller, asking->arena);
    return ERR_NONE;
}

static enum err_code answer_describe(const struct asking *asking, UNUSED struct err *err)
{
    struct description_dates dates = retirement_dates(asking->core, asking->arena);
    asking->reply->description = description_make(asking->core->site, dates, asking->arena);
    return ERR_NONE;
}

static enum err_code answer_list_pools(const struct asking *asking, UNUSED struct err *err)
{
    asking->reply->pool_list = allocations_list(asking->core, asking->arena);
    return ERR_NONE;
}

static enum err_code answer_close_pools(const struct asking *asking, UNUSED struct err *err)
{
    allocations_close(asking->core);
    return ERR_NONE;
}

static enum err_code answer_caller_roles(const struct asking *asking, UNUSED struct err *err)
{
    asking->reply->caller_roles = caller_roles_of(asking->core, asking->caller, asking->arena);
    return ERR_NONE;
}

static enum err_code answer_list_condos(const struct asking *asking, UNUSED struct err *err)
{
    asking->reply->condo_list = condos_describe(asking->core, asking->arena);
    return ERR_NONE;
}

static enum err_code answer_change_members(const struct asking *asking, struct err *err)
{
    return condos_change_members(asking->core, asking->caller, asking->call->change_condo_members,
                                 err);
}

static enum err_code answer_list_accounts(const struct asking *asking, UNUSED struct err *err)
{
    asking->reply->account_list =
        account_list(asking->core, asking->call->list_accounts, asking->arena);
    return ERR_NONE;
}

static enum err_code answer_list_filesystems(const struct asking *asking, UNUSED struct err *err)
{
    asking->reply->filesystem_list = filesystems_list(asking->core, asking->caller, asking->arena);
    return ERR_NONE;
}

static enum err_code answer_list_scheduled_runs(const struct asking *asking, UNUSED struct err *err)
{
    asking->reply->scheduled_runs =
        scheduled_runs_list(asking->core, asking->caller, asking->arena);
    return ERR_NONE;
}

static enum err_code answer_list_paths(const struct asking *asking, struct err *err)
{
    return filesystems_list_paths(asking->core, asking->call->list_paths_in_use, asking->arena,
                                  &asking->reply->paths_in_use, err);
}

static enum err_code answer_record_space(const struct asking *asking, struct err *err)
{
    return quotas_record(asking->core, asking->call->record_space, err);
}

static enum err_code answer_list_space(const struct asking *asking, struct err *err)
{
    return quotas_list(asking->core, asking->caller, asking->call->list_space, asking->arena,
                       &asking->reply->space_list, err);
}

static enum err_code answer_change_accounts(const struct asking *asking, struct err *err)
{
    asking->reply->acted = wire_new(asking->arena, &acted__descriptor);
    return account_changes_apply(asking->core, asking->caller, asking->call->change_accounts, err);
}

static enum err_code answer_import_history(const struct asking *asking, struct err *err)
{
    return imports_apply(asking->core, asking->call->import_history, asking->recalled,
                         asking->arena, &asking->reply->history_imported, err);
}

static enum err_code answer_on_passes(const struct asking *asking, struct err *err)
{
    asking->reply->passes = wire_new(asking->arena, &pass_list__descriptor);
    return passes_answer(asking->core, asking->caller, asking->call, asking->arena,
                         asking->reply->passes, err);
}

static enum err_code answer_keep_receipt(const struct asking *asking, struct err *err)
{
    if (asking->call->keep_receipt->body.len > MOST_RECEIPT_BYTES)
        return err_set(err, ERR_TOO_BIG, "a receipt may have at most %d bytes", MOST_RECEIPT_BYTES);
    asking->reply->receipt = asking->call->keep_receipt;
    return ERR_NONE;
}

static enum err_code answer_entitlements(const struct asking *asking, UNUSED struct err *err)
{
    struct applicant applicant = {asking->caller->identity, asking->caller->roster};
    asking->reply->entitlements = entitlement_list(asking->core, &applicant, asking->arena);
    return ERR_NONE;
}

/* A call on jobs is checked again for each job, and one on nodes for what it does to them. */
static const struct call_kind kinds[] = {
    [CALL__BODY_PING] = {OPERATION_LOOK, answer_ping},
    [CALL__BODY_SUBMIT] = {OPERATION_SUBMIT, answer_submit, .audit = audit_only_notes,
                           .needs_names = true},
    [CALL__BODY_LIST_JOBS] = {OPERATION_LOOK},
    [CALL__BODY_LIST_HISTORY] = {OPERATION_LOOK},
    [CALL__BODY_FOLLOW] = {OPERATION_LOOK},
    [CALL__BODY_READ_TRENDS] = {OPERATION_LOOK},
    [CALL__BODY_LIST_CLUSTER] = {OPERATION_LOOK, answer_list_cluster},
    [CALL__BODY_ACT_ON_JOBS] = {OPERATION_LOOK, answer_act_on_jobs, .audit = audit_only_notes},
    [CALL__BODY_ACT_ON_NODES] = {OPERATION_LOOK, answer_act_on_nodes, .audit = audit_nodes},
    [CALL__BODY_WAIT_FOR_JOBS] = {OPERATION_LOOK, answer_wait, .through_sink = true},
    [CALL__BODY_READ_SCRIPT] = {OPERATION_LOOK, answer_read_script},
    [CALL__BODY_EXPLAIN_JOB] = {OPERATION_LOOK, answer_explain},
    [CALL__BODY_ADD_TOKEN] = {OPERATION_CHANGE_TRUST, answer_add_token, .audit = audit_token},
    [CALL__BODY_REVOKE_NODE] = {OPERATION_CHANGE_TRUST, answer_revoke_node,
                                .audit = audit_revocation},
    [CALL__BODY_CREATE_STEP] = {OPERATION_LOOK, answer_on_steps, .sees_to_retries = true,
                                .through_sink = true, .audit = audit_only_notes},
    [CALL__BODY_JOIN_STEP] = {OPERATION_LOOK, answer_on_steps, .through_sink = true},
    [CALL__BODY_ATTEND] = {OPERATION_LOOK, answer_on_steps, .through_sink = true},
    [CALL__BODY_FINISH] = {OPERATION_LOOK, answer_on_steps, .sees_to_retries = true,
                           .audit = audit_only_notes},
    [CALL__BODY_CHANGE_RESERVATION] = {OPERATION_RESERVE, answer_change_reservation,
                                       .audit = audit_reservation},
    [CALL__BODY_CHANGE_REBOOTS] = {OPERATION_REBOOT_NODE, answer_change_reboots,
                                   .audit = audit_reboots},
    [CALL__BODY_CHANGE_ADVISORY] = {OPERATION_CHANGE_ADVISORY, answer_change_advisory,
                                    .audit = audit_advisory},
    [CALL__BODY_LIST_ADVISORIES] = {OPERATION_READ_ADVISORIES, answer_list_advisories},
    [CALL__BODY_LIST_DRIFT] = {OPERATION_LOOK, answer_list_drift},
    [CALL__BODY_EXAMINE] = {OPERATION_LOOK, answer_examine},
    [CALL__BODY_READ_STATISTICS] = {OPERATION_LOOK, answer_statistics, .audit = audit_statistics},
    [CALL__BODY_LIST_INVENTORY] = {OPERATION_LOOK, answer_list_inventory},
    [CALL__BODY_CHANGE_INVENTORY] = {OPERATION_KEEP_INVENTORY, answer_change_inventory,
                                     .audit = audit_only_notes},
    [CALL__BODY_LIST_REPAIRS] = {OPERATION_LOOK, answer_list_repairs},
    [CALL__BODY_CHANGE_REPAIR] = {OPERATION_KEEP_INVENTORY, answer_change_repair},
    [CALL__BODY_READ_NOTICES] = {OPERATION_LOOK, .needs_names = true},
    [CALL__BODY_READ_AUDIT] = {OPERATION_READ_AUDIT},
    [CALL__BODY_SEND_NOTICES] = {OPERATION_SEND_NOTICES, answer_send_notices,
                                 .audit = audit_notices},
    [CALL__BODY_ANNOUNCE_DEED] = {OPERATION_ANNOUNCE_DEED, answer_announce_deed},
    [CALL__BODY_LIST_FILESYSTEMS] = {OPERATION_LOOK, answer_list_filesystems},
    [CALL__BODY_LIST_PATHS_IN_USE] = {OPERATION_MANAGE_STORAGE, answer_list_paths},
    [CALL__BODY_RECORD_SPACE] = {OPERATION_MANAGE_STORAGE, answer_record_space,
                                 .audit = audit_only_notes},
    [CALL__BODY_LIST_SPACE] = {OPERATION_LOOK, answer_list_space},
    [CALL__BODY_LIST_POOLS] = {OPERATION_LOOK, answer_list_pools},
    [CALL__BODY_DESCRIBE] = {OPERATION_LOOK, answer_describe},
    [CALL__BODY_CLOSE_POOLS] = {OPERATION_RELOAD_SITE, answer_close_pools},
    [CALL__BODY_READ_CALLER_ROLES] = {OPERATION_LOOK, answer_caller_roles, .needs_names = true},
    [CALL__BODY_READ_SITE] = {OPERATION_LOOK},
    [CALL__BODY_CERTIFY_PORTAL] = {OPERATION_CHANGE_TRUST},
    [CALL__BODY_LIST_CONDOS] = {OPERATION_LOOK, answer_list_condos},
    [CALL__BODY_CHANGE_CONDO_MEMBERS] = {OPERATION_LOOK, answer_change_members,
                                         .needs_names = true},
    [CALL__BODY_LIST_SCHEDULED_RUNS] = {OPERATION_LOOK, answer_list_scheduled_runs},
    [CALL__BODY_LIST_ACCOUNTS] = {OPERATION_LOOK, answer_list_accounts},
    [CALL__BODY_SET_CRONTAB] = {OPERATION_SUBMIT, answer_set_crontab, .audit = audit_only_notes},
    [CALL__BODY_READ_CRONTAB] = {OPERATION_SUBMIT, answer_read_crontab},
    [CALL__BODY_CHANGE_ACCOUNTS] = {OPERATION_LOOK, answer_change_accounts, .audit = audit_accounts,
                                    .needs_names = true},
    [CALL__BODY_IMPORT_HISTORY] = {OPERATION_IMPORT_HISTORY, answer_import_history,
                                   .audit = audit_only_notes},
    [CALL__BODY_ADD_PASS] = {OPERATION_HOLD_PASSES, answer_on_passes, .needs_names = true},
    [CALL__BODY_LIST_PASSES] = {OPERATION_HOLD_PASSES, answer_on_passes},
    [CALL__BODY_REVOKE_PASSES] = {OPERATION_HOLD_PASSES, answer_on_passes,
                                  .audit = audit_only_notes},
    [CALL__BODY_CHECK_PASS] = {OPERATION_HOLD_PASSES, answer_on_passes},
    [CALL__BODY_READ_DOOR] = {OPERATION_HOLD_PASSES, answer_on_passes},
    [CALL__BODY_WATCH_PASSES] = {OPERATION_HOLD_PASSES, answer_on_passes, .through_sink = true},
    [CALL__BODY_KEEP_RECEIPT] = {OPERATION_SUBMIT, answer_keep_receipt, .audit = audit_only_notes},
    [CALL__BODY_LIST_ENTITLEMENTS] = {OPERATION_SUBMIT, answer_entitlements, .needs_names = true},
    [CALL__BODY_RELOAD] = {OPERATION_RELOAD_SITE},
    [CALL__BODY_HELLO] = {OPERATION_SPEAK_FOR_NODE},
};

const struct call_kind *call_kind_of(const Call *call)
{
    return &kinds[call->body_case < COUNT_OF(kinds) ? call->body_case : 0];
}
