/* database.h - one connection to either engine, for the store's own files.
 *
 * Both engines have the same tables, of 64-bit numbers and bytes, so a statement is written once,
 * with parameters $1, $2 and so on. Its text must be static, since it is prepared once and found
 * again by its address. A connection is used by one thread at a time.
 */
#ifndef STORE_DATABASE_H
#define STORE_DATABASE_H

#include <glib.h>

#include "base/err.h"
#include "model/changes.h"
#include "store/place.h"

enum {
    DATABASE_MOST_VALUES = 64 /* parameters, or columns */
};

/* NULL is read as a zeroed one. */
struct datum {
    int64_t number;
    struct bytes bytes;
    bool is_bytes;
};

struct statement {
    const char *sql;
    const struct datum *values;
    size_t count;
};

#define NUMBER(value) ((struct datum){(int64_t)(value)})
#define BYTES(value) ((struct datum){.bytes = (value), .is_bytes = true})
#define BARE(sql) ((struct statement){sql})
#define STATEMENT(sql, ...) \
    ((struct statement){sql, (const struct datum[]){__VA_ARGS__}, \
                        sizeof((const struct datum[]){__VA_ARGS__}) / sizeof(struct datum)})

/* The row is lent for the call, which must not use the connection. */
typedef enum err_code row_fn(void *context, const struct datum *row, struct err *err);

enum database_use {
    DATABASE_READ,
    DATABASE_WRITE, /* creates or migrates the tables, and shuts out any earlier writer */
    DATABASE_LEASE, /* PostgreSQL only */
};

/* Each engine's own connection begins with this. */
struct database {
    const struct driver *driver;
    char *name; /* for messages */
};

struct driver {
    bool is_local;
    const char *witness_file;
    const char *begin_snapshot;
    /* Sets *db if it needs closing, even on failure. */
    enum err_code (*open)(const struct store_place *place, enum database_use use,
                          struct database **db, struct err *err);
    void (*close)(struct database *db);
    enum err_code (*select)(struct database *db, struct statement query, row_fn *visit,
                            void *context, struct err *err);
    /* Starts a transaction that writes. */
    enum err_code (*begin)(struct database *db, struct err *err);
    /* The values are copied. A failure may show only in a later call. */
    enum err_code (*send)(struct database *db, struct statement statement, struct err *err);
    enum err_code (*commit)(struct database *db, struct err *err);
    /* After any failure since `begin`. */
    void (*abandon)(struct database *db, enum err_code cause);
    /* The store has been found whole. May be NULL. */
    void (*trust)(struct database *db);
};

extern const struct driver sqlite_driver;
extern const struct driver postgres_driver;

const struct driver *database_driver(const struct store_place *place);

MUST_USE enum err_code database_open(const struct store_place *place, enum database_use use,
                                     struct database **db, struct err *err);

/* Closes *db unless it is NULL, and makes it NULL. */
void database_close(struct database **db);
#define AUTO_DATABASE __attribute__((cleanup(database_close)))

/* `visit` may be NULL. */
MUST_USE enum err_code database_select(struct database *db, struct statement query, row_fn *visit,
                                       void *context, struct err *err);

/* The first column of the last row. It is left alone if there is none. */
MUST_USE enum err_code database_number(struct database *db, struct statement query, int64_t *number,
                                       struct err *err);

/* Appends the first column of every row to an array of int64_t. */
MUST_USE enum err_code database_numbers(struct database *db, struct statement query,
                                        GArray *numbers, struct err *err);

/* Copies of rows, for work that should not keep a statement open. Set `columns`, and zero the rest.
 */
struct row_list {
    size_t columns;
    size_t count;
    struct datum **rows;
    struct arena arena;
};

void row_list_free(struct row_list *list);
#define AUTO_ROW_LIST __attribute__((cleanup(row_list_free)))

/* Replaces what the list holds. */
MUST_USE enum err_code database_fetch(struct database *db, struct statement query,
                                      struct row_list *list, struct err *err);

/* Refuses a format that is newer than `known`. */
MUST_USE enum err_code database_check_version(const struct database *db, int64_t version,
                                              size_t known, struct err *err);

#endif
