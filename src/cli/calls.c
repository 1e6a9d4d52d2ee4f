#include "cli/calls.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/sorting.h"
#include "base/strlist.h"
#include "cli/archives.h"
#include "cli/embedding.h"
#include "cli/job_paths.h"
#include "model/footprint.h"
#include "model/job_number.h"
#include "model/wire.h"

JobRef *job_ref_new(uint64_t id, struct arena *arena)
{
    JobRef *job = wire_new(arena, &job_ref__descriptor);
    job->id = id;
    return job;
}

JobFilter *job_filter_new(JobRef *job, struct arena *arena)
{
    JobFilter *filter = wire_new(arena, &job_filter__descriptor);
    ARENA_PUSH(arena, filter->jobs, filter->n_jobs, job);
    return filter;
}

enum err_code call_ping(struct arena *arena, Health **health, struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_PING, NULL, arena, &reply, err));
    *health = reply->health;
    return ERR_NONE;
}

enum err_code call_list_cluster(struct arena *arena, ClusterInfo **cluster, struct err *err)
{
    return client_list_cluster(LIST_CLUSTER__EXTENT__BRIEF, NULL, arena, cluster, err);
}

enum err_code call_list_likely_nodes(char *const *words, size_t count, struct arena *arena,
                                     ClusterInfo **cluster, struct err *err)
{
    for (size_t i = 0; i < count; i++)
        if (!*words[i] || strlen(words[i]) > NAME_MAX || strpbrk(words[i], "*?[]\\:, \t\n"))
            return call_list_cluster(arena, cluster, err);
    AUTO_BUF struct buf names = {0};
    strings_join(&names, words, count, ",");
    return client_list_cluster(LIST_CLUSTER__EXTENT__BRIEF, names.data, arena, cluster, err);
}

static enum err_code send_submission(Submit *submit, struct arena *arena, Reply **reply,
                                     struct err *err)
{
    struct embedding *embedding = embedding_in_force();
    if (!embedding)
        return client_ask(CALL__BODY_SUBMIT, submit, arena, reply, err);
    embedding->was_test = submit->test_only |= embedding->only_forecasts;
    if (client_ask(CALL__BODY_SUBMIT, submit, arena, reply, err)) {
        embedding->refusal = *err;
        return err->code;
    }
    embedding->submitted = wire_copy(embedding->arena, (*reply)->submitted);
    return ERR_NONE;
}

enum err_code call_submit(Submit *submit, struct arena *arena, Submitted **submitted,
                          struct err *err)
{
    submit->footprint = job_paths_of_submission(submit, arena);
    Reply *reply = NULL;
    TRY(send_submission(submit, arena, &reply, err));
    *submitted = reply->submitted;
    for (size_t i = 0; i < reply->submitted->n_variables; i++) {
        const char *entry = reply->submitted->variables[i];
        size_t length = strcspn(entry, "=");
        if (entry[length])
            setenv(arena_strndup(arena, entry, length), entry + length + 1, true);
    }
    return ERR_NONE;
}

enum err_code call_list_jobs(JobFilter *filter, bool brief, struct arena *arena, JobList **jobs,
                             struct err *err)
{
    ListJobs list = LIST_JOBS__INIT;
    list.filter = filter;
    list.brief = brief;
    return call_for_listing(&list, arena, jobs, err);
}

enum err_code call_for_listing(ListJobs *list, struct arena *arena, JobList **jobs, struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_JOBS, list, arena, &reply, err));
    *jobs = reply->job_list;
    sort_unless_sorted((*jobs)->jobs, (*jobs)->n_jobs, sizeof(Job *), job_compare_ids);
    return ERR_NONE;
}

enum err_code call_list_history(ListHistory *list, struct arena *arena, JobList **jobs,
                                struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_HISTORY, list, arena, &reply, err));
    *jobs = reply->job_list;
    return ERR_NONE;
}

