/* mpi.h - wire-up for the MPI programs among one node's tasks of a step.
 *
 * Every task is offered both PMI (versions 1 and 2, for MPICH and its kin) and PMIx (for Open MPI),
 * so nobody has to say which they need. Nothing heavy starts until a task asks: the PMIx server is
 * a child process, drover-pmix, made at the first connection. The caller reaps it like any stray
 * child, does not count it as a task, and must call mpi_free before it waits for its last child.
 */
#ifndef MPI_MPI_H
#define MPI_MPI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/err.h"
#include "base/strlist.h"
#include "model/step.pb-c.h"

struct mpi;

enum mpi_offer {
    MPI_OFFER_BOTH = 0,
    MPI_OFFER_PMI = 1,
    MPI_OFFER_PMIX = 2,
    MPI_OFFER_NONE = 3, /* each task is a world of its own, and is told so if it asks */
};

/* Called only from mpi_serve, mpi_gathered and mpi_task_ended. */
struct mpi_host {
    /* This node's part of an all-gather; one is open at a time. Once every node of the step has
     * given its part, call mpi_gathered on each with all the parts joined, in any order, and never
     * from inside this call. If some node's tasks have all ended without giving a part, the gather
     * can never finish: end the step, and say why. */
    void (*gather)(void *context, const void *bytes, size_t length);
    /* Kill the whole step, show `why` on srun's standard error, and make `status` its status. */
    void (*abort)(void *context, uint32_t status, const char *why);
    /* Show a line on srun's standard error. */
    void (*warn)(void *context, const char *text);
    void *context;
};

struct mpi_setup {
    const Step *step;
    size_t share; /* this node's, in step->shares */
    enum mpi_offer offer;
    const char *secret;     /* random hex digits, the same on all of the step's nodes */
    const char *tmp_folder; /* the job's $TMPDIR */
    struct mpi_host host;
};

/* What `setup` points to must outlive the result. mpi_free accepts NULL. */
MUST_USE enum err_code mpi_new(const struct mpi_setup *setup, struct mpi **mpi, struct err *err);
void mpi_free(struct mpi *mpi);

/* Before the fork of the node's task number `local`. It adds NAME=value strings, and gives a
 * close-on-exec descriptor (or -1) that the task must inherit under that same number, and that the
 * caller closes after the fork. */
MUST_USE enum err_code mpi_prepare_task(struct mpi *mpi, size_t local, struct strlist *variables,
                                        int *inherited, struct err *err);

/* Whether a NAME=value string of srun's environment is an outer step's or launcher's wire-up, and
 * so must not reach the tasks. */
bool mpi_is_stale_variable(const char *variable);

/* One descriptor to poll for reading. When it is ready, call mpi_serve, which never blocks. */
int mpi_descriptor(const struct mpi *mpi);
void mpi_serve(struct mpi *mpi);

void mpi_gathered(struct mpi *mpi, const void *bytes, size_t length);

/* A task that leaves the others waiting for it aborts the step. */
void mpi_task_ended(struct mpi *mpi, size_t local);

#endif
