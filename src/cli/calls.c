#include "cli/calls.h"

enum err_code call_ping(struct arena *arena, Health **health, struct err *err)
{
    Empty nothing = EMPTY__INIT;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_PING;
    call.ping = &nothing;
    Reply *reply = NULL;
    TRY(client_call(&call, arena, &reply, err));
    *health = reply->health;
    return ERR_NONE;
}

enum err_code call_list_cluster(struct arena *arena, ClusterInfo **cluster, struct err *err)
{
    Empty nothing = EMPTY__INIT;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_LIST_CLUSTER;
    call.list_cluster = &nothing;
    Reply *reply = NULL;
    TRY(client_call(&call, arena, &reply, err));
    *cluster = reply->cluster;
    return ERR_NONE;
}

static int compare_ids(const void *left, const void *right)
{
    return COMPARE((*(Job *const *)left)->id, (*(Job *const *)right)->id);
}

enum err_code call_list_jobs(JobFilter *filter, bool brief, struct arena *arena, JobList **jobs,
                             struct err *err)
{
    ListJobs list = LIST_JOBS__INIT;
    list.filter = filter;
    list.brief = brief;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_LIST_JOBS;
    call.list_jobs = &list;
    Reply *reply = NULL;
    TRY(client_call(&call, arena, &reply, err));
    *jobs = reply->job_list;
    if ((*jobs)->n_jobs > 1)
        qsort((*jobs)->jobs, (*jobs)->n_jobs, sizeof(Job *), compare_ids);
    return ERR_NONE;
}

enum err_code call_act_on_jobs(ActOnJobs *act, struct arena *arena, Acted **acted, struct err *err)
{
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_ACT_ON_JOBS;
    call.act_on_jobs = act;
    Reply *reply = NULL;
    TRY(client_call(&call, arena, &reply, err));
    *acted = reply->acted;
    return ERR_NONE;
}
