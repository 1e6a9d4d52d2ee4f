/* sdiag.c - shows what the controller has counted of its own work. */
#include <ctype.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/slurm/common.h"
#include "dialect/slurm/display.h"
#include "net/client.h"
#include "net/people.h"

#define RULE "*******************************************************"

enum call_order {
    BY_COUNT,
    BY_ID,
    BY_TOTAL_TIME,
    BY_MEAN_TIME,
};

struct sdiag {
    struct slurm_common common;
    bool reset;
    bool json;
    enum call_order order;
};

static enum err_code set_mode(void *settings, const struct option_spec *option,
                              UNUSED const char *value, UNUSED struct err *err)
{
    ((struct sdiag *)settings)->reset = option->field;
    return ERR_NONE;
}

static enum err_code set_order(void *settings, const struct option_spec *option,
                               UNUSED const char *value, UNUSED struct err *err)
{
    ((struct sdiag *)settings)->order = (enum call_order)option->field;
    return ERR_NONE;
}

static const struct option_spec options[] = {
    {"all", 'a', NULL, set_mode, false, "show the counts, which is the default"},
    {"reset", 'r', NULL, set_mode, true, "set the counts to 0"},
    {"sort-by-id", 'i', NULL, set_order, BY_ID, "sort calls by their number, and users by uid"},
    {"sort-by-time", 't', NULL, set_order, BY_TOTAL_TIME, "sort them by their total time"},
    {"sort-by-time2", 'T', NULL, set_order, BY_MEAN_TIME, "sort them by their mean time"},
    SLURM_JSON_OPTIONS(offsetof(struct sdiag, json)),
    SLURM_COMMON_OPTIONS(struct sdiag, 'h'),
};

static const struct option_table table = {options, COUNT_OF(options)};

static uint64_t mean_us(const Timing *timing)
{
    return timing->count ? timing->total_us / timing->count : 0;
}

static void print_instant(const char *label, int64_t instant_ms)
{
    AUTO_BUF struct buf date = {0};
    slurm_format_date(&date, instant_ms);
    printf("%s%s (%" PRId64 ")\n", label, buf_text(&date), instant_ms / 1000);
}

static void print_count(const char *label, uint64_t count)
{
    printf("%s%" PRIu64 "\n", label, count);
}

static void print_jobs(const Statistics *statistics, int64_t now_ms)
{
    print_count("Jobs submitted: ", statistics->jobs_submitted);
    print_count("Jobs started:   ", statistics->jobs_started);
    print_count("Jobs completed: ", statistics->jobs_completed);
    print_count("Jobs canceled:  ", statistics->jobs_cancelled);
    print_count("Jobs failed:    ", statistics->jobs_failed);
    print_instant("\nJob states ts:  ", now_ms);
    print_count("Jobs pending:   ", statistics->jobs_pending);
    print_count("Jobs running:   ", statistics->jobs_running);
}

static void print_scheduler(const Statistics *statistics, int64_t now_ms)
{
    const Timing *cycles = statistics->cycles;
    uint64_t minutes = (uint64_t)GREATER((now_ms - statistics->since_ms) / 60000, 1);
    puts("\nMain schedule statistics (microseconds):");
    print_count("\tLast cycle:   ", cycles->last_us);
    print_count("\tMax cycle:    ", cycles->most_us);
    print_count("\tTotal cycles: ", cycles->count);
    print_count("\tMean cycle:   ", mean_us(cycles));
    print_count("\tMean depth cycle:  ", statistics->depth_sum / GREATER(cycles->count, 1));
    print_count("\tCycles per minute: ", cycles->count / minutes);
    print_count("\tLast queue length: ", statistics->queue_length);
    print_count("\tLanes in the queue: ", statistics->lanes);
    print_count("\tTotal passes: ", statistics->passes);
    print_count("\tLast pass depth: ", statistics->last_depth);

    puts("\nBackfilling stats");
    print_count("\tTotal backfilled jobs (since last slurm start): ", statistics->backfilled_ever);
    print_count("\tTotal backfilled jobs (since last stats cycle start): ", statistics->backfilled);
    print_count("\tReservations planned: ", statistics->plans);
    print_count("\tReservations held: ", statistics->reservations);
    if (statistics->last_backfill_ms)
        print_instant("\tLast backfill when: ", statistics->last_backfill_ms);
}

static void print_store(const Statistics *statistics)
{
    puts("\nStore statistics (microseconds):");
    print_count("\tLast commit:   ", statistics->commits->last_us);
    print_count("\tMax commit:    ", statistics->commits->most_us);
    print_count("\tTotal commits: ", statistics->commits->count);
    print_count("\tMean commit:   ", mean_us(statistics->commits));
    print_count("\tTotal changes: ", statistics->changes_committed);
}

