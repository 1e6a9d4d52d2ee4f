#include "agent/mounts.h"

#include <glib.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/mount_probe.h"
#include "base/io.h"
#include "base/log.h"
#include "base/paths.h"
#include "model/wire.h"

enum {
    RETRY_S = 3,   /* the period, at most, while it is missing or stood in for */
    MOST_STUCK = 4 /* probes of one file system that even SIGKILL has not ended */
};

struct watch {
    struct mounts *mounts;
    MountCheck *check;      /* a clone */
    MountReport *latest;    /* a clone; NULL until the first */
    bool was_real;          /* so if it goes, it is missing, and gets no stand-in */
    struct event *timer;    /* for the next probe, or the deadline of this one */
    struct event *answered; /* NULL between probes */
    pid_t probe;
    bool is_overdue;
};

/* A probe that is not yet reaped. */
struct child {
    pid_t pid;
    const struct watch *watch; /* only compared */
};

struct mounts {
    const struct daemon *daemon;
    bool is_real;
    mounts_report_fn *report;
    void *context;
    GPtrArray *watches;
    GArray *children;
    struct event *child_ended;
};

static void reap(UNUSED evutil_socket_t number, UNUSED short what, void *context)
{
    struct mounts *mounts = context;
    for (guint i = mounts->children->len; i-- > 0;)
        if (waitpid(g_array_index(mounts->children, struct child, i).pid, NULL, WNOHANG) != 0)
            g_array_remove_index_fast(mounts->children, i);
}

/* Those of the watch that have the pid; any, if that is 0. */
static size_t count_children(const struct watch *watch, pid_t pid)
{
    size_t count = 0;
    for (guint i = 0; i < watch->mounts->children->len; i++) {
        const struct child *child = &g_array_index(watch->mounts->children, struct child, i);
        count += child->watch == watch && (!pid || child->pid == pid);
    }
    return count;
}

static void end_probe(struct watch *watch)
{
    if (!watch->answered)
        return;
    int answer = event_get_fd(watch->answered);
    event_free(g_steal_pointer(&watch->answered));
    close(answer);
    if (count_children(watch, watch->probe) > 0)
        kill(watch->probe, SIGKILL);
}

static void set_timer(struct watch *watch, uint32_t seconds)
{
    evtimer_add(watch->timer, &(struct timeval){seconds});
}

static void publish(struct watch *watch, MountReport *report)
{
    report->name = watch->check->name;
    report->path = watch->check->path;
    if (wire_compare(report, watch->latest) == 0)
        return;
    if (report->state != MOUNT_STATE__MOUNTED)
        log_warning("file system %s: %s", report->name, report->detail);
    free(watch->latest);
    watch->latest = wire_clone(report);
    watch->mounts->report(watch->mounts->context, watch->latest);
}

static void on_answer(evutil_socket_t answer, UNUSED short what, void *context)
{
    struct watch *watch = context;
    char bytes[PIPE_BUF];
    ssize_t got = read(answer, bytes, sizeof bytes);
    AUTO_ARENA struct arena arena = {0};
    MountReport *report =
        got > 0 ? wire_unpack(&arena, &mount_report__descriptor, bytes, (size_t)got) : NULL;
    end_probe(watch);
    bool is_settled = report && report->state == MOUNT_STATE__MOUNTED && !report->is_stand_in;
    watch->was_real |= is_settled;
    set_timer(watch, is_settled ? watch->check->period_s : LESSER(watch->check->period_s, RETRY_S));
    if (report)
        publish(watch, report);
}

static void start_probe(struct watch *watch)
{
    struct mounts *mounts = watch->mounts;
    AUTO_FREE char *stand_in =
        xasprintf("%s/" PATHS_STAND_INS "/%s", mounts->daemon->folder, watch->check->name);
    struct mount_probe probe = {watch->check, !mounts->is_real,
                                mounts->is_real || watch->was_real ? NULL : stand_in};
    int answer = -1;
    struct err err;
    if (mount_probe_start(&probe, &watch->probe, &answer, &err)) {
        log_error("%s", err.message);
        set_timer(watch, RETRY_S);
        return;
    }
    struct child child = {watch->probe, watch};
    g_array_append_val(mounts->children, child);
    watch->is_overdue = false;
    watch->answered = event_new(mounts->daemon->loop, answer, EV_READ, on_answer, watch);
    event_add(watch->answered, NULL);
    set_timer(watch, watch->check->timeout_s);
}

/* An overdue probe is left for a period, since it returns the moment that the server does. Then
 * another takes its place, in case the file system has been mounted afresh. */
static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct watch *watch = context;
    if (!watch->answered || (watch->is_overdue && count_children(watch, 0) < MOST_STUCK)) {
        end_probe(watch);
        start_probe(watch);
        return;
    }
    watch->is_overdue = true;
    set_timer(watch, watch->check->period_s);
    AUTO_FREE char *detail =
        xasprintf("%s gave no answer in %u s", watch->check->path, watch->check->timeout_s);
    MountReport report = MOUNT_REPORT__INIT;
    report.state = MOUNT_STATE__MOUNT_HUNG;
    report.detail = detail;
    publish(watch, &report);
}

static void free_watch(void *pointer)
{
    struct watch *watch = pointer;
    end_probe(watch);
    event_free(watch->timer);
    free(watch->check);
    free(watch->latest);
    free(watch);
}

struct mounts *mounts_new(const struct daemon *daemon, bool is_real, mounts_report_fn *report,
                          void *context)
{
    struct mounts *mounts = xmalloc(sizeof *mounts);
    *mounts = (struct mounts){
        .daemon = daemon,
        .is_real = is_real,
        .report = report,
        .context = context,
        .watches = g_ptr_array_new_with_free_func(free_watch),
        .children = g_array_new(false, false, sizeof(struct child)),
        .child_ended = evsignal_new(daemon->loop, SIGCHLD, reap, mounts),
    };
    event_add(mounts->child_ended, NULL);
    return mounts;
}

void mounts_free(struct mounts *mounts)
{
    g_ptr_array_unref(mounts->watches);
    event_free(mounts->child_ended);
    g_array_unref(mounts->children);
    free(mounts);
}

static struct watch *take_watch(struct mounts *mounts, const MountCheck *check)
{
    for (guint i = 0; i < mounts->watches->len; i++)
        if (wire_compare(((struct watch *)mounts->watches->pdata[i])->check, check) == 0)
            return g_ptr_array_steal_index(mounts->watches, i);
    struct watch *watch = xmalloc(sizeof *watch);
    *watch = (struct watch){mounts, wire_clone(check),
                            .timer = evtimer_new(mounts->daemon->loop, on_timer, watch)};
    return watch;
}

void mounts_follow(struct mounts *mounts, const Welcome *welcome)
{
    GPtrArray *watches = g_ptr_array_new_with_free_func(free_watch);
    for (size_t i = 0; i < welcome->n_mounts; i++) {
        struct watch *watch = take_watch(mounts, welcome->mounts[i]);
        g_ptr_array_add(watches, watch);
        if (watch->latest)
            mounts->report(mounts->context, watch->latest);
    }
    g_ptr_array_unref(mounts->watches);
    mounts->watches = watches;
    mounts_check_now(mounts);
}

void mounts_check_now(struct mounts *mounts)
{
    for (guint i = 0; i < mounts->watches->len; i++)
        if (!((struct watch *)mounts->watches->pdata[i])->answered)
            start_probe(mounts->watches->pdata[i]);
}
