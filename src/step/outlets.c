#include "step/outlets.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "step/pty.h"
#include "tree/label.h"
#include "tree/layout.h"
#include "tree/redirect.h"

enum {
    LONGEST_WHOLE_LINE = 1 << 20,
    /* For a helper that outlives its task, such as the tee of `exec > >(tee log)`. */
    STRAGGLER_GRACE_MS = 500,
    LARGEST_PIPE_BYTES = 1 << 20,
};

struct node_file {
    int fd;
    struct labeller labeller;
};

struct outlet {
    struct outlets *all;
    int fd;
    int stream;
    uint32_t rank;
    pid_t writer;
    bool is_terminal;
    bool is_broken;
    bool by_lines;
    struct buf unfinished_line;
    struct node_file *file; /* NULL if it goes up the tree */
    struct node_file own_file;
    size_t bytes_after_grace;
};

struct outlets {
    const struct place *place;
    struct callers *callers;
    uint32_t step_tasks;
    struct outlet *items; /* two for each task */
    size_t count;
    struct node_file shared_files[2];
    int64_t grace_ends_ms;
};

struct outlets *outlets_new(const struct place *place, struct callers *callers)
{
    struct outlets *outlets = xcalloc(1, sizeof *outlets);
    *outlets = (struct outlets){place, callers, layout_task_count(place->setup->step)};
    struct node_file unopened = {-1, labeller_for(outlets->step_tasks)};
    outlets->shared_files[0] = outlets->shared_files[1] = unopened;
    outlets->count = 2 * place->share->n_ranks;
    outlets->items = xcalloc(outlets->count, sizeof *outlets->items);
    for (size_t i = 0; i < outlets->count; i++)
        outlets->items[i] = (struct outlet){outlets, -1, STDOUT_FILENO + (int)(i % 2),
                                            place->share->ranks[i / 2], .own_file = unopened};
    return outlets;
}

void outlets_free(struct outlets *outlets)
{
    if (!outlets)
        return;
    for (size_t i = 0; i < outlets->count; i++) {
        io_close(&outlets->items[i].fd);
        io_close(&outlets->items[i].own_file.fd);
        buf_free(&outlets->items[i].unfinished_line);
    }
    io_close(&outlets->shared_files[0].fd);
    io_close(&outlets->shared_files[1].fd);
    free(outlets->items);
    free(outlets);
}

static enum err_code open_pipe(struct outlet *outlet, int *task_end, struct err *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return err_sys(err, "cannot make a pipe");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    outlet->fd = ends[0];
    *task_end = ends[1];
    return ERR_NONE;
}

static enum err_code open_file(struct outlet *outlet, int *task_end, struct err *err)
{
    const struct place *place = outlet->all->place;
    const char *pattern = redirect_of(place->plan, outlet->stream)->pattern;
    bool is_own = place->share->n_ranks == 1 || pattern_has_symbol(pattern, "t");
    struct pattern_task task = {place->setup->step->id, place->share->node, place->setup->share,
                                outlet->rank};
    if (is_own && !place->plan->label)
        return redirect_open(place->plan, outlet->stream, place->setup->job, &task, task_end, err);
    outlet->file = is_own ? &outlet->own_file : &outlet->all->shared_files[outlet->stream - 1];
    outlet->by_lines = !place->plan->unbuffered;
    if (outlet->file->fd < 0)
        TRY(redirect_open(place->plan, outlet->stream, place->setup->job, &task, &outlet->file->fd,
                          err));
    return open_pipe(outlet, task_end, err);
}

enum err_code outlets_open(struct outlets *outlets, size_t local, int stream, int *task_end,
                           struct err *err)
{
    const Plan *plan = outlets->place->plan;
    struct outlet *outlet = &outlets->items[2 * local + (size_t)stream - 1];
    const Redirect *redirect = redirect_of(plan, stream);
    if (redirect_is_on_nodes(redirect))
        return open_file(outlet, task_end, err);
    if (!redirect_carries(redirect, outlet->rank))
        return ERR_NONE;
    bool is_shared = outlets->step_tasks > 1 && redirect->kind != REDIRECT_KIND__REDIRECT_ONE_TASK;
    outlet->by_lines = !plan->unbuffered && (is_shared || plan->label);
    /* Programs hold back their output unless it goes to a terminal. */
    outlet->is_terminal = plan->unbuffered && stream == STDOUT_FILENO;
    return outlet->is_terminal ? pty_open_transparent(&outlet->fd, task_end, err)
                               : open_pipe(outlet, task_end, err);
}

void outlets_adopt_terminal(struct outlets *outlets, size_t local, int master)
{
    outlets->items[2 * local].fd = master;
    outlets->items[2 * local].is_terminal = true;
}

void outlets_set_writer(struct outlets *outlets, size_t local, pid_t group)
{
    outlets->items[2 * local].writer = group;
}

