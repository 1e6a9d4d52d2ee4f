/* scontrol_nodes.c - the commands of scontrol that change nodes. */
#include <string.h>

#include "base/hostlist.h"
#include "cli/calls.h"
#include "cli/report.h"
#include "cli/slurm/scontrol.h"
#include "dialect/slurm/keywords.h"

static enum err_code read_node_state(const char *value, ActOnNodes *act, struct err *err)
{
    static const struct node_state {
        struct slurm_keyword keyword;
        NodeAction action;
    } states[] = {
        {{"DRAIN", 3}, NODE_ACTION__DRAIN},
        {{"DRAINED", 6}, NODE_ACTION__DRAIN},
        {{"DRAINING", 6}, NODE_ACTION__DRAIN},
        {{"UNDRAIN", 3}, NODE_ACTION__UNDRAIN},
        {{"DOWN", 4}, NODE_ACTION__SET_DOWN},
        {{"RESUME", 3}, NODE_ACTION__RETURN_TO_SERVICE},
        {{"IDLE", 4}, NODE_ACTION__RETURN_TO_SERVICE},
    };
    const struct node_state *state = SLURM_KEYWORD_FIND(states, value);
    if (!state)
        return err_set(err, ERR_NODE_STATE,
                       "State=%.80s is not supported: a node can be set to DRAIN, UNDRAIN, DOWN, "
                       "RESUME, IDLE or CANCEL_REBOOT",
                       value);
    act->action = state->action;
    return ERR_NONE;
}

static char *without_quotes(const char *text, struct arena *arena)
{
    size_t length = strlen(text);
    bool quoted = length >= 2 && text[0] == '"' && text[length - 1] == '"';
    return quoted ? arena_strndup(arena, text + 1, length - 2) : arena_strdup(arena, text);
}

static enum err_code read_node_update(const char *word, struct arena *arena, ActOnNodes *act,
                                      struct err *err)
{
    const char *nodes = slurm_keyword_value_for(word, "NodeName", 3);
    const char *reason = slurm_keyword_value_for(word, "Reason", 1);
    const char *state = slurm_keyword_value_for(word, "State", 1);
    if (nodes)
        act->nodes = arena_printf(arena, "%s%s%s", act->nodes, *act->nodes ? "," : "", nodes);
    else if (reason)
        act->reason = without_quotes(reason, arena);
    else if (state)
        return read_node_state(state, act, err);
    else
        return err_set(err, ERR_INVALID,
                       "Update of this parameter is not supported: %.80s: a node's State and "
                       "Reason can be set, but " SCONTROL_SITE_FILE_ONLY,
                       word);
    return ERR_NONE;
}

static enum err_code name_every_node(struct arena *arena, ActOnNodes *act, struct err *err)
{
    ClusterInfo *cluster = NULL;
    TRY(call_list_cluster(arena, &cluster, err));
    char **names = arena_alloc(arena, cluster->n_nodes * sizeof *names);
    for (size_t i = 0; i < cluster->n_nodes; i++)
        names[i] = cluster->nodes[i]->status->name;
    act->nodes = hostlist_text(arena, names, cluster->n_nodes);
    return ERR_NONE;
}

static enum err_code change_reboots(struct scontrol_request *request, char *nodes, Reboot *reboot,
                                    struct err *err)
{
    ChangeReboots change = CHANGE_REBOOTS__INIT;
    change.nodes = nodes;
    change.reboot = reboot;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_CHANGE_REBOOTS, &change, request->arena, &reply, err));
    report_notices(reply->acted->notices, reply->acted->n_notices);
    return ERR_NONE;
}

static enum err_code read_next_state(const char *value, Reboot *reboot, struct err *err)
{
    if (slurm_word_is(value, "RESUME", 1))
        reboot->afterwards = REBOOT__AFTERWARDS__RESUMED;
    else if (slurm_word_is(value, "DOWN", 1))
        reboot->afterwards = REBOOT__AFTERWARDS__DOWN;
    else
        return err_set(err, ERR_INVALID, "Invalid state: %.80s; nextstate is RESUME or DOWN",
                       value);
    return ERR_NONE;
}

