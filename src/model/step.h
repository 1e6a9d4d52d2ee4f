/* step.h - the ids of steps that are not counted from 0. */
#ifndef MODEL_STEP_H
#define MODEL_STEP_H

#include <stdint.h>

#define FIRST_UNLISTED_STEP UINT32_C(0x80000000)

/* The job's script, where a step is named. */
#define BATCH_STEP UINT32_MAX

#endif
