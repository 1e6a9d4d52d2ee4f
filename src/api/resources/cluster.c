#include "api/resources/cluster.h"

#include "api/resources/document.h"
#include "api/resources/listing.h"
#include "api/tables.h"
#include "base/alloc.h"
#include "base/hostlist.h"
#include "cli/calls.h"
#include "cli/own/load.h"
#include "net/people.h"
#include "sheet/unicode.h"

/* The keys of `set`, each once, in the order in which they came. */
static void put_keys(json_t *row, const char *key, json_t *set)
{
    json_t *list = put_array(row, key);
    for (void *at = json_object_iter(set); at; at = json_object_iter_next(set, at))
        json_array_append_new(list, unicode_json(json_object_iter_key(at)));
}

static void add_keys(json_t *set, char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put(set, names[i], NULL);
}

static void add_nodes(json_t *row, const ClusterInfo *cluster, const PartitionInfo *partition)
{
    struct load load = {0};
    NodeInfo most = NODE_INFO__INIT;
    json_auto_t *gpu_types = json_object();
    json_auto_t *features = json_object();
    AUTO_FREE char **names = xcalloc(partition->n_nodes + 1, sizeof *names);
    for (size_t i = 0; i < partition->n_nodes; i++) {
        const NodeInfo *node = cluster->nodes[partition->nodes[i]];
        names[i] = node->status->name;
        load_add(&load, node);
        most.cpus = GREATER(most.cpus, node->cpus);
        most.memory_mib = GREATER(most.memory_mib, node->memory_mib);
        most.n_gpu_types = GREATER(most.n_gpu_types, node->n_gpu_types);
        add_keys(gpu_types, node->gpu_types, node->n_gpu_types);
        add_keys(features, node->features, node->n_features);
    }
    AUTO_BUF struct buf list = {0};
    hostlist_format(&list, names, partition->n_nodes);
    put_text(row, "nodes", buf_text(&list));
    put_count(row, "node_count", (int64_t)partition->n_nodes);
    put_count(row, "cpus", (int64_t)load.cpus.total);
    put_count(row, "used_cpus", (int64_t)load.cpus.used);
    put_count(row, "gpus", (int64_t)load.gpus.total);
    put_count(row, "used_gpus", (int64_t)load.gpus.used);
    put_count(row, "most_cpus", most.cpus);
    put_count(row, "most_memory_bytes", (int64_t)most.memory_mib << 20);
    put_count(row, "most_gpus", (int64_t)most.n_gpu_types);
    put_keys(row, "gpu_types", gpu_types);
    put_keys(row, "features", features);
}

json_t *cluster_describe_partition(const ClusterInfo *cluster, const PartitionInfo *partition)
{
    json_t *row = json_object();
    put_text(row, "name", partition->name);
    put_flag(row, "default", partition->is_default);
    put_flag(row, "guest", partition->is_guest);
    put_text_if_any(row, "condo", partition->condo);
    add_nodes(row, cluster, partition);
    put_count_if_any(row, "default_time_s", partition->default_time_s);
    put_count_if_any(row, "max_time_s", partition->max_time_s);
    put_count_if_any(row, "min_time_s", partition->min_time_s);
    put_count_if_any(row, "min_nodes", partition->min_nodes);
    put_count_if_any(row, "max_nodes", partition->max_nodes);
    put_count_if_any(row, "default_memory_per_cpu_bytes",
                     (int64_t)partition->default_memory_per_cpu_mib << 20);
    put_count(row, "priority", partition->priority);
    put_flag(row, "whole_nodes", partition->whole_nodes);
    put_texts(row, "users", partition->allowed_users, partition->n_allowed_users);
    put_texts(row, "groups", partition->allowed_groups, partition->n_allowed_groups);
    return row;
}

static json_t *describe_partition(const void *source, size_t index)
{
    const ClusterInfo *cluster = source;
    return cluster_describe_partition(cluster, cluster->partitions[index]);
}

static enum err_code list_partitions(UNUSED const struct api_request *request,
                                     struct listing *listing, struct err *err)
{
    ClusterInfo *cluster = NULL;
    TRY(call_list_cluster(&listing->arena, &cluster, err));
    listing->rows = (struct listing_rows){cluster, cluster->n_partitions, describe_partition};
    return ERR_NONE;
}

static json_t *describe_licence(const void *source, size_t index)
{
    const ClusterInfo *cluster = source;
    json_t *row = json_object();
    put_text(row, "name", cluster->licences[index]->name);
    put_count(row, "total", cluster->licences[index]->total);
    put_count(row, "used", cluster->licences[index]->used);
    return row;
}

static enum err_code list_licences(UNUSED const struct api_request *request,
                                   struct listing *listing, struct err *err)
{
    ClusterInfo *cluster = NULL;
    TRY(client_list_cluster(LIST_CLUSTER__EXTENT__NO_NODES, NULL, &listing->arena, &cluster, err));
    listing->rows = (struct listing_rows){cluster, cluster->n_licences, describe_licence};
    return ERR_NONE;
}

