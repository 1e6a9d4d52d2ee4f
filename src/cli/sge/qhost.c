/* qhost.c - the nodes. Their load and used memory are what jobs hold, not measurements. */
#include <inttypes.h>
#include <string.h>

#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/sge/offers.h"
#include "cli/sge/qstat.h"
#include "cli/xml.h"
#include "dialect/sge/record.h"
#include "dialect/sge/resources.h"
#include "model/job_number.h"

struct qhost {
    struct sge_common common;
    struct sge_list hosts;
    struct sge_list wishes;
    struct sge_list shown_resources;
    struct sge_choice choice;

    bool with_jobs;
    bool with_queues;
    bool without_cores;
    bool as_xml;

    ClusterInfo *cluster;
    struct sge_list *queues; /* of each node */
    bool *offers;            /* likewise: what -l names */
    struct sge_seats seats;
    struct buf out;
    struct xml xml;
};

#define AT(member) offsetof(struct qhost, member)

static const struct option_spec rows[] = {
    {"F", 0, "[NAMES]", sge_option_add, AT(shown_resources),
     "add each host's resources, or just these"},
    {"h", 0, "HOSTS", sge_option_add, AT(hosts), "only these hosts"},
    SGE_HELP_OPTION,
    {"j", 0, NULL, option_set_flag, AT(with_jobs), "add each host's jobs"},
    {"l", 0, "NAME=VALUE,...", sge_option_add, AT(wishes), "only hosts that offer these now"},
    {"ncb", 0, NULL, option_set_flag, AT(without_cores), "leave out sockets, cores and threads"},
    {"q", 0, NULL, option_set_flag, AT(with_queues), "add each host's queues"},
    {"u", 0, "USERS", sge_option_add, AT(choice.users), "add these users' jobs"},
    {"xml", 0, NULL, option_set_flag, AT(as_xml), "print XML"},
};

/* Each gives NULL where the value is not known. */
#define CELL(name) static const char *name(UNUSED const NodeInfo *node, UNUSED struct arena *arena)

CELL(show_architecture)
{
    return SGE_ARCHITECTURE;
}

CELL(show_cpus)
{
    return arena_printf(arena, "%u", node->cpus);
}

CELL(show_sockets)
{
    return arena_printf(arena, "%u", node->sockets);
}

CELL(show_cores)
{
    return arena_printf(arena, "%u", node->sockets * node->cores_per_socket);
}

CELL(show_load)
{
    return node->responding ? arena_printf(arena, "%u.00", node->used_cpus) : NULL;
}

CELL(show_memory)
{
    return sge_memory_text(node->memory_mib, arena);
}

CELL(show_used_memory)
{
    return node->responding ? sge_memory_text(node->used_memory_mib, arena) : NULL;
}

static const struct {
    const char *title;
    const char *element;
    int width;
    const char *(*show)(const NodeInfo *node, struct arena *arena); /* NULL for a dash */
    bool is_of_cores;
} columns[] = {
    {"ARCH", "arch_string", -12, show_architecture},
    {"NCPU", "num_proc", 4, show_cpus},
    {"NSOC", "m_socket", 4, show_sockets, true},
    {"NCOR", "m_core", 4, show_cores, true},
    {"NTHR", "m_thread", 4, show_cpus, true},
    {"LOAD", "load_avg", 5, show_load},
    {"MEMTOT", "mem_total", 7, show_memory},
    {"MEMUSE", "mem_used", 7, show_used_memory},
    {"SWAPTO", "swap_total", 7},
    {"SWAPUS", "swap_used", 7},
};

static void open_named(struct xml *xml, const char *element, const char *name)
{
    AUTO_BUF struct buf attribute = {0};
    buf_add_text(&attribute, " name='");
    xml_escape(&attribute, name);
    buf_add_char(&attribute, '\'');
    xml_open(xml, element, attribute.data);
}

