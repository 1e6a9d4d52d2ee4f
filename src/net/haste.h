/* haste.h - reading or closing a user's Unix socket without being held up.
 *
 * Either drops the descriptors that the user has sent along, and dropping a socket that is set to
 * linger waits for as long as its owner likes, unless a signal comes. So for the length of a block
 * that starts with IN_HASTE, SIGALRM comes every few milliseconds. Such blocks do not nest.
 */
#ifndef NET_HASTE_H
#define NET_HASTE_H

#include "base/macros.h"

int haste_begin(void);
void haste_end(const int *unused);

/* io_close, in haste. */
void haste_close(int *fd);

#define IN_HASTE UNUSED __attribute__((cleanup(haste_end))) const int haste_ = haste_begin()

#endif
