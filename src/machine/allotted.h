/* allotted.h - the part of this machine that Slurm has allotted to the step that is running. */
#ifndef MACHINE_ALLOTTED_H
#define MACHINE_ALLOTTED_H

#include "base/err.h"
#include "base/variables.h"
#include "model/node.pb-c.h"

/* Narrows what was found to what the step's variables give it. */
MUST_USE enum err_code allotted_narrow(Hardware *found, const struct variables *step,
                                       struct err *err);

#endif
