/* The controller never answers a call that knows its site. A reload cuts that call off. */
#include "portal/site_watch.h"

#include <string.h>

#include "base/log.h"
#include "net/client.h"

enum {
    PAUSE_US = 250 * 1000
};

struct site_watch {
    struct portal *portal;
    struct site *first; /* which has the settings */
    struct site *later;
    char *digest;
    struct portal_call *call;
    struct event *pause;
};

static void warn_of_stale_keys(const struct site_watch *watch)
{
    AUTO_STRLIST struct strlist changed = {0};
    site_portal_add_changed_keys(watch->first->portal, watch->portal->site->portal, &changed);
    for (size_t i = 0; i < changed.count; i++)
        log_warning("'%s' has changed, which takes effect at a restart", changed.items[i]);
}

static enum err_code take(struct site_watch *watch, const Reply *reply, struct err *err)
{
    if (reply->body_case != REPLY__BODY_SITE_TEXT)
        return err_set(err, ERR_SYSTEM, "the controller's reply holds no site");
    const SiteText *given = reply->site_text;
    free(watch->digest);
    watch->digest = xstrdup(given->digest);
    struct site *site = NULL;
    TRY(site_parse("the site file", (const char *)given->text.data, given->text.len, &site, err));
    site_free(watch->later);
    *(watch->first ? &watch->later : &watch->first) = site;
    watch->portal->site = site;
    warn_of_stale_keys(watch);
    return ERR_NONE;
}

static void on_reply(void *context, Reply *reply, UNUSED const struct err *failure)
{
    struct site_watch *watch = context;
    watch->call = NULL;
    struct err err;
    if (reply && take(watch, reply, &err))
        log_warning("cannot follow the site: %s", err.message);
    event_add(watch->pause, &(struct timeval){0, PAUSE_US});
}

static void ask(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct site_watch *watch = context;
    ReadSite wish = READ_SITE__INIT;
    wish.known_digest = watch->digest;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_READ_SITE;
    call.read_site = &wish;
    watch->call = portal_call(watch->portal, &call, on_reply, watch);
}

enum err_code site_watch_new(struct portal *portal, struct site_watch **made, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_READ_SITE, &(ReadSite)READ_SITE__INIT, &arena, &reply, err));
    struct site_watch *watch = xmalloc(sizeof *watch);
    *watch = (struct site_watch){portal, .pause = evtimer_new(portal->loop, ask, watch)};
    if (take(watch, reply, err)) {
        site_watch_free(watch);
        return err->code;
    }
    portal->settings = watch->first->portal;
    event_active(watch->pause, 0, 0);
    *made = watch;
    return ERR_NONE;
}

void site_watch_free(struct site_watch *watch)
{
    if (!watch)
        return;
    portal_call_withdraw(watch->call);
    event_free(watch->pause);
    site_free(watch->first);
    site_free(watch->later);
    free(watch->digest);
    free(watch);
}
