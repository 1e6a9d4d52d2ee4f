/* What a browser or an app sends to the apps' proxy. What it passes on must be read alike again. */
#include <string.h>

#include "fuzz.h"
#include "portal/apps/body.h"
#include "portal/apps/crossing.h"

static void check_again(struct evbuffer *passed)
{
    struct head head = {0};
    struct err err;
    bool is_read = ACCEPTED(head_read(&head, passed, &err));
    assert(is_read ? head.is_whole && evbuffer_get_length(passed) == 0 : err.code == ERR_TOO_BIG);
    assert(!head_get(&head, "Authorization") || strcmp(head.words[0], "HTTP/1.1") == 0);
    evbuffer_drain(passed, SIZE_MAX);
    head_free(&head);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct evbuffer *input = evbuffer_new();
    struct evbuffer *output = evbuffer_new();
    evbuffer_add(input, bytes, length);
    struct head head = {0};
    struct body body;
    struct err err;
    if (ACCEPTED(head_read(&head, input, &err)) && head.is_whole) {
        ACCEPTED(crossing_check_source(&head, &err));
        crossing_write_request(&head, &(struct crossing_client){"::1"}, output);
        check_again(output);
        crossing_write_response(&head, "/app/1/", "close", output);
        check_again(output);
        if (ACCEPTED(body_begin(&body, &head, BODY_UNTIL_CLOSE, &err)))
            ACCEPTED(body_move(&body, input, output, &err));
    }
    head_free(&head);
    evbuffer_free(input);
    evbuffer_free(output);
    return 0;
}
