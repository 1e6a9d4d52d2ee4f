/* machine.h - the doctor's checks of one machine at a time. */
#ifndef ADMIN_DOCTOR_MACHINE_H
#define ADMIN_DOCTOR_MACHINE_H

#include "admin/doctor/findings.h"
#include "model/chart.pb-c.h"

struct machine {
    const char *name;
    const Vitals *vitals;
    bool computes;
    bool wants_cgroups;
    int64_t skew_ms;
    const char *controllers_version; /* NULL if it is not known */
};

typedef void machine_check_fn(const struct machine *machine, struct findings *findings);

machine_check_fn machine_check_daemons;
machine_check_fn machine_check_version;
machine_check_fn machine_check_keys;
machine_check_fn machine_check_certificates;
machine_check_fn machine_check_clock;
machine_check_fn machine_check_space;
machine_check_fn machine_check_containment;
machine_check_fn machine_check_pmix;
machine_check_fn machine_check_ids;
machine_check_fn machine_check_portal;

#endif
