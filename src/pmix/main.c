/* main.c - drover-pmix: the PMIx server for one node's tasks of one step.
 *
 * drover-step starts it, as the user, when a task first connects, and it exits when drover-step
 * closes its socket. Its files lie in the job's own temporary folder, and go with that.
 */
#include <pthread.h>
#include <unistd.h>

#include "base/io.h"
#include "model/wire.h"
#include "mpi/pmix_gate.h"
#include "net/frame.h"
#include "pmix/proxy.h"
#include "pmix/server.h"

static void tell_step(const FromPmix *message)
{
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, message);
    if (!io_write_all(PMIX_GATE_CONTROL_FD, frame.data, frame.len))
        _exit(EXIT_FAILURE);
}

static const ToPmix *hear_step(struct frame_reader *reader, struct arena *arena)
{
    const void *body = NULL;
    size_t length = 0;
    while (frame_reader_next(reader, &body, &length) != FRAME_READY)
        if (frame_reader_fill(reader, PMIX_GATE_CONTROL_FD) <= 0)
            _exit(EXIT_SUCCESS);
    const ToPmix *message = wire_unpack(arena, &to_pmix__descriptor, body, length);
    if (!message)
        _exit(EXIT_FAILURE);
    return message;
}

static void *pass_on_gathers(void *reader)
{
    for (;;) {
        AUTO_ARENA struct arena arena = {0};
        const ToPmix *message = hear_step(reader, &arena);
        if (message->body_case == TO_PMIX__BODY_GATHERED)
            server_gathered(message->gathered.data, message->gathered.len);
    }
    return NULL;
}

static enum err_code start(const PmixSetup *setup, struct arena *arena, uint16_t *port,
                           struct err *err)
{
    char *folder = arena_printf(arena, "%s/pmix.XXXXXX", setup->tmp_folder);
    if (!mkdtemp(folder))
        return err_sys(err, "cannot make a folder for PMIx in %s", setup->tmp_folder);
    return server_start(setup, folder, tell_step, port, err);
}

int main(void)
{
    io_raise_open_file_limit();
    struct frame_reader reader = {0};
    struct arena arena = {0};
    const ToPmix *first = hear_step(&reader, &arena);
    pthread_t thread = 0;
    if (first->body_case != TO_PMIX__BODY_SETUP ||
        pthread_create(&thread, NULL, pass_on_gathers, &reader) != 0)
        _exit(EXIT_FAILURE);
    uint16_t port = 0;
    struct err err;
    if (!start(first->setup, &arena, &port, &err))
        proxy_serve(PMIX_GATE_LISTENER_FD, port);

    PmixAbort notice = PMIX_ABORT__INIT;
    notice.why = err.message;
    FromPmix message = FROM_PMIX__INIT;
    message.body_case = FROM_PMIX__BODY_ABORT;
    message.abort = &notice;
    tell_step(&message);
    _exit(EXIT_FAILURE);
}
