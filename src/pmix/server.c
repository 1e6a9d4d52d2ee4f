#include "pmix/server.h"

#include <pmix.h>
#include <pmix_server.h>
#include <pthread.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/number.h"
#include "base/strlist.h"
#include "model/limits.h"
#include "mpi/pmix_gate.h"

/* The library's callbacks carry no context. */
static struct {
    const PmixSetup *setup;
    uint32_t world_size;
    server_tell_fn *tell;
    pthread_mutex_t lock; /* over the two below */
    pmix_modex_cbfunc_t fence_done;
    void *fence;
} server = {.lock = PTHREAD_MUTEX_INITIALIZER};

static pmix_status_t on_connected(const pmix_proc_t *task, UNUSED void *object,
                                  UNUSED pmix_op_cbfunc_t done, UNUSED void *context)
{
    FromPmix message = FROM_PMIX__INIT;
    message.body_case = FROM_PMIX__BODY_CONNECTED;
    message.connected = task->rank;
    server.tell(&message);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_finalized(UNUSED const pmix_proc_t *task, UNUSED void *object,
                                  UNUSED pmix_op_cbfunc_t done, UNUSED void *context)
{
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_abort(const pmix_proc_t *task, UNUSED void *object, int status,
                              const char text[], UNUSED pmix_proc_t victims[],
                              UNUSED size_t victim_count, pmix_op_cbfunc_t done, void *context)
{
    bool has_text = text && *text && strcmp(text, "N/A") != 0;
    AUTO_FREE char *why = xasprintf("task %u called MPI_Abort%s%.500s", task->rank,
                                    has_text ? ": " : "", has_text ? text : "");
    PmixAbort notice = PMIX_ABORT__INIT;
    notice.status = (uint32_t)status;
    notice.why = why;
    FromPmix message = FROM_PMIX__INIT;
    message.body_case = FROM_PMIX__BODY_ABORT;
    message.abort = &notice;
    server.tell(&message);
    if (done)
        done(PMIX_SUCCESS, context);
    return PMIX_SUCCESS;
}

static bool is_whole_world(const pmix_proc_t tasks[], size_t count)
{
    return count == server.world_size || (count == 1 && tasks[0].rank == PMIX_RANK_WILDCARD);
}

/* Alone of the arguments, `data` is ours to free. */
static pmix_status_t on_fence(const pmix_proc_t tasks[], size_t task_count,
                              UNUSED const pmix_info_t info[], UNUSED size_t info_count, char *data,
                              size_t length, pmix_modex_cbfunc_t done, void *context)
{
    AUTO_FREE char *part = data;
    if (!is_whole_world(tasks, task_count) || length > LIMIT_FRAME_BYTES / 2)
        return PMIX_ERR_NOT_SUPPORTED;
    pthread_mutex_lock(&server.lock);
    server.fence_done = done;
    server.fence = context;
    pthread_mutex_unlock(&server.lock);
    FromPmix message = FROM_PMIX__INIT;
    message.body_case = FROM_PMIX__BODY_FENCE;
    message.fence = (ProtobufCBinaryData){length, (uint8_t *)part};
    server.tell(&message);
    return PMIX_SUCCESS;
}

void server_gathered(const void *bytes, size_t length)
{
    pthread_mutex_lock(&server.lock);
    pmix_modex_cbfunc_t done = server.fence_done;
    void *fence = server.fence;
    server.fence_done = NULL;
    pthread_mutex_unlock(&server.lock);
    if (!done)
        return;
    char *copy = length ? memcpy(xmalloc(length), bytes, length) : NULL;
    done(PMIX_SUCCESS, copy, length, fence, free, copy);
}

static enum err_code check(pmix_status_t status, const char *doing, struct err *err)
{
    if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED)
        return ERR_NONE;
    return err_set(err, ERR_SYSTEM, "PMIx cannot %s: %s", doing, PMIx_Error_string(status));
}

/* It is kept for the life of the process. */
static pmix_data_array_t finish_list(void *list)
{
    pmix_data_array_t array = {0};
    PMIx_Info_list_convert(list, &array);
    PMIx_Info_list_release(list);
    return array;
}

static enum err_code init(const char *folder, struct err *err)
{
    static pmix_server_module_t module = {
        .client_connected = on_connected,
        .client_finalized = on_finalized,
        .abort = on_abort,
        .fence_nb = on_fence,
    };
    const PmixSetup *setup = server.setup;
    pmix_rank_t rank = setup->share;
    uint32_t uid = getuid();
    void *list = PMIx_Info_list_start();
    PMIx_Info_list_add(list, PMIX_SERVER_NSPACE, PMIX_GATE_SERVER_NAME, PMIX_STRING);
    PMIx_Info_list_add(list, PMIX_SERVER_RANK, &rank, PMIX_PROC_RANK);
    PMIx_Info_list_add(list, PMIX_SERVER_TMPDIR, folder, PMIX_STRING);
    PMIx_Info_list_add(list, PMIX_SYSTEM_TMPDIR, folder, PMIX_STRING);
    PMIx_Info_list_add(list, PMIX_HOSTNAME, setup->step->shares[rank]->node, PMIX_STRING);
    PMIx_Info_list_add(list, PMIX_USERID, &uid, PMIX_UINT32);
    pmix_data_array_t info = finish_list(list);

    /* As the tasks were told before there was a server. */
    setenv("PMIX_MCA_gds", "hash", true);
    setenv("PMIX_MCA_psec", "native", true);
    return check(PMIx_server_init(&module, info.array, info.size), "start", err);
}

static void add_maps(void *list, const Step *step)
{
    AUTO_BUF struct buf nodes = {0};
    AUTO_BUF struct buf ranks = {0};
    for (size_t n = 0; n < step->n_shares; n++) {
        buf_printf(&nodes, "%s%s", n ? "," : "", step->shares[n]->node);
        for (size_t i = 0; i < step->shares[n]->n_ranks; i++) {
            if (n || i)
                buf_add_char(&ranks, i ? ',' : ';');
            number_format(&ranks, step->shares[n]->ranks[i], 0);
        }
    }
    AUTO_FREE char *node_map = NULL;
    AUTO_FREE char *rank_map = NULL;
    PMIx_generate_regex(nodes.data, &node_map);
    PMIx_generate_ppn(ranks.data, &rank_map);
    PMIx_Info_list_add(list, PMIX_NODE_MAP, node_map, PMIX_REGEX);
    PMIx_Info_list_add(list, PMIX_PROC_MAP, rank_map, PMIX_REGEX);
}

static enum err_code register_world(const char *folder, struct err *err)
{
    static const char *const sizes[] = {PMIX_JOB_SIZE, PMIX_UNIV_SIZE, PMIX_MAX_PROCS};
    const PmixSetup *setup = server.setup;
    uint32_t application = 0;
    void *list = PMIx_Info_list_start();
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        PMIx_Info_list_add(list, sizes[i], &server.world_size, PMIX_UINT32);
    PMIx_Info_list_add(list, PMIX_JOBID, setup->world, PMIX_STRING);
    PMIx_Info_list_add(list, PMIX_APPNUM, &application, PMIX_UINT32);
    PMIx_Info_list_add(list, PMIX_TMPDIR, folder, PMIX_STRING);
    PMIx_Info_list_add(list, PMIX_NSDIR, folder, PMIX_STRING);
    add_maps(list, setup->step);
    pmix_data_array_t info = finish_list(list);

    pmix_nspace_t world;
    PMIX_LOAD_NSPACE(world, setup->world);
    int local_size = (int)setup->step->shares[setup->share]->n_ranks;
    return check(PMIx_server_register_nspace(world, local_size, info.array, info.size, NULL, NULL),
                 "describe the step", err);
}

/* The library tells its address only in the variables that it would give a task. */
static enum err_code find_port(const pmix_proc_t *task, uint16_t *port, struct err *err)
{
    AUTO_STRLIST struct strlist variables = {0};
    TRY(check(PMIx_server_setup_fork(task, &variables.items), "give its address", err));
    for (; variables.items[variables.count]; variables.count++) {
        const char *address = strstr(variables.items[variables.count], ";tcp4://127.0.0.1:");
        if (address)
            *port = (uint16_t)strtoul(strrchr(address, ':') + 1, NULL, 10);
    }
    return *port ? ERR_NONE : err_set(err, ERR_SYSTEM, "PMIx is not listening on 127.0.0.1");
}

enum err_code server_start(const PmixSetup *setup, const char *folder, server_tell_fn *tell,
                           uint16_t *port, struct err *err)
{
    server.setup = setup;
    server.tell = tell;
    for (size_t n = 0; n < setup->step->n_shares; n++)
        server.world_size += setup->step->shares[n]->n_ranks;
    TRY(init(folder, err));
    TRY(register_world(folder, err));
    const StepShare *share = setup->step->shares[setup->share];
    pmix_proc_t task;
    for (size_t i = 0; i < share->n_ranks; i++) {
        PMIX_LOAD_PROCID(&task, setup->world, share->ranks[i]);
        TRY(check(PMIx_server_register_client(&task, getuid(), getgid(), NULL, NULL, NULL),
                  "register a task", err));
    }
    return find_port(&task, port, err);
}
