#include "controller/errands.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "controller/workers.h"

enum {
    MOST_WAITING = 20000,
    MOST_WAITING_FOR_ONE_USER = 5000,
    MOST_OUTPUT_BYTES = 65536, /* what a pipe holds */
};

struct errands {
    struct event_base *loop;
    int most_at_once;
    struct workers *workers; /* NULL until the first errand */
    int abandon;
    GHashTable *lanes; /* by uid: a GQueue of errands, never empty */
    GQueue turns;      /* of lanes */
    size_t waiting;
    bool closing;
};

struct errands *errands_new(struct event_base *loop, int most_at_once)
{
    struct errands *errands = xmalloc(sizeof *errands);
    *errands =
        (struct errands){loop, most_at_once, .abandon = -1, .lanes = g_hash_table_new(NULL, NULL)};
    return errands;
}

static void errand_free(struct errand *errand)
{
    buf_free(&errand->input);
    buf_free(&errand->output);
    arena_free(&errand->arena);
    free(errand);
}

static enum err_code run_program(struct errand *errand, struct err *err)
{
    struct hook hook = errand->hook;
    AUTO_CLOSE int input = memfd_create("input", MFD_CLOEXEC);
    int ends[2] = {-1, -1};
    if (input < 0 || !io_write_all(input, errand->input.data, errand->input.len) ||
        lseek(input, 0, SEEK_SET) < 0 || (errand->wants_output && pipe2(ends, O_CLOEXEC) < 0))
        return err_sys(err, "cannot prepare to run %s", hook.name);
    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    hook.input = input;
    hook.output = GREATER(writer, 0);
    enum err_code code = hook_run(&hook, errand->errands->abandon, err);
    if (errand->wants_output && fcntl(reader, F_SETFL, O_NONBLOCK) == 0) {
        ssize_t got =
            read(reader, buf_extend(&errand->output, MOST_OUTPUT_BYTES), MOST_OUTPUT_BYTES);
        buf_truncate(&errand->output, (size_t)GREATER(got, 0));
    }
    return code;
}

static void work(void *task)
{
    struct errand *errand = task;
    if (errand->patience_ms && clock_steady_ms() - errand->added_ms > errand->patience_ms)
        err_fill(&errand->err, ERR_TRY_LATER, "%s is too busy", errand->hook.name);
    else if (!errand->prepare || errand->prepare(errand))
        run_program(errand, &errand->err);
}

static struct errand *take_next(struct errands *errands)
{
    GQueue *lane = g_queue_pop_head(&errands->turns);
    struct errand *errand = g_queue_pop_head(lane);
    errands->waiting--;
    if (lane->length > 0) {
        g_queue_push_tail(&errands->turns, lane);
    } else {
        g_hash_table_remove(errands->lanes, GUINT_TO_POINTER(errand->uid));
        g_queue_free(lane);
    }
    return errand;
}

static void finish(void *task);

static void start_some(struct errands *errands)
{
    while (errands->waiting > 0 && !errands->closing &&
           workers_unfinished(errands->workers) < (size_t)errands->most_at_once)
        workers_run(errands->workers, work, finish, take_next(errands));
}

static void finish(void *task)
{
    struct errand *errand = task;
    struct errands *errands = errand->errands;
    errand->done(errand);
    errand_free(errand);
    start_some(errands);
}

enum err_code errands_add(struct errands *errands, const struct errand *errand, struct err *err)
{
    struct errand *kept = xmalloc(sizeof *kept);
    *kept = *errand;
    kept->errands = errands;
    kept->added_ms = clock_steady_ms();
    GQueue *lane = g_hash_table_lookup(errands->lanes, GUINT_TO_POINTER(errand->uid));
    if (errands->waiting >= MOST_WAITING || (lane && lane->length >= MOST_WAITING_FOR_ONE_USER)) {
        err_fill(err, ERR_TRY_LATER, "too much is waiting for %s", errand->hook.name);
        errand_free(kept);
        return err->code;
    }
    if (!lane) {
        lane = g_queue_new();
        g_hash_table_insert(errands->lanes, GUINT_TO_POINTER(errand->uid), lane);
        g_queue_push_tail(&errands->turns, lane);
    }
    g_queue_push_tail(lane, kept);
    errands->waiting++;
    if (!errands->workers) {
        errands->workers = workers_new(errands->loop, errands->most_at_once);
        errands->abandon = eventfd(0, EFD_CLOEXEC);
    }
    start_some(errands);
    return ERR_NONE;
}

void errands_free(struct errands *errands)
{
    errands->closing = true;
    if (errands->workers)
        eventfd_write(errands->abandon, 1);
    workers_free(errands->workers);
    while (errands->waiting > 0) {
        struct errand *errand = take_next(errands);
        err_fill(&errand->err, ERR_TRY_LATER, "the controller is stopping");
        finish(errand);
    }
    io_close(&errands->abandon);
    g_hash_table_destroy(errands->lanes);
    free(errands);
}
