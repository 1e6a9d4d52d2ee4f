/* main.c - `drover why JOB`. */
#include <string.h>

#include "base/options.h"
#include "base/say.h"
#include "dialect/slurm/job_id.h"
#include "model/wire.h"
#include "net/client.h"
#include "sheet/unicode.h"
#include "why/story.h"

enum {
    MOST_TRIES = 3
};

struct settings {
    bool json;
    bool help;
};

static const struct option_spec option_specs[] = {
    {"json", 0, NULL, option_set_flag, offsetof(struct settings, json), "print it all as JSON"},
    {"help", 'h', NULL, option_set_flag, offsetof(struct settings, help), "show this help"},
};

static const struct option_table options = {option_specs, COUNT_OF(option_specs)};

static void print_help(void)
{
    puts("Usage: drover why [--json] JOB\n"
         "Tells why a job waits, when it will start and what would start it sooner; or how it\n"
         "ended, and how much it used. A JOB is an id such as 12, or a task such as 12_3.\n");
    options_print_help(&options, stdout);
}

static enum err_code read_job(char **words, int count, struct arena *arena, JobRef **ref,
                              struct err *err)
{
    if (count != 1)
        return err_set(err, ERR_INVALID, "name one job; see 'drover why --help'");
    struct slurm_job_id id;
    TRY(slurm_parse_job_id(slurm_respell_job_id(words[0], arena), arena, &id, err));
    if (id.step)
        return err_set(err, ERR_UNSUPPORTED, "'%.80s' is a step; name its job", id.text);
    *ref = id.ref;
    return ERR_NONE;
}

static enum err_code fetch(JobRef *ref, struct arena *arena, Explanation **explanation,
                           JobList **history, struct err *err)
{
    Reply *reply = NULL;
    Call explain = CALL__INIT;
    explain.body_case = CALL__BODY_EXPLAIN_JOB;
    explain.explain_job = wire_new(arena, &explain_job__descriptor);
    explain.explain_job->job = ref;
    TRY(client_call(&explain, arena, &reply, err));
    *explanation = reply->explanation;

    Call recall = CALL__INIT;
    recall.body_case = CALL__BODY_LIST_HISTORY;
    ListHistory *query = recall.list_history = wire_new(arena, &list_history__descriptor);
    query->every_attempt = query->with_steps = true;
    query->filter = wire_new(arena, &job_filter__descriptor);
    ARENA_PUSH(arena, query->filter->jobs, query->filter->n_jobs, ref);
    TRY(client_call(&recall, arena, &reply, err));
    *history = reply->job_list;
    return ERR_NONE;
}

/* A job may be requeued between the two calls. */
static bool is_out_of_date(const Explanation *explanation, const JobList *history)
{
    for (size_t i = 0; !explanation->job && i < history->n_jobs; i++)
        if (history->jobs[i]->state == JOB_STATE__PENDING)
            return true;
    return false;
}

static enum err_code run(int argc, char **argv, struct err *err)
{
    struct settings settings = {0};
    int first = 0;
    TRY(options_parse(&options, argc, argv, &settings, &first, err));
    if (settings.help) {
        print_help();
        return ERR_NONE;
    }
    AUTO_ARENA struct arena arena = {0};
    JobRef *ref = NULL;
    TRY(read_job(argv + first, argc - first, &arena, &ref, err));
    Explanation *explanation = NULL;
    JobList *history = NULL;
    int tries = 0;
    do
        TRY(fetch(ref, &arena, &explanation, &history, err));
    while (is_out_of_date(explanation, history) && ++tries < MOST_TRIES);
    if (!explanation->job && history->n_jobs == 0)
        return err_set(err, ERR_NO_SUCH_JOB, "there is no job %.80s, and none in the history",
                       argv[first]);

    json_auto_t *story = story_new(ref, explanation, history);
    AUTO_BUF struct buf text = {0};
    if (settings.json) {
        unicode_lay_out_json(&text, story, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
        buf_add_char(&text, '\n');
    } else {
        story_format(&text, story);
    }
    if (fputs(buf_text(&text), stdout) < 0 || fflush(stdout))
        return err_sys(err, "cannot write");
    return ERR_NONE;
}

/* `drover` starts it with the subcommand's name as its first argument. */
int main(int argc, char **argv)
{
    int skipped = argc > 1 && strcmp(argv[1], "why") == 0;
    struct err err;
    if (!run(argc - skipped, argv + skipped, &err))
        return EXIT_SUCCESS;
    say_failure(&err);
    return EXIT_FAILURE;
}
