/* gpu_inquiry.h - asks the GPU driver on a thread, since it can hang for good.
 *
 * The thread asks through a child, so that the driver's memory and its crashes are not ours.
 * A process has one driver, and so at most one question outstanding. Any thread may call these.
 */
#ifndef MACHINE_GPU_INQUIRY_H
#define MACHINE_GPU_INQUIRY_H

#include <stdbool.h>

#include "base/arena.h"
#include "model/node.pb-c.h"

/* Asks, and sets the GPUs of `found`, in the arena. False, with none, if no answer comes in 30 s.
 */
bool gpu_inquiry_await(struct arena *arena, Hardware *found);

/* Asks, but sets the GPUs from the last answer, without waiting. */
void gpu_inquiry_recall(struct arena *arena, Hardware *found);

#endif
