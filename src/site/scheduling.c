/* The order in which jobs start. */
#include <strings.h>

#include "site/sections.h"
#include "site/values.h"

static const char *const policy_names[] = {
    [SITE_POLICY_DEFAULT] = "default",
    [SITE_POLICY_EASY] = "easy",
    [SITE_POLICY_FCFS] = "fcfs",
};

const char *site_policy_name(enum site_policy policy)
{
    return policy_names[policy];
}

enum err_code site_find_policy(const char *name, enum site_policy *policy, struct err *err)
{
    for (size_t i = 0; i < COUNT_OF(policy_names); i++) {
        if (strcasecmp(name, policy_names[i]) == 0) {
            *policy = (enum site_policy)i;
            return ERR_NONE;
        }
    }
    return err_set(err, ERR_INVALID, "there is no policy '%.60s'; choose default, easy or fcfs",
                   name);
}

static enum err_code read_policy(UNUSED struct reader *reader, const struct value *value,
                                 void *field, struct err *err)
{
    TRY(value_check_text(value, err));
    return site_find_policy(value->text, field, err);
}

static const struct key scheduling_keys[] = {
    {"policy", read_policy, offsetof(struct site, policy)},
};

enum err_code section_read_scheduling(struct reader *reader, const struct value *value,
                                      UNUSED void *field, struct err *err)
{
    static const struct key_table table = {"scheduling", scheduling_keys,
                                           COUNT_OF(scheduling_keys)};
    return reader_read_map(reader, &table, value, reader->site, err);
}
