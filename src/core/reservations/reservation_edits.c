#include "core/reservations/reservation_edits.h"

#include <inttypes.h>
#include <string.h>

#include "core/accounts/accounting.h"
#include "core/reservations/access_lists.h"
#include "core/reservations/clashes.h"
#include "core/reservations/reservations.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"
#include "sched/demand/constraint.h"

#define KEY(name) RESERVATION_EDIT__KEY__##name

enum {
    KEY_COUNT = KEY(EVICTS) + 1,
    SETTABLE_FLAGS = (2 * RESERVATION_FLAG__WEEKLY - 1) & ~RESERVATION_FLAG__SPEC_NODES,
};

/* The reservation as it would be. */
struct draft {
    struct core *core;
    struct arena *arena;
    const struct window *old;                /* NULL for a new one */
    struct window window;                    /* its record lives in the arena */
    const ReservationEdit *given[KEY_COUNT]; /* the last of each */
};

static void free_draft(struct draft *draft)
{
    free(draft->window.nodes);
    if (draft->window.zone)
        g_time_zone_unref(draft->window.zone);
}

static enum err_code edit_flags(Reservation *record, const ReservationEdit *edit, struct err *err)
{
    if (edit->number & ~(int64_t)SETTABLE_FLAGS)
        return err_set(err, ERR_UNSUPPORTED, "the controller does not know one of the flags");
    /* As in Slurm, naming some flags leaves the others as they are. */
    if (edit->sign < 0)
        record->flags &= ~(uint32_t)edit->number;
    else
        record->flags |= (uint32_t)edit->number;
    return ERR_NONE;
}

/* Without accounts, any label will do. One that has been deleted can still be taken off a list. */
static enum err_code check_accounts(struct core *core, const ReservationEdit *edit, struct err *err)
{
    if (edit->sign < 0 || !accounting_tree(core)->has_accounts)
        return ERR_NONE;
    for (size_t i = 0; i < edit->n_guests; i++)
        if (!registry_account(core->accounting->registry, edit->guests[i]->name))
            return err_set(err, ERR_BAD_ACCOUNT, "there is no account '%.100s'",
                           edit->guests[i]->name);
    return ERR_NONE;
}

/* Those that depend on others are only noted. */
static enum err_code apply_edit(struct draft *draft, const ReservationEdit *edit, struct err *err)
{
    Reservation *record = draft->window.record;
    if ((unsigned)edit->key >= KEY_COUNT)
        return err_set(err, ERR_UNSUPPORTED, "the controller does not know this key");
    if (edit->number < TIME_UNLIMITED || edit->number >= FOREVER_MS)
        return err_set(err, ERR_INVALID, "%" PRId64 " is out of range", edit->number);
    if (edit->key == KEY(ACCOUNTS))
        TRY(check_accounts(draft->core, edit, err));
    if (edit->key == KEY(PURPOSE))
        TRY(site_check_text(edit->text, err));
    draft->given[edit->key] = edit;
    if (edit->key == KEY(PARTITION))
        record->partition = edit->text;
    else if (edit->key == KEY(FEATURES))
        record->features = edit->text;
    else if (edit->key == KEY(PURPOSE))
        record->purpose = edit->text;
    else if (edit->key == KEY(EVICTS))
        record->evicts = edit->number != 0;
    else if (edit->key == KEY(FLAGS))
        return edit_flags(record, edit, err);
    else if (edit->key >= KEY(USERS))
        return access_lists_edit(record, edit, draft->arena, err);
    return ERR_NONE;
}

static enum err_code settle_zone(struct draft *draft, char *callers_zone, struct err *err)
{
    Reservation *record = draft->window.record;
    const struct core *core = draft->core;
    if (draft->given[KEY(TIME_ZONE)]) {
        record->time_zone = draft->given[KEY(TIME_ZONE)]->text;
    } else if (draft->old) {
        draft->window.zone = g_time_zone_ref(draft->old->zone);
        return ERR_NONE;
    } else if (core->site->time_zone) {
        record->time_zone = (char *)core->site->time_zone;
    } else {
        record->time_zone = callers_zone;
        if (!reservations_zone(core, callers_zone, &draft->window.zone, err))
            return ERR_NONE;
        if (calendar_period_s(record))
            return err_set(err, ERR_INVALID,
                           "it repeats, and the name of your time zone is not known: give "
                           "TimeZone=, or 'time_zone' in the site file");
        record->time_zone = "UTC";
    }
    return reservations_zone(core, record->time_zone, &draft->window.zone, err);
}

