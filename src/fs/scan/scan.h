/* scan.h - the report that `drover fs scan` prints. */
#ifndef FS_SCAN_SCAN_H
#define FS_SCAN_SCAN_H

#include "fs/scan/usage.h"

/* On standard output: the totals, and the largest by user, age and folder. */
void scan_print_text(const struct usage *usage, const char *top);

#endif
