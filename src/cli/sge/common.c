#include "cli/sge/common.h"

#include <errno.h>

#include "base/text.h"
#include "cli/report.h"

enum err_code sge_option_add(void *settings, const struct option_spec *option, const char *value,
                             struct err *err)
{
    struct sge_common *common = settings;
    return sge_list_add(option_member(settings, option), value ? value : "*", ", ",
                        common->notices.arena, err);
}

void sge_show_help(const struct option_table *table, const char *synopsis)
{
    printf("usage: %s [OPTION]... %s\n", program_invocation_short_name, synopsis ? synopsis : "");
    sge_print_help(table, stdout);
}

bool sge_line_finishes(struct sge_common *common, const struct option_table *table,
                       const char *synopsis, char **argv, int *status)
{
    size_t count = 0;
    while (argv[count + 1])
        count++;
    struct sge_line line = {table, common, &common->notices};
    struct err err;
    enum err_code code = sge_read_words(&line, argv + 1, count, &err);
    if (!code && line.operand_count > 0 && !synopsis)
        code = err_set(&err, ERR_INVALID, "invalid option argument \"%.60s\"", line.operands[0]);
    common->operands = (struct sge_list){line.operands, line.operand_count};
    report_notices(common->notices.items, common->notices.count);
    common->notices.count = 0;
    *status = code ? report_failure(&err) : EXIT_SUCCESS;
    if (!code && common->help)
        sge_show_help(table, synopsis);
    return code || common->help;
}

void sge_add_line(struct buf *out, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    text_vprintf_printable(out, format, values);
    va_end(values);
    buf_add_char(out, '\n');
}

void sge_add_rule(struct buf *out, char character, size_t width)
{
    buf_add_repeated(out, character, width);
    buf_add_char(out, '\n');
}

void sge_write(const struct buf *text)
{
    fwrite(buf_text(text), 1, text->len, stdout);
}
