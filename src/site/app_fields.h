/* app_fields.h - the fields of an app's form. Private to src/site. */
#ifndef SITE_APP_FIELDS_H
#define SITE_APP_FIELDS_H

#include "site/app.h"
#include "site/reader.h"

key_fn app_read_fields; /* into the app, over those of the same names */
key_fn app_read_line;   /* into a const char * */

#endif
