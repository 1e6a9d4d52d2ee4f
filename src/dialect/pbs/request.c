#include "dialect/pbs/request.h"

#include <string.h>

#include "base/text.h"
#include "model/wire.h"

void pbs_notice_ignored(struct pbs_request *request, const struct pbs_setting *setting,
                        const char *why)
{
    if (setting->layer != PBS_FROM_JOB)
        notices_add(&request->options->notices, "%s is ignored: %s",
                    pbs_setting_label(request->options, setting), why);
}

const struct pbs_name *pbs_find_name(const struct pbs_names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (names->rows[i].name && strcmp(names->rows[i].name, name) == 0)
            return &names->rows[i];
    return NULL;
}

const struct pbs_name *pbs_find_letter(char letter)
{
    for (size_t i = 0; letter && i < pbs_attribute_names.count; i++)
        if (pbs_attribute_names.rows[i].letter == letter)
            return &pbs_attribute_names.rows[i];
    return NULL;
}

const struct pbs_name *pbs_row_of(const char *name)
{
    return text_starts_with(name, PBS_RESOURCE)
               ? pbs_find_name(&pbs_resource_names, name + strlen(PBS_RESOURCE))
               : pbs_find_name(&pbs_attribute_names, name);
}

unsigned pbs_traits_of(const char *name)
{
    const struct pbs_name *row = pbs_row_of(name);
    return (row ? row->traits : 0U) | (text_starts_with(name, PBS_RESOURCE) ? PBS_KEPT : 0U);
}

enum err_code pbs_translate(struct pbs_request *request, const struct pbs_setting *setting,
                            pbs_translate_fn *translate, struct err *err)
{
    if (translate(request, setting, err) == ERR_NONE)
        return ERR_NONE;
    err_prefix(err, "%s", pbs_setting_label(request->options, setting));
    return err->code;
}

enum err_code pbs_apply_name(struct pbs_request *request, const struct pbs_name *row,
                             const struct pbs_setting *setting, struct err *err)
{
    if (row->support == OPTION_REFUSED)
        return err_set(err, ERR_UNSUPPORTED, "%s is not supported: %s",
                       pbs_setting_label(request->options, setting), row->help);
    if (row->support == OPTION_IGNORED)
        pbs_notice_ignored(request, setting, row->help);
    return row->translate ? pbs_translate(request, setting, row->translate, err) : ERR_NONE;
}

PBS_TRANSLATOR(refuse_unknown)
{
    struct spelling spelling = {.typed = setting->name};
    for (size_t i = 0; i < pbs_attribute_names.count; i++)
        if (pbs_attribute_names.rows[i].name)
            spelling_offer(&spelling, pbs_attribute_names.rows[i].name);
    if (spelling_is_close(&spelling))
        return err_set(err, ERR_INVALID, "Undefined attribute; did you mean %s?", spelling.nearest);
    return err_set(err, ERR_INVALID, "Undefined attribute");
}

static void keep_attributes(struct pbs_request *request)
{
    struct arena *arena = request->options->notices.arena;
    Batch *batch = request->submit->request->batch;
    for (size_t i = 0; i < request->options->count; i++) {
        const struct pbs_setting *setting = &request->options->settings[i];
        if (!(pbs_traits_of(setting->name) & PBS_KEPT))
            continue;
        Attribute *attribute = wire_new(arena, &attribute__descriptor);
        attribute->name = arena_strdup(arena, setting->name);
        attribute->value = arena_strdup(arena, setting->value);
        ARENA_PUSH(arena, batch->attributes, batch->n_attributes, attribute);
    }
}

enum err_code pbs_build_request(struct pbs_request *request, struct err *err)
{
    struct arena *arena = request->options->notices.arena;
    JobRequest *job = wire_new(arena, &job_request__descriptor);
    job->resources = wire_new(arena, &resources__descriptor);
    job->batch = wire_new(arena, &batch__descriptor);
    job->batch->fresh_environment = job->batch->login = true;
    job->mail_events = MAIL_EVENT__MAIL_ABORT;
    request->submit = wire_new(arena, &submit__descriptor);
    request->submit->request = job;
    for (size_t i = 0; i < request->options->count; i++) {
        struct pbs_setting setting = request->options->settings[i];
        if (text_starts_with(setting.name, PBS_RESOURCE))
            continue;
        const struct pbs_name *row = pbs_find_name(&pbs_attribute_names, setting.name);
        TRY(row ? pbs_apply_name(request, row, &setting, err)
                : pbs_translate(request, &setting, refuse_unknown, err));
    }
    static const char *const interactive_only[] = {"forward_x11", "run_script"};
    for (size_t i = 0; !job->interactive && i < COUNT_OF(interactive_only); i++)
        if (pbs_setting(request->options, interactive_only[i]))
            pbs_notice_ignored(request, pbs_setting(request->options, interactive_only[i]),
                               "it goes with -I");
    request->submit->hold |= request->depend.on > 0;
    TRY(pbs_translate_resources(request, err));
    keep_attributes(request);
    return ERR_NONE;
}
