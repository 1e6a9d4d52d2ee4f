#include "portal/strikes.h"

#include <glib.h>
#include <stdbool.h>

#include "base/alloc.h"
#include "portal/rates.h"

enum {
    FIRST_SWEEP = 1024
};

static const struct rule {
    bool of_user;
    bool of_address;
    int64_t at_once;
    int64_t forgiven_after_ms; /* each */
} rules[] = {
    {true, true, 10, 60000},
    {false, true, 100, 2000},
    {true, false, 100, 10000},
};

struct strikes {
    GHashTable *clear_ms; /* by a rule's key: when all of its strikes will have been forgiven */
    size_t sweep_at;
};

struct strikes *strikes_new(void)
{
    struct strikes *strikes = xmalloc(sizeof *strikes);
    *strikes =
        (struct strikes){g_hash_table_new_full(g_str_hash, g_str_equal, free, free), FIRST_SWEEP};
    return strikes;
}

void strikes_free(struct strikes *strikes)
{
    g_hash_table_destroy(strikes->clear_ms);
    free(strikes);
}

static char *key_of(const struct rule *rule, const char *user, const char *address)
{
    AUTO_FREE char *network = rates_name_of_address(address);
    /* Some directories ignore case. */
    g_autofree char *folded = g_ascii_strdown(user, -1);
    return xasprintf("%td %s %s", rule - rules, rule->of_address ? network : "",
                     rule->of_user ? folded : "");
}

static int is_clear(UNUSED void *key, void *clear_ms, void *now_ms)
{
    return *(int64_t *)clear_ms <= *(int64_t *)now_ms;
}

int64_t strikes_add(struct strikes *strikes, const char *user, const char *address, int64_t now_ms)
{
    int64_t clear_ms[COUNT_OF(rules)];
    int64_t wait_ms = 0;
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        AUTO_FREE char *key = key_of(&rules[i], user, address);
        const int64_t *known = g_hash_table_lookup(strikes->clear_ms, key);
        clear_ms[i] = (known && *known > now_ms ? *known : now_ms) + rules[i].forgiven_after_ms;
        wait_ms =
            GREATER(wait_ms, clear_ms[i] - now_ms - rules[i].at_once * rules[i].forgiven_after_ms);
    }
    if (wait_ms > 0)
        return wait_ms;
    if (g_hash_table_size(strikes->clear_ms) >= strikes->sweep_at) {
        g_hash_table_foreach_remove(strikes->clear_ms, is_clear, &now_ms);
        strikes->sweep_at = FIRST_SWEEP + (size_t)2 * g_hash_table_size(strikes->clear_ms);
    }
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        g_hash_table_insert(strikes->clear_ms, key_of(&rules[i], user, address),
                            g_memdup2(&clear_ms[i], sizeof clear_ms[i]));
    return 0;
}

void strikes_take_back(struct strikes *strikes, const char *user, const char *address)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        AUTO_FREE char *key = key_of(&rules[i], user, address);
        int64_t *clear_ms = g_hash_table_lookup(strikes->clear_ms, key);
        if (clear_ms)
            *clear_ms -= rules[i].forgiven_after_ms;
    }
}
