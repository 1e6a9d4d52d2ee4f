#include "model/modules.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/strlist.h"

#define SHELL_FILE "drover-modules.sh"
#define READ_BOTH ". \"$DROVER_MODULES\"; . \"$0\""
#define STACK_VARIABLE "DROVER_STACK"

enum {
    LONGEST_INTERPRETER_LINE = 256 /* what the kernel reads */
};

static const char *find_lmod(const Software *software, const struct variables *variables)
{
    if (software && *software->lmod_init)
        return software->lmod_init;
    const char *package = variables_get(variables, "LMOD_PKG");
    const char *const usual[] = {
        package ? arena_printf(variables->arena, "%s/init", package) : NULL,
        "/usr/share/lmod/lmod/init",
        "/opt/ohpc/admin/lmod/lmod/init",
        "/usr/local/lmod/lmod/init",
        "/opt/apps/lmod/lmod/init",
    };
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (usual[i] && access(usual[i], X_OK) == 0)
            return usual[i];
    return NULL;
}

/* An interactive bash takes only functions from its environment, and dash drops them on the way to
 * its children, which is why there is BASH_ENV as well. */
static void offer_module(const char *lmod, const char *shell_file, struct variables *variables)
{
    variables_set(variables, "DROVER_LMOD", lmod);
    variables_set(variables, "DROVER_MODULES", shell_file);
    variables_default(variables, "BASH_ENV", shell_file);
    variables_default(variables, "BASH_FUNC_module%%",
                      "() { . \"$DROVER_MODULES\" && drover_start_lmod && module \"$@\"\n}");
    variables_default(variables, "BASH_FUNC_ml%%",
                      "() { . \"$DROVER_MODULES\" && drover_start_lmod && ml \"$@\"\n}");
}

/* The stack's folders come first if it was asked for by name, and otherwise after the user's. */
static void extend_module_path(const SoftwareStack *stack, bool first, struct variables *variables)
{
    const char *own = variables_get(variables, "MODULEPATH");
    AUTO_STRLIST struct strlist folders = {0};
    if (own && !first)
        strlist_split(&folders, own, ":");
    for (size_t i = 0; i < stack->n_module_path; i++)
        strlist_add(&folders, stack->module_path[i]);
    if (own && first)
        strlist_split(&folders, own, ":");
    AUTO_BUF struct buf path = {0};
    for (size_t i = 0; i < folders.count; i++)
        if (!strings_contain(folders.items, i, folders.items[i]))
            buf_printf(&path, "%s%s", i ? ":" : "", folders.items[i]);
    if (path.len)
        variables_set(variables, "MODULEPATH", buf_text(&path));
}

static bool has_word(const ProtobufCBinaryData *text, const char *word)
{
    const uint8_t *end = text->data + text->len;
    size_t length = strlen(word);
    for (const uint8_t *at = text->data; (at = memmem(at, (size_t)(end - at), word, length)); at++)
        if ((at == text->data || !isalnum(at[-1])) && (at + length == end || isspace(at[length])))
            return true;
    return false;
}

/* It may also be in a file that the script reads. */
static bool may_use_modules(const ProtobufCBinaryData *text)
{
    return has_word(text, "module") || has_word(text, "ml") || has_word(text, "source") ||
           has_word(text, ".");
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_plain_shell(const char *program)
{
    static char *const names[] = {"sh", "dash", "ksh", "zsh"};
    return strings_contain(names, COUNT_OF(names), base_name(program));
}

/* Such a shell takes no function from its environment, so it is made to read ours and then the
 * script. */
static void wrap_shell_script(const ProtobufCBinaryData *script, char ***arguments,
                              struct arena *arena)
{
    if (script->len < 2 || memcmp(script->data, "#!", 2) != 0)
        return;
    char *line = arena_strndup(arena, (const char *)script->data + 2,
                               LESSER(script->len - 2, LONGEST_INTERPRETER_LINE));
    line[strcspn(line, "\n")] = '\0';
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, line, " \t");
    size_t shell = words.count > 1 && strcmp(base_name(words.items[0]), "env") == 0;
    if (words.count == 0 || words.count > shell + 2 || !is_plain_shell(words.items[shell]) ||
        !may_use_modules(script))
        return;
    char *reader[5];
    size_t count = 0;
    for (size_t i = 0; i < words.count; i++)
        if (strcmp(words.items[i], "-") != 0 && strcmp(words.items[i], "--") != 0)
            reader[count++] = arena_strdup(arena, words.items[i]);
    reader[count++] = "-c";
    reader[count++] = READ_BOTH;
    *arguments = software_prepend(arena, reader, count, *arguments);
}

static void wrap_interpreted_script(const ProtobufCBinaryData *script, char ***arguments,
                                    struct arena *arena)
{
    char *const reader[] = {**arguments, "-c", READ_BOTH};
    if (is_plain_shell(reader[0]) && may_use_modules(script))
        *arguments = software_prepend(arena, reader, COUNT_OF(reader), *arguments + 1);
}

/* The same for `sh -c COMMAND`. */
static void wrap_shell_command(char **arguments, struct arena *arena)
{
    if (!is_plain_shell(arguments[0]) || !arguments[1] || strcmp(arguments[1], "-c") != 0 ||
        !arguments[2])
        return;
    if (may_use_modules(&(ProtobufCBinaryData){strlen(arguments[2]), (uint8_t *)arguments[2]}))
        arguments[2] = arena_printf(arena, ". \"$DROVER_MODULES\"; %s", arguments[2]);
}

static void wrap_loading(const SoftwareStack *stack, char ***arguments, struct arena *arena)
{
    AUTO_BUF struct buf names = {0};
    strings_join(&names, stack->load, stack->n_load, " ");
    char *const loader[] = {"/bin/bash", "-c",
                            ". \"$DROVER_MODULES\" && drover_load_and_run \"$@\"", "drover",
                            arena_strdup(arena, buf_text(&names))};
    *arguments = software_prepend(arena, loader, COUNT_OF(loader), *arguments);
}

enum err_code modules_wrap(const struct software_wish *wish, char ***arguments,
                           struct variables *variables, struct err *err)
{
    struct arena *arena = variables->arena;
    const SoftwareStack *stack = NULL;
    TRY(software_find_stack(wish->software, wish->stack, &stack, err));
    const char *lmod = find_lmod(wish->software, variables);
    if (!lmod && stack && stack->n_load > 0)
        return err_set(err, ERR_UNSUPPORTED,
                       "the software stack '%s' needs Lmod, which is not in its usual places on "
                       "this node: name it by software.lmod in the site file",
                       stack->name);
    if (lmod) {
        offer_module(lmod, arena_printf(arena, "%s/" SHELL_FILE, wish->program_folder), variables);
        if (wish->interpreted)
            wrap_interpreted_script(wish->script, arguments, arena);
        else if (wish->script)
            wrap_shell_script(wish->script, arguments, arena);
        else
            wrap_shell_command(*arguments, arena);
    }
    const char *present = variables_get(variables, STACK_VARIABLE);
    if (!stack || (present && (!*wish->stack || strcmp(present, stack->name) == 0)))
        return ERR_NONE;
    variables_set(variables, STACK_VARIABLE, stack->name);
    extend_module_path(stack, *wish->stack, variables);
    const char *loaded = variables_get(variables, "LOADEDMODULES");
    if (stack->n_load > 0 && (*wish->stack || !loaded || !*loaded))
        wrap_loading(stack, arguments, arena);
    return ERR_NONE;
}
