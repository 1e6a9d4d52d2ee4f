#include "model/job_number.h"

#include "base/number.h"
#include "base/sorting.h"

uint32_t job_first_task(const Job *job)
{
    const char *cursor = job->array ? job->array->tasks : "";
    uint64_t task = 0;
    return number_scan(&cursor, &task) ? (uint32_t)task : 0;
}

int job_compare_ids(const void *left, const void *right)
{
    return COMPARE((*(Job *const *)left)->id, (*(Job *const *)right)->id);
}

int job_compare_numbers(const void *left, const void *right)
{
    const Job *a = *(Job *const *)left;
    const Job *b = *(Job *const *)right;
    if (job_number(a) != job_number(b))
        return COMPARE(job_number(a), job_number(b));
    uint32_t a_task = job_first_task(a);
    uint32_t b_task = job_first_task(b);
    return COMPARE(a_task, b_task);
}

void jobs_sort_by_number(Job **jobs, size_t count)
{
    sort_unless_sorted(jobs, count, sizeof(Job *), job_compare_numbers);
}

size_t jobs_find_number(Job *const *jobs, size_t count, uint64_t number, size_t *first)
{
    *first = 0;
    for (size_t end = count; *first < end;) {
        size_t middle = *first + (end - *first) / 2;
        if (job_number(jobs[middle]) < number)
            *first = middle + 1;
        else
            end = middle;
    }
    size_t found = 0;
    while (*first + found < count && job_number(jobs[*first + found]) == number)
        found++;
    return found;
}
