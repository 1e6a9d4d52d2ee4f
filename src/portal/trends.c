/* trends.c - the data of the charts. Every user may read all of history, so all share them. */
#include <math.h>

#include "api/handler.h"
#include "base/clock.h"
#include "base/time_units.h"
#include "portal/cache.h"
#include "portal/tables.h"
#include "sheet/unicode.h"

enum {
    USUAL_MOST_STEPS = 200,
};

static int64_t choose_step_s(int64_t period_s)
{
    static const int steps_s[] = {
        1,          5,          15,          MINUTE_S, 5 * MINUTE_S, 15 * MINUTE_S, HOUR_S,
        3 * HOUR_S, 6 * HOUR_S, 12 * HOUR_S, DAY_S,    2 * DAY_S,    7 * DAY_S,     28 * DAY_S};
    size_t at = 0;
    while (at + 1 < COUNT_OF(steps_s) && period_s > (int64_t)steps_s[at] * USUAL_MOST_STEPS)
        at++;
    return steps_s[at];
}

static json_t *real_json(double value)
{
    return json_real(round(value * 10000) / 10000);
}

static void append(json_t *answer, const char *key, json_t *value)
{
    json_array_append_new(json_object_get(answer, key), value);
}

static void add_step(json_t *answer, const Trends *trends, const TrendStep *step, double length_s)
{
    append(answer, "cpus", real_json(step->cpu_s / length_s));
    append(answer, "guest_cpus", real_json(step->guest_cpu_s / length_s));
    append(answer, "gpus", real_json(step->gpu_s / length_s));
    append(answer, "utilisation",
           real_json(trends->cpus ? step->cpu_s / length_s / (double)trends->cpus : 0));
    append(answer, "starts", json_integer((json_int_t)step->starts));
    append(answer, "mean_wait_s",
           step->starts ? real_json(step->wait_sum_s / (double)step->starts) : json_null());
    append(answer, "longest_wait_s", step->starts ? real_json(step->longest_wait_s) : json_null());
}

static enum err_code make_trends(const struct cache_source *from, struct buf *body, struct err *err)
{
    if (from->trouble) {
        *err = *from->trouble;
        return err->code;
    }
    const ReadTrends *asked = from->calls[0]->read_trends;
    const Trends *trends = from->replies[0]->trends;
    json_auto_t *answer = json_pack(
        "{sI sI sI sb s[] s[] s[] s[] s[] s[] s[] s[]}", "step_s",
        (json_int_t)asked->step_ms / 1000, "total_cpus", (json_int_t)trends->cpus, "total_gpus",
        (json_int_t)trends->gpus, "is_partial", trends->archived_until_ms != 0, "time_s", "cpus",
        "guest_cpus", "gpus", "utilisation", "starts", "mean_wait_s", "longest_wait_s");
    int64_t from_ms = asked->since_ms;
    for (size_t i = 0; i < trends->n_steps && from_ms < trends->now_ms; i++) {
        append(answer, "time_s", json_integer(from_ms / 1000));
        add_step(answer, trends, trends->steps[i],
                 (double)LESSER(asked->step_ms, trends->now_ms - from_ms) / 1000);
        from_ms += asked->step_ms;
    }
    unicode_dump_json(body, answer);
    return ERR_NONE;
}

static char *name_in(const json_t *parameters, const char *key)
{
    const char *name = json_string_value(json_object_get(parameters, key));
    return (char *)(name ? name : "");
}

/* The steps are aligned, so that those who ask at about the same time ask for the same. */
static enum err_code get_trends(struct exchange *exchange, UNUSED struct err *err)
{
    static const struct cache_rule rule = {API_JSON, 1000, INT64_C(1000) * HOUR_S, 10 * MINUTE_S,
                                           make_trends};
    const json_t *until = json_object_get(exchange->parameters, "until_s");
    int64_t period_s = json_integer_value(json_object_get(exchange->parameters, "period_s"));
    int64_t step_s = choose_step_s(period_s);
    int64_t until_s = clock_wall_ms() / 1000 + 1;
    if (until && json_integer_value(until) < until_s)
        until_s = json_integer_value(until);
    int64_t end = (until_s + step_s - 1) / step_s;
    int64_t steps = LESSER((period_s + step_s - 1) / step_s, end);

    Call call = cache_plain_call(CALL__BODY_READ_TRENDS, &exchange->arena);
    call.read_trends->since_ms = (end - steps) * step_s * 1000;
    call.read_trends->step_ms = step_s * 1000;
    call.read_trends->steps = (uint32_t)steps;
    call.read_trends->partition = name_in(exchange->parameters, "partition");
    call.read_trends->condo = name_in(exchange->parameters, "condo");
    return cache_serve(exchange, &rule, &call, 1);
}

const struct portal_handler portal_trend_handlers[] = {{"get_trends", get_trends}, {NULL}};
