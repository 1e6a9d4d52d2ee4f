/* maintenance.c - `drover maintenance`: reservations with the flag MAINT, in plain words. */
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/duration.h"
#include "base/local_zone.h"
#include "dialect/slurm/instants.h"
#include "fleet/cells.h"
#include "fleet/choice.h"
#include "fleet/commands.h"
#include "model/job.h"
#include "model/wire.h"
#include "net/client.h"
#include "net/people.h"

#define KEY(name) RESERVATION_EDIT__KEY__##name
#define VERB(name) CHANGE_RESERVATION__VERB__##name
#define FLAG(name) RESERVATION_FLAG__##name
#define ALL_REPEATS (FLAG(HOURLY) | FLAG(DAILY) | FLAG(WEEKDAY) | FLAG(WEEKEND) | FLAG(WEEKLY))

struct settings {
    struct common_settings common;
    const char *start;
    const char *end;
    const char *duration;
    const char *nodes;
    const char *repeat;
    const char *time_zone;
    const char *running;
};

static const struct choice repeats[] = {
    {"never", 0},
    {"hourly", FLAG(HOURLY)},
    {"daily", FLAG(DAILY)},
    {"weekdays", FLAG(WEEKDAY)},
    {"weekends", FLAG(WEEKEND)},
    {"weekly", FLAG(WEEKLY)},
    {NULL},
};

enum running {
    REFUSE,
    FINISH,
    REQUEUE,
};

static const struct choice running_choices[] = {
    {"refuse", REFUSE}, {"finish", FINISH}, {"requeue", REQUEUE}, {NULL}};

static enum running running_choice_of(const Reservation *window)
{
    if (window->evicts)
        return REQUEUE;
    return window->flags & FLAG(IGNORE_JOBS) ? FINISH : REFUSE;
}

static bool is_wanted(const Reservation *window, const char *name)
{
    return window->flags & FLAG(MAINT) && (!name || strcmp(window->name, name) == 0);
}

static enum err_code fetch(struct arena *arena, ClusterInfo **cluster, struct err *err)
{
    return client_list_cluster(LIST_CLUSTER__EXTENT__NO_NODES, NULL, arena, cluster, err);
}

#define CELL(name, statement) SHEET_CELL(name, Reservation, statement)

CELL(add_name, sheet_text(sheet, row->name))
CELL(add_state,
     cell_toned(sheet, row->active ? "open" : "planned", row->active ? SHEET_WARNING : SHEET_PLAIN))
CELL(add_start, sheet_instant(sheet, row->start_ms))
CELL(add_end, sheet_instant(sheet, row->end_ms))
CELL(add_nodes, sheet_text(sheet, row->nodes))
CELL(add_repeat, sheet_text(sheet, choice_name(repeats, (int)(row->flags &ALL_REPEATS))))
CELL(add_running_jobs, sheet_text(sheet, choice_name(running_choices, running_choice_of(row))))
CELL(add_time_zone, sheet_text(sheet, row->time_zone))
CELL(add_in_site_file, sheet_flag(sheet, row->declared))
CELL(add_reason, sheet_text(sheet, row->purpose))

static const struct sheet_column columns[] = {
    {"name", "NAME", add_name},
    {"state", "STATE", add_state},
    {"start", "START", add_start},
    {"end", "END", add_end},
    {"nodes", "NODES", add_nodes},
    {"repeat", "REPEAT", add_repeat},
    {"running_jobs", NULL, add_running_jobs},
    {"time_zone", NULL, add_time_zone},
    {"in_site_file", NULL, add_in_site_file},
    {"reason", "REASON", add_reason},
};

