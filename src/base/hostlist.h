/* hostlist.h - lists of node names, written as "gpu[08-10,15],login,r[1-2]c[3-4]". */
#ifndef BASE_HOSTLIST_H
#define BASE_HOSTLIST_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "base/strlist.h"

enum {
    HOSTLIST_MOST_NAMES = 1000000,
    HOSTLIST_LONGEST_NAME = 255,
};

/* Appends the names in the order written. Commas or blanks separate entries. */
MUST_USE enum err_code hostlist_expand(const char *text, struct strlist *names, struct err *err);

/* Folds neighbours into ranges and keeps the order: c3 c1 c2 gives "c[3,1-2]". */
void hostlist_format(struct buf *out, char *const *names, size_t count);
char *hostlist_text(struct arena *arena, char *const *names, size_t count);

/* Orders by prefix and then by number, so that n2 comes before n10. */
int hostlist_compare(const char *a, const char *b);
void hostlist_sort(char **names, size_t count);

#endif
