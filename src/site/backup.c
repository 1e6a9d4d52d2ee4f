/* The key `backup` of a file system. */
#include "model/wire.h"
#include "site/storage_rules.h"
#include "site/url.h"
#include "site/values.h"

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
        {"schedule", read_recurring, offsetof(BackupRule, schedule), .usual = "daily"},
        {"retention", read_retention, offsetof(BackupRule, keep)},
        {"verify", read_recurring, offsetof(BackupRule, verify), .usual = "weekly sun 04:00"},
        {"exclude", value_read_words, LIST_FIELD(BackupRule, exclude, n_exclude),
         .check = value_check_printable},
    };
    static const struct key_table table = {"'backup'", keys, COUNT_OF(keys)};
    if (value_is_none(value))
        return ERR_NONE;
    BackupRule *rule = wire_new(reader->arena, &backup_rule__descriptor);
    rule->keep = wire_new(reader->arena, &retention__descriptor);
    rule->keep->daily = 7;
    rule->keep->weekly = 4;
    rule->keep->monthly = 6;
    ((FileSystem *)field)->backup = rule;
    return reader_read_map(reader, &table, value, rule, err);
}
