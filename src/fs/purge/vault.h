/* vault.h - where a managed root keeps one user's lists and quarantined files.
 *
 *     .drover/users/UID/     the gate: the user's and private, so nobody else sees what is in it
 *         vault.XXXX/        the keeper's, as is all below but the slots; see batch.h
 *
 * The user can rename the vault within the gate, but cannot change it, remove it or move it out.
 * So it is known by its owner and not by its name, and the keeper can trust what it holds.
 */
#ifndef FS_PURGE_VAULT_H
#define FS_PURGE_VAULT_H

#include <glib.h>

#include "fs/root.h"

/* The uids that have gates, in order, as a new array of uint32_t. For the keeper. */
MUST_USE enum err_code vault_list_owners(const struct root *root, GArray **owners, struct err *err);

/* The caller closes `*vault`, which is -1 if the user has none. */
MUST_USE enum err_code vault_open(const struct root *root, uint32_t uid, int *vault,
                                  struct err *err);
MUST_USE enum err_code vault_make(const struct root *root, uint32_t uid, int *vault,
                                  struct err *err);

/* Opens a folder that is the user's alone, having made it if need be. Nobody but the keeper may be
 * able to write in `parent`. Sets errno. */
int vault_make_private_folder(int parent, const char *name, uint32_t uid);

#endif
