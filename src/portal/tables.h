/* tables.h - every table of handlers that run in the portal. Any other operation goes to a valet.
 */
#ifndef PORTAL_TABLES_H
#define PORTAL_TABLES_H

#include "portal/exchange.h"

/* Each NAME is `const struct portal_handler NAME[]`, in a file that includes this one. */
/* clang-format off */
#define PORTAL_TABLES(TABLE) \
    TABLE(portal_description_handlers) \
    TABLE(portal_about_handlers) \
    TABLE(portal_app_handlers) \
    TABLE(portal_session_handlers) \
    TABLE(portal_event_handlers) \
    TABLE(portal_status_handlers) \
    TABLE(portal_metrics_handlers) \
    TABLE(portal_trend_handlers) \
    /* the end */
/* clang-format on */

#define PORTAL_DECLARE_TABLE(name) extern const struct portal_handler name[];
PORTAL_TABLES(PORTAL_DECLARE_TABLE)

#endif
