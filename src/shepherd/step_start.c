#include "shepherd/step_start.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/io.h"
#include "base/paths.h"
#include "model/step.h"
#include "model/wire.h"
#include "net/tether.h"
#include "shepherd/storage.h"
#include "shepherd/variables.h"

static StepSetup *describe(const struct step_start *order, struct arena *arena)
{
    const Launch *launch = order->launch;
    StepSetup *setup = wire_new(arena, &step_setup__descriptor);
    setup->step = order->step;
    setup->grant = (Grant *)order->grant;
    setup->job = launch->job;
    setup->share = order->share;
    setup->cluster = launch->cluster;
    if (launch->settings) {
        setup->software = launch->settings->software;
        setup->site_limits = launch->settings->limits;
        setup->n_site_limits = launch->settings->n_limits;
        setup->in_allocation = launch->settings->in_allocation;
    }
    setup->node_socket = arena_printf(arena, "%s/" PATHS_NODE_SOCKET, order->node->folder);

    const Confinement *confinement = order->confinement;
    if (!confinement)
        return setup;
    setup->denies_gpus = containment_denies_gpus(order->containment);
    setup->node_gpus = confinement->node_gpus;
    setup->n_node_gpus = confinement->n_node_gpus;
    const StepShare *share = order->step->shares[order->share];
    for (size_t i = 0; i < share->n_cpus && confinement->n_cpus > 0; i++)
        ARENA_PUSH(arena, setup->cpus, setup->n_cpus,
                   confinement->cpus[share->cpus[i] % confinement->n_cpus]);
    return setup;
}

/* Standard input and output are /dev/null already. */
static void keep_only(int tether)
{
    if (dup2(tether, TETHER_FD) < 0 || fcntl(TETHER_FD, F_SETFD, 0) < 0 ||
        dup2(STDOUT_FILENO, STDERR_FILENO) < 0)
        _exit(EXIT_FAILURE);
    closefrom(TETHER_FD + 1);
}

/* Returns only if it fails. */
static enum err_code become_step(const struct step_start *order, int tether, struct err *err)
{
    enum err_code entering =
        containment_enter(order->containment, order->step->id, order->step->request, err);
    keep_only(tether);
    TRY(entering);
    TRY(storage_prepare(order->launch, err));
    if (setsid() < 0 || chdir("/") < 0)
        return err_sys(err, "cannot set up the step's process");
    TRY(containment_become_owner(order->containment, err));
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    AUTO_FREE char *path = xasprintf("%s/" TETHER_PROGRAM, order->node->program_folder);
    /* Only now is it known where the job sees its private folder. */
    AUTO_ARENA struct arena arena = {0};
    size_t count = 0;
    execve(path, (char *[]){path, NULL},
           variables_of_node(order->containment, order->node, NULL, &arena, &count));
    return err_sys(err, "cannot run %s", path);
}

/* Signals are blocked across the fork, so that none sent to the job can find the child open. */
static enum err_code fork_leader(const struct step_start *order, int step_end, pid_t *leader,
                                 struct err *err)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    enum err_code code = containment_fork(order->containment, order->step->id, leader, err);
    if (code == ERR_NONE && *leader == 0) {
        become_step(order, step_end, err);
        tether_report(EXIT_FAILURE, 0, err->message);
        _exit(EXIT_FAILURE);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return code;
}

enum err_code step_start(const struct step_start *order, pid_t *leader, int *tether,
                         struct err *err)
{
    const Step *step = order->step;
    AUTO_ARENA struct arena arena = {0};
    AUTO_CLOSE int own_end = -1;
    AUTO_CLOSE int step_end = -1;
    TRY(tether_open(describe(order, &arena), &own_end, &step_end, err));
    /* An errand holds nothing, and so may use what the job has. */
    const StepShare *share = step->id < FIRST_UNLISTED_STEP ? step->shares[order->share] : NULL;
    TRY(containment_open_step(order->containment, step->id, share, err));
    if (fork_leader(order, step_end, leader, err) != ERR_NONE) {
        containment_close_step(order->containment, step->id);
        return err->code;
    }
    *tether = io_take(&own_end);
    return ERR_NONE;
}
