#include "cli/slurm/common.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "base/say.h"
#include "base/strlist.h"
#include "base/text.h"
#include "cli/calls.h"
#include "cli/report.h"
#include "dialect/slurm/errors.h"
#include "dialect/slurm/version.h"

enum err_code slurm_option_words(void *settings, const struct option_spec *option,
                                 const char *value, UNUSED struct err *err)
{
    strlist_split(option_member(settings, option), value, ",");
    return ERR_NONE;
}

enum err_code slurm_option_fields(void *settings, const struct option_spec *option,
                                  const char *value, UNUSED struct err *err)
{
    buf_printf(option_member(settings, option), "%s,", value);
    return ERR_NONE;
}

enum err_code slurm_option_count(void *settings, const struct option_spec *option,
                                 const char *value, struct err *err)
{
    if (number_parse(value, 1, INT32_MAX, option_member(settings, option), err))
        return err_prefix(err, "--%s", option->name);
    return ERR_NONE;
}

void slurm_print_script(const void *bytes, size_t length)
{
    if (!isatty(STDOUT_FILENO)) {
        fwrite(bytes, 1, length, stdout);
        return;
    }
    AUTO_BUF struct buf script = {0};
    AUTO_BUF struct buf shown = {0};
    buf_add(&script, bytes, length);
    for (size_t at = 0; at < length; at++) {
        char *piece = script.data + at;
        at += strcspn(piece, "\n\t");
        char separator = script.data[at];
        script.data[at] = '\0';
        text_add_printable(&shown, piece);
        if (at < length)
            buf_add_char(&shown, (char)(separator ? separator : '?'));
    }
    fputs(buf_text(&shown), stdout);
}

enum err_code slurm_cluster_name(struct arena *arena, const char **name, struct err *err)
{
    Health *health = NULL;
    TRY(call_ping(arena, &health, err));
    *name = health->cluster;
    return ERR_NONE;
}

enum err_code slurm_refuse_operands(int argc, char **argv, int first, struct err *err)
{
    return first < argc ? err_set(err, ERR_INVALID, "Unrecognized option: %.80s", argv[first])
                        : ERR_NONE;
}

enum err_code slurm_check_clusters(const char *list, struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    AUTO_ARENA struct arena arena = {0};
    const char *own = NULL;
    strlist_split(&names, list, ",");
    for (size_t i = 0; i < names.count; i++) {
        if (strcasecmp(names.items[i], "all") == 0)
            continue;
        if (!own)
            TRY(slurm_cluster_name(&arena, &own, err));
        if (strcasecmp(names.items[i], own) != 0)
            return err_set(err, ERR_INVALID, "No cluster '%.80s' is known; this one is '%s'",
                           names.items[i], own);
    }
    return ERR_NONE;
}

bool slurm_common_finishes(const struct slurm_common *common, const struct option_table *table,
                           const char *synopsis, int *status)
{
    *status = EXIT_SUCCESS;
    if (common->help || common->usage) {
        printf("Usage: %s %s\n", program_invocation_short_name, synopsis);
        if (common->help)
            options_print_help(table, stdout);
        else
            printf("'%s --help' lists the options.\n", program_invocation_short_name);
        return true;
    }
    if (common->version) {
        puts(SLURM_VERSION_LINE);
        return true;
    }
    struct err err;
    if (common->clusters && slurm_check_clusters(common->clusters, &err))
        *status = slurm_report_failure(NULL, &err);
    return *status != EXIT_SUCCESS;
}

int slurm_report_failure(const char *context, const struct err *err)
{
    const char *phrase = slurm_error_phrase(err->code);
    report_error("%s%s%s", context ? context : "", context ? ": " : "",
                 phrase ? phrase : err->message);
    if (phrase && *err->message)
        report_note("%s", err->message);
    say_code(err);
    return EXIT_FAILURE;
}

int slurm_report_usage(const struct err *err)
{
    report_error("%s", err->message);
    fprintf(stderr, "Try \"%s --help\" for more information\n", program_invocation_short_name);
    return EXIT_FAILURE;
}
