/* url.h - URLs in the site file, which every user can read. */
#ifndef SITE_URL_H
#define SITE_URL_H

#include <stdbool.h>

bool url_has_password(const char *url);

#endif
