#include "dialect/slurm/reservations.h"

#include <string.h>

#include "base/number.h"
#include "base/strlist.h"
#include "base/text.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/instants.h"
#include "dialect/slurm/keywords.h"
#include "dialect/slurm/values.h"
#include "model/limits.h"
#include "model/wire.h"

#define FIXED_NODES "a reservation keeps its nodes until it is updated"
#define NO_LICENCES "only nodes and cores can be reserved"

/* In the order in which they are shown. One with no bit and no refusal is how it always is. */
static const struct flag {
    struct slurm_keyword keyword;
    ReservationFlag bit;
    const char *refusal;
} flags[] = {
    {{"MAINT", 3}, RESERVATION_FLAG__MAINT},
    {{"FLEX", 2}, RESERVATION_FLAG__FLEX},
    {{"OVERLAP", 1}, RESERVATION_FLAG__OVERLAP},
    {{"IGNORE_JOBS", 1}, RESERVATION_FLAG__IGNORE_JOBS},
    {{"HOURLY", 1}, RESERVATION_FLAG__HOURLY},
    {{"DAILY", 1}, RESERVATION_FLAG__DAILY},
    {{"WEEKDAY", 5}, RESERVATION_FLAG__WEEKDAY},
    {{"WEEKEND", 5}, RESERVATION_FLAG__WEEKEND},
    {{"WEEKLY", 5}, RESERVATION_FLAG__WEEKLY},
    {{"SPEC_NODES", 2}, RESERVATION_FLAG__SPEC_NODES, "it is only shown; give Nodes="},
    {{"MAINTENANCE", 6}, RESERVATION_FLAG__MAINT},
    {{"STATIC_ALLOC", 2}},
    {{"MAGNETIC", 3}, .refusal = "a job must name its reservation, as SBATCH_RESERVATION does"},
    {{"ANY_NODES", 1}, .refusal = NO_LICENCES},
    {{"LICENSE_ONLY", 1}, .refusal = NO_LICENCES},
    {{"FIRST_CORES", 2}, .refusal = "a number of cores is reserved, and not particular ones"},
    {{"NO_HOLD_JOBS_AFTER", 1}, .refusal = "jobs wait until their Reservation is cleared"},
    {{"PART_NODES", 2}, .refusal = FIXED_NODES},
    {{"PURGE_COMP", 2}, .refusal = "a reservation lasts until its end, used or not"},
    {{"REPLACE", 1}, .refusal = FIXED_NODES},
    {{"REPLACE_DOWN", 8}, .refusal = FIXED_NODES},
    {{"TIME_FLOAT", 1}, .refusal = "a reservation's start does not move"},
};

struct assignment {
    const char *value;
    int64_t now_ms;
    struct arena *arena;
    ChangeReservation *change;
    ReservationEdit *edit; /* already in `change`, with its key and sign */
};

typedef enum err_code value_fn(const struct assignment *given, struct err *err);

static ReservationEdit *add_edit(const struct assignment *given, ReservationEdit__Key key, int sign)
{
    ReservationEdit *edit = wire_new(given->arena, &reservation_edit__descriptor);
    edit->key = key;
    edit->sign = sign;
    ARENA_PUSH(given->arena, given->change->edits, given->change->n_edits, edit);
    return edit;
}

static enum err_code read_text(const struct assignment *given, UNUSED struct err *err)
{
    given->edit->text = arena_strdup(given->arena, given->value);
    return ERR_NONE;
}

static enum err_code read_instant(const struct assignment *given, struct err *err)
{
    return slurm_parse_wall_time(given->value, given->now_ms, &given->edit->number,
                                 &given->edit->wall_s, err);
}

static enum err_code read_duration(const struct assignment *given, struct err *err)
{
    /* As a job's limit, 0 would mean for ever. */
    if (!given->value[strspn(given->value, "0:-")])
        return err_set(err, ERR_INVALID, "give a time above 0, or UNLIMITED");
    return slurm_parse_time_limit(given->value, &given->edit->number, err);
}

static enum err_code read_count(const struct assignment *given, struct err *err)
{
    uint32_t least = 0;
    uint32_t most = 0;
    if (strpbrk(given->value, ",-"))
        return err_set(err, ERR_INVALID, "a list or range is not supported: give one total");
    TRY(slurm_parse_node_range(given->value, &least, &most, err));
    given->edit->number = least;
    return least ? ERR_NONE : err_set(err, ERR_INVALID, "give a number above 0");
}

