#include <sys/socket.h>
#include <unistd.h>

#include "model/call.pb-c.h"
#include "net/channel.h"
#include "net/ration.h"
#include "unit.h"

enum {
    CROWD = 5
};

struct member {
    struct channel *channel;
    int other_end;
    size_t frames;
};

static void count_frame(void *member, UNUSED const void *body, UNUSED size_t length)
{
    ((struct member *)member)->frames++;
}

static void join(struct member *member, struct event_base *loop, int type)
{
    static const struct channel_handlers handlers = {count_frame};
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, type | SOCK_NONBLOCK, 0, ends), 0);
    *member = (struct member){channel_new(loop, ends[0], &handlers, member), ends[1]};
}

static void part(struct member *member)
{
    channel_free(member->channel);
    close(member->other_end);
}

static void take_one_turn(struct event_base *loop)
{
    event_base_loop(loop, EVLOOP_ONCE | EVLOOP_NONBLOCK);
}

TEST(a_crowd_is_spread_over_turns_and_holds_up_nobody_else)
{
    struct event_base *loop = event_base_new();
    struct ration *ration = ration_new(loop, 0);
    struct member members[CROWD + 1];
    for (size_t i = 0; i <= CROWD; i++) {
        join(&members[i], loop, SOCK_STREAM);
        if (i < CROWD)
            channel_ration(members[i].channel, ration, NULL);
        assert_int_equal(write(members[i].other_end, "\0\0\0\0", 4), 4);
    }
    for (size_t turns = 1; turns <= CROWD; turns++) {
        take_one_turn(loop);
        size_t heard = 0;
        for (size_t i = 0; i < CROWD; i++)
            heard += members[i].frames;
        assert_int_equal(heard, turns);
        assert_int_equal(members[CROWD].frames, 1);
    }

    for (size_t i = 0; i < CROWD; i++)
        assert_int_equal(write(members[i].other_end, "\0\0\0\0", 4), 4);
    take_one_turn(loop);
    for (size_t i = 0; i <= CROWD; i++)
        part(&members[i]);
    take_one_turn(loop);
    ration_free(ration);
    event_base_free(loop);
}

TEST(a_hold_ends_when_it_is_released_or_else_lapses)
{
    struct event_base *loop = event_base_new();
    struct ration *ration = ration_new(loop, 1000);
    struct member member;
    join(&member, loop, SOCK_STREAM);
    channel_ration(member.channel, ration, NULL);
    ration_hold(ration, 3600000);
    assert_int_equal(write(member.other_end, "\0\0\0\0", 4), 4);
    for (int turn = 0; turn < 3; turn++)
        take_one_turn(loop);
    assert_int_equal(member.frames, 0);
    ration_release(ration);
    ration_hold(ration, 3600000);
    take_one_turn(loop);
    assert_int_equal(member.frames, 1);

    ration_release(ration);
    ration_hold(ration, 10);
    assert_int_equal(write(member.other_end, "\0\0\0\0", 4), 4);
    while (member.frames < 2) {
        ration_hold(ration, 3600000);
        assert_int_equal(event_base_loop(loop, EVLOOP_ONCE), 0);
    }
    part(&member);
    ration_free(ration);
    event_base_free(loop);
}

TEST(gathered_frames_share_one_write_even_if_the_channel_is_freed)
{
    struct event_base *loop = event_base_new();
    struct member member;
    join(&member, loop, SOCK_SEQPACKET);
    char bytes[64];
    for (int is_freed = 0; is_freed < 2; is_freed++) {
        for (size_t i = 0; i < CROWD; i++)
            channel_gather(member.channel, &(Empty)EMPTY__INIT, 0);
        if (is_freed)
            channel_free(member.channel);
        take_one_turn(loop);
        assert_int_equal(read(member.other_end, bytes, sizeof bytes), 4 * CROWD);
    }
    close(member.other_end);
    event_base_free(loop);
}

TEST(a_delayed_frame_leaves_with_the_next_or_else_by_itself)
{
    struct event_base *loop = event_base_new();
    struct member member;
    join(&member, loop, SOCK_SEQPACKET);
    char bytes[64];
    channel_gather(member.channel, &(Empty)EMPTY__INIT, 3600000);
    take_one_turn(loop);
    assert_int_equal(read(member.other_end, bytes, sizeof bytes), -1);
    channel_gather(member.channel, &(Empty)EMPTY__INIT, 0);
    take_one_turn(loop);
    assert_int_equal(read(member.other_end, bytes, sizeof bytes), 8);

    channel_gather(member.channel, &(Empty)EMPTY__INIT, 1);
    assert_int_equal(event_base_loop(loop, EVLOOP_ONCE), 0);
    assert_int_equal(read(member.other_end, bytes, sizeof bytes), 4);
    part(&member);
    event_base_free(loop);
}

TEST(gathered_writes_to_a_crowd_are_spread_over_turns)
{
    struct event_base *loop = event_base_new();
    struct ration *ration = ration_new(loop, 0);
    struct member members[CROWD];
    char bytes[64];
    for (size_t i = 0; i < CROWD; i++) {
        join(&members[i], loop, SOCK_SEQPACKET);
        channel_ration(members[i].channel, NULL, ration);
        channel_gather(members[i].channel, &(Empty)EMPTY__INIT, 0);
    }
    for (size_t i = 0; i < CROWD - 1; i++) {
        take_one_turn(loop);
        assert_int_equal(read(members[i].other_end, bytes, sizeof bytes), 4);
        assert_int_equal(read(members[i + 1].other_end, bytes, sizeof bytes), -1);
    }
    for (size_t i = 0; i < CROWD; i++)
        part(&members[i]);
    take_one_turn(loop);
    ration_free(ration);
    event_base_free(loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crowd_is_spread_over_turns_and_holds_up_nobody_else),
        cmocka_unit_test(a_hold_ends_when_it_is_released_or_else_lapses),
        cmocka_unit_test(gathered_frames_share_one_write_even_if_the_channel_is_freed),
        cmocka_unit_test(a_delayed_frame_leaves_with_the_next_or_else_by_itself),
        cmocka_unit_test(gathered_writes_to_a_crowd_are_spread_over_turns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
