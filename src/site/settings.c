/* How jobs are run: their ulimits, the site's hooks, and its software. */
#include <string.h>
#include <sys/resource.h>

#include "base/number.h"
#include "base/size.h"
#include "model/wire.h"
#include "site/sections.h"
#include "site/values.h"

static enum err_code read_limit(struct reader *reader, const struct value *value, uint32_t resource,
                                bool is_size, struct err *err)
{
    uint64_t amount = RLIM_INFINITY;
    int64_t count = 0;
    TRY(value_check_text(value, err));
    if (value_is_unlimited(value)) {
        amount = RLIM_INFINITY;
    } else if (is_size && strcmp(value->text, "0") != 0) {
        TRY(size_parse(value->text, 0, &amount, err));
        amount = LESSER(amount, RLIM_INFINITY >> 20) << 20;
    } else {
        TRY(number_parse(value->text, 0, INT32_MAX, &count, err));
        amount = (uint64_t)count;
    }

    JobSettings *settings = reader->site->settings;
    ResourceLimit *limit = wire_new(reader->arena, &resource_limit__descriptor);
    limit->resource = resource;
    limit->soft = amount;
    ARENA_PUSH(reader->arena, settings->limits, settings->n_limits, limit);
    return ERR_NONE;
}

static enum err_code read_size_limit(struct reader *reader, const struct value *value,
                                     UNUSED void *field, struct err *err)
{
    return read_limit(reader, value, reader->key->tag, true, err);
}

static enum err_code read_count_limit(struct reader *reader, const struct value *value,
                                      UNUSED void *field, struct err *err)
{
    return read_limit(reader, value, reader->key->tag, false, err);
}

enum err_code section_read_limits(struct reader *reader, const struct value *value,
                                  UNUSED void *field, struct err *err)
{
    static const struct key keys[] = {
        /* RDMA pins its buffers, and a login shell's small limit would break it. */
        {"memlock", read_size_limit, .tag = RLIMIT_MEMLOCK, .usual = "unlimited"},
        {"nofile", read_count_limit, .tag = RLIMIT_NOFILE},
        {"stack", read_size_limit, .tag = RLIMIT_STACK},
        {"core", read_size_limit, .tag = RLIMIT_CORE},
        {"nproc", read_count_limit, .tag = RLIMIT_NPROC},
        {"fsize", read_size_limit, .tag = RLIMIT_FSIZE},
        {"data", read_size_limit, .tag = RLIMIT_DATA},
        {"as", read_size_limit, .tag = RLIMIT_AS},
    };
    static const struct key_table table = {"'limits'", keys, COUNT_OF(keys)};
    return reader_read_map(reader, &table, value, reader->site->settings, err);
}

struct hooks {
    NodeHooks node;
    struct site_submit_hook submit;
};

enum err_code section_read_hooks(struct reader *reader, const struct value *value,
                                 UNUSED void *field, struct err *err)
{
#define FIELD(name) offsetof(struct hooks, name)
    static const struct key keys[] = {
        {"prolog", value_read_path, FIELD(node.prolog)},
        {"epilog", value_read_path, FIELD(node.epilog)},
        {"health_check", value_read_path, FIELD(node.health_check)},
        {"health_check_period", value_read_period, FIELD(node.health_check_period_s),
         .usual = "5m"},
        {"reboot", value_read_path, FIELD(node.reboot)},
        {"power_off", value_read_path, FIELD(node.power_off)},
        {"timeout", value_read_period, FIELD(node.timeout_s), .usual = "5m"},
        {"submit", value_read_path, FIELD(submit.program)},
        {"submit_timeout", value_read_time, FIELD(submit.timeout_s), .usual = "10s"},
    };
    static const struct key_table table = {"'hooks'", keys, COUNT_OF(keys)};
    struct site *site = reader->site;
    struct hooks hooks = {*site->settings->hooks, site->submit_hook};
    TRY(reader_read_map(reader, &table, value, &hooks, err));
    *site->settings->hooks = hooks.node;
    site->submit_hook = hooks.submit;
    return ERR_NONE;
}

static enum err_code check_module(const char *name, struct err *err)
{
    return value_check_name(name, NAME_PUNCTUATION "/+@", err);
}

static enum err_code read_stack(struct reader *reader, const struct value *map, void *names,
                                struct err *err)
{
    static const struct key keys[] = {
        {"name", value_read_name, offsetof(SoftwareStack, name), .required = true},
        {"module_path", value_read_words, LIST_FIELD(SoftwareStack, module_path, n_module_path),
         .check = value_check_path, .separators = ":"},
        {"load", value_read_words, LIST_FIELD(SoftwareStack, load, n_load), .check = check_module,
         .separators = ", "},
    };
    static const struct key_table table = {"a stack", keys, COUNT_OF(keys)};
    Software *software = reader->site->settings->software;
    SoftwareStack *stack = wire_new(reader->arena, &software_stack__descriptor);
    TRY(reader_read_map(reader, &table, map, stack, err));
    TRY(reader_declare(reader, names, "stack", stack->name, map->line, err));
    ARENA_PUSH(reader->arena, software->stacks, software->n_stacks, stack);
    return ERR_NONE;
}

static enum err_code read_stacks(struct reader *reader, const struct value *value,
                                 UNUSED void *field, struct err *err)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    return reader_read_list(reader, value, read_stack, names, err);
}

enum err_code section_read_software(struct reader *reader, const struct value *value,
                                    UNUSED void *field, struct err *err)
{
    static const struct key keys[] = {
        {"lmod", value_read_path, offsetof(Software, lmod_init)},
        {"stacks", read_stacks},
        {"apptainer", value_read_path, offsetof(Software, apptainer)},
        {"container_binds", value_read_words,
         LIST_FIELD(Software, container_binds, n_container_binds), .check = value_check_path},
    };
    static const struct key_table table = {"'software'", keys, COUNT_OF(keys)};
    return reader_read_map(reader, &table, value, reader->site->settings->software, err);
}