static void put_guests(json_t *row, const char *key, Guest *const *guests, size_t count)
{
    json_t *list = put_array(row, key);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list,
                              document_marked_name(guests[i]->denied ? "-" : "", guests[i]->name));
}

static json_t *describe_reservation(const void *source, size_t index)
{
    const Reservation *reservation = ((const ClusterInfo *)source)->reservations[index];
    json_t *row = json_object();
    put_text(row, "name", reservation->name);
    put_flag(row, "active", reservation->active);
    put_flag(row, "in_site_file", reservation->declared);
    put_instant(row, "start", reservation->start_ms);
    put_instant(row, "end", reservation->end_ms);
    put_text_if_any(row, "time_zone", reservation->time_zone);
    put_text_if_any(row, "purpose", reservation->purpose);
    put_text_if_any(row, "partition", reservation->partition);
    put_text(row, "nodes", reservation->nodes);
    put_count(row, "node_count", reservation->node_count);
    put_count(row, "cpus", reservation->cpu_count);
    json_t *flags = put_array(row, "flags");
    const ProtobufCEnumDescriptor *known = &reservation_flag__descriptor;
    for (size_t i = 0; i < known->n_values; i++)
        if (reservation->flags & (uint32_t)known->values[i].value)
            json_array_append_new(flags, json_string(known->values[i].name));
    put_guests(row, "users", reservation->users, reservation->n_users);
    put_guests(row, "groups", reservation->groups, reservation->n_groups);
    put_guests(row, "accounts", reservation->accounts, reservation->n_accounts);
    return row;
}

static enum err_code list_reservations(UNUSED const struct api_request *request,
                                       struct listing *listing, struct err *err)
{
    ClusterInfo *cluster = NULL;
    TRY(client_list_cluster(LIST_CLUSTER__EXTENT__NO_NODES, NULL, &listing->arena, &cluster, err));
    listing->rows = (struct listing_rows){cluster, cluster->n_reservations, describe_reservation};
    return ERR_NONE;
}

static json_t *timing_json(const Timing *given)
{
    const Timing *timing = given ? given : &(Timing)TIMING__INIT;
    return json_pack("{sI sI sI sI}", "count", (json_int_t)timing->count, "total_us",
                     (json_int_t)timing->total_us, "last_us", (json_int_t)timing->last_us,
                     "most_us", (json_int_t)timing->most_us);
}

static void add_calls(json_t *answer, const Statistics *statistics)
{
    json_t *kinds = json_object();
    for (size_t i = 0; i < statistics->n_calls_by_kind; i++) {
        const CallCount *calls = statistics->calls_by_kind[i];
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(&call__descriptor, calls->id);
        put(kinds, field ? field->name : "unknown", timing_json(calls->timing));
    }
    put(answer, "calls_by_kind", kinds);
    json_t *users = json_object();
    for (size_t i = 0; i < statistics->n_calls_by_user; i++) {
        const CallCount *calls = statistics->calls_by_user[i];
        AUTO_BUF struct buf name = {0};
        unicode_add_valid(&name, people_user_name(calls->id));
        put(users, buf_text(&name), timing_json(calls->timing));
    }
    put(answer, "calls_by_user", users);
}

/* With a detail, it resets them. */
static enum err_code get_statistics(struct api_request *request, struct err *err)
{
    ReadStatistics read = READ_STATISTICS__INIT;
    read.reset = api_detail(request) != NULL;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_READ_STATISTICS, &read, request->arena, &reply, err));
    const Statistics *counted = reply->statistics;
    const struct {
        const char *key;
        uint64_t count;
    } counts[] = {
        {"jobs_submitted", counted->jobs_submitted},
        {"jobs_started", counted->jobs_started},
        {"jobs_completed", counted->jobs_completed},
        {"jobs_cancelled", counted->jobs_cancelled},
        {"jobs_failed", counted->jobs_failed},
        {"jobs_pending", counted->jobs_pending},
        {"jobs_running", counted->jobs_running},
        {"passes", counted->passes},
        {"queue_length", counted->queue_length},
        {"backfilled", counted->backfilled},
        {"changes_committed", counted->changes_committed},
    };
    json_t *answer = json_object();
    put_instant(answer, "since", counted->since_ms);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        put_count(answer, counts[i].key, (int64_t)counts[i].count);
    put(answer, "cycles", timing_json(counted->cycles));
    put(answer, "commits", timing_json(counted->commits));
    add_calls(answer, counted);
    return api_answer(request, STATUS_OK, answer);
}

const struct api_handler api_cluster_handlers[] = {
    {"list_partitions", LISTING(list_partitions)},     {"list_licences", LISTING(list_licences)},
    {"list_reservations", LISTING(list_reservations)}, {"get_statistics", get_statistics},
    {"reset_statistics", get_statistics, "reset"},     {0},
};
