/* disk.h - the disk under the real SQLite, in memory. It fills up, fails, and at a power cut loses
 * any of the sectors that were not synced.
 *
 * It also stands in for store/reserve.c, whose file would be on the real disk.
 */
#ifndef SIMULATION_DISK_H
#define SIMULATION_DISK_H

#include <stdbool.h>
#include <stdint.h>

/* Makes an empty one SQLite's default. */
void disk_begin(void);

void disk_fill(int64_t free_bytes);
void disk_set_failing(void);
void disk_mend(void);

/* The writer dies just before that many more writes and syncs, and nothing more of its own reaches
 * the disk until disk_restart. */
void disk_kill_writer_after(int operations);
bool disk_writer_is_dead(void);

/* With every file closed. */
void disk_restart(bool after_power_cut);

#endif
