/* answers.h - replies to calls that changed something, so that a retry gets the same one. */
#ifndef CORE_ANSWERS_H
#define CORE_ANSWERS_H

#include "base/err.h"
#include "model/call.pb-c.h"
#include "model/changes.h"

struct answers;

struct answers *answers_new(void);
void answers_free(struct answers *answers);
size_t answers_count(const struct answers *answers);

/* In the order of their names. */
MUST_USE enum err_code answers_load(struct answers *answers, struct bytes name, struct bytes body,
                                    struct err *err);

/* The earlier reply to this user's call with this key, or NULL; a refusal if that call had another
 * fingerprint. It lives in the arena. */
Reply *answers_find(const struct answers *answers, uint32_t uid, const Call *call,
                    struct arena *arena);

/* Does nothing if the call has no key. */
void answers_keep(struct answers *answers, uint32_t uid, const Call *call, Reply *reply,
                  int64_t now_ms, struct changes *changes);

void answers_keep_until(struct answers *answers, int64_t until_ms);

/* When the oldest is due to go; 0 if there is none. */
int64_t answers_next_expiry_ms(const struct answers *answers);
void answers_drop_oldest(struct answers *answers, struct changes *changes);

#endif
