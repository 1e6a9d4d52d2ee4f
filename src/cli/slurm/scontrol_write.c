/* scontrol_write.c - `scontrol write batch_script`. */
#include <fcntl.h>
#include <string.h>

#include "base/io.h"
#include "cli/slurm/scontrol.h"
#include "dialect/slurm/job_id.h"
#include "dialect/slurm/keywords.h"
#include "net/client.h"

static enum err_code save(const char *path, ProtobufCBinaryData script, struct err *err)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0 || !io_write_all(fd, script.data, script.len))
        return err_sys(err, "cannot write %s", path);
    return ERR_NONE;
}

enum err_code scontrol_write(struct scontrol_request *request, struct err *err)
{
    if (!slurm_word_is(request->words[0], "batch_script", 1))
        return err_set(err, ERR_INVALID,
                       "write %.80s is not supported: only batch_script can be written, and the "
                       "configuration is the site file",
                       request->words[0]);
    if (request->count < 2)
        return err_set(err, ERR_INVALID, "too few arguments for keyword:write batch_script");
    struct slurm_job_id id;
    TRY(slurm_parse_job_id(request->words[1], request->arena, &id, err));
    ReadScript read = READ_SCRIPT__INIT;
    read.job = id.ref;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_READ_SCRIPT, &read, request->arena, &reply, err));

    const char *path = request->count > 2 ? request->words[2]
                                          : arena_printf(request->arena, "slurm-%s.sh", id.text);
    ProtobufCBinaryData script = reply->script->script;
    if (strcmp(path, "-") == 0) {
        slurm_print_script(script.data, script.len);
        return ERR_NONE;
    }
    TRY(save(path, script, err));
    scontrol_say(request, arena_printf(request->arena, "batch script for job %s written to %s",
                                       id.text, path));
    return ERR_NONE;
}
