#include "shepherd/idle_gpus.h"

#include <unistd.h>

#include "base/arena.h"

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

enum err_code idle_gpus_become_check(const Launch *launch, const char *program_folder,
                                     struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    char **words = arena_alloc(&arena, (count_gpus(launch) + 2) * sizeof *words);
    size_t count = 0;
    words[count++] = arena_printf(&arena, "%s/drover-gpu-check", program_folder);
    for (size_t i = 0; i < count_gpus(launch); i++)
        if (*uuid_of(launch, i))
            words[count++] = (char *)uuid_of(launch, i);
    execv(words[0], words);
    return err_sys(err, "cannot run %s", words[0]);
}
