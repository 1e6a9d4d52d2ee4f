#include "dialect/pbs/columns.h"

#include <string.h>
#include <time.h>

#include "base/number.h"
#include "base/text.h"
#include "dialect/pbs/values.h"
#include "model/job.h"

struct cell {
    struct buf *out;
    const struct pbs_view *view;
    const struct pbs_layout *layout;
    const struct pbs_row *row;
    const Job *job;
};

struct column {
    const char *above;
    const char *title;
    void (*add)(const struct cell *cell);
    size_t widths[3]; /* Torque's, Pro's, and with -w */
    bool is_text;     /* at the left, and cut to fit */
};

static void add_id(const struct cell *cell)
{
    pbs_add_row_id(cell->out, cell->view, cell->row);
}

static void add_name(const struct cell *cell)
{
    pbs_add_row_name(cell->out, cell->view, cell->row);
}

static void add_user(const struct cell *cell)
{
    buf_add_text(cell->out, cell->job->owner->user_name);
}

static void add_queue(const struct cell *cell)
{
    buf_add_text(cell->out, pbs_queue_of(cell->job));
}

static void add_state(const struct cell *cell)
{
    buf_add_char(cell->out, cell->row->state);
}

static int64_t run_seconds(const struct cell *cell)
{
    return job_run_ms(cell->job, cell->view->now_ms) / 1000;
}

static void add_progress(const struct cell *cell)
{
    int64_t limit_s = cell->job->request->time_limit_s;
    if (cell->row->kind == PBS_ARRAY)
        number_format(cell->out,
                      pbs_count_tasks(cell->row).ended * 100 / GREATER(cell->job->array->count, 1),
                      0);
    else if (limit_s > 0)
        number_format(cell->out, (uint64_t)(run_seconds(cell) * 100 / limit_s), 0);
}

/* A job's CPU time is known when it ends. Until then this is the time that it has run. */
static void add_time_used(const struct cell *cell)
{
    if (cell->layout->with_progress)
        add_progress(cell);
    else if (!pbs_row_is_placed(cell->row))
        buf_add_char(cell->out, '0');
    else
        pbs_format_duration(cell->out, pbs_row_has_ended(cell->row) ? pbs_cpu_seconds(cell->row)
                                                                    : run_seconds(cell));
}

static void add_nothing(UNUSED const struct cell *cell)
{
}

static void add_nodes(const struct cell *cell)
{
    number_format(cell->out, pbs_count_parts(cell->view, cell->job->request->resources), 0);
}

static void add_cpus(const struct cell *cell)
{
    number_format(cell->out, job_size(cell->job).cpus, 0);
}

static void add_memory(const struct cell *cell)
{
    uint64_t mib = job_requested_size(cell->job->request->resources).memory_mib;
    if (mib)
        pbs_format_size(cell->out, cell->layout->in_gigabytes ? (mib + 1023) / 1024 * 1024 : mib);
}

/* Pro leaves out the seconds. */
static void add_duration(const struct cell *cell, int64_t seconds)
{
    pbs_format_duration(cell->out, seconds);
    if (cell->view->flavour == DIALECT__PBS_PRO)
        buf_truncate(cell->out, cell->out->len - strlen(":00"));
}

static void add_limit(const struct cell *cell)
{
    if (cell->job->request->time_limit_s > 0)
        add_duration(cell, cell->job->request->time_limit_s);
}

static void add_elapsed(const struct cell *cell)
{
    time_t start = cell->job->expected_start_ms / 1000;
    struct tm local;
    char text[sizeof "12-31T23:59"];
    if (!cell->layout->with_start && pbs_row_is_placed(cell->row))
        add_duration(cell, run_seconds(cell));
    else if (start && localtime_r(&start, &local) &&
             strftime(text, sizeof text, "%m-%dT%H:%M", &local))
        buf_add_text(cell->out, text);
}

static const struct column usual[] = {
    {"", "Job ID", add_id, {25, 17, 30}, true},
    {"", "Name", add_name, {16, 16, 30}, true},
    {"", "User", add_user, {15, 17, 20}, true},
    {"", "Time Use", add_time_used, {8, 8, 8}},
    {"", "S", add_state, {1, 1, 1}, true},
    {"", "Queue", add_queue, {5, 5, 15}, true},
    {0},
};

