/* pages.h - the files of the browser's part. Any other address outside /assets gets index.html,
 * whose script knows the pages. */
#ifndef PORTAL_PAGES_H
#define PORTAL_PAGES_H

#include "portal/exchange.h"

#define PAGES_VARIABLE "DROVER_PORTAL_PAGES" /* a folder to serve in their place */

/* A handler for a GET or a HEAD. */
enum err_code pages_serve(struct exchange *exchange, const char *path);

#endif