static enum err_code settle_start(struct draft *draft, struct err *err)
{
    Reservation *record = draft->window.record;
    GTimeZone *zone = draft->window.zone;
    const ReservationEdit *start = draft->given[KEY(START)];
    bool new_zone = draft->given[KEY(TIME_ZONE)];
    if (!start && !draft->old)
        return err_set(err, ERR_INVALID, "A start time must be given: add StartTime=");
    if (!start && new_zone)
        record->start_ms = zone_instant_ms(zone, record->wall_s);
    if (start) {
        /* What was typed is kept, in case it is a time that its first day skips. */
        bool typed = start->wall_s > 0 && start->wall_s < FOREVER_MS / 1000 &&
                     (new_zone || zone_instant_ms(zone, start->wall_s) == start->number);
        record->wall_s = typed ? start->wall_s : zone_wall_s(zone, start->number);
        record->start_ms =
            typed ? zone_instant_ms(zone, start->wall_s) : start->number / 1000 * 1000;
    }
    if (draft->old && record->start_ms != draft->old->record->start_ms &&
        window_is_open(draft->old, draft->core->now_ms))
        return err_set(err, ERR_INVALID, "Reservation already started: its start cannot be moved");
    return ERR_NONE;
}

static enum err_code settle_duration(struct draft *draft, struct err *err)
{
    Reservation *record = draft->window.record;
    const ReservationEdit *end = draft->given[KEY(END)];
    const ReservationEdit *duration = draft->given[KEY(DURATION)];
    struct span span = {record->start_ms};
    if (end && duration)
        return err_set(err, ERR_INVALID, "give EndTime or Duration, but not both");
    if (!end && !duration && !draft->old)
        return err_set(err, ERR_INVALID, "An end time or duration must be given");
    if (end && draft->old && !draft->given[KEY(START)])
        window_span_at(draft->old, draft->core->now_ms, &span);
    if (end)
        record->duration_s = GREATER(end->number - span.from_ms, 0) / 1000;
    else if (duration && !duration->sign)
        record->duration_s = duration->number;
    else if (duration && (record->duration_s < 1 || duration->number < 0))
        return err_set(err, ERR_INVALID, "only a finite Duration can be added to or taken from");
    else if (duration)
        record->duration_s =
            GREATER(record->duration_s + COMPARE(duration->sign, 0) * duration->number, 0);
    TRY(calendar_check(record, err));
    if (!window_span_at(&draft->window, draft->core->now_ms, &span))
        return err_set(err, ERR_INVALID, "Invalid time specified: it would have ended at %s",
                       zone_show(draft->window.zone, span.until_ms).text);
    return ERR_NONE;
}

/* The nodes that its partition and features allow. */
static enum err_code find_suitable(const struct draft *draft, struct bitmap *nodes, struct err *err)
{
    const struct site *site = draft->core->site;
    const Reservation *record = draft->window.record;
    const struct site_partition *partition = NULL;
    if (*record->partition)
        TRY(demand_find_partition(site, record->partition, &partition, err));
    for (size_t node = 0; node < site->node_count; node++)
        bitmap_set(nodes, node, !partition || bitmap_has(partition->nodes, node));
    struct constraint *constraint = NULL;
    TRY(constraint_new(site, record->features, &constraint, err));
    bool is_plain = !constraint || constraint->set_count + constraint->quota_count == 0;
    if (constraint && constraint->nodes)
        bitmap_keep(nodes, constraint->nodes);
    constraint_free(constraint);
    if (!is_plain)
        return err_set(err, ERR_UNSUPPORTED,
                       "the Features of a reservation cannot have brackets or counts");
    return ERR_NONE;
}

static enum err_code read_named_nodes(struct draft *draft, const ReservationEdit *edit,
                                      const struct bitmap *suitable, struct err *err)
{
    const struct site *site = draft->core->site;
    struct bitmap *nodes = draft->window.nodes;
    AUTO_FREE struct bitmap *named = bitmap_new(site->node_count);
    if (strcasecmp(edit->text, "ALL") == 0)
        bitmap_assign(named, suitable);
    else
        TRY(demand_find_nodes(site, edit->text, named, err));
    if (edit->sign < 0)
        bitmap_remove(nodes, named);
    else if (edit->sign > 0)
        bitmap_add(nodes, named);
    else
        bitmap_assign(nodes, named);
    return ERR_NONE;
}

