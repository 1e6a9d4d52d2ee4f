/* job_number.h - the number that people know a job by, and lists in its order.
 *
 * An array's tasks have records with ids of their own, but all go by the array's.
 */
#ifndef MODEL_JOB_NUMBER_H
#define MODEL_JOB_NUMBER_H

#include "model/job.h"

static inline uint64_t job_number(const Job *job)
{
    return job->array ? job->array->id : job->id;
}

/* The lowest task of the record; 0 outside an array. */
uint32_t job_first_task(const Job *job);

/* By number, and then by first task. It compares pointers to jobs, for qsort and bsearch. */
int job_compare_numbers(const void *left, const void *right);
int job_compare_ids(const void *left, const void *right); /* by the records' own */
void jobs_sort_by_number(Job **jobs, size_t count);

/* In a list in that order: how many records have the number, and where they start or would. */
size_t jobs_find_number(Job *const *jobs, size_t count, uint64_t number, size_t *first);

#endif
