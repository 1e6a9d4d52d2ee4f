#include "step/callers.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "tree/fifo.h"

enum {
    MOST_STRANGERS = 16,
    MOST_GUESTS = 16,
    GUEST_PATIENCE_MS = 60000,
    RECENT_BYTES = 64 << 10,
};

/* A connection whose greeting has not all arrived. */
struct stranger {
    int fd;
    struct greeting greeting;
    size_t got;
};

struct caller {
    struct hop hop; /* its link is NULL while the place is vacant */
    struct greeting greeting;
    int64_t absent_since_ms;
    bool lags;
};

/* Comes before each piece of recent output. */
struct piece {
    uint32_t rank;
    uint32_t stream;
    size_t length;
};

struct callers {
    struct stranger strangers[MOST_STRANGERS];
    size_t next_stranger;
    struct caller parent;
    bool knows_parent;
    bool is_dismissed;
    bool is_done;
    struct caller guests[MOST_GUESTS];
    struct fifo recent;
};

#define FOR_EACH_GUEST(guest, callers) \
    for (__auto_type(guest) = &(callers)->guests[0]; (guest) < (callers)->guests + MOST_GUESTS; \
         (guest)++) \
        if ((guest)->hop.link)

struct callers *callers_new(void)
{
    struct callers *callers = xcalloc(1, sizeof *callers);
    for (size_t i = 0; i < MOST_STRANGERS; i++)
        callers->strangers[i].fd = -1;
    hop_init(&callers->parent.hop);
    callers->parent.absent_since_ms = clock_steady_ms();
    return callers;
}

void callers_free(struct callers *callers)
{
    for (size_t i = 0; i < MOST_STRANGERS; i++)
        io_close(&callers->strangers[i].fd);
    FOR_EACH_GUEST (guest, callers)
        hop_free(&guest->hop);
    hop_flush(&callers->parent.hop);
    hop_free(&callers->parent.hop);
    fifo_free(&callers->recent);
    free(callers);
}

void callers_accept(struct callers *callers, int connection)
{
    /* If this drops an honest caller, it dials again. */
    struct stranger *stranger = &callers->strangers[callers->next_stranger++ % MOST_STRANGERS];
    io_close(&stranger->fd);
    *stranger = (struct stranger){connection};
}

static void remember(struct fifo *recent, const Output *output)
{
    struct piece piece = {output->rank, output->stream, LESSER(output->data.len, RECENT_BYTES)};
    while (fifo_length(recent) && fifo_length(recent) + piece.length > RECENT_BYTES) {
        struct piece oldest;
        memcpy(&oldest, fifo_front(recent), sizeof oldest);
        fifo_drop(recent, sizeof oldest + oldest.length);
    }
    struct buf *tail = fifo_tail(recent);
    buf_add(tail, &piece, sizeof piece);
    buf_add(tail, output->data.data + output->data.len - piece.length, piece.length);
}

static void welcome(struct callers *callers, struct caller *guest)
{
    hop_init(&guest->hop);
    char *recent = fifo_front(&callers->recent);
    for (size_t at = 0; at < fifo_length(&callers->recent);) {
        struct piece piece;
        memcpy(&piece, recent + at, sizeof piece);
        Output output = OUTPUT__INIT;
        output.rank = piece.rank;
        output.stream = piece.stream;
        output.data = (ProtobufCBinaryData){piece.length, (uint8_t *)recent + at + sizeof piece};
        hop_send_up(&guest->hop, UP(OUTPUT, .output = &output));
        at += sizeof piece + piece.length;
    }
    if (callers->is_done)
        hop_send_up(&guest->hop, UP(DONE, .done = true));
}

static bool is_from(const struct caller *caller, const struct greeting *greeting)
{
    return memcmp(&caller->greeting, greeting, sizeof *greeting) == 0;
}

static struct caller *find_or_admit(struct callers *callers, const struct greeting *greeting)
{
    if (!greeting->is_guest) {
        if (!callers->knows_parent)
            callers->parent.greeting = *greeting;
        callers->knows_parent = true;
        return is_from(&callers->parent, greeting) ? &callers->parent : NULL;
    }
    FOR_EACH_GUEST (guest, callers)
        if (is_from(guest, greeting))
            return guest;
    for (struct caller *guest = callers->guests; guest < callers->guests + MOST_GUESTS; guest++) {
        if (!guest->hop.link) {
            *guest = (struct caller){.greeting = *greeting};
            welcome(callers, guest);
            return guest;
        }
    }
    return NULL;
}