/* NULL `values` gives the titles, and a NULL among them a dash. */
static void add_cells(struct qhost *qhost, const char *name, const char *const *values)
{
    if (qhost->as_xml)
        open_named(&qhost->xml, "host", name);
    else
        buf_printf(&qhost->out, "%-23s", name);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const char *value = !values ? columns[i].title : values[i] ? values[i] : "-";
        if (columns[i].is_of_cores && qhost->without_cores)
            continue;
        if (qhost->as_xml)
            xml_named(&qhost->xml, "hostvalue", columns[i].element, value);
        else
            buf_printf(&qhost->out, " %*s", columns[i].width, value);
    }
    buf_add_text(&qhost->out, qhost->as_xml ? "" : "\n");
}

static void add_queue(struct qhost *qhost, const char *name, const NodeInfo *node,
                      struct arena *arena)
{
    if (!qhost->as_xml) {
        sge_add_line(&qhost->out, "   %-20s BIP   %-13s %s", name,
                     arena_printf(arena, "0/%u/%u", node->used_cpus, node->cpus),
                     sge_node_states(node));
        return;
    }
    const char *const values[][2] = {
        {"qtype_string", "BIP"},
        {"slots_used", arena_printf(arena, "%u", node->used_cpus)},
        {"slots", arena_printf(arena, "%u", node->cpus)},
        {"slots_resv", "0"},
        {"state_string", sge_node_states(node)},
    };
    open_named(&qhost->xml, "queue", name);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        xml_named(&qhost->xml, "queuevalue", values[i][0], values[i][1]);
    xml_close(&qhost->xml);
}

static void add_job(struct qhost *qhost, struct sge_seat seat, struct arena *arena)
{
    const Job *job = seat.job;
    const char *number = arena_printf(arena, "%" PRIu64, job_number(job));
    const char *role = seat.position ? "SLAVE" : "MASTER";
    const char *task = job->array ? job->array->tasks : "";
    const char *queue = sge_queue_instance(job, seat.position, arena);
    struct sge_state state = sge_state(job);
    if (!qhost->as_xml) {
        sge_add_line(&qhost->out, "%10s %.5f %-10s %-12s %-5s %s %-10s %-6s %s", number,
                     sge_priority(job), job->request->name, job->owner->user_name, state.text,
                     sge_date(job->start_ms, SGE_LISTED_DATE).text, queue, role, task);
        return;
    }
    const char *const values[][2] = {
        {"priority", arena_printf(arena, "%f", sge_priority(job))},
        {"qinstance_name", queue},
        {"job_name", job->request->name},
        {"job_owner", job->owner->user_name},
        {"job_state", state.text},
        {"start_time", arena_printf(arena, "%" PRId64, job->start_ms / 1000)},
        {"pe_master", role},
        {"taskid", task},
    };
    open_named(&qhost->xml, "job", number);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (*values[i][1])
            xml_named(&qhost->xml, "jobvalue", values[i][0], values[i][1]);
    xml_close(&qhost->xml);
}

static void add_host(struct qhost *qhost, size_t position)
{
    AUTO_ARENA struct arena arena = {0};
    const NodeInfo *node = qhost->cluster->nodes[position];
    const char *values[COUNT_OF(columns)];
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        values[i] = columns[i].show ? columns[i].show(node, &arena) : NULL;
    add_cells(qhost, node->status->name, values);
    if (qhost->shown_resources.count > 0)
        sge_add_node_resources(&qhost->out, qhost->as_xml ? &qhost->xml : NULL, "resourcevalue",
                               node, &qhost->shown_resources);
    for (size_t i = 0; qhost->with_queues && i < qhost->queues[position].count; i++)
        add_queue(qhost, qhost->queues[position].items[i], node, &arena);
    struct sge_seats seats = sge_seats_on(qhost->seats, node->status->name);
    for (size_t i = 0; i < seats.count; i++)
        add_job(qhost, seats.items[i], &arena);
    if (qhost->as_xml)
        xml_close(&qhost->xml);
}

