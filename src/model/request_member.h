/* request_member.h - for tables whose rows each name a member of a job's request. */
#ifndef MODEL_REQUEST_MEMBER_H
#define MODEL_REQUEST_MEMBER_H

#include <stddef.h>

#include "model/job.pb-c.h"

enum request_part {
    IN_REQUEST,
    IN_RESOURCES,
    IN_CHUNK, /* the first */
    IN_BATCH,
};

/* It is as constant as the request is. The request must have the part. */
static inline void *request_member(const JobRequest *request, enum request_part part, size_t offset)
{
    switch (part) {
    case IN_RESOURCES:
        return (char *)request->resources + offset;
    case IN_CHUNK:
        return (char *)request->resources->chunks[0] + offset;
    case IN_BATCH:
        return (char *)request->batch + offset;
    default:
        return (char *)request + offset;
    }
}

#endif
