/* apps.h - what the handlers of interactive apps share. Results last as long as the request. */
#ifndef API_APPS_APPS_H
#define API_APPS_APPS_H

#include "api/handler.h"
#include "site/app.h"

/* The API's names for them. */
extern const char *const app_resource_keys[APP_RESOURCE_COUNT];

/* Read afresh for each request, so a site's change needs no reload. */
struct app_shelf apps_shelf(const struct api_request *request);

/* NULL if there is none. */
const struct app *apps_find(const struct app_shelf *shelf, const char *name);

bool apps_admit_caller(const struct app *app);

/* The caller's own session that the parameter `id` names. Another user's is ERR_NO_SUCH_JOB. */
MUST_USE enum err_code apps_find_session(const struct api_request *request, const Job **job,
                                         struct app_mark *mark, struct err *err);

api_fn apps_launch;
api_fn apps_list_sessions;
api_fn apps_get_session;
api_fn apps_check_web;
api_fn apps_reach_web;
api_fn apps_reach_screen;

#endif
