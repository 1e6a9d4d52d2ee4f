#include "net/tether.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/io.h"
#include "model/limits.h"
#include "model/wire.h"
#include "net/dial.h"
#include "net/haste.h"
#include "net/unix.h"

enum {
    LARGEST_PACKET = ERR_MESSAGE_SIZE + 64,
    MOST_REPORTS_READ = 4096,
};

/* The set-up may be larger than a socket holds, so it travels as a file. */
enum err_code tether_open(const StepSetup *setup, int *own_end, int *step_end, struct err *err)
{
    AUTO_BUF struct buf packed = {0};
    wire_pack(&packed, setup);
    AUTO_CLOSE int file = memfd_create("step", MFD_CLOEXEC);
    if (file < 0 || !io_write_all(file, packed.data, packed.len) || lseek(file, 0, SEEK_SET) < 0)
        return err_sys(err, "cannot write the step's set-up");
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return err_sys(err, "cannot make the step's control socket");
    AUTO_CLOSE int own = ends[0];
    AUTO_CLOSE int other = ends[1];
    if (!unix_send_descriptor(own, file))
        return err_sys(err, "cannot pass the step's set-up");
    *own_end = io_take(&own);
    *step_end = io_take(&other);
    return ERR_NONE;
}

enum err_code tether_read_setup(struct arena *arena, StepSetup **setup, struct err *err)
{
    AUTO_CLOSE int file = unix_receive_descriptor(TETHER_FD);
    if (file < 0 || fcntl(TETHER_FD, F_SETFD, FD_CLOEXEC) < 0)
        return err_set(err, ERR_INVALID, "this program is started by drover-shepherd");
    AUTO_BUF struct buf packed = {0};
    TRY(io_read_all(file, "the step's set-up", LIMIT_FRAME_BYTES, &packed, err));
    StepSetup *read = wire_unpack(arena, &step_setup__descriptor, packed.data, packed.len);
    if (!read || !read->step || !read->grant || !read->job || read->share >= read->step->n_shares)
        return err_set(err, ERR_INVALID, "the step's set-up is malformed");
    *setup = read;
    return ERR_NONE;
}

static bool send_packet(int tether, const void *message, int fd)
{
    AUTO_BUF struct buf packet = {0};
    wire_pack(&packet, message);
    return unix_send(tether, packet.data, packet.len, fd) >= 0;
}

bool tether_pass_connection(int tether, int connection)
{
    ToStep message = TO_STEP__INIT;
    message.body_case = TO_STEP__BODY_CONNECTION;
    message.connection = true;
    return send_packet(tether, &message, connection);
}

bool tether_pass_signal(int tether, uint32_t number)
{
    ToStep message = TO_STEP__INIT;
    message.body_case = TO_STEP__BODY_SIGNAL;
    message.signal = number;
    return send_packet(tether, &message, -1);
}

bool tether_order_end(int tether, StepEndCause cause)
{
    ToStep message = TO_STEP__INIT;
    message.body_case = TO_STEP__BODY_END;
    message.end = cause;
    return send_packet(tether, &message, -1);
}

struct tether_event tether_receive_unanswered(void)
{
    char packet[LARGEST_PACKET];
    AUTO_CLOSE int passed = -1;
    ssize_t got = unix_receive(TETHER_FD, packet, sizeof packet, &passed);
    if (got <= 0)
        return (struct tether_event){got < 0 && errno == EAGAIN ? TETHER_NOTHING : TETHER_BROKEN};
    AUTO_ARENA struct arena arena = {0};
    const ToStep *message = wire_unpack(&arena, &to_step__descriptor, packet, (size_t)got);
    ToStep__BodyCase kind = message ? message->body_case : TO_STEP__BODY__NOT_SET;
    if (kind == TO_STEP__BODY_SIGNAL)
        return (struct tether_event){TETHER_SIGNAL, .signal = (int)message->signal};
    if (kind == TO_STEP__BODY_END)
        return (struct tether_event){TETHER_END, .cause = message->end};
    if (kind == TO_STEP__BODY_CONNECTION && passed >= 0)
        return (struct tether_event){TETHER_CONNECTION, .connection = io_take(&passed)};
    return (struct tether_event){TETHER_NOTHING};
}

/* Answered from here, so that a caller who is told yes has reached this very process. */
struct tether_event tether_receive(void)
{
    struct tether_event event = tether_receive_unanswered();
    NodeReply yes = NODE_REPLY__INIT;
    if (event.news != TETHER_CONNECTION || dial_answer(event.connection, &yes))
        return event;
    io_close(&event.connection);
    return (struct tether_event){TETHER_NOTHING};
}

void tether_report(uint32_t exit_status, uint32_t signal, const char *explanation)
{
    AUTO_FREE char *shortened = xstrndup(explanation ? explanation : "", ERR_MESSAGE_SIZE - 1);
    FromStep report = FROM_STEP__INIT;
    report.exit_status = exit_status;
    report.signal = signal;
    report.explanation = shortened;
    /* Framed, because an empty packet reads as the end of the socket. */
    AUTO_BUF struct buf packet = {0};
    frame_pack(&packet, &report);
    unix_send(TETHER_FD, packet.data, packet.len, -1);
}

FromStep *tether_read_report(int tether, struct arena *arena)
{
    IN_HASTE;
    char packet[LARGEST_PACKET];
    size_t length = 0;
    for (int i = 0; i < MOST_REPORTS_READ; i++) {
        ssize_t got = recv(tether, packet, sizeof packet, MSG_DONTWAIT);
        /* That error comes once, ahead of the reports, if drover-step left something unread. */
        if (got > 0)
            length = (size_t)got;
        else if (got == 0 || errno != ECONNRESET)
            break;
    }
    if (length < FRAME_HEADER_BYTES)
        return NULL;
    return wire_unpack(arena, &from_step__descriptor, packet + FRAME_HEADER_BYTES,
                       length - FRAME_HEADER_BYTES);
}
