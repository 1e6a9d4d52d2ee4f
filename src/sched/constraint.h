/* constraint.h - which nodes have the features that a job asks for. */
#ifndef SCHED_CONSTRAINT_H
#define SCHED_CONSTRAINT_H

#include "site/site.h"

/* Narrows `nodes` to those that satisfy an expression such as "fastio&(avx2|avx512)". A comma is
 * an &. As in Slurm, & and | bind equally and are read from the left. */
MUST_USE enum err_code constraint_apply(const struct site *site, const char *expression,
                                        struct bitmap *nodes, struct err *err);

#endif
