#include "dialect/slurm/command_options.h"

#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "dialect/slurm/option_rows.h"

#define BATCH_PREFIX "SBATCH_"

enum {
    MOST_EXTRA_ROWS = 32 /* for aliases and further variables */
};

struct builder {
    enum slurm_command command;
    struct arena *arena;
    struct option_spec *rows;
    size_t count;
    size_t room;
};

static void add(struct builder *builder, struct option_spec row)
{
    const char *prefix = builder->command == SLURM_SRUN ? "SLURM_" : "SALLOC_";
    if (builder->command != SLURM_SBATCH && row.environment &&
        text_starts_with(row.environment, BATCH_PREFIX))
        row.environment =
            arena_printf(builder->arena, "%s%s", prefix, row.environment + strlen(BATCH_PREFIX));
    assert(builder->count < builder->room);
    builder->rows[builder->count++] = row;
}

static bool has(const struct builder *builder, unsigned only)
{
    return !only || only & 1U << builder->command;
}

static const char *own_or(bool applies, const char *own, const char *usual)
{
    return applies && own ? own : usual;
}

/* Cuts the first word off a list, which is NULL after the last. */
static const char *take_word(const char **list, struct arena *arena)
{
    const char *word = *list;
    const char *blank = word ? strchr(word, ' ') : NULL;
    *list = blank ? blank + 1 : NULL;
    return blank ? arena_strndup(arena, word, (size_t)(blank - word)) : word;
}

static void add_option(struct builder *builder, enum slurm_option key)
{
    const struct slurm_option_row *row = &slurm_option_rows[key];
    bool is_srun = builder->command == SLURM_SRUN;
    const char *help = own_or(builder->command == SLURM_SALLOC, row->salloc_help, row->help);
    const char *variables = own_or(is_srun, row->srun.variables, row->variables);
    add(builder, (struct option_spec){
                     row->name, row->letter, own_or(is_srun, row->srun.value, row->value),
                     row->is_list ? slurm_record_in_list : slurm_record, key,
                     own_or(is_srun, row->srun.help, help), take_word(&variables, builder->arena)});
    while (variables)
        add(builder,
            (struct option_spec){row->name, .environment = take_word(&variables, builder->arena)});
    if (row->alias)
        add(builder, (struct option_spec){row->alias});
}

struct option_table slurm_command_table(enum slurm_command command, const struct option_table *last,
                                        struct arena *arena)
{
    size_t room = SLURM_OPT_COUNT + slurm_other_row_count + last->count + MOST_EXTRA_ROWS;
    struct builder builder = {command, arena, arena_alloc(arena, room * sizeof *builder.rows),
                              .room = room};
    for (enum slurm_option key = 0; key < SLURM_OPT_COUNT; key++)
        if (has(&builder, slurm_option_rows[key].only))
            add_option(&builder, key);
    for (size_t i = 0; i < slurm_other_row_count; i++)
        if (has(&builder, slurm_other_rows[i].only))
            add(&builder, slurm_other_rows[i].option);
    for (size_t i = 0; i < last->count; i++)
        add(&builder, last->options[i]);
    return (struct option_table){builder.rows, builder.count, .stops_at_operand = true};
}
