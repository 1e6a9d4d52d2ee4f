#include "dialect/slurm/job_options.h"

#include <string.h>

#include "base/buf.h"
#include "base/strlist.h"
#include "base/text.h"
#include "model/limits.h"

#define GPU_TRES "gres/gpu:"

enum {
    MOST_MENTIONS = 256 /* of one list, which is copied at each */
};

enum err_code slurm_record(void *settings, const struct option_spec *option, const char *value,
                           UNUSED struct err *err)
{
    struct slurm_job_options *options = settings;
    struct slurm_setting *setting = &options->settings[option->field];
    bool from_variable = options->layer == SLURM_FROM_ENVIRONMENT;
    if (options->layer >= setting->layer)
        *setting = (struct slurm_setting){options->layer, option, value,
                                          from_variable ? option->environment : options->line};
    return ERR_NONE;
}

/* The script is read after the command line, but its items go first. */
enum err_code slurm_record_in_list(void *settings, const struct option_spec *option,
                                   const char *value, struct err *err)
{
    struct slurm_job_options *options = settings;
    struct slurm_setting *setting = &options->settings[option->field];
    unsigned mentions = setting->mentions + 1;
    if (mentions > MOST_MENTIONS ||
        strlen(value) + (setting->layer ? strlen(setting->value) : 0) > LIMIT_REQUEST_BYTES)
        return err_set(err, ERR_TOO_BIG, "--%s may be given %d times, with %d bytes in all",
                       option->name, MOST_MENTIONS, LIMIT_REQUEST_BYTES);
    if (setting->layer > options->layer) {
        setting->value =
            arena_printf(options->arena, "%.*s%s,%s", (int)setting->lower_length, setting->value,
                         value, setting->value + setting->lower_length);
        setting->lower_length += (unsigned)strlen(value) + 1;
    } else {
        if (setting->layer)
            value = arena_printf(options->arena, "%s,%s", setting->value, value);
        TRY(slurm_record(settings, option, value, err));
    }
    setting->mentions = mentions;
    return ERR_NONE;
}

/* Records the value as if the option that has the setting had been given. */
static enum err_code record_as(struct slurm_job_options *options, const struct option_spec *typed,
                               enum slurm_option setting, const char *value, struct err *err)
{
    struct option_spec *option = arena_copy(options->arena, typed, sizeof *typed);
    option->field = setting;
    return slurm_record(options, option, value, err);
}

/* "cpu=4,gres/gpu:a100=1", or with colons before the counts. */
enum err_code slurm_record_per_task(void *settings, const struct option_spec *option,
                                    const char *value, struct err *err)
{
    struct slurm_job_options *options = settings;
    AUTO_STRLIST struct strlist items = {0};
    AUTO_BUF struct buf gpus = {0};
    strlist_split(&items, value, ",");
    for (size_t i = 0; i < items.count; i++) {
        char *item = arena_strdup(options->arena, items.items[i]);
        char *amount = strchrnul(item, '=');
        if (*amount)
            *amount = ':';
        if (text_starts_with(item, "cpu:"))
            TRY(record_as(options, option, SLURM_OPT_CPUS_PER_TASK, item + strlen("cpu:"), err));
        else if (text_starts_with(item, GPU_TRES) || text_starts_with(item, "gres:gpu:"))
            buf_printf(&gpus, "%s%s", gpus.len ? "," : "", item + strlen(GPU_TRES));
        else
            return err_set(err, ERR_UNSUPPORTED,
                           "--tres-per-task=%.60s is not supported: it takes cpu=N and gres/gpu=N",
                           items.items[i]);
    }
    if (!gpus.len)
        return ERR_NONE;
    return record_as(options, option, SLURM_OPT_GPUS_PER_TASK,
                     arena_strdup(options->arena, gpus.data), err);
}

enum err_code slurm_record_binding(void *settings, const struct option_spec *option,
                                   const char *value, struct err *err)
{
    if (!text_starts_with(value, GPU_TRES))
        return err_set(err, ERR_UNSUPPORTED,
                       "--tres-bind=%.60s is not supported: it takes " GPU_TRES "TYPE", value);
    return record_as(settings, option, SLURM_OPT_GPU_BIND, value + strlen(GPU_TRES), err);
}

const char *slurm_option_value(const struct slurm_job_options *options, enum slurm_option option)
{
    return options->settings[option].value;
}

bool slurm_option_given(const struct slurm_job_options *options, enum slurm_option option)
{
    return options->settings[option].layer != SLURM_NOT_GIVEN;
}

void slurm_add_notice(struct slurm_job_options *options, const char *format, ...)
{
    AUTO_BUF struct buf text = {0};
    va_list values;
    va_start(values, format);
    buf_vprintf(&text, format, values);
    va_end(values);
    /* Each component would give it again, unless it is about a line. */
    if (options->component > 0 && !options->line &&
        strings_contain(options->notices, options->notice_count, buf_text(&text)))
        return;
    ARENA_PUSH(options->arena, options->notices, options->notice_count,
               arena_strdup(options->arena, buf_text(&text)));
}

static bool lacks_a_dash(const struct option_table *table, const char *word)
{
    if (word[0] != '-' || word[1] == '-')
        return false;
    size_t length = strcspn(word + 1, "=");
    for (size_t row = 0; length > 2 && row < table->count; row++) {
        const char *name = table->options[row].name;
        if (strncmp(name, word + 1, length) == 0 && !name[length])
            return true;
    }
    return false;
}

void slurm_notice_single_dashes(struct slurm_job_options *options, const struct option_table *table,
                                char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (lacks_a_dash(table, words[i]))
            slurm_add_notice(options,
                             "%s%s'%.60s' is read as the option -%c; did you mean '-%.60s'?",
                             options->line ? options->line : "", options->line ? ": " : "",
                             words[i], words[i][1], words[i]);
}
