/* reader.h - fills structures from the maps of a site file, through tables of keys.
 *
 * Private to src/site. What a key function stores lives in the site's own arena.
 */
#ifndef SITE_READER_H
#define SITE_READER_H

#include <glib.h>

#include "base/strlist.h"
#include "site/document.h"
#include "site/site.h"

struct site_storage {
    struct arena arena;
    GHashTable *nodes; /* names, to a struct declaration each */
    GHashTable *logins;
    GHashTable *partitions;
    GHashTable *switches;
    GHashTable *licences;
    GHashTable *accounts;
    GHashTable *qos;
};

struct declaration {
    size_t position;
    size_t line;
};

struct reader {
    struct site *site;
    struct arena *arena;
    const struct key *key; /* the row that is being read */
    size_t listed_nodes;   /* in all host lists so far */
    size_t fault_line;     /* 0 until a failure has been placed */
};

/* err_set, for a fault on a given line. A key function that uses plain err_set has its failure
 * placed at the key. */
#define reader_fail(reader, line, err, ...) \
    ((reader)->fault_line = (line), err_set(err, __VA_ARGS__))

/* Places a failure that is already in `err`, and gives its code. */
enum err_code reader_blame(struct reader *reader, size_t line, const struct err *err);

typedef enum err_code word_check_fn(const char *word, struct err *err);
typedef enum err_code key_fn(struct reader *reader, const struct value *value, void *field,
                             struct err *err);

struct key {
    const char *name;
    key_fn *read;
    size_t field; /* an offset into the target */
    bool required;
    const char *usual; /* read in its place if it is left out, as if it had been typed */
    /* The rest are for the readers that say so in values.h. */
    uint32_t least;
    uint32_t most;
    const char *const *choices; /* ends with NULL */
    ptrdiff_t count_at;         /* set by LIST_FIELD */
    word_check_fn *check;
    const char *separators;
    unsigned tag; /* for its own table's use, as to tell apart the rows that share a reader */
};

/* In the row of a section whose own keys have usual values, so that they are read without it. */
#define USUALLY_EMPTY .usual = ""

/* In a row, in place of the offset, for an array whose length is in another member. */
#define LIST_FIELD(type, items, count) \
    offsetof(type, items), \
        .count_at = (ptrdiff_t)offsetof(type, count) - (ptrdiff_t)offsetof(type, items)

/* The length that goes with such a field of the row that is being read. */
static inline size_t *reader_count_of(const struct reader *reader, void *field)
{
    return (size_t *)((char *)field + reader->key->count_at);
}

struct key_table {
    const char *subject; /* for messages, as in "a partition" */
    const struct key *keys;
    size_t count;
    const char *ignored_prefix; /* optional: keys that start so are the site's own */
};

/* Keys are read in the order of the table, whatever their order in the file. No value is an
 * empty map. */
MUST_USE enum err_code reader_read_map(struct reader *reader, const struct key_table *table,
                                       const struct value *map, void *target, struct err *err);

/* Calls `read` on each entry of a list, with the same `field`. No value is an empty list. */
MUST_USE enum err_code reader_read_list(struct reader *reader, const struct value *list,
                                        key_fn *read, void *field, struct err *err);

/* Fails if a list or a map has more entries. */
MUST_USE enum err_code reader_check_count(const struct value *value, size_t most, struct err *err);

/* Fails if the table has the name. */
MUST_USE enum err_code reader_check_new(struct reader *reader, GHashTable *table, const char *kind,
                                        const char *name, size_t line, struct err *err);

/* Enters a name, which must outlive the table, at the next position. `kind` is for messages. */
MUST_USE enum err_code reader_declare(struct reader *reader, GHashTable *table, const char *kind,
                                      const char *name, size_t line, struct err *err);

#endif
