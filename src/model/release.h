/* release.h - whether two builds of Drover can work together.
 *
 * The schema only grows, so nothing is translated between releases. Each call says which release
 * made it and the oldest that it works with, and whoever answers judges for both.
 */
#ifndef MODEL_RELEASE_H
#define MODEL_RELEASE_H

#include <stdbool.h>

#include "base/err.h"
#include "model/release.pb-c.h"

/* This build's. It is static, and must not be changed. */
Release *release_own(void);

/* Fails, naming both versions, if either is too old for the other. `theirs` and `ours` say what
 * the two are, as in "the command". A peer that gives no release passes. */
MUST_USE enum err_code release_check_peer(const Release *peer, const char *theirs, const char *ours,
                                          struct err *err);

/* Fails if the message has a field or a value of an enum that this build does not know, since a
 * request must not be carried out in part. */
MUST_USE enum err_code release_check_request(const Release *peer, const void *message,
                                             struct err *err);

/* Whether `version` is later in its first two numbers, and so may have a larger schema. */
bool release_is_later_series(const char *version);

#endif
