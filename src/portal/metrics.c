/* metrics.c - the cluster's figures in Prometheus's text format. No label is a user or a job. */
#include "portal/events.h"
#include "portal/figures.h"
#include "portal/secure.h"
#include "portal/tables.h"
#include "sheet/unicode.h"

/* The lines of one family must be together, so each is finished before the next begins. */
struct page {
    struct buf *out;
    const char *family;
};

struct label {
    const char *name; /* NULL for none */
    const char *value;
};

static void begin(struct page *page, const char *family, const char *type, const char *help)
{
    page->family = family;
    buf_printf(page->out, "# HELP drover_%s %s\n# TYPE drover_%s %s\n", family, help, family, type);
}

static void add_label(struct buf *out, struct label label)
{
    AUTO_BUF struct buf valid = {0};
    unicode_add_valid(&valid, label.value);
    buf_printf(out, "%s=\"", label.name);
    for (const char *at = buf_text(&valid); *at; at++) {
        if (*at == '\\' || *at == '"' || *at == '\n')
            buf_add_char(out, '\\');
        buf_add(out, *at == '\n' ? "n" : at, 1);
    }
    buf_add_char(out, '"');
}

static void add_sample(const struct page *page, const char *suffix, const struct label labels[2],
                       double value)
{
    buf_printf(page->out, "drover_%s%s", page->family, suffix);
    size_t count = 0;
    for (size_t i = 0; i < 2; i++) {
        if (labels[i].name) {
            buf_add_char(page->out, count++ ? ',' : '{');
            add_label(page->out, labels[i]);
        }
    }
    buf_printf(page->out, "%s %.16g\n", count ? "}" : "", value);
}

static void add_count(const struct page *page, const char *label, const char *is, uint64_t value)
{
    add_sample(page, "", (struct label[2]){{label, is}}, (double)value);
}

static void add_single(struct page *page, const char *family, const char *type, const char *help,
                       uint64_t value)
{
    begin(page, family, type, help);
    add_count(page, NULL, NULL, value);
}

static void add_timing(const struct page *page, struct label label, const Timing *timing)
{
    add_sample(page, "_sum", (struct label[2]){label}, timing ? (double)timing->total_us / 1e6 : 0);
    add_sample(page, "_count", (struct label[2]){label}, timing ? (double)timing->count : 0);
}

static void add_jobs(struct page *page, const Statistics *statistics)
{
    begin(page, "jobs", "gauge", "Jobs and tasks of arrays, now.");
    add_count(page, "state", "waiting", statistics->jobs_pending);
    add_count(page, "state", "running", statistics->jobs_running);
    add_single(page, "jobs_submitted_total", "counter", "Jobs that were accepted.",
               statistics->jobs_submitted);
    add_single(page, "jobs_started_total", "counter", "Attempts that were started.",
               statistics->jobs_started);
    add_single(page, "jobs_backfilled_total", "counter", "Those that started out of turn.",
               statistics->backfilled);
    begin(page, "jobs_ended_total", "counter", "Jobs that finished, were cancelled or were lost.");
    add_count(page, "outcome", "finished", statistics->jobs_completed);
    add_count(page, "outcome", "cancelled", statistics->jobs_cancelled);
    add_count(page, "outcome", "lost", statistics->jobs_failed);
}

static void add_work(struct page *page, const Statistics *statistics)
{
    begin(page, "scheduler_slice_seconds", "summary", "The scheduler's slices of work.");
    add_timing(page, (struct label){NULL}, statistics->cycles);
    begin(page, "store_commit_seconds", "summary", "Commits to the store.");
    add_timing(page, (struct label){NULL}, statistics->commits);
    begin(page, "controller_call_seconds", "summary", "The time spent on taking calls.");
    for (size_t i = 0; i < statistics->n_calls_by_kind; i++) {
        const CallCount *calls = statistics->calls_by_kind[i];
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(&call__descriptor, calls->id);
        if (field)
            add_timing(page, (struct label){"call", field->name}, calls->timing);
    }
}

struct scope {
    struct label label;
    struct load load;
};

