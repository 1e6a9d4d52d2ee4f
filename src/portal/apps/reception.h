/* reception.h - what the apps' origin answers by itself, and whose request it is otherwise. */
#ifndef PORTAL_APPS_RECEPTION_H
#define PORTAL_APPS_RECEPTION_H

#include "portal/apps/head.h"
#include "portal/apps/origin.h"

/* Gives the caller's credential, lent for this turn of the loop, and the job that is asked for. Or
 * gives NULL, having written a last response to `output`. */
const char *reception_receive(struct app_origin *origin, const struct head *request,
                              struct evbuffer *output, uint64_t *job_id);

/* Writes a last response, in plain text. */
void reception_refuse(struct evbuffer *output, unsigned status, const char *why);

#endif
