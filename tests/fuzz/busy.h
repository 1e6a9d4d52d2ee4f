/* busy.h - a core with jobs in several states, for the targets to put their input to. */
#ifndef TESTS_FUZZ_BUSY_H
#define TESTS_FUZZ_BUSY_H

#include "cli/own/script_dialects.h"
#include "core/rig.h"

struct rig *busy_new(void);

/* Prints its jobs, sees that what it has stored loads, and frees it. */
void busy_finish(struct rig *rig);

/* Reads a script in that dialect and, if it is sound, submits it. */
void busy_submit_script(enum script_kind kind, const uint8_t *bytes, size_t length);

#endif
