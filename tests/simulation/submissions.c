/* submissions.c - jobs of every kind. */
#include <string.h>

#include "core/reservations/reservations.h"
#include "head.h"
#include "model/staging.h"
#include "promises.h"
#include "workload.h"

static Chunk *some_chunk(void)
{
    Chunk *chunk = MAKE(Chunk, chunk, .cpus_per_task = ANY(uint32_t, 1, 1, 2, 2, 3, 4));
    chunk->memory_basis = ANY(MemoryBasis, MEMORY_BASIS__MEMORY_BASIS_DEFAULT,
                              MEMORY_BASIS__PER_NODE, MEMORY_BASIS__PER_CPU);
    if (chunk->memory_basis)
        chunk->memory_mib = roll(1, chunk->memory_basis == MEMORY_BASIS__PER_CPU ? 800 : 3000);
    if (one_in(5)) {
        Gres *gpus = MAKE(Gres, gres, .name = "gpu", .count = roll(1, 2));
        gpus->type = ANY_TEXT("", "", "", "v100", "a100");
        PUSH(chunk, gres, gpus);
    }
    if (one_in(8))
        chunk->constraint = ANY_TEXT("new", "old", "[rack1|rack2]", "old|new");
    if (one_in(12))
        chunk->prefer = "new";
    if (one_in(10))
        chunk->tmp_mib = roll(1, 3000);
    return chunk;
}

static void ask_for_one_node(Resources *resources)
{
    PUSH(resources, chunks, some_chunk());
    resources->exclusive = one_in(10);
}

static void ask_for_several_nodes(Resources *resources)
{
    Chunk *chunk = some_chunk();
    PUSH(resources, chunks, chunk);
    if (one_in(3)) {
        chunk->tasks = roll(2, 5);
        return;
    }
    chunk->min_nodes = roll(1, 3);
    chunk->max_nodes = chunk->min_nodes + roll(0, 1);
    resources->contiguous = one_in(8);
    resources->spread = one_in(8);
}

static void ask_for_copies(Resources *resources)
{
    for (int count = roll(1, 2); count > 0; count--) {
        Chunk *chunk = some_chunk();
        chunk->copies = roll(1, 2);
        PUSH(resources, chunks, chunk);
    }
    resources->arrangement = roll(ARRANGEMENT__ARRANGE_FREELY, ARRANGEMENT__ARRANGE_PACKED);
    resources->group_by = ANY_TEXT("", "", "", "switch", "rack");
}

static void ask_for_slots(Resources *resources)
{
    PUSH(resources, chunks, MAKE(Chunk, chunk, .cpus_per_task = 1));
    SlotRange *slots = MAKE(SlotRange, slot_range, .least = roll(1, 6));
    slots->most = slots->least + roll(0, 4);
    resources->parallel =
        MAKE(Parallel, parallel, .environment = ANY_TEXT("mpi", "smp", "pairs", "turns", "*"));
    PUSH(resources->parallel, slots, slots);
}

static void ask_for_components(Resources *resources)
{
    PUSH(resources, chunks, some_chunk());
    PUSH(resources, chunks, some_chunk());
    Component *component = MAKE(Component, component, .exclusive = one_in(8));
    PUSH(component, partitions, ANY_TEXT("main", "idle"));
    PUSH(resources, components, component);
}

/* Only earlier jobs, so that no circle forms. */
Dependencies *some_dependencies(uint64_t below_id)
{
    Dependencies *all = MAKE(Dependencies, dependencies, .any = one_in(4));
    for (int count = roll(1, 2); count > 0 && below_id > 1; count--) {
        Dependency *term =
            MAKE(Dependency, dependency, .kind = roll(0, DEPENDENCY_KIND__SINGLETON));
        if (term->kind != DEPENDENCY_KIND__SINGLETON)
            term->job_id = roll(one_in(4) ? 1 : GREATER((int)below_id - 6, 1), (int)below_id - 1);
        if (term->kind == DEPENDENCY_KIND__AFTER_START)
            term->delay_s = ANY(uint32_t, 0, 20);
        PUSH(all, terms, term);
    }
    return all;
}

static void ask_for_staging(JobRequest *request, Errand__Kind kind)
{
    struct err err;
    if (staging_ask_for(request, kind, ANY_TEXT("store:data", "store:data%a"), &world.arena, &err))
        broken("set-up", "%s", err.message);
}

