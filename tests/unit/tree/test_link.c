#include "unit.h"

#include "model/tree.pb-c.h"
#include "model/wire.h"
#include "tree/link.h"

/* Each message is an Output: its stream is its lane, and its rank its number in that lane. */
struct end {
    struct link *link;
    uint32_t sent[2];
    uint32_t got[2];
    size_t bulk_bytes_sent;
    size_t bulk_bytes_got;
};

static const struct link_bytes no_greeting = {0};

static uint32_t draw(uint64_t *seed, uint32_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % bound;
}

static void say(struct end *end, enum link_lane lane, size_t length)
{
    AUTO_BUF struct buf body = {0};
    buf_add_repeated(&body, (char)end->sent[lane], length);
    Output output = OUTPUT__INIT;
    output.stream = lane;
    output.rank = end->sent[lane]++;
    output.data = (ProtobufCBinaryData){length, (uint8_t *)body.data};
    link_send(end->link, lane, &output);
    end->bulk_bytes_sent += lane == LINK_BULK ? length : 0;
}

static void hear(struct end *end, bool wants_bulk)
{
    struct link_bytes bytes;
    enum link_status status = LINK_NOTHING;
    while ((status = link_next(end->link, wants_bulk, &bytes)) == LINK_MESSAGE) {
        AUTO_ARENA struct arena arena = {0};
        const Output *output = wire_unpack(&arena, &output__descriptor, bytes.data, bytes.length);
        assert_non_null(output);
        assert_true(wants_bulk || output->stream == LINK_URGENT);
        assert_int_equal(output->rank, end->got[output->stream]++);
        AUTO_BUF struct buf expected = {0};
        buf_add_repeated(&expected, (char)output->rank, output->data.len);
        assert_true(!expected.len || memcmp(expected.data, output->data.data, expected.len) == 0);
        end->bulk_bytes_got += output->stream == LINK_BULK ? output->data.len : 0;
    }
    assert_int_equal(status, LINK_NOTHING);
}

/* With no `to`, the bytes are written but never arrive. Returns how many there were. */
static size_t carry(struct end *from, struct end *to, size_t most)
{
    size_t total = 0;
    for (struct link_bytes out; total < most && (out = link_output(from->link)).length;) {
        size_t length = LESSER(out.length, most - total);
        if (to) {
            memcpy(link_input(to->link, length + 7), out.data, length);
            link_unfilled(to->link, 7);
        }
        link_wrote(from->link, length);
        total += length;
    }
    return total;
}

static void reconnect(struct end ends[2])
{
    link_restart(ends[0].link, no_greeting);
    link_restart(ends[1].link, no_greeting);
}

static void settle_and_free(struct end ends[2])
{
    say(&ends[0], LINK_URGENT, 0);
    say(&ends[1], LINK_URGENT, 0);
    do {
        hear(&ends[0], true);
        hear(&ends[1], true);
    } while (carry(&ends[0], &ends[1], SIZE_MAX) + carry(&ends[1], &ends[0], SIZE_MAX));
    for (int i = 0; i < 2; i++) {
        assert_memory_equal(ends[i].sent, ends[1 - i].got, sizeof ends[i].sent);
        assert_true(link_is_settled(ends[i].link));
        assert_true(link_has_room(ends[i].link));
    }
    link_free(ends[0].link);
    link_free(ends[1].link);
}

TEST(a_break_at_any_two_bytes_loses_and_repeats_nothing)
{
    enum {
        MORE_THAN_ALL = 150
    };
    for (size_t forth = 0; forth < MORE_THAN_ALL; forth++) {
        for (size_t back = 0; back < MORE_THAN_ALL; back++) {
            struct end ends[2] = {{link_new()}, {link_new()}};
            for (int i = 0; i < 4; i++)
                say(&ends[0], i % 2 ? LINK_BULK : LINK_URGENT, 5);
            say(&ends[1], LINK_BULK, 3);
            say(&ends[1], LINK_URGENT, 3);
            assert_true(carry(&ends[0], &ends[1], forth) < MORE_THAN_ALL - 1);
            hear(&ends[1], back % 2);
            assert_true(carry(&ends[1], &ends[0], back) < MORE_THAN_ALL - 1);
            hear(&ends[0], forth % 2);
            carry(&ends[0], NULL, SIZE_MAX);
            reconnect(ends);
            settle_and_free(ends);
        }
    }
}

