#include "agent/confiner.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "agent/bookings.h"
#include "agent/node_gpus.h"
#include "base/io.h"
#include "base/log.h"
#include "base/paths.h"
#include "machine/survey.h"
#include "model/attempt.h"
#include "model/wire.h"
#include "net/frame.h"

#define BOOKINGS_PATH PATHS_SPOOL "/cpus"

struct confiner {
    hwloc_topology_t topology;
    struct bookings *bookings; /* NULL, with no topology, until a node of its own needs them */
    int file;
    Hardware *found_gpus; /* see node_gpus.h */
};

static enum err_code learn_host(struct confiner *confiner, struct err *err)
{
    if (confiner->bookings)
        return ERR_NONE;
    TRY(survey_topology(&confiner->topology, err));
    confiner->bookings = bookings_new(confiner->topology);
    return ERR_NONE;
}

static bool is_listed(const struct inventory *inventory, const AttemptId *id)
{
    for (size_t i = 0; id && i < inventory->id_count; i++)
        if (attempt_id_equal(&inventory->ids[i], id))
            return true;
    return false;
}

static CpuBookings *read_bookings(int file, struct arena *arena)
{
    struct frame_reader reader = {0};
    while (frame_reader_fill(&reader, file) > 0)
        continue;
    const void *body = NULL;
    size_t length = 0;
    CpuBookings *list = frame_reader_next(&reader, &body, &length) == FRAME_READY
                            ? wire_unpack(arena, &cpu_bookings__descriptor, body, length)
                            : NULL;
    frame_reader_free(&reader);
    return list;
}

struct confiner *confiner_new(const struct inventory *inventory)
{
    struct confiner *confiner = xmalloc(sizeof *confiner);
    *confiner = (struct confiner){.file = open(BOOKINGS_PATH, O_RDWR | O_NOFOLLOW | O_CLOEXEC)};
    AUTO_ARENA struct arena arena = {0};
    const CpuBookings *list = confiner->file < 0 ? NULL : read_bookings(confiner->file, &arena);
    for (size_t i = 0; list && i < list->n_bookings; i++) {
        const CpuBooking *booking = list->bookings[i];
        struct err err; /* a launch will meet it again */
        if (booking->share && is_listed(inventory, booking->id) && !learn_host(confiner, &err))
            bookings_restore(confiner->bookings, booking);
    }
    return confiner;
}

void confiner_free(struct confiner *confiner)
{
    if (confiner->bookings)
        hwloc_topology_destroy(confiner->topology);
    bookings_free(confiner->bookings);
    io_close(&confiner->file);
    free(confiner->found_gpus);
    free(confiner);
}

/* One frame, written over the last. It is not synced, since no job outlives the host. */
static void save(struct confiner *confiner)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, bookings_list(confiner->bookings, &arena));
    if (confiner->file < 0)
        confiner->file = open(BOOKINGS_PATH, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (confiner->file < 0 || pwrite(confiner->file, frame.data, frame.len, 0) < (ssize_t)frame.len)
        log_warning("cannot write " BOOKINGS_PATH ": %s", strerror(errno));
}

static const Hardware *find_hardware(const Welcome *welcome, const char *name)
{
    for (size_t i = 0; i < welcome->n_nodes; i++)
        if (strcmp(welcome->nodes[i]->name, name) == 0)
            return welcome->nodes[i]->hardware;
    return NULL;
}

static Confinement *with_gpus(struct confiner *confiner, const Welcome *welcome,
                              const Hardware *hardware, struct arena *arena)
{
    Confinement *confinement = wire_new(arena, &confinement__descriptor);
    if (hardware && welcome->n_nodes == 1) {
        node_gpus_fill(hardware, &confiner->found_gpus, confinement, arena);
    } else if (hardware) {
        confinement->node_gpus = hardware->gpus;
        confinement->n_node_gpus = hardware->n_gpus;
    }
    return confinement;
}

enum err_code confiner_fill_launch(struct confiner *confiner, const Welcome *welcome,
                                   Launch *launch, struct arena *arena, struct err *err)
{
    if (!attempt_launch_is_whole(launch))
        return err_set(err, ERR_INVALID, "the launch lacks a part of the job");
    const Share *share = launch->job->placement->shares[launch->position];
    const Hardware *hardware = find_hardware(welcome, share->node);
    launch->confinement = with_gpus(confiner, welcome, hardware, arena);
    if (welcome->n_nodes != 1 || !hardware || launch->job->request->errand)
        return ERR_NONE;
    TRY(learn_host(confiner, err));
    /* Where Slurm has not bound an allocation to its CPUs, any that we picked might be another's.
     */
    int threads = hwloc_get_nbobjs_by_type(confiner->topology, HWLOC_OBJ_PU);
    bool shares_host = welcome->settings && welcome->settings->in_allocation;
    if ((int)hardware->cpus > threads || (shares_host && (int)hardware->cpus < threads))
        return ERR_NONE;
    TRY(bookings_add(confiner->bookings, launch, launch->confinement, arena, err));
    save(confiner);
    return ERR_NONE;
}

void confiner_fill_orders(struct confiner *confiner, const Welcome *welcome, Orders *orders,
                          struct arena *arena)
{
    if (!confiner->bookings)
        return;
    Confinement *confinement = with_gpus(
        confiner, welcome, welcome->n_nodes == 1 ? welcome->nodes[0]->hardware : NULL, arena);
    if (bookings_obey(confiner->bookings, orders, confinement, arena))
        save(confiner);
    orders->confinement = confinement->n_cpus ? confinement : NULL;
}

/* The file may keep it: the next agent will find that it has ended, or not find it at all. */
void confiner_release(struct confiner *confiner, const AttemptId *id)
{
    if (confiner->bookings)
        bookings_remove(confiner->bookings, id);
}
