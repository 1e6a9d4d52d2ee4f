#include "controller/roster_lookup.h"

#include <glib.h>

#include "base/clock.h"
#include "controller/name_service.h"
#include "controller/workers.h"
#include "net/timer.h"

enum {
    THREADS = 2,
    PATIENCE_S = 10,
    PERIOD_S = 60,
};

struct roster_lookup {
    struct workers *workers;
    struct roster *roster;
    struct inquiry *inquiry; /* in hand, for the present site */
    struct event *timer;
    GArray *askers; /* NULL once it is ready */
    bool is_outdated;
    int64_t all_due_ms; /* when every name is next looked up */
    directory_fn *answered;
    void *context;
};

struct inquiry {
    struct roster_lookup *lookup;
    struct roster *roster;
    bool is_of_all; /* else only of the names that are unknown */
};

static enum roster_finding look_up(const char *name, bool is_group, uint32_t *id)
{
    AUTO_ARENA struct arena arena = {0};
    struct passwd *user = NULL;
    struct group *group = NULL;
    bool absent = !(is_group ? name_service_find_group(name, 0, &arena, &group)
                             : name_service_find_user(name, 0, &arena, &user));
    if (user || group) {
        *id = user ? user->pw_uid : group->gr_gid;
        return ROSTER_FOUND;
    }
    log_warning("a role or an account is given to the %s %s, %s", is_group ? "group" : "user", name,
                absent ? "which does not exist" : "about which the directory gives no answer");
    return absent ? ROSTER_NO_SUCH_NAME : ROSTER_NO_ANSWER;
}

static void become_ready(struct roster_lookup *lookup)
{
    g_autoptr(GArray) askers = g_steal_pointer(&lookup->askers);
    timer_add_ms(lookup->timer, GREATER(lookup->all_due_ms - clock_steady_ms(), PATIENCE_S * 1000));
    for (guint i = 0; askers && i < askers->len; i++)
        lookup->answered(lookup->context, g_array_index(askers, peer_id, i), NULL);
}

static void inquire(void *task)
{
    const struct inquiry *inquiry = task;
    (inquiry->is_of_all ? roster_resolve : roster_resolve_unknown)(inquiry->roster, look_up);
}

static void inquired(void *task)
{
    struct inquiry *inquiry = task;
    struct roster_lookup *lookup = inquiry->lookup;
    if (lookup->inquiry == inquiry) {
        lookup->inquiry = NULL;
        roster_swap(lookup->roster, inquiry->roster);
        become_ready(lookup);
    }
    roster_free(inquiry->roster);
    free(inquiry);
}

static void start_inquiry(struct roster_lookup *lookup, bool is_of_all)
{
    if (is_of_all)
        lookup->all_due_ms = clock_steady_ms() + PERIOD_S * INT64_C(1000);
    lookup->inquiry = xmalloc(sizeof *lookup->inquiry);
    *lookup->inquiry = (struct inquiry){lookup, roster_copy(lookup->roster), is_of_all};
    workers_run(lookup->workers, inquire, inquired, lookup->inquiry);
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct roster_lookup *lookup = context;
    if (lookup->inquiry)
        become_ready(lookup);
    else
        start_inquiry(lookup, true);
}

struct roster_lookup *roster_lookup_new(struct event_base *loop, directory_fn *answered,
                                        void *context)
{
    struct roster_lookup *lookup = xmalloc(sizeof *lookup);
    *lookup = (struct roster_lookup){workers_new(loop, THREADS), roster_new(NULL),
                                     .timer = evtimer_new(loop, on_timer, lookup),
                                     .answered = answered, .context = context};
    return lookup;
}

void roster_lookup_free(struct roster_lookup *lookup)
{
    /* A lookup may never return, and must not keep the process from ending. */
    if (!lookup || workers_unfinished(lookup->workers) > 0)
        return;
    workers_free(lookup->workers);
    event_free(lookup->timer);
    roster_free(lookup->roster);
    if (lookup->askers)
        g_array_unref(lookup->askers);
    free(lookup);
}

static void renew(struct roster_lookup *lookup, struct core *core, bool inheriting)
{
    struct roster *roster = roster_new(core);
    bool knows_all = inheriting && roster_inherit(roster, lookup->roster);
    roster_swap(lookup->roster, roster);
    roster_free(roster);
    lookup->is_outdated = false;
    if (knows_all && !lookup->inquiry)
        return;
    if (roster_is_empty(lookup->roster) && !lookup->inquiry) {
        event_del(lookup->timer);
        return;
    }
    if (!lookup->askers)
        lookup->askers = g_array_new(false, false, sizeof(peer_id));
    event_add(lookup->timer, &(struct timeval){PATIENCE_S});
    /* Callers wait for this, so a change to one account does not ask after every group. */
    start_inquiry(lookup,
                  !inheriting || lookup->inquiry || clock_steady_ms() >= lookup->all_due_ms);
}

void roster_lookup_restart(struct roster_lookup *lookup, struct core *core)
{
    renew(lookup, core, false);
}

void roster_lookup_outdate(struct roster_lookup *lookup)
{
    lookup->is_outdated = true;
}

void roster_lookup_catch_up(struct roster_lookup *lookup, struct core *core)
{
    if (lookup->is_outdated)
        renew(lookup, core, true);
}

const struct roster *roster_lookup_result(const struct roster_lookup *lookup)
{
    return lookup->roster;
}

bool roster_lookup_is_ready(struct roster_lookup *lookup, peer_id asker)
{
    if (lookup->askers)
        g_array_append_val(lookup->askers, asker);
    return !lookup->askers;
}
