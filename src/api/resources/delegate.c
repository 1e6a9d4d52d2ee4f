#include "api/resources/delegate.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/resources/arguments.h"
#include "api/resources/document.h"
#include "api/resources/listing.h"
#include "api/resources/remarks.h"
#include "base/alloc.h"
#include "base/io.h"
#include "base/paths.h"
#include "base/say.h"
#include "base/strlist.h"
#include "net/call_key.h"

enum {
    MOST_OUTPUT_BYTES = 64 << 20,
    MOST_WORD_BYTES = 100000, /* the kernel takes a little more */
};

struct run {
    struct strlist argv;
    struct buf output;
    struct buf remarks;
    bool succeeded;
};

static void run_free(struct run *run)
{
    strlist_free(&run->argv);
    buf_free(&run->output);
    buf_free(&run->remarks);
}

#define AUTO_RUN __attribute__((cleanup(run_free)))

static enum err_code fill_word(const struct api_request *request, const char *word,
                               struct strlist *argv, struct err *err)
{
    size_t start = strcspn(word, "{");
    if (!word[start]) {
        strlist_add(argv, word);
        return ERR_NONE;
    }
    if (start == 0 && !strings_contain(argv->items, argv->count, "--"))
        return err_set(err, ERR_SYSTEM, "%s would be read as an option", word);
    char *name = arena_strndup(request->arena, word + start + 1, strcspn(word + start + 1, ".}"));
    const json_t *value = argument(request, name);
    char *text = json_is_boolean(value) ? "" : argument_text(request, name);
    char **items = &text;
    size_t count = value && !json_is_false(value);
    if (strstr(word, "...}"))
        items = argument_list(request, name, &count);
    for (size_t i = 0; i < count; i++) {
        if (strlen(items[i]) > MOST_WORD_BYTES)
            return err_set(err, ERR_TOO_BIG, "%s may have at most %d bytes", name, MOST_WORD_BYTES);
        strlist_adopt(argv,
                      xasprintf("%.*s%s%s", (int)start, word, items[i], strchr(word, '}') + 1));
    }
    return ERR_NONE;
}

static char **variables_for(const struct api_request *request)
{
    struct arena *arena = request->arena;
    char **variables = NULL;
    size_t count = 0;
    ARENA_PUSH(arena, variables, count, SAY_CODE_VARIABLE "=1");
    if (call_key_chosen())
        ARENA_PUSH(arena, variables, count,
                   arena_printf(arena, CALL_KEY_VARIABLE "=%s", call_key_chosen()));
    for (char **entry = environ; *entry; entry++)
        ARENA_PUSH(arena, variables, count, *entry);
    ARENA_PUSH(arena, variables, count, NULL);
    return variables;
}

