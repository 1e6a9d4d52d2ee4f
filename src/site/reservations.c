/* The site's time zone, and the reservations that it declares. */
#include <string.h>

#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"
#include "site/sections.h"
#include "site/values.h"
#include "site/window.h"

struct entry {
    Reservation record;
    struct bitmap *nodes;
    GTimeZone *zone;
    int64_t end_wall_s;
    bool maintenance;
    bool flex;
};

static void free_entry(struct entry *entry)
{
    free(entry->nodes);
    if (entry->zone)
        g_time_zone_unref(entry->zone);
}

enum err_code section_read_time_zone(struct reader *reader, const struct value *value, void *name,
                                     struct err *err)
{
    g_autoptr(GTimeZone) zone = NULL;
    TRY(value_check_text(value, err));
    TRY(zone_load(value->text, &zone, err));
    *(char **)name = arena_strdup(reader->arena, value->text);
    return ERR_NONE;
}

static enum err_code read_wall_time(UNUSED struct reader *reader, const struct value *value,
                                    void *wall_s, struct err *err)
{
    static const char *const forms[] = {"%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M",
                                        "%Y-%m-%dT%H:%M", "%Y-%m-%d"};
    TRY(value_check_text(value, err));
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm typed = {0};
        const char *rest = strptime(value->text, forms[i], &typed);
        struct tm real = typed;
        *(int64_t *)wall_s = timegm(&real);
        if (rest && !*rest && real.tm_mday == typed.tm_mday && *(int64_t *)wall_s > 0)
            return ERR_NONE;
    }
    return err_set(err, ERR_INVALID,
                   "'%.60s' is not a date and time such as 2030-01-31 16:00; a zone goes in "
                   "'time_zone'",
                   value->text);
}

static enum err_code read_repeat(UNUSED struct reader *reader, const struct value *value,
                                 void *flags, struct err *err)
{
    static const struct {
        const char *word;
        ReservationFlag flag;
    } repeats[] = {
        {"hourly", RESERVATION_FLAG__HOURLY},    {"daily", RESERVATION_FLAG__DAILY},
        {"weekdays", RESERVATION_FLAG__WEEKDAY}, {"weekday", RESERVATION_FLAG__WEEKDAY},
        {"weekends", RESERVATION_FLAG__WEEKEND}, {"weekend", RESERVATION_FLAG__WEEKEND},
        {"weekly", RESERVATION_FLAG__WEEKLY},
    };
    TRY(value_check_text(value, err));
    for (size_t i = 0; i < COUNT_OF(repeats); i++) {
        if (strcasecmp(value->text, repeats[i].word) == 0) {
            *(uint32_t *)flags |= repeats[i].flag;
            return ERR_NONE;
        }
    }
    return err_set(err, ERR_INVALID,
                   "'%.60s' is none of hourly, daily, weekdays, weekends and weekly", value->text);
}

/* Into a LIST_FIELD of Guest *. */
static enum err_code read_guests(struct reader *reader, const struct value *value, void *field,
                                 struct err *err)
{
    Guest ***guests = field;
    size_t *count = reader_count_of(reader, field);
    char **names = NULL;
    size_t name_count = 0;
    TRY(value_add_words(reader, value,
                        (struct word_list){&names, &name_count, value_check_printable, ","}, err));
    for (size_t i = 0; i < name_count; i++) {
        Guest *guest = wire_new(reader->arena, &guest__descriptor);
        guest->name = names[i];
        if (*guest->name == '-')
            return err_set(err, ERR_INVALID, "'%.60s': list those who may use it", guest->name);
        ARENA_PUSH(reader->arena, *guests, *count, guest);
    }
    return ERR_NONE;
}

#define FIELD(name) offsetof(struct entry, name)

static const struct key keys[] = {
    {"name", value_read_name, FIELD(record.name), .required = true},
    {"nodes", value_read_node_set, FIELD(nodes), .required = true},
    {"start", read_wall_time, FIELD(record.wall_s), .required = true},
    {"end", read_wall_time, FIELD(end_wall_s)},
    {"duration", value_read_time_limit, FIELD(record.duration_s)},
    {"repeat", read_repeat, FIELD(record.flags)},
    {"time_zone", section_read_time_zone, FIELD(record.time_zone)},
    {"cores_per_node", value_read_number, FIELD(record.cores_per_node)},
    {"maintenance", value_read_flag, FIELD(maintenance)},
    {"reason", value_read_line, FIELD(record.purpose)},
    {"flex", value_read_flag, FIELD(flex)},
    {"users", read_guests, LIST_FIELD(struct entry, record.users, record.n_users)},
    {"groups", read_guests, LIST_FIELD(struct entry, record.groups, record.n_groups)},
    {"accounts", read_guests, LIST_FIELD(struct entry, record.accounts, record.n_accounts)},
};

static enum err_code settle_times(const struct site *site, struct entry *entry, struct err *err)
{
    Reservation *record = &entry->record;
    if (!*record->time_zone && !site->time_zone)
        return err_set(err, ERR_INVALID,
                       "its times need a zone: give 'time_zone', here or for the whole site");
    if (!*record->time_zone)
        record->time_zone = (char *)site->time_zone;
    TRY(zone_load(record->time_zone, &entry->zone, err));
    if (!entry->end_wall_s == !record->duration_s)
        return err_set(err, ERR_INVALID, "it needs either 'end' or 'duration'");
    record->start_ms = zone_instant_ms(entry->zone, record->wall_s);
    if (entry->end_wall_s)
        record->duration_s =
            GREATER(zone_instant_ms(entry->zone, entry->end_wall_s) - record->start_ms, 0) / 1000;
    return calendar_check(record, err);
}

static enum err_code add_window(struct reader *reader, struct entry *entry, struct err *err)
{
    struct site *site = reader->site;
    TRY(settle_times(site, entry, err));
    entry->record.declared = true;
    entry->record.flags |= RESERVATION_FLAG__SPEC_NODES |
                           (entry->maintenance ? RESERVATION_FLAG__MAINT : 0) |
                           (entry->flex ? RESERVATION_FLAG__FLEX : 0);
    struct window draft = {&entry->record, entry->nodes, entry->zone};
    TRY(window_name_nodes(&draft, site, reader->arena, err));
    ARENA_PUSH(reader->arena, site->windows, site->window_count, window_copy(&draft));
    return ERR_NONE;
}

static enum err_code read_entry(struct reader *reader, const struct value *map, void *names,
                                struct err *err)
{
    static const struct key_table table = {"a reservation", keys, COUNT_OF(keys)};
    __attribute__((cleanup(free_entry))) struct entry entry = {RESERVATION__INIT};
    TRY(reader_read_map(reader, &table, map, &entry, err));
    TRY(reader_declare(reader, names, "reservation", entry.record.name, map->line, err));
    if (add_window(reader, &entry, err) == ERR_NONE)
        return ERR_NONE;
    reader->fault_line = map->line;
    return err_prefix(err, "reservation %s", entry.record.name);
}

enum err_code section_read_reservations(struct reader *reader, const struct value *value,
                                        UNUSED void *field, struct err *err)
{
    TRY(reader_check_count(value, LIMIT_RESERVATIONS, err));
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    return reader_read_list(reader, value, read_entry, names, err);
}
