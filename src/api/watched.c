#include "api/watched.h"

#include "dialect/slurm/job_id.h"

enum err_code watched_ref(const struct api_request *request, JobRef **ref, struct err *err)
{
    struct slurm_job_id id;
    TRY(slurm_parse_job_id(slurm_respell_job_id(api_text(request, "job"), request->arena),
                           request->arena, &id, err));
    if (id.step)
        return err_set(err, ERR_INVALID, "'%.80s' is a step; name its job", id.text);
    *ref = id.ref;
    return ERR_NONE;
}
