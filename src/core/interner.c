#include "core/interner.h"

#include <glib.h>

#include "model/wire.h"

struct interned {
    uint64_t hash;
    void *copy;
    size_t references;
};

struct interner {
    GTree *by_content; /* not a hash table, which a user could fill with colliding requests */
    GHashTable *by_copy;
};

static int compare_contents(const void *left, const void *right)
{
    const struct interned *a = left;
    const struct interned *b = right;
    if (a->hash != b->hash)
        return COMPARE(a->hash, b->hash);
    return a == b ? 0 : wire_compare(a->copy, b->copy);
}

struct interner *interner_new(void)
{
    struct interner *interner = xmalloc(sizeof *interner);
    *interner = (struct interner){g_tree_new(compare_contents),
                                  g_hash_table_new_full(NULL, NULL, free, free)};
    return interner;
}

void interner_free(struct interner *interner)
{
    g_tree_destroy(interner->by_content);
    g_hash_table_destroy(interner->by_copy);
    free(interner);
}

static struct interned *find_or_add(struct interner *interner, const void *message)
{
    struct interned wanted = {wire_hash(message), (void *)message};
    struct interned *found = g_tree_lookup(interner->by_content, &wanted);
    if (found)
        return found;
    found = xmalloc(sizeof *found);
    *found = (struct interned){wanted.hash, wire_clone(message)};
    g_tree_insert(interner->by_content, found, found);
    g_hash_table_insert(interner->by_copy, found->copy, found);
    return found;
}

void *intern(struct interner *interner, const void *message)
{
    struct interned *found = g_hash_table_lookup(interner->by_copy, message);
    if (!found)
        found = find_or_add(interner, message);
    found->references++;
    return found->copy;
}

void intern_release(struct interner *interner, const void *copy)
{
    struct interned *found = g_hash_table_lookup(interner->by_copy, copy);
    if (--found->references > 0)
        return;
    g_tree_remove(interner->by_content, found);
    g_hash_table_remove(interner->by_copy, copy);
}
