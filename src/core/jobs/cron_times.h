/* cron_times.h - when a recurring job is next due. */
#ifndef CORE_JOBS_CRON_TIMES_H
#define CORE_JOBS_CRON_TIMES_H

#include "model/crontab.pb-c.h"
#include "site/calendar.h"

/* The first of the times that is later than `after_ms`; 0 if there is none, as for 30 February.
 * A time that the clocks pass twice counts once, and one that they skip is taken an hour on. */
int64_t cron_next_ms(const CronTimes *times, GTimeZone *zone, int64_t after_ms);

#endif
