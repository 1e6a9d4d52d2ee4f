/* display.h - writes the tasks' output to the command's own, or to its files. It holds one piece at
 * a time, so lines stay whole even where both streams lead to the same pipe. */
#ifndef TREE_DISPLAY_H
#define TREE_DISPLAY_H

#include "base/err.h"
#include "model/call.pb-c.h"
#include "model/tree.pb-c.h"
#include "tree/loop.h"

struct display;

/* The arguments must outlive the result. display_free accepts NULL. */
MUST_USE enum err_code display_new(const Plan *plan, const StepGranted *granted,
                                   struct display **display, struct err *err);
void display_free(struct display *display);

/* Show nothing more while it is busy. */
bool display_is_busy(const struct display *display);
void display_show(struct display *display, const Output *output);
void display_watch(struct display *display, struct loop *loop);

/* Ends labelled lines that are unfinished. True once there is nothing left to write. */
bool display_finish(struct display *display);

/* The errno with which writing to the stream (1 or 2) has failed, or 0. */
int display_failure(const struct display *display, int stream);

#endif
