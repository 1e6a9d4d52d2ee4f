#include "net/past_jobs.h"

enum err_code past_jobs_send(ImportHistory *batch, struct arena *arena,
                             const HistoryImported **done, struct err *err)
{
    do {
        Reply *reply = NULL;
        TRY(client_ask(CALL__BODY_IMPORT_HISTORY, batch, arena, &reply, err));
        *done = reply->history_imported;
        batch->turn = (*done)->turn;
    } while ((*done)->out_of_turn);
    return ERR_NONE;
}
