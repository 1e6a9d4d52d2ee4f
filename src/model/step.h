/* step.h - the ids of steps that are not counted from 0, and the order of their statuses. */
#ifndef MODEL_STEP_H
#define MODEL_STEP_H

#include <stdint.h>

#define FIRST_UNLISTED_STEP UINT32_C(0x80000000)

/* The job's script, where a step is named. */
#define BATCH_STEP UINT32_MAX

/* The way to the job's interactive app, on its first node. The controller keeps no record of it,
 * and its drover-step is started again whenever it is dialled. */
#define APP_STEP (UINT32_MAX - 1)

/* In the form that wait(2) gives. Of two statuses, the one with the greater number is the worse. */
static inline uint64_t step_wait_status(uint32_t exit_status, uint32_t signal)
{
    return signal ? signal : (uint64_t)exit_status << 8;
}

#endif