/* How many are to be picked; 0 if it has all that are named. */
static size_t count_to_pick(const struct draft *draft, bool named)
{
    if (draft->given[KEY(NODE_COUNT)])
        return (size_t)GREATER(draft->given[KEY(NODE_COUNT)]->number, 1);
    if (named)
        return 0;
    if (!draft->old)
        return draft->given[KEY(CORE_COUNT)] ? 1 : 0;
    bool stay =
        window_has_flag(draft->old, RESERVATION_FLAG__SPEC_NODES) && !draft->given[KEY(NODES)];
    return stay ? 0 : bitmap_count(draft->old->nodes);
}

static enum err_code share_out_cores(struct draft *draft, size_t node_count, struct err *err)
{
    const ReservationEdit *cores = draft->given[KEY(CORE_COUNT)];
    if (node_count == 0)
        return err_set(err, ERR_CANNOT_FIT, "it would have no nodes");
    if (!cores)
        return ERR_NONE;
    if (cores->number < 0 || cores->number > LIMIT_COUNT || cores->number % (int64_t)node_count)
        return err_set(err, ERR_INVALID, "CoreCnt=%" PRId64 " cannot be shared evenly by %zu nodes",
                       cores->number, node_count);
    draft->window.record->cores_per_node = (uint32_t)(cores->number / (int64_t)node_count);
    return ERR_NONE;
}

static enum err_code settle_nodes(struct draft *draft, struct err *err)
{
    const struct site *site = draft->core->site;
    struct window *window = &draft->window;
    Reservation *record = window->record;
    const ReservationEdit *list = draft->given[KEY(NODES)];
    bool named = list && *list->text;
    size_t count = count_to_pick(draft, named);
    if (!draft->old && !named && !count && !*record->partition)
        return err_set(err, ERR_INVALID, "give Nodes, NodeCnt, CoreCnt or PartitionName");
    if (!draft->old && !named && !*record->partition && site->default_partition != SITE_NOT_FOUND)
        record->partition = (char *)site->partitions[site->default_partition].name;

    AUTO_FREE struct bitmap *suitable = bitmap_new(site->node_count);
    TRY(find_suitable(draft, suitable, err));
    if (named)
        TRY(read_named_nodes(draft, list, suitable, err));
    else if (count || !draft->old)
        bitmap_assign(window->nodes, suitable);
    BITMAP_FOR_EACH (node, window->nodes)
        if (!bitmap_has(suitable, node))
            return err_set(err, ERR_CANNOT_FIT,
                           "node %s does not match PartitionName=%.100s Features=%.100s",
                           site->nodes[node].name, record->partition, record->features);
    TRY(share_out_cores(draft, count ? count : bitmap_count(window->nodes), err));
    record->flags &= ~(uint32_t)RESERVATION_FLAG__SPEC_NODES;
    record->flags |= named || !count ? RESERVATION_FLAG__SPEC_NODES : 0;
    if (count)
        TRY(clashes_pick_nodes(draft->core, window, count, draft->old ? draft->old->nodes : NULL,
                               err));
    TRY(window_name_nodes(window, site, draft->arena, err));
    return clashes_check(draft->core, window, err);
}

/* Whether anything but its guests and its purpose is changed. */
static bool is_moved(const struct draft *draft)
{
    for (size_t key = 0; key < KEY(USERS); key++)
        if (draft->given[key])
            return true;
    return !draft->old || draft->given[KEY(EVICTS)];
}

static enum err_code put(struct core *core, const struct window *old, Reservation *record,
                         const ChangeReservation *change, struct arena *arena, struct err *err)
{
    __attribute__((cleanup(free_draft))) struct draft draft = {
        core,
        arena,
        old,
        {record, old ? bitmap_copy(old->nodes) : bitmap_new(core->site->node_count)}};
    for (size_t i = 0; i < change->n_edits; i++)
        TRY(apply_edit(&draft, change->edits[i], err));
    TRY(access_lists_check(record, err));
    TRY(settle_zone(&draft, change->callers_zone, err));
    if (is_moved(&draft)) {
        TRY(settle_start(&draft, err));
        TRY(settle_duration(&draft, err));
        TRY(settle_nodes(&draft, err));
        record->set_ms = core->now_ms;
    }
    reservations_put(core, &draft.window);
    return ERR_NONE;
}

