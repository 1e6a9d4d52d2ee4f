#include "core/audit/audit_calls.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "core/access/permission.h"
#include "core/audit/audit.h"
#include "core/reservations/reservations.h"

void audit_only_notes(UNUSED struct core *core, UNUSED const struct caller *caller,
                      UNUSED const Call *call, UNUSED const Reply *reply)
{
}

void audit_nodes(struct core *core, UNUSED const struct caller *caller, const Call *call,
                 UNUSED const Reply *reply)
{
    static const char *const actions[] = {
        [NODE_ACTION__DRAIN] = "node drain",       [NODE_ACTION__UNDRAIN] = "node undrain",
        [NODE_ACTION__SET_DOWN] = "node down",     [NODE_ACTION__RETURN_TO_SERVICE] = "node resume",
        [NODE_ACTION__SET_REASON] = "node update",
    };
    const ActOnNodes *act = call->act_on_nodes;
    if (act->action >= COUNT_OF(actions)) {
        audit_note_call(core, call);
        return;
    }
    AUTO_BUF struct buf detail = {0};
    if (*call->reason && *act->reason)
        buf_printf(&detail, "reason=\"%s\"", act->reason);
    audit_note(core, actions[act->action], act->nodes, buf_text(&detail));
}

void audit_reservation(struct core *core, UNUSED const struct caller *caller, const Call *call,
                       const Reply *reply)
{
    const ChangeReservation *change = call->change_reservation;
    const char *name = *change->name ? change->name : reply->reservation->name;
    const struct window *window = reservations_find(core, name);
    AUTO_BUF struct buf detail = {0};
    if (window) {
        Reservation outcome = *window->record;
        outcome.name = "";
        outcome.wall_s = outcome.set_ms = outcome.flags = 0;
        audit_spell_out(&detail, &outcome);
    }
    for (uint32_t bit = 1; window && bit; bit <<= 1) {
        if (!(window->record->flags & bit))
            continue;
        g_autofree char *flag = audit_word_for(&reservation_flag__descriptor, (int)bit);
        buf_printf(&detail, " flag=%s", flag);
    }
    g_autofree char *verb = audit_word_for(&change_reservation__verb__descriptor, change->verb);
    AUTO_FREE char *action = xasprintf("reservation %s", verb);
    audit_note(core, action, name, buf_text(&detail));
}

static void note_account_change(struct core *core, const AccountChange *change)
{
    static const char *const verbs[] = {[ACCOUNT_VERB__ADD_RECORD] = "add",
                                        [ACCOUNT_VERB__MODIFY_RECORD] = "modify",
                                        [ACCOUNT_VERB__REMOVE_RECORD] = "delete"};
    const struct {
        const char *noun;
        const void *record;
        const char *name;
    } kinds[] = {
        {"account", change->account, change->account ? change->account->name : ""},
        {"member", change->member, change->member ? change->member->name : ""},
        {"user", change->user, change->user ? change->user->name : ""},
        {"qos", change->qos, change->qos ? change->qos->name : ""},
    };
    for (size_t i = 0; i < COUNT_OF(kinds) && change->verb < COUNT_OF(verbs); i++) {
        if (!kinds[i].record)
            continue;
        AUTO_BUF struct buf detail = {0};
        for (size_t f = 0; f < change->n_fields; f++) {
            g_autofree char *field = audit_word_for(&account_field__descriptor, change->fields[f]);
            buf_printf(&detail, "%s%s", field, f + 1 < change->n_fields ? "," : ":");
        }
        audit_spell_out(&detail, kinds[i].record);
        AUTO_FREE char *action = xasprintf("%s %s", kinds[i].noun, verbs[change->verb]);
        audit_note(core, action, kinds[i].name, buf_text(&detail));
    }
}

void audit_accounts(struct core *core, const struct caller *caller, const Call *call,
                    UNUSED const Reply *reply)
{
    bool is_staff = permission_allows(caller, OPERATION_CHANGE_ALLOCATION, NULL);
    for (size_t i = 0; i < call->change_accounts->n_changes; i++) {
        const AccountChange *change = call->change_accounts->changes[i];
        bool is_own_default = !is_staff && change->user &&
                              g_str_equal(change->user->name, caller->identity->user_name);
        if (!is_own_default)
            note_account_change(core, change);
    }
}

void audit_token(struct core *core, UNUSED const struct caller *caller, const Call *call,
                 UNUSED const Reply *reply)
{
    AUTO_FREE char *detail = xasprintf("valid_s=%" PRId64, call->add_token->valid_s);
    audit_note(core, "node token", call->add_token->node, detail);
}

void audit_revocation(struct core *core, UNUSED const struct caller *caller, const Call *call,
                      UNUSED const Reply *reply)
{
    audit_note(core, "node revoke", call->revoke_node->node, "");
}

