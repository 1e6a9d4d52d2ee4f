/* about.c - the site's public description. The controller makes it, since it has the inventory's
 * dates of retirement. While it is down, the last one is given. */
#include "api/handler.h"
#include "portal/cache.h"
#include "portal/tables.h"
#include "sheet/message.h"
#include "sheet/unicode.h"

static enum err_code make_about(const struct cache_source *from, struct buf *body, struct err *err)
{
    if (!from->replies || from->replies[0]->body_case != REPLY__BODY_DESCRIPTION)
        return err_set(err, ERR_UNREACHABLE, "the controller does not answer");
    json_auto_t *about = message_to_json(from->replies[0]->description);
    unicode_dump_json(body, about);
    return ERR_NONE;
}

static enum err_code get_about(struct exchange *exchange, UNUSED struct err *err)
{
    static const struct cache_rule rule = {API_JSON, 1000, 60000, 60, make_about};
    Call describe = cache_plain_call(CALL__BODY_DESCRIBE, &exchange->arena);
    return cache_serve(exchange, &rule, &describe, 1);
}

const struct portal_handler portal_about_handlers[] = {
    {"get_about", get_about},
    {NULL},
};
