/* state.h - what the files of this folder share. */
#ifndef MPI_STATE_H
#define MPI_STATE_H

#include "mpi/mpi.h"

enum gatherer {
    NOBODY_GATHERS,
    PMI_GATHERS,
    PMIX_GATHERS,
};

/* Embedded in whatever has a descriptor to be read. */
struct source {
    int fd;
    void (*ready)(struct mpi *mpi, struct source *source);
};

struct mpi {
    struct mpi_setup setup;
    const StepShare *share;
    size_t world_size;
    char *world; /* its name, which other users cannot guess */
    int epoll;
    bool *ended; /* by local task */
    enum gatherer gatherer;
    bool aborted;
    struct pmi *pmi;
    struct pmix_gate *pmix; /* NULL unless it is offered */
};

void source_open(struct mpi *mpi, struct source *source, int fd);
void source_close(struct mpi *mpi, struct source *source);

void mpi_gather(struct mpi *mpi, enum gatherer gatherer, const void *bytes, size_t length);

/* Only the first counts. */
void mpi_abort(struct mpi *mpi, uint32_t status, const char *format, ...) PRINTF_LIKE(3, 4);
void mpi_abort_for_deserter(struct mpi *mpi, size_t local);

/* What a shell would see of a program that exited with this code, but never success. */
uint32_t mpi_abort_status(long code);

#endif
