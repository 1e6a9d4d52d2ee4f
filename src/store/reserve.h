/* reserve.h - disk space kept aside in a file, so that cancels and job ends can still be stored
 * when something else has filled the disk.
 */
#ifndef STORE_RESERVE_H
#define STORE_RESERVE_H

#include <stdbool.h>

#include "base/err.h"

/* ERR_DISK_FULL unless it is there already, or fits with room to spare. */
MUST_USE enum err_code reserve_keep(const char *folder, struct err *err);
void reserve_release(const char *folder);

/* Whether too little is free even to open the store. */
bool reserve_is_needed(const char *folder);

#endif
