/* alteration.h - how qalter changes an option in a job that has been submitted, as the option's row
 * states it, in PBS and in Grid Engine. */
#ifndef DIALECT_ALTERATION_H
#define DIALECT_ALTERATION_H

#include "base/arena.h"
#include "model/call.pb-c.h"

#define ALTERATION_REFUSAL "cannot be changed once the job is submitted"

struct alteration {
    enum {
        ALTERATION_UNSTATED, /* so qalter refuses the option */
        ALTERATION_OF_FIELD,
        ALTERATION_APART, /* qalter acts on it by name, or it asks nothing of the job */
    } kind;
    JobField field;
};

/* The field is MANNER_OF_RUNNING for anything in the Batch, ALL_RESOURCES for anything in the
 * Resources, and otherwise the member's own. */
#define ALTERS(field) .alteration = {ALTERATION_OF_FIELD, JOB_FIELD__##field}
#define ALTERS_APART .alteration = {ALTERATION_APART}

/* Adds the edit that gives a job's field the value that it has in `wanted`, unless `act` has one
 * for that field. The edit points into `wanted`. */
void alteration_add_edit(ActOnJobs *act, JobField field, const Submit *wanted, struct arena *arena);

#endif
