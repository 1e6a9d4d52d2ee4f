#include "dialect/slurm/node_state.h"

#include <string.h>
#include <strings.h>

#include "base/strlist.h"

enum {
    BASE_BITS = 4,
    BASE_MASK = (1 << BASE_BITS) - 1,
    STATE_COUNT = SLURM_NODE_MAINTENANCE << 1,
};

/* A state has only one of its first four bits, so each of them has a bit of its own in a set. */
static uint64_t bit_of(unsigned state)
{
    unsigned base = state & BASE_MASK;
    if (__builtin_popcount(base) != 1)
        return 0;
    return UINT64_C(1) << ((state >> BASE_BITS) * BASE_BITS + (unsigned)__builtin_ctz(base));
}

/* A state has a name if it has one of `any` and all of `all`. */
struct state_name {
    const char *full;
    const char *compact;
    unsigned any;
    unsigned all;
};

/* A node is shown by the first name that it has. */
static const struct state_name names[] = {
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
    {"drain", "drain", SLURM_NODE_DRAIN},
    {"allocated", "alloc", SLURM_NODE_BUSY},
    {"maint", "maint", SLURM_NODE_MAINTENANCE},
    {"reserved", "resv", SLURM_NODE_RESERVED},
};

static const char *const absent_states[] = {
    "cloud",         "comp",
    "completing",    "fail",
    "future",        "futr",
    "npc",           "perfctrs",
    "planned",       "plnd",
    "power_down",    "reboot",
    "reboot_issued", "reboot_requested",
    "powered_down",  "powering_up",
    "powering_down", "reboot^",
    "unk",           "unknown",
};

unsigned slurm_node_state(const NodeInfo *node)
{
    unsigned state = SLURM_NODE_IDLE;
    if (node->status->down)
        state = SLURM_NODE_DOWN;
    else if (node->used_cpus >= node->cpus)
        state = SLURM_NODE_ALLOCATED;
    else if (node->used_cpus > 0 || node->job_count > 0)
        state = SLURM_NODE_MIXED;
    return state | (node->status->drained ? SLURM_NODE_DRAIN : 0U) |
           (node->responding ? 0U : SLURM_NODE_SILENT) |
           (node->reserved ? SLURM_NODE_RESERVED : 0U) |
           (node->maintenance ? SLURM_NODE_MAINTENANCE : 0U);
}

static bool has_name(unsigned state, const struct state_name *name)
{
    return state & name->any && (state & name->all) == name->all;
}

static const char *name_of(unsigned state, bool compact)
{
    if (compact && state & SLURM_NODE_DRAIN && !(state & SLURM_NODE_BUSY))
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
    if (complete && state & SLURM_NODE_RESERVED)
        buf_add_text(out, "+reserved");
    bool shown_as_maint = state & SLURM_NODE_IDLE && !(state & SLURM_NODE_DRAIN);
    if (!complete && state & SLURM_NODE_MAINTENANCE && !shown_as_maint)
        buf_add_char(out, '$');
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

static enum err_code parse_word(const char *word, uint64_t *set, struct err *err)
{
    *set = strcasecmp(word, "all") == 0 ? UINT64_MAX : 0;
    const struct state_name *name = find_in(wider_names, COUNT_OF(wider_names), word);
    if (!name)
        name = find_in(names, COUNT_OF(names), word);
    for (unsigned state = 0; name && state < STATE_COUNT; state++)
        *set |= has_name(state, name) ? bit_of(state) : 0;
    if (*set)
        return ERR_NONE;
    for (size_t i = 0; i < COUNT_OF(absent_states); i++)
        if (strcasecmp(word, absent_states[i]) == 0)
            return ERR_NONE;
    return err_set(err, ERR_INVALID,
                   "Bad state string: \"%.80s\"; nodes here can be idle, mixed, allocated, down, "
                   "drain, drained, draining, resv, maint or no_respond",
                   word);
}

enum err_code slurm_parse_node_states(const char *text, uint64_t *set, struct err *err)
{
    bool needs_all = strchr(text, '&');
    if (needs_all && strchr(text, ','))
        return err_set(err, ERR_INVALID, "states are joined by ',' or by '&', but not by both");
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, text, ",& ");
    *set = needs_all ? UINT64_MAX : 0;
    for (size_t i = 0; i < words.count; i++) {
        uint64_t named = 0;
        TRY(parse_word(words.items[i], &named, err));
        *set = needs_all ? *set & named : *set | named;
    }
    return ERR_NONE;
}

bool slurm_node_states_contain(uint64_t set, unsigned state)
{
    return set & bit_of(state);
}
