#include "dialect/slurm/directives.h"

#include <string.h>

#include "base/text.h"
#include "dialect/directives.h"
#include "dialect/slurm/components.h"

struct reader {
    const struct option_table *table;
    struct slurm_job_options *options;
};

enum err_code slurm_check_script(const struct buf *script, const char *name, size_t *start,
                                 struct err *err)
{
    if (script->len == 0)
        return err_set(err, ERR_INVALID, "Batch script is empty! Nothing was read from %s", name);
    *start = strspn(script->data, " \t\r\n");
    if (*start == script->len)
        return err_set(err, ERR_INVALID, "Batch script contains only whitespace! It came from %s",
                       name);
    if (!text_starts_with(script->data + *start, "#!"))
        return err_set(err, ERR_INVALID,
                       "This does not look like a batch script. Line 1 of %s must be #! and the "
                       "path of an interpreter, as in #!/bin/bash",
                       name);
    return ERR_NONE;
}

static bool starts_component(const char *word)
{
    return strcasecmp(word, "hetjob") == 0 || strcasecmp(word, "packjob") == 0;
}

static enum err_code refuse_operand(const char *word, struct err *err)
{
    return err_set(err, ERR_INVALID,
                   "Invalid directive found in batch script: %.80s (a value with blanks needs "
                   "quotes, '=' takes no blanks, and a comment starts with #)",
                   word);
}

static enum err_code obey(void *context, const char *where, char **words, size_t count,
                          struct err *err)
{
    struct reader *reader = context;
    reader->options->line = where;
    slurm_notice_single_dashes(reader->options, reader->table, words, count);
    if (count == 2 && starts_component(words[1]))
        return slurm_turn_to_component(reader->options, reader->options->component + 1, err);
    int operand = 0;
    TRY(options_parse(reader->table, (int)count, words, reader->options, &operand, err));
    return (size_t)operand < count ? refuse_operand(words[operand], err) : ERR_NONE;
}

enum err_code slurm_read_directives(const struct buf *script, const char *name,
                                    const struct option_table *table,
                                    struct slurm_job_options *options, struct err *err)
{
    struct directive_rules rules = {
        .prefix = "#SBATCH",
        .old_prefix = "#SLURM",
        .minds_others = !slurm_option_given(options, SLURM_OPT_IGNORE_PBS),
    };
    struct notices notices = {options->arena};
    options->layer = SLURM_FROM_SCRIPT;
    TRY(directives_read(script, name, &rules, obey, &(struct reader){table, options}, &notices,
                        err));
    options->line = NULL;
    slurm_turn_to_first(options);
    for (size_t i = 0; i < notices.count; i++)
        slurm_add_notice(options, "%s", notices.items[i]);
    return ERR_NONE;
}
