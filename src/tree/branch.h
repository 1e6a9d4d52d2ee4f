/* branch.h - the upper end of a link: it dials a node of the step, and dials again whenever the
 * link breaks. A branch must not be moved. */
#ifndef TREE_BRANCH_H
#define TREE_BRANCH_H

#include "net/dial.h"
#include "tree/hop.h"

struct branch_route {
    const char *node_socket;
    const Grant *grant;
    uint32_t node;
    bool as_guest;
};

struct branch {
    struct branch_route route;
    struct greeting greeting;
    struct hop hop;
    bool is_done; /* nothing more will come up */

    struct dial dial;
    bool is_dialling;
    unsigned failures;
    int64_t connected_ms; /* 0 once the break has been noticed */
    int64_t redial_ms;
    bool stops_mending;
    bool is_cut;
    struct err why_cut;
};

/* What the route points to must outlive the branch. */
void branch_init(struct branch *branch, struct branch_route route);
void branch_free(struct branch *branch);

/* Makes the first try now, rather than in branch_watch. */
void branch_dial(struct branch *branch);

/* Once the branch is done, messages are dropped and there is always room. */
void branch_send(struct branch *branch, const Down *down);
bool branch_has_room(const struct branch *branch);

/* The next message, in the arena, or NULL. A branch that cannot be mended ends with NodeLost. */
Up *branch_next(struct branch *branch, bool wants_bulk, struct arena *arena);

void branch_watch(struct branch *branch, struct loop *loop);

/* From now on a break is final. */
void branch_stop_mending(struct branch *branch);

/* Tells the node, if that takes no waiting, that nothing more is wanted of it. */
void branch_leave(struct branch *branch);

/* Whether it is done and the node knows it, or can no longer be told. */
bool branch_is_closed(const struct branch *branch);

#endif
