#include "machine/gpu_inquiry.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/io.h"
#include "gpu/nvml.h"
#include "model/limits.h"
#include "model/wire.h"

enum {
    PATIENCE_S = 30
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t answered;
    bool is_asking;
    Hardware *answer; /* a clone; NULL before the first, and without a driver */
} inquiry = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static _Noreturn void answer_as_child(int answer)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || dup2(answer, STDIN_FILENO) < 0)
        _exit(EXIT_FAILURE);
    closefrom(STDERR_FILENO + 1);
    struct arena arena = {0};
    Hardware found = HARDWARE__INIT;
    nvml_find_gpus(NVML_MIG_MINORS, &arena, &found);
    struct buf packed = {0};
    wire_pack(&packed, &found);
    _exit(io_write_all(STDIN_FILENO, packed.data, packed.len) ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* NULL, or no GPUs, if the child fails. */
static Hardware *ask_child(struct arena *arena)
{
    AUTO_CLOSE int answer = memfd_create("gpus", MFD_CLOEXEC);
    pid_t pid = answer < 0 ? -1 : fork();
    if (pid == 0)
        answer_as_child(answer);
    if (pid > 0)
        waitpid(pid, NULL, 0);
    AUTO_BUF struct buf packed = {0};
    struct err err;
    if (pid < 0 || lseek(answer, 0, SEEK_SET) < 0 ||
        io_read_all(answer, "the list of GPUs", LIMIT_FRAME_BYTES, &packed, &err))
        return NULL;
    return wire_unpack(arena, &hardware__descriptor, buf_text(&packed), packed.len);
}

static void *ask(UNUSED void *context)
{
    AUTO_ARENA struct arena arena = {0};
    const Hardware *found = nvml_is_installed() ? ask_child(&arena) : NULL;
    pthread_mutex_lock(&inquiry.lock);
    free(inquiry.answer);
    inquiry.answer = wire_clone(found);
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
