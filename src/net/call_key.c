#include "net/call_key.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum {
    RANDOM_BYTES = 16
};

static struct {
    const char *chosen;
    unsigned given;
} series;

void call_key_choose(const char *chosen)
{
    series.chosen = chosen;
    series.given = 0;
}

const char *call_key_chosen(void)
{
    return series.chosen;
}

static ProtobufCBinaryData bytes_of(char *text)
{
    return (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
}

enum err_code call_key_give(Call *call, struct arena *arena, struct err *err)
{
    const char *chosen = series.chosen ? series.chosen : getenv(CALL_KEY_VARIABLE);
    const char *blank = chosen ? strchr(chosen, ' ') : NULL;
    if (blank) {
        call->key =
            bytes_of(arena_printf(arena, "%.*s/%u", (int)(blank - chosen), chosen, series.given++));
        call->fingerprint = bytes_of(arena_strdup(arena, blank + 1));
        return ERR_NONE;
    }
    call->key = (ProtobufCBinaryData){RANDOM_BYTES, arena_alloc(arena, RANDOM_BYTES)};
    if (getrandom(call->key.data, RANDOM_BYTES, 0) != RANDOM_BYTES)
        return err_sys(err, "cannot make a key for the request");
    return ERR_NONE;
}
