/* watched.h - the one job whose output or use a request is about. */
#ifndef API_WATCHED_H
#define API_WATCHED_H

#include "api/handler.h"
#include "model/call.pb-c.h"

/* Of the parameter `job`. It lives in the request's arena. */
MUST_USE enum err_code watched_ref(const struct api_request *request, JobRef **ref,
                                   struct err *err);

#endif
