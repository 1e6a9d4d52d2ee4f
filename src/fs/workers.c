#include "fs/workers.h"

#include <glib.h>
#include <stdbool.h>
#include <time.h>

#include "base/alloc.h"
#include "base/clock.h"

enum {
    MOST_AT_FIRST = 16,
    TICK_US = 20000,
};

struct workers {
    GMutex lock;
    GCond has_work;
    GCond is_done;
    struct task *newest;
    unsigned busy;
    unsigned sleeping;
    bool is_dismissed;
    unsigned cores;
    unsigned most;
    GPtrArray *threads;
};

static void *work(void *context)
{
    struct workers *workers = context;
    g_mutex_lock(&workers->lock);
    while (!workers->is_dismissed) {
        struct task *task = workers->newest;
        if (!task) {
            workers->sleeping++;
            g_cond_wait(&workers->has_work, &workers->lock);
            workers->sleeping--;
            continue;
        }
        workers->newest = task->next;
        workers->busy++;
        g_mutex_unlock(&workers->lock);
        task->run(task);
        g_mutex_lock(&workers->lock);
        if (--workers->busy == 0 && !workers->newest)
            g_cond_signal(&workers->is_done);
    }
    g_mutex_unlock(&workers->lock);
    return NULL;
}

/* A limit on processes only makes them fewer. */
static void grow(struct workers *workers, unsigned wanted)
{
    while (workers->threads->len < LESSER(wanted, workers->most)) {
        GThread *thread = g_thread_try_new("worker", work, workers, NULL);
        if (thread)
            g_ptr_array_add(workers->threads, thread);
        else
            workers->most = workers->threads->len;
    }
}

struct workers *workers_new(unsigned most)
{
    struct workers *workers = xcalloc(1, sizeof *workers);
    g_mutex_init(&workers->lock);
    g_cond_init(&workers->has_work);
    g_cond_init(&workers->is_done);
    workers->cores = LESSER(g_get_num_processors(), MOST_AT_FIRST);
    workers->most = most ? most : WORKERS_USUAL_MOST;
    workers->threads = g_ptr_array_new();
    g_ptr_array_add(workers->threads, g_thread_new("worker", work, workers));
    grow(workers, workers->cores);
    return workers;
}

void workers_free(struct workers *workers)
{
    if (!workers)
        return;
    g_mutex_lock(&workers->lock);
    workers->is_dismissed = true;
    g_cond_broadcast(&workers->has_work);
    g_mutex_unlock(&workers->lock);
    for (unsigned i = 0; i < workers->threads->len; i++)
        g_thread_join(workers->threads->pdata[i]);
    g_ptr_array_unref(workers->threads);
    g_cond_clear(&workers->has_work);
    g_cond_clear(&workers->is_done);
    g_mutex_clear(&workers->lock);
    free(workers);
}

void workers_add(struct workers *workers, struct task *task)
{
    g_mutex_lock(&workers->lock);
    task->next = workers->newest;
    workers->newest = task;
    bool wakes = workers->sleeping > 0;
    g_mutex_unlock(&workers->lock);
    if (wakes)
        g_cond_signal(&workers->has_work);
}

static int64_t cpu_used_us(void)
{
    struct timespec used = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * G_USEC_PER_SEC + used.tv_nsec / 1000;
}

void workers_finish(struct workers *workers, void (*tick)(void *context), void *context)
{
    g_mutex_lock(&workers->lock);
    while (workers->newest || workers->busy) {
        int64_t began_us = clock_steady_us();
        int64_t cpu_before_us = cpu_used_us();
        if (g_cond_wait_until(&workers->is_done, &workers->lock, g_get_monotonic_time() + TICK_US))
            continue;
        bool tasks_wait = workers->newest && !workers->sleeping;
        g_mutex_unlock(&workers->lock);
        int64_t to_be_had_us = (clock_steady_us() - began_us) * workers->cores;
        if (tasks_wait && cpu_used_us() - cpu_before_us < to_be_had_us / 3)
            grow(workers, workers->threads->len * 2);
        if (tick)
            tick(context);
        g_mutex_lock(&workers->lock);
    }
    g_mutex_unlock(&workers->lock);
}
