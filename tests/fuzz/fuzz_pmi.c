/* What a task says to the PMI server, in both versions. */
#include <string.h>

#include "fuzz.h"
#include "mpi/pmi_wire.h"

/* Version 2 can carry any value. */
static void check_echo(const char *value)
{
    AUTO_BUF struct buf answer = {0};
    AUTO_BUF struct buf fields = {0};
    if (strlen(value) > PMI_LONGEST_VALUE)
        return;
    pmi_add_message(&answer, 2, (const char *[]){"cmd", "kvs-get-response", "value", value, NULL});
    assert(pmi_take_message(&answer, 2, &fields) == PMI_READY && answer.len == 0);
    assert(strcmp(pmi_field(&fields, "value"), value) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    for (int version = 1; version <= 2; version++) {
        AUTO_BUF struct buf input = {0};
        buf_add(&input, bytes, length);
        for (;;) {
            AUTO_BUF struct buf fields = {0};
            size_t before = input.len;
            if (pmi_take_message(&input, version, &fields) != PMI_READY)
                break;
            assert(input.len < before);
            check_echo(pmi_field(&fields, "value"));
        }
    }
    return 0;
}
