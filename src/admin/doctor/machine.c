#include "admin/doctor/machine.h"

#include <inttypes.h>
#include <string.h>

#include "base/time_units.h"

enum {
    PORTAL_NOTICE_DAYS = 14,
    NOTABLE_SKEW_S = 2,
    GRAVE_SKEW_S = 30,
    LITTLE_SPACE_MIB = 1024,
    TOO_LITTLE_SPACE_MIB = 64,
};

#define TEXT(...) FINDINGS_TEXT(findings, __VA_ARGS__)
#define WARN(text, fix) findings_add(findings, VERDICT_WARNING, machine->name, text, fix)
#define FAULT(text, fix) findings_add(findings, VERDICT_PROBLEM, machine->name, text, fix)

#define JOIN_AGAIN "have the node join again: 'drover token NODE | ssh root@NODE drover join'"

void machine_check_daemons(const struct machine *machine, struct findings *findings)
{
    const Vitals *vitals = machine->vitals;
    for (size_t i = 0; i < vitals->n_stopped; i++)
        if (strcmp(vitals->stopped[i], "portal") != 0)
            FAULT(TEXT("the %s is not running", vitals->stopped[i]),
                  TEXT("see why in %s/%s.log, and start its service, or run 'drover up --dir %s'",
                       vitals->folder, vitals->stopped[i], vitals->folder));
}

void machine_check_version(const struct machine *machine, struct findings *findings)
{
    const char *wanted = machine->controllers_version;
    if (wanted && strcmp(machine->vitals->version, wanted) != 0)
        WARN(TEXT("it runs Drover %s, and the controller %s", machine->vitals->version, wanted),
             "install one version everywhere, and restart the daemons; jobs go on meanwhile");
}

void machine_check_keys(const struct machine *machine, struct findings *findings)
{
    for (size_t i = 0; i < machine->vitals->n_open_keys; i++) {
        const char *path = machine->vitals->open_keys[i];
        FAULT(TEXT("the mode of %s lets other users at it", path),
              TEXT("run 'chmod 600 %s'; if another may have read it, replace it", path));
    }
}

static void check_portals_certificate(const struct machine *machine, struct findings *findings)
{
    static const char fix[] =
        "renew the one that 'portal: certificate' names, if any, and restart the portal";
    int64_t expiry_s = machine->vitals->portal_expiry_s;
    int64_t now_s = machine->vitals->clock_ms / 1000;
    /* The cluster's own may not last much longer than the notice, and are renewed long before this.
     */
    int64_t life_s = machine->vitals->certificate_expiry_s - machine->vitals->certificate_issued_s;
    int64_t notice_s = (int64_t)PORTAL_NOTICE_DAYS * DAY_S;
    notice_s = life_s > 0 ? LESSER(notice_s, life_s / 3) : notice_s;
    if (expiry_s && expiry_s <= now_s)
        FAULT("the portal's certificate has run out", fix);
    else if (expiry_s && expiry_s < now_s + notice_s)
        WARN(TEXT("the portal's certificate runs out within %d days", PORTAL_NOTICE_DAYS), fix);
}

/* A node renews after a third of the life, so by the last third that has long been failing. */
void machine_check_certificates(const struct machine *machine, struct findings *findings)
{
    const Vitals *vitals = machine->vitals;
    int64_t expiry_s = vitals->certificate_expiry_s;
    int64_t now_s = vitals->clock_ms / 1000;
    if (*vitals->certificate_trouble)
        FAULT(vitals->certificate_trouble, JOIN_AGAIN);
    else if (expiry_s && expiry_s <= now_s)
        FAULT("the node's certificate has run out", "if its clock is right, " JOIN_AGAIN);
    else if (expiry_s && now_s > expiry_s / 3 * 2 + vitals->certificate_issued_s / 3)
        WARN("the node's certificate is in the last third of its life, and has not been renewed",
             TEXT("see why in %s/agent.log; the agent renews it if it reaches the controller and "
                  "can write there",
                  vitals->folder));
    check_portals_certificate(machine, findings);
}

void machine_check_clock(const struct machine *machine, struct findings *findings)
{
    int64_t skew_s = llabs(machine->skew_ms / 1000);
    if (skew_s >= NOTABLE_SKEW_S)
        findings_add(findings, skew_s >= GRAVE_SKEW_S ? VERDICT_PROBLEM : VERDICT_WARNING,
                     machine->name,
                     TEXT("its clock is at least %" PRId64 " s %s the controller's", skew_s,
                          machine->skew_ms > 0 ? "ahead of" : "behind"),
                     "run chrony or systemd-timesyncd on both, from the same servers");
}

void machine_check_space(const struct machine *machine, struct findings *findings)
{
    const Vitals *vitals = machine->vitals;
    if (vitals->knows_space && vitals->free_mib < LITTLE_SPACE_MIB)
        findings_add(
            findings, vitals->free_mib < TOO_LITTLE_SPACE_MIB ? VERDICT_PROBLEM : VERDICT_WARNING,
            machine->name,
            TEXT("the disk of %s has %" PRIu64 " MiB free", vitals->folder, vitals->free_mib),
            "free space there; on the head, a shorter 'retention' keeps the store small");
}

void machine_check_containment(const struct machine *machine, struct findings *findings)
{
    const char *lacks = machine->vitals->containment_lacks;
    if (machine->computes && machine->wants_cgroups && *lacks)
        WARN(TEXT("jobs run without %s", lacks),
             "run the agent as root, in a cgroup of its own with every controller, as a systemd "
             "unit with Delegate=yes gives; or accept it, with 'containment: process'");
}

void machine_check_pmix(const struct machine *machine, struct findings *findings)
{
    if (machine->computes && machine->vitals->lacks_pmix)
        WARN("drover-pmix is not installed, so srun cannot start Open MPI programs",
             "build Drover with OpenPMIx 4.1 or later; meanwhile, start them with mpirun");
}

void machine_check_ids(const struct machine *machine, struct findings *findings)
{
    for (size_t i = 0; i < machine->vitals->n_people; i++) {
        const Person *person = machine->vitals->people[i];
        const char *kind = person->is_group ? "group" : "user";
        if (person->is_found)
            FAULT(TEXT("the %s %s has the id %" PRIu32 " there, not %" PRIu32, kind, person->name,
                       person->found_id, person->id),
                  TEXT("jobs run by number, so give it one everywhere, with '%smod' or in the "
                       "directory service",
                       kind));
        else
            WARN(TEXT("the %s %s is not known there", kind, person->name),
                 TEXT("if jobs are to use it, add it with the id %" PRIu32
                      ", or mend the node's directory service",
                      person->id));
    }
}

void machine_check_portal(const struct machine *machine, struct findings *findings)
{
    const Vitals *vitals = machine->vitals;
    if (strings_contain(vitals->stopped, vitals->n_stopped, "portal"))
        FAULT("the portal is not running",
              TEXT("see why in %s/portal.log, and run 'drover portal start'; or 'drover portal "
                   "stop' if it is not wanted",
                   vitals->folder));
    else if (*vitals->portal_trouble)
        WARN(TEXT("the portal does not answer at %s", vitals->portal_trouble),
             TEXT("see %s/portal.log, the firewall, and 'listen' and 'names' under 'portal'",
                  vitals->folder));
}