static enum err_code read_flags(const struct assignment *given, struct err *err)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, given->value, ", ");
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        int sign = *word == '-' ? -1 : given->edit->sign;
        word += *word == '-' || *word == '+';
        const struct flag *flag = SLURM_KEYWORD_FIND(flags, word);
        if (!flag)
            return err_set(err, ERR_INVALID,
                           "'%.60s' is none of MAINT, IGNORE_JOBS, OVERLAP, FLEX, HOURLY, DAILY, "
                           "WEEKDAY, WEEKEND and WEEKLY",
                           word);
        if (flag->refusal)
            return err_set(err, ERR_INVALID, "%s is not supported: %s", flag->keyword.name,
                           flag->refusal);
        add_edit(given, RESERVATION_EDIT__KEY__FLAGS, sign)->number = flag->bit;
    }
    return ERR_NONE;
}

static enum err_code read_guests(const struct assignment *given, UNUSED struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, given->value, ",");
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i] + strspn(names.items[i], " ");
        Guest *guest = wire_new(given->arena, &guest__descriptor);
        guest->denied = *name == '-';
        guest->name = arena_strdup(given->arena, name + guest->denied);
        ARENA_PUSH(given->arena, given->edit->guests, given->edit->n_guests, guest);
    }
    return ERR_NONE;
}

#define KEY(name) RESERVATION_EDIT__KEY__##name

static const struct key {
    struct slurm_keyword keyword;
    value_fn *read; /* NULL if the key is refused */
    ReservationEdit__Key key;
    bool takes_sign;
    const char *refusal;
} keys[] = {
    {{"Accounts", 1}, read_guests, KEY(ACCOUNTS), true},
    {{"CoreCnt", 1}, read_count, KEY(CORE_COUNT)},
    {{"CoreCount", 6}, read_count, KEY(CORE_COUNT)},
    {{"Duration", 1}, read_duration, KEY(DURATION), true},
    {{"EndTime", 1}, read_instant, KEY(END)},
    {{"Features", 2}, read_text, KEY(FEATURES)},
    {{"Flags", 2}, read_flags, KEY(FLAGS), true},
    {{"Groups", 1}, read_guests, KEY(GROUPS), true},
    {{"Nodes", 1}, read_text, KEY(NODES), true},
    {{"NodeCnt", 5}, read_count, KEY(NODE_COUNT)},
    {{"NodeCount", 6}, read_count, KEY(NODE_COUNT)},
    {{"PartitionName", 1}, read_text, KEY(PARTITION)},
    {{"StartTime", 2}, read_instant, KEY(START)},
    {{"TimeZone", 5}, read_text, KEY(TIME_ZONE)},
    {{"Users", 1}, read_guests, KEY(USERS), true},

    {{"BurstBuffer", 1}, .refusal = "there are no burst buffers"},
    {{"Licenses", 1}, .refusal = NO_LICENCES},
    {{"MaxStartDelay", 1}, .refusal = "no other job may run into a reservation"},
    {{"Skip", 2}, .refusal = "set StartTime to the next repeat that is wanted"},
    {{"TRES", 2}, .refusal = "give NodeCnt or CoreCnt"},
    {{"Watts", 1}, .refusal = NO_LICENCES},
};

static enum err_code refuse(const char *word, const struct key *key, struct err *err)
{
    if (key)
        return err_set(err, ERR_INVALID, "%s is not supported: %s", key->keyword.name,
                       key->refusal);
    AUTO_FREE char *typed = xstrndup(word, strcspn(word, "="));
    struct spelling spelling = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        spelling_offer(&spelling, keys[i].keyword.name);
    return err_set(err, ERR_INVALID, "Unknown parameter %.80s; the nearest is %s", word,
                   spelling.nearest);
}

enum err_code slurm_parse_reservation_edit(const char *word, int64_t now_ms, struct arena *arena,
                                           ChangeReservation *change, struct err *err)
{
    struct assignment given = {slurm_keyword_value(word), now_ms, arena, change};
    if (slurm_word_is(word, "ReservationName", 1)) {
        if (given.value)
            change->name = arena_strdup(arena, given.value);
        return ERR_NONE;
    }
    const struct key *key = SLURM_KEYWORD_FIND(keys, word);
    if (!key || !key->read)
        return refuse(word, key, err);
    int sign = given.value ? (given.value[-2] == '+') - (given.value[-2] == '-') : 0;
    if (!given.value || (sign && !key->takes_sign))
        return err_set(err, ERR_INVALID, "Invalid input: %.80s; write %s=VALUE", word,
                       key->keyword.name);
    given.edit = add_edit(&given, key->key, sign);
    return key->read(&given, err) ? err_prefix(err, "Invalid %s value", key->keyword.name)
                                  : ERR_NONE;
}