static void hear_greeting(struct callers *callers, struct stranger *stranger)
{
    ssize_t got = read(stranger->fd, (char *)&stranger->greeting + stranger->got,
                       sizeof stranger->greeting - stranger->got);
    if (got < 0 && errno == EAGAIN)
        return;
    stranger->got += (size_t)GREATER(got, 0);
    if (got > 0 && stranger->got < sizeof stranger->greeting)
        return;
    struct caller *caller = got > 0 ? find_or_admit(callers, &stranger->greeting) : NULL;
    if (caller)
        hop_connect(&caller->hop, io_take(&stranger->fd), NULL);
    io_close(&stranger->fd);
}

static void note_presence(struct caller *caller)
{
    if (caller->hop.is_damaged)
        io_close(&caller->hop.fd);
    if (caller->hop.fd >= 0)
        caller->absent_since_ms = 0;
    else if (!caller->absent_since_ms)
        caller->absent_since_ms = clock_steady_ms();
}

void callers_watch(struct callers *callers, struct loop *loop)
{
    for (size_t i = 0; i < MOST_STRANGERS; i++) {
        if (callers->strangers[i].fd >= 0)
            hear_greeting(callers, &callers->strangers[i]);
        loop_watch(loop, callers->strangers[i].fd, POLLIN, NULL, NULL);
    }
    note_presence(&callers->parent);
    hop_watch(&callers->parent.hop, loop);
    FOR_EACH_GUEST (guest, callers) {
        note_presence(guest);
        if (guest->hop.fd < 0 && clock_steady_ms() - guest->absent_since_ms > GUEST_PATIENCE_MS)
            hop_free(&guest->hop);
        else
            hop_watch(&guest->hop, loop);
    }
}

static void send_to_guest(struct caller *guest, const Up *up)
{
    if (up->body_case != UP__BODY_OUTPUT) {
        hop_send_up(&guest->hop, up);
        return;
    }
    bool lags = !link_has_room(guest->hop.link);
    if (!lags)
        hop_send_up(&guest->hop, up);
    else if (!guest->lags)
        hop_send_up(&guest->hop,
                    UP(WARNING, .warning = "some output is left out, as it was not read in time"));
    guest->lags |= lags;
}

void callers_send(struct callers *callers, const Up *up)
{
    if (!callers->is_dismissed)
        hop_send_up(&callers->parent.hop, up);
    callers->is_done |= up->body_case == UP__BODY_DONE;
    if (up->body_case == UP__BODY_OUTPUT && up->output->data.len)
        remember(&callers->recent, up->output);
    FOR_EACH_GUEST (guest, callers)
        if (up->body_case != UP__BODY_INPUT_TAKEN && up->body_case != UP__BODY_X11)
            send_to_guest(guest, up);
}

void callers_warn(struct callers *callers, const char *format, ...)
{
    AUTO_BUF struct buf text = {0};
    va_list values;
    va_start(values, format);
    buf_vprintf(&text, format, values);
    va_end(values);
    callers_send(callers, UP(WARNING, .warning = text.data));
}

bool callers_have_room(const struct callers *callers)
{
    return callers->is_dismissed || link_has_room(callers->parent.hop.link);
}

static Down *next_from_guest(struct caller *guest, bool wants_bulk, struct arena *arena)
{
    for (Down *down = NULL; (down = hop_next(&guest->hop, &down__descriptor, wants_bulk, arena));) {
        if (down->body_case == DOWN__BODY_INPUT || down->body_case == DOWN__BODY_WINDOW)
            return down;
        if (down->body_case == DOWN__BODY_DISMISS) {
            hop_flush(&guest->hop);
            hop_free(&guest->hop);
            break;
        }
    }
    return NULL;
}

Down *callers_next(struct callers *callers, bool wants_bulk, struct arena *arena)
{
    Down *down = hop_next(&callers->parent.hop, &down__descriptor, wants_bulk, arena);
    callers->is_dismissed |= down && down->body_case == DOWN__BODY_DISMISS;
    FOR_EACH_GUEST (guest, callers)
        down = down ? down : next_from_guest(guest, wants_bulk, arena);
    return down;
}

bool callers_have_dismissed(const struct callers *callers)
{
    return callers->is_dismissed;
}

int64_t callers_absent_since_ms(const struct callers *callers)
{
    return callers->parent.absent_since_ms;
}

bool callers_include_guests(const struct callers *callers)
{
    FOR_EACH_GUEST (guest, callers)
        if (guest->hop.fd >= 0)
            return true;
    return false;
}
