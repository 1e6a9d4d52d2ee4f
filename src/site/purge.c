/* The key `purge` of a file system. */
#include <string.h>

#include "base/time_units.h"
#include "model/wire.h"
#include "site/calendar.h"
#include "site/storage_rules.h"
#include "site/values.h"

#define DEFAULT_CAP_FILES UINT64_C(1000000)
#define DEFAULT_CAP_BYTES (UINT64_C(10) << 40)

static enum err_code read_last_day(struct reader *reader, const struct value *value, void *field,
                                   struct err *err)
{
    TRY(value_check_text(value, err));
    struct tm typed = {0};
    const char *rest = strptime(value->text, "%Y-%m-%d", &typed);
    struct tm real = typed;
    int64_t wall_s = timegm(&real);
    if (!rest || *rest || real.tm_mday != typed.tm_mday || wall_s <= 0)
        return err_set(err, ERR_INVALID, "'%.60s' is not a date such as 2030-01-31", value->text);
    *(int64_t *)field = (wall_s + DAY_S) * 1000;
    if (!reader->site->time_zone)
        return ERR_NONE;
    g_autoptr(GTimeZone) zone = NULL;
    TRY(zone_load(reader->site->time_zone, &zone, err));
    *(int64_t *)field = zone_instant_ms(zone, wall_s + DAY_S);
    return ERR_NONE;
}

static enum err_code read_exemption(struct reader *reader, const struct value *map, void *field,
                                    struct err *err)
{
    static const struct key keys[] = {
        {"path", value_read_text, offsetof(PurgeExemption, path)},
        {"user", value_read_line, offsetof(PurgeExemption, user)},
        {"group", value_read_line, offsetof(PurgeExemption, group)},
        {"until", read_last_day, offsetof(PurgeExemption, until_ms), .required = true},
        {"reason", value_read_line, offsetof(PurgeExemption, reason)},
    };
    static const struct key_table table = {"an exemption", keys, COUNT_OF(keys)};
    FileSystem *filesystem = field;
    PurgeExemption *exemption = wire_new(reader->arena, &purge_exemption__descriptor);
    TRY(reader_read_map(reader, &table, map, exemption, err));
    if (!!*exemption->path + !!*exemption->user + !!*exemption->group != 1)
        return reader_fail(reader, map->line, err, ERR_INVALID,
                           "an exemption needs just one of 'path', 'user' and 'group'");
    if (*exemption->path && rules_place_path(reader, filesystem, &exemption->path, err))
        return reader_blame(reader, map->line, err);
    PurgeRule *purge = filesystem->purge;
    ARENA_PUSH(reader->arena, purge->exemptions, purge->n_exemptions, exemption);
    return ERR_NONE;
}

struct purge_entry {
    PurgeRule rule;
    FileSystem *filesystem;
};

static enum err_code read_exemptions(struct reader *reader, const struct value *value, void *field,
                                     struct err *err)
{
    return reader_read_list(reader, value, read_exemption, *(FileSystem **)field, err);
}

/* A number is of files, and a size is of bytes. */
static enum err_code read_cap(struct reader *reader, const struct value *value, void *field,
                              struct err *err)
{
    static const struct key keys[] = {
        {"files", value_read_big_number, offsetof(PurgeRule, cap_files)},
        {"bytes", value_read_bytes, offsetof(PurgeRule, cap_bytes)},
    };
    static const struct key_table table = {"'cap'", keys, COUNT_OF(keys)};
    PurgeRule *rule = field;
    if (value->kind != VALUE_TEXT)
        return reader_read_map(reader, &table, value, rule, err);
    if (value->text[strspn(value->text, "0123456789")])
        return value_read_bytes(reader, value, &rule->cap_bytes, err);
    return value_read_big_number(reader, value, &rule->cap_files, err);
}

enum err_code rules_read_purge(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
#define FIELD(name) offsetof(struct purge_entry, name)
    static const struct key keys[] = {
        {"after", value_read_time, FIELD(rule.after_s), .required = true},
        {"notice", value_read_pause, FIELD(rule.notice_s), .usual = "7d"},
        {"quarantine", value_read_pause, FIELD(rule.quarantine_s), .usual = "7d"},
        {"cap", read_cap, FIELD(rule)},
        {"without_atime", value_read_wire_flag, FIELD(rule.without_atime)},
        {"exemptions", read_exemptions, FIELD(filesystem)},
        {"schedule", rules_read_schedule, FIELD(rule.schedule)},
    };
#undef FIELD
    static const struct key_table table = {"'purge'", keys, COUNT_OF(keys)};
    if (value_is_none(value))
        return ERR_NONE;
    struct purge_entry *entry = arena_alloc(reader->arena, sizeof *entry);
    *entry = (struct purge_entry){PURGE_RULE__INIT, field};
    entry->rule.cap_files = DEFAULT_CAP_FILES;
    entry->rule.cap_bytes = DEFAULT_CAP_BYTES;
    entry->filesystem->purge = &entry->rule;
    return reader_read_map(reader, &table, value, entry, err);
}
