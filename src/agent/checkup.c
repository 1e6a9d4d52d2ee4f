#include "agent/checkup.h"

#include <glib.h>
#include <sys/utsname.h>

#include "agent/hook_thread.h"
#include "base/alloc.h"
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

    struct hook_thread *thread;
    struct round round;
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

static char *check_health(const struct checkup *checkup, const Welcome *welcome, int abandon,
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
    return hook_run(&hook, abandon, &err) ? arena_strdup(arena, err.message) : "";
}

static void look_over(void *context, int abandon)
{
    struct checkup *checkup = context;
    struct round *round = &checkup->round;
    round->report.sickness = check_health(checkup, round->welcome, abandon, &round->arena);
    round->report.check = round->welcome->check;
    round->report.versions = find_versions(&round->arena);
    if (checkup->is_real)
        round->report.hardware = find_hardware(round->welcome, &round->arena);
}

static bool has_work(const struct checkup *checkup)
{
    const Welcome *welcome = checkup->welcome;
    return welcome->n_nodes > 0 && welcome->settings && welcome->settings->hooks &&
           (checkup->is_real || *welcome->settings->hooks->health_check);
}

static void start_round(struct checkup *checkup)
{
    checkup->wanted_again = hook_thread_is_busy(checkup->thread);
    if (checkup->wanted_again || !has_work(checkup))
        return;
    evtimer_del(checkup->timer);
    checkup->round = (struct round){.report = NODE_REPORT__INIT};
    checkup->round.welcome = wire_copy(&checkup->round.arena, checkup->welcome);
    hook_thread_start(checkup->thread);
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *checkup)
{
    start_round(checkup);
}

static void on_finished(void *context)
{
    struct checkup *checkup = context;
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
    };
    return hook_thread_new(daemon->loop, (struct hook_thread_calls){look_over, on_finished, made},
                           &made->thread, err);
}

void checkup_free(struct checkup *checkup)
{
    if (!checkup)
        return;
    hook_thread_free(checkup->thread);
    arena_free(&checkup->round.arena);
    event_free(checkup->timer);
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
