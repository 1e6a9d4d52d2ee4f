/* sieve.h - a Bloom filter of the users, accounts, names, states and nodes of a block's jobs, by
 * which a search passes over most of the blocks that have nothing for it.
 */
#ifndef STORE_SIEVE_H
#define STORE_SIEVE_H

#include <glib.h>

#include "base/err.h"
#include "model/call.pb-c.h"
#include "model/changes.h"

enum {
    SIEVE_PART_BYTES = 2048,
    SIEVE_FACETS = 5,
};

/* A zeroed one is empty. Nodes have the second part, since one wide job can fill it. */
struct sieve {
    uint8_t parts[2][SIEVE_PART_BYTES];
};

void sieve_add(struct sieve *sieve, const Job *job);

/* What a filter asks of a sieve. A zeroed one asks nothing. */
struct sieve_test {
    GArray *hashes[SIEVE_FACETS];
};

MUST_USE enum err_code sieve_test_init(struct sieve_test *test, const JobFilter *filter,
                                       struct err *err);
void sieve_test_free(struct sieve_test *test);
#define AUTO_SIEVE_TEST __attribute__((cleanup(sieve_test_free)))

bool sieve_test_asks_anything(const struct sieve_test *test);

/* False only if none of the sieve's jobs matches the filter. */
bool sieve_may_match(struct bytes sieve, const struct sieve_test *test);

#endif
