/* open_files.h - the quarantined files that processes of this host have open or mapped. */
#ifndef FS_PURGE_OPEN_FILES_H
#define FS_PURGE_OPEN_FILES_H

#include <glib.h>

/* A new set of their paths from the batch down, as "held.17/0/SLOT", of every user together. It
 * reads only /proc, so a hung mount does not hold it up. */
GHashTable *open_files_list(void);

#endif
