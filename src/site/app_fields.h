/* app_fields.h - the fields of an app's form. Private to src/site. */
#ifndef SITE_APP_FIELDS_H
#define SITE_APP_FIELDS_H

#include "site/app.h"
#include "site/reader.h"

key_fn app_read_fields; /* into the app, over those of the same names */
key_fn app_read_line;   /* into a const char * */

/* Into a struct app_words, in place of what it had. */
MUST_USE enum err_code app_read_words(struct reader *reader, const struct value *value,
                                      struct app_words *words,
                                      enum err_code (*check)(const char *, struct err *),
                                      const char *separators, struct err *err);

#endif
