#include "model/release.h"

#include <string.h>

#include "model/wire_values.h"

/* Raise it only when a release can no longer do without something that older ones lack. */
#define OLDEST_PEER "0.1"

Release *release_own(void)
{
    static const Release own = {PROTOBUF_C_MESSAGE_INIT(&release__descriptor), DROVER_VERSION,
                                OLDEST_PEER};
    return (Release *)&own;
}

enum err_code release_check_peer(const Release *peer, const char *theirs, const char *ours,
                                 struct err *err)
{
    const Release *own = release_own();
    if (!peer)
        return ERR_NONE;
    bool is_too_old = strverscmp(peer->version, own->oldest_peer) < 0;
    if (!is_too_old && strverscmp(own->version, peer->oldest_peer) >= 0)
        return ERR_NONE;
    return err_set(err, ERR_UNSUPPORTED,
                   "%s is Drover %.20s and %s is Drover %s, which are too far apart; %s must be "
                   "%.20s or later",
                   theirs, peer->version, ours, own->version, is_too_old ? theirs : ours,
                   is_too_old ? own->oldest_peer : peer->oldest_peer);
}

struct novelty {
    const char *sort;
    int64_t number;
    const char *within;
};

/* NOLINTBEGIN(misc-no-recursion): no message holds its own type, so the schema bounds the depth. */
static bool find_novelty(const ProtobufCMessage *message, struct novelty *found);

static bool find_in_field(const ProtobufCFieldDescriptor *field, const void *message,
                          struct novelty *found)
{
    struct wire_values values = wire_values_of(message, field);
    for (size_t i = 0; i < values.count; i++) {
        if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
            if (find_novelty(((const ProtobufCMessage *const *)values.first)[i], found))
                return true;
            continue;
        }
        const ProtobufCEnumDescriptor *type = field->descriptor;
        int value = ((const int *)values.first)[i];
        if (!protobuf_c_enum_descriptor_get_value(type, value)) {
            *found = (struct novelty){"value", value, type->name};
            return true;
        }
    }
    return false;
}

static bool find_novelty(const ProtobufCMessage *message, struct novelty *found)
{
    if (!message)
        return false;
    const ProtobufCMessageDescriptor *type = message->descriptor;
    if (message->n_unknown_fields > 0) {
        *found = (struct novelty){"field", message->unknown_fields[0].tag, type->name};
        return true;
    }
    for (unsigned i = 0; i < type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        if ((field->type == PROTOBUF_C_TYPE_MESSAGE || field->type == PROTOBUF_C_TYPE_ENUM) &&
            find_in_field(field, message, found))
            return true;
    }
    return false;
}
/* NOLINTEND(misc-no-recursion) */

enum err_code release_check_request(const Release *peer, const void *message, struct err *err)
{
    struct novelty found;
    if (!find_novelty(message, &found))
        return ERR_NONE;
    return err_set(err, ERR_UNSUPPORTED,
                   "the controller, which is Drover %s, does not know this request (%s %lld of "
                   "%s) from Drover %.20s; upgrade the controller first",
                   release_own()->version, found.sort, (long long)found.number, found.within,
                   peer ? peer->version : "of no known version");
}

bool release_is_later_series(const char *version)
{
    const char *own = release_own()->version;
    size_t series_length = (size_t)(strrchr(own, '.') + 1 - own);
    return strncmp(version, own, series_length) != 0 && strverscmp(version, own) > 0;
}
