#include "controller/workers.h"

#include <glib.h>
#include <stdbool.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/alloc.h"

struct item {
    worker_fn *work;
    worker_fn *done;
    void *task;
};

/* Not a GThreadPool, whose threads cannot be joined: one that ends during exit() races OpenSSL's
 * clean-up. */
struct workers {
    GPtrArray *threads;
    GAsyncQueue *waiting; /* items; the workers themselves tell a thread to end */
    GAsyncQueue *finished;
    int bell;
    struct event *rung;
    size_t unfinished;
};

static void *keep_working(void *context)
{
    struct workers *workers = context;
    for (struct item *item = NULL; (item = g_async_queue_pop(workers->waiting)) != context;) {
        item->work(item->task);
        g_async_queue_push(workers->finished, item);
        eventfd_write(workers->bell, 1);
    }
    return NULL;
}

static void hand_back(struct workers *workers)
{
    for (struct item *item = NULL; (item = g_async_queue_try_pop(workers->finished));) {
        workers->unfinished--;
        item->done(item->task);
        free(item);
    }
}

static void on_bell(evutil_socket_t fd, UNUSED short what, void *workers)
{
    eventfd_t count = 0;
    eventfd_read(fd, &count);
    hand_back(workers);
}

struct workers *workers_new(struct event_base *loop, int most_threads)
{
    struct workers *workers = xcalloc(1, sizeof *workers);
    workers->threads = g_ptr_array_new();
    workers->waiting = g_async_queue_new();
    workers->finished = g_async_queue_new();
    workers->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    workers->rung = event_new(loop, workers->bell, EV_READ | EV_PERSIST, on_bell, workers);
    event_add(workers->rung, NULL);
    for (int i = 0; i < most_threads; i++)
        g_ptr_array_add(workers->threads, g_thread_new("worker", keep_working, workers));
    return workers;
}

void workers_free(struct workers *workers)
{
    if (!workers)
        return;
    for (guint i = 0; i < workers->threads->len; i++)
        g_async_queue_push(workers->waiting, workers);
    for (guint i = 0; i < workers->threads->len; i++)
        g_thread_join(workers->threads->pdata[i]);
    hand_back(workers);
    event_free(workers->rung);
    close(workers->bell);
    g_async_queue_unref(workers->finished);
    g_async_queue_unref(workers->waiting);
    g_ptr_array_unref(workers->threads);
    free(workers);
}

void workers_run(struct workers *workers, worker_fn *work, worker_fn *done, void *task)
{
    struct item *item = xmalloc(sizeof *item);
    *item = (struct item){work, done, task};
    workers->unfinished++;
    g_async_queue_push(workers->waiting, item);
}

void workers_finish(struct workers *workers)
{
    while (workers->unfinished > 0) {
        g_async_queue_push_front(workers->finished, g_async_queue_pop(workers->finished));
        hand_back(workers);
    }
}

size_t workers_unfinished(const struct workers *workers)
{
    return workers->unfinished;
}
