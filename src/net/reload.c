#include "net/reload.h"

#include "base/clock.h"

enum {
    AGENT_PATIENCE_MS = 5000,
    LONGEST_PAUSE_MS = 200,
};

static uint32_t responding(const Health *health)
{
    return health->nodes - health->silent_nodes;
}

enum err_code reload_site(struct arena *arena, Health **health, struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_PING, NULL, arena, &reply, err));
    const Health *before = *health = reply->health;
    TRY(client_ask(CALL__BODY_RELOAD, NULL, arena, &reply, err));
    int64_t deadline_ms = clock_steady_ms() + AGENT_PATIENCE_MS;
    for (int pause_ms = 5; client_ask(CALL__BODY_PING, NULL, arena, &reply, err) == ERR_NONE;
         pause_ms = LESSER(pause_ms * 2, LONGEST_PAUSE_MS)) {
        *health = reply->health;
        if (responding(*health) >= LESSER(responding(before), (*health)->nodes) ||
            clock_steady_ms() > deadline_ms)
            break;
        clock_sleep_ms(pause_ms);
    }
    return ERR_NONE;
}
