#include "dialect/slurm/node_state.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/strlist.h"

enum {
    BASE_BITS = 4,
    BASE_MASK = (1 << BASE_BITS) - 1,
    REBOOTING = SLURM_NODE_REBOOT_REQUESTED | SLURM_NODE_REBOOT_ISSUED,
};

/* A state has a name if it has one of `any` and all of `all`. */
struct state_name {
    const char *full;
    const char *compact;
    unsigned any;
    unsigned all;
};

/* A node is shown by the first name that it has. */
static const struct state_name names[] = {
    {"reboot", "boot", SLURM_NODE_IDLE | SLURM_NODE_DOWN, SLURM_NODE_REBOOT_ISSUED},
    {"reboot", "boot", SLURM_NODE_IDLE | SLURM_NODE_DOWN, SLURM_NODE_REBOOT_REQUESTED},
    {"draining", "drng", SLURM_NODE_BUSY, SLURM_NODE_DRAIN},
    {"drained", "drained", SLURM_NODE_IDLE | SLURM_NODE_DOWN, SLURM_NODE_DRAIN},
    {"down", "down", SLURM_NODE_DOWN},
    {"maint", "maint", SLURM_NODE_IDLE, SLURM_NODE_MAINTENANCE},
    {"reserved", "resv", SLURM_NODE_IDLE, SLURM_NODE_RESERVED},
    {"idle", "idle", SLURM_NODE_IDLE},
    {"mixed", "mix", SLURM_NODE_MIXED},
    {"allocated", "alloc", SLURM_NODE_ALLOCATED},
    {"no_respond", "not_responding", SLURM_NODE_SILENT},
};

/* Where sinfo -t takes a word in a wider sense than sinfo prints it. */
static const struct state_name wider_names[] = {
    {"all", "all", BASE_MASK},
    {"reboot_requested", "reboot", SLURM_NODE_REBOOT_REQUESTED},
    {"reboot_issued", "reboot^", SLURM_NODE_REBOOT_ISSUED},
    {"powered_down", "powered_down", SLURM_NODE_POWERED_DOWN},
    {"powering_up", "powering_up", SLURM_NODE_POWERING_UP},
    {"drain", "drain", SLURM_NODE_DRAIN},
    {"allocated", "alloc", SLURM_NODE_BUSY},
    {"maint", "maint", SLURM_NODE_MAINTENANCE},
    {"reserved", "resv", SLURM_NODE_RESERVED},
};

static const char *const absent_states[] = {
    "cloud",    "comp",    "completing", "fail",       "future",        "futr", "npc",
    "perfctrs", "planned", "plnd",       "power_down", "powering_down", "unk",  "unknown",
};

static unsigned reboot_state(const Reboot *reboot)
{
    if (!reboot || reboot->stage > REBOOT__STAGE__ISSUED)
        return 0;
    return reboot->stage == REBOOT__STAGE__ISSUED ? SLURM_NODE_REBOOT_ISSUED
                                                  : SLURM_NODE_REBOOT_REQUESTED;
}

unsigned slurm_node_state(const NodeInfo *node)
{
    unsigned state = SLURM_NODE_IDLE;
    if (node->status->down)
        state = SLURM_NODE_DOWN;
    else if (node->used_cpus >= node->cpus)
        state = SLURM_NODE_ALLOCATED;
    else if (node->used_cpus > 0 || node->job_count > 0)
        state = SLURM_NODE_MIXED;
    return state | reboot_state(node->status->reboot) |
           (node->status->drained ? SLURM_NODE_DRAIN : 0U) |
           (node->responding || node->vacant || node->awaited ? 0U : SLURM_NODE_SILENT) |
           (node->vacant ? SLURM_NODE_POWERED_DOWN : 0U) |
           (node->awaited ? SLURM_NODE_POWERING_UP : 0U) |
           (node->reserved ? SLURM_NODE_RESERVED : 0U) |
           (node->maintenance ? SLURM_NODE_MAINTENANCE : 0U);
}

static bool has_name(unsigned state, const struct state_name *name)
{
    return state & name->any && (state & name->all) == name->all;
}

