#include "controller/staff.h"

#include <errno.h>
#include <glib.h>
#include <grp.h>
#include <pwd.h>

#include "controller/workers.h"

enum {
    THREADS = 2,
    PATIENCE_S = 10,
    PERIOD_S = 60,
    FIRST_BUFFER = 4096,
    LARGEST_BUFFER = 64 << 20,
};

struct staff {
    struct workers *workers;
    struct roster *roster;
    struct inquiry *inquiry; /* in hand, for the present site */
    struct event *timer;
    GArray *askers; /* NULL once it is ready */
    bool is_outdated;
    directory_fn *answered;
    void *context;
};

struct inquiry {
    struct staff *staff;
    struct roster *roster;
};

static enum roster_finding look_up(const char *name, bool is_group, uint32_t *id)
{
    struct passwd user_storage;
    struct group group_storage;
    struct passwd *user = NULL;
    struct group *group = NULL;
    int result = ERANGE;
    for (size_t size = FIRST_BUFFER; result == ERANGE && size <= LARGEST_BUFFER; size *= 4) {
        AUTO_FREE char *room = xmalloc(size);
        result = is_group ? getgrnam_r(name, &group_storage, room, size, &group)
                          : getpwnam_r(name, &user_storage, room, size, &user);
    }
    if (user || group) {
        *id = user ? user->pw_uid : group->gr_gid;
        return ROSTER_FOUND;
    }
    bool absent = result == 0 || result == ENOENT || result == ESRCH;
    log_warning("a role or an account is given to the %s %s, %s", is_group ? "group" : "user", name,
                absent ? "which does not exist" : "about which the directory gives no answer");
    return absent ? ROSTER_NO_SUCH_NAME : ROSTER_NO_ANSWER;
}

static void become_ready(struct staff *staff)
{
    g_autoptr(GArray) askers = g_steal_pointer(&staff->askers);
    event_add(staff->timer, &(struct timeval){PERIOD_S});
    for (guint i = 0; askers && i < askers->len; i++)
        staff->answered(staff->context, g_array_index(askers, peer_id, i), NULL);
}

static void inquire(void *task)
{
    roster_resolve(((struct inquiry *)task)->roster, look_up);
}

static void inquired(void *task)
{
    struct inquiry *inquiry = task;
    struct staff *staff = inquiry->staff;
    if (staff->inquiry == inquiry) {
        staff->inquiry = NULL;
        roster_swap(staff->roster, inquiry->roster);
        become_ready(staff);
    }
    roster_free(inquiry->roster);
    free(inquiry);
}

static void start_inquiry(struct staff *staff)
{
    staff->inquiry = xmalloc(sizeof *staff->inquiry);
    *staff->inquiry = (struct inquiry){staff, roster_copy(staff->roster)};
    workers_run(staff->workers, inquire, inquired, staff->inquiry);
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct staff *staff = context;
    if (staff->inquiry)
        become_ready(staff);
    else
        start_inquiry(staff);
}

struct staff *staff_new(struct event_base *loop, directory_fn *answered, void *context)
{
    struct staff *staff = xmalloc(sizeof *staff);
    *staff = (struct staff){workers_new(loop, THREADS), roster_new(NULL),
                            .timer = evtimer_new(loop, on_timer, staff), .answered = answered,
                            .context = context};
    return staff;
}

void staff_free(struct staff *staff)
{
    /* A lookup may never return, and must not keep the process from ending. */
    if (!staff || workers_unfinished(staff->workers) > 0)
        return;
    workers_free(staff->workers);
    event_free(staff->timer);
    roster_free(staff->roster);
    if (staff->askers)
        g_array_unref(staff->askers);
    free(staff);
}

static void appoint(struct staff *staff, struct core *core, bool inheriting)
{
    struct roster *roster = roster_new(core);
    bool knows_all = inheriting && roster_inherit(roster, staff->roster);
    roster_swap(staff->roster, roster);
    roster_free(roster);
    staff->is_outdated = false;
    if (knows_all && !staff->inquiry)
        return;
    if (roster_is_empty(staff->roster) && !staff->inquiry) {
        event_del(staff->timer);
        return;
    }
    if (!staff->askers)
        staff->askers = g_array_new(false, false, sizeof(peer_id));
    event_add(staff->timer, &(struct timeval){PATIENCE_S});
    start_inquiry(staff);
}

void staff_appoint(struct staff *staff, struct core *core)
{
    appoint(staff, core, false);
}

void staff_outdate(struct staff *staff)
{
    staff->is_outdated = true;
}

void staff_catch_up(struct staff *staff, struct core *core)
{
    if (staff->is_outdated)
        appoint(staff, core, true);
}

const struct roster *staff_roster(const struct staff *staff)
{
    return staff->roster;
}

bool staff_is_ready(struct staff *staff, peer_id asker)
{
    if (staff->askers)
        g_array_append_val(staff->askers, asker);
    return !staff->askers;
}
