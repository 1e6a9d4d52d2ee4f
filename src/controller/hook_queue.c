#include "controller/hook_queue.h"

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

struct hook_queue {
    struct event_base *loop;
    int most_at_once;
    struct workers *workers; /* NULL until the first task */
    int abandon;
    GHashTable *lanes; /* by uid: a GQueue of tasks, never empty */
    GQueue turns;      /* of lanes */
    size_t waiting;
    bool closing;
};

struct hook_queue *hook_queue_new(struct event_base *loop, int most_at_once)
{
    struct hook_queue *queue = xmalloc(sizeof *queue);
    *queue = (struct hook_queue){loop, most_at_once, .abandon = -1,
                                 .lanes = g_hash_table_new(NULL, NULL)};
    return queue;
}

static void task_free(struct hook_task *task)
{
    buf_free(&task->input);
    buf_free(&task->output);
    arena_free(&task->arena);
    free(task);
}

static enum err_code run_program(struct hook_task *task, struct err *err)
{
    struct hook hook = task->hook;
    AUTO_CLOSE int input = memfd_create("input", MFD_CLOEXEC);
    int ends[2] = {-1, -1};
    if (input < 0 || !io_write_all(input, task->input.data, task->input.len) ||
        lseek(input, 0, SEEK_SET) < 0 || (task->wants_output && pipe2(ends, O_CLOEXEC) < 0))
        return err_sys(err, "cannot prepare to run %s", hook.name);
    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    hook.input = input;
    hook.output = GREATER(writer, 0);
    enum err_code code = hook_run(&hook, task->queue->abandon, err);
    if (task->wants_output && fcntl(reader, F_SETFL, O_NONBLOCK) == 0) {
        ssize_t got = read(reader, buf_extend(&task->output, MOST_OUTPUT_BYTES), MOST_OUTPUT_BYTES);
        buf_truncate(&task->output, (size_t)GREATER(got, 0));
    }
    return code;
}

static void work(void *item)
{
    struct hook_task *task = item;
    if (task->patience_ms && clock_steady_ms() - task->added_ms > task->patience_ms)
        err_fill(&task->err, ERR_TRY_LATER, "%s is too busy", task->hook.name);
    else if (!task->prepare || task->prepare(task))
        run_program(task, &task->err);
}

static struct hook_task *take_next(struct hook_queue *queue)
{
    GQueue *lane = g_queue_pop_head(&queue->turns);
    struct hook_task *task = g_queue_pop_head(lane);
    queue->waiting--;
    if (lane->length > 0) {
        g_queue_push_tail(&queue->turns, lane);
    } else {
        g_hash_table_remove(queue->lanes, GUINT_TO_POINTER(task->uid));
        g_queue_free(lane);
    }
    return task;
}

static void finish(void *item);

static void start_some(struct hook_queue *queue)
{
    while (queue->waiting > 0 && !queue->closing &&
           workers_unfinished(queue->workers) < (size_t)queue->most_at_once)
        workers_run(queue->workers, work, finish, take_next(queue));
}

static void finish(void *item)
{
    struct hook_task *task = item;
    struct hook_queue *queue = task->queue;
    task->done(task);
    task_free(task);
    start_some(queue);
}

enum err_code hook_queue_add(struct hook_queue *queue, const struct hook_task *task,
                             struct err *err)
{
    struct hook_task *kept = xmalloc(sizeof *kept);
    *kept = *task;
    kept->queue = queue;
    kept->added_ms = clock_steady_ms();
    GQueue *lane = g_hash_table_lookup(queue->lanes, GUINT_TO_POINTER(task->uid));
    if (queue->waiting >= MOST_WAITING || (lane && lane->length >= MOST_WAITING_FOR_ONE_USER)) {
        err_fill(err, ERR_TRY_LATER, "too much is waiting for %s", task->hook.name);
        task_free(kept);
        return err->code;
    }
    if (!lane) {
        lane = g_queue_new();
        g_hash_table_insert(queue->lanes, GUINT_TO_POINTER(task->uid), lane);
        g_queue_push_tail(&queue->turns, lane);
    }
    g_queue_push_tail(lane, kept);
    queue->waiting++;
    if (!queue->workers) {
        queue->workers = workers_new(queue->loop, queue->most_at_once);
        queue->abandon = eventfd(0, EFD_CLOEXEC);
    }
    start_some(queue);
    return ERR_NONE;
}

void hook_queue_free(struct hook_queue *queue)
{
    queue->closing = true;
    if (queue->workers)
        eventfd_write(queue->abandon, 1);
    workers_free(queue->workers);
    while (queue->waiting > 0) {
        struct hook_task *task = take_next(queue);
        err_fill(&task->err, ERR_TRY_LATER, "the controller is stopping");
        finish(task);
    }
    io_close(&queue->abandon);
    g_hash_table_destroy(queue->lanes);
    free(queue);
}
