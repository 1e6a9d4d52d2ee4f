#include "model/dialect_names.h"

#include <strings.h>

enum err_code dialect_parse_name(const char *name, Dialect *dialect, struct err *err)
{
    static const struct {
        const char *name;
        Dialect dialect;
    } names[] = {
        {"torque", DIALECT__TORQUE},   {"pbspro", DIALECT__PBS_PRO},
        {"pro", DIALECT__PBS_PRO},     {"openpbs", DIALECT__PBS_PRO},
        {"sge", DIALECT__GRID_ENGINE}, {"gridengine", DIALECT__GRID_ENGINE},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(name, names[i].name) == 0) {
            *dialect = names[i].dialect;
            return ERR_NONE;
        }
    }
    return err_set(err, ERR_INVALID, "'%.60s' is not one of torque, pbspro and sge", name);
}
