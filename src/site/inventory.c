/* The site's rules for warranties, and the keys of a node that are about its life. */
#include <string.h>

#include "base/time_units.h"
#include "site/date.h"
#include "site/sections.h"
#include "site/values.h"

enum {
    MOST_NOTICES = 16
};

static enum err_code read_term(UNUSED struct reader *reader, const struct value *value,
                               void *months, struct err *err)
{
    TRY(value_check_text(value, err));
    return date_parse_term(value->text, months, err);
}

static enum err_code add_lead(struct reader *reader, const struct value *value, void *field,
                              struct err *err)
{
    struct site_inventory *rules = field;
    int64_t lead_s = 0;
    TRY(value_read_time(reader, value, &lead_s, err));
    if (lead_s % DAY_S)
        return err_set(err, ERR_INVALID, "'%.60s' is not a whole number of days", value->text);
    if (rules->notice_count == MOST_NOTICES)
        return err_set(err, ERR_TOO_BIG, "there may be at most %d", MOST_NOTICES);
    ARENA_PUSH(reader->arena, rules->notice_s, rules->notice_count, lead_s);
    return ERR_NONE;
}

static enum err_code read_leads(struct reader *reader, const struct value *value, void *field,
                                struct err *err)
{
    struct site_inventory *rules = field;
    rules->notice_s = NULL;
    rules->notice_count = 0;
    return value_read_each(reader, value, add_lead, rules, err);
}

enum err_code section_read_inventory(struct reader *reader, const struct value *value, void *rules,
                                     struct err *err)
{
    static const struct key keys[] = {
        {"min_warranty", read_term, offsetof(struct site_inventory, min_warranty_months)},
        {"notice", read_leads},
    };
    static const struct key_table table = {"'inventory'", keys, COUNT_OF(keys)};
    return reader_read_map(reader, &table, value, rules, err);
}

void section_default_inventory(struct site *site)
{
    static const int64_t days[] = {90, 30, 7};
    for (size_t i = 0; i < COUNT_OF(days); i++)
        ARENA_PUSH(&site->storage->arena, site->inventory.notice_s, site->inventory.notice_count,
                   days[i] * DAY_S);
}
