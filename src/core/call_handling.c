/* call_handling.c - what every call goes through: it is vetted, answered once, and audited. */
#include <string.h>

#include "core/access/passes.h"
#include "core/answers.h"
#include "core/audit/audit.h"
#include "core/calls.h"
#include "core/jobs/arrays.h"
#include "core/jobs/jobs.h"
#include "core/jobs/screening.h"
#include "core/jobs/waiters.h"
#include "core/jobs/watch.h"
#include "core/steps/step_queue.h"
#include "core/steps/ties.h"
#include "core/storage/run_rights.h"
#include "core/why/outlook.h"
#include "model/call_traits.h"
#include "model/limits.h"
#include "model/past.h"
#include "model/wire.h"

enum {
    LONGEST_KEY = 64
};

static void need_if_forgotten(const struct core *core, uint64_t id, struct arena *arena,
                              JobFilter *history)
{
    if (id == 0 || id >= core->next_job_id || job_find(core, id))
        return;
    JobRef *ref = wire_new(arena, &job_ref__descriptor);
    ref->id = id;
    ARENA_PUSH(arena, history->jobs, history->n_jobs, ref);
}

static void need_targets(const struct core *core, const Dependencies *dependencies,
                         struct arena *arena, JobFilter *history)
{
    for (size_t i = 0; dependencies && i < dependencies->n_terms; i++)
        need_if_forgotten(core, dependencies->terms[i]->job_id, arena, history);
}

static void need_history(const struct core *core, const Call *call, struct arena *arena,
                         JobFilter *history)
{
    if (call->body_case == CALL__BODY_SUBMIT)
        need_targets(core, call->submit->dependencies, arena, history);
    /* Only an update, which passes over ended jobs: a recalled one must never be requeued. */
    if (call->body_case == CALL__BODY_ACT_ON_JOBS &&
        call->act_on_jobs->action == JOB_ACTION__UPDATE)
        for (size_t i = 0; i < call->act_on_jobs->n_edits; i++)
            need_targets(core, call->act_on_jobs->edits[i]->dependencies, arena, history);
    if (call->body_case == CALL__BODY_IMPORT_HISTORY)
        for (size_t i = 0; i < LESSER(call->import_history->n_jobs, PAST_MOST_JOBS); i++)
            need_if_forgotten(core, call->import_history->jobs[i]->id, arena, history);
    if (call->body_case == CALL__BODY_WAIT_FOR_JOBS)
        for (size_t i = 0; i < call->wait_for_jobs->n_jobs; i++)
            need_if_forgotten(core, call->wait_for_jobs->jobs[i]->id, arena, history);
}

/* So that users' everyday calls wait for no directory. */
static bool is_likely_audited(const struct call_kind *kind, const struct caller *caller,
                              const Call *call)
{
    if (!kind->answer)
        return call->body_case == CALL__BODY_RELOAD;
    if (call->body_case == CALL__BODY_REVOKE_PASSES)
        return true;
    if (kind->audit == audit_only_notes)
        return permission_allows(caller, OPERATION_READ_AUDIT, NULL);
    return call_is_durable(call) || kind->audit;
}

bool core_call_is_administrative(const Call *call)
{
    const struct call_kind *kind = call_kind_of(call);
    if (!kind->answer)
        return call->body_case == CALL__BODY_RELOAD || call->body_case == CALL__BODY_CERTIFY_PORTAL;
    if (kind->operation == OPERATION_LOOK)
        return kind->audit != audit_only_notes && (call_is_durable(call) || kind->audit);
    return call_is_durable(call) && kind->operation != OPERATION_SUBMIT &&
           kind->operation != OPERATION_HOLD_PASSES;
}

enum err_code core_vet_call(const struct core *core, const struct caller *caller, const Call *call,
                            struct arena *arena, struct call_needs *needs, struct err *err)
{
    const struct call_kind *kind = call_kind_of(call);
    if (!run_rights_allow_call(core, caller, call))
        TRY(permission_check(caller, kind->operation, NULL, err));
    if (call->body_case == CALL__BODY_HELLO)
        TRY(permission_check_hello(caller, call->hello, err));
    if (call->key.len > LONGEST_KEY || call->fingerprint.len > LONGEST_KEY)
        return err_set(err, ERR_TOO_BIG, "a request's key may have at most %d bytes", LONGEST_KEY);
    if (strlen(call->reason) > LIMIT_REASON_BYTES || strlen(call->sudo_user) > LIMIT_NAME_BYTES)
        return err_set(err, ERR_TOO_BIG, "a reason may have at most %d bytes", LIMIT_REASON_BYTES);
    *needs = (struct call_needs){kind->needs_names, is_likely_audited(kind, caller, call),
                                 call_is_durable(call), JOB_FILTER__INIT};
    need_history(core, call, arena, &needs->history);
    return ERR_NONE;
}

bool core_needs_recalled(const Job *record)
{
    return array_keeps(record);
}

