/* sections.h - the lists at the top of a site file. Each adds to the reader's site.
 *
 * Private to src/site.
 */
#ifndef SITE_SECTIONS_H
#define SITE_SECTIONS_H

#include "site/reader.h"

key_fn section_read_nodes;
key_fn section_read_partitions;

/* For a site that declares none. */
MUST_USE enum err_code section_add_main_partition(struct reader *reader, struct err *err);

#endif