static const char *name_of(unsigned state, bool compact)
{
    if (compact && state & SLURM_NODE_DRAIN && !(state & (SLURM_NODE_BUSY | REBOOTING)))
        return "drain";
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (has_name(state, &names[i]))
            return compact ? names[i].compact : names[i].full;
    return "n/a";
}

void slurm_format_node_state(struct buf *out, unsigned state, enum slurm_state_style style)
{
    bool complete = style == SLURM_STATE_COMPLETE;
    unsigned named = complete ? state & BASE_MASK : state;
    buf_add_text(out, name_of(named, style == SLURM_STATE_COMPACT));
    if (complete && state & SLURM_NODE_DRAIN)
        buf_add_text(out, "+drain");
    if (complete && state & SLURM_NODE_MAINTENANCE)
        buf_add_text(out, "+maintenance");
    if (complete && state & REBOOTING)
        buf_add_text(out,
                     state & SLURM_NODE_REBOOT_ISSUED ? "+reboot_issued" : "+reboot_requested");
    if (complete && state & SLURM_NODE_RESERVED)
        buf_add_text(out, "+reserved");
    bool shown_as_maint = state & SLURM_NODE_IDLE && !(state & SLURM_NODE_DRAIN);
    if (!complete && state & SLURM_NODE_MAINTENANCE && !shown_as_maint)
        buf_add_char(out, '$');
    else if (!complete && state & SLURM_NODE_REBOOT_ISSUED)
        buf_add_char(out, '^');
    else if (!complete && state & REBOOTING && state & SLURM_NODE_BUSY)
        buf_add_char(out, '@');
    else if (state & SLURM_NODE_POWERED_DOWN)
        buf_add_text(out, complete ? "+powered_down" : "~");
    else if (state & SLURM_NODE_POWERING_UP)
        buf_add_text(out, complete ? "+powering_up" : "#");
    else if (state & SLURM_NODE_SILENT)
        buf_add_text(out, complete ? "+not_responding" : "*");
}

static const struct state_name *find_in(const struct state_name *rows, size_t count,
                                        const char *word)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(word, rows[i].full) == 0 || strcasecmp(word, rows[i].compact) == 0)
            return &rows[i];
    return NULL;
}

/* *name is NULL for a state that no node here can have. */
static enum err_code parse_word(const char *word, const struct state_name **name, struct err *err)
{
    *name = find_in(wider_names, COUNT_OF(wider_names), word);
    if (!*name)
        *name = find_in(names, COUNT_OF(names), word);
    if (*name)
        return ERR_NONE;
    for (size_t i = 0; i < COUNT_OF(absent_states); i++)
        if (strcasecmp(word, absent_states[i]) == 0)
            return ERR_NONE;
    return err_set(
        err, ERR_INVALID,
        "Bad state string: \"%.80s\"; nodes here can be idle, mixed, allocated, down, "
        "drain, drained, draining, resv, maint, reboot_requested, reboot_issued or no_respond",
        word);
}

enum err_code slurm_parse_node_states(const char *text, struct slurm_node_states *set,
                                      struct err *err)
{
    bool needs_all = strchr(text, '&');
    if (needs_all && strchr(text, ','))
        return err_set(err, ERR_INVALID, "states are joined by ',' or by '&', but not by both");
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, text, ",& ");
    memset(set->has, needs_all, sizeof set->has);
    for (size_t i = 0; i < words.count; i++) {
        const struct state_name *name = NULL;
        TRY(parse_word(words.items[i], &name, err));
        for (unsigned state = 0; state < COUNT_OF(set->has); state++) {
            bool named = name && has_name(state, name);
            set->has[state] = needs_all ? set->has[state] && named : set->has[state] || named;
        }
    }
    return ERR_NONE;
}

void slurm_print_node_state_names(void)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (i == 0 || strcmp(names[i].full, names[i - 1].full) != 0)
            puts(names[i].full);
    for (size_t i = 0; i < COUNT_OF(wider_names); i++)
        if (!find_in(names, COUNT_OF(names), wider_names[i].full))
            puts(wider_names[i].full);
}
