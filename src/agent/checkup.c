#include "agent/checkup.h"

#include <glib.h>
#include <sys/eventfd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/log.h"
#include "base/paths.h"
#include "machine/gpu_inquiry.h"
#include "machine/survey.h"
#include "model/wire.h"
#include "net/hook.h"

/* What the thread has in hand. */
struct round {
    struct arena arena;
    Welcome *welcome;
    NodeReport report;
};

struct checkup {
    const struct daemon *daemon;
    bool is_real;
    checkup_done_fn *done;
    void *context;

    Welcome *welcome;   /* a clone */
    NodeReport *latest; /* a clone; until one is `checked`, it has what was found at the start */
    bool checked;
    bool wanted_again;
    struct event *timer;

    GThread *thread; /* NULL between rounds */
    struct round round;
    int finished; /* the thread's signal to the loop */
    int abandon;  /* and the loop's to the thread */
    struct event *on_finished;
};

static Hardware *find_hardware(const Welcome *welcome, struct arena *arena)
{
    Hardware *found = NULL;
    struct err err;
    if (survey_machine(arena, &found, &err))
        log_error("%s", err.message);
    if (welcome)
        found->tmp_mib = survey_space_mib(welcome->settings->tmp_folder);
    return found;
}

static Versions *find_versions(struct arena *arena)
{
    struct utsname system = {0};
    uname(&system);
    g_autofree char *name = g_get_os_info(G_OS_INFO_KEY_ID);
    g_autofree char *release = g_get_os_info(G_OS_INFO_KEY_VERSION_ID);
    Versions *found = wire_new(arena, &versions__descriptor);
    found->kernel = arena_strdup(arena, system.release);
    found->os = arena_printf(arena, "%s%s%s", name ? name : "linux", release ? " " : "",
                             release ? release : "");
    found->agent = DROVER_VERSION;
    return found;
}

static char *check_health(const struct checkup *checkup, const Welcome *welcome,
                          struct arena *arena)
{
    const NodeHooks *hooks = welcome->settings->hooks;
    if (!*hooks->health_check)
        return "";
    AUTO_FREE char *programs = paths_program_folder();
    struct hook hook = {"the health check", hooks->health_check, hooks->timeout_s};
    struct hook_place place = {welcome->cluster, welcome->nodes[0]->name, checkup->daemon->folder,
                               programs};
    hook_add_place(&hook, &place, arena);
    struct err err;
    return hook_run(&hook, checkup->abandon, &err) ? arena_strdup(arena, err.message) : "";
}

static void *look_over(void *context)
{
    struct checkup *checkup = context;
    struct round *round = &checkup->round;
    round->report.sickness = check_health(checkup, round->welcome, &round->arena);
    round->report.check = round->welcome->check;
    round->report.versions = find_versions(&round->arena);
    if (checkup->is_real)
        round->report.hardware = find_hardware(round->welcome, &round->arena);
    eventfd_write(checkup->finished, 1);
    return NULL;
}

static bool has_work(const struct checkup *checkup)
{
    const Welcome *welcome = checkup->welcome;
    return welcome->n_nodes > 0 && welcome->settings && welcome->settings->hooks &&
           (checkup->is_real || *welcome->settings->hooks->health_check);
}

static void start_round(struct checkup *checkup)
{
    checkup->wanted_again = checkup->thread != NULL;
    if (checkup->thread || !has_work(checkup))
        return;
    evtimer_del(checkup->timer);
    checkup->round = (struct round){.report = NODE_REPORT__INIT};
    checkup->round.welcome = wire_copy(&checkup->round.arena, checkup->welcome);
    checkup->thread = g_thread_new("checkup", look_over, checkup);
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *checkup)
{
    start_round(checkup);
}

static void on_finished(evutil_socket_t fd, UNUSED short what, void *context)
{
    struct checkup *checkup = context;
    eventfd_t count = 0;
    eventfd_read(fd, &count);
    g_thread_join(g_steal_pointer(&checkup->thread));
    free(checkup->latest);
    checkup->latest = wire_clone(&checkup->round.report);
    checkup->checked = true;
    struct timeval period = {checkup->round.welcome->settings->hooks->health_check_period_s};
    arena_free(&checkup->round.arena);
    evtimer_add(checkup->timer, &period);
    checkup->done(checkup->context, checkup->latest);
    if (checkup->wanted_again)
        start_round(checkup);
}

enum err_code checkup_new(const struct daemon *daemon, bool is_real, checkup_done_fn *done,
                          void *context, struct checkup **checkup, struct err *err)
{
    AUTO_CLOSE int finished = eventfd(0, EFD_CLOEXEC);
    AUTO_CLOSE int abandon = eventfd(0, EFD_CLOEXEC);
    if (finished < 0 || abandon < 0)
        return err_sys(err, "cannot prepare to check the node");
    AUTO_ARENA struct arena arena = {0};
    NodeReport first = NODE_REPORT__INIT;
    first.versions = find_versions(&arena);
    /* A rehearsed node's jobs need the driver's first answer too. */
    if (is_real)
        first.hardware = find_hardware(NULL, &arena);
    else
        gpu_inquiry_await(&arena, &(Hardware)HARDWARE__INIT);
    struct checkup *made = *checkup = xmalloc(sizeof *made);
    *made = (struct checkup){
        .daemon = daemon,
        .is_real = is_real,
        .done = done,
        .context = context,
        .latest = wire_clone(&first),
        .timer = evtimer_new(daemon->loop, on_timer, made),
        .on_finished = event_new(daemon->loop, finished, EV_READ | EV_PERSIST, on_finished, made),
    };
    made->finished = io_take(&finished);
    made->abandon = io_take(&abandon);
    event_add(made->on_finished, NULL);
    return ERR_NONE;
}

void checkup_free(struct checkup *checkup)
{
    if (!checkup)
        return;
    if (checkup->thread) {
        eventfd_write(checkup->abandon, 1);
        g_thread_join(checkup->thread);
        arena_free(&checkup->round.arena);
    }
    event_free(checkup->on_finished);
    event_free(checkup->timer);
    close(checkup->finished);
    close(checkup->abandon);
    free(checkup->welcome);
    free(checkup->latest);
    free(checkup);
}

void checkup_begin(struct checkup *checkup, const Welcome *welcome)
{
    free(checkup->welcome);
    checkup->welcome = wire_clone(welcome);
    start_round(checkup);
}

void checkup_fill_hello(const struct checkup *checkup, Hello *hello)
{
    hello->hardware = checkup->latest->hardware;
    hello->sickness = checkup->latest->sickness;
    hello->versions = checkup->latest->versions;
    hello->checked = checkup->checked;
}
