/* place.h - where a store is: in SQLite, in a folder; or in PostgreSQL. It borrows all its parts.
 */
#ifndef STORE_PLACE_H
#define STORE_PLACE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define STORE_SQLITE_FILE "drover.db"

/* One spell as the leader; see lease.h. Any thread may ask whether it lasts. */
struct store_term {
    int64_t epoch;
    _Atomic int64_t until_ms; /* by store_term_clock_ms */
};

/* Steady, and counts the time that the machine sleeps. */
int64_t store_term_clock_ms(void);

/* True for NULL, which stands for a store that has no other writer. */
bool store_term_lasts(const struct store_term *term);

/* With only a folder, it is SQLite's. */
struct store_place {
    const char *folder;   /* a store that is written keeps small files here, under either engine */
    const char *database; /* libpq's connection string, or NULL */
    const struct driver *driver;
    const struct store_term *term; /* if there is one, every wait ends when it does */
};

/* `database` may be NULL. Only a program that calls this loads libpq. */
struct store_place store_place_at(const char *folder, const char *database);

#endif
