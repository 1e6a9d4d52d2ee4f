#include "agent/route.h"

#include <inttypes.h>
#include <string.h>

#include "base/hostlist.h"
#include "tls/grant.h"

/* A login node is trusted with all its users, and so is root with those of its host. */
static enum err_code check_caller(const Step *step, struct route_caller caller, struct err *err)
{
    if (!caller.peer && caller.uid != step->uid && caller.uid != 0)
        return err_set(err, ERR_DENIED, "the grant is another user's");
    if (!caller.peer || caller.peer->role == TLS_ROLE_LOGIN)
        return ERR_NONE;
    AUTO_STRLIST struct strlist diallers = {0};
    TRY(hostlist_expand(step->diallers, &diallers, err));
    if (!strings_contain(diallers.items, diallers.count, caller.peer->name))
        return err_set(err, ERR_DENIED, "node %s has no part in job %" PRIu64, caller.peer->name,
                       step->job_id);
    return ERR_NONE;
}

enum err_code route_dial(const Dial *dial, struct route_caller caller,
                         ProtobufCBinaryData grant_key, const char *own_name, struct arena *arena,
                         struct route *route, struct err *err)
{
    if (grant_key.len == 0)
        return err_set(err, ERR_TRY_LATER, "the agent has yet to hear from the controller");
    Step *step = NULL;
    TRY(grant_verify(grant_key, dial->grant, arena, &step, err));
    TRY(check_caller(step, caller, err));
    if (dial->share >= step->n_shares)
        return err_set(err, ERR_DENIED, "the grant is for %zu nodes, so it has no node number %u",
                       step->n_shares, dial->share);
    const StepShare *share = step->shares[dial->share];
    bool is_here = !own_name || strcmp(share->node, own_name) == 0;
    if (!is_here && caller.peer)
        return err_set(err, ERR_DENIED, "the grant is for node %s, and this is %s", share->node,
                       own_name);
    *route = (struct route){ATTEMPT_ID__INIT, is_here ? NULL : share};
    route->id.job_id = step->job_id;
    route->id.attempt = step->attempt;
    route->id.position = share->position;
    return ERR_NONE;
}