/* After its first user, group or account, as in "alice_1"; or "maintenance_1". */
static char *make_up_name(const struct core *core, const ChangeReservation *change,
                          struct arena *arena)
{
    struct err err;
    const char *stem = NULL;
    for (size_t i = 0; i < change->n_edits; i++) {
        const ReservationEdit *edit = change->edits[i];
        if (edit->key == KEY(PURPOSE))
            stem = "maintenance";
        else if (!stem && edit->n_guests > 0 && !site_check_name(edit->guests[0]->name, &err))
            stem = edit->guests[0]->name;
    }
    for (unsigned number = 1;; number++) {
        char *name = arena_printf(arena, "%.32s_%u", stem ? stem : "resv", number);
        if (!reservations_find(core, name))
            return name;
    }
}

static enum err_code create(struct core *core, const ChangeReservation *change, char *name,
                            struct arena *arena, struct err *err)
{
    struct span span;
    const struct window *namesake = reservations_find(core, name);
    TRY(site_check_name(name, err));
    if (namesake && (namesake->record->declared || window_span_at(namesake, core->now_ms, &span)))
        return err_set(err, ERR_EXISTS, "Duplicate reservation name: there is one called %s", name);
    if (core->reservations->stored >= LIMIT_RESERVATIONS && !namesake)
        return err_set(err, ERR_TOO_BIG, "there may be at most %d reservations",
                       LIMIT_RESERVATIONS);
    Reservation *record = wire_new(arena, &reservation__descriptor);
    record->name = name;
    return put(core, NULL, record, change, arena, err);
}

static enum err_code drop(struct core *core, const struct window *window, struct err *err)
{
    JOBS_FOR_EACH (job, &core->active) {
        const Job *record = &job->record;
        if (record->state != JOB_STATE__COMPLETING &&
            strcmp(record->request->resources->reservation, window->record->name) == 0)
            return err_set(err, ERR_RESERVATION_IN_USE,
                           "job %" PRIu64 " is running in it; wait, or use 'scancel -R %s'",
                           record->id, window->record->name);
    }
    reservations_drop(core, window);
    return ERR_NONE;
}

static enum err_code apply_verb(struct core *core, const ChangeReservation *change, char *name,
                                struct arena *arena, struct err *err)
{
    if (change->verb == CHANGE_RESERVATION__VERB__CREATE)
        return create(core, change, name, arena, err);
    const struct window *old = NULL;
    TRY(reservations_find_live(core, name, &old, err));
    if (old->record->declared)
        return err_set(err, ERR_DENIED,
                       "reservation %s is declared by the site file, and is changed only there",
                       name);
    if (change->verb == CHANGE_RESERVATION__VERB__DELETE)
        return drop(core, old, err);
    if (change->verb == CHANGE_RESERVATION__VERB__UPDATE)
        return put(core, old, wire_copy(arena, old->record), change, arena, err);
    return err_set(err, ERR_UNSUPPORTED, "the controller does not know this change");
}

enum err_code reservation_change(struct core *core, const struct caller *caller,
                                 const ChangeReservation *change, struct arena *arena, char **name,
                                 struct err *err)
{
    static const char *const done[] = {"created", "updated", "deleted"};
    if (change_reservation__get_packed_size(change) > LIMIT_REQUEST_BYTES)
        return err_set(err, ERR_TOO_BIG, "a change to a reservation may have at most %d bytes",
                       LIMIT_REQUEST_BYTES);
    bool nameless = !*change->name && change->verb == CHANGE_RESERVATION__VERB__CREATE;
    *name = nameless ? make_up_name(core, change, arena) : arena_strdup(arena, change->name);
    reservations_drop_stale(core);
    TRY(apply_verb(core, change, *name, arena, err));
    core_log(core, LOG_LEVEL_INFO, 0, "reservation %s was %s by user %u", *name, done[change->verb],
             caller->identity->uid);
    reservations_work(core);
    return ERR_NONE;
}