/* After a failure the file's pipes are closed, so its tasks get SIGPIPE. */
static void store(struct outlet *outlet, const void *bytes, size_t length)
{
    if (outlet->file->fd < 0 || io_write_all(outlet->file->fd, bytes, length))
        return;
    callers_warn(outlet->all->callers, "%s: cannot write the output of task %u: %s",
                 outlet->all->place->share->node, outlet->rank, strerror(errno));
    io_close(&outlet->file->fd);
}

static void pass_on(struct outlet *outlet, const char *bytes, size_t length)
{
    if (length == 0)
        return;
    if (!outlet->file) {
        Output output = OUTPUT__INIT;
        output.rank = outlet->rank;
        output.stream = (uint32_t)outlet->stream;
        output.data = (ProtobufCBinaryData){length, (uint8_t *)bytes};
        callers_send(outlet->all->callers, UP(OUTPUT, .output = &output));
    } else if (outlet->all->place->plan->label) {
        AUTO_BUF struct buf labelled = {0};
        labeller_add(&outlet->file->labeller, &labelled, outlet->rank, bytes, length);
        store(outlet, labelled.data, labelled.len);
    } else {
        store(outlet, bytes, length);
    }
}

static void pass_on_lines(struct outlet *outlet, const char *bytes, size_t length)
{
    struct buf *line = &outlet->unfinished_line;
    const char *last_newline = memrchr(bytes, '\n', length);
    size_t whole = last_newline ? (size_t)(last_newline - bytes) + 1 : 0;
    if (!whole && line->len + length > LONGEST_WHOLE_LINE)
        whole = length;
    if (whole && line->len) {
        buf_add(line, bytes, whole);
        pass_on(outlet, line->data, line->len);
        buf_truncate(line, 0);
    } else {
        pass_on(outlet, bytes, whole);
    }
    buf_add(line, bytes + whole, length - whole);
}

static void finish(struct outlet *outlet)
{
    pass_on(outlet, outlet->unfinished_line.data, outlet->unfinished_line.len);
    buf_free(&outlet->unfinished_line);
    struct node_file *file = outlet->file;
    if (file && file->labeller.in_line && file->labeller.rank == outlet->rank) {
        file->labeller.in_line = false;
        store(outlet, "\n", 1);
    }
    io_close(&outlet->fd);
}

/* Returns how much it read. */
static size_t read_piece(struct outlet *outlet)
{
    if (outlet->fd < 0)
        return 0;
    char piece[HOP_PIECE_BYTES];
    ssize_t got = read(outlet->fd, piece, sizeof piece);
    if (got < 0 && errno == EAGAIN)
        return 0;
    if (got > 0 && outlet->is_broken && outlet->writer)
        kill(-outlet->writer, SIGPIPE);
    if (got <= 0 || outlet->is_broken || (outlet->file && outlet->file->fd < 0)) {
        finish(outlet);
        return 0;
    }
    if (outlet->by_lines)
        pass_on_lines(outlet, piece, (size_t)got);
    else
        pass_on(outlet, piece, (size_t)got);
    return (size_t)got;
}

static void on_readable(void *context)
{
    read_piece(context);
}

/* What was written before the grace ran out is still passed on, however slow the reader. */
static void drain(struct outlet *outlet)
{
    size_t got = read_piece(outlet);
    outlet->bytes_after_grace += got;
    if (!got || outlet->bytes_after_grace > LARGEST_PIPE_BYTES)
        finish(outlet);
}

void outlets_watch(struct outlets *outlets, struct loop *loop, bool has_room)
{
    bool drains = outlets->grace_ends_ms && clock_steady_ms() >= outlets->grace_ends_ms;
    for (struct outlet *outlet = outlets->items; outlet < outlets->items + outlets->count;
         outlet++) {
        if (outlet->fd < 0 || !(has_room || outlet->file))
            continue;
        if (outlets->grace_ends_ms)
            loop_wake_at(loop, outlets->grace_ends_ms);
        if (drains)
            drain(outlet);
        else
            loop_watch(loop, outlet->fd, POLLIN, on_readable, outlet);
    }
}

void outlets_hear_out(struct outlets *outlets, size_t local)
{
    for (size_t i = 2 * local; i < 2 * local + 2; i++)
        if (callers_have_room(outlets->callers) && read_piece(&outlets->items[i]))
            read_piece(&outlets->items[i]);
}

void outlets_break(struct outlets *outlets, int stream)
{
    for (struct outlet *outlet = outlets->items; outlet < outlets->items + outlets->count;
         outlet++) {
        if (outlet->stream != stream || outlet->file)
            continue;
        outlet->is_broken = true;
        if (!outlet->is_terminal)
            finish(outlet);
    }
}

void outlets_wind_up(struct outlets *outlets)
{
    if (!outlets->grace_ends_ms)
        outlets->grace_ends_ms = clock_steady_ms() + STRAGGLER_GRACE_MS;
}

bool outlets_are_closed(const struct outlets *outlets)
{
    for (size_t i = 0; i < outlets->count; i++)
        if (outlets->items[i].fd >= 0)
            return false;
    return true;
}
