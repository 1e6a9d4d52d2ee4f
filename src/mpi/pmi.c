#include "mpi/pmi.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "base/arena.h"
#include "mpi/keys.h"
#include "mpi/pmi_wire.h"

enum {
    MOST_BYTES_A_FENCE = 16 << 20
};

struct client {
    struct source source; /* first, so that a source is its client */
    size_t local;
    int version;
    struct buf input;
    struct keys own; /* while it is a world of its own */

    /* A request that is not yet answered. */
    struct buf held;
    bool at_fence;
    bool awaits_node_key;
};

struct pmi {
    bool joined;
    bool warned;
    struct client *clients;
    size_t at_fence;
    struct keys world_keys;
    struct keys node_keys;
    struct buf fresh; /* names and values put since the last fence, each ended by a NUL */
    struct buf mapping;
};

struct request {
    struct mpi *mpi;
    struct client *client;
    const struct buf *fields;
    struct arena *arena;
};

static const char *field(const struct request *request, const char *name)
{
    return pmi_field(request->fields, name);
}

static void send_fields(const struct request *request, const char *const *fields)
{
    AUTO_BUF struct buf message = {0};
    struct client *client = request->client;
    pmi_add_message(&message, client->version, fields);

    /* A task reads each answer before it asks again, so a full socket means a broken one. */
    if (send(client->source.fd, message.data, message.len, MSG_NOSIGNAL | MSG_DONTWAIT) !=
        (ssize_t)message.len)
        source_close(request->mpi, &client->source);
}

#define SEND(request, ...) send_fields(request, (const char *const[]){__VA_ARGS__, NULL})

/* Version 2 names an answer after its request, and gives a thread its own tag back. */
static void respond_with(const struct request *request, const char *const *fields)
{
    const char *all[24] = {"cmd",
                           arena_printf(request->arena, "%s-response", field(request, "cmd"))};
    size_t count = 2;
    if (*field(request, "thrid")) {
        all[count++] = "thrid";
        all[count++] = field(request, "thrid");
    }
    for (; *fields; fields++)
        all[count++] = *fields;
    send_fields(request, all);
}

#define RESPOND(request, ...) respond_with(request, (const char *const[]){__VA_ARGS__, NULL})

static const char *world_size(const struct request *request)
{
    return request->mpi->pmi->joined ? arena_printf(request->arena, "%zu", request->mpi->world_size)
                                     : "1";
}

static const char *world_name(const struct request *request)
{
    const struct mpi *mpi = request->mpi;
    if (mpi->pmi->joined)
        return mpi->world;
    return arena_printf(request->arena, "%s.%u", mpi->world,
                        mpi->share->ranks[request->client->local]);
}

static struct keys *keys_of(const struct request *request, struct keys *shared)
{
    return request->mpi->pmi->joined ? shared : &request->client->own;
}

static const char *job_attribute(const struct request *request, const char *name)
{
    struct mpi *mpi = request->mpi;
    struct buf *mapping = &mpi->pmi->mapping;
    if (strcmp(name, "universeSize") == 0)
        return world_size(request);
    if (strcmp(name, "PMI_process_mapping") != 0)
        return NULL;
    if (!mpi->pmi->joined)
        return "(vector,(0,1,1))";
    if (mapping->len == 0 && !pmi_format_mapping(mapping, mpi->setup.step, mpi->world_size))
        mapping->data[0] = '\0';
    return *mapping->data ? mapping->data : NULL;
}

static void init(const struct request *request)
{
    struct mpi *mpi = request->mpi;
    bool second = strcmp(field(request, "pmi_version"), "2") == 0;
    SEND(request, "cmd", "response_to_init", "rc", "0", "pmi_version", second ? "2" : "1",
         "pmi_subversion", second ? "0" : "1");
    request->client->version = second ? 2 : 1;
    if (mpi->pmi->joined || mpi->world_size == 1 || mpi->pmi->warned)
        return;
    mpi->pmi->warned = true;
    mpi->setup.host.warn(mpi->setup.host.context,
                         "this MPI program needs PMI, which the --mpi option turned off, so each "
                         "task runs alone as rank 0 of 1; leave the option out to join them");
}

static void full_init(const struct request *request)
{
    const struct mpi *mpi = request->mpi;
    uint32_t rank = mpi->pmi->joined ? mpi->share->ranks[request->client->local] : 0;
    RESPOND(request, "pmi-version", "2", "pmi-subversion", "0", "rank",
            arena_printf(request->arena, "%u", rank), "size", world_size(request), "appnum", "0",
            "debugged", "FALSE", "pmiverbose", "FALSE", "rc", "0");
}

static void get_maxes(const struct request *request)
{
    struct arena *arena = request->arena;
    SEND(request, "cmd", "maxes", "rc", "0", "kvsname_max",
         arena_printf(arena, "%d", PMI_LONGEST_NAME), "keylen_max",
         arena_printf(arena, "%d", PMI_LONGEST_KEY), "vallen_max",
         arena_printf(arena, "%d", PMI_LONGEST_VALUE));
}

