#include "network.h"

#include "model/wire.h"

struct packet {
    struct packet *next;
    int64_t due_ms;
    struct bytes message; /* with no data, the connection ends here */
    bool on_purpose;
};

static int64_t latency_ms(const struct cable *cable)
{
    if (world.is_calm || (cable->slow_until_ms <= world.now_ms && !one_in(100)))
        return roll(0, 2);
    TALLY(MESSAGES_DELAYED);
    return roll(20, 8000);
}

static void hang_up(struct end *end, bool on_purpose)
{
    if (!end->is_open)
        return;
    end->is_open = false;
    end->hung_up(end, on_purpose);
}

/* There is one of these events for each packet, though it takes whichever is first. */
static void arrive(void *subject)
{
    struct end *end = subject;
    const struct packet *packet = end->first;
    if (!end->is_open || !packet)
        return;
    int64_t wait_ms = GREATER(packet->due_ms, end->cable->cut_until_ms[end->way]) - world.now_ms;
    if (wait_ms > 0) {
        after(wait_ms, arrive, end);
        return;
    }
    end->first = packet->next;
    if (packet->message.data)
        end->heard(end, packet->message);
    else
        hang_up(end, packet->on_purpose);
}

static void post(struct end *to, struct packet sent, int64_t delay_ms)
{
    struct packet *packet = arena_copy(&world.arena, &sent, sizeof sent);
    packet->due_ms = world.now_ms + delay_ms;
    *(to->first ? &to->last->next : &to->first) = packet;
    to->last = packet;
    after(delay_ms, arrive, to);
}

struct end *network_connect(struct cable *cable)
{
    if (GREATER(cable->cut_until_ms[0], cable->cut_until_ms[1]) > world.now_ms)
        return NULL;
    struct end *ends = arena_alloc(&world.arena, 2 * sizeof *ends);
    for (int way = 0; way < 2; way++)
        ends[way] = (struct end){.is_open = true, .other = &ends[!way], cable, way};
    return &ends[1];
}

void end_send_bytes(struct end *end, struct bytes message)
{
    if (!end || !end->is_open)
        return;
    message.data = message.length ? arena_copy(&world.arena, message.data, message.length) : "";
    post(end->other, (struct packet){.message = message}, latency_ms(end->cable));
}

void end_send(struct end *end, const void *message)
{
    AUTO_BUF struct buf packed = {0};
    wire_pack(&packed, message);
    end_send_bytes(end, (struct bytes){packed.data, packed.len});
}

void end_close(struct end *end)
{
    if (!end || !end->is_open)
        return;
    end->is_open = false;
    post(end->other, (struct packet){.on_purpose = true}, latency_ms(end->cable));
}

void end_abandon(struct end *end, int64_t most_silence_ms)
{
    if (!end || !end->is_open)
        return;
    end->is_open = false;
    struct end *to = end->other;
    struct packet **kept = &to->first;
    for (; *kept && one_in(2); kept = &(*kept)->next)
        to->last = *kept;
    if (g_steal_pointer(kept))
        TALLY(MESSAGES_LOST);
    post(to, (struct packet){0}, roll(0, (int)most_silence_ms));
}

void end_reset(struct end *end)
{
    if (!end || !end->is_open)
        return;
    TALLY(CONNECTIONS_RESET);
    hang_up(end->other, false);
    hang_up(end, false);
}
