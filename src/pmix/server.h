/* server.h - OpenPMIx's server, set up for one node's tasks of one step. A process has only one. */
#ifndef PMIX_SERVER_OF_STEP_H
#define PMIX_SERVER_OF_STEP_H

#include "base/err.h"
#include "model/wireup.pb-c.h"

/* Called on the library's own thread. */
typedef void server_tell_fn(const FromPmix *message);

/* `folder` is the user's, for the tasks' session files. It gives the loopback port that the
 * library has chosen to listen on. `setup` must outlive the server. */
MUST_USE enum err_code server_start(const PmixSetup *setup, const char *folder,
                                    server_tell_fn *tell, uint16_t *port, struct err *err);

/* Ends the fence that was told of. */
void server_gathered(const void *bytes, size_t length);

#endif
