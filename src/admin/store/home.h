/* home.h - a controller's folder, as `drover store` reads and furnishes it.
 *
 * Root works in the store, and in the authority's folder, only as the controller's user: they are
 * that user's to change, and PostgreSQL may know no other.
 */
#ifndef ADMIN_STORE_HOME_H
#define ADMIN_STORE_HOME_H

#include "admin/cluster.h"
#include "model/bundle.pb-c.h"
#include "store/transfer.h"

/* Start from HOME_INIT. What its functions give lives in the arena. */
struct home {
    const char *path;
    const char *store_folder;
    uid_t uid; /* the controller's */
    gid_t gid;
    struct cluster cluster; /* open only after home_take */
    int pid_lock;
    struct arena arena;
};

#define HOME_INIT ((struct home){.cluster = CLUSTER_INIT, .pid_lock = -1})

void home_close(struct home *home);
#define AUTO_HOME __attribute__((cleanup(home_close)))

/* Takes no lock. Fails unless a controller has run there. */
MUST_USE enum err_code home_find(struct home *home, const char *path, struct err *err);

/* Creates the folder if need be. Fails if its controller runs, and keeps one from starting. */
MUST_USE enum err_code home_take(struct home *home, const char *path, struct err *err);

/* Makes the store's folder, for the user of that name if this is root and there is one. */
MUST_USE enum err_code home_make_store_folder(struct home *home, const char *user, struct err *err);

const char *home_file(struct home *home, const char *name);

/* `work` must not call this again. */
typedef enum err_code home_work_fn(void *context, struct err *err);
MUST_USE enum err_code home_as_controller(const struct home *home, home_work_fn *work,
                                          void *context, struct err *err);

/* Fills in the manifest's files and user, from the folder. */
MUST_USE enum err_code home_read(struct home *home, Manifest *manifest, struct err *err);

/* Where its controller would look. `site` is the one in force. */
MUST_USE enum err_code home_find_store(struct home *home, ProtobufCBinaryData site,
                                       struct store_place *place, struct err *err);

/* Writes the manifest's files, with the site in force last. `site_file` is for site.yaml. */
MUST_USE enum err_code home_furnish(struct home *home, const Manifest *manifest,
                                    ProtobufCBinaryData site_file, struct err *err);

/* A PostgreSQL store holds newer copies of most of those files. If the change is one, this takes it
 * into the manifest. */
bool home_take_heirloom(struct home *home, Manifest *manifest, const struct change *change);
MUST_USE enum err_code home_give_heirlooms(const Manifest *manifest, struct transfer_fill *fill,
                                           struct err *err);

MUST_USE enum err_code home_read_given_file(struct home *home, const char *path,
                                            ProtobufCBinaryData *text, struct err *err);

/* The same, but *text is left alone if there is no such file. */
MUST_USE enum err_code home_read_file(struct home *home, const char *path,
                                      ProtobufCBinaryData *text, struct err *err);

bool home_are_same(ProtobufCBinaryData a, ProtobufCBinaryData b);

#endif
