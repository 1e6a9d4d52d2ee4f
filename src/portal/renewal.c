#include "portal/renewal.h"

#include <openssl/ssl.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/time_units.h"
#include "net/timer.h"
#include "portal/door_parts.h"
#include "portal/secure.h"
#include "tls/certificate.h"

enum {
    WARNING_DAYS = 30
};

struct renewal {
    struct portal *portal;
    struct event *timer;
    struct door_knock *knock; /* NULL unless a doorman has been asked */
    EVP_PKEY *key;            /* the one that it was asked about */
};

static X509 *in_use(const struct renewal *renewal)
{
    return SSL_CTX_get0_certificate(renewal->portal->tls);
}

/* Connections that are open keep the one that they began with. */
static enum err_code take(struct renewal *renewal, const char *text, struct err *err)
{
    g_autoptr(X509) certificate = pem_parse_certificate(text);
    if (!certificate ||
        SSL_CTX_use_cert_and_key(renewal->portal->tls, certificate, renewal->key, NULL, 1) != 1)
        return err_set(err, ERR_SYSTEM, "the new one cannot be used: %s", pem_last_error());
    return ERR_NONE;
}

static void on_answer(void *context, const DoorAnswer *answer, const struct err *why)
{
    struct renewal *renewal = context;
    renewal->knock = NULL;
    struct err err;
    if (why || take(renewal, answer->certificate, &err))
        log_warning("cannot renew the certificate: %s", (why ? why : &err)->message);
    else
        log_info("renewed the certificate");
}

static enum err_code ask(struct renewal *renewal, struct err *err)
{
    EVP_PKEY_free(g_steal_pointer(&renewal->key));
    TRY(pem_make_key(&renewal->key, err));
    AUTO_ARENA struct arena arena = {0};
    Knock knock = KNOCK__INIT;
    knock.kind = KNOCK__KIND__CERTIFY;
    knock.public_key = secure_public_key(renewal->key, &arena);
    renewal->knock = door_knock(renewal->portal->door, &knock, on_answer, renewal);
    return ERR_NONE;
}

static void renew_if_due(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct renewal *renewal = context;
    bool is_due = clock_wall_ms() / 1000 >= certificate_renewal_s(in_use(renewal));
    struct err err;
    if (is_due && !renewal->knock && ask(renewal, &err))
        log_warning("cannot renew the certificate: %s", err.message);
    timer_add_ms(renewal->timer, certificate_check_period_ms(in_use(renewal)));
}

static void warn_if_late(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct renewal *renewal = context;
    int64_t left_days = (secure_expiry_s(renewal->portal) - clock_wall_ms() / 1000) / DAY_S;
    if (left_days < WARNING_DAYS)
        log_warning("the certificate has %d days left; the portal takes a new one as it starts",
                    (int)GREATER(left_days, 0));
    event_add(renewal->timer, &(struct timeval){DAY_S, 0});
}

struct renewal *renewal_new(struct portal *portal)
{
    bool is_clusters = !portal->settings->certificate && !portal->is_alone;
    event_callback_fn check = is_clusters ? renew_if_due : warn_if_late;
    struct renewal *renewal = xmalloc(sizeof *renewal);
    *renewal = (struct renewal){portal, evtimer_new(portal->loop, check, renewal)};
    check(-1, 0, renewal);
    return renewal;
}

void renewal_free(struct renewal *renewal)
{
    if (!renewal)
        return;
    door_cancel(renewal->knock);
    event_free(renewal->timer);
    EVP_PKEY_free(renewal->key);
    free(renewal);
}