/* Forgotten jobs are put back for the length of one call, which then needs no case for them. */
static void lend_recalled(struct core *core, const JobList *recalled, GArray *lent)
{
    for (size_t i = 0; recalled && i < recalled->n_jobs; i++) {
        Job record = *recalled->jobs[i];
        Payload nothing = PAYLOAD__INIT;
        record.payload_hashes = &nothing;
        Billing billing = record.billing ? *record.billing : (Billing)BILLING__INIT;
        billing.settled = true;
        record.billing = &billing;
        struct err err;
        AUTO_BUF struct buf packed = {0};
        wire_pack(&packed, &record);
        if (!job_find(core, record.id) &&
            !core_load_job(core, (struct bytes){packed.data, packed.len}, &err))
            g_array_append_val(lent, record.id);
    }
}

static bool changed_something(const Call *call, const Reply *reply)
{
    if (call->body_case == CALL__BODY_SUBMIT)
        return !call->submit->test_only;
    if (call->body_case == CALL__BODY_KEEP_RECEIPT)
        return call->keep_receipt->body.len > 0;
    if (call->body_case == CALL__BODY_CHANGE_INVENTORY)
        return !call->change_inventory->dry_run;
    return call->body_case != CALL__BODY_ACT_ON_JOBS || reply->acted->job_count > 0;
}

Reply *core_refusal(struct arena *arena, const struct err *err)
{
    Reply *reply = wire_new(arena, &reply__descriptor);
    reply->body_case = REPLY__BODY_FAILURE;
    reply->failure = wire_new(arena, &failure__descriptor);
    reply->failure->code = err->code;
    reply->failure->message = arena_strdup(arena, err->message);
    return reply;
}

static void audit(const struct call_kind *kind, const struct asking *asking)
{
    if (kind->audit)
        kind->audit(asking->core, asking->caller, asking->call, asking->reply);
    else if (call_is_durable(asking->call) && !audit_has_notes(asking->core))
        audit_note_call(asking->core, asking->call);
    audit_record(asking->core, asking->caller, asking->call);
}

static bool is_remembered(const Call *call)
{
    return call_is_durable(call) && !call_kind_of(call)->sees_to_retries;
}

bool core_has_answered(const struct core *core, const struct caller *caller, const Call *call)
{
    AUTO_ARENA struct arena arena = {0};
    return is_remembered(call) && answers_find(core->answers, caller->identity->uid, call, &arena);
}

static Reply *answer_once(struct core *core, const struct caller *caller, const Call *call,
                          const JobList *recalled, struct arena *arena)
{
    const struct call_kind *kind = call_kind_of(call);
    uint32_t uid = caller->identity->uid;
    bool remembered = is_remembered(call);
    Reply *reply = remembered ? answers_find(core->answers, uid, call, arena) : NULL;
    if (reply)
        return reply;

    g_autoptr(GArray) lent = g_array_new(false, false, sizeof(uint64_t));
    if (call->body_case != CALL__BODY_IMPORT_HISTORY)
        lend_recalled(core, recalled, lent);
    reply = wire_new(arena, &reply__descriptor);
    reply->body_case = call_reply_kind(call);
    struct err err;
    const struct asking asking = {core, caller, call, arena, reply, recalled};
    enum err_code code = kind->answer
                             ? kind->answer(&asking, &err)
                             : err_set(&err, ERR_INVALID, "only the controller answers this call");
    if (code)
        audit_discard(core);
    else
        audit(kind, &asking);
    watches_settle(core->watches, core);
    for (guint i = 0; i < lent->len; i++)
        job_remove(core, job_find(core, g_array_index(lent, uint64_t, i)));

    /* The site's refusal is final too, or a copy of the call that is still about could succeed. */
    if (code)
        reply = core_refusal(arena, &err);
    bool refused =
        screenings_have_refusal(caller->screenings) && !screenings_are_awaited(caller->screenings);
    if (remembered && (refused || (!code && changed_something(call, reply))))
        answers_keep(core->answers, uid, call, reply, core->now_ms, &core->changes);
    return kind->through_sink && !code ? NULL : reply;
}

Reply *core_answer(struct core *core, const struct caller *caller, const Call *call,
                   const JobList *recalled, struct arena *arena)
{
    if (caller->outlook)
        return answer_once(core, caller, call, recalled, arena);
    struct caller patient = *caller;
    patient.outlook = outlook_new();
    Reply *reply = answer_once(core, &patient, call, recalled, arena);
    while (outlook_is_due(patient.outlook)) {
        outlook_run(patient.outlook);
        reply = answer_once(core, &patient, call, recalled, arena);
    }
    outlook_free(patient.outlook);
    return reply;
}

void core_waiter_left(struct core *core, peer_id waiter, bool hung_up)
{
    waiters_remove(core, waiter);
    passes_forget_watcher(core->passes, waiter);
    step_queue_remove(core, waiter);
    ties_leave(core, waiter, hung_up);
}
