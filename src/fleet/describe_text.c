#include "fleet/describe_text.h"

#include <string.h>

#include "base/prose.h"
#include "base/strlist.h"
#include "fleet/markdown.h"

static void add_text(struct markdown_table *table, const char *title, const char *text)
{
    markdown_add_cell(table, title, markdown_escape(table->arena, text));
}

static void add_code(struct markdown_table *table, const char *title, const char *text)
{
    markdown_add_cell(table, title, markdown_code(table->arena, text));
}

static void add_number(struct markdown_table *table, const char *title, uint64_t number)
{
    markdown_add_cell(table, title, number ? prose_number(table->arena, number) : "");
}

static void add_size(struct markdown_table *table, const char *title, uint64_t mib)
{
    markdown_add_cell(table, title, mib ? prose_size(table->arena, mib) : "");
}

static void add_joined(struct markdown_table *table, const char *title, char *const *items,
                       size_t count, const char *separator)
{
    AUTO_BUF struct buf text = {0};
    strings_join(&text, items, count, separator);
    add_text(table, title, buf_text(&text));
}

static void add_totals(struct markdown_table *table, const DescribedTotals *totals)
{
    markdown_add_cell(table, ">Nodes", prose_number(table->arena, totals->nodes));
    markdown_add_cell(table, ">Cores", prose_number(table->arena, totals->cores));
    add_number(table, ">GPUs", totals->gpus);
}

static void add_fact(struct buf *facts, const char *label, const char *markdown)
{
    if (*markdown)
        buf_printf(facts, "- %s: %s\n", label, markdown);
}

static void add_opening(struct buf *out, const Description *description, struct arena *arena)
{
    buf_printf(out, "# %s\n", markdown_escape(arena, description->title));
    if (*description->description)
        buf_printf(out, "\n%s\n", markdown_escape(arena, description->description));
    buf_printf(out, "\n%s\n", markdown_escape(arena, description->summary));

    struct markdown_table table = {arena};
    const DescribedTotals *rows[] = {description->in_all, description->in_service};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        add_text(&table, "Totals", i ? "In service" : "In all");
        add_totals(&table, rows[i]);
        add_size(&table, ">Memory", rows[i]->memory_mib);
    }
    if (description->in_all->nodes > 0)
        markdown_add_table(out, &table);

    AUTO_BUF struct buf facts = {0};
    add_fact(&facts, "Run by", markdown_escape(arena, description->organization));
    add_fact(&facts, "Operating system", markdown_escape(arena, description->operating_system));
    add_fact(&facts, "Support", markdown_escape(arena, description->support));
    if (*description->documentation)
        add_fact(&facts, "Documentation", arena_printf(arena, "<%s>", description->documentation));
    if (facts.len > 0)
        buf_printf(out, "\n%s", facts.data);
}

static void add_access(struct buf *out, const Description *description, struct arena *arena)
{
    struct markdown_table table = {arena};
    for (size_t i = 0; i < description->n_access; i++) {
        const DescribedAccess *access = description->access[i];
        add_code(&table, "Nodes", access->nodes);
        add_code(&table, "Alias", access->alias);
        add_joined(&table, "Used for", access->serves, access->n_serves, ", ");
        add_text(&table, "CPU", access->cpu_model);
        add_text(&table, "Notes", access->description);
    }
    buf_add_text(out, "\n## Getting in\n");
    markdown_add_table(out, &table);
}

static const char *word_service(const DescribedHardware *hardware, struct arena *arena)
{
    if (!hardware->in_service)
        return "out of service";
    return *hardware->retires ? arena_printf(arena, "retires %.10s", hardware->retires) : "";
}

static void add_hardware(struct buf *out, const Description *description, struct arena *arena)
{
    struct markdown_table table = {arena};
    for (size_t i = 0; i < description->n_hardware; i++) {
        const DescribedHardware *hardware = description->hardware[i];
        add_text(&table, "Kind", hardware->description);
        add_number(&table, ">Count", hardware->count);
        add_code(&table, "Nodes", hardware->nodes);
        add_text(&table, "CPU", hardware->cpu_model);
        add_number(&table, ">Cores", hardware->cores);
        add_size(&table, ">Memory", hardware->memory_mib);
        add_size(&table, ">Local disk", hardware->tmp_mib);
        add_text(&table, "GPUs", hardware->gpu_model);
        add_text(&table, "Network", hardware->network);
        add_joined(&table, "Features", hardware->features, hardware->n_features, ", ");
        add_text(&table, "Owner", hardware->owner);
        add_text(&table, "Service", word_service(hardware, arena));
    }
    buf_add_text(out, "\n## Compute nodes\n\nAmounts are those of each node.\n");
    markdown_add_table(out, &table);
}

