/* memory_store.h - a store in memory, which fails the test if it is given unsound changes. */
#ifndef TESTS_CORE_MEMORY_STORE_H
#define TESTS_CORE_MEMORY_STORE_H

#include <glib.h>

#include "core/core.h"

struct memory_store {
    GTree *rows;    /* by job and attempt */
    GTree *records; /* by kind and name */
    GTree *steps;   /* by job, attempt and id */
    struct totals totals;
};

void memory_store_init(struct memory_store *store);
void memory_store_free(struct memory_store *store);

/* Checks that the totals equal its own counts, that ids never go back, and that no step
 * changes once it has ended. */
void memory_store_apply(struct memory_store *store, const struct changes *changes);

void memory_store_load(const struct memory_store *store, struct core *core);
bool memory_store_has_payload(const struct memory_store *store, Payload *hashes);

/* The last attempt of every job there has been, by id. It points into the store. */
JobList *memory_store_history(const struct memory_store *store, struct arena *arena);

/* NULL if it was never stored. It points into the store. */
const Step *memory_store_step(const struct memory_store *store, uint64_t job_id, uint32_t attempt,
                              uint32_t id);

#endif