static const struct column alternative[] = {
    {"", "Job ID", add_id, {23, 15, 30}, true}, {"", "Username", add_user, {11, 8, 20}, true},
    {"", "Queue", add_queue, {8, 8, 15}, true}, {"", "Jobname", add_name, {16, 10, 30}, true},
    {"", "SessID", add_nothing, {6, 6, 8}},     {"", "NDS", add_nodes, {5, 3, 4}},
    {"", "TSK", add_cpus, {6, 3, 5}},           {"Req'd", "Memory", add_memory, {9, 6, 6}},
    {"Req'd", "Time", add_limit, {9, 5, 5}},    {"", "S", add_state, {1, 1, 1}, true},
    {"Elap", "Time", add_elapsed, {9, 5, 5}},   {0},
};

static size_t width_of(const struct column *column, const struct pbs_view *view,
                       const struct pbs_layout *layout)
{
    return column->widths[layout->wide ? 2 : view->flavour == DIALECT__PBS_PRO];
}

static const char *title_of(const struct column *column, const struct pbs_view *view,
                            const struct pbs_layout *layout, bool above)
{
    if (above)
        return column->add == add_elapsed && layout->with_start ? "Start" : column->above;
    if (column->add == add_time_used && layout->with_progress)
        return "% done";
    return column == usual && view->flavour == DIALECT__PBS_PRO ? "Job id" : column->title;
}

void pbs_add_header(struct buf *out, const struct pbs_view *view, const struct pbs_layout *layout)
{
    const struct column *columns = layout->alternative ? alternative : usual;
    if (layout->alternative)
        buf_printf(out, "\n%s:\n", view->server);
    for (int line = !layout->alternative; line < 3; line++) {
        for (const struct column *column = columns; column->add; column++) {
            size_t width = width_of(column, view, layout);
            if (line == 2)
                buf_add_repeated(out, '-', width);
            else
                buf_printf(out, "%-*s", column[1].add ? (int)width : 0,
                           title_of(column, view, layout, line == 0));
            buf_add_char(out, column[1].add ? ' ' : '\n');
        }
    }
}

/* Makes one word of what has been added from `start` on, of at most `most` characters. Gives their
 * number. */
static size_t tidy(struct buf *out, size_t start, size_t most, bool is_id)
{
    size_t characters = 0;
    size_t last = start;
    for (size_t at = start; at < out->len; at++) {
        if (out->data[at] == ' ')
            out->data[at] = '_';
        if (text_continues_character(out->data[at]))
            continue;
        if (characters >= most && !(is_id && !memchr(out->data + start, '.', at - start))) {
            buf_truncate(out, is_id ? at : last);
            buf_add_text(out, is_id ? "" : "*");
            break;
        }
        characters++;
        last = at;
    }
    return characters;
}

static void add_cell(struct buf *out, const struct column *column, const struct cell *cell)
{
    size_t width = width_of(column, cell->view, cell->layout);
    buf_truncate(cell->out, 0);
    column->add(cell);
    const char *value = cell->out->len ? cell->out->data : "--";
    if (!column->is_text) {
        buf_add_repeated(out, ' ', width - LESSER(strlen(value), width));
        buf_add_text(out, value);
        return;
    }
    size_t start = out->len;
    text_add_printable(out, value);
    size_t shown = tidy(out, start, column[1].add ? width : SIZE_MAX, column->add == add_id);
    if (column[1].add)
        buf_add_repeated(out, ' ', width - LESSER(shown, width));
}

static void add_detail(struct buf *out, const struct pbs_layout *layout, struct buf *detail)
{
    buf_add_text(out, layout->on_one_line ? "   " : "\n   ");
    text_add_printable(out, detail->len ? detail->data : "--");
}

void pbs_add_row(struct buf *out, const struct pbs_view *view, const struct pbs_layout *layout,
                 const struct pbs_row *row)
{
    AUTO_BUF struct buf value = {0};
    struct cell cell = {&value, view, layout, row, row->job};
    for (const struct column *column = layout->alternative ? alternative : usual; column->add;
         column++) {
        add_cell(out, column, &cell);
        if (column[1].add)
            buf_add_char(out, ' ');
    }
    buf_truncate(&value, 0);
    if (layout->with_hosts && pbs_row_is_placed(row))
        pbs_add_hosts(&value, view, row->job->placement);
    if (layout->with_hosts)
        add_detail(out, layout, &value);
    if (layout->with_comment) {
        buf_truncate(&value, 0);
        pbs_add_comment(&value, row);
        add_detail(out, layout, &value);
    }
    buf_add_char(out, '\n');
}
