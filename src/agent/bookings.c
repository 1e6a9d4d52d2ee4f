#include "agent/bookings.h"

#include <glib.h>

#include "agent/cpu_pick.h"
#include "model/attempt.h"
#include "model/chunks.h"
#include "model/wire.h"

struct bookings {
    hwloc_topology_t topology;
    GHashTable *by_id; /* of clones, which hold their keys */
};

struct bookings *bookings_new(hwloc_topology_t topology)
{
    struct bookings *bookings = xmalloc(sizeof *bookings);
    *bookings = (struct bookings){
        topology, g_hash_table_new_full(attempt_id_hash, attempt_id_equal, NULL, free)};
    return bookings;
}

void bookings_free(struct bookings *bookings)
{
    if (bookings)
        g_hash_table_destroy(bookings->by_id);
    free(bookings);
}

void bookings_restore(struct bookings *bookings, const CpuBooking *booking)
{
    CpuBooking *kept = wire_clone(booking);
    g_hash_table_replace(bookings->by_id, kept->id, kept);
}

void bookings_remove(struct bookings *bookings, const AttemptId *id)
{
    g_hash_table_remove(bookings->by_id, id);
}

CpuBookings *bookings_list(const struct bookings *bookings, struct arena *arena)
{
    CpuBookings *list = wire_new(arena, &cpu_bookings__descriptor);
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, bookings->by_id);
    for (gpointer booking = NULL; g_hash_table_iter_next(&walk, NULL, &booking);)
        ARENA_PUSH(arena, list->bookings, list->n_bookings, booking);
    return list;
}

static hwloc_bitmap_t free_cpus(const struct bookings *bookings)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, bookings->by_id);
    for (gpointer value = NULL; g_hash_table_iter_next(&walk, NULL, &value);) {
        const CpuBooking *booking = value;
        if (!booking->suspended)
            cpu_set_add(cpus, booking->cpus, booking->n_cpus);
    }
    hwloc_bitmap_andnot(cpus, hwloc_topology_get_topology_cpuset(bookings->topology), cpus);
    return cpus;
}

/* Leaves the booking as it was if too few are free. */
static bool pick(const struct bookings *bookings, CpuBooking *booking, hwloc_bitmap_t from,
                 const Confinement *confinement, struct arena *arena)
{
    const Share *share = booking->share;
    Gpu **gpus = arena_alloc(arena, (share->n_gpus + 1) * sizeof(Gpu *));
    struct cpu_wish wish = {share->cpus, booking->one_thread_per_core, gpus,
                            .sockets = booking->sockets, .tasks = share->tasks};
    for (size_t i = 0; i < share->n_gpus; i++)
        if (share->gpus[i] < confinement->n_node_gpus)
            gpus[wish.gpu_count++] = confinement->node_gpus[share->gpus[i]];
    AUTO_CPU_SET hwloc_bitmap_t held = hwloc_bitmap_alloc();
    if (!cpu_pick(bookings->topology, &wish, from, held))
        return false;
    Confinement every_thread = CONFINEMENT__INIT;
    cpu_pick_list(bookings->topology, held, false, arena, &every_thread);
    booking->cpus = every_thread.cpus;
    booking->n_cpus = every_thread.n_cpus;
    return true;
}

static void confine(const struct bookings *bookings, const CpuBooking *booking,
                    Confinement *confinement, struct arena *arena)
{
    AUTO_CPU_SET hwloc_bitmap_t held = hwloc_bitmap_alloc();
    cpu_set_add(held, booking->cpus, booking->n_cpus);
    cpu_pick_list(bookings->topology, held, booking->one_thread_per_core, arena, confinement);
}

/* The most that any of the job's chunks on the node asks for. */
static uint32_t sockets_wanted(const Job *job, uint32_t position)
{
    uint32_t sockets = 0;
    for (size_t i = 0; i < placement_piece_count(job->placement); i++) {
        Piece piece = placement_piece(job->placement, i);
        if (piece.share != position || piece.chunk >= job->request->resources->n_chunks)
            continue;
        const Chunk *chunk = job->request->resources->chunks[piece.chunk];
        sockets = GREATER(sockets, chunk->sockets_per_node);
        if (chunk->tasks_per_socket && piece.tasks)
            sockets = GREATER(sockets, (piece.tasks - 1) / chunk->tasks_per_socket + 1);
    }
    return sockets;
}

enum err_code bookings_add(struct bookings *bookings, const Launch *launch,
                           Confinement *confinement, struct arena *arena, struct err *err)
{
    const Job *job = launch->job;
    AttemptId id = attempt_id_of_launch(launch);
    CpuBooking booking = CPU_BOOKING__INIT;
    booking.id = &id;
    booking.share = job->placement->shares[launch->position];
    booking.one_thread_per_core = job->request->resources->chunks[0]->one_thread_per_core;
    booking.sockets = sockets_wanted(job, launch->position);
    booking.suspended = job->state == JOB_STATE__SUSPENDED;
    /* One that is already stopping will run nothing. */
    if (job->state == JOB_STATE__COMPLETING)
        return ERR_NONE;
    AUTO_CPU_SET hwloc_bitmap_t from =
        booking.suspended ? hwloc_bitmap_dup(hwloc_topology_get_topology_cpuset(bookings->topology))
                          : free_cpus(bookings);
    if (!pick(bookings, &booking, from, confinement, arena))
        return err_set(err, ERR_TRY_LATER, "it needs %u CPUs, and only %d are free on %s",
                       booking.share->cpus, hwloc_bitmap_weight(from), booking.share->node);
    bookings_restore(bookings, &booking);
    confine(bookings, &booking, confinement, arena);
    return ERR_NONE;
}

static void resume(struct bookings *bookings, CpuBooking booking, const Confinement *confinement,
                   struct arena *arena)
{
    AUTO_CPU_SET hwloc_bitmap_t from = free_cpus(bookings);
    AUTO_CPU_SET hwloc_bitmap_t had = hwloc_bitmap_alloc();
    cpu_set_add(had, booking.cpus, booking.n_cpus);
    if (!hwloc_bitmap_isincluded(had, from))
        booking.moved |= pick(bookings, &booking, from, confinement, arena);
    booking.suspended = false;
    bookings_restore(bookings, &booking);
}

bool bookings_obey(struct bookings *bookings, const Orders *orders, Confinement *confinement,
                   struct arena *arena)
{
    CpuBooking *booking = g_hash_table_lookup(bookings->by_id, orders->id);
    if (!booking)
        return false;
    /* The controller has given its CPUs to others already, and it is killed at once. */
    if (orders->superseded) {
        bookings_remove(bookings, orders->id);
        return true;
    }
    bool changes = orders->stop == STOP_CAUSE__KEEP_RUNNING &&
                   (bool)orders->suspended != (bool)booking->suspended;
    if (changes && orders->suspended)
        booking->suspended = true;
    else if (changes)
        resume(bookings, *booking, confinement, arena);
    booking = g_hash_table_lookup(bookings->by_id, orders->id);
    if (booking->moved)
        confine(bookings, booking, confinement, arena);
    return changes;
}