static void get_application(const struct request *request)
{
    SEND(request, "cmd", "appnum", "rc", "0", "appnum", "0");
}

static void get_universe_size(const struct request *request)
{
    SEND(request, "cmd", "universe_size", "rc", "0", "size", world_size(request));
}

static void get_world(const struct request *request)
{
    if (request->client->version == 2)
        RESPOND(request, "jobid", world_name(request), "rc", "0");
    else
        SEND(request, "cmd", "my_kvsname", "rc", "0", "kvsname", world_name(request));
}

static void put(const struct request *request)
{
    struct pmi *pmi = request->mpi->pmi;
    const char *key = field(request, "key");
    const char *value = field(request, "value");
    bool fits = pmi->fresh.len < MOST_BYTES_A_FENCE;
    if (fits)
        keys_put(keys_of(request, &pmi->world_keys), key, value);
    if (fits && pmi->joined) {
        buf_add_with_nul(&pmi->fresh, key);
        buf_add_with_nul(&pmi->fresh, value);
    }
    if (request->client->version == 2)
        RESPOND(request, "rc", fits ? "0" : "-1");
    else
        SEND(request, "cmd", "put_result", "rc", fits ? "0" : "-1");
}

static void give_value(const struct request *request, const char *value)
{
    if (request->client->version == 2 && value)
        RESPOND(request, "found", "TRUE", "value", value, "rc", "0");
    else if (request->client->version == 2)
        RESPOND(request, "found", "FALSE", "rc", "0");
    else if (value)
        SEND(request, "cmd", "get_result", "rc", "0", "value", value);
    else
        SEND(request, "cmd", "get_result", "rc", "-1", "msg", "key_not_found");
}

static void get(const struct request *request)
{
    const char *key = field(request, "key");
    const char *value = keys_get(keys_of(request, &request->mpi->pmi->world_keys), key);
    give_value(request, value ? value : job_attribute(request, key));
}

static void get_job_attribute(const struct request *request)
{
    give_value(request, job_attribute(request, field(request, "key")));
}

static void hold(const struct request *request)
{
    buf_truncate(&request->client->held, 0);
    buf_add(&request->client->held, request->fields->data, request->fields->len);
}

static void get_node_attribute(const struct request *request)
{
    const char *value =
        keys_get(keys_of(request, &request->mpi->pmi->node_keys), field(request, "key"));
    request->client->awaits_node_key = !value && strcasecmp(field(request, "wait"), "TRUE") == 0;
    if (!request->client->awaits_node_key)
        give_value(request, value);
    else if (request->fields != &request->client->held)
        hold(request);
}

static void put_node_attribute(const struct request *request)
{
    struct mpi *mpi = request->mpi;
    keys_put(keys_of(request, &mpi->pmi->node_keys), field(request, "key"),
             field(request, "value"));
    RESPOND(request, "rc", "0");
    for (size_t i = 0; i < mpi->share->n_ranks; i++) {
        struct client *other = &mpi->pmi->clients[i];
        if (other->awaits_node_key)
            get_node_attribute(&(struct request){mpi, other, &other->held, request->arena});
    }
}

static void leave_fence(const struct request *request)
{
    if (request->client->version == 2)
        RESPOND(request, "rc", "0");
    else
        SEND(request, "cmd", "barrier_out", "rc", "0");
}

static void check_for_deserters(struct mpi *mpi)
{
    for (size_t i = 0; mpi->pmi->at_fence > 0 && i < mpi->share->n_ranks; i++)
        if (mpi->ended[i] && !mpi->pmi->clients[i].at_fence)
            mpi_abort_for_deserter(mpi, i);
}

static void enter_fence(const struct request *request)
{
    struct mpi *mpi = request->mpi;
    struct pmi *pmi = mpi->pmi;
    if (!pmi->joined) {
        leave_fence(request);
        return;
    }
    if (request->client->at_fence)
        return;
    hold(request);
    request->client->at_fence = true;
    if (++pmi->at_fence < mpi->share->n_ranks) {
        check_for_deserters(mpi);
        return;
    }
    mpi_gather(mpi, PMI_GATHERS, buf_text(&pmi->fresh), pmi->fresh.len);
    buf_free(&pmi->fresh);
}

void pmi_gathered(struct mpi *mpi, const char *bytes, size_t length)
{
    AUTO_ARENA struct arena arena = {0};
    for (size_t at = 0; at < length;) {
        const char *key = bytes + at;
        at += strnlen(key, length - at) + 1;
        const char *value = bytes + at;
        if (at >= length || (at += strnlen(value, length - at) + 1) > length)
            break;
        keys_put(&mpi->pmi->world_keys, key, value);
    }
    mpi->pmi->at_fence = 0;
    for (size_t i = 0; i < mpi->share->n_ranks; i++) {
        struct client *client = &mpi->pmi->clients[i];
        client->at_fence = false;
        leave_fence(&(struct request){mpi, client, &client->held, &arena});
    }
}

static void finalize(const struct request *request)
{
    if (request->client->version == 2)
        RESPOND(request, "rc", "0");
    else
        SEND(request, "cmd", "finalize_ack", "rc", "0");

    /* The task may be a script that goes on to run another program. */
    request->client->version = 1;
}