static uint64_t weight(const CallCount *row, enum call_order order)
{
    if (order == BY_TOTAL_TIME || order == BY_MEAN_TIME)
        return order == BY_TOTAL_TIME ? row->timing->total_us : mean_us(row->timing);
    return order == BY_COUNT ? row->timing->count : 0;
}

static int compare_calls(const void *left, const void *right, void *context)
{
    const CallCount *a = *(CallCount *const *)left;
    const CallCount *b = *(CallCount *const *)right;
    enum call_order order = *(enum call_order *)context;
    int by_weight = COMPARE(weight(b, order), weight(a, order));
    return by_weight ? by_weight : COMPARE(a->id, b->id);
}

static void print_kind(uint32_t id)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(&call__descriptor, id);
    AUTO_FREE char *name = xasprintf("REQUEST_%s", field ? field->name : "unknown");
    for (char *at = name; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    printf("\t%-40s(%5" PRIu32 ")", name, id);
}

static void print_user(uint32_t uid)
{
    AUTO_BUF struct buf name = {0};
    text_add_printable(&name, people_user_name(uid));
    printf("\t%-16s(%8" PRIu32 ")", buf_text(&name), uid);
}

static void print_calls(const char *by, CallCount **rows, size_t count, enum call_order order,
                        void (*print_name)(uint32_t id))
{
    printf("\nRemote Procedure Call statistics by %s\n", by);
    if (count > 1)
        qsort_r(rows, count, sizeof(CallCount *), compare_calls, &order);
    for (size_t i = 0; i < count; i++) {
        const Timing *timing = rows[i]->timing;
        print_name(rows[i]->id);
        printf(" count:%-6" PRIu64 " ave_time:%-6" PRIu64 " total_time:%" PRIu64 "\n",
               timing->count, mean_us(timing), timing->total_us);
    }
}

static void print(const Statistics *statistics, enum call_order order)
{
    int64_t now_ms = clock_wall_ms();
    puts(RULE);
    print_instant("sdiag output at ", now_ms);
    print_instant("Data since      ", statistics->since_ms);
    puts(RULE);
    print_jobs(statistics, now_ms);
    print_scheduler(statistics, now_ms);
    print_store(statistics);
    print_calls("message type", statistics->calls_by_kind, statistics->n_calls_by_kind, order,
                print_kind);
    print_calls("user", statistics->calls_by_user, statistics->n_calls_by_user, order, print_user);
}

static void print_json(const Statistics *statistics)
{
    const struct {
        const char *key;
        uint64_t value;
    } figures[] = {
        {"req_time", (uint64_t)clock_wall_ms() / 1000},
        {"req_time_start", (uint64_t)statistics->since_ms / 1000},
        {"jobs_submitted", statistics->jobs_submitted},
        {"jobs_started", statistics->jobs_started},
        {"jobs_completed", statistics->jobs_completed},
        {"jobs_canceled", statistics->jobs_cancelled},
        {"jobs_failed", statistics->jobs_failed},
        {"jobs_pending", statistics->jobs_pending},
        {"jobs_running", statistics->jobs_running},
        {"schedule_cycle_last", statistics->cycles->last_us},
        {"schedule_cycle_max", statistics->cycles->most_us},
        {"schedule_cycle_total", statistics->cycles->count},
        {"schedule_cycle_mean", mean_us(statistics->cycles)},
        {"schedule_queue_length", statistics->queue_length},
        {"bf_backfilled_jobs", statistics->backfilled_ever},
        {"bf_last_backfilled_jobs", statistics->backfilled},
        {"commit_last", statistics->commits->last_us},
        {"commit_max", statistics->commits->most_us},
        {"commit_total", statistics->commits->count},
        {"commit_mean", mean_us(statistics->commits)},
    };
    fputs("{\"errors\": [], \"statistics\": {", stdout);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        printf("%s\n  \"%s\": %" PRIu64, i ? "," : "", figures[i].key, figures[i].value);
    puts("\n}}");
}

int sdiag_main(int argc, char **argv)
{
    struct sdiag sdiag = {0};
    struct err err;
    int first = 0;
    int status = EXIT_SUCCESS;
    if (options_parse(&table, argc, argv, &sdiag, &first, &err) ||
        slurm_refuse_operands(argc, argv, first, &err))
        return slurm_report_usage(&err);
    if (slurm_common_finishes(&sdiag.common, &table, "[OPTION]...", &status))
        return status;

    ReadStatistics read = READ_STATISTICS__INIT;
    read.reset = sdiag.reset;
    AUTO_ARENA struct arena arena = {0};
    Reply *reply = NULL;
    if (client_ask(CALL__BODY_READ_STATISTICS, &read, &arena, &reply, &err))
        return slurm_report_failure(NULL, &err);
    if (sdiag.reset)
        puts("Reset scheduling statistics");
    else if (sdiag.json)
        print_json(reply->statistics);
    else
        print(reply->statistics, sdiag.order);
    return EXIT_SUCCESS;
}
