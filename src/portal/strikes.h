/* strikes.h - the limit on wrong passwords: for a user from an address, for an address, and for a
 * user from anywhere. The first is much the lowest, so that a stranger can hardly shut a user out.
 *
 * A guess is counted before it is tried, so that many at once gain nothing, and is taken back if it
 * was right.
 */
#ifndef PORTAL_STRIKES_H
#define PORTAL_STRIKES_H

#include <stdint.h>

struct strikes;

struct strikes *strikes_new(void);
void strikes_free(struct strikes *strikes);

/* 0 if the guess may be tried. Else nothing is counted, and it gives the milliseconds to wait. */
int64_t strikes_add(struct strikes *strikes, const char *user, const char *address, int64_t now_ms);
void strikes_take_back(struct strikes *strikes, const char *user, const char *address);

#endif
