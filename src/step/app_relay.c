#include "step/usher.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "model/app.h"
#include "net/dial.h"
#include "net/tether.h"
#include "net/unix.h"
#include "tree/ferry.h"

enum {
    MOST_VISITS = 512,
};

struct visit {
    struct visit *next;
    int caller;
    int app;
    struct ferry *ferry;
};

struct usher {
    char *socket_path;
    struct visit *visits;
    size_t visit_count;
    bool is_dismissed;
};

static enum err_code admit(struct usher *usher, int *caller, struct err *err)
{
    if (usher->visit_count >= MOST_VISITS)
        return err_set(err, ERR_OVER_LIMIT, "the app has %d connections, which is the limit",
                       MOST_VISITS);
    AUTO_CLOSE int app = unix_connect(usher->socket_path);
    if (app < 0)
        return err_set(err, errno == EAGAIN ? ERR_TRY_LATER : ERR_JOB_NOT_RUNNING,
                       "the job's app is not listening: %s", strerror(errno));
    NodeReply yes = NODE_REPLY__INIT;
    if (!dial_answer(*caller, &yes))
        return ERR_NONE;
    struct visit *visit = xmalloc(sizeof *visit);
    *visit = (struct visit){usher->visits, io_take(caller), io_take(&app)};
    visit->ferry = ferry_new(visit->caller, visit->app);
    usher->visits = visit;
    usher->visit_count++;
    return ERR_NONE;
}

static void hear_shepherd(void *context)
{
    struct usher *usher = context;
    struct tether_event event = tether_receive_unanswered();
    usher->is_dismissed = event.news == TETHER_END || event.news == TETHER_BROKEN;
    if (event.news != TETHER_CONNECTION)
        return;
    AUTO_CLOSE int caller = event.connection;
    struct err err;
    if (admit(usher, &caller, &err))
        dial_refuse(caller, &err);
}

static void see_off(struct usher *usher)
{
    for (struct visit **link = &usher->visits; *link;) {
        struct visit *visit = *link;
        if (!ferry_is_done(visit->ferry) && !usher->is_dismissed) {
            link = &visit->next;
            continue;
        }
        *link = visit->next;
        close(visit->caller);
        close(visit->app);
        free(visit->ferry);
        free(visit);
        usher->visit_count--;
    }
}

void usher_run(void)
{
    const char *space = getenv(APP_SPACE_VARIABLE);
    struct usher usher = {xasprintf("%s/" APP_SOCKET, space ? space : "")};
    struct loop loop = {0};
    io_raise_open_file_limit();
    while (!usher.is_dismissed) {
        for (struct visit *visit = usher.visits; visit; visit = visit->next)
            ferry_watch(visit->ferry, &loop);
        loop_watch(&loop, TETHER_FD, POLLIN, hear_shepherd, &usher);
        loop_wait(&loop);
        see_off(&usher);
    }
    loop_free(&loop);
    free(usher.socket_path);
}
