/* scontrol.h - what the files of scontrol share. */
#ifndef CLI_SLURM_SCONTROL_H
#define CLI_SLURM_SCONTROL_H

#include "base/arena.h"
#include "base/err.h"
#include "cli/slurm/common.h"
#include "dialect/slurm/records.h"

/* The settings, which outlast a command when several are read from standard input. */
struct scontrol {
    struct slurm_common common;
    struct slurm_record_style style;
    bool json;
    bool quiet;
    bool finished;
};

struct scontrol_request {
    struct scontrol *scontrol;
    char **words; /* those after the command's name */
    size_t count;
    size_t variant;      /* from the command's row, where several rows share a function */
    struct arena *arena; /* lasts as long as the command */
    bool failed;         /* and has said so itself, so that it returns no error */
};

typedef enum err_code scontrol_fn(struct scontrol_request *request, struct err *err);

scontrol_fn scontrol_show;
scontrol_fn scontrol_completing;
scontrol_fn scontrol_write;
scontrol_fn scontrol_act; /* the variant is a JobAction */
scontrol_fn scontrol_notify;
scontrol_fn scontrol_wait_job;
scontrol_fn scontrol_list_pids;
scontrol_fn scontrol_pid_info;
scontrol_fn scontrol_update;
scontrol_fn scontrol_update_jobs; /* the variant is whether jobs are named by id */
scontrol_fn scontrol_update_nodes;
scontrol_fn scontrol_reboot;
scontrol_fn scontrol_cancel_reboot;
scontrol_fn scontrol_change_reservation; /* the variant is a ChangeReservation__Verb */

/* `name` is NULL if none was given. */
typedef enum err_code scontrol_show_fn(struct scontrol_request *request, const char *name,
                                       struct err *err);

scontrol_show_fn scontrol_show_hostnames;
scontrol_show_fn scontrol_show_hostlist;
scontrol_show_fn scontrol_show_sorted_hostlist;

/* Prints a line that is no record, unless scontrol is to be quiet. */
void scontrol_say(const struct scontrol_request *request, const char *line);

/* What can be shown, and what can be updated; see base/catalogue.h. */
void scontrol_catalogue_entities(void);
void scontrol_catalogue_targets(void);

#define SCONTROL_SITE_FILE_ONLY "what the site file declares is changed only there"

#endif
