/* storage.h - a job's file systems on this node: their variables, and its owner's folders. */
#ifndef SHEPHERD_STORAGE_H
#define SHEPHERD_STORAGE_H

#include "base/buf.h"
#include "base/err.h"
#include "model/agent.pb-c.h"

/* NAME=value strings, each ended by a NUL. */
void storage_add_variables(struct buf *out, const Launch *launch);

/* Makes sure of those that the job needs, and makes the folders that are not there yet. It may
 * block, so it is for the child that is about to drop its privilege. ERR_DENIED means that a folder
 * is somebody else's; any other failure is the node's. */
MUST_USE enum err_code storage_prepare(const Launch *launch, struct err *err);

#endif
