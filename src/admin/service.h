/* service.h - one of a cluster's daemons, as seen by whoever holds the cluster's folder. */
#ifndef ADMIN_SERVICE_H
#define ADMIN_SERVICE_H

#include <sys/types.h>

#include "admin/folder.h"

struct service {
    struct folder *folder;
    const char *name;
    const char *program;
    const char *pid_path;
    const char *log_path;
    pid_t pid;    /* as last seen; 0 if it was not running */
    bool started; /* by this command */
};

/* `name` is "controller", "agent" or "portal". The result lasts as long as the folder. */
struct service service_in(struct folder *folder, const char *name);

/* Updates `pid`. A daemon that is just starting or dying is waited for. */
MUST_USE enum err_code service_probe(struct service *service, struct err *err);

/* Starts it unless it is running, and waits until it is ready. It is an error if it has died since
 * this command started it. `log_level` may be NULL. */
MUST_USE enum err_code service_ensure(struct service *service, const char *log_level,
                                      struct err *err);

/* Stops it if it runs at another level, unless `log_level` is NULL. */
MUST_USE enum err_code service_stop_for_level(struct service *service, const char *log_level,
                                              struct err *err);

/* Both, and then a last look that it has not died. For one whose answer nobody waits for. */
MUST_USE enum err_code service_run_at_level(struct service *service, const char *log_level,
                                            struct err *err);

/* Its line in the summary of `drover up`. */
void service_say(const struct service *service);

/* Returns once it is gone; at once if it was not running. */
MUST_USE enum err_code service_stop(struct service *service, struct err *err);

#endif