enum err_code call_wait_for_jobs(JobRef **jobs, size_t count, const struct client_ticker *ticker,
                                 struct arena *arena, Waited **waited, struct err *err)
{
    fflush(stdout); /* a failure stays on the stream, for main() to report */
    WaitForJobs wait = WAIT_FOR_JOBS__INIT;
    wait.jobs = jobs;
    wait.n_jobs = count;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_WAIT_FOR_JOBS;
    call.wait_for_jobs = &wait;
    Reply *reply = NULL;
    TRY(client_call_ticking(&call, ticker, arena, &reply, err));
    *waited = reply->waited;
    return ERR_NONE;
}

static void add_acted(Acted *all, const Acted *slice, struct arena *arena)
{
    all->job_count += slice->job_count;
    for (size_t i = 0; i < slice->n_failures; i++)
        ARENA_PUSH(arena, all->failures, all->n_failures, slice->failures[i]);
    for (size_t i = 0; i < slice->n_notices; i++)
        ARENA_PUSH(arena, all->notices, all->n_notices, slice->notices[i]);
}

enum err_code call_act_on_jobs(ActOnJobs *act, struct arena *arena, Acted **acted, struct err *err)
{
    JobList *jobs = NULL;
    /* If they cannot be listed, the change itself will fail, and say why. */
    if (act->action == JOB_ACTION__UPDATE && footprint_apply_edits(&(Batch)BATCH__INIT, act) &&
        call_list_jobs(act->filter, false, arena, &jobs, err) == ERR_NONE)
        job_paths_of_update(act, jobs, arena);
    ActOnJobs slice = *act;
    slice.progress = wire_new(arena, &action_progress__descriptor);
    *acted = wire_new(arena, &acted__descriptor);
    while (slice.progress) {
        Reply *reply = NULL;
        if (client_ask(CALL__BODY_ACT_ON_JOBS, &slice, arena, &reply, err))
            return (*acted)->job_count ? err_prefix(err, "after %u jobs", (*acted)->job_count)
                                       : err->code;
        add_acted(*acted, reply->acted, arena);
        slice.progress = reply->acted->progress;
    }
    return ERR_NONE;
}

enum err_code call_cancel_jobs(JobFilter *filter, struct arena *arena, struct err *err)
{
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = JOB_ACTION__CANCEL;
    act.filter = filter;
    Acted *acted = NULL;
    return call_act_on_jobs(&act, arena, &acted, err);
}

enum err_code call_list_accounts_as(ListAccounts *asked, struct arena *arena,
                                    AccountList **accounts, struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_ACCOUNTS, asked, arena, &reply, err));
    *accounts = reply->account_list;
    return ERR_NONE;
}

enum err_code call_list_accounts(struct arena *arena, AccountList **accounts, struct err *err)
{
    ListAccounts list = LIST_ACCOUNTS__INIT;
    return call_list_accounts_as(&list, arena, accounts, err);
}

static void start_tally_over(void *tally)
{
    tally_clear(tally);
}

static void tally_piece(void *tally, const JobList *piece)
{
    for (size_t i = 0; i < piece->n_sums; i++)
        tally_add_row(tally, piece->sums[i]);
    archives_warn(piece);
}

enum err_code call_tally_history(JobFilter *filter, struct tally *tally, struct err *err)
{
    TallyWish wish = TALLY_WISH__INIT;
    wish.since_ms = tally->since_ms;
    wish.until_ms = tally->until_ms;
    wish.now_ms = tally->now_ms;
    wish.by_size = tally->by_size;
    wish.gids = tally->gids;
    wish.n_gids = tally->gid_count;
    SumsWish sums = SUMS_WISH__INIT;
    sums.tally = &wish;
    ListHistory list = LIST_HISTORY__INIT;
    list.sums = &sums;
    list.skips_waiting = !tally->wants_waiting;
    list.filter = filter;
    list.since_ms = tally->since_ms;
    list.until_ms = tally->until_ms;
    list.every_attempt = true;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_LIST_HISTORY;
    call.list_history = &list;
    return client_call_in_pieces(&call,
                                 &(struct client_taker){start_tally_over, tally_piece, tally}, err);
}