static const char *state_of(const Reservation *reservation)
{
    return reservation->active ? "ACTIVE" : "INACTIVE";
}

static void add_guests(struct buf *draft, const char *key, Guest *const *guests, size_t count)
{
    buf_printf(draft, "%s=%s", key, count ? "" : "(null)");
    for (size_t i = 0; i < count; i++)
        buf_printf(draft, "%s%s%s", i ? "," : "", guests[i]->denied ? "-" : "", guests[i]->name);
    buf_add_char(draft, ' ');
}

static void add_flags(struct buf *draft, uint32_t left)
{
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (left & flags[i].bit) {
            left &= ~(uint32_t)flags[i].bit;
            buf_printf(draft, "%s%s", flags[i].keyword.name, left ? "," : "");
        }
    }
}

struct times {
    struct buf start, end, duration;
};

static struct times format_times(const Reservation *reservation)
{
    struct times times = {0};
    slurm_format_instant(&times.start, reservation->start_ms, "Unknown");
    slurm_format_instant(&times.end, reservation->end_ms, "Unknown");
    slurm_format_limit_full(&times.duration, reservation->duration_s);
    return times;
}

static void free_times(struct times *times)
{
    buf_free(&times->start);
    buf_free(&times->end);
    buf_free(&times->duration);
}

void slurm_add_reservation_record(struct buf *out, const Reservation *reservation,
                                  struct slurm_record_style style)
{
    AUTO_BUF struct buf draft = {0};
    __attribute__((cleanup(free_times))) struct times times = format_times(reservation);
    slurm_draft_line(&draft, "ReservationName=%s StartTime=%s EndTime=%s Duration=%s",
                     reservation->name, buf_text(&times.start), buf_text(&times.end),
                     buf_text(&times.duration));
    buf_printf(&draft, "Nodes=%s NodeCnt=%u CoreCnt=%u Features=%s PartitionName=%s Flags=",
               reservation->nodes, reservation->node_count, reservation->core_count,
               slurm_or_null(reservation->features), slurm_or_null(reservation->partition));
    add_flags(&draft, reservation->flags);
    slurm_draft_end_line(&draft);
    slurm_draft_line(&draft, "TRES=cpu=%u", reservation->cpu_count);
    add_guests(&draft, "Users", reservation->users, reservation->n_users);
    add_guests(&draft, "Groups", reservation->groups, reservation->n_groups);
    add_guests(&draft, "Accounts", reservation->accounts, reservation->n_accounts);
    slurm_draft_line(&draft, "Licenses=(null) State=%s BurstBuffer=(null) Watts=n/a",
                     state_of(reservation));
    slurm_draft_line(&draft, "MaxStartDelay=(null) TimeZone=%s%s", reservation->time_zone,
                     reservation->declared ? " Source=SiteFile" : "");
    slurm_add_record(out, &draft, style);
}

void slurm_add_reservation_table(struct buf *out, const ClusterInfo *cluster, bool header)
{
#define ROW "%-*s  %8s  %19s  %19s  %11s  %s\n"
    int width = (int)strlen("RESV_NAME");
    for (size_t i = 0; i < cluster->n_reservations; i++)
        width = GREATER(width, (int)strlen(cluster->reservations[i]->name));
    if (header && cluster->n_reservations == 0)
        buf_add_text(out, "No reservations in the system\n");
    else if (header)
        buf_printf(out, ROW, width, "RESV_NAME", "STATE", "START_TIME", "END_TIME", "DURATION",
                   "NODELIST");
    for (size_t i = 0; i < cluster->n_reservations; i++) {
        const Reservation *reservation = cluster->reservations[i];
        __attribute__((cleanup(free_times))) struct times times = format_times(reservation);
        buf_printf(out, ROW, width, reservation->name, state_of(reservation),
                   buf_text(&times.start), buf_text(&times.end), buf_text(&times.duration),
                   reservation->nodes);
    }
}
