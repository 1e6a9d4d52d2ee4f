/* Qualities of service, from a dump or from sacctmgr's listing. */
#include <string.h>

#include "base/duration.h"
#include "base/number.h"
#include "convert/limit_words.h"
#include "convert/stages.h"

static json_t *find_or_add(struct draft *draft, const struct conf_line *line, const char *name,
                           bool *is_new)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    json_t *entry = g_hash_table_lookup(draft->qos, lower);
    *is_new = !entry;
    if (entry)
        return entry;
    entry = json_pack("{ss}", "name", draft_name(draft, line, lower, "", NULL));
    json_array_append_new(yaml_list(draft->site, "qos"), entry);
    g_hash_table_insert(draft->qos, g_steal_pointer(&lower), entry);
    return entry;
}

json_t *draft_qos(struct draft *draft, const struct conf_line *line, const char *name)
{
    bool is_new = false;
    json_t *entry = find_or_add(draft, line, name, &is_new);
    if (is_new)
        conf_note(draft->conf, line, "only the name of the QOS %.80s is known; see --qos", name);
    return entry;
}

/* A listing has a clock's form, and a dump has seconds. */
static enum err_code read_pause(const struct conf_line *line, const char *key, json_t *entry,
                                const char *own_key, struct err *err)
{
    const char *text = conf_take(line, key);
    int64_t seconds = 0;
    if (text && !strchr(text, ':'))
        TRY(conf_take_number(line, key, INT32_MAX, &seconds, err));
    else if (text && duration_parse_clock(text, &seconds, err))
        return conf_blame(line, key, err);
    yaml_set_time(entry, own_key, seconds);
    return ERR_NONE;
}

static enum err_code read_preemption(struct draft *draft, const struct conf_line *line,
                                     json_t *entry, struct err *err)
{
    conf_take_if(line, "GraceTime", "00:00:00,0");
    conf_take_if(line, "PreemptMode", "cluster");
    if (!draft_take_setting_if(draft, "PreemptType", "preempt/qos,qos"))
        return ERR_NONE;
    const char *usual = draft_take_setting(draft, "PreemptMode");
    const char *own = conf_take(line, "PreemptMode");
    draft_set_preempt(entry, draft_mode_preempts(own) ? own : usual);
    AUTO_STRLIST struct strlist names = {0};
    conf_take_words(line, "Preempt", ",+", &names);
    for (size_t i = 0; i < names.count; i++) {
        json_t *victim = draft_qos(draft, line, names.items[i]);
        if (victim == entry)
            conf_note(draft->conf, line, "left out: preemption within the QOS");
        else
            json_array_append(yaml_list(entry, "preempts"), json_object_get(victim, "name"));
    }
    TRY(read_pause(line, "PreemptExemptTime", entry, "min_run", err));
    return read_pause(line, "GraceTime", entry, "grace", err);
}

static enum err_code read_one(struct draft *draft, const struct conf_line *line, struct err *err)
{
    line->pairs[0]->taken = true;
    json_t *entry = draft_qos(draft, line, line->pairs[0]->value);
    const char *description = conf_take(line, conf_find(line, "Descr") ? "Descr" : "Description");
    if (description && strcasecmp(description, line->pairs[0]->value) != 0)
        yaml_set_text(entry, "description", description);
    int64_t priority = 0;
    TRY(conf_take_number(line, "Priority", UINT32_MAX, &priority, err));
    yaml_set_count(entry, "priority", LESSER(priority, ACCOUNT_MOST_PRIORITY));
    const char *text = conf_take(line, "UsageFactor");
    long double factor = 1;
    if (text && (!number_scan_decimal(&text, &factor) || *text || factor > ACCOUNT_MOST_FACTOR))
        return conf_fail(line, err, ERR_INVALID, "UsageFactor is not a number from 0 to %d",
                         ACCOUNT_MOST_FACTOR);
    if (factor != 1)
        json_object_set_new(entry, "usage_factor", json_real((double)factor));
    TRY(read_preemption(draft, line, entry, err));
    struct slurm_limits limits = {0};
    TRY(limit_words_read(draft->conf, line, OF_QOS, &limits, err));
    for (size_t i = 0; i < limits.count; i++)
        limit_words_put(entry, limits.items[i]->scope, limits.items[i]->kind,
                        limits.items[i]->value);
    return ERR_NONE;
}

enum err_code draft_read_qos(struct draft *draft, struct err *err)
{
    const struct conf_lines *lines = &draft->files->accounts;
    bool is_new = false;
    if (lines->count)
        find_or_add(draft, lines->items[0], NORMAL_QOS, &is_new);
    for (size_t i = 0; i < lines->count; i++)
        if (conf_is(lines->items[i], "QOS"))
            find_or_add(draft, lines->items[i], lines->items[i]->pairs[0]->value, &is_new);
    for (size_t i = 0; i < lines->count; i++)
        if (conf_is(lines->items[i], "QOS"))
            TRY(read_one(draft, lines->items[i], err));
    return ERR_NONE;
}
