#include "step/inlets.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "step/backlog.h"
#include "step/pty.h"
#include "tree/feeder.h"
#include "tree/redirect.h"

enum {
    /* More than the command sends ahead, so only a task that lags behind another can fill it. */
    BACKLOG_MEMORY_BYTES = 2 * FEEDER_LEAD_BYTES,
    STOPPED_READING_MS = 500,
};

struct inlet {
    int fd;
    bool is_terminal;
    bool is_full;
    bool in_line;
    bool was_told_end;
    uint64_t taken;
    struct fifo extra; /* for this task alone, and not part of the backlog */
};

struct inlets {
    const struct place *place;
    struct callers *callers;
    struct inlet *items;
    size_t count;
    struct backlog backlog;
    bool has_ended;
    bool has_much_extra;
    uint64_t least_taken;
    int64_t least_taken_since_ms;
    uint64_t most_taken;
    bool cannot_set_aside;
};

struct inlets *inlets_new(const struct place *place, struct callers *callers)
{
    struct inlets *inlets = xcalloc(1, sizeof *inlets);
    *inlets = (struct inlets){place, callers, .count = place->share->n_ranks, .backlog.file = -1,
                              .least_taken_since_ms = clock_steady_ms()};
    inlets->items = xcalloc(inlets->count, sizeof *inlets->items);
    for (size_t i = 0; i < inlets->count; i++)
        inlets->items[i].fd = -1;
    return inlets;
}

static void close_inlet(struct inlet *inlet)
{
    io_close(&inlet->fd);
    fifo_free(&inlet->extra);
}

void inlets_free(struct inlets *inlets)
{
    if (!inlets)
        return;
    for (size_t i = 0; i < inlets->count; i++)
        close_inlet(&inlets->items[i]);
    backlog_free(&inlets->backlog);
    free(inlets->items);
    free(inlets);
}

enum err_code inlets_open(struct inlets *inlets, size_t local, int *task_end, struct err *err)
{
    const struct place *place = inlets->place;
    const Redirect *redirect = redirect_of(place->plan, STDIN_FILENO);
    struct pattern_task task = {place->setup->step->id, place->share->node, place->setup->share,
                                place->share->ranks[local]};
    if (redirect_is_on_nodes(redirect))
        return redirect_open(place->plan, STDIN_FILENO, place->setup->job, &task, task_end, err);
    if (!redirect_carries(redirect, task.rank))
        return ERR_NONE;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return err_sys(err, "cannot make a pipe");
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    inlets->items[local].fd = ends[1];
    *task_end = ends[0];
    return ERR_NONE;
}

void inlets_adopt_terminal(struct inlets *inlets, size_t local, int master)
{
    inlets->items[local] = (struct inlet){master, .is_terminal = true};
}

void inlets_close(struct inlets *inlets, size_t local)
{
    close_inlet(&inlets->items[local]);
}

static bool memory_is_full(const struct inlets *inlets)
{
    return fifo_length(&inlets->backlog.memory) >= BACKLOG_MEMORY_BYTES;
}

bool inlets_have_room(const struct inlets *inlets)
{
    return !memory_is_full(inlets) && !inlets->has_much_extra;
}

void inlets_add(struct inlets *inlets, const Input *input)
{
    if (!input->from_guest) {
        backlog_add(&inlets->backlog, input->data.data, input->data.len);
        inlets->has_ended |= input->ends;
        return;
    }
    for (size_t i = 0; i < inlets->count; i++)
        if (inlets->items[i].fd >= 0 &&
            (!input->to_one_task || input->rank == inlets->place->share->ranks[i]))
            buf_add(fifo_tail(&inlets->items[i].extra), input->data.data, input->data.len);
}

static size_t give(struct inlet *inlet, const char *bytes, size_t length)
{
    ssize_t written = write(inlet->fd, bytes, length);
    inlet->is_full = written < (ssize_t)length;
    if (written < 0 && errno != EAGAIN)
        close_inlet(inlet);
    if (written > 0)
        inlet->in_line = bytes[written - 1] != '\n';
    return (size_t)GREATER(written, 0);
}

