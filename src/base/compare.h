/* compare.h - the rising order of plain values, for qsort and bsearch. */
#ifndef BASE_COMPARE_H
#define BASE_COMPARE_H

int compare_int64(const void *left, const void *right);
int compare_uint32(const void *left, const void *right);
int compare_uint64(const void *left, const void *right);

/* Of `char *` items, as by strcmp. */
int compare_strings(const void *left, const void *right);

#endif
