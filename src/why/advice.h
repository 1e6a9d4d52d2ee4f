/* advice.h - a piece of advice as a sentence, and as the commands that follow it. */
#ifndef WHY_ADVICE_H
#define WHY_ADVICE_H

#include <jansson.h>

#include "model/call.pb-c.h"
#include "why/phrases.h"

/* With "text", "commands" and "start". The caller owns the result. */
json_t *advice_json(const struct voice *voice, const Explanation *explanation,
                    const Advice *advice);

#endif