void audit_statistics(struct core *core, UNUSED const struct caller *caller, const Call *call,
                      UNUSED const Reply *reply)
{
    if (call->read_statistics->reset)
        audit_note(core, "statistics reset", "", "");
}

void audit_notices(struct core *core, UNUSED const struct caller *caller, const Call *call,
                   UNUSED const Reply *reply)
{
    size_t count = call->send_notices->n_notices;
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *number = xasprintf("%" PRIu64, core->archive.notices - count + i + 1);
        AUTO_FREE char *detail = xasprintf("topic=%s", call->send_notices->notices[i]->topic);
        audit_note(core, "notice send", number, detail);
    }
}

void audit_advisory(struct core *core, UNUSED const struct caller *caller, const Call *call,
                    UNUSED const Reply *reply)
{
    Advisory asked = *call->change_advisory->advisory;
    g_autofree char *verb =
        audit_word_for(&change_advisory__verb__descriptor, call->change_advisory->verb);
    AUTO_FREE char *action = xasprintf("advisory %s", verb);
    AUTO_BUF struct buf detail = {0};
    asked.name = "";
    audit_spell_out(&detail, &asked);
    audit_note(core, action, call->change_advisory->advisory->name, buf_text(&detail));
}

void audit_reboots(struct core *core, UNUSED const struct caller *caller, const Call *call,
                   UNUSED const Reply *reply)
{
    const ChangeReboots *change = call->change_reboots;
    AUTO_BUF struct buf detail = {0};
    if (change->reboot)
        audit_spell_out(&detail, change->reboot);
    audit_note(core, change->reboot ? "node reboot" : "node cancel_reboot", change->nodes,
               buf_text(&detail));
}

enum err_code audit_outside_deed(struct core *core, const OutsideDeed *deed, struct err *err)
{
    if (strlen(deed->target) > PATH_MAX)
        return err_set(err, ERR_TOO_BIG, "a target may have at most %d bytes", PATH_MAX);
    g_autofree char *action = audit_word_for(&outside_deed__kind__descriptor, deed->kind);
    audit_note(core, g_strdelimit(action, "_", ' '),
               deed->kind == OUTSIDE_DEED__KIND__CLUSTER_DOWN ? core->site->cluster : deed->target,
               deed->detail);
    return ERR_NONE;
}

static bool is_administrative(const struct deed *deed)
{
    JobAction action = deed->act->action;
    bool may_use_powers = action == JOB_ACTION__SUSPEND || action == JOB_ACTION__RESUME ||
                          action == JOB_ACTION__UPDATE;
    return deed->job->record.owner->uid != deed->caller->identity->uid ||
           (may_use_powers && permission_allows(deed->caller, OPERATION_SUSPEND_JOB, NULL));
}

char *audit_deed_target(const struct deed *deed)
{
    if (deed->only_screens || !is_administrative(deed))
        return NULL;
    const struct membership *member = deed->job->member;
    if (!member)
        return xasprintf("%" PRIu64, deed->job->record.id);
    AUTO_INDEXSET struct indexset reached = {0};
    deed_find_tasks(deed, &reached);
    AUTO_BUF struct buf tasks = {0};
    indexset_format(&tasks, &reached);
    return xasprintf(indexset_count(&reached) == 1 ? "%" PRIu64 "_%s" : "%" PRIu64 "_[%s]",
                     member->part.id, buf_text(&tasks));
}

static void add_edit(struct buf *out, const JobEdit *edit)
{
    g_autofree char *field = audit_word_for(&job_field__descriptor, edit->field);
    if (edit->dependencies || edit->n_gres > 0 || edit->n_licences > 0)
        audit_spell_out(out, edit);
    else if (*edit->text)
        buf_printf(out, " %s=\"%s\"", field, edit->text);
    else
        buf_printf(out, " %s=%" PRId64, field, edit->number);
}

void audit_deed(const struct deed *deed, const char *target)
{
    const ActOnJobs *act = deed->act;
    AUTO_BUF struct buf detail = {0};
    buf_printf(&detail, "owner=%s", deed->job->record.owner->user_name);
    if (deed->ref && deed->ref->has_step)
        buf_printf(&detail, " step=%" PRIu32, deed->ref->step);
    if (act->action == JOB_ACTION__SIGNAL && *act->note)
        buf_printf(&detail, " message=\"%s\"", act->note);
    else if (act->action == JOB_ACTION__SIGNAL)
        buf_printf(&detail, " signal=%" PRIu32, act->signal);
    for (size_t i = 0; i < act->n_edits; i++)
        add_edit(&detail, act->edits[i]);
    g_autofree char *verb = audit_word_for(&job_action__descriptor, act->action);
    AUTO_FREE char *action = xasprintf("job %s", verb);
    audit_note(deed->core, action, target, buf_text(&detail));
}
