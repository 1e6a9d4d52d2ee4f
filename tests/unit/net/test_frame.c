#include "unit.h"

#include "model/job.h"
#include "net/frame.h"

TEST(a_frame_is_ready_only_when_whole)
{
    Job job = JOB__INIT;
    job.id = 7;
    AUTO_BUF struct buf bytes = {0};
    frame_pack(&bytes, &job);
    struct frame_reader reader = {0};
    const void *body = NULL;
    size_t length = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        assert_int_equal(frame_reader_next(&reader, &body, &length), FRAME_PARTIAL);
        buf_add_char(&reader.bytes, bytes.data[i]);
    }
    assert_int_equal(frame_reader_next(&reader, &body, &length), FRAME_READY);
    assert_int_equal(length, 2);
    assert_memory_equal(body, "\x08\x07", 2);
    buf_add_repeated(&reader.bytes, '\x7f', FRAME_HEADER_BYTES);
    assert_int_equal(frame_reader_next(&reader, &body, &length), FRAME_TOO_BIG);
    frame_reader_free(&reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_is_ready_only_when_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
