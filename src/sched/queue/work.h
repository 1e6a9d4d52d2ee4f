/* work.h - about how many nanoseconds the scheduler's steps take on a large site.
 *
 * The scheduler reads no clock, so it slices and paces itself by adding these up. They need only be
 * right to within a factor of two or three.
 */
#ifndef SCHED_QUEUE_WORK_H
#define SCHED_QUEUE_WORK_H

enum {
    WORK_TO_GLANCE_AT_NODE = 4,
    WORK_TO_JUDGE_NODE = 20,
    WORK_TO_RANK_NODE = 150, /* for a job of several */
    WORK_TO_TRY_PLACING = 300,
    WORK_TO_GLANCE_AT_LANE = 15,
    WORK_TO_JUDGE_LANE = 300,
    WORK_TO_MOVE_LANE = 1500,
    WORK_TO_GLANCE_AT_HOLDING = 10,
    WORK_TO_VISIT_HOLDING = 150,
    WORK_TO_OPEN_REVIEW = 3000,
    WORK_TO_START_JOB = 15000, /* mostly the caller's */
};

#endif
