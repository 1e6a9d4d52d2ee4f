#include "step/place.h"

#include <string.h>

#include "base/text.h"

const char *place_tmp_folder(const struct place *place)
{
    for (size_t i = 0; i < place->setup->n_variables; i++)
        if (text_starts_with(place->setup->variables[i], "TMPDIR="))
            return place->setup->variables[i] + strlen("TMPDIR=");
    return "/tmp";
}
