/* findings.h - what the doctor's checks have found, with alike findings of many nodes as one. */
#ifndef ADMIN_DOCTOR_FINDINGS_H
#define ADMIN_DOCTOR_FINDINGS_H

#include <glib.h>

#include "base/arena.h"
#include "base/strlist.h"

enum verdict {
    VERDICT_OK,
    VERDICT_SKIPPED,
    VERDICT_WARNING,
    VERDICT_PROBLEM,
};

struct finding {
    const char *check;
    enum verdict verdict;
    const char *text; /* NULL, like the fix, unless it is a warning or a problem */
    const char *fix;
    struct strlist nodes;
};

/* A zeroed one is empty. */
struct findings {
    struct finding **items;
    size_t count;
    const char *check; /* the one in hand */
    GHashTable *by_words;
    struct arena arena;
};

void findings_free(struct findings *findings);
#define AUTO_FINDINGS __attribute__((cleanup(findings_free)))

/* `node` may be NULL. The texts are not copied; FINDINGS_TEXT makes one that lasts. */
void findings_add(struct findings *findings, enum verdict verdict, const char *node,
                  const char *text, const char *fix);
#define FINDINGS_TEXT(findings, ...) arena_printf(&(findings)->arena, __VA_ARGS__)

/* Appends them as a host list. */
void finding_add_nodes(const struct finding *finding, struct buf *out);

#endif
