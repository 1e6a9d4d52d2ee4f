/* serving.h - one call: it is vetted, what it needs is fetched, and it is put to the core.
 *
 * The core cannot wait. So a call that needs names, forgotten jobs, a forecast or the submission
 * hook's verdict is set aside, and is served afresh when they have come.
 */
#ifndef CONTROLLER_SERVING_H
#define CONTROLLER_SERVING_H

#include "controller/directory.h"
#include "controller/server.h"

/* For a call that does not wait in the call queue. A refusal is returned, and not sent. This may
 * close the connection. */
MUST_USE enum err_code serving_begin(struct connection *connection, struct err *err);

/* For the call queue. This may close the connection. */
void serving_take_turn(struct connection *connection);

/* What a call was set aside for has come, or has failed. Its context is the server. */
directory_fn serving_resume;

/* Whether a listing has pieces to come, which wait for serving_go_on. */
bool serving_has_more(const struct connection *connection);

/* All that was sent has gone out, so a listing may make its next piece. */
void serving_go_on(struct connection *connection);

#endif
