/* description.h - the OpenAPI description, merged from its fragments. See openapi/base.yaml. */
#ifndef PORTAL_DESCRIPTION_H
#define PORTAL_DESCRIPTION_H

#include <jansson.h>

#include "base/err.h"
#include "portal/embedded.h"

/* The caller owns the result. */
MUST_USE enum err_code description_merge(const struct embedded *fragments, json_t **description,
                                         struct err *err);

/* What `node` refers to if it has a $ref, else itself. NULL if that leads nowhere. */
json_t *description_follow(const json_t *description, json_t *node);

#endif
