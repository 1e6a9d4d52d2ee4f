/* top.c - `drover top`: the overview and the queue, kept up to date on a terminal. */
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/duration.h"
#include "base/subcommand.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/own/job_sheet.h"
#include "cli/own/overview.h"
#include "cli/own/screen.h"
#include "cli/report.h"
#include "sheet/forms.h"

enum {
    /* However long the queue, a viewer keeps the controller busy for at most this part of the time.
     */
    REST_FOR_EACH_BUSY_MS = 20,
    SIDEWAYS_COLUMNS = 20,
};

struct settings {
    bool help;
    bool only_own;
    const char *every;
};

static const struct option_spec options[] = {
    {"mine", 'm', NULL, option_set_flag, offsetof(struct settings, only_own), "only your jobs"},
    {"every", 0, "TIME", option_set_text, offsetof(struct settings, every),
     "how often to look; 2s unless given"},
    SUBCOMMAND_HELP(struct settings),
};

static const struct option_table table = {options, COUNT_OF(options)};

static const struct subcommand command = {
    "top",
    "",
    "Shows the cluster and its queue, live. The arrow and page keys scroll, m switches between\n"
    "your jobs and everyone's, and q quits. Without a terminal it prints them once.",
    &table,
};

struct top {
    bool only_own;
    int64_t every_ms;
    int64_t due_ms;
    struct arena arena;
    ClusterInfo *cluster;
    JobList *jobs;
    int64_t first_row;
    int64_t first_column;
    int64_t page_rows;
};

static enum err_code fetch(struct top *top, struct err *err)
{
    JobState states[] = {JOB_STATE__PENDING, JOB_STATE__RUNNING, JOB_STATE__SUSPENDED,
                         JOB_STATE__COMPLETING};
    uint32_t uid = getuid();
    JobFilter filter = JOB_FILTER__INIT;
    filter.states = states;
    filter.n_states = COUNT_OF(states);
    filter.uids = &uid;
    filter.n_uids = top->only_own;
    int64_t began_ms = clock_steady_ms();
    arena_free(&top->arena);
    TRY(call_list_cluster(&top->arena, &top->cluster, err));
    TRY(call_list_jobs(&filter, true, &top->arena, &top->jobs, err));
    overview_sort(top->jobs);
    int64_t now_ms = clock_steady_ms();
    top->due_ms = now_ms + GREATER(top->every_ms, (now_ms - began_ms) * REST_FOR_EACH_BUSY_MS);
    return ERR_NONE;
}

static void add_jobs(struct buf *out, const struct top *top, size_t count)
{
    Job **first = count ? top->jobs->jobs + top->first_row : NULL;
    AUTO_SHEET struct sheet sheet = job_sheet(first, count, clock_wall_ms());
    sheet.if_empty = "No jobs.";
    buf_add_char(out, '\n');
    sheet_add_table(out, &sheet, sheet_wants_colour(stdout));
}

static void draw(struct top *top)
{
    AUTO_BUF struct buf page = {0};
    overview_add(&page, top->cluster, top->jobs, top->only_own);
    int64_t spent = 3; /* a gap, the titles and the last line */
    for (const char *at = page.data; (at = strchr(at, '\n')); at++)
        spent++;
    int64_t all = (int64_t)top->jobs->n_jobs;
    top->page_rows = GREATER(screen_rows() - spent, 1);
    top->first_row = GREATER(LESSER(top->first_row, all - top->page_rows), 0);
    int64_t shown = LESSER(top->page_rows, all - top->first_row);
    add_jobs(&page, top, (size_t)shown);
    AUTO_FREE char *foot =
        xasprintf("q quit  m %s  arrows scroll  rows %lld-%lld of %lld",
                  top->only_own ? "everyone's" : "mine", (long long)top->first_row + (all > 0),
                  (long long)top->first_row + shown, (long long)all);
    top->first_column = screen_draw(buf_text(&page), foot, top->first_column);
}

/* False when it is time to go. */
static bool obey(struct top *top, int key)
{
    switch (key) {
    case 'm':
        top->only_own = !top->only_own;
        top->due_ms = top->first_row = 0;
        break;
    case SCREEN_UP:
    case SCREEN_DOWN:
        top->first_row += key == SCREEN_UP ? -1 : 1;
        break;
    case SCREEN_PAGE_UP:
    case SCREEN_PAGE_DOWN:
        top->first_row += key == SCREEN_PAGE_UP ? -top->page_rows : top->page_rows;
        break;
    case SCREEN_LEFT:
    case SCREEN_RIGHT:
        top->first_column += key == SCREEN_LEFT ? -SIDEWAYS_COLUMNS : SIDEWAYS_COLUMNS;
        break;
    default:
        break;
    }
    return key != 'q' && key != SCREEN_CLOSED;
}

static enum err_code watch(struct top *top, struct err *err)
{
    do {
        if (clock_steady_ms() >= top->due_ms)
            TRY(fetch(top, err));
        draw(top);
    } while (obey(top, screen_key(top->due_ms - clock_steady_ms())));
    return ERR_NONE;
}

static enum err_code run(struct top *top, const struct settings *settings, struct err *err)
{
    int64_t every_s = 2;
    if (settings->every && duration_parse(settings->every, &every_s, err))
        return err_prefix(err, "--every");
    if (every_s == 0)
        return err_set(err, ERR_INVALID, "--every: the least is 1s");
    *top = (struct top){settings->only_own, every_s * 1000};
    TRY(fetch(top, err));
    if (screen_open()) {
        enum err_code code = watch(top, err);
        screen_close();
        return code;
    }
    AUTO_BUF struct buf page = {0};
    overview_add(&page, top->cluster, top->jobs, top->only_own);
    add_jobs(&page, top, top->jobs->n_jobs);
    fputs(page.data, stdout);
    return ERR_NONE;
}

int drover_top_main(int argc, char **argv)
{
    struct settings settings = {0};
    struct top top = {0};
    struct operands operands;
    struct err err;
    int status = 0;
    if (!subcommand_finishes(&command, argc, argv, &settings, &settings.help, &operands, &status))
        status = report_status(run(&top, &settings, &err), &err);
    arena_free(&top.arena);
    return status;
}
