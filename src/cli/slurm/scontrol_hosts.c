/* scontrol_hosts.c - the commands of scontrol that spell host lists, and need no cluster. */
#include <stdio.h>

#include "base/hostlist.h"
#include "base/io.h"
#include "base/script.h"
#include "cli/slurm/scontrol.h"
#include "model/limits.h"

enum err_code scontrol_show_hostnames(UNUSED struct scontrol_request *request, const char *list,
                                      struct err *err)
{
    if (!list)
        list = getenv("SLURM_JOB_NODELIST");
    if (!list)
        list = getenv("SLURM_NODELIST");
    if (!list)
        return err_set(err, ERR_INVALID, "host list is empty: give one, or run this in a job");
    AUTO_STRLIST struct strlist names = {0};
    TRY(hostlist_expand(list, &names, err));
    for (size_t i = 0; i < names.count; i++)
        puts(names.items[i]);
    return ERR_NONE;
}

static enum err_code print_hostlist(const char *list, bool sorted, struct err *err)
{
    if (!list)
        return err_set(err, ERR_INVALID, "too few arguments: give host names, or a file's path");
    AUTO_BUF struct buf file = {0};
    if (*list == '/') {
        TRY(io_read_file(list, LIMIT_ARGUMENT_BYTES, &file, err));
        TRY(script_clean(&file, err));
        list = buf_text(&file);
    }
    AUTO_STRLIST struct strlist names = {0};
    TRY(hostlist_expand(list, &names, err));
    if (sorted)
        hostlist_sort(names.items, names.count);
    AUTO_BUF struct buf out = {0};
    hostlist_format(&out, names.items, names.count);
    puts(buf_text(&out));
    return ERR_NONE;
}

enum err_code scontrol_show_hostlist(UNUSED struct scontrol_request *request, const char *list,
                                     struct err *err)
{
    return print_hostlist(list, false, err);
}

enum err_code scontrol_show_sorted_hostlist(UNUSED struct scontrol_request *request,
                                            const char *list, struct err *err)
{
    return print_hostlist(list, true, err);
}
