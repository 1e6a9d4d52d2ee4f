/* pmix_gate.h - PMIx for the price of one idle socket.
 *
 * A PMIx server takes longer to start than most steps take to run. So the tasks are given the
 * address of a socket that only listens, and the first connection starts drover-pmix on it.
 */
#ifndef MPI_PMIX_GATE_H
#define MPI_PMIX_GATE_H

#include "mpi/state.h"

/* What drover-pmix is started with, and the name that the tasks know it by. */
enum {
    PMIX_GATE_CONTROL_FD = 3,
    PMIX_GATE_LISTENER_FD,
};
#define PMIX_GATE_SERVER_NAME "drover-pmix"

MUST_USE enum err_code pmix_gate_open(struct mpi *mpi, struct err *err);
void pmix_gate_free(struct mpi *mpi);

void pmix_gate_add_variables(const struct mpi *mpi, size_t local, struct strlist *variables);
void pmix_gate_gathered(struct mpi *mpi, const void *bytes, size_t length);
void pmix_gate_task_ended(struct mpi *mpi);

#endif
