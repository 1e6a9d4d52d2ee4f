#include "tree/display.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "tree/borrowed.h"
#include "tree/fifo.h"
#include "tree/label.h"
#include "tree/layout.h"
#include "tree/redirect.h"

struct sink {
    const Redirect *redirect;
    int file;
    struct borrowed target;
    struct labeller labeller;
    int failure;
};

struct display {
    bool labels;
    struct sink sinks[2];
    struct fifo unwritten;
    struct sink *busy_sink;
};

static enum err_code open_sink(struct sink *sink, int stream, const Plan *plan,
                               const StepGranted *granted, struct err *err)
{
    sink->redirect = redirect_of(plan, stream);
    sink->labeller = labeller_for(layout_task_count(granted->step));
    if (sink->redirect->kind == REDIRECT_KIND__REDIRECT_FILE &&
        !redirect_is_on_nodes(sink->redirect))
        TRY(redirect_open(plan, stream, granted->job, &(struct pattern_task){granted->step->id},
                          &sink->file, err));
    sink->target = borrowed_open(sink->file >= 0 ? sink->file : stream, O_WRONLY);
    return ERR_NONE;
}

enum err_code display_new(const Plan *plan, const StepGranted *granted, struct display **display,
                          struct err *err)
{
    struct display *made = xcalloc(1, sizeof *made);
    made->labels = plan->label && !plan->pty;
    made->sinks[0] = made->sinks[1] = (struct sink){.file = -1, .target.own = -1};
    if (open_sink(&made->sinks[0], STDOUT_FILENO, plan, granted, err) != ERR_NONE ||
        open_sink(&made->sinks[1], STDERR_FILENO, plan, granted, err) != ERR_NONE) {
        display_free(made);
        return err->code;
    }
    *display = made;
    return ERR_NONE;
}

void display_free(struct display *display)
{
    if (!display)
        return;
    for (size_t i = 0; i < COUNT_OF(display->sinks); i++) {
        borrowed_close(&display->sinks[i].target);
        io_close(&display->sinks[i].file);
    }
    fifo_free(&display->unwritten);
    free(display);
}

bool display_is_busy(const struct display *display)
{
    return fifo_length(&display->unwritten) > 0;
}

/* Returns how much is dealt with. A sink that has failed swallows everything. */
static size_t write_some(struct sink *sink, const char *bytes, size_t length)
{
    for (size_t done = 0; done < length && !sink->failure;) {
        ssize_t written = borrowed_write(&sink->target, bytes + done, length - done);
        if (written < 0 && (errno == EAGAIN || errno == EINTR))
            return done;
        if (written < 0)
            sink->failure = errno;
        else
            done += (size_t)written;
    }
    return length;
}

static void write_unwritten(void *context)
{
    struct display *display = context;
    struct fifo *unwritten = &display->unwritten;
    fifo_drop(unwritten,
              write_some(display->busy_sink, fifo_front(unwritten), fifo_length(unwritten)));
}

void display_show(struct display *display, const Output *output)
{
    struct sink *sink = &display->sinks[output->stream == STDERR_FILENO];
    const char *bytes = (const char *)output->data.data;
    size_t length = output->data.len;
    if (!length || !redirect_carries(sink->redirect, output->rank))
        return;
    display->busy_sink = sink;
    if (display->labels) {
        labeller_add(&sink->labeller, fifo_tail(&display->unwritten), output->rank, bytes, length);
        write_unwritten(display);
    } else {
        size_t done = write_some(sink, bytes, length);
        buf_add(fifo_tail(&display->unwritten), bytes + done, length - done);
    }
}

void display_watch(struct display *display, struct loop *loop)
{
    if (display_is_busy(display))
        loop_watch(loop, display->busy_sink->target.fd, POLLOUT, write_unwritten, display);
}

bool display_finish(struct display *display)
{
    for (size_t i = 0; i < COUNT_OF(display->sinks) && !display_is_busy(display); i++) {
        display->busy_sink = &display->sinks[i];
        labeller_end_line(&display->busy_sink->labeller, fifo_tail(&display->unwritten));
        write_unwritten(display);
    }
    return !display_is_busy(display);
}

int display_failure(const struct display *display, int stream)
{
    return display->sinks[stream == STDERR_FILENO].failure;
}
