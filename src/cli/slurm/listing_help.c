#include "cli/slurm/listing_help.h"

#include <stdio.h>

void listing_print_field_names(const struct slurm_fields *fields)
{
    const size_t on_a_line = 4;
    size_t count = fields->count;
    for (size_t i = 0; i < count; i++) {
        bool ends_line = (i + 1) % on_a_line == 0 || i + 1 == count;
        printf("%-19s%c", fields->items[i].name, ends_line ? '\n' : ' ');
    }
}

bool listing_help_finishes(struct listing_help help, const struct slurm_fields *fields,
                           void (*print_states)(void))
{
    for (size_t i = 0; i < fields->count; i++) {
        const struct slurm_field *field = &fields->items[i];
        if (help.letters && field->letter)
            printf("%%%c %s\n", field->letter, field->name);
        else if (help.names && field->header)
            puts(field->name);
    }
    if (help.states)
        print_states();
    return help.letters || help.names || help.states;
}
