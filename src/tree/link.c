#include "tree/link.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

#include "base/alloc.h"
#include "model/wire.h"
#include "tree/fifo.h"

enum {
    BYTES_BETWEEN_NOTES = LINK_WINDOW_BYTES / 4
};

/* The number of a message is its place in the stream of messages, headers included. Notes lie
 * between messages, have no body, and are not part of that stream. */
enum record_kind {
    RECORD_URGENT,
    RECORD_BULK,
    NOTE_RECEIVED, /* the stream up to this place */
    NOTE_TAKEN,    /* this many bytes of bulk */
};

/* Big-endian on the wire. */
struct header {
    uint32_t kind;
    uint32_t length;
    uint64_t number;
};

struct link {
    /* Places in the outgoing stream. */
    struct fifo replay; /* ends at `queued` */
    uint64_t queued;
    uint64_t written;
    uint64_t run_end; /* a message ends here, so notes may follow */
    uint64_t acknowledged;
    uint64_t bulk_queued;
    uint64_t bulk_credited;
    struct fifo notes;

    struct fifo input;
    struct fifo held; /* bulk that was not wanted when it came */
    uint64_t received;
    uint64_t received_noted;
    uint64_t bulk_taken;
    uint64_t bulk_taken_noted;
    bool owes_notes;
};

static void store_header(char *at, enum record_kind kind, size_t length, uint64_t number)
{
    struct header header = {htobe32(kind), htobe32((uint32_t)length), htobe64(number)};
    memcpy(at, &header, sizeof header);
}

static struct header load_header(const char *at)
{
    struct header header;
    memcpy(&header, at, sizeof header);
    return (struct header){be32toh(header.kind), be32toh(header.length), be64toh(header.number)};
}

struct link *link_new(void)
{
    return xcalloc(1, sizeof(struct link));
}

void link_free(struct link *link)
{
    if (!link)
        return;
    fifo_free(&link->replay);
    fifo_free(&link->notes);
    fifo_free(&link->input);
    fifo_free(&link->held);
    free(link);
}

void link_send(struct link *link, enum link_lane lane, const void *message)
{
    struct buf *out = fifo_tail(&link->replay);
    size_t start = out->len;
    buf_extend(out, sizeof(struct header));
    wire_pack(out, message);
    size_t size = out->len - start;
    store_header(out->data + start, lane == LINK_BULK ? RECORD_BULK : RECORD_URGENT,
                 size - sizeof(struct header), link->queued);
    link->queued += size;
    if (lane == LINK_BULK)
        link->bulk_queued += size;
}

bool link_has_room(const struct link *link)
{
    return link->bulk_queued - link->bulk_credited < LINK_WINDOW_BYTES;
}

bool link_is_settled(const struct link *link)
{
    return link->acknowledged == link->queued;
}

static bool accept_note(struct link *link, struct header header)
{
    if (header.kind == NOTE_RECEIVED && header.number <= link->queued)
        link->acknowledged = GREATER(link->acknowledged, header.number);
    else if (header.kind == NOTE_TAKEN && header.number <= link->bulk_queued)
        link->bulk_credited = GREATER(link->bulk_credited, header.number);
    else
        return false;
    return true;
}

static enum link_status deliver(struct link *link, const char *record, struct link_bytes *message)
{
    struct header header = load_header(record);
    if (header.kind == RECORD_BULK)
        link->bulk_taken += sizeof header + header.length;
    *message = (struct link_bytes){record + sizeof header, header.length};
    return LINK_MESSAGE;
}

enum link_status link_next(struct link *link, bool wants_bulk, struct link_bytes *message)
{
    if (wants_bulk && fifo_length(&link->held)) {
        const char *record = fifo_front(&link->held);
        fifo_drop(&link->held, sizeof(struct header) + load_header(record).length);
        return deliver(link, record, message);
    }
    while (fifo_length(&link->input) >= sizeof(struct header)) {
        const char *record = fifo_front(&link->input);
        struct header header = load_header(record);
        size_t size = sizeof header + header.length;
        bool is_message = header.kind == RECORD_URGENT || header.kind == RECORD_BULK;
        if (header.length > LINK_LARGEST_MESSAGE ||
            !(is_message ? header.number <= link->received : accept_note(link, header)))
            return LINK_DAMAGED;
        if (fifo_length(&link->input) < size)
            break;
        fifo_drop(&link->input, size);
        if (!is_message || header.number < link->received)
            continue;
        link->received += size;
        link->owes_notes |= header.kind == RECORD_URGENT;
        if (header.kind == RECORD_URGENT || wants_bulk)
            return deliver(link, record, message);
        buf_add(fifo_tail(&link->held), record, size);
    }
    return LINK_NOTHING;
}

void link_restart(struct link *link, struct link_bytes greeting)
{
    fifo_drop(&link->input, fifo_length(&link->input));
    fifo_drop(&link->notes, fifo_length(&link->notes));
    buf_add(fifo_tail(&link->notes), greeting.data, greeting.length);
    link->written = link->run_end = link->acknowledged;
    link->owes_notes = link->received > 0;
}

static void add_notes_if_due(struct link *link)
{
    if (!link->owes_notes && link->received - link->received_noted < BYTES_BETWEEN_NOTES &&
        link->bulk_taken - link->bulk_taken_noted < BYTES_BETWEEN_NOTES)
        return;
    char *at = buf_extend(fifo_tail(&link->notes), 2 * sizeof(struct header));
    store_header(at, NOTE_RECEIVED, 0, link->received);
    store_header(at + sizeof(struct header), NOTE_TAKEN, 0, link->bulk_taken);
    link->received_noted = link->received;
    link->bulk_taken_noted = link->bulk_taken;
    link->owes_notes = false;
}

struct link_bytes link_output(struct link *link)
{
    if (link->written == link->run_end && !fifo_length(&link->notes)) {
        add_notes_if_due(link);
        link->written = GREATER(link->written, link->acknowledged);
        link->run_end = link->queued;
    }
    /* A message that is half written is finished, even if the peer has had it before. */
    uint64_t first_needed = LESSER(link->written, link->acknowledged);
    fifo_drop(&link->replay, fifo_length(&link->replay) - (size_t)(link->queued - first_needed));
    if (fifo_length(&link->notes))
        return (struct link_bytes){fifo_front(&link->notes), fifo_length(&link->notes)};
    return (struct link_bytes){fifo_front(&link->replay) + (link->written - first_needed),
                               (size_t)(link->run_end - link->written)};
}

void link_wrote(struct link *link, size_t length)
{
    if (fifo_length(&link->notes))
        fifo_drop(&link->notes, length);
    else
        link->written += length;
}

void *link_input(struct link *link, size_t room)
{
    return buf_extend(fifo_tail(&link->input), room);
}

void link_unfilled(struct link *link, size_t length)
{
    buf_truncate(&link->input.bytes, link->input.bytes.len - length);
}
