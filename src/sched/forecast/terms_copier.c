#include "sched/forecast/terms_copier.h"

void terms_copier_init(struct terms_copier *copier, const struct terms_copier *base)
{
    *copier = (struct terms_copier){base, g_hash_table_new(NULL, NULL), g_ptr_array_new()};
}

void terms_copier_free(struct terms_copier *copier)
{
    g_hash_table_destroy(copier->copies);
    g_ptr_array_unref(copier->budgets);
    arena_free(&copier->arena);
}

static void *find(const struct terms_copier *copier, const void *original)
{
    void *copy = g_hash_table_lookup(copier->copies, original);
    return copy || !copier->base ? copy : g_hash_table_lookup(copier->base->copies, original);
}

static void *keep(struct terms_copier *copier, const void *original, const void *value, size_t size)
{
    void *copy = arena_copy(&copier->arena, value, size);
    g_hash_table_insert(copier->copies, (void *)original, copy);
    return copy;
}

static struct counter *copy_counter(struct terms_copier *copier, const struct counter *counter)
{
    struct counter *copy = find(copier, counter);
    if (copy)
        return copy;
    struct counter bare = {.measure = counter->measure,
                           .basis = counter->basis,
                           .each_job = counter->each_job,
                           .cap = counter->cap,
                           .spent = counter->spent,
                           .renews_ms = counter->renews_ms};
    copy = keep(copier, counter, &bare, sizeof bare);
    if (copy->renews_ms)
        g_ptr_array_add(copier->budgets, copy);
    return copy;
}

static struct claimant *copy_claimant(struct terms_copier *copier, const struct claimant *claimant)
{
    struct claimant *copy = find(copier, claimant);
    if (copy)
        return copy;
    struct claimant bare = *claimant;
    bare.owner = NULL;
    bare.waiting = 0;
    bare.unsorted = (GList){0};
    g_queue_init(&bare.lanes);
    return keep(copier, claimant, &bare, sizeof bare);
}

struct terms *copy_terms(struct terms_copier *copier, const struct terms *terms)
{
    struct terms *copy = find(copier, terms);
    if (copy)
        return copy;
    copy = keep(copier, terms, terms, sizeof *terms);
    copy->qos = terms->qos ? arena_strdup(&copier->arena, terms->qos) : NULL;
    copy->outranked = arena_alloc(&copier->arena, terms->outranked_count * sizeof(char *));
    for (size_t i = 0; i < terms->outranked_count; i++)
        copy->outranked[i] = arena_strdup(&copier->arena, terms->outranked[i]);
    copy->claimant = copy_claimant(copier, terms->claimant);
    copy->charges = arena_alloc(&copier->arena, terms->charge_count * sizeof *copy->charges);
    for (size_t i = 0; i < terms->charge_count; i++)
        copy->charges[i] = (struct charge){copy_counter(copier, terms->charges[i].counter),
                                           terms->charges[i].partition};
    return copy;
}
