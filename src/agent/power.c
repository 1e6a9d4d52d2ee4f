#include "agent/power.h"

#include <glib.h>

#include "agent/hook_thread.h"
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
    struct hook_thread *thread;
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

static void run_hook(void *context, int abandon)
{
    struct power *power = context;
    struct task *task = power->latest;
    struct err err;
    if (!*task->hook.path)
        task->result.failure =
            arena_printf(&task->arena, "the site file lacks %s", task->hook.name);
    else if (hook_run(&task->hook, abandon, &err))
        task->result.failure = arena_strdup(&task->arena, err.message);
}

static void start_next(struct power *power)
{
    if (hook_thread_is_busy(power->thread) || !power->next)
        return;
    task_free(power->latest);
    struct task *task = power->latest = g_steal_pointer(&power->next);
    if (power->is_real) {
        log_info("running %s", task->hook.name);
        hook_thread_start(power->thread);
        return;
    }
    log_info("%s is not run for %s, which is only rehearsed", task->hook.name,
             task->result.order->node);
    task->result.rehearsed = true;
    power->done(power->context, &task->result);
}

static void on_finished(void *context)
{
    struct power *power = context;
    power->done(power->context, &power->latest->result);
    start_next(power);
}

enum err_code power_new(const struct daemon *daemon, bool is_real, power_done_fn *done,
                        void *context, struct power **power, struct err *err)
{
    struct power *made = *power = xmalloc(sizeof *made);
    *made = (struct power){daemon, is_real, done, context};
    return hook_thread_new(daemon->loop, (struct hook_thread_calls){run_hook, on_finished, made},
                           &made->thread, err);
}

void power_free(struct power *power)
{
    if (!power)
        return;
    hook_thread_free(power->thread);
    task_free(power->latest);
    task_free(power->next);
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
    } else if (!hook_thread_is_busy(power->thread)) {
        power->done(power->context, &power->latest->result);
    }
}
