/* sections.h - the parts at the top of a site file. Each adds to the reader's site.
 *
 * Private to src/site.
 */
#ifndef SITE_SECTIONS_H
#define SITE_SECTIONS_H

#include "site/reader.h"

key_fn section_read_nodes;
key_fn section_read_pools;
key_fn section_read_partitions;
key_fn section_read_switches;
key_fn section_read_accounts;
key_fn section_read_qos;
key_fn section_read_users;
key_fn section_read_fair_share;
key_fn section_read_licences;
key_fn section_read_environments;
key_fn section_read_filesystems;
key_fn section_read_dialect; /* into a Dialect */
key_fn section_read_resource_names;
key_fn section_read_baseline;
key_fn section_read_reboots; /* into a struct site_reboots */
key_fn section_read_hooks;
key_fn section_read_limits;
key_fn section_read_scheduling;
key_fn section_read_software;
key_fn section_read_reservations;
key_fn section_read_time_zone; /* into a char *, its name */
key_fn section_read_store;     /* into a char *, left NULL for SQLite */
key_fn section_read_retention; /* into a struct site_retention */
key_fn section_read_people;    /* into a struct site_people */
key_fn section_read_mail;      /* into a struct site_mail */

key_fn section_read_about;    /* into a struct site_about */
key_fn section_read_services; /* into the bits of a struct site_labels */

key_fn section_read_portal_login;
key_fn section_read_portal_nodes;

key_fn section_read_condos;
key_fn section_read_preempt_mode;   /* into a PreemptMode */
key_fn section_read_warning_signal; /* into a uint32_t */

/* Reads a map that has the keys of a partition besides `own`, which go into the condo. It adds the
 * partition, and gives the condo its name and nodes. */
MUST_USE enum err_code section_read_condo_partition(struct reader *reader, const struct value *map,
                                                    const struct key_table *own,
                                                    struct site_condo *condo, struct err *err);

/* In a row with a LIST_FIELD. Directories allow nearly anything in a name, blanks too, as in
 * "domain users". */
#define NAMES_OF_PEOPLE .check = value_check_printable, .separators = ","

key_fn section_read_submitters; /* into a struct site_people */
key_fn section_read_job_limits; /* into a LIST_FIELD of Limit * */
key_fn section_read_budget;     /* into a Budget * */

/* Keys of a node, into its Hardware. The devices come after the GPUs. */
key_fn section_read_gpus;
key_fn section_read_gpu_devices;

key_fn section_read_node_switch; /* into the size_t of its island */

key_fn section_read_inventory; /* into a struct site_inventory */
void section_default_inventory(struct site *site);

key_fn section_read_portal;

MUST_USE enum err_code section_add_node(struct reader *reader, const struct site_node *node,
                                        size_t line, struct err *err);

/* Once all nodes are read. */
void section_grade_nodes(struct site *site);

/* For a site that declares none. */
MUST_USE enum err_code section_imply_environments(struct reader *reader, struct err *err);
MUST_USE enum err_code section_add_main_partition(struct reader *reader, struct err *err);

#endif
