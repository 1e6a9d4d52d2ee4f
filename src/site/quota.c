/* The key `quota` of a file system. */
#include "model/wire.h"
#include "site/storage_rules.h"
#include "site/values.h"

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
    {"files", value_read_big_number, offsetof(QuotaRule, files)},
    {"soft_bytes", value_read_bytes, offsetof(QuotaRule, soft_bytes)},
    {"soft_files", value_read_big_number, offsetof(QuotaRule, soft_files)},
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
        {"grace", value_read_time, FIELD(grace_s), .usual = "7d"},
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
        .user = {field, QUOTA_RULE__SUBJECT__USER, &entry.grace_s},
        .group = {field, QUOTA_RULE__SUBJECT__GROUP, &entry.grace_s},
        .project = {field, QUOTA_RULE__SUBJECT__PROJECT, &entry.grace_s},
    };
    if (value_is_none(value))
        return ERR_NONE;
    return reader_read_map(reader, &table, value, &entry, err);
}
