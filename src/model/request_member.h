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

/* It is as constant as the request is. */
static inline void *request_member(const JobRequest *request, enum request_part part, size_t offset)
{
    const void *parts[] = {
        [IN_REQUEST] = request,
        [IN_RESOURCES] = request->resources,
        [IN_CHUNK] = request->resources->chunks[0],
        [IN_BATCH] = request->batch,
    };
    return (char *)parts[part] + offset;
}

#endif
