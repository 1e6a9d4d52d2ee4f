#include "core/audit/notices.h"

#include <string.h>

#include "core/audit/archive.h"
#include "core/listing/change_feed.h"
#include "model/limits.h"

void notices_send(struct core *core, const Notice *notice)
{
    Notice numbered = *notice;
    archive_add_notice(core, &numbered);
    change_feed_note(core, CHANGE_FEED_NOTICES, 0);
    if (core->sink.notice)
        core->sink.notice(core->sink.context, &numbered);
}

static enum err_code check(const struct site *site, const Notice *notice, struct err *err)
{
    if (!*notice->subject)
        return err_set(err, ERR_INVALID, "a notice needs a subject");
    if (site_check_name(notice->topic, err))
        return err_prefix(err, "a notice's topic");
    if (notice->n_users == 0 && notice->n_condos == 0 && !notice->to_administrators)
        return err_set(err, ERR_INVALID, "a notice must be to someone");
    if (notice__get_packed_size(notice) > LIMIT_NOTICE_BYTES)
        return err_set(err, ERR_TOO_BIG, "a notice may have at most %d bytes", LIMIT_NOTICE_BYTES);
    for (size_t i = 0; i < notice->n_condos; i++)
        if (!site_find_condo(site, notice->condos[i]))
            return err_set(err, ERR_INVALID, "there is no condo '%.80s'", notice->condos[i]);
    for (size_t i = 0; i < notice->n_users; i++)
        if (site_check_text(notice->users[i], err))
            return err_prefix(err, "a user's name");
    return ERR_NONE;
}

enum err_code notices_send_all(struct core *core, const SendNotices *call, struct err *err)
{
    for (size_t i = 0; i < call->n_notices; i++)
        TRY(check(core->site, call->notices[i], err));
    for (size_t i = 0; i < call->n_notices; i++)
        notices_send(core, call->notices[i]);
    return ERR_NONE;
}
