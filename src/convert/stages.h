/* stages.h - the draft's data and the stages that fill it in, shared by draft_*.c alone. */
#ifndef CONVERT_STAGES_H
#define CONVERT_STAGES_H

#include "base/bitmap.h"
#include "base/strlist.h"
#include "convert/draft.h"
#include "convert/yaml.h"

struct draft_node {
    size_t position;
    const char *slurm_name;
    char *name;
    char *address;                /* NULL if it is the name */
    const struct conf_line *line; /* with its defaults */
    json_t *entry;                /* its keys in the site file, but for those two */
    struct conf_lines gres;       /* those that name it */
    struct draft_switch *island;
};

struct draft_partition {
    const struct conf_line *line; /* with its defaults */
    const char *name;
    struct bitmap *nodes;
    size_t node_count;
    json_t *entry;
    int64_t tier;
    bool is_condo;
};

struct draft {
    struct conf *conf;
    struct arena *arena;
    const struct slurm_files *files;
    json_t *site;
    GHashTable *settings; /* the last line to give each key, by the key in lower case */
    GPtrArray *nodes;
    GHashTable *nodes_by_name; /* Slurm's */
    size_t listed_nodes;
    GPtrArray *partitions;
    GHashTable *accounts; /* by name, in lower case */
    GHashTable *qos;      /* likewise, their entries */
};

/* The line of a setting of the whole cluster, or an empty one. */
const struct conf_line *draft_setting(const struct draft *draft, const char *key);

/* As conf_find, conf_take and conf_take_if, on that line. */
struct conf_pair *draft_find_setting(const struct draft *draft, const char *key);
const char *draft_take_setting(const struct draft *draft, const char *key);
bool draft_take_setting_if(const struct draft *draft, const char *key, const char *words);

/* The name, or else, with a note, the nearest that the site file accepts. `taken` may be NULL; if
 * not, the result is unlike all in it, and is added. `punctuation` is allowed besides "._-". */
char *draft_name(struct draft *draft, const struct conf_line *line, const char *name,
                 const char *punctuation, GHashTable *taken);

/* Within the limit on the names in all host lists together. */
MUST_USE enum err_code draft_expand(struct draft *draft, const struct conf_line *line,
                                    const char *key, struct strlist *names, struct err *err);

/* Notes that these nodes are not declared, if there are any. */
void draft_note_unknown(struct draft *draft, const struct conf_line *line,
                        const struct strlist *names);

/* A folded host list, or a list of them if it is long. The caller owns it. */
json_t *draft_hosts(char *const *names, size_t count);

/* The line's remark, which the caller owns; NULL if it has none. */
MUST_USE enum err_code draft_read_remark(const struct conf_line *line, json_t **remark,
                                         struct err *err);

/* Puts the remark's keys in the entry. A null removes one. */
MUST_USE enum err_code draft_apply_remark(const struct conf_line *line, json_t *entry,
                                          struct err *err);

/* In this order. */
MUST_USE enum err_code draft_read_nodes(struct draft *draft, struct err *err);
MUST_USE enum err_code draft_read_gpus(struct draft *draft, struct err *err);
MUST_USE enum err_code draft_read_switches(struct draft *draft, struct err *err);
MUST_USE enum err_code draft_write_nodes(struct draft *draft, struct err *err);
MUST_USE enum err_code draft_read_qos(struct draft *draft, struct err *err);
MUST_USE enum err_code draft_read_accounts(struct draft *draft, struct err *err);
MUST_USE enum err_code draft_read_partitions(struct draft *draft, struct err *err);
MUST_USE enum err_code draft_find_condos(struct draft *draft, struct err *err);
MUST_USE enum err_code draft_write_partitions(struct draft *draft, struct err *err);
MUST_USE enum err_code draft_read_settings(struct draft *draft, struct err *err);

/* Adds the users of the account and of those below it, as keys. False if it is unknown. */
bool draft_add_users_of(const struct draft *draft, const char *account, json_t *users);

/* The QOS's entry, which is made, with a note, if only its name is known. */
json_t *draft_qos(struct draft *draft, const struct conf_line *line, const char *name);

/* Both take Slurm's PreemptMode, which may be NULL. The second sets the entry's `preempt`. */
bool draft_mode_preempts(const char *mode);
void draft_set_preempt(json_t *entry, const char *mode);

#endif
