#include "busy.h"

#include "base/script.h"
#include "core/asks.h"
#include "dialect/slurm/history_fields.h"
#include "dialect/slurm/queue_fields.h"
#include "dialect/slurm/row.h"
#include "fuzz.h"
#include "model/wire.h"

static const char SITE[] =
    "cluster: fuzz\n"
    "nodes:\n"
    "  - {names: n1, cpus: 4, memory: 8G, features: [fast, rack1], switch: a}\n"
    "  - {names: n2, cpus: 4, memory: 8G, gpus: {v100: 2}, switch: b}\n"
    "switches: [{name: a, parent: top}, {name: b, parent: top}, {name: top}]\n"
    "partitions: [{name: main, nodes: 'n[1-2]', default: true}]\n"
    "parallel_environments: [{name: ompi, nodes: 'n[1-2]'}]\n";

struct rig *busy_new(void)
{
    struct rig *rig = rig_new();
    rig_crash(rig, SITE);
    rig_connect_agent(rig, &rig->agent);
    ask_submit(rig, (struct submission){ALICE, .nodes = 2, .time_limit_s = 600});
    ask_submit(rig, (struct submission){ALICE, .array = "1-4", .throttle = 1});
    ask_submit(rig, (struct submission){BOB, .after = "ok:1"});
    return rig;
}

static void print_every_field(const struct slurm_fields *fields, const struct slurm_row *row)
{
    AUTO_BUF struct buf cells = {0};
    for (size_t i = 0; i < fields->count; i++)
        if (!fields->is_blank || !fields->is_blank(&fields->items[i], row))
            slurm_field_print(&cells, &fields->items[i], row);
}

void busy_finish(struct rig *rig)
{
    rig_pass_ms(rig, 1000);
    const JobList *list = rig_list(rig->core, NULL, &rig->arena);
    struct slurm_view view = {.now_ms = rig->now_ms, .cluster = "fuzz"};
    for (size_t i = 0; i < list->n_jobs; i++) {
        print_every_field(&slurm_queue_job_fields, &(struct slurm_row){&view, list->jobs[i]});
        print_every_field(&slurm_history_fields, &(struct slurm_row){&view, list->jobs[i]});
    }
    core_free(rig_twin(rig));
    rig_free(rig);
}

void busy_submit_script(enum script_kind kind, const uint8_t *bytes, size_t length)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUF struct buf script = {0};
    struct notices notices = {&arena};
    struct err err;
    Submit *submit = wire_new(&arena, &submit__descriptor);
    buf_add(&script, bytes, length);
    if (!ACCEPTED(script_clean(&script, &err)) ||
        !ACCEPTED(script_dialects[kind].read(&script, "job", &notices, &submit->request, &err)))
        return;
    submit->payload = wire_new(&arena, &payload__descriptor);
    submit->payload->script = (ProtobufCBinaryData){script.len, (uint8_t *)script.data};
    if (!*submit->request->name)
        submit->request->name = "job";
    struct rig *rig = busy_new();
    rig_call(rig, ALICE, (Call){.body_case = CALL__BODY_SUBMIT, .submit = submit});
    busy_finish(rig);
}
