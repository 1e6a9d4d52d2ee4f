#include "core/storage/run_rights.h"

#include <string.h>

#include "core/storage/scheduled_runs.h"

bool run_rights_held(const struct core *core, const struct caller *caller, const char *filesystem,
                     Errand__Kind kind)
{
    if (caller->route != ROUTE_COMPUTE_NODE || caller->identity->uid != 0)
        return false;
    size_t node = site_find_node(core->site, caller->node);
    const GPtrArray *jobs = node == SITE_NOT_FOUND ? NULL : core->nodes[node].jobs;
    for (guint i = 0; jobs && i < jobs->len; i++) {
        const Errand *errand = ((const struct job *)jobs->pdata[i])->record.request->errand;
        if (errand && errand->kind == kind &&
            (!filesystem || strcmp(errand->filesystem, filesystem) == 0))
            return true;
    }
    return false;
}

static bool may_send(const struct core *core, const struct caller *caller, const Notice *notice)
{
    for (Errand__Kind kind = ERRAND__KIND__SCAN; kind <= ERRAND__KIND__VERIFY; kind++)
        if (strcmp(notice->topic, scheduled_runs_topic(kind)) == 0 &&
            run_rights_held(core, caller, NULL, kind))
            return true;
    return false;
}

static bool may_send_all(const struct core *core, const struct caller *caller,
                         const SendNotices *send)
{
    for (size_t i = 0; i < send->n_notices; i++)
        if (!may_send(core, caller, send->notices[i]))
            return false;
    return send->n_notices > 0;
}

static bool may_record(const struct core *core, const struct caller *caller, const SpaceList *list)
{
    for (size_t i = 0; i < list->n_spaces; i++)
        if (!run_rights_held(core, caller, list->spaces[i]->filesystem, ERRAND__KIND__SCAN))
            return false;
    return run_rights_held(core, caller, NULL, ERRAND__KIND__SCAN);
}

static bool may_announce(const struct core *core, const struct caller *caller,
                         const OutsideDeed *deed)
{
    bool is_purge = deed->kind == OUTSIDE_DEED__KIND__FS_PURGE;
    return (is_purge || deed->kind == OUTSIDE_DEED__KIND__FS_BACKUP) &&
           run_rights_held(core, caller, deed->target,
                           is_purge ? ERRAND__KIND__PURGE : ERRAND__KIND__BACKUP);
}

bool run_rights_allow_call(const struct core *core, const struct caller *caller, const Call *call)
{
    switch (call->body_case) {
    case CALL__BODY_LIST_PATHS_IN_USE:
        return run_rights_held(core, caller, call->list_paths_in_use->filesystem,
                               ERRAND__KIND__PURGE);
    case CALL__BODY_SEND_NOTICES:
        return may_send_all(core, caller, call->send_notices);
    case CALL__BODY_ANNOUNCE_DEED:
        return may_announce(core, caller, call->announce_deed);
    case CALL__BODY_RECORD_SPACE:
        return may_record(core, caller, call->record_space);
    default:
        return false;
    }
}
