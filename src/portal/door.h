/* door.h - who is calling the portal, and the way to that user's valet. Nothing here waits.
 *
 * A request carries a pass: a personal token as `Authorization: Bearer`, or a session in a cookie.
 * The controller says whose it is, and tells the door of every revocation. Whatever needs root is
 * asked of a doorman, which checks the credential for itself.
 *
 * Callbacks come only from the loop, never from inside a call below, and may free their object.
 * ERR_DENIED means that the credential is missing or bad (401), ERR_TRY_LATER that there have been
 * too many attempts (429), and any other code that the cluster could not say (503).
 */
#ifndef PORTAL_DOOR_H
#define PORTAL_DOOR_H

#include <event2/event.h>
#include <event2/keyvalq_struct.h>
#include <stdbool.h>

#include "base/err.h"
#include "model/pass.pb-c.h"

/* The name of each of the portal's cookies holds this. None may ever reach an app. */
#define DOOR_COOKIE_STEM "drover_session"

struct door;
struct door_visit;
struct door_knock;

/* For the cluster that net/client.h finds. `port` keeps the cookies of two portals on one host
 * apart, and `is_secure` says that browsers come by HTTPS. Free it after its visits and knocks. */
struct door *door_new(struct event_base *loop, unsigned port, bool is_secure);
void door_free(struct door *door);

struct door_caller {
    const Pass *pass; /* its uid and user are the caller's */
    const char *secret;
    bool by_cookie; /* so the browser sent it unasked, and the request may be forged */
};

struct door_handlers {
    /* The caller lasts as long as the visit. */
    void (*admitted)(void *context, const struct door_caller *caller);
    /* In place of `admitted`; or at any time after it, when the pass is revoked or expires. The
     * request, stream or terminal must then end. Nothing follows. */
    void (*refused)(void *context, const struct err *why);
};

/* Keep the visit as long as the request, and whatever it turns into. It keeps nothing of
 * `headers`. door_leave accepts NULL. */
struct door_visit *door_admit(struct door *door, const struct evkeyvalq *headers,
                              const struct door_handlers *handlers, void *context);

/* The same for a pass that was admitted earlier, by its secret. */
struct door_visit *door_readmit(struct door *door, const char *secret,
                                const struct door_handlers *handlers, void *context);
void door_leave(struct door_visit *visit);

/* Called once, after which the knock is gone. It takes over `fd`: a non-blocking Unix socket to a
 * new drover-valet, which ends when that is closed. If `fd` is -1, `why` says why. */
typedef void door_valet_fn(void *context, int fd, const struct err *why);

/* The knock does not depend on the caller's visit. door_cancel accepts NULL. */
struct door_knock *door_start_valet(struct door *door, const struct door_caller *caller,
                                    door_valet_fn *started, void *context);
void door_cancel(struct door_knock *knock);

#endif
