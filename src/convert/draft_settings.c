/* The settings of the whole cluster that have a counterpart. */
#include <string.h>

#include "base/number.h"
#include "convert/stages.h"
#include "model/limits.h"
#include "site/limits.h"

#define SWITCH_WAIT "max_switch_wait="

enum {
    USUAL_ISLAND_WAIT_S = 600,
    USUAL_NODE_TIMEOUT_S = 300,
    USUAL_HALF_LIFE_S = 7 * 24 * 3600,
};

/* "matlab:10,ansys", or in old files "matlab*10". */
static enum err_code read_licences(struct draft *draft, struct err *err)
{
    const struct conf_line *line = draft_setting(draft, "Licenses");
    AUTO_STRLIST struct strlist items = {0};
    conf_take_words(line, "Licenses", ",; ", &items);
    for (size_t i = 0; i < items.count; i++) {
        char *digits = items.items[i];
        const char *name = draft_name(draft, line, strsep(&digits, ":*="), "@+", NULL);
        int64_t count = 1;
        if (digits && number_parse(digits, 0, UINT32_MAX, &count, err))
            return conf_blame(line, "Licenses", err);
        json_t *all = yaml_map(draft->site, "licences");
        count += json_integer_value(json_object_get(all, name));
        json_object_set_new(all, name, json_integer(LESSER(count, LIMIT_COUNT)));
    }
    return ERR_NONE;
}

/* "CPU=1.0,Mem=0.25G,GRES/gpu=2". NULL if it weighs anything else. */
static json_t *parse_weights(const char *text)
{
    json_auto_t *weights = json_pack("{sf}", "cpu", 0.0);
    AUTO_STRLIST struct strlist items = {0};
    strlist_split(&items, text, ", ");
    for (size_t i = 0; i < items.count; i++) {
        char *value = items.items[i];
        const char *name = strsep(&value, "=");
        const char *unit = value;
        long double weight = 0;
        if (!unit || !number_scan_decimal(&unit, &weight) || weight > UINT16_MAX)
            return NULL;
        const char *key = conf_list_has(name, "cpu") ? "cpu" : "gpu";
        if (conf_list_has(name, "mem")) {
            key = "memory_gib";
            weight *= g_ascii_toupper(*unit) == 'G'   ? 1
                      : g_ascii_toupper(*unit) == 'T' ? 1.0L / 1024
                                                      : 1024;
        } else if (!conf_list_has(name, "cpu,gres/gpu")) {
            return NULL;
        }
        json_object_set_new(weights, key, json_real((double)weight));
    }
    return json_incref(weights);
}

/* A site has one set of weights: the first's, and any more kinds that later partitions weigh. */
static void read_weights(struct draft *draft)
{
    json_auto_t *all = json_object();
    for (guint i = 0; i < draft->partitions->len; i++) {
        const struct draft_partition *partition = draft->partitions->pdata[i];
        struct conf_pair *pair = conf_find(partition->line, "TRESBillingWeights");
        json_auto_t *own = pair && *pair->value ? parse_weights(pair->value) : NULL;
        if (!own)
            continue;
        json_object_update_missing(all, own);
        json_auto_t *as_taken = json_copy(own);
        json_object_update_existing(as_taken, all);
        pair->taken = json_equal(own, as_taken);
    }
    if (!json_object_size(all))
        return;
    json_object_set(yaml_map(draft->site, "fair_share"), "weights", all);
    const struct conf_pair *flags = draft_find_setting(draft, "PriorityFlags");
    if (flags && conf_list_has(flags->value, "MAX_TRES"))
        yaml_set_text(yaml_map(draft->site, "fair_share"), "charge", "largest");
}

static void read_island_wait(struct draft *draft)
{
    struct conf_pair *pair = draft_find_setting(draft, "SchedulerParameters");
    const char *digits = pair ? strcasestr(pair->value, SWITCH_WAIT) : NULL;
    uint64_t seconds = 0;
    if (!digits || !number_scan(&(const char *){digits + strlen(SWITCH_WAIT)}, &seconds))
        return;
    /* In Slurm it bounds only the jobs that ask to wait, and here every job does. */
    if (seconds >= USUAL_ISLAND_WAIT_S)
        return;
    json_object_set_new(draft->site, "island_wait", json_integer(0));
    yaml_set_time(draft->site, "island_wait", (int64_t)seconds);
    pair->taken = !strchr(pair->value, ',');
}

static enum err_code read_times(struct draft *draft, struct err *err)
{
    const struct conf_line *line = draft_setting(draft, "SlurmdTimeout");
    int64_t seconds = USUAL_NODE_TIMEOUT_S;
    TRY(conf_take_number(line, "SlurmdTimeout", INT32_MAX, &seconds, err));
    if (seconds < SITE_LEAST_NODE_TIMEOUT_S)
        conf_find(line, "SlurmdTimeout")->taken = false;
    else if (seconds != USUAL_NODE_TIMEOUT_S)
        yaml_set_time(draft->site, "node_timeout", seconds);

    line = draft_setting(draft, "PriorityDecayHalfLife");
    seconds = 0;
    TRY(conf_take_time(line, "PriorityDecayHalfLife", &seconds, err));
    if (!seconds && line->count)
        conf_note(draft->conf, line, "left out: PriorityDecayHalfLife (usage always decays)");
    else if (seconds != USUAL_HALF_LIFE_S)
        yaml_set_time(yaml_map(draft->site, "fair_share"), "half_life", seconds);
    return ERR_NONE;
}

enum err_code draft_read_settings(struct draft *draft, struct err *err)
{
    static const char *const usual[][2] = {
        {"SchedulerType", "sched/backfill"},
        {"SelectType", "select/cons_res,select/cons_tres"},
        {"PriorityType", "priority/multifactor"},
        {"PreemptType", "preempt/none"},
        {"PreemptMode", "OFF"},
        {"GresTypes", "gpu"},
    };
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        draft_take_setting_if(draft, usual[i][0], usual[i][1]);
    const char *name = draft_take_setting(draft, "ClusterName");
    if (name)
        yaml_set_text(draft->site, "cluster",
                      draft_name(draft, draft_setting(draft, "ClusterName"), name, "", NULL));
    if (draft_take_setting_if(draft, "SchedulerType", "sched/builtin"))
        yaml_set_text(yaml_map(draft->site, "scheduling"), "policy", "fcfs");
    const char *domain = draft_take_setting(draft, "MailDomain");
    if (domain)
        yaml_set_text(yaml_map(draft->site, "mail"), "domain",
                      draft_name(draft, draft_setting(draft, "MailDomain"), domain, "", NULL));
    read_weights(draft);
    read_island_wait(draft);
    TRY(read_times(draft, err));
    return read_licences(draft, err);
}