TEST(seeded_breaks_and_stalls_keep_order_and_the_window)
{
    enum {
        LARGEST = 100000
    };
    for (uint64_t run = 0; run < 20; run++) {
        uint64_t seed = run;
        struct end ends[2] = {{link_new()}, {link_new()}};
        for (int turn = 0; turn < 3000; turn++) {
            uint32_t side = draw(&seed, 2);
            struct end *end = &ends[side];
            struct end *peer = &ends[1 - side];
            uint32_t action = draw(&seed, 100);
            if (action < 30 && link_has_room(end->link)) {
                say(end, LINK_BULK, draw(&seed, LARGEST));
            } else if (action < 35) {
                say(end, LINK_URGENT, draw(&seed, 50));
            } else if (action < 70) {
                carry(end, peer, draw(&seed, action % 2 ? 40 : 4 * LARGEST));
            } else if (action < 98) {
                hear(end, draw(&seed, 1 + (uint32_t)run) == 0);
            } else {
                carry(end, NULL, draw(&seed, LARGEST));
                reconnect(ends);
            }
            assert_true(end->bulk_bytes_sent - peer->bulk_bytes_got < LINK_WINDOW_BYTES + LARGEST);
        }
        assert_true(ends[0].bulk_bytes_sent > 2 * (size_t)LINK_WINDOW_BYTES);
        settle_and_free(ends);
    }
}

TEST(an_urgent_message_passes_bulk_that_is_not_wanted)
{
    struct end ends[2] = {{link_new()}, {link_new()}};
    while (link_has_room(ends[0].link))
        say(&ends[0], LINK_BULK, 1000);
    say(&ends[0], LINK_URGENT, 1);
    carry(&ends[0], &ends[1], SIZE_MAX);
    hear(&ends[1], false);
    assert_int_equal(ends[1].got[LINK_URGENT], 1);
    carry(&ends[1], &ends[0], SIZE_MAX);
    hear(&ends[0], true);
    assert_true(link_is_settled(ends[0].link));
    assert_false(link_has_room(ends[0].link));
    settle_and_free(ends);
}

TEST(a_peer_that_has_forgotten_the_link_is_noticed)
{
    struct end ends[2] = {{link_new()}, {link_new()}};
    say(&ends[0], LINK_URGENT, 1);
    carry(&ends[0], &ends[1], SIZE_MAX);
    hear(&ends[1], true);
    carry(&ends[1], &ends[0], SIZE_MAX);
    hear(&ends[0], true);
    link_free(ends[1].link);
    ends[1].link = link_new();
    reconnect(ends);
    say(&ends[0], LINK_URGENT, 1);
    carry(&ends[0], &ends[1], SIZE_MAX);
    struct link_bytes bytes;
    assert_int_equal(link_next(ends[1].link, true, &bytes), LINK_DAMAGED);
    link_free(ends[0].link);
    link_free(ends[1].link);
}

TEST(noise_is_refused_at_its_first_header)
{
    struct link *link = link_new();
    memset(link_input(link, 16), 'x', 16);
    struct link_bytes bytes;
    assert_int_equal(link_next(link, true, &bytes), LINK_DAMAGED);
    link_free(link);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_break_at_any_two_bytes_loses_and_repeats_nothing),
        cmocka_unit_test(seeded_breaks_and_stalls_keep_order_and_the_window),
        cmocka_unit_test(an_urgent_message_passes_bulk_that_is_not_wanted),
        cmocka_unit_test(a_peer_that_has_forgotten_the_link_is_noticed),
        cmocka_unit_test(noise_is_refused_at_its_first_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
