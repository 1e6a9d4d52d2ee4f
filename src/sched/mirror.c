#include "sched/mirror.h"

void mirror_init(struct mirror *mirror, const struct mirror *base)
{
    *mirror = (struct mirror){base, g_hash_table_new(NULL, NULL), g_ptr_array_new()};
}

void mirror_free(struct mirror *mirror)
{
    g_hash_table_destroy(mirror->copies);
    g_ptr_array_unref(mirror->budgets);
    arena_free(&mirror->arena);
}

static void *find(const struct mirror *mirror, const void *original)
{
    void *copy = g_hash_table_lookup(mirror->copies, original);
    return copy || !mirror->base ? copy : g_hash_table_lookup(mirror->base->copies, original);
}

static void *keep(struct mirror *mirror, const void *original, const void *value, size_t size)
{
    void *copy = arena_copy(&mirror->arena, value, size);
    g_hash_table_insert(mirror->copies, (void *)original, copy);
    return copy;
}

static struct counter *mirror_counter(struct mirror *mirror, const struct counter *counter)
{
    struct counter *copy = find(mirror, counter);
    if (copy)
        return copy;
    struct counter bare = {.measure = counter->measure,
                           .basis = counter->basis,
                           .each_job = counter->each_job,
                           .cap = counter->cap,
                           .spent = counter->spent,
                           .renews_ms = counter->renews_ms};
    copy = keep(mirror, counter, &bare, sizeof bare);
    if (copy->renews_ms)
        g_ptr_array_add(mirror->budgets, copy);
    return copy;
}

static struct claimant *mirror_claimant(struct mirror *mirror, const struct claimant *claimant)
{
    struct claimant *copy = find(mirror, claimant);
    if (copy)
        return copy;
    struct claimant bare = *claimant;
    bare.owner = NULL;
    bare.waiting = 0;
    bare.unsorted = (GList){0};
    g_queue_init(&bare.lanes);
    return keep(mirror, claimant, &bare, sizeof bare);
}

struct terms *mirror_terms(struct mirror *mirror, const struct terms *terms)
{
    struct terms *copy = find(mirror, terms);
    if (copy)
        return copy;
    copy = keep(mirror, terms, terms, sizeof *terms);
    copy->qos = terms->qos ? arena_strdup(&mirror->arena, terms->qos) : NULL;
    copy->outranked = arena_alloc(&mirror->arena, terms->outranked_count * sizeof(char *));
    for (size_t i = 0; i < terms->outranked_count; i++)
        copy->outranked[i] = arena_strdup(&mirror->arena, terms->outranked[i]);
    copy->claimant = mirror_claimant(mirror, terms->claimant);
    copy->charges = arena_alloc(&mirror->arena, terms->charge_count * sizeof *copy->charges);
    for (size_t i = 0; i < terms->charge_count; i++)
        copy->charges[i] = (struct charge){mirror_counter(mirror, terms->charges[i].counter),
                                           terms->charges[i].partition};
    return copy;
}
