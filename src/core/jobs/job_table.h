/* job_table.h - jobs in order of id, at 16 bytes each. It does not own them.
 *
 * They lie in small blocks, so no change moves more than one block and the list of blocks. A zeroed
 * table is empty, and an empty one holds no memory.
 */
#ifndef CORE_JOBS_JOB_TABLE_H
#define CORE_JOBS_JOB_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct job;

struct job_table {
    struct job_block *blocks;
    size_t block_count;
    size_t count;
};

/* The table must lack the id for the first, and have it for the second. */
void job_table_add(struct job_table *table, uint64_t id, struct job *job);
void job_table_remove(struct job_table *table, uint64_t id);
void job_table_clear(struct job_table *table);

/* NULL if there is none. */
struct job *job_table_find(const struct job_table *table, uint64_t id);

/* A place between two jobs. Set the first two members; it stays good however the table changes. */
struct job_cursor {
    const struct job_table *table;
    uint64_t passed_id; /* the walk goes on beyond this: 0 for the start, UINT64_MAX for the end */
    size_t block;       /* where that job last was */
    size_t slot;
};

/* Both give NULL, and stay where they are, if there is no more. */
struct job *job_cursor_next(struct job_cursor *cursor);
struct job *job_cursor_previous(struct job_cursor *cursor);

/* Declares `name`. The body may add and remove jobs, and may break. */
#define JOBS_FOR_EACH(name, jobs) \
    for (struct job_cursor name##_at = {jobs}; name##_at.table; name##_at.table = NULL) \
        for (struct job * (name) = NULL; ((name) = job_cursor_next(&name##_at));)

#endif
