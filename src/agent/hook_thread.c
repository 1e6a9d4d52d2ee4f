#include "agent/hook_thread.h"

#include <glib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"

struct hook_thread {
    struct hook_thread_calls calls;
    GThread *running; /* NULL unless it is busy */
    int finished;     /* the thread's signal to the loop */
    int abandon;      /* and the loop's to the thread */
    struct event *on_finished;
};

static void *work(void *context)
{
    const struct hook_thread *thread = context;
    thread->calls.work(thread->calls.context, thread->abandon);
    eventfd_write(thread->finished, 1);
    return NULL;
}

static void on_finished(evutil_socket_t fd, UNUSED short what, void *context)
{
    struct hook_thread *thread = context;
    eventfd_t count = 0;
    eventfd_read(fd, &count);
    g_thread_join(g_steal_pointer(&thread->running));
    thread->calls.done(thread->calls.context);
}

enum err_code hook_thread_new(struct event_base *loop, struct hook_thread_calls calls,
                              struct hook_thread **thread, struct err *err)
{
    AUTO_CLOSE int finished = eventfd(0, EFD_CLOEXEC);
    AUTO_CLOSE int abandon = eventfd(0, EFD_CLOEXEC);
    if (finished < 0 || abandon < 0)
        return err_sys(err, "cannot prepare to run hooks");
    struct hook_thread *made = *thread = xmalloc(sizeof *made);
    *made = (struct hook_thread){calls, NULL, io_take(&finished), io_take(&abandon)};
    made->on_finished = event_new(loop, made->finished, EV_READ | EV_PERSIST, on_finished, made);
    event_add(made->on_finished, NULL);
    return ERR_NONE;
}

void hook_thread_free(struct hook_thread *thread)
{
    if (!thread)
        return;
    if (thread->running) {
        eventfd_write(thread->abandon, 1);
        g_thread_join(thread->running);
    }
    event_free(thread->on_finished);
    close(thread->finished);
    close(thread->abandon);
    free(thread);
}

bool hook_thread_is_busy(const struct hook_thread *thread)
{
    return thread->running != NULL;
}

void hook_thread_start(struct hook_thread *thread)
{
    thread->running = g_thread_new("hook", work, thread);
}
