#include "core/answers.h"

#include <string.h>

#include "core/core.h"
#include "core/digest.h"
#include "model/limits.h"
#include "model/store.pb-c.h"
#include "model/wire.h"

struct answer {
    struct digest asker; /* of the user and the key */
    struct answer *newer;
    uint64_t serial; /* big-endian, so that the store appends */
    int64_t given_ms;
    uint64_t fingerprint; /* the start of its digest; 0 if the call had none */
    size_t length;
    uint8_t reply[];
};

struct answers {
    GHashTable *by_asker;
    struct answer *oldest;
    struct answer *newest;
    int64_t kept_until_ms;
};

struct answers *answers_new(void)
{
    struct answers *answers = xcalloc(1, sizeof *answers);
    answers->by_asker = digest_table_new();
    return answers;
}

void answers_free(struct answers *answers)
{
    g_hash_table_destroy(answers->by_asker);
    free(answers);
}

size_t answers_count(const struct answers *answers)
{
    return g_hash_table_size(answers->by_asker);
}

static struct digest asker_of(uint32_t uid, ProtobufCBinaryData key)
{
    AUTO_BUF struct buf both = {0};
    buf_add(&both, &uid, sizeof uid);
    buf_add(&both, key.data, key.len);
    return digest_of(both.data, both.len);
}

static uint64_t shorten(ProtobufCBinaryData fingerprint)
{
    uint64_t start = 0;
    if (fingerprint.len > 0) {
        struct digest digest = digest_of(fingerprint.data, fingerprint.len);
        memcpy(&start, &digest, sizeof start);
    }
    return start;
}

static void add(struct answers *answers, uint64_t serial, const Answer *stored)
{
    size_t length = reply__get_packed_size(stored->reply);
    struct answer *answer = xmalloc(sizeof *answer + length);
    *answer = (struct answer){asker_of(stored->uid, stored->key), NULL,  serial, stored->given_ms,
                              shorten(stored->fingerprint),       length};
    reply__pack(stored->reply, answer->reply);
    g_hash_table_add(answers->by_asker, answer);
    *(answers->oldest ? &answers->newest->newer : &answers->oldest) = answer;
    answers->newest = answer;
}

enum err_code answers_load(struct answers *answers, struct bytes name, struct bytes body,
                           struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const Answer *stored = wire_unpack(&arena, &answer__descriptor, body.data, body.length);
    uint64_t serial = 0;
    if (!stored || !stored->reply || name.length != sizeof serial)
        return err_set(err, ERR_DAMAGED, "a stored answer is malformed");
    memcpy(&serial, name.data, sizeof serial);
    add(answers, serial, stored);
    return ERR_NONE;
}

Reply *answers_find(const struct answers *answers, uint32_t uid, const Call *call,
                    struct arena *arena)
{
    struct digest asker = asker_of(uid, call->key);
    const struct answer *answer = g_hash_table_lookup(answers->by_asker, &asker);
    if (answer && answer->fingerprint != shorten(call->fingerprint)) {
        struct err err;
        err_fill(&err, ERR_KEY_REUSED, "this key was used for a different request");
        return core_refusal(arena, &err);
    }
    return answer ? wire_unpack(arena, &reply__descriptor, answer->reply, answer->length) : NULL;
}

void answers_keep(struct answers *answers, uint32_t uid, const Call *call, Reply *reply,
                  int64_t now_ms, struct changes *changes)
{
    if (call->key.len == 0)
        return;
    Answer stored = ANSWER__INIT;
    stored.key = call->key;
    stored.fingerprint = call->fingerprint;
    stored.uid = uid;
    stored.given_ms = now_ms;
    stored.reply = reply;
    uint64_t previous = answers->oldest ? GUINT64_FROM_BE(answers->newest->serial) : 0;
    uint64_t serial = GUINT64_TO_BE(previous + 1);
    add(answers, serial, &stored);
    changes_put_message(changes, RECORD_ANSWER, (struct bytes){&serial, sizeof serial}, &stored);
}

void answers_keep_until(struct answers *answers, int64_t until_ms)
{
    answers->kept_until_ms = until_ms;
}

int64_t answers_next_expiry_ms(const struct answers *answers)
{
    if (!answers->oldest)
        return 0;
    return GREATER(answers->oldest->given_ms + ANSWERS_KEPT_S * INT64_C(1000),
                   answers->kept_until_ms);
}

void answers_drop_oldest(struct answers *answers, struct changes *changes)
{
    struct answer *answer = answers->oldest;
    answers->oldest = answer->newer;
    changes_drop_record(changes, RECORD_ANSWER,
                        (struct bytes){&answer->serial, sizeof answer->serial});
    g_hash_table_remove(answers->by_asker, answer);
}