/* `name` is NULL for all. */
static enum err_code show(const struct invocation *invocation, const char *name, struct err *err)
{
    ClusterInfo *cluster = NULL;
    TRY(fetch(invocation->arena, &cluster, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "No maintenance is planned.";
    for (size_t i = 0; i < cluster->n_reservations; i++)
        if (is_wanted(cluster->reservations[i], name))
            sheet_add_row(&sheet, cluster->reservations[i]);
    command_print(invocation, &sheet);
    return ERR_NONE;
}

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    return show(invocation, NULL, err);
}

struct draft {
    ChangeReservation change;
    struct arena *arena;
};

static ReservationEdit *draft_edit(struct draft *draft, ReservationEdit__Key key)
{
    ReservationEdit *edit = wire_new(draft->arena, &reservation_edit__descriptor);
    edit->key = key;
    ARENA_PUSH(draft->arena, draft->change.edits, draft->change.n_edits, edit);
    return edit;
}

static void draft_text(struct draft *draft, ReservationEdit__Key key, const char *text)
{
    if (text)
        draft_edit(draft, key)->text = (char *)text;
}

static void draft_flags(struct draft *draft, int among, int flags)
{
    ReservationEdit *dropped = draft_edit(draft, KEY(FLAGS));
    dropped->sign = -1;
    dropped->number = among;
    draft_edit(draft, KEY(FLAGS))->number = flags;
}

static enum err_code draft_instant(struct draft *draft, ReservationEdit__Key key, const char *text,
                                   struct err *err)
{
    if (!text)
        return ERR_NONE;
    ReservationEdit *edit = draft_edit(draft, key);
    return slurm_parse_wall_time(text, clock_wall_ms(), &edit->number, &edit->wall_s, err);
}

static enum err_code draft_times(struct draft *draft, const struct settings *settings,
                                 struct err *err)
{
    if (settings->end && settings->duration)
        return err_set(err, ERR_INVALID, "give --end or --duration, but not both");
    draft->change.callers_zone = local_zone_name(draft->arena);
    draft_text(draft, KEY(TIME_ZONE), settings->time_zone);
    if (settings->time_zone)
        local_zone_set(settings->time_zone);
    if (draft_instant(draft, KEY(START), settings->start, err))
        return err_prefix(err, "--start");
    if (draft_instant(draft, KEY(END), settings->end, err))
        return err_prefix(err, "--end");
    if (!settings->duration)
        return ERR_NONE;
    ReservationEdit *edit = draft_edit(draft, KEY(DURATION));
    edit->number = TIME_UNLIMITED;
    if (strcasecmp(settings->duration, "unlimited") != 0 &&
        duration_parse(settings->duration, &edit->number, err))
        return err_prefix(err, "--duration");
    return ERR_NONE;
}

static enum err_code send_draft(const struct invocation *invocation, struct draft *draft,
                                struct err *err)
{
    const struct settings *settings = invocation->settings;
    if (settings->nodes && !*settings->nodes)
        return err_set(err, ERR_INVALID, "--nodes is empty");
    TRY(draft_times(draft, settings, err));
    draft_text(draft, KEY(NODES), settings->nodes);
    draft_text(draft, KEY(PURPOSE), settings->common.reason);
    int chosen = 0;
    if (settings->repeat) {
        TRY(choice_read(repeats, "--repeat", settings->repeat, &chosen, err));
        draft_flags(draft, ALL_REPEATS, chosen);
    }
    if (settings->running) {
        TRY(choice_read(running_choices, "--running", settings->running, &chosen, err));
        draft_flags(draft, FLAG(IGNORE_JOBS), chosen == FINISH ? FLAG(IGNORE_JOBS) : 0);
        draft_edit(draft, KEY(EVICTS))->number = chosen == REQUEUE;
    }
    if (draft->change.n_edits == 0)
        return err_set(err, ERR_INVALID, "no change was given");
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_CHANGE_RESERVATION, &draft->change, draft->arena, &reply, err));
    return show(invocation, reply->reservation->name, err);
}

/* Whoever declares it may try the nodes out, with `--reservation`. */
static void admit_caller(struct draft *draft)
{
    Guest *guest = wire_new(draft->arena, &guest__descriptor);
    guest->id = getuid();
    guest->name = (char *)people_user_name(guest->id);
    ReservationEdit *edit = draft_edit(draft, KEY(USERS));
    ARENA_PUSH(draft->arena, edit->guests, edit->n_guests, guest);
}

