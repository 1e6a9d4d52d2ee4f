#include "dialect/slurm/mail.h"

#include <string.h>

#include "base/strlist.h"
#include "model/job.pb-c.h"

static const struct mail_word {
    const char *name;
    uint32_t events;
} words[] = {
    {"ARRAY_TASKS", MAIL_EVENT__MAIL_EACH_TASK},
    {"INVALID_DEPEND", MAIL_EVENT__MAIL_DEPENDENCY_FAILED},
    {"BEGIN", MAIL_EVENT__MAIL_BEGIN},
    {"END", MAIL_EVENT__MAIL_END},
    {"FAIL", MAIL_EVENT__MAIL_FAIL},
    {"REQUEUE", MAIL_EVENT__MAIL_REQUEUE},
    {"TIME_LIMIT", MAIL_EVENT__MAIL_TIME_LIMIT},
    {"TIME_LIMIT_90", MAIL_EVENT__MAIL_TIME_LIMIT_90},
    {"TIME_LIMIT_80", MAIL_EVENT__MAIL_TIME_LIMIT_80},
    {"TIME_LIMIT_50", MAIL_EVENT__MAIL_TIME_LIMIT_50},
    {"ALL", MAIL_EVENT__MAIL_DEPENDENCY_FAILED | MAIL_EVENT__MAIL_BEGIN | MAIL_EVENT__MAIL_END |
                MAIL_EVENT__MAIL_FAIL | MAIL_EVENT__MAIL_REQUEUE},
    {"STAGE_OUT", 0}, /* of a burst buffer, so it never happens */
    {"NONE", 0},
};

static const struct mail_word *find_word(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(words[i].name, name) == 0)
            return &words[i];
    return NULL;
}

enum err_code slurm_parse_mail_events(const char *text, uint32_t *events, struct buf *unknown,
                                      struct err *err)
{
    AUTO_STRLIST struct strlist given = {0};
    strlist_split(&given, text, ", ");
    size_t known = 0;
    *events = 0;
    for (size_t i = 0; i < given.count; i++) {
        const struct mail_word *word = find_word(given.items[i]);
        known += word != NULL;
        if (word)
            *events = strcmp(word->name, "NONE") == 0 ? 0 : *events | word->events;
        else if (unknown)
            buf_printf(unknown, "%s%s", unknown->len ? "," : "", given.items[i]);
    }
    if (known == given.count || (known > 0 && unknown))
        return ERR_NONE;
    return err_set(err, ERR_INVALID,
                   "'%.60s' is not a list of BEGIN, END, FAIL, REQUEUE, INVALID_DEPEND, "
                   "TIME_LIMIT[_50|_80|_90], ARRAY_TASKS, ALL or NONE",
                   text);
}

void slurm_format_mail_events(struct buf *out, uint32_t events)
{
    size_t start = out->len;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (__builtin_popcount(words[i].events) == 1 && events & words[i].events)
            buf_printf(out, "%s%s", out->len > start ? "," : "", words[i].name);
    if (out->len == start)
        buf_add_text(out, "NONE");
}
