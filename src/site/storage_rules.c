#include "site/storage_rules.h"

#include <string.h>

#include "base/number.h"
#include "base/pathname.h"
#include "base/time_units.h"
#include "model/wire.h"
#include "site/calendar.h"
#include "site/url.h"
#include "site/values.h"

#define DEFAULT_CAP_FILES UINT64_C(1000000)
#define DEFAULT_CAP_BYTES (UINT64_C(10) << 40)

static enum err_code read_repository(struct reader *reader, const struct value *value, void *field,
                                     struct err *err)
{
    TRY(value_read_text(reader, value, field, err));
    if (url_has_password(value->text))
        return err_set(err, ERR_INVALID,
                       "a password must not be in the site file, which everyone may read; keep the "
                       "whole URL in a private file, and give file:PATH");
    return ERR_NONE;
}

enum err_code rules_place_path(struct reader *reader, const FileSystem *filesystem, char **path,
                               struct err *err)
{
    *path = pathname_tidy(reader->arena, filesystem->path, *path);
    if (!pathname_below(*path, filesystem->path))
        return err_set(err, ERR_INVALID, "'%.100s' is not under %.100s", *path, filesystem->path);
    return ERR_NONE;
}

static enum err_code read_files(UNUSED struct reader *reader, const struct value *value,
                                void *field, struct err *err)
{
    int64_t count = 0;
    TRY(value_check_text(value, err));
    TRY(number_parse(value->text, 1, INT64_MAX, &count, err));
    *(uint64_t *)field = (uint64_t)count;
    return ERR_NONE;
}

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
        {"files", read_files, offsetof(PurgeRule, cap_files)},
        {"bytes", value_read_bytes, offsetof(PurgeRule, cap_bytes)},
    };
    static const struct key_table table = {"'cap'", keys, COUNT_OF(keys)};
    PurgeRule *rule = field;
    if (value->kind != VALUE_TEXT)
        return reader_read_map(reader, &table, value, rule, err);
    if (value->text[strspn(value->text, "0123456789")])
        return value_read_bytes(reader, value, &rule->cap_bytes, err);
    return read_files(reader, value, &rule->cap_files, err);
}

