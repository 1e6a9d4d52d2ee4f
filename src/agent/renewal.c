#include "agent/renewal.h"

#include <time.h>

#include "base/alloc.h"
#include "base/log.h"
#include "net/timer.h"

struct renewal {
    struct credentials *credentials;
    struct event *timer;
    bool unsaved; /* the certificate on disk is older than the one in use */
    renewal_send_fn *send_up;
    void *context;
};

void renewal_check(struct renewal *renewal)
{
    const X509 *certificate = credentials_certificate(renewal->credentials);
    int64_t period_ms = certificate_check_period_ms(certificate);
    timer_add_ms(renewal->timer, period_ms);
    if (!renewal->unsaved && time(NULL) < certificate_renewal_s(certificate))
        return;
    LinkUp message = LINK_UP__INIT;
    message.body_case = LINK_UP__BODY_RENEW;
    message.renew = true;
    renewal->send_up(renewal->context, &message);
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *renewal)
{
    renewal_check(renewal);
}

struct renewal *renewal_new(struct event_base *loop, struct credentials *credentials,
                            renewal_send_fn *send_up, void *context)
{
    struct renewal *renewal = xmalloc(sizeof *renewal);
    *renewal = (struct renewal){credentials, evtimer_new(loop, on_timer, renewal), false, send_up,
                                context};
    return renewal;
}

void renewal_free(struct renewal *renewal)
{
    if (renewal)
        event_free(renewal->timer);
    free(renewal);
}

void renewal_take(struct renewal *renewal, const char *certificate_pem)
{
    g_autoptr(X509) certificate = pem_parse_certificate(certificate_pem);
    struct err err;
    renewal->unsaved = certificate ? credentials_renew(renewal->credentials, certificate, &err)
                                   : err_set(&err, ERR_INVALID, "the new one is malformed");
    if (renewal->unsaved)
        log_error("cannot renew the node's certificate: %s", err.message);
    else
        log_info("renewed the node's certificate");
}
