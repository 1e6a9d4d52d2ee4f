/* timetable.h - a job's running time, and when its warning and its time limit fall due.
 *
 * Times are of the steady clock, and are passed in. A zeroed timetable is paused at no time run.
 */
#ifndef SHEPHERD_TIMETABLE_H
#define SHEPHERD_TIMETABLE_H

#include <stdbool.h>
#include <stdint.h>

#define TIMETABLE_NEVER INT64_MAX

struct timetable {
    bool running;
    int64_t since_ms;  /* when it last began to run */
    int64_t before_ms; /* time run before that */
    int64_t limit_ms;  /* of running time; negative for none */
    bool has_warning;
    int64_t warning_lead_ms;
    bool warned;
};

void timetable_set_running(struct timetable *timetable, bool running, int64_t now_ms);

/* A warning that was given is given again if the new limit puts it in the future. */
void timetable_set_limit(struct timetable *timetable, int64_t limit_s, int64_t now_ms);

int64_t timetable_run_ms(const struct timetable *timetable, int64_t now_ms);

/* Both may be in the past, or TIMETABLE_NEVER. */
int64_t timetable_limit_due_ms(const struct timetable *timetable);
int64_t timetable_warning_due_ms(const struct timetable *timetable);

#endif
