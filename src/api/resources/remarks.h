/* remarks.h - what one of our commands wrote to standard error, without its own name. */
#ifndef API_RESOURCES_REMARKS_H
#define API_RESOURCES_REMARKS_H

#include <jansson.h>

#include "base/err.h"

/* Of one that succeeded: a new array of the lines. */
json_t *remarks_as_warnings(const char *program, const char *text);

/* Of one that failed. The code is the one that it said (base/say.h), or else ERR_INVALID. */
enum err_code remarks_as_error(const char *program, const char *text, struct err *err);

#endif
