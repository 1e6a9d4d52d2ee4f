/* request.h - what PBS's options mean: from their text to a submission. It needs no cluster. */
#ifndef DIALECT_PBS_REQUEST_H
#define DIALECT_PBS_REQUEST_H

#include "dialect/alteration.h"
#include "dialect/pbs/depend.h"
#include "dialect/pbs/options.h"
#include "model/call.pb-c.h"

struct pbs_request {
    struct pbs_options *options; /* may gain notices */
    int64_t now_ms;
    const char *folder; /* the absolute one that the command runs in */

    /* The results, in the options' arena. The dialect, the payload, the default name and the facts
     * about the submitter are the caller's to add. */
    Submit *submit;
    struct pbs_depend depend;
    const char *server; /* NULL unless -q names one */
    const char *group;  /* NULL unless -W group_list does */
    char **arguments;   /* of the script */
    size_t argument_count;
    bool has_umask;
    bool blocks;
};

/* An error names the option, and its file and line if it is from a script. */
MUST_USE enum err_code pbs_build_request(struct pbs_request *request, struct err *err);

/* For the parts of that. */

typedef enum err_code pbs_translate_fn(struct pbs_request *request,
                                       const struct pbs_setting *setting, struct err *err);

#define PBS_TRANSLATOR(name) \
    static enum err_code name(UNUSED struct pbs_request *request, \
                              UNUSED const struct pbs_setting *setting, UNUSED struct err *err)

/* Calls `translate`, and says which setting it was that failed. */
MUST_USE enum err_code pbs_translate(struct pbs_request *request, const struct pbs_setting *setting,
                                     pbs_translate_fn *translate, struct err *err);

void pbs_notice_ignored(struct pbs_request *request, const struct pbs_setting *setting,
                        const char *why);

/* Of -l and -L. */
MUST_USE enum err_code pbs_translate_resources(struct pbs_request *request, struct err *err);

/* These add the job's chunks. */
pbs_translate_fn pbs_translate_nodes;
pbs_translate_fn pbs_translate_select;
pbs_translate_fn pbs_translate_tasks;
void pbs_add_architecture(struct pbs_request *request, const char *name, size_t chunk);
Chunk *pbs_add_chunk(struct pbs_request *request);

/* Leaves a resource to the site. `chunk` counts from 1, and is 0 for the whole job. */
void pbs_add_named(struct pbs_request *request, const char *name, const char *value, size_t chunk,
                   Meaning usual);

/* Like pbs_parse_size, with a notice if it has no unit and looks as if it were meant to. */
MUST_USE enum err_code pbs_read_memory(struct pbs_request *request,
                                       const struct pbs_setting *setting, const char *text,
                                       uint64_t *mib, struct err *err);

enum pbs_trait {
    /* The rest of the request does not tell it, so the job keeps its text, for qstat and qalter.
     * Anyone can list that. Every resource is kept. */
    PBS_KEPT = 1 << 0,
    PBS_ADDS_UP = 1 << 1, /* every mention counts */
    PBS_OF_PRO = 1 << 2,  /* so it shows which PBS the job is written for */
    PBS_OF_TORQUE = 1 << 3,
};

/* The row of a table of resources or attributes. */
struct pbs_name {
    const char *name; /* NULL for an option that sets no attribute of its own */
    pbs_translate_fn *translate;
    const char *help; /* what it does, or why it is ignored or refused */
    enum option_support support;
    char letter;       /* of its option, if it has one */
    const char *value; /* of that option, as in base/options.h */
    unsigned traits;
    struct alteration alteration; /* of a resource, ALL_RESOURCES unless it is stated */
};

struct pbs_names {
    const struct pbs_name *rows;
    size_t count;
};

extern const struct pbs_names pbs_attribute_names; /* of the letters, and of -W */
extern const struct pbs_names pbs_resource_names;  /* of -l */

/* Both give NULL if there is none. */
const struct pbs_name *pbs_find_name(const struct pbs_names *names, const char *name);
const struct pbs_name *pbs_find_letter(char letter);

/* Both go by the name of a setting. The row is NULL if there is none. */
const struct pbs_name *pbs_row_of(const char *name);
unsigned pbs_traits_of(const char *name);

MUST_USE enum err_code pbs_apply_name(struct pbs_request *request, const struct pbs_name *row,
                                      const struct pbs_setting *setting, struct err *err);

#endif
