/* Pools: nodes that exist only while an allocation from Slurm stands behind them. */
#include <inttypes.h>
#include <string.h>

#include "base/duration.h"
#include "model/hardware.h"
#include "model/wire.h"
#include "site/limits.h"
#include "site/pool_options.h"
#include "site/sections.h"
#include "site/values.h"

enum {
    MOST_POOLS = 64,
    MOST_ALLOCATIONS = 256,
    SHORTEST_TIME_S = 120,
    LONGEST_WAIT_DAYS = 6, /* its tokens must outlast that */
    /* Of an allocation's time, what is kept for its start and its end. */
    LEAST_MARGIN_S = 60,
    MOST_MARGIN_S = 300,
    MARGIN_SHARE = 20,
    /* A node of unknown size is taken for a large one, so that no job is refused wrongly. */
    GUESSED_CPUS = 1024,
    GUESSED_MEMORY_MIB = 16 << 20,
    GUESSED_GPUS = 16,
};

struct pool_entry {
    struct site_pool pool;
    Hardware guess;
    uint32_t within;
};

static enum err_code read_options(struct reader *reader, const struct value *value, void *field,
                                  struct err *err)
{
    struct site_pool *pool = field;
    const char *separators = value->kind == VALUE_TEXT ? " \t\n" : NULL;
    if (separators && strpbrk(value->text, "'\""))
        return err_set(err, ERR_INVALID,
                       "for a word with blanks in it, write the options as a list");
    return value_add_words(
        reader, value,
        (struct word_list){&pool->options, &pool->option_count, value_check_printable, separators},
        err);
}

static enum err_code check_variable(const char *word, struct err *err)
{
    size_t length = strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    if (length == 0 || word[length] != '=')
        return err_set(err, ERR_INVALID, "'%.60s' is not NAME=value", word);
    return ERR_NONE;
}

#define FIELD(name) offsetof(struct pool_entry, name)

static const struct key pool_keys[] = {
    {"name", value_read_name, FIELD(pool.name), .required = true},
    {"options", read_options, FIELD(pool)},
    {"max_allocations", value_read_number, FIELD(pool.max_allocations), .usual = "4"},
    {"idle", value_read_time, FIELD(pool.idle_s), .usual = "2m"},
    {"max_wait", value_read_time, FIELD(pool.max_wait_s), .usual = "1d"},
    {"abandon_after", value_read_period, FIELD(pool.abandon_after_s), .usual = "10m"},
    {"commands", value_read_path, FIELD(pool.commands)},
    {"environment", value_read_words,
     LIST_FIELD(struct pool_entry, pool.variables, pool.variable_count), .check = check_variable},
    {"gpus", section_read_gpus, FIELD(guess)},
    {"within", value_read_number, FIELD(within)},
};

static enum err_code settle(struct arena *arena, struct pool_entry *entry, struct err *err)
{
    struct site_pool *pool = &entry->pool;
    struct pool_options found;
    if (pool_options_read(pool->options, pool->option_count, &found, err))
        return err_prefix(err, "options");
    if (!entry->within && found.time_s < SHORTEST_TIME_S)
        return err_set(err, ERR_INVALID,
                       "the options need a time of %d minutes or more, as in -t 4:00:00",
                       SHORTEST_TIME_S / 60);
    if (pool->max_allocations > MOST_ALLOCATIONS)
        return err_set(err, ERR_TOO_BIG, "max_allocations is at most %d", MOST_ALLOCATIONS);
    if (pool->max_wait_s > LONGEST_WAIT_DAYS * INT64_C(86400))
        return err_set(err, ERR_TOO_BIG, "max_wait is at most %dd", LONGEST_WAIT_DAYS);
    int64_t margin_s = CLAMP(found.time_s / MARGIN_SHARE, LEAST_MARGIN_S, MOST_MARGIN_S);
    pool->within = entry->within;
    pool->max_allocations = pool->within ? 1 : pool->max_allocations;
    pool->nodes_each = found.nodes;
    pool->time_s = found.time_s;
    pool->longest_job_s = pool->within ? DURATION_LONGEST_S : found.time_s - margin_s;
    pool->takes_whole_nodes = !found.gives_size;
    AUTO_BUF struct buf terms = {0};
    buf_printf(&terms, "%" PRIu64 " ", pool->within);
    strings_join(&terms, pool->options, pool->option_count, " ");
    pool->terms = arena_strdup(arena, terms.data);
    return ERR_NONE;
}

static void set_hardware(struct site_node *node, Hardware *hardware)
{
    node->hardware = hardware;
    node->cpus = hardware->cpus;
    node->sockets = hardware->sockets;
    node->cores_per_socket = hardware->cores_per_socket;
    node->threads_per_core = hardware->threads_per_core;
    node->memory_mib = hardware->memory_mib;
    node->features = hardware->features;
    node->feature_count = hardware->n_features;
}

