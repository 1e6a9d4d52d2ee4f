#include "shepherd/idle_gpus.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "gpu/nvml.h"

enum {
    PATIENCE_MS = 3000, /* the driver takes a moment to clear up after the last job */
    PAUSE_MS = 200,
    DRIVER_PATIENCE_S = 120,
};

/* That of the share's nth GPU; empty if the driver does not know it. */
static const char *uuid_of(const Launch *launch, size_t nth)
{
    uint32_t position = launch->job->placement->shares[launch->position]->gpus[nth];
    const Confinement *node = launch->confinement;
    return node && position < node->n_node_gpus ? node->node_gpus[position]->visible_name : "";
}

static size_t count_gpus(const Launch *launch)
{
    return launch->job->placement->shares[launch->position]->n_gpus;
}

bool idle_gpus_are_checked(const Launch *launch)
{
    for (size_t i = 0; i < count_gpus(launch); i++)
        if (*uuid_of(launch, i))
            return geteuid() == 0;
    return false;
}

static void give_up(UNUSED int number)
{
    static const char words[] = "the GPU driver does not answer";
    UNUSED ssize_t written = write(STDOUT_FILENO, words, sizeof words - 1);
    _exit(EXIT_FAILURE);
}

enum err_code idle_gpus_await(const Launch *launch, struct err *err)
{
    if (!idle_gpus_are_checked(launch))
        return ERR_NONE;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGALRM, give_up);
    alarm(DRIVER_PATIENCE_S);
    int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    for (size_t i = 0; i < count_gpus(launch); i++) {
        while (*uuid_of(launch, i) && nvml_check_idle(uuid_of(launch, i), err)) {
            if (err->code != ERR_TRY_LATER || clock_steady_ms() >= deadline_ms)
                return err->code;
            clock_sleep_ms(PAUSE_MS);
        }
    }
    return ERR_NONE;
}
