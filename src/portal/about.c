/* about.c - the site's public description. The controller makes it, since only that knows which
 * site is in force. */
#include "portal/tables.h"
#include "sheet/message.h"

static enum err_code answer(struct exchange *exchange, Reply *reply, struct err *err)
{
    if (reply->body_case != REPLY__BODY_DESCRIPTION)
        return err_set(err, ERR_INVALID, "the controller gave no description");
    return exchange_answer(exchange, HTTP_OK, message_to_json(reply->description));
}

static enum err_code get_about(struct exchange *exchange, UNUSED struct err *err)
{
    Empty nothing = EMPTY__INIT;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_DESCRIBE;
    call.describe = &nothing;
    return exchange_call(exchange, &call, answer);
}

const struct portal_handler portal_about_handlers[] = {
    {"get_about", get_about},
    {0},
};
