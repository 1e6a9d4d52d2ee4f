/* summary.h - a site in a few words. */
#ifndef ADMIN_SUMMARY_H
#define ADMIN_SUMMARY_H

#include "base/buf.h"
#include "site/site.h"

/* "2 nodes, 32 CPUs, 125G of memory", of the given nodes or, for NULL, of all. */
void summary_add_size(struct buf *out, const struct site *site, const struct bitmap *nodes);

#endif