static void give_backlog(struct inlets *inlets, struct inlet *inlet)
{
    char spare[HOP_PIECE_BYTES];
    size_t length = sizeof spare;
    const char *bytes = backlog_peek(&inlets->backlog, inlet->taken, spare, &length);
    if (bytes) {
        inlet->taken += give(inlet, bytes, length);
        return;
    }
    callers_warn(inlets->callers, "%s: cannot read back a task's input: %s",
                 inlets->place->share->node, strerror(errno));
    close_inlet(inlet);
}

static void feed(struct inlets *inlets, struct inlet *inlet)
{
    while (inlet->fd >= 0 && !inlet->is_full) {
        if (fifo_length(&inlet->extra)) {
            size_t given = give(inlet, fifo_front(&inlet->extra), fifo_length(&inlet->extra));
            fifo_drop(&inlet->extra, given);
        } else if (inlet->taken < backlog_end(&inlets->backlog)) {
            give_backlog(inlets, inlet);
        } else if (!inlets->has_ended || inlet->was_told_end) {
            return;
        } else if (inlet->is_terminal) {
            /* Within a line, the first only hands over that line. */
            buf_add_repeated(fifo_tail(&inlet->extra), pty_end_of_input(inlet->fd),
                             inlet->in_line ? 2 : 1);
            inlet->was_told_end = true;
        } else {
            close_inlet(inlet);
        }
    }
}

static void set_aside_if_stopped(struct inlets *inlets)
{
    if (!memory_is_full(inlets) || inlets->cannot_set_aside ||
        clock_steady_ms() - inlets->least_taken_since_ms < STOPPED_READING_MS)
        return;
    struct err err;
    if (backlog_set_aside(&inlets->backlog, place_tmp_folder(inlets->place), &err) == ERR_NONE)
        return;
    inlets->cannot_set_aside = true;
    callers_warn(inlets->callers,
                 "%s: input waits for a task that is not reading it (%s); --input=0 would send it "
                 "to the first task alone",
                 inlets->place->share->node, err.message);
}

void inlets_feed(struct inlets *inlets)
{
    uint64_t least = backlog_end(&inlets->backlog);
    inlets->has_much_extra = false;
    for (struct inlet *inlet = inlets->items; inlet < inlets->items + inlets->count; inlet++) {
        feed(inlets, inlet);
        inlets->most_taken = GREATER(inlets->most_taken, inlet->taken);
        inlets->has_much_extra |= fifo_length(&inlet->extra) > HOP_PIECE_BYTES;
        if (inlet->fd >= 0)
            least = LESSER(least, inlet->taken);
    }
    if (least != inlets->least_taken)
        inlets->least_taken_since_ms = clock_steady_ms();
    inlets->least_taken = least;
    backlog_release(&inlets->backlog, least);
    inlets->cannot_set_aside &= memory_is_full(inlets) || inlets->backlog.file >= 0;
    set_aside_if_stopped(inlets);
}

static void on_writable(void *context)
{
    struct inlet *inlet = context;
    inlet->is_full = false;
    /* A terminal that nobody has open is for ever ready, and takes nothing. */
    struct pollfd state = {inlet->fd, POLLOUT, 0};
    if (inlet->is_terminal && poll(&state, 1, 0) > 0 && (state.revents & POLLHUP))
        close_inlet(inlet);
}

void inlets_watch(struct inlets *inlets, struct loop *loop)
{
    for (struct inlet *inlet = inlets->items; inlet < inlets->items + inlets->count; inlet++)
        if (inlet->is_full)
            loop_watch(loop, inlet->fd, POLLOUT, on_writable, inlet);
    if (memory_is_full(inlets) && !inlets->cannot_set_aside)
        loop_wake_at(loop, inlets->least_taken_since_ms + STOPPED_READING_MS);
}

uint64_t inlets_most_taken(const struct inlets *inlets)
{
    return inlets->most_taken;
}
