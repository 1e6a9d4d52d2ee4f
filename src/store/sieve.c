#include "store/sieve.h"

#include <xxhash.h>

#include "base/hostlist.h"

enum facet {
    USER,
    ACCOUNT,
    NAME,
    STATE,
    NODE,
};

enum {
    BITS_A_VALUE = 3
};

static uint64_t hash_of(enum facet facet, uint32_t value)
{
    uint32_t bytes = GUINT32_TO_LE(value);
    return XXH3_64bits_withSeed(&bytes, sizeof bytes, facet);
}

static size_t bit_of(uint64_t hash, size_t which)
{
    return (hash >> (16 * which)) % (8UL * SIEVE_PART_BYTES);
}

static void add(struct sieve *sieve, enum facet facet, uint32_t value)
{
    uint64_t hash = hash_of(facet, value);
    for (size_t i = 0; i < BITS_A_VALUE; i++)
        sieve->parts[facet == NODE][bit_of(hash, i) / 8] |= 1U << bit_of(hash, i) % 8;
}

void sieve_add(struct sieve *sieve, const Job *job)
{
    add(sieve, USER, job->owner->uid);
    add(sieve, ACCOUNT, changes_hash_name(job->request->account));
    add(sieve, NAME, changes_hash_name(job->request->name));
    add(sieve, STATE, job->state);
    for (size_t i = 0; job->placement && i < job->placement->n_shares; i++)
        add(sieve, NODE, changes_hash_name(job->placement->shares[i]->node));
}

static void ask(struct sieve_test *test, enum facet facet, uint32_t value)
{
    if (!test->hashes[facet])
        test->hashes[facet] = g_array_new(false, false, sizeof(uint64_t));
    g_array_append_vals(test->hashes[facet], &(uint64_t){hash_of(facet, value)}, 1);
}

static void ask_names(struct sieve_test *test, enum facet facet, char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ask(test, facet, changes_hash_name(names[i]));
}

enum err_code sieve_test_init(struct sieve_test *test, const JobFilter *filter, struct err *err)
{
    AUTO_STRLIST struct strlist nodes = {0};
    TRY(hostlist_expand(filter->nodes, &nodes, err));
    for (size_t i = 0; i < filter->n_uids; i++)
        ask(test, USER, filter->uids[i]);
    for (size_t i = 0; i < filter->n_states; i++)
        ask(test, STATE, filter->states[i]);
    ask_names(test, ACCOUNT, filter->accounts, filter->n_accounts);
    ask_names(test, NAME, filter->names, filter->n_names);
    ask_names(test, NODE, nodes.items, nodes.count);
    return ERR_NONE;
}

void sieve_test_free(struct sieve_test *test)
{
    for (size_t facet = 0; facet < SIEVE_FACETS; facet++)
        g_clear_pointer(&test->hashes[facet], g_array_unref);
}

bool sieve_test_asks_anything(const struct sieve_test *test)
{
    for (size_t facet = 0; facet < SIEVE_FACETS; facet++)
        if (test->hashes[facet])
            return true;
    return false;
}

static bool may_hold(const uint8_t *part, uint64_t hash)
{
    for (size_t i = 0; i < BITS_A_VALUE; i++)
        if (!(part[bit_of(hash, i) / 8] & 1U << bit_of(hash, i) % 8))
            return false;
    return true;
}

static bool may_hold_any(const uint8_t *part, const GArray *hashes)
{
    for (guint i = 0; i < hashes->len; i++)
        if (may_hold(part, g_array_index(hashes, uint64_t, i)))
            return true;
    return false;
}

bool sieve_may_match(struct bytes sieve, const struct sieve_test *test)
{
    const struct sieve *bits = sieve.data;
    for (size_t facet = 0; sieve.length == sizeof *bits && facet < SIEVE_FACETS; facet++)
        if (test->hashes[facet] && !may_hold_any(bits->parts[facet == NODE], test->hashes[facet]))
            return false;
    return true;
}
