/* maintenance.c - `drover maintenance`. */
#include "base/say.h"
#include "fleet/ask.h"
#include "fleet/commands.h"
#include "model/wire.h"

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    struct arena *arena = invocation->arena;
    Reply *reply = NULL;
    TRY(ask(CALL__BODY_LIST_CLUSTER, wire_new(arena, &empty__descriptor), arena, &reply, err));
    for (size_t i = 0; i < reply->cluster->n_reservations; i++) {
        const Reservation *window = reply->cluster->reservations[i];
        if (window->flags & RESERVATION_FLAG__MAINT)
            say("%s %s", window->name, window->nodes);
    }
    return ERR_NONE;
}

static const struct option_spec list_options[] = {HELP_OPTION};

static const struct verb verbs[] = {
    {"list", list, TABLE_OF(list_options), "Lists the windows that are not over."},
};

const struct command maintenance_command = {"maintenance", sizeof(struct common_settings), verbs,
                                            COUNT_OF(verbs)};