static Hardware *guess_hardware(struct arena *arena, const Hardware *declared)
{
    Hardware *guess = arena_copy(arena, declared, sizeof *guess);
    guess->cpus = guess->cores_per_socket = GUESSED_CPUS;
    guess->sockets = guess->threads_per_core = 1;
    guess->memory_mib = guess->tmp_mib = GUESSED_MEMORY_MIB;
    for (size_t i = 0; i < cpu_feature_count; i++)
        ARENA_PUSH(arena, guess->features, guess->n_features, (char *)cpu_features[i].name);
    while (declared->n_gpus == 0 && guess->n_gpus < GUESSED_GPUS)
        ARENA_PUSH(arena, guess->gpus, guess->n_gpus, wire_new(arena, &gpu__descriptor));
    return guess;
}

static enum err_code add_berths(struct reader *reader, const struct site_pool *pool,
                                Hardware *hardware, size_t line, struct err *err)
{
    size_t count = (size_t)pool->max_allocations * pool->nodes_each;
    if (reader->site->node_count + count > SITE_MOST_NODES)
        return err_set(err, ERR_TOO_BIG, "this makes %zu nodes, and the limit is %d",
                       reader->site->node_count + count, SITE_MOST_NODES);
    struct site_node node = {.island = SITE_NOT_FOUND, .pool = pool};
    set_hardware(&node, hardware);
    const char *joint = g_ascii_isdigit(pool->name[strlen(pool->name) - 1]) ? "-" : "";
    for (size_t i = 1; i <= count; i++) {
        node.name = node.address = arena_printf(reader->arena, "%s%s%zu", pool->name, joint, i);
        TRY(value_check_name(node.name, NAME_PUNCTUATION, err));
        TRY(section_add_node(reader, &node, line, err));
    }
    return ERR_NONE;
}

static enum err_code read_entry(struct reader *reader, const struct value *map, UNUSED void *field,
                                struct err *err)
{
    static const struct key_table table = {"a pool", pool_keys, COUNT_OF(pool_keys)};
    struct site *site = reader->site;
    struct pool_entry entry = {.guess = HARDWARE__INIT};
    TRY(reader_read_map(reader, &table, map, &entry, err));
    for (size_t i = 0; i < site->pool_count; i++)
        if (strcmp(site->pools[i].name, entry.pool.name) == 0)
            return reader_fail(reader, map->line, err, ERR_INVALID, "there are two pools '%s'",
                               entry.pool.name);
    struct site_pool *pool = &site->pools[site->pool_count++];
    enum err_code code = settle(reader->arena, &entry, err);
    *pool = entry.pool;
    if (!code)
        code =
            add_berths(reader, pool, guess_hardware(reader->arena, &entry.guess), map->line, err);
    if (code)
        reader->fault_line = map->line;
    return code;
}

enum err_code section_read_pools(struct reader *reader, const struct value *value, void *field,
                                 struct err *err)
{
    struct site *site = reader->site;
    TRY(reader_check_count(value, MOST_POOLS, err));
    site->pools = arena_alloc(reader->arena, (value->count + 1) * sizeof *site->pools);
    TRY(reader_read_list(reader, value, read_entry, field, err));
    if (site->pool_count == 0)
        return ERR_NONE;
    struct site_node login = {SITE_OWN_LOGIN, SITE_OWN_LOGIN, SITE_ROLE_LOGIN,
                              .hardware = wire_new(reader->arena, &hardware__descriptor),
                              .island = SITE_NOT_FOUND};
    section_grade_nodes(site);
    return section_add_node(reader, &login, value->line, err);
}

const struct site_pool *site_find_pool(const struct site *site, const char *name)
{
    for (size_t i = 0; i < site->pool_count; i++)
        if (strcmp(site->pools[i].name, name) == 0)
            return &site->pools[i];
    return NULL;
}

static void learn_pool(struct site *site, struct site_pool *pool, const LearntPool *learnt)
{
    pool->learnt = learnt;
    for (size_t n = 0; learnt->usual && n < site->node_count; n++)
        if (site->nodes[n].pool == pool)
            set_hardware(&site->nodes[n], learnt->usual);
    for (size_t i = 0; i < learnt->n_odd; i++) {
        size_t n = site_find_node(site, learnt->odd[i]->name);
        if (n != SITE_NOT_FOUND && site->nodes[n].pool == pool && learnt->odd[i]->hardware)
            set_hardware(&site->nodes[n], learnt->odd[i]->hardware);
    }
}

void site_learn(struct site *site, const Learnt *learnt)
{
    for (size_t i = 0; i < learnt->n_pools; i++) {
        const struct site_pool *pool = site_find_pool(site, learnt->pools[i]->name);
        if (pool)
            learn_pool(site, &site->pools[pool - site->pools],
                       wire_copy(&site->storage->arena, learnt->pools[i]));
    }
    section_grade_nodes(site);
}
