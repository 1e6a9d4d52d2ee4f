/* main.c - drover-step: runs a step's tasks on one node, as the step's user. See net/tether.h. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "model/step.h"
#include "net/tether.h"
#include "step/app_relay.h"
#include "step/node.h"

int main(void)
{
    AUTO_ARENA struct arena arena = {0};
    StepSetup *setup = NULL;
    struct err err;
    if (tether_read_setup(&arena, &setup, &err) != ERR_NONE) {
        fprintf(stderr, TETHER_PROGRAM ": %s\n", err.message);
        return EXIT_FAILURE;
    }
    for (char **entry = environ; *entry; entry++)
        ARENA_PUSH(&arena, setup->variables, setup->n_variables, *entry);
    signal(SIGCHLD, SIG_DFL);
    /* Where there are no cgroups, this is what keeps a task's orphans part of the step. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (setup->step->id == APP_STEP)
        app_relay_run();
    else
        node_run(setup);
    return EXIT_SUCCESS;
}
