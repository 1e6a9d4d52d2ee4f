/* retention.c - the key `retention`: how long history stays in the store, and where it then goes.
 */
#include "model/job.h"
#include "site/sections.h"
#include "site/values.h"

static enum err_code read_time(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    int64_t *seconds = field;
    TRY(value_read_time_limit(reader, value, seconds, err));
    if (*seconds == TIME_UNLIMITED)
        *seconds = 0;
    return ERR_NONE;
}

enum err_code section_read_retention(struct reader *reader, const struct value *value,
                                     void *retention, struct err *err)
{
    static const struct key keys[] = {
        {"jobs", read_time, offsetof(struct site_retention, jobs_s)},
        {"audit", read_time, offsetof(struct site_retention, audit_s)},
        {"notices", read_time, offsetof(struct site_retention, notices_s)},
        {"folder", value_read_path, offsetof(struct site_retention, folder)},
    };
    static const struct key_table table = {"'retention'", keys, COUNT_OF(keys)};
    return reader_read_map(reader, &table, value, retention, err);
}