static void add_terms(JobRequest *request)
{
    Resources *resources = request->resources;
    if (one_in(6))
        PUSH(resources, licences, MAKE(Licence, licence, .name = "solver", .count = roll(1, 2)));
    if (one_in(8))
        PUSH(resources, filesystems, "scratch");
    if (one_in(20))
        resources->required_nodes = TEXT("n%d", roll(0, 4));
    bool is_reserved = heads_leader() && reservations_find(head_peek(heads_leader()), "course");
    resources->reservation = one_in(is_reserved ? 3 : 50) ? "course" : "";
    request->qos = one_in(8) ? "urgent" : "";
    request->account = one_in(8) ? ANY_TEXT("physics", "physics", "biology", "visitors") : "";
    request->nice = one_in(8) ? roll(1, 100) : 0;
    request->begin_ms = one_in(12) ? true_wall_ms() + roll(0, 100000) : 0;
    request->deadline_ms = one_in(15) ? true_wall_ms() + roll(100000, 400000) : 0;
    request->no_requeue = one_in(8);
    request->cancel_if_dependency_fails = one_in(2);
    request->mail_events = one_in(8) ? roll(1, 2047) : 0;
    request->requeue_status = one_in(10) ? 2 : 0;
    request->error_status = one_in(10) ? 3 : 0;
}

static Submit *plain_submission(const char *partition)
{
    Resources *resources = MAKE(Resources, resources, .exclusive = false);
    PUSH(resources, partitions, (char *)partition);
    JobRequest *request =
        MAKE(JobRequest, job_request, .name = ANY_TEXT("a", "b", "c"), .resources = resources,
             .batch = MAKE(Batch, batch, .work_folder = "/home"));
    request->time_limit_s = ANY(int64_t, 0, 30, 60, 120, 300);
    char *script = TEXT("#!/bin/sh\nsleep %d\n", roll(1, 4));
    Payload *payload = MAKE(Payload, payload, .script = {strlen(script), (uint8_t *)script});
    return MAKE(Submit, submit, .request = request, .payload = payload);
}

static void hear_submitted(struct command *command, const Reply *reply)
{
    if (reply->body_case == REPLY__BODY_FAILURE) {
        if (!command->was_copied) /* a copy could succeed by itself */
            promises_note_refused(command->context);
        return;
    }
    promises_note_acknowledged(command->context, reply->submitted->job_id);
    if (command->call->submit->request->interactive && command->is_over)
        attend_job(command->who, reply->submitted->job_id);
}

static void submit(enum who who, Submit *job)
{
    command_run(
        (struct command){who, TALLY_OTHER_CALLS, hear_submitted, promises_issue_ticket(job)},
        CALL(SUBMIT, submit, job));
}

void submit_anything(void)
{
    static void (*const shapes[])(Resources *) = {
        ask_for_one_node, ask_for_one_node,      ask_for_one_node,
        ask_for_one_node, ask_for_several_nodes, ask_for_several_nodes,
        ask_for_copies,   ask_for_slots,         ask_for_components};
    enum who who = roll(ALICE, DAVE);
    const char *home = who == BOB ? "b" : who == DAVE && !one_in(4) ? "idle" : "a";
    Submit *job = plain_submission(ANY(const char *, "idle", "idle", "idle", "main", home));
    JobRequest *request = job->request;
    if (one_in(8))
        PUSH(request->resources, partitions, "main");
    shapes[roll(0, COUNT_OF(shapes) - 1)](request->resources);
    add_terms(request);
    job->hold = one_in(15);
    if (one_in(4) && heads_leader())
        job->dependencies = some_dependencies(head_peek(heads_leader())->next_job_id);
    request->interactive = one_in(7);
    if (request->interactive)
        job->payload = NULL;
    if (!request->interactive && one_in(5)) {
        job->array_tasks = ANY_TEXT("0-2", "1-4", "1,3,7", "0-8:2");
        job->array_throttle = roll(0, 2);
    }
    if (!request->interactive && one_in(10))
        ask_for_staging(request, ERRAND__KIND__STAGE_IN);
    if (!request->interactive && one_in(10))
        ask_for_staging(request, ERRAND__KIND__STAGE_OUT);
    job->test_only = one_in(15);
    if (job->test_only)
        command_run((struct command){who, TALLY_FORECASTS}, CALL(SUBMIT, submit, job));
    else
        submit(who, job);
}

static void submit_claim(UNUSED void *unused)
{
    enum who who = roll(ALICE, BOB);
    bool by_qos = one_in(3);
    Submit *job = plain_submission(by_qos ? "idle" : who == BOB ? "b" : "a");
    job->request->qos = by_qos ? "urgent" : "";
    (one_in(3) ? ask_for_several_nodes : ask_for_one_node)(job->request->resources);
    submit(who, job);
}

/* Guests fill the cluster, and then owners and urgent jobs come for it together. */
void submit_storm(void)
{
    TALLY(PREEMPTION_STORMS);
    Submit *guests = plain_submission("idle");
    PUSH(guests->request->resources, chunks, MAKE(Chunk, chunk, .cpus_per_task = roll(2, 4)));
    guests->array_tasks = "1-8";
    submit(DAVE, guests);
    for (int count = roll(3, 5); count > 0; count--)
        after(roll(1000, 8000), submit_claim, NULL);
}
