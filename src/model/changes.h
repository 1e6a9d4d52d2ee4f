/* changes.h - what the core hands to the store: changes that are committed together, in order. */
#ifndef MODEL_CHANGES_H
#define MODEL_CHANGES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "model/archive.pb-c.h"
#include "model/step.pb-c.h"

/* Everything but jobs and steps is a record: bytes under a kind and a name. The numbers are stored,
 * and records load in this order. */
enum record_kind {
    RECORD_LEDGER = 0,       /* the store's own */
    RECORD_BLOB = 1,         /* a part of a payload, named by its digest */
    RECORD_NODE = 2,         /* a NodeStatus, named by its node */
    RECORD_ANSWER = 3,       /* an Answer, named by a big-endian serial number */
    RECORD_ENROLMENT = 4,    /* an Enrolment, named by its node */
    RECORD_RESERVATION = 10, /* a Reservation, by its name */
    /* Those of account.proto, under their names; tabs join the parts of a name. */
    RECORD_ACCOUNT = 20,
    RECORD_MEMBER = 21,
    RECORD_USER = 22,
    RECORD_QOS = 23,
    RECORD_USAGE = 24,
    RECORD_SPENDING = 25,
    RECORD_CRONTAB = 30,       /* a Crontab, named by its uid in digits */
    RECORD_CONDO_MEMBER = 200, /* a CondoMember, named by its condo, a tab and its user */
    RECORD_ADVISORY = 220,     /* an Advisory, by its name */
    RECORD_ARCHIVE_MARKS = 240,
    RECORD_ASSET = 241,         /* an AssetRecord, named by its node, a tab and its component */
    RECORD_FAULT = 242,         /* a Fault, named by its id */
    RECORD_SCHEDULED_RUN = 360, /* a ScheduledRun, named by its kind, a dash and its file system */
    RECORD_SPACE = 380,         /* a Space, named by its quota_key */
    RECORD_ALLOCATION = 500,    /* an Allocation, by its name */
    RECORD_PASS = 720,          /* a Pass, by its id */

    /* From here on they are neither loaded nor counted in the totals; see store/archive.h. */
    RECORD_FIRST_ARCHIVED = 1000,
    RECORD_AUDIT_ENTRY = RECORD_FIRST_ARCHIVED, /* these two are named by an archive_name */
    RECORD_NOTICE = 1001,
    RECORD_HEIRLOOM = 1530, /* a file, by its path; see controller/heirlooms.h */
    /* One of each at most, with no name; see bundle.proto. */
    RECORD_DEPARTURE = 1580, /* a Removal */
    RECORD_ARRIVAL = 1581,   /* likewise */
    RECORD_HORIZON = 1582,
};

struct bytes {
    const void *data;
    size_t length;
};

/* Big-endian, so that names sort by time. The time is never earlier than the record's own. */
struct archive_name {
    uint64_t time;
    uint64_t number;
};

struct archive_name archive_name_of(int64_t at_ms, uint64_t number);

/* The numbers are in backups and archives. */
enum change_kind {
    CHANGE_PUT_JOB,
    CHANGE_RETIRE_JOB, /* the attempt stays as history, but is not loaded again */
    CHANGE_PUT_RECORD,
    CHANGE_DROP_RECORD,
    CHANGE_PUT_STEP, /* once it has ended, it is history and is not loaded again */
    CHANGE_DROP_JOB, /* an attempt that is history, with its steps */
};

/* What a job's attempt is looked up by. */
struct job_key {
    uint64_t id;
    uint32_t attempt;
    uint32_t uid;
    uint64_t array_id;
    int64_t submit_ms;
    int64_t end_ms; /* 0 until it ends */

    /* Backups and archives leave these out. */
    JobState state;
    uint32_t account_hash;
    uint32_t name_hash;
    bool has_dependencies;
};

struct job_key changes_job_key(const Job *job);

/* The same in any case. It is stored, so it never changes. */
uint32_t changes_hash_name(const char *name);

struct change {
    enum change_kind kind;
    enum record_kind record_kind;
    struct bytes name;
    struct bytes body;
    struct job_key job; /* for a step: the id, the attempt, and the step's own end */
    uint32_t step;
};

/* The state of affairs once the changes are made. */
struct totals {
    uint64_t next_job_id;
    uint64_t live_jobs;
    uint64_t records; /* without the ledger */
    uint64_t open_steps;
};

/* A zeroed one is empty. It keeps its own copy of all that it is given. */
struct changes {
    struct change *items;
    size_t count;
    struct totals totals;
    struct arena arena;
};

void changes_free(struct changes *changes);

void changes_put_job(struct changes *changes, const Job *job);
void changes_put_packed_job(struct changes *changes, struct job_key key, struct bytes packed);
void changes_retire_job(struct changes *changes, const Job *job);
void changes_drop_job(struct changes *changes, struct job_key key);
void changes_put_step(struct changes *changes, const Step *step);
void changes_put_bytes(struct changes *changes, enum record_kind kind, struct bytes name,
                       struct bytes body);
void changes_put_message(struct changes *changes, enum record_kind kind, struct bytes name,
                         const void *message);
void changes_drop_record(struct changes *changes, enum record_kind kind, struct bytes name);

/* An audit entry or a notice, with the marks, which must count it already. */
void changes_put_archived(struct changes *changes, const ArchiveMarks *marks, enum record_kind kind,
                          uint64_t number, const void *message);

enum {
    PAYLOAD_PARTS = 3
};

/* The script, the environment or the arguments, for code that treats them alike. */
ProtobufCBinaryData *payload_part(Payload *payload, size_t part);

#endif