/* The cluster's are families of their own, since partitions overlap and so do not add up. */
static void add_loads(struct page *page, const char *prefix, const struct scope *scopes,
                      size_t count, struct arena *arena)
{
    static const struct {
        const char *family;
        const char *help;
        size_t at;
    } amounts[] = {
        {"cpus", "CPUs that there are.", offsetof(struct load, cpus.total)},
        {"used_cpus", "CPUs that jobs hold.", offsetof(struct load, cpus.used)},
        {"gpus", "GPUs that there are.", offsetof(struct load, gpus.total)},
        {"used_gpus", "GPUs that jobs hold.", offsetof(struct load, gpus.used)},
        {"memory_bytes", "Memory that there is.", offsetof(struct load, memory_bytes.total)},
        {"used_memory_bytes", "Memory that jobs hold.", offsetof(struct load, memory_bytes.used)},
    };
    for (size_t a = 0; a < COUNT_OF(amounts); a++) {
        begin(page, arena_printf(arena, "%s%s", prefix, amounts[a].family), "gauge",
              amounts[a].help);
        for (size_t i = 0; i < count; i++)
            add_count(page, scopes[i].label.name, scopes[i].label.value,
                      *(const uint64_t *)((const char *)&scopes[i].load + amounts[a].at));
    }
    begin(page, arena_printf(arena, "%snodes", prefix), "gauge", "Nodes in each state.");
    for (size_t i = 0; i < count; i++)
        for (enum node_condition state = 0; state < NODE_CONDITION_COUNT; state++)
            add_sample(page, "",
                       (struct label[2]){scopes[i].label, {"state", node_condition_word(state)}},
                       (double)scopes[i].load.nodes[state]);
}

static void add_resources(struct page *page, const struct figures *figures)
{
    AUTO_ARENA struct arena arena = {0};
    const ClusterInfo *cluster = figures->cluster;
    add_loads(page, "", &(struct scope){.load = figures_load(figures, NULL)}, 1, &arena);
    struct scope *scopes = arena_alloc(&arena, cluster->n_partitions * sizeof *scopes);
    for (size_t i = 0; i < cluster->n_partitions; i++)
        scopes[i] = (struct scope){{"partition", cluster->partitions[i]->name},
                                   figures_load(figures, cluster->partitions[i])};
    add_loads(page, "partition_", scopes, cluster->n_partitions, &arena);

    begin(page, "licences", "gauge", "Licences that there are.");
    for (size_t i = 0; i < cluster->n_licences; i++)
        add_count(page, "licence", cluster->licences[i]->name, cluster->licences[i]->total);
    begin(page, "used_licences", "gauge", "Licences that jobs hold.");
    for (size_t i = 0; i < cluster->n_licences; i++)
        add_count(page, "licence", cluster->licences[i]->name, cluster->licences[i]->used);
    begin(page, "filesystem_troubled_nodes", "gauge", "Nodes on which it is missing or hung.");
    FileSystem *const *filesystems = figures->filesystems->filesystems;
    for (size_t i = 0; i < figures->filesystems->n_filesystems; i++)
        add_count(page, "filesystem", filesystems[i]->name, figures_troubled_nodes(filesystems[i]));
}

static enum err_code make_metrics(const struct cache_source *from, struct buf *body,
                                  UNUSED struct err *err)
{
    struct page page = {body};
    add_single(&page, "portal_event_streams", "gauge", "Event streams that are open.",
               events_count_streams(from->portal->events));
    if (from->portal->tls)
        add_single(&page, "portal_certificate_expiry_timestamp_seconds", "gauge",
                   "When the certificate in use expires.", (uint64_t)secure_expiry_s(from->portal));
    add_single(&page, "controller_up", "gauge", "Whether the controller answers.", !from->trouble);
    if (from->trouble)
        return ERR_NONE;
    struct figures figures = figures_of(from);
    begin(&page, "controller_info", "gauge", "The controller that leads.");
    add_sample(
        &page, "",
        (struct label[2]){{"host", figures.health->host}, {"version", figures.health->version}}, 1);
    add_single(&page, "controller_alarm", "gauge", "Whether it refuses new work.",
               *figures.health->alarm != '\0');
    add_single(&page, "site_file_refused", "gauge", "Whether an earlier site file is in force.",
               *figures.health->site_problem != '\0');
    add_jobs(&page, figures.statistics);
    add_resources(&page, &figures);
    add_work(&page, figures.statistics);
    return ERR_NONE;
}

static enum err_code get_metrics(struct exchange *exchange, UNUSED struct err *err)
{
    /* It gives up before Prometheus does, at ten seconds. */
    static const struct cache_rule rule = {"text/plain; version=0.0.4; charset=utf-8", 1000, 5000,
                                           8, make_metrics};
    return figures_serve(exchange, &rule);
}

const struct portal_handler portal_metrics_handlers[] = {{"get_metrics", get_metrics}, {NULL}};
