/* arguments.h - what a request gives, whether as a parameter or in its body.
 *
 * Results last as long as the request.
 */
#ifndef API_RESOURCES_ARGUMENTS_H
#define API_RESOURCES_ARGUMENTS_H

#include "api/handler.h"

/* Each gives NULL, 0 or false if it is absent. */
json_t *argument(const struct api_request *request, const char *name);
int64_t argument_number(const struct api_request *request, const char *name);
bool argument_flag(const struct api_request *request, const char *name);

/* A number comes as its digits, and a list of texts with commas. */
char *argument_text(const struct api_request *request, const char *name);

/* For the repeated field of a message. */
char **argument_list(const struct api_request *request, const char *name, size_t *count);

/* A time in the past, or an age. If it is absent the instant is left as it is. */
MUST_USE enum err_code argument_past(const struct api_request *request, const char *name,
                                     int64_t *instant_ms, struct err *err);

#endif
