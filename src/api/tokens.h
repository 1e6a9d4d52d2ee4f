/* tokens.h - personal tokens and sessions, as the API shows them. */
#ifndef API_TOKENS_H
#define API_TOKENS_H

#include <jansson.h>

#include "model/pass.pb-c.h"

/* A Token of the description. */
json_t *token_describe(const Pass *pass);

#endif
