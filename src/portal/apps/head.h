/* head.h - the head of an HTTP/1 request or response, read line by line as it comes.
 *
 * libevent's own server holds a whole body in memory, so the apps' proxy cannot use it. A head is
 * always written anew from what was understood, so both sides read it alike.
 */
#ifndef PORTAL_APPS_HEAD_H
#define PORTAL_APPS_HEAD_H

#include <event2/buffer.h>
#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"

struct head_field {
    char *name;
    char *value;
};

/* A zeroed one is empty. */
struct head {
    char *words[3]; /* of the first line; the last has all the rest */
    struct head_field *fields;
    size_t field_count;
    size_t bytes;
    bool is_whole;
    struct arena arena;
};

/* Leaves it empty. */
void head_free(struct head *head);

/* Takes whole lines from `input`, until the head is whole. */
MUST_USE enum err_code head_read(struct head *head, struct evbuffer *input, struct err *err);

/* The first of that name, or NULL. */
const char *head_get(const struct head *head, const char *name);
size_t head_count(const struct head *head, const char *name);

/* Whether any field of that name has the word in its list. */
bool head_lists(const struct head *head, const char *name, const char *word);

#endif
