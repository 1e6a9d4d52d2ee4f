/* rescue.h - steps' output files that were named under /tmp, and so made in the job's own /tmp.
 *
 * The owner may have meant the host's. Whoever opens one notes it in the job's /tmp, and what is
 * still there at the end of the job is moved to the same path on the host.
 */
#ifndef NET_RESCUE_H
#define NET_RESCUE_H

#include <stdbool.h>

#include "base/err.h"
#include "model/job.pb-c.h"

/* Whether the /tmp that this process sees is a job's own. */
bool rescue_tmp_is_private(void);

/* Of a file that has just been opened. It does nothing outside a job's own /tmp. */
MUST_USE enum err_code rescue_note(const char *path, bool was_emptied, struct err *err);

/* Whether the folder, which was a job's /tmp, has notes. */
bool rescue_is_needed(const char *folder);

/* For a child in the host's mounts, which becomes the owner. Failures are logged. */
void rescue_files(const char *folder, const Job *job);

#endif
