/* mover.h - for quarantine.c: moving a list's files into their slots, and making sure of each.
 *
 * No call both checks a file and moves it. So each is checked before its move and again after, as
 * is the place of its folder, and what fails the second check goes straight back.
 */
#ifndef FS_PURGE_MOVER_H
#define FS_PURGE_MOVER_H

#include "fs/inode_map.h"
#include "fs/purge/run.h"

enum {
    MOVER_STRIPES = 64
};

/* Moving one name of a file changes the ctime of all. This has the ctimes that our moves left, so
 * that they are not taken for use. */
struct moved_links {
    struct link_stripe {
        GMutex lock;
        struct inode_map ctimes;
    } stripes[MOVER_STRIPES];
};

void moved_links_init(struct moved_links *links);
void moved_links_free(struct moved_links *links);

enum fate {
    FATE_LEFT,
    FATE_HELD,
    FATE_UNWANTED, /* in its slot, but it must go back */
    FATE_RETURNED,
    FATE_FAILED,
};

struct outcome {
    enum fate fate;
    int error;        /* if it failed */
    int64_t ctime_ns; /* if it is held */
};

struct move {
    struct run *run;
    struct moved_links *links;
    uint32_t uid;
    PurgeList *list;
    int slots;
    struct outcome *outcomes; /* one for each file, zeroed */
};

/* In a dry run the outcomes are only foreseen. */
void mover_move(struct move *move);

/* Works out the outcomes of a move that a crash interrupted. */
void mover_inspect(struct move *move);

#endif