static enum err_code spawn_and_wait(const struct api_request *request, const int streams[3],
                                    struct run *run, struct err *err)
{
    AUTO_FREE char *folder = paths_program_folder();
    AUTO_FREE char *path = xasprintf("%s/%s", folder, run->argv.items[0]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    pid_t child = 0;
    errno = posix_spawn(&child, path, &actions, NULL, run->argv.items, variables_for(request));
    posix_spawn_file_actions_destroy(&actions);
    if (errno == E2BIG)
        return err_set(err, ERR_TOO_BIG, "the request names too much at once");
    int status = 0;
    if (errno || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return err_sys(err, "cannot run %s", path);
    run->succeeded = status == 0;
    return ERR_NONE;
}

static enum err_code try_run(const struct api_request *request, struct run *run, struct err *err)
{
    const struct delegate *delegate = api_detail(request);
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, delegate->line, " ");
    for (size_t i = 0; i < words.count; i++)
        TRY(fill_word(request, words.items[i], &run->argv, err));
    if (!run->argv.items)
        return err_set(err, ERR_SYSTEM, "%s has no command", request->operation);

    const char *text = delegate->input ? argument_text(request, delegate->input) : NULL;
    AUTO_CLOSE int input = -1;
    AUTO_CLOSE int output = -1;
    AUTO_CLOSE int remarks = -1;
    TRY(io_open_text(text ? text : "", &input, err));
    TRY(io_open_text("", &output, err));
    TRY(io_open_text("", &remarks, err));
    TRY(spawn_and_wait(request, (int[]){input, output, remarks}, run, err));
    lseek(output, 0, SEEK_SET);
    lseek(remarks, 0, SEEK_SET);
    TRY(io_read_all(output, "the answer", MOST_OUTPUT_BYTES, &run->output, err));
    return io_read_all(remarks, "the answer", MOST_OUTPUT_BYTES, &run->remarks, err);
}

static enum err_code failure_of(const struct run *run, struct err *err)
{
    return remarks_as_error(run->argv.items[0], buf_text(&run->remarks), err);
}

static enum err_code run_well(const struct api_request *request, struct run *run, struct err *err)
{
    TRY(try_run(request, run, err));
    return run->succeeded ? ERR_NONE : failure_of(run, err);
}

static enum err_code list(const struct api_request *request, struct listing *listing,
                          struct err *err)
{
    AUTO_RUN struct run run = {0};
    TRY(run_well(request, &run, err));
    return listing_take_json(listing, buf_text(&run.output), err);
}

enum err_code delegate_list(struct api_request *request, struct err *err)
{
    return listing_answer(request, list, err);
}

enum err_code delegate_archive(struct api_request *request, struct err *err)
{
    /* One more than the page tells whether there is another. */
    size_t limit = (size_t)api_integer(request, "limit");
    put_count(request->parameters, "limit", (int64_t)limit + 1);
    AUTO_RUN struct run run = {0};
    TRY(run_well(request, &run, err));
    json_auto_t *all = json_loads(buf_text(&run.output), 0, NULL);
    if (!json_is_array(all))
        return err_set(err, ERR_SYSTEM, "the listing is malformed");
    size_t count = json_array_size(all);
    json_t *items = json_array();
    for (size_t i = 1; i <= LESSER(count, limit); i++)
        json_array_append(items, json_array_get(all, count - i));
    json_int_t last =
        json_integer_value(json_object_get(json_array_get(items, limit - 1), "number"));
    const char *next = count > limit ? arena_printf(request->arena, "%lld", last) : NULL;
    return api_answer(request, STATUS_OK, document_list(items, next, -1));
}

/* Its status may be its verdict, as that of `drover lint` is. */
enum err_code delegate_object(struct api_request *request, struct err *err)
{
    AUTO_RUN struct run run = {0};
    TRY(try_run(request, &run, err));
    json_t *object = json_loads(buf_text(&run.output), 0, NULL);
    return object ? api_answer(request, STATUS_OK, object) : failure_of(&run, err);
}

enum err_code delegate_csv(struct api_request *request, struct err *err)
{
    AUTO_RUN struct run run = {0};
    TRY(run_well(request, &run, err));
    json_t *sheet = json_object();
    put_text(sheet, "csv", buf_text(&run.output));
    return api_answer(request, STATUS_OK, sheet);
}

static enum err_code change(struct api_request *request, unsigned status, struct err *err)
{
    AUTO_RUN struct run run = {0};
    TRY(run_well(request, &run, err));
    if (run.output.len > 0 && run.output.data[run.output.len - 1] == '\n')
        buf_truncate(&run.output, run.output.len - 1);
    return answer_done(request, status, buf_text(&run.output),
                       remarks_as_warnings(run.argv.items[0], buf_text(&run.remarks)));
}

enum err_code delegate_change(struct api_request *request, struct err *err)
{
    return change(request, STATUS_OK, err);
}

enum err_code delegate_creation(struct api_request *request, struct err *err)
{
    return change(request, STATUS_CREATED, err);
}
