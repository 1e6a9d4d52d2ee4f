/* detect.h - this machine, as the text of a site file.
 *
 * The first line of such a text holds a checksum of the rest. So a detected site can be told from
 * one that somebody has edited, which is theirs and is never replaced.
 */
#ifndef ADMIN_DETECT_H
#define ADMIN_DETECT_H

#include "base/buf.h"
#include "site/site.h"

/* One node, with the CPUs that this process may use. */
MUST_USE enum err_code detect_site(struct buf *text, struct err *err);

/* The length of that first line if the text is as it was detected, else 0. */
size_t detect_mark_length(const struct buf *text);

/* Appends a site with the mark of a detected one. */
void detect_add_marked(struct buf *text, const char *body);

/* Reads and parses a site file that somebody has named. The text loses any mark, since such a site
 * is theirs even if it is a copy of a detected one. The caller frees *site. */
MUST_USE enum err_code detect_read_given(const char *path, struct buf *text, struct site **site,
                                         struct err *err);

#endif
