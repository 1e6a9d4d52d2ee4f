/* stores.h - where the controllers' store is: the real SQLite engine on the simulated disk, either
 * as a controller's own or behaving as a database server that several share. */
#ifndef SIMULATION_STORES_H
#define SIMULATION_STORES_H

#include "store/place.h"

/* `folder` is a real one, for the small files that a store keeps beside its database. */
void stores_begin(const char *folder, bool is_shared);

bool stores_are_shared(void);
struct store_place stores_place(void);

/* The next commit to a shared one gets no answer, and may or may not have been made. */
void stores_lose_next_answer(void);

#endif
