#include "machine/gpu_inquiry.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "gpu/nvml.h"
#include "model/wire.h"

enum {
    PATIENCE_S = 30
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t answered;
    bool is_asking;
    Hardware *answer; /* a clone; NULL before the first */
} inquiry = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void *ask(UNUSED void *context)
{
    AUTO_ARENA struct arena arena = {0};
    Hardware found = HARDWARE__INIT;
    nvml_find_gpus(NVML_MIG_MINORS, &arena, &found);
    pthread_mutex_lock(&inquiry.lock);
    free(inquiry.answer);
    inquiry.answer = wire_clone(&found);
    inquiry.is_asking = false;
    pthread_cond_broadcast(&inquiry.answered);
    pthread_mutex_unlock(&inquiry.lock);
    return NULL;
}

/* These two need the lock. */
static void begin(void)
{
    if (inquiry.is_asking)
        return;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread = 0;
    inquiry.is_asking = pthread_create(&thread, NULL, ask, NULL) == 0;
    if (inquiry.is_asking)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void take_answer(struct arena *arena, Hardware *found)
{
    if (!inquiry.answer)
        return;
    const Hardware *answer = wire_copy(arena, inquiry.answer);
    found->gpus = answer->gpus;
    found->n_gpus = answer->n_gpus;
}

bool gpu_inquiry_await(struct arena *arena, Hardware *found)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += PATIENCE_S;
    pthread_mutex_lock(&inquiry.lock);
    begin();
    while (inquiry.is_asking && pthread_cond_clockwait(&inquiry.answered, &inquiry.lock,
                                                       CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    bool has_answered = !inquiry.is_asking;
    if (has_answered)
        take_answer(arena, found);
    pthread_mutex_unlock(&inquiry.lock);
    return has_answered;
}

void gpu_inquiry_recall(struct arena *arena, Hardware *found)
{
    pthread_mutex_lock(&inquiry.lock);
    begin();
    take_answer(arena, found);
    pthread_mutex_unlock(&inquiry.lock);
}
