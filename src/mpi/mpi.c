#include "mpi/mpi.h"

#include <inttypes.h>
#include <sys/epoll.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/text.h"
#include "mpi/pmi.h"
#include "mpi/pmix_gate.h"
#include "mpi/state.h"

void source_open(struct mpi *mpi, struct source *source, int fd)
{
    source->fd = fd;
    epoll_ctl(mpi->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {source}});
}

void source_close(struct mpi *mpi, struct source *source)
{
    /* Closing alone would not do: a child may hold a copy. */
    if (source->fd >= 0)
        epoll_ctl(mpi->epoll, EPOLL_CTL_DEL, source->fd, NULL);
    io_close(&source->fd);
}

enum err_code mpi_new(const struct mpi_setup *setup, struct mpi **mpi, struct err *err)
{
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    if (epoll < 0)
        return err_sys(err, "cannot prepare for MPI");
    const Step *step = setup->step;
    struct mpi *made = xmalloc(sizeof *made);
    *made = (struct mpi){
        .setup = *setup,
        .share = step->shares[setup->share],
        .world = xasprintf("drover.%" PRIu64 ".%u.%.32s", step->job_id, step->id, setup->secret),
        .epoll = epoll,
        .ended = xcalloc(step->shares[setup->share]->n_ranks, sizeof *made->ended),
    };
    for (size_t i = 0; i < step->n_shares; i++)
        made->world_size += step->shares[i]->n_ranks;
    made->pmi = pmi_new(made, setup->offer == MPI_OFFER_BOTH || setup->offer == MPI_OFFER_PMI);
    if (setup->offer == MPI_OFFER_BOTH || setup->offer == MPI_OFFER_PMIX) {
        if (pmix_gate_open(made, err)) {
            mpi_free(made);
            return err->code;
        }
    }
    *mpi = made;
    return ERR_NONE;
}

void mpi_free(struct mpi *mpi)
{
    if (!mpi)
        return;
    pmi_free(mpi);
    pmix_gate_free(mpi);
    io_close(&mpi->epoll);
    free(mpi->ended);
    free(mpi->world);
    free(mpi);
}

enum err_code mpi_prepare_task(struct mpi *mpi, size_t local, struct strlist *variables,
                               int *inherited, struct err *err)
{
    if (mpi->pmix)
        pmix_gate_add_variables(mpi, local, variables);
    return pmi_prepare_task(mpi, local, variables, inherited, err);
}

bool mpi_is_stale_variable(const char *variable)
{
    /* PMIX_MCA_* are the user's own settings. */
    static const char *const starts[] = {
        "PMI_FD=",        "PMI_PORT=",       "PMI_ID=",
        "PMI_JOBID=",     "PMI_RANK=",       "PMI_SIZE=",
        "PMIX_BFROP_",    "PMIX_DSTORE_",    "PMIX_GDS_MODULE",
        "PMIX_HOSTNAME=", "PMIX_NAMESPACE=", "PMIX_RANK=",
        "PMIX_SECURITY_", "PMIX_SERVER_",    "PMIX_SYSTEM_TMPDIR=",
        "PMIX_VERSION=",
    };
    for (size_t i = 0; *variable == 'P' && i < COUNT_OF(starts); i++)
        if (text_starts_with(variable, starts[i]))
            return true;
    return false;
}

int mpi_descriptor(const struct mpi *mpi)
{
    return mpi->epoll;
}

void mpi_serve(struct mpi *mpi)
{
    struct epoll_event events[64];
    int count = epoll_wait(mpi->epoll, events, COUNT_OF(events), 0);
    for (int i = 0; i < count; i++) {
        struct source *source = events[i].data.ptr;
        if (source->fd >= 0)
            source->ready(mpi, source);
    }
}

void mpi_gather(struct mpi *mpi, enum gatherer gatherer, const void *bytes, size_t length)
{
    if (mpi->gatherer != NOBODY_GATHERS) {
        mpi_abort(mpi, 1, "the step's tasks began two wire-up fences at once");
        return;
    }
    mpi->gatherer = gatherer;
    mpi->setup.host.gather(mpi->setup.host.context, bytes, length);
}

void mpi_gathered(struct mpi *mpi, const void *bytes, size_t length)
{
    enum gatherer gatherer = mpi->gatherer;
    mpi->gatherer = NOBODY_GATHERS;
    if (gatherer == PMI_GATHERS)
        pmi_gathered(mpi, bytes, length);
    else if (gatherer == PMIX_GATHERS)
        pmix_gate_gathered(mpi, bytes, length);
}

void mpi_task_ended(struct mpi *mpi, size_t local)
{
    mpi->ended[local] = true;
    pmi_task_ended(mpi, local);
    if (mpi->pmix)
        pmix_gate_task_ended(mpi);
}

void mpi_abort(struct mpi *mpi, uint32_t status, const char *format, ...)
{
    if (mpi->aborted)
        return;
    mpi->aborted = true;
    AUTO_BUF struct buf why = {0};
    va_list values;
    va_start(values, format);
    buf_vprintf(&why, format, values);
    va_end(values);
    mpi->setup.host.abort(mpi->setup.host.context, status, buf_text(&why));
}

void mpi_abort_for_deserter(struct mpi *mpi, size_t local)
{
    mpi_abort(mpi, 1, "task %u has ended, and the other tasks are waiting for it in MPI",
              mpi->share->ranks[local]);
}

uint32_t mpi_abort_status(long code)
{
    uint32_t status = (uint32_t)code & UINT8_MAX;
    return status ? status : 1;
}
