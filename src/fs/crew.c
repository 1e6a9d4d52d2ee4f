#include "fs/crew.h"

#include <glib.h>
#include <stdbool.h>
#include <time.h>

#include "base/alloc.h"
#include "base/clock.h"

enum {
    MOST_AT_FIRST = 16,
    TICK_US = 20000,
};

struct crew {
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
    struct crew *crew = context;
    g_mutex_lock(&crew->lock);
    while (!crew->is_dismissed) {
        struct task *task = crew->newest;
        if (!task) {
            crew->sleeping++;
            g_cond_wait(&crew->has_work, &crew->lock);
            crew->sleeping--;
            continue;
        }
        crew->newest = task->next;
        crew->busy++;
        g_mutex_unlock(&crew->lock);
        task->run(task);
        g_mutex_lock(&crew->lock);
        if (--crew->busy == 0 && !crew->newest)
            g_cond_signal(&crew->is_done);
    }
    g_mutex_unlock(&crew->lock);
    return NULL;
}

/* A limit on processes only makes the crew smaller. */
static void grow(struct crew *crew, unsigned wanted)
{
    while (crew->threads->len < LESSER(wanted, crew->most)) {
        GThread *thread = g_thread_try_new("crew", work, crew, NULL);
        if (thread)
            g_ptr_array_add(crew->threads, thread);
        else
            crew->most = crew->threads->len;
    }
}

struct crew *crew_new(unsigned most)
{
    struct crew *crew = xcalloc(1, sizeof *crew);
    g_mutex_init(&crew->lock);
    g_cond_init(&crew->has_work);
    g_cond_init(&crew->is_done);
    crew->cores = LESSER(g_get_num_processors(), MOST_AT_FIRST);
    crew->most = most ? most : CREW_USUAL_MOST;
    crew->threads = g_ptr_array_new();
    g_ptr_array_add(crew->threads, g_thread_new("crew", work, crew));
    grow(crew, crew->cores);
    return crew;
}

void crew_free(struct crew *crew)
{
    if (!crew)
        return;
    g_mutex_lock(&crew->lock);
    crew->is_dismissed = true;
    g_cond_broadcast(&crew->has_work);
    g_mutex_unlock(&crew->lock);
    for (unsigned i = 0; i < crew->threads->len; i++)
        g_thread_join(crew->threads->pdata[i]);
    g_ptr_array_unref(crew->threads);
    g_cond_clear(&crew->has_work);
    g_cond_clear(&crew->is_done);
    g_mutex_clear(&crew->lock);
    free(crew);
}

void crew_add(struct crew *crew, struct task *task)
{
    g_mutex_lock(&crew->lock);
    task->next = crew->newest;
    crew->newest = task;
    bool wakes = crew->sleeping > 0;
    g_mutex_unlock(&crew->lock);
    if (wakes)
        g_cond_signal(&crew->has_work);
}

static int64_t cpu_used_us(void)
{
    struct timespec used = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * G_USEC_PER_SEC + used.tv_nsec / 1000;
}

void crew_finish(struct crew *crew, void (*tick)(void *context), void *context)
{
    g_mutex_lock(&crew->lock);
    while (crew->newest || crew->busy) {
        int64_t began_us = clock_steady_us();
        int64_t cpu_before_us = cpu_used_us();
        if (g_cond_wait_until(&crew->is_done, &crew->lock, g_get_monotonic_time() + TICK_US))
            continue;
        bool tasks_wait = crew->newest && !crew->sleeping;
        g_mutex_unlock(&crew->lock);
        int64_t to_be_had_us = (clock_steady_us() - began_us) * crew->cores;
        if (tasks_wait && cpu_used_us() - cpu_before_us < to_be_had_us / 3)
            grow(crew, crew->threads->len * 2);
        if (tick)
            tick(context);
        g_mutex_lock(&crew->lock);
    }
    g_mutex_unlock(&crew->lock);
}
