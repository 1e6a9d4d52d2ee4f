#include "base/catalogue.h"

#include <stdlib.h>

#include "base/buf.h"

bool catalogue_is_wanted(void)
{
    return getenv("DROVER_CATALOGUE") != NULL;
}

static void print_line(const char *section, enum option_support support, const char *spellings,
                       const char *variables, const char *help)
{
    static const char *const words[] = {
        [OPTION_HONOURED] = "honoured", [OPTION_IGNORED] = "ignored", [OPTION_REFUSED] = "refused"};
    printf("%s\t%s\t%s\t%s\t%s\n", section, words[support], spellings, variables, help ? help : "");
}

void catalogue_add(const char *section, const char *name, enum option_support support,
                   const char *help)
{
    print_line(section, support, name, "", help);
}

void catalogue_add_options(const struct option_table *table, const char *dashes)
{
    for (size_t row = 0; row < table->count;) {
        const struct option_spec *principal = &table->options[row];
        AUTO_BUF struct buf spellings = {0};
        AUTO_BUF struct buf variables = {0};
        do {
            const struct option_spec *option = &table->options[row];
            if (option->name)
                buf_printf(&spellings, "%s%s ", dashes, option->name);
            if (option->letter)
                buf_printf(&spellings, "-%c ", option->letter);
            if (option->environment)
                buf_printf(&variables, "%s ", option->environment);
        } while (++row < table->count && !table->options[row].help);
        print_line("Options", principal->support, buf_text(&spellings), buf_text(&variables),
                   principal->help);
    }
}
