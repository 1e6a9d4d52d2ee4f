#include "step/app_relay.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "model/app.h"
#include "net/dial.h"
#include "net/tether.h"
#include "net/unix.h"
#include "tree/socket_pump.h"

enum {
    MOST_VISITS = 512,
};

struct visit {
    struct visit *next;
    int caller;
    int app;
    struct socket_pump *pump;
};

struct app_relay {
    char *socket_path;
    struct visit *visits;
    size_t visit_count;
    bool is_dismissed;
};

static enum err_code admit(struct app_relay *relay, int *caller, struct err *err)
{
    if (relay->visit_count >= MOST_VISITS)
        return err_set(err, ERR_OVER_LIMIT, "the app has %d connections, which is the limit",
                       MOST_VISITS);
    AUTO_CLOSE int app = unix_connect(relay->socket_path);
    if (app < 0)
        return err_set(err, errno == EAGAIN ? ERR_TRY_LATER : ERR_JOB_NOT_RUNNING,
                       "the job's app is not listening: %s", strerror(errno));
    NodeReply yes = NODE_REPLY__INIT;
    if (!dial_answer(*caller, &yes))
        return ERR_NONE;
    struct visit *visit = xmalloc(sizeof *visit);
    *visit = (struct visit){relay->visits, io_take(caller), io_take(&app)};
    visit->pump = socket_pump_new(visit->caller, visit->app);
    relay->visits = visit;
    relay->visit_count++;
    return ERR_NONE;
}

static void hear_shepherd(void *context)
{
    struct app_relay *relay = context;
    struct tether_event event = tether_receive_unanswered();
    relay->is_dismissed = event.news == TETHER_END || event.news == TETHER_BROKEN;
    if (event.news != TETHER_CONNECTION)
        return;
    AUTO_CLOSE int caller = event.connection;
    struct err err;
    if (admit(relay, &caller, &err))
        dial_refuse(caller, &err);
}

static void see_off(struct app_relay *relay)
{
    for (struct visit **link = &relay->visits; *link;) {
        struct visit *visit = *link;
        if (!socket_pump_is_done(visit->pump) && !relay->is_dismissed) {
            link = &visit->next;
            continue;
        }
        *link = visit->next;
        close(visit->caller);
        close(visit->app);
        free(visit->pump);
        free(visit);
        relay->visit_count--;
    }
}

void app_relay_run(void)
{
    const char *space = getenv(APP_SPACE_VARIABLE);
    struct app_relay relay = {xasprintf("%s/" APP_SOCKET, space ? space : "")};
    struct loop loop = {0};
    io_raise_open_file_limit();
    while (!relay.is_dismissed) {
        for (struct visit *visit = relay.visits; visit; visit = visit->next)
            socket_pump_watch(visit->pump, &loop);
        loop_watch(&loop, TETHER_FD, POLLIN, hear_shepherd, &relay);
        loop_wait(&loop);
        see_off(&relay);
    }
    loop_free(&loop);
    free(relay.socket_path);
}
