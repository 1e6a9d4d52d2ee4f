#include "portal/apps/tickets.h"

#include <glib.h>
#include <string.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"

enum {
    SECRET_BYTES = 32,
    TICKET_LIFE_MS = 120 * 1000,
    MOST_TICKETS = 16, /* of one badge */
};

/* The keys are digests, so that the time of a look-up tells nothing of a secret. */
struct tickets {
    struct door *door;
    GHashTable *by_credential; /* badges, which it owns */
    GHashTable *badges;
    GHashTable *tickets; /* which it owns */
};

struct badge {
    struct tickets *owner;
    char *secret;
    char *credential;
    struct door_visit *visit;
    GQueue tickets;
};

struct ticket {
    struct badge *badge;
    char *secret;
    uint64_t job_id;
    int64_t expires_ms;
    char *host;
    char **referrers;
};

static char *digest_of(const char *secret)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
}

static void *look_up(GHashTable *table, const char *secret)
{
    g_autofree char *digest = digest_of(secret);
    return g_hash_table_lookup(table, digest);
}

static void forget(GHashTable *table, const char *secret)
{
    g_autofree char *digest = digest_of(secret);
    g_hash_table_remove(table, digest);
}

static char *new_secret(void)
{
    uint8_t bytes[SECRET_BYTES];
    random_fill(bytes, sizeof bytes);
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, sizeof bytes);
}

static void free_ticket(void *pointer)
{
    struct ticket *ticket = pointer;
    g_queue_remove(&ticket->badge->tickets, ticket);
    g_free(ticket->secret);
    free(ticket->host);
    g_strfreev(ticket->referrers);
    free(ticket);
}

static void drop_oldest_ticket(struct badge *badge)
{
    forget(badge->owner->tickets, ((struct ticket *)g_queue_peek_head(&badge->tickets))->secret);
}

static void free_badge(void *pointer)
{
    struct badge *badge = pointer;
    while (badge->tickets.length > 0)
        drop_oldest_ticket(badge);
    forget(badge->owner->badges, badge->secret);
    door_leave(badge->visit);
    g_free(badge->secret);
    explicit_bzero(badge->credential, strlen(badge->credential));
    free(badge->credential);
    free(badge);
}

struct tickets *tickets_new(struct door *door)
{
    struct tickets *tickets = xmalloc(sizeof *tickets);
    *tickets = (struct tickets){
        door,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_badge),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_ticket),
    };
    return tickets;
}

void tickets_free(struct tickets *tickets)
{
    g_hash_table_destroy(tickets->by_credential);
    g_hash_table_destroy(tickets->badges);
    g_hash_table_destroy(tickets->tickets);
    free(tickets);
}

static void on_admitted(UNUSED void *context, UNUSED const struct door_caller *caller)
{
}

static void on_refused(void *context, UNUSED const struct err *why)
{
    const struct badge *badge = context;
    forget(badge->owner->by_credential, badge->credential);
}

static struct badge *badge_for(struct tickets *tickets, const char *credential)
{
    static const struct door_handlers handlers = {on_admitted, on_refused};
    struct badge *badge = look_up(tickets->by_credential, credential);
    if (badge)
        return badge;
    badge = xmalloc(sizeof *badge);
    *badge = (struct badge){tickets, new_secret(), xstrdup(credential),
                            door_readmit(tickets->door, credential, &handlers, badge)};
    g_hash_table_insert(tickets->by_credential, digest_of(credential), badge);
    g_hash_table_insert(tickets->badges, digest_of(badge->secret), badge);
    return badge;
}

const char *tickets_issue(struct tickets *tickets, const char *credential,
                          const struct ticket_terms *terms)
{
    struct badge *badge = badge_for(tickets, credential);
    if (badge->tickets.length == MOST_TICKETS)
        drop_oldest_ticket(badge);
    struct ticket *ticket = xmalloc(sizeof *ticket);
    *ticket = (struct ticket){badge,
                              new_secret(),
                              terms->job_id,
                              clock_steady_ms() + TICKET_LIFE_MS,
                              xstrdup(terms->host),
                              g_strdupv((char **)terms->referrers)};
    g_queue_push_tail(&badge->tickets, ticket);
    g_hash_table_insert(tickets->tickets, digest_of(ticket->secret), ticket);
    return ticket->secret;
}

/* Else a user could send another a link with a ticket of their own, and have their app's script run
 * on the origin where the other's apps are. */
static bool comes_from_portal(const struct ticket *ticket, const struct head *request)
{
    const char *referrer = head_get(request, "Referer");
    if (strcasecmp(head_get(request, "Host"), ticket->host) != 0)
        return false;
    for (char **origin = ticket->referrers; referrer && *origin; origin++)
        if (text_starts_with(referrer, *origin) && referrer[strlen(*origin)] == '/')
            return true;
    return false;
}

enum err_code tickets_redeem(struct tickets *tickets, const char *secret,
                             const struct head *request, const char **badge, uint64_t *job_id,
                             struct err *err)
{
    const struct ticket *ticket = look_up(tickets->tickets, secret);
    bool is_live = ticket && clock_steady_ms() < ticket->expires_ms;
    bool is_good = is_live && comes_from_portal(ticket, request);
    if (is_good) {
        *badge = ticket->badge->secret;
        *job_id = ticket->job_id;
    }
    forget(tickets->tickets, secret);
    if (!is_live)
        return err_set(err, ERR_DENIED,
                       "this ticket is used or too old; open the app from the portal again");
    if (!is_good)
        return err_set(err, ERR_DENIED,
                       "your browser did not say that you came from the portal; open the app "
                       "there, and let the browser send its Referer header");
    return ERR_NONE;
}

const char *tickets_find_credential(const struct tickets *tickets, const char *badge)
{
    const struct badge *found = look_up(tickets->badges, badge);
    return found ? found->credential : NULL;
}