static void abort_step(const struct request *request)
{
    struct mpi *mpi = request->mpi;
    const char *message = field(request, "msg");
    if (mpi->pmi->joined)
        mpi_abort(mpi, mpi_abort_status(strtol(field(request, "exitcode"), NULL, 10)),
                  "task %u called MPI_Abort%s%s", mpi->share->ranks[request->client->local],
                  *message ? ": " : "", message);
    else /* It waits for an answer that never comes, or for the socket to close. */
        source_close(mpi, &request->client->source);
}

static const struct command {
    const char *names[2]; /* in each version */
    void (*serve)(const struct request *request);
} commands[] = {
    {{"init"}, init},
    {{NULL, "fullinit"}, full_init},
    {{"get_maxes"}, get_maxes},
    {{"get_appnum"}, get_application},
    {{"get_universe_size"}, get_universe_size},
    {{"get_my_kvsname", "job-getid"}, get_world},
    {{"put", "kvs-put"}, put},
    {{"get", "kvs-get"}, get},
    {{"barrier_in", "kvs-fence"}, enter_fence},
    {{NULL, "info-getjobattr"}, get_job_attribute},
    {{NULL, "info-getnodeattr"}, get_node_attribute},
    {{NULL, "info-putnodeattr"}, put_node_attribute},
    {{"finalize", "finalize"}, finalize},
    {{"abort", "abort"}, abort_step},
};

static void serve(struct mpi *mpi, struct client *client, const struct buf *fields)
{
    AUTO_ARENA struct arena arena = {0};
    const char *name = pmi_field(fields, *pmi_field(fields, "mcmd") ? "mcmd" : "cmd");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *known = commands[i].names[client->version - 1];
        if (known && strcmp(known, name) == 0) {
            commands[i].serve(&(struct request){mpi, client, fields, &arena});
            return;
        }
    }
    mpi_abort(mpi, 1,
              "task %u asked for the PMI operation '%.40s', which srun does not offer; spawning "
              "and publishing names need the MPI library's own mpiexec",
              mpi->share->ranks[client->local], name);
}

static void read_client(struct mpi *mpi, struct source *source)
{
    struct client *client = (struct client *)source;
    char piece[4096];
    ssize_t got = recv(source->fd, piece, sizeof piece, MSG_DONTWAIT);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        source_close(mpi, source);
    buf_add(&client->input, piece, (size_t)GREATER(got, 0));

    AUTO_BUF struct buf fields = {0};
    enum pmi_status status = PMI_PARTIAL;
    while ((status = pmi_take_message(&client->input, client->version, &fields)) == PMI_READY)
        serve(mpi, client, &fields);
    if (status == PMI_MALFORMED) {
        source_close(mpi, source);
        mpi_abort(mpi, 1, "task %u wrote something that is not PMI to $PMI_FD",
                  mpi->share->ranks[client->local]);
    }
}

struct pmi *pmi_new(const struct mpi *mpi, bool joined)
{
    struct pmi *pmi = xmalloc(sizeof *pmi);
    *pmi = (struct pmi){joined, .clients = xcalloc(mpi->share->n_ranks, sizeof *pmi->clients)};
    for (size_t i = 0; i < mpi->share->n_ranks; i++)
        pmi->clients[i] = (struct client){{-1, read_client}, i, .version = 1};
    return pmi;
}

void pmi_free(struct mpi *mpi)
{
    struct pmi *pmi = mpi->pmi;
    for (size_t i = 0; i < mpi->share->n_ranks; i++) {
        source_close(mpi, &pmi->clients[i].source);
        buf_free(&pmi->clients[i].input);
        buf_free(&pmi->clients[i].held);
        keys_free(&pmi->clients[i].own);
    }
    keys_free(&pmi->world_keys);
    keys_free(&pmi->node_keys);
    buf_free(&pmi->fresh);
    buf_free(&pmi->mapping);
    free(pmi->clients);
    free(pmi);
}

enum err_code pmi_prepare_task(struct mpi *mpi, size_t local, struct strlist *variables,
                               int *inherited, struct err *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return err_sys(err, "cannot make a socket for PMI");
    source_open(mpi, &mpi->pmi->clients[local].source, ends[0]);
    *inherited = ends[1];
    strlist_adopt(variables, xasprintf("PMI_FD=%d", ends[1]));
    if (mpi->pmi->joined) {
        strlist_adopt(variables, xasprintf("PMI_RANK=%u", mpi->share->ranks[local]));
        strlist_adopt(variables, xasprintf("PMI_SIZE=%zu", mpi->world_size));
        strlist_adopt(variables, xasprintf("PMI_JOBID=%s", mpi->world));
    }
    return ERR_NONE;
}

void pmi_task_ended(struct mpi *mpi, size_t local)
{
    /* Its last words may be an abort, which says more than that it left. */
    struct source *source = &mpi->pmi->clients[local].source;
    if (source->fd >= 0)
        read_client(mpi, source);
    check_for_deserters(mpi);
}
