/* schema.h - checking a value against a schema of the description. openapi/base.yaml lists the
 * keywords. */
#ifndef PORTAL_SCHEMA_H
#define PORTAL_SCHEMA_H

#include <jansson.h>
#include <stdbool.h>

#include "base/err.h"

struct schemas;

/* `description` must outlive the result, which the caller owns. */
struct schemas *schemas_new(const json_t *description);
void schemas_free(struct schemas *schemas);

/* Comes first. It fails if the schema asks for anything that would go unchecked. */
MUST_USE enum err_code schemas_prepare(struct schemas *schemas, json_t *schema, struct err *err);

/* Messages call the value `name`, or "the body" if that is NULL. */
MUST_USE enum err_code schemas_check(const struct schemas *schemas, json_t *schema, json_t *value,
                                     const char *name, struct err *err);

/* Whether its `type` is or lists that one. */
bool schema_has_type(const json_t *schema, const char *type);

#endif
