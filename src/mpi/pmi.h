/* pmi.h - the server of PMI versions 1 and 2: a socket for each task, and the keys they share. */
#ifndef MPI_PMI_H
#define MPI_PMI_H

#include "mpi/state.h"

/* Unless `joined`, each task is a world of its own. */
struct pmi *pmi_new(const struct mpi *mpi, bool joined);
void pmi_free(struct mpi *mpi);

MUST_USE enum err_code pmi_prepare_task(struct mpi *mpi, size_t local, struct strlist *variables,
                                        int *inherited, struct err *err);
void pmi_gathered(struct mpi *mpi, const char *bytes, size_t length);
void pmi_task_ended(struct mpi *mpi, size_t local);

#endif
