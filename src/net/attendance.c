#include "net/attendance.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include "base/io.h"
#include "model/release.h"
#include "model/wire.h"
#include "net/client.h"
#include "net/frame.h"
#include "net/unix.h"

enum {
    FIRST_PAUSE_MS = 5,
    LONGEST_PAUSE_MS = 500,
};

struct attendance {
    char *socket_path;
    struct buf request;
    struct frame_reader reader;
    int poller; /* holds the other two */
    int timer;
    int socket; /* -1 during a pause, and once it is over */
    int pause_ms;
    bool over;
};

static bool watch(const struct attendance *attendance, int fd)
{
    return epoll_ctl(attendance->poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN}) == 0;
}

/* This also takes back an expiry that was not read. 0 stops it. */
static void set_timer(const struct attendance *attendance, int after_ms)
{
    struct itimerspec when = {.it_value = {after_ms / 1000, after_ms % 1000 * 1000000L}};
    timerfd_settime(attendance->timer, 0, &when, NULL);
}

static void disconnect(struct attendance *attendance)
{
    /* Closing would not be enough while a child that has yet to exec holds a copy. */
    if (attendance->socket >= 0)
        epoll_ctl(attendance->poller, EPOLL_CTL_DEL, attendance->socket, NULL);
    io_close(&attendance->socket);
    frame_reader_free(&attendance->reader);
}

static void call_later(struct attendance *attendance)
{
    disconnect(attendance);
    set_timer(attendance, attendance->pause_ms);
    attendance->pause_ms = LESSER(attendance->pause_ms * 2, LONGEST_PAUSE_MS);
}

static void call_now(struct attendance *attendance)
{
    const struct buf *request = &attendance->request;
    set_timer(attendance, 0);
    attendance->socket = unix_connect(attendance->socket_path);
    /* A new socket has room for so short a request. */
    if (attendance->socket < 0 || !watch(attendance, attendance->socket) ||
        send(attendance->socket, request->data, request->len, MSG_NOSIGNAL) !=
            (ssize_t)request->len)
        call_later(attendance);
}

enum err_code attendance_begin(const Attend *attend, struct attendance **attendance,
                               struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct attendance *made = xmalloc(sizeof *made);
    *made = (struct attendance){
        .socket_path = xstrdup(client_socket_path(&arena)),
        .poller = epoll_create1(EPOLL_CLOEXEC),
        .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
        .socket = -1,
        .pause_ms = FIRST_PAUSE_MS,
    };
    if (made->poller < 0 || made->timer < 0 || !watch(made, made->timer)) {
        enum err_code code = err_sys(err, "cannot watch the job");
        attendance_end(made);
        return code;
    }
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_ATTEND;
    call.release = release_own();
    call.attend = (Attend *)attend;
    frame_pack(&made->request, &call);
    call_now(made);
    *attendance = made;
    return ERR_NONE;
}

void attendance_end(struct attendance *attendance)
{
    if (!attendance)
        return;
    disconnect(attendance);
    io_close(&attendance->poller);
    io_close(&attendance->timer);
    buf_free(&attendance->request);
    free(attendance->socket_path);
    free(attendance);
}

int attendance_fd(const struct attendance *attendance)
{
    return attendance->poller;
}

static bool will_pass(const Reply *reply)
{
    if (!reply || reply->body_case != REPLY__BODY_FAILURE)
        return false;
    enum err_code code = reply->failure->code;
    return code == ERR_TRY_LATER || code == ERR_UNREACHABLE || code == ERR_OUTCOME_UNKNOWN;
}

static enum err_code take(struct attendance *attendance, const Reply *reply, News **news,
                          struct err *err)
{
    if (will_pass(reply)) {
        call_later(attendance);
        return ERR_NONE;
    }
    bool is_news = reply && reply->body_case == REPLY__BODY_NEWS && reply->news->job;
    attendance->over = !is_news || !reply->more;
    if (attendance->over)
        disconnect(attendance);
    if (reply && reply->body_case == REPLY__BODY_FAILURE && reply->failure->code)
        return err_set(err, reply->failure->code, "%s", reply->failure->message);
    if (!is_news)
        return err_set(err, ERR_SYSTEM, "the controller's reply does not match the request");
    attendance->pause_ms = FIRST_PAUSE_MS;
    *news = reply->news;
    return ERR_NONE;
}

enum err_code attendance_read(struct attendance *attendance, struct arena *arena, News **news,
                              struct err *err)
{
    *news = NULL;
    if (attendance->socket < 0) {
        struct epoll_event due;
        if (!attendance->over && epoll_wait(attendance->poller, &due, 1, 0) > 0)
            call_now(attendance);
        return ERR_NONE;
    }
    ssize_t got = frame_reader_fill(&attendance->reader, attendance->socket);
    if (got == 0 || (got < 0 && errno != EAGAIN))
        call_later(attendance);
    while (attendance->socket >= 0) {
        const void *body = NULL;
        size_t length = 0;
        enum frame_status status = frame_reader_next(&attendance->reader, &body, &length);
        if (status == FRAME_PARTIAL)
            break;
        TRY(take(attendance,
                 status == FRAME_READY ? wire_unpack(arena, &reply__descriptor, body, length)
                                       : NULL,
                 news, err));
    }
    return ERR_NONE;
}