static enum err_code find_offers(struct qhost *qhost, struct arena *arena, struct err *err)
{
    const ClusterInfo *cluster = qhost->cluster;
    qhost->offers = arena_alloc(arena, cluster->n_nodes + 1);
    for (size_t q = 0; qhost->wishes.count && q < cluster->n_partitions; q++) {
        const PartitionInfo *queue = cluster->partitions[q];
        struct sge_instances instances = {0};
        for (size_t n = 0; n < queue->n_nodes; n++)
            ARENA_PUSH(arena, instances.items, instances.count,
                       ((struct sge_instance){queue, cluster->nodes[queue->nodes[n]]}));
        TRY(sge_keep_offering(&instances, cluster, &qhost->wishes, arena, err));
        for (size_t n = 0, i = 0; i < instances.count; n++) {
            if (cluster->nodes[queue->nodes[n]] == instances.items[i].node) {
                qhost->offers[queue->nodes[n]] = true;
                i++;
            }
        }
    }
    return ERR_NONE;
}

static enum err_code gather(struct qhost *qhost, struct arena *arena, struct err *err)
{
    /* Whether a resource is known is told from all the nodes. */
    size_t named = qhost->wishes.count ? 0 : qhost->hosts.count;
    TRY(call_list_likely_nodes(qhost->hosts.items, named, arena, &qhost->cluster, err));
    const ClusterInfo *cluster = qhost->cluster;
    for (size_t i = 0; i < qhost->hosts.count; i++) {
        struct sge_list one = {qhost->hosts.items + i, 1};
        size_t n = 0;
        while (n < cluster->n_nodes && !sge_list_matches(&one, cluster->nodes[n]->status->name))
            n++;
        if (n == cluster->n_nodes)
            return err_set(err, ERR_NO_SUCH_NODE, "can't resolve hostname \"%.200s\"", *one.items);
    }
    TRY(find_offers(qhost, arena, err));
    qhost->queues = arena_alloc(arena, (cluster->n_nodes + 1) * sizeof *qhost->queues);
    for (size_t q = 0; q < cluster->n_partitions; q++) {
        for (size_t n = 0; n < cluster->partitions[q]->n_nodes; n++) {
            struct sge_list *own = &qhost->queues[cluster->partitions[q]->nodes[n]];
            ARENA_PUSH(arena, own->items, own->count, cluster->partitions[q]->name);
        }
    }
    if (qhost->with_jobs && qhost->choice.users.count == 0)
        ARENA_PUSH(arena, qhost->choice.users.items, qhost->choice.users.count, "*");
    if (qhost->choice.users.count == 0)
        return ERR_NONE;
    JobList *list = NULL;
    qhost->choice.only_active = true;
    TRY(sge_list_jobs(&qhost->choice, arena, &list, err));
    qhost->seats = sge_list_seats(list->jobs, list->n_jobs, arena);
    return ERR_NONE;
}

static void add_head(struct qhost *qhost)
{
    if (qhost->as_xml) {
        buf_add_text(&qhost->out, QSTAT_XML_HEAD);
        xml_open(&qhost->xml, "qhost", "");
    } else {
        add_cells(qhost, "HOSTNAME", NULL);
        sge_add_rule(&qhost->out, '-', qhost->out.len - 1);
    }
    add_cells(qhost, "global", (const char * [COUNT_OF(columns)]){0});
    if (qhost->as_xml)
        xml_close(&qhost->xml);
}

int qhost_main(UNUSED int argc, char **argv)
{
    AUTO_ARENA struct arena arena = {0};
    struct qhost qhost = {{{&arena}}, .xml = {&qhost.out}};
    int status = EXIT_SUCCESS;
    if (sge_line_finishes(&qhost.common, &(struct option_table){rows, COUNT_OF(rows)}, NULL, argv,
                          &status))
        return status;
    struct err err;
    if (gather(&qhost, &arena, &err))
        return report_failure(&err);
    add_head(&qhost);
    for (size_t i = 0; i < qhost.cluster->n_nodes; i++)
        if ((!qhost.wishes.count || qhost.offers[i]) &&
            (!qhost.hosts.count ||
             sge_list_matches(&qhost.hosts, qhost.cluster->nodes[i]->status->name)))
            add_host(&qhost, i);
    if (qhost.as_xml)
        xml_close(&qhost.xml);
    sge_write(&qhost.out);
    buf_free(&qhost.out);
    return EXIT_SUCCESS;
}
