#include "api/failure.h"

#include "base/alloc.h"
#include "sheet/unicode.h"

static const struct {
    enum err_code cause;
    struct failure_kind kind;
} kinds[] = {
    {ERR_INVALID, {400, "invalid"}},
    {ERR_TOO_BIG, {413, "too_big"}},
    {ERR_DENIED, {403, "denied"}},
    {ERR_UNSUPPORTED, {422, "unsupported"}},
    {ERR_UNREACHABLE, {503, "unreachable"}},
    {ERR_OUTCOME_UNKNOWN, {504, "outcome_unknown"}},
    {ERR_TRY_LATER, {503, "try_later"}},
    {ERR_DISK_FULL, {507, "disk_full"}},
    {ERR_DAMAGED, {500, "damaged"}},
    {ERR_SYSTEM, {500, "system"}},
    {ERR_NO_SUCH_JOB, {404, "no_such_job"}},
    {ERR_NO_SUCH_NODE, {404, "no_such_node"}},
    {ERR_NO_SUCH_RESERVATION, {404, "no_such_reservation"}},
    {ERR_NO_SUCH_PARTITION, {422, "no_such_partition"}},
    {ERR_NO_SUCH_FEATURE, {422, "no_such_feature"}},
    {ERR_NO_SUCH_GRES, {422, "no_such_gres"}},
    {ERR_NO_SUCH_LICENCE, {422, "no_such_licence"}},
    {ERR_NO_SUCH_RESOURCE, {422, "no_such_resource"}},
    {ERR_CANNOT_FIT, {422, "cannot_fit"}},
    {ERR_TIME_LIMIT, {422, "time_limit"}},
    {ERR_BAD_ARRAY, {422, "bad_array"}},
    {ERR_BAD_DEPENDENCY, {422, "bad_dependency"}},
    {ERR_BAD_ACCOUNT, {422, "bad_account"}},
    {ERR_BAD_QOS, {422, "bad_qos"}},
    {ERR_OVER_LIMIT, {422, "over_limit"}},
    {ERR_REFUSED_BY_SITE, {422, "refused_by_site"}},
    {ERR_JOB_ENDED, {409, "job_ended"}},
    {ERR_JOB_NOT_PENDING, {409, "job_not_pending"}},
    {ERR_JOB_NOT_RUNNING, {409, "job_not_running"}},
    {ERR_JOB_NOT_SUSPENDED, {409, "job_not_suspended"}},
    {ERR_NOT_REQUEUEABLE, {409, "not_requeueable"}},
    {ERR_NODE_STATE, {409, "node_state"}},
    {ERR_EXISTS, {409, "exists"}},
    {ERR_RESERVATION_OVERLAP, {409, "reservation_overlap"}},
    {ERR_RESERVATION_IN_USE, {409, "reservation_in_use"}},
    {ERR_NODES_BUSY, {409, "nodes_busy"}},
    {ERR_RESERVATION_DENIED, {403, "reservation_denied"}},
    {ERR_PARTITION_CLOSED, {403, "partition_closed"}},
    {ERR_KEY_REUSED, {422, "key_reused"}},
    {ERR_NO_SUCH_FILE, {404, "no_such_file"}},
    {ERR_FILE_CHANGED, {409, "changed"}},
    {ERR_NOT_EMPTY, {409, "not_empty"}},
    {ERR_WRONG_KIND, {409, "wrong_kind"}},
    {ERR_WRONG_OFFSET, {409, "wrong_offset"}},
    {ERR_NOT_TEXT, {415, "not_text"}},
    {ERR_NO_STORE, {503, "no_store"}},
    {ERR_TOO_MANY_JOBS, {429, "too_many_jobs"}},
};

struct failure_kind failure_kind_of(enum err_code code)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].cause == code)
            return kinds[i].kind;
    return (struct failure_kind){422, "refused"};
}

json_t *failure_json(const char *code, const char *format, ...)
{
    AUTO_BUF struct buf message = {0};
    va_list values;
    va_start(values, format);
    buf_vprintf(&message, format, values);
    va_end(values);
    return json_pack("{s{ss so}}", "error", "code", code, "message",
                     unicode_json(buf_text(&message)));
}

char *failure_or_text(json_t *value, unsigned *status)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
    if (text)
        return text;
    *status = failure_kind_of(ERR_SYSTEM).status;
    return xstrdup("{\"error\":{\"code\":\"system\",\"message\":\"the answer is not JSON\"}}");
}
