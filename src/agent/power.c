#include "agent/power.h"

#include <glib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/io.h"
#include "base/log.h"
#include "base/paths.h"
#include "model/wire.h"
#include "net/hook.h"

struct task {
    struct arena arena;
    struct hook hook;
    PowerResult result;
};

struct power {
    const struct daemon *daemon;
    bool is_real;
    power_done_fn *done;
    void *context;

    struct task *latest; /* the thread's, while there is one */
    struct task *next;   /* one that came meanwhile */
    GThread *thread;
    int finished; /* the thread's signal to the loop */
    int abandon;  /* and the loop's to the thread */
    struct event *on_finished;
};

static void task_free(struct task *task)
{
    if (task)
        arena_free(&task->arena);
    free(task);
}

static struct task *task_new(const struct power *power, const Welcome *welcome,
                             const PowerOrder *order)
{
    struct task *task = xmalloc(sizeof *task);
    *task = (struct task){.result = POWER_RESULT__INIT};
    struct arena *arena = &task->arena;
    const NodeHooks *hooks = welcome->settings->hooks;
    bool reboots = order->action == POWER_ORDER__ACTION__REBOOT;
    task->result.order = wire_copy(arena, order);
    task->hook = (struct hook){reboots ? "the reboot hook" : "the power-off hook",
                               arena_strdup(arena, reboots ? hooks->reboot : hooks->power_off),
                               hooks->timeout_s, .may_leave_children = true};
    AUTO_FREE char *programs = paths_program_folder();
    struct hook_place place = {welcome->cluster, order->node, power->daemon->folder, programs};
    hook_add_place(&task->hook, &place, arena);
    if (*order->advisory)
        hook_add_variable(&task->hook, arena_printf(arena, "DROVER_ADVISORY=%s", order->advisory),
                          arena);
    return task;
}

static void *run_hook(void *context)
{
    struct power *power = context;
    struct task *task = power->latest;
    struct err err;
    if (!*task->hook.path)
        task->result.failure =
            arena_printf(&task->arena, "the site file lacks %s", task->hook.name);
    else if (hook_run(&task->hook, power->abandon, &err))
        task->result.failure = arena_strdup(&task->arena, err.message);
    eventfd_write(power->finished, 1);
    return NULL;
}

static void start_next(struct power *power)
{
    if (power->thread || !power->next)
        return;
    task_free(power->latest);
    struct task *task = power->latest = g_steal_pointer(&power->next);
    if (power->is_real) {
        log_info("running %s", task->hook.name);
        power->thread = g_thread_new("power", run_hook, power);
        return;
    }
    log_info("%s is not run for %s, which is only rehearsed", task->hook.name,
             task->result.order->node);
    task->result.rehearsed = true;
    power->done(power->context, &task->result);
}

static void on_finished(evutil_socket_t fd, UNUSED short what, void *context)
{
    struct power *power = context;
    eventfd_t count = 0;
    eventfd_read(fd, &count);
    g_thread_join(g_steal_pointer(&power->thread));
    power->done(power->context, &power->latest->result);
    start_next(power);
}

enum err_code power_new(const struct daemon *daemon, bool is_real, power_done_fn *done,
                        void *context, struct power **power, struct err *err)
{
    AUTO_CLOSE int finished = eventfd(0, EFD_CLOEXEC);
    AUTO_CLOSE int abandon = eventfd(0, EFD_CLOEXEC);
    if (finished < 0 || abandon < 0)
        return err_sys(err, "cannot prepare to run hooks");
    struct power *made = *power = xmalloc(sizeof *made);
    *made = (struct power){
        daemon, is_real, done, context,
        .on_finished = event_new(daemon->loop, finished, EV_READ | EV_PERSIST, on_finished, made)};
    made->finished = io_take(&finished);
    made->abandon = io_take(&abandon);
    event_add(made->on_finished, NULL);
    return ERR_NONE;
}

void power_free(struct power *power)
{
    if (!power)
        return;
    if (power->thread) {
        eventfd_write(power->abandon, 1);
        g_thread_join(power->thread);
    }
    task_free(power->latest);
    task_free(power->next);
    event_free(power->on_finished);
    close(power->finished);
    close(power->abandon);
    free(power);
}

void power_obey(struct power *power, const Welcome *welcome, const PowerOrder *order)
{
    if (!welcome->settings || !welcome->settings->hooks ||
        (unsigned)order->action > POWER_ORDER__ACTION__POWER_OFF)
        return;
    if (!power->latest || wire_compare(power->latest->result.order, order) != 0) {
        task_free(power->next);
        power->next = task_new(power, welcome, order);
        start_next(power);
    } else if (!power->thread) {
        power->done(power->context, &power->latest->result);
    }
}
