#include "core/answers.h"

#include <glib.h>
#include <string.h>
#include <xxhash.h>

#include "core/core.h"
#include "model/limits.h"
#include "model/store.pb-c.h"
#include "model/wire.h"
#include "model/wire_fields.h"

enum {
    REPLY_FIELD = 4 /* of an Answer */
};

struct answer {
    struct answer *newer;
    XXH128_hash_t key;    /* a weak hash will do, since it is never compared with another user's */
    uint32_t fingerprint; /* a hash of the call's; 0 if it had none */
    uint32_t given_s;     /* rounded up */
    uint32_t uid;
    uint32_t length;
    uint8_t reply[];
};

struct answers {
    GHashTable *by_asker;
    struct answer *oldest;
    struct answer *newest;
    uint64_t oldest_serial; /* they follow one another, and so the store appends */
    int64_t kept_until_ms;
};

static guint hash_asker(const void *answer)
{
    return (guint)((const struct answer *)answer)->key.low64;
}

static gboolean have_one_asker(const void *left, const void *right)
{
    const struct answer *a = left;
    const struct answer *b = right;
    return a->uid == b->uid && XXH128_isEqual(a->key, b->key);
}

struct answers *answers_new(void)
{
    struct answers *answers = xcalloc(1, sizeof *answers);
    answers->by_asker = g_hash_table_new_full(hash_asker, have_one_asker, free, NULL);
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

/* An address is a seed that users cannot know, so they cannot crowd the table. */
static void set_asker(struct answer *answer, const struct answers *answers, uint32_t uid,
                      ProtobufCBinaryData key, ProtobufCBinaryData fingerprint)
{
    *answer = (struct answer){
        .fingerprint =
            fingerprint.len ? (uint32_t)XXH3_64bits(fingerprint.data, fingerprint.len) : 0,
        .key = XXH3_128bits_withSeed(key.data, key.len, (uintptr_t)answers + uid),
        .uid = uid,
    };
}

static void add(struct answers *answers, const Answer *stored, struct bytes reply)
{
    struct answer *answer = xmalloc(sizeof *answer + reply.length);
    set_asker(answer, answers, stored->uid, stored->key, stored->fingerprint);
    answer->given_s = (uint32_t)((stored->given_ms + 999) / 1000);
    answer->length = (uint32_t)reply.length;
    memcpy(answer->reply, reply.data, reply.length);
    g_hash_table_add(answers->by_asker, answer);
    *(answers->oldest ? &answers->newest->newer : &answers->oldest) = answer;
    answers->newest = answer;
}

static uint64_t next_serial(const struct answers *answers)
{
    return answers->oldest_serial + answers_count(answers);
}

enum err_code answers_load(struct answers *answers, struct bytes name, struct bytes body,
                           struct err *err)
{
    struct wire_field reply = {REPLY_FIELD};
    AUTO_BUF struct buf rest = {0};
    AUTO_ARENA struct arena arena = {0};
    const Answer *stored = wire_take_fields(body, &reply, 1, &rest)
                               ? wire_unpack(&arena, &answer__descriptor, rest.data, rest.len)
                               : NULL;
    uint64_t serial = 0;
    memcpy(&serial, name.data, LESSER(name.length, sizeof serial));
    if (!answers->oldest)
        answers->oldest_serial = GUINT64_FROM_BE(serial);
    if (!stored || !reply.value.data || GUINT64_FROM_BE(serial) != next_serial(answers))
        return err_set(err, ERR_DAMAGED, "a stored answer is malformed");
    add(answers, stored, reply.value);
    return ERR_NONE;
}

Reply *answers_find(const struct answers *answers, uint32_t uid, const Call *call,
                    struct arena *arena)
{
    struct answer asker;
    set_asker(&asker, answers, uid, call->key, call->fingerprint);
    const struct answer *answer = g_hash_table_lookup(answers->by_asker, &asker);
    if (answer && answer->fingerprint != asker.fingerprint) {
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
    uint64_t serial = GUINT64_TO_BE(next_serial(answers));
    AUTO_BUF struct buf packed = {0};
    wire_pack(&packed, reply);
    add(answers, &stored, (struct bytes){packed.data, packed.len});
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
    return GREATER(((int64_t)answers->oldest->given_s + ANSWERS_KEPT_S) * 1000,
                   answers->kept_until_ms);
}

void answers_drop_oldest(struct answers *answers, struct changes *changes)
{
    struct answer *answer = answers->oldest;
    answers->oldest = answer->newer;
    uint64_t serial = GUINT64_TO_BE(answers->oldest_serial);
    answers->oldest_serial++;
    changes_drop_record(changes, RECORD_ANSWER, (struct bytes){&serial, sizeof serial});
    g_hash_table_remove(answers->by_asker, answer);
}
