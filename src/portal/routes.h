/* routes.h - the operations of the OpenAPI description, and finding a request's among them. */
#ifndef PORTAL_ROUTES_H
#define PORTAL_ROUTES_H

#include "portal/exchange.h"
#include "portal/schema.h"

#define ROUTES_KEY_HEADER "Idempotency-Key"

enum parameter_place {
    IN_PATH,
    IN_QUERY,
    IN_HEADER,
};

struct parameter {
    const char *name;
    enum parameter_place place;
    size_t segment; /* of the path */
    bool is_required;
    json_t *schema;
    json_t *item_schema; /* NULL unless it is an array */
};

struct segments {
    char **items;
    size_t count;
};

struct route {
    const char *operation;
    const char *method_name;
    enum evhttp_cmd_type method;
    struct segments path;
    bool is_public;
    bool is_websocket;
    portal_fn *serve; /* NULL for a valet's */
    struct parameter *parameters;
    size_t parameter_count;
    json_t *content; /* the types of its body; NULL if it takes none */
    bool needs_body;
};

/* Read-only. */
struct routes {
    json_t *description;
    char *text; /* the same, as it is served */
    struct schemas *schemas;
    struct route *items;
    size_t count;
    struct arena arena;
};

/* routes_free must follow, even on failure, and accepts NULL. */
MUST_USE enum err_code routes_new(struct routes **routes, struct err *err);
void routes_free(struct routes *routes);

/* They are left encoded, and live in the arena. */
struct segments routes_split(const char *path, struct arena *arena);

/* If there is none, `allowed` gets the methods that the path has. */
const struct route *routes_find(const struct routes *routes, enum evhttp_cmd_type method,
                                struct segments path, struct buf *allowed);

#endif