static void add_storage(struct buf *out, const Description *description, struct arena *arena)
{
    struct markdown_table table = {arena};
    for (size_t i = 0; i < description->n_storage; i++) {
        const DescribedStorage *storage = description->storage[i];
        add_text(&table, "Name", storage->name);
        add_code(&table, "Path", storage->path);
        add_code(&table, "Variable",
                 *storage->variable ? arena_printf(arena, "$%s", storage->variable) : "");
        add_text(&table, "Type", storage->type);
        add_size(&table, ">Size", storage->size_bytes >> 20);
        add_text(&table, "Quota", storage->quota);
        add_text(&table, "Purge", storage->purge);
        add_text(&table, "Backup", storage->backup);
        add_text(&table, "Notes", storage->description);
    }
    buf_add_text(out, "\n## Storage\n");
    markdown_add_table(out, &table);
}

/* Its labels hold only the names of features and file systems, which need no escape. */
static void add_diagram(struct buf *out, const Description *description, struct arena *arena)
{
    buf_add_text(out, "\n```mermaid\nflowchart LR\n");
    for (size_t f = 0; f < description->n_storage; f++)
        buf_printf(out, "    f%zu[(\"%s\")]\n", f, description->storage[f]->name);
    for (size_t i = 0; i < description->n_reach; i++) {
        const DescribedReach *reach = description->reach[i];
        buf_printf(out, "    n%zu[\"%s (%s)\"]", i, reach->label,
                   prose_number(arena, reach->count));
        for (size_t f = 0, links = 0; f < description->n_storage; f++)
            if (strings_contain(reach->filesystems, reach->n_filesystems,
                                description->storage[f]->name))
                buf_printf(out, " %s f%zu", links++ ? "&" : "---", f);
        buf_add_char(out, '\n');
    }
    buf_add_text(out, "```\n");
}

static void add_reach(struct buf *out, const Description *description, struct arena *arena)
{
    struct markdown_table table = {arena};
    for (size_t i = 0; i < description->n_reach; i++) {
        const DescribedReach *reach = description->reach[i];
        add_text(&table, "From", reach->label);
        add_number(&table, ">Count", reach->count);
        add_code(&table, "Nodes", reach->nodes);
        add_joined(&table, "File systems", reach->filesystems, reach->n_filesystems, ", ");
    }
    buf_add_text(out, "\n### Which nodes reach which file systems\n");
    markdown_add_table(out, &table);
    add_diagram(out, description, arena);
}

static void add_partitions(struct buf *out, const Description *description, struct arena *arena)
{
    struct markdown_table table = {arena};
    for (size_t i = 0; i < description->n_partitions; i++) {
        const DescribedPartition *partition = description->partitions[i];
        markdown_add_cell(&table, "Partition",
                          arena_printf(arena, "%s%s", markdown_code(arena, partition->name),
                                       partition->is_default ? " (default)" : ""));
        add_totals(&table, partition->totals);
        add_joined(&table, "Terms", partition->sentences, partition->n_sentences, " ");
    }
    buf_add_text(out, "\n## Partitions\n");
    markdown_add_table(out, &table);
}

static void add_policies(struct buf *out, const Description *description, struct arena *arena)
{
    buf_add_text(out, "\n## Policies\n");
    for (size_t i = 0; i < description->n_policies; i++) {
        const DescribedPolicy *policy = description->policies[i];
        buf_printf(out, "\n### %s\n\n", policy->topic);
        for (size_t s = 0; s < policy->n_sentences; s++)
            buf_printf(out, "- %s\n", markdown_escape(arena, policy->sentences[s]));
    }
}

void describe_add_markdown(struct buf *out, const Description *description, struct arena *arena)
{
    add_opening(out, description, arena);
    if (description->n_access > 0)
        add_access(out, description, arena);
    if (description->n_hardware > 0)
        add_hardware(out, description, arena);
    if (description->n_storage > 0)
        add_storage(out, description, arena);
    if (description->n_reach > 0)
        add_reach(out, description, arena);
    add_partitions(out, description, arena);
    add_policies(out, description, arena);
}