enum err_code rules_read_purge(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
#define FIELD(name) offsetof(struct purge_entry, name)
    static const struct key keys[] = {
        {"after", value_read_time, FIELD(rule.after_s), .required = true},
        {"notice", value_read_pause, FIELD(rule.notice_s)},
        {"quarantine", value_read_pause, FIELD(rule.quarantine_s)},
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
    entry->rule.notice_s = WEEK_S;
    entry->rule.quarantine_s = WEEK_S;
    entry->rule.cap_files = DEFAULT_CAP_FILES;
    entry->rule.cap_bytes = DEFAULT_CAP_BYTES;
    entry->filesystem->purge = &entry->rule;
    return reader_read_map(reader, &table, value, entry, err);
}

/* The rules of one subject, while they are read. */
struct quota_part {
    FileSystem *filesystem;
    QuotaRule__Subject subject;
    const int64_t *grace_s;
    GHashTable *names;
};

/* A rule for everyone has the first five; a named one the next too; and a project all. */
static const struct key quota_keys[] = {
    {"bytes", value_read_bytes, offsetof(QuotaRule, bytes)},
    {"files", read_files, offsetof(QuotaRule, files)},
    {"soft_bytes", value_read_bytes, offsetof(QuotaRule, soft_bytes)},
    {"soft_files", read_files, offsetof(QuotaRule, soft_files)},
    {"grace", value_read_time, offsetof(QuotaRule, grace_s)},
    {"name", value_read_line, offsetof(QuotaRule, name), .required = true},
    {"path", value_read_text, offsetof(QuotaRule, path), .required = true},
    {"id", value_read_number, offsetof(QuotaRule, project_id)},
};
enum {
    KEYS_FOR_EVERYONE = 5
};

static enum err_code add_quota(struct reader *reader, const struct value *value,
                               const struct quota_part *part, size_t key_count, struct err *err)
{
    const struct key_table table = {"a quota", quota_keys, key_count};
    FileSystem *filesystem = part->filesystem;
    QuotaRule *rule = wire_new(reader->arena, &quota_rule__descriptor);
    rule->subject = part->subject;
    rule->grace_s = *part->grace_s;
    if (value->kind == VALUE_TEXT && key_count == KEYS_FOR_EVERYONE)
        TRY(value_read_bytes(reader, value, &rule->bytes, err));
    else
        TRY(reader_read_map(reader, &table, value, rule, err));
    if ((rule->bytes && rule->soft_bytes > rule->bytes) ||
        (rule->files && rule->soft_files > rule->files))
        return reader_fail(reader, value->line, err, ERR_INVALID,
                           "a soft limit is over its hard limit");
    if (*rule->name)
        TRY(reader_declare(reader, part->names, "quota of", rule->name, value->line, err));
    if (*rule->path)
        TRY(rules_place_path(reader, filesystem, &rule->path, err));
    ARENA_PUSH(reader->arena, filesystem->quotas, filesystem->n_quotas, rule);
    return ERR_NONE;
}

static enum err_code read_general_quota(struct reader *reader, const struct value *value,
                                        void *part, struct err *err)
{
    if (value_is_none(value))
        return ERR_NONE;
    return add_quota(reader, value, part, KEYS_FOR_EVERYONE, err);
}

static enum err_code read_named_quota(struct reader *reader, const struct value *value, void *field,
                                      struct err *err)
{
    const struct quota_part *part = field;
    bool project = part->subject == QUOTA_RULE__SUBJECT__PROJECT;
    return add_quota(reader, value, part, project ? COUNT_OF(quota_keys) : KEYS_FOR_EVERYONE + 1,
                     err);
}

static enum err_code read_named_quotas(struct reader *reader, const struct value *value,
                                       void *field, struct err *err)
{
    struct quota_part part = *(struct quota_part *)field;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    part.names = names;
    return reader_read_list(reader, value, read_named_quota, &part, err);
}

enum err_code rules_read_quota(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    struct quota_entry {
        int64_t grace_s;
        struct quota_part user, group, project;
    };
#define FIELD(name) offsetof(struct quota_entry, name)
    static const struct key keys[] = {
        {"grace", value_read_time, FIELD(grace_s)},
        {"user", read_general_quota, FIELD(user)},
        {"group", read_general_quota, FIELD(group)},
        {"project", read_general_quota, FIELD(project)},
        {"users", read_named_quotas, FIELD(user)},
        {"groups", read_named_quotas, FIELD(group)},
        {"projects", read_named_quotas, FIELD(project)},
    };
#undef FIELD
    static const struct key_table table = {"'quota'", keys, COUNT_OF(keys)};
    struct quota_entry entry = {
        WEEK_S,
        {field, QUOTA_RULE__SUBJECT__USER, &entry.grace_s},
        {field, QUOTA_RULE__SUBJECT__GROUP, &entry.grace_s},
        {field, QUOTA_RULE__SUBJECT__PROJECT, &entry.grace_s},
    };
    if (value_is_none(value))
        return ERR_NONE;
    return reader_read_map(reader, &table, value, &entry, err);
}

static enum err_code read_retention(struct reader *reader, const struct value *value, void *field,
                                    struct err *err)
{
    static const struct key keys[] = {
        {"last", value_read_number, offsetof(Retention, last)},
        {"hourly", value_read_number, offsetof(Retention, hourly)},
        {"daily", value_read_number, offsetof(Retention, daily)},
        {"weekly", value_read_number, offsetof(Retention, weekly)},
        {"monthly", value_read_number, offsetof(Retention, monthly)},
        {"yearly", value_read_number, offsetof(Retention, yearly)},
    };
    static const struct key_table table = {"'retention'", keys, COUNT_OF(keys)};
    Retention *keep = *(Retention **)field;
    retention__init(keep);
    TRY(reader_read_map(reader, &table, value, keep, err));
    return value->count ? ERR_NONE : err_set(err, ERR_INVALID, "this would keep no backup");
}

static enum err_code read_recurring(struct reader *reader, const struct value *value, void *field,
                                    struct err *err)
{
    TRY(rules_read_schedule(reader, value, field, err));
    return *(Schedule **)field ? ERR_NONE : err_set(err, ERR_INVALID, "a schedule is needed");
}

enum err_code rules_read_backup(struct reader *reader, const struct value *value, void *field,
                                struct err *err)
{
    static const struct key keys[] = {
        {"repository", read_repository, offsetof(BackupRule, repository), .required = true},
        {"password_file", value_read_path, offsetof(BackupRule, password_file)},
        {"schedule", read_recurring, offsetof(BackupRule, schedule)},
        {"retention", read_retention, offsetof(BackupRule, keep)},
        {"verify", read_recurring, offsetof(BackupRule, verify)},
        {"exclude", value_read_words, LIST_FIELD(BackupRule, exclude, n_exclude),
         .check = value_check_printable},
    };
    static const struct key_table table = {"'backup'", keys, COUNT_OF(keys)};
    static const struct value daily = {.kind = VALUE_TEXT, .text = "daily"};
    static const struct value weekly = {.kind = VALUE_TEXT, .text = "weekly sun 04:00"};
    if (value_is_none(value))
        return ERR_NONE;
    BackupRule *rule = wire_new(reader->arena, &backup_rule__descriptor);
    rule->keep = wire_new(reader->arena, &retention__descriptor);
    rule->keep->daily = 7;
    rule->keep->weekly = 4;
    rule->keep->monthly = 6;
    TRY(rules_read_schedule(reader, &daily, &rule->schedule, err));
    TRY(rules_read_schedule(reader, &weekly, &rule->verify, err));
    ((FileSystem *)field)->backup = rule;
    return reader_read_map(reader, &table, value, rule, err);
}
