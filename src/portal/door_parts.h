/* door_parts.h - what the door's own files share, and session.c and renewal.c, which knock too. */
#ifndef PORTAL_DOOR_PARTS_H
#define PORTAL_DOOR_PARTS_H

#include <glib.h>

#include "base/arena.h"
#include "net/channel.h"
#include "portal/door.h"

/* Beside the sign-on proxy's own header, which names the user. */
#define DOOR_PROXY_SECRET_HEADER "Drover-Proxy-Secret"

struct door {
    struct event_base *loop;
    struct arena arena;
    const char *socket;
    const char *node_socket;
    const char *cookie; /* its name */
    bool is_secure;

    struct channel *watch; /* NULL between tries */
    int watch_fd;
    bool is_watching; /* so every revocation from now on is heard of */
    unsigned failures;
    struct event *retry;
    struct err trouble;     /* why it is not watching */
    DoorSettings *settings; /* a clone; NULL until they are first known */
    uint64_t revocations;

    GHashTable *holders; /* by secret */
    GHashTable *knocks;
    size_t guesses; /* of passwords, under way */
    struct strikes *strikes;
};

/* Connects and sends. NULL, with errno set, if nothing listens there. `fd` may be NULL. */
struct channel *door_dial(struct door *door, const char *path, const void *message,
                          const struct channel_handlers *handlers, void *context, int *fd);

/* Called once, with an answer or else an error. The knock is then gone. */
typedef void door_answer_fn(void *context, const DoorAnswer *answer, const struct err *why);

/* For any kind but VALET. Failed passwords are limited here. */
struct door_knock *door_knock(struct door *door, const Knock *knock, door_answer_fn *answered,
                              void *context);
void door_free_knock(void *knock);

/* The value for a session's cookie. One that the sign-on proxy has opened for `proxy_user` is good
 * only while the proxy names that user. It lives in the arena. */
char *door_cookie_value(const char *secret, const char *proxy_user, struct arena *arena);

/* The pass that a request carries, in the arena; else an ERR_DENIED that says what is wrong. */
MUST_USE enum err_code door_read_pass(const struct door *door, const struct evkeyvalq *headers,
                                      struct arena *arena, struct door_caller *caller,
                                      struct err *err);

#endif
