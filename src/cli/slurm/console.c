#include "cli/slurm/console.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/script.h"
#include "base/strlist.h"
#include "cli/report.h"
#include "cli/slurm/common.h"

/* Blanks separate words, except between quotes. False if a quote is left open. */
static bool split_line(const char *line, struct strlist *words)
{
    AUTO_BUF struct buf word = {0};
    char quote = 0;
    for (const char *at = line;; at++) {
        if (!*at || (!quote && isspace((unsigned char)*at))) {
            if (word.len > 0)
                strlist_adopt(words, buf_take(&word));
            if (!*at)
                return !quote;
        } else if (*at == quote) {
            quote = 0;
        } else if (!quote && (*at == '"' || *at == '\'')) {
            quote = *at;
        } else {
            buf_add_char(&word, *at);
        }
    }
}

static int run_line(console_fn *run, void *context, const char *line, struct strlist *last)
{
    if (line[strspn(line, " \t")] == '#')
        return EXIT_SUCCESS;
    AUTO_STRLIST struct strlist words = {0};
    if (!split_line(line, &words)) {
        report_error("a quote is not closed: %.*s", (int)strcspn(line, "\r\n"), line);
        return EXIT_FAILURE;
    }
    if (words.count == 0)
        return EXIT_SUCCESS;
    if (strcmp(words.items[0], "!!") != 0 || last->count == 0) {
        strlist_free(last);
        *last = words;
        words = (struct strlist){0};
    }
    return run(context, last->items, last->count);
}

int console_run(console_fn *run, void *context, const bool *finished)
{
    AUTO_STRLIST struct strlist last = {0};
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    int status = EXIT_SUCCESS;
    while (!*finished) {
        if (isatty(STDIN_FILENO))
            printf("%s: ", program_invocation_short_name);
        if (fflush(stdout) != 0 || getline(&line, &capacity, stdin) < 0)
            break;
        AUTO_BUF struct buf clean = {0};
        struct err err;
        buf_add_text(&clean, line);
        if (script_clean(&clean, &err))
            return slurm_report_failure("standard input", &err);
        status |= run_line(run, context, buf_text(&clean), &last);
    }
    return status;
}
