/* layout.h - the shape of a step's tree. Nodes are places among its shares, and 0 is the root. */
#ifndef TREE_LAYOUT_H
#define TREE_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

#include "model/step.pb-c.h"
#include "model/tree.pb-c.h"

enum {
    LAYOUT_FAN_OUT = 16 /* the usual, and the most */
};

struct children {
    uint32_t first;
    uint32_t count;
};

struct children layout_children(const Step *step, const Plan *plan, uint32_t node);

/* Whether the task is on `node` or on one below it. */
bool layout_leads_to(const Step *step, const Plan *plan, uint32_t node, uint32_t rank);

uint32_t layout_task_count(const Step *step);

#endif