enum err_code scontrol_reboot(struct scontrol_request *request, struct err *err)
{
    Reboot reboot = REBOOT__INIT;
    reboot.manner = REBOOT__MANNER__WHEN_IDLE;
    char *nodes = NULL;
    for (size_t i = 0; i < request->count; i++) {
        char *word = request->words[i];
        const char *reason = slurm_keyword_value_for(word, "Reason", 6);
        const char *state = slurm_keyword_value_for(word, "NextState", 9);
        if (strcasecmp(word, "ASAP") == 0)
            reboot.manner = REBOOT__MANNER__ASAP;
        else if (reason)
            reboot.reason = without_quotes(reason, request->arena);
        else if (state)
            TRY(read_next_state(state, &reboot, err));
        else if (nodes || strchr(word, '='))
            return err_set(err, ERR_INVALID, "unexpected argument '%.80s'; see 'scontrol help'",
                           word);
        else
            nodes = word;
    }
    if (!nodes)
        return err_set(err, ERR_INVALID, "Missing node list. Specify ALL or a list of nodes");
    if (reboot.manner == REBOOT__MANNER__ASAP && !*reboot.reason)
        reboot.reason = "Reboot ASAP";
    return change_reboots(request, nodes, &reboot, err);
}

enum err_code scontrol_cancel_reboot(struct scontrol_request *request, struct err *err)
{
    return change_reboots(request, request->words[0], NULL, err);
}

/* What a node's own checks have found is not lifted by a command. */
static void warn_of_unfit(const char *nodes, struct arena *arena)
{
    ClusterInfo *cluster = NULL;
    struct err err;
    if (client_list_cluster(LIST_CLUSTER__EXTENT__BRIEFEST, nodes, arena, &cluster, &err))
        return;
    const NodeStatus *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < cluster->n_nodes; i++) {
        const NodeStatus *status = cluster->nodes[i]->status;
        if ((status->drained || status->down) && count++ == 0)
            first = status;
    }
    if (first)
        report_warning("%s%s out of service while this holds: %s", first->name,
                       count > 1 ? arena_printf(arena, " is one of %zu that stay", count)
                                 : " stays",
                       first->reason);
}

enum err_code scontrol_update_nodes(struct scontrol_request *request, struct err *err)
{
    ActOnNodes act = ACT_ON_NODES__INIT;
    act.action = NODE_ACTION__SET_REASON;
    bool cancels_reboot = false;
    for (size_t i = 0; i < request->count; i++) {
        const char *state = slurm_keyword_value_for(request->words[i], "State", 1);
        if (state && slurm_word_is(state, "CANCEL_REBOOT", 3))
            cancels_reboot = true;
        else
            TRY(read_node_update(request->words[i], request->arena, &act, err));
    }
    if (!*act.nodes)
        return err_set(err, ERR_NO_SUCH_NODE, "NodeName is empty");
    if (cancels_reboot)
        return change_reboots(request, act.nodes, NULL, err);
    if (!*act.reason && act.action == NODE_ACTION__SET_REASON)
        return err_set(err, ERR_INVALID, "No changes specified");
    if (!*act.reason && (act.action == NODE_ACTION__DRAIN || act.action == NODE_ACTION__SET_DOWN))
        return err_set(err, ERR_INVALID,
                       "You must specify a reason when DOWNING or DRAINING a node: add Reason=WHY");
    if (strcmp(act.nodes, "ALL") == 0)
        TRY(name_every_node(request->arena, &act, err));
    TRY(client_ask(CALL__BODY_ACT_ON_NODES, &act, request->arena, NULL, err));
    if (act.action == NODE_ACTION__RETURN_TO_SERVICE)
        warn_of_unfit(act.nodes, request->arena);
    return ERR_NONE;
}
