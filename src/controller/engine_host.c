#include "controller/engine_host.h"

#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "controller/workers.h"
#include "net/timer.h"

struct loop_host {
    struct engine_host base;
    struct event_base *loop;
    struct workers *store_thread;
    struct event *turn;
    bool in_turn;
    int timer_fd;
    struct event *timer;
    int64_t timer_ms;
    struct event *probe_timer;
    struct event *log_due;
};

static int64_t wall_ms(UNUSED struct engine_host *base)
{
    return clock_wall_ms();
}

static int64_t steady_us(UNUSED struct engine_host *base)
{
    return clock_steady_us();
}

/* A turn that asks for another gets it only after the connections have had theirs. */
static void ask_for_turn(struct engine_host *base)
{
    struct loop_host *host = (struct loop_host *)base;
    if (host->in_turn)
        event_add(host->turn, &(struct timeval){0});
    else
        event_active(host->turn, 0, 0);
}

/* Every job has a few lines, so those of a turn go together. */
static void log_line(struct engine_host *base, enum log_level level, uint64_t job_id,
                     const char *text)
{
    if (job_id) {
        log_gather();
        event_active(((struct loop_host *)base)->log_due, 0, 0);
    }
    log_job(level, job_id, "%s", text);
}

static void on_log_due(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *context)
{
    log_flush();
}

static void on_turn(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct loop_host *host = context;
    host->in_turn = true;
    engine_take_turn(host->base.engine);
    host->in_turn = false;
}

/* On the wall clock, so that a begin time is kept when the clock is stepped. A step rings it. */
static void wake_at(struct engine_host *base, int64_t wake_ms)
{
    struct loop_host *host = (struct loop_host *)base;
    if (wake_ms == host->timer_ms)
        return;
    host->timer_ms = wake_ms;
    struct itimerspec when = {.it_value = {wake_ms / 1000, wake_ms % 1000 * 1000000}};
    timerfd_settime(host->timer_fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &when, NULL);
}

static void on_timer(evutil_socket_t fd, UNUSED short what, void *context)
{
    struct loop_host *host = context;
    uint64_t expirations = 0;
    if (read(fd, &expirations, sizeof expirations) > 0 || errno == ECANCELED)
        host->timer_ms = -1;
    ask_for_turn(&host->base);
}

static void probe_in(struct engine_host *base, int64_t delay_ms)
{
    timer_add_ms(((struct loop_host *)base)->probe_timer, delay_ms);
}

static void on_probe_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *host)
{
    engine_probe(((struct engine_host *)host)->engine);
}

static void write_group(void *engine)
{
    engine_write(engine);
}

static void on_written(void *engine)
{
    engine_written(engine);
}

static void start_writing(struct engine_host *base)
{
    workers_run(((struct loop_host *)base)->store_thread, write_group, on_written, base->engine);
}

static void finish_writing(struct engine_host *base)
{
    workers_finish(((struct loop_host *)base)->store_thread);
}

static void give_up(struct engine_host *base)
{
    event_base_loopbreak(((struct loop_host *)base)->loop);
}

static void free_host(struct engine_host *base)
{
    struct loop_host *host = (struct loop_host *)base;
    workers_free(host->store_thread);
    event_free(host->turn);
    event_free(host->timer);
    event_free(host->probe_timer);
    event_free(host->log_due);
    log_flush();
    close(host->timer_fd);
    free(host);
}

enum err_code engine_host_on_loop(struct event_base *loop, struct engine_host **host,
                                  struct err *err)
{
    int timer_fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);
    if (timer_fd < 0)
        return err_sys(err, "cannot make a timer");
    struct loop_host *made = xmalloc(sizeof *made);
    *made = (struct loop_host){
        .base = {NULL, wall_ms, steady_us, log_line, ask_for_turn, wake_at, probe_in, start_writing,
                 finish_writing, give_up, free_host},
        .loop = loop,
        .store_thread = workers_new(loop, 1),
        .turn = event_new(loop, -1, 0, on_turn, made),
        .timer_fd = timer_fd,
        .timer = event_new(loop, timer_fd, EV_READ | EV_PERSIST, on_timer, made),
        .probe_timer = evtimer_new(loop, on_probe_timer, made),
        .log_due = event_new(loop, -1, 0, on_log_due, NULL),
    };
    event_add(made->timer, NULL);
    *host = &made->base;
    return ERR_NONE;
}
