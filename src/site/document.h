/* document.h - one YAML document as a tree, with aliases followed and merges made.
 *
 * The tree lives in the caller's arena. Aliases share values, and never form a cycle.
 */
#ifndef SITE_DOCUMENT_H
#define SITE_DOCUMENT_H

#include <stddef.h>

#include "base/arena.h"
#include "base/err.h"

enum value_kind {
    VALUE_NOTHING,
    VALUE_TEXT,
    VALUE_LIST,
    VALUE_MAP,
};

struct member {
    const struct value *key; /* in a map: text that no other member has */
    const struct value *value;
};

struct value {
    enum value_kind kind;
    size_t line;
    const char *text; /* as typed; empty for a list or a map */
    struct member *members;
    size_t count;
};

/* On failure, *line is where the fault is. */
MUST_USE enum err_code document_parse(const char *text, size_t length, struct arena *arena,
                                      const struct value **root, size_t *line, struct err *err);

/* NULL if the map lacks the key. */
const struct member *value_find(const struct value *map, const char *key);

#endif