static enum err_code add(const struct invocation *invocation, struct err *err)
{
    struct settings *settings = invocation->settings;
    if (!settings->start || (!settings->end && !settings->duration))
        return err_set(err, ERR_INVALID, "give --start, and --duration or --end");
    if (!settings->common.reason || !*settings->common.reason)
        return err_set(err, ERR_INVALID, "give --reason, which users will see");
    settings->nodes = settings->nodes ? settings->nodes : "ALL";
    struct draft draft = {CHANGE_RESERVATION__INIT, invocation->arena};
    if (invocation->n_operands > 0)
        draft.change.name = invocation->operands[0];
    draft_edit(&draft, KEY(FLAGS))->number = FLAG(MAINT);
    admit_caller(&draft);
    return send_draft(invocation, &draft, err);
}

static enum err_code open_draft(const struct invocation *invocation, ChangeReservation__Verb verb,
                                struct draft *draft, struct err *err)
{
    *draft = (struct draft){CHANGE_RESERVATION__INIT, invocation->arena};
    draft->change.verb = verb;
    draft->change.name = invocation->operands[0];
    ClusterInfo *cluster = NULL;
    TRY(fetch(invocation->arena, &cluster, err));
    for (size_t i = 0; i < cluster->n_reservations; i++)
        if (is_wanted(cluster->reservations[i], draft->change.name))
            return ERR_NONE;
    return err_set(err, ERR_NO_SUCH_RESERVATION,
                   "there is no maintenance '%.100s'; 'drover maintenance' lists what there is",
                   draft->change.name);
}

static enum err_code change(const struct invocation *invocation, struct err *err)
{
    struct draft draft;
    TRY(open_draft(invocation, VERB(UPDATE), &draft, err));
    return send_draft(invocation, &draft, err);
}

static enum err_code end(const struct invocation *invocation, struct err *err)
{
    struct draft draft;
    TRY(open_draft(invocation, VERB(DELETE), &draft, err));
    return client_ask(CALL__BODY_CHANGE_RESERVATION, &draft.change, draft.arena, NULL, err);
}

#define TEXT(value, name) value, option_set_text, offsetof(struct settings, name)

static const struct option_spec list_options[] = {LISTING_OPTIONS, HELP_OPTION};
static const struct option_spec end_options[] = {REASON_OPTION, HELP_OPTION};

static const struct option_spec window_options[] = {
    {"start", 0, TEXT("WHEN", start), "as in now, now+2days or 2030-01-31T08:00"},
    {"duration", 0, TEXT("TIME", duration), "as in 90m, 8h or unlimited"},
    {"end", 0, TEXT("WHEN", end), "in place of --duration"},
    {"nodes", 0, TEXT("NODES", nodes), "by default all"},
    {"repeat", 0, TEXT("HOW", repeat), "never, hourly, daily, weekdays, weekends or weekly"},
    {"time-zone", 0, TEXT("ZONE", time_zone), "of the times given, and of the repeats"},
    {"running", 0, TEXT("WHAT", running),
     "if jobs would run into it: refuse (the default), finish or requeue"},
    REASON_OPTION,
    LISTING_OPTIONS,
    HELP_OPTION,
};

static const struct verb verbs[] = {
    {"list", list, TABLE_OF(list_options), "Lists the windows that are not over."},
    {"add", add, TABLE_OF(window_options), "Declares a window in which nodes run no jobs.",
     "[NAME]", 0, 1},
    {"change", change, TABLE_OF(window_options), "Changes a window's times, nodes or reason.",
     "NAME", 1, 1},
    {"end", end, TABLE_OF(end_options), "Ends a window now, or calls it off, with its repeats.",
     "NAME", 1, 1},
};

const struct command maintenance_command = {"maintenance", sizeof(struct settings), verbs,
                                            COUNT_OF(verbs)};
