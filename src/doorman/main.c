/* drover-doorman: what the portal needs of root, for one knock. See model/pass.proto.
 *
 * The agent starts it with the portal's connection as its input. It takes the portal's word for
 * nothing: the kernel says who knocks, the controller says how people log in, and the credential is
 * checked here. Then it becomes the user, to open or end a session or to start their valet. It
 * also asks for the portal's next certificate, which takes no credential but the portal's user.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/io.h"
#include "base/paths.h"
#include "base/say.h"
#include "doorman/doorman.h"
#include "model/wire.h"
#include "net/client.h"
#include "net/dial.h"
#include "net/pass.h"
#include "net/portal_user.h"
#include "net/privilege.h"
#include "net/unix.h"

enum {
    PORTAL = STDIN_FILENO,
    VALETS_SOCKET = 3,
    LIFE_S = 90,
    LONGEST_KNOCK = 8192,
};

static enum err_code admit_portal(struct arena *arena, const DoorSettings **settings,
                                  struct err *err)
{
    Owner caller = OWNER__INIT;
    TRY(unix_identify(PORTAL, &caller, arena, err));
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_READ_DOOR, NULL, arena, &reply, err));
    *settings = reply->passes->settings;
    if (!*settings)
        return err_set(err, ERR_SYSTEM, "the controller's reply holds no settings");
    if (caller.uid != geteuid() && !portal_user_is((*settings)->portal_user, caller.uid))
        return err_set(err, ERR_UNSUPPORTED, "only the portal's user may ask for a doorman");
    return ERR_NONE;
}

static enum err_code read_knock(struct arena *arena, Knock **knock, struct err *err)
{
    __attribute__((cleanup(frame_reader_free))) struct frame_reader reader = {0};
    const void *body = NULL;
    size_t length = 0;
    enum frame_status status = FRAME_PARTIAL;
    while ((status = frame_reader_next(&reader, &body, &length)) == FRAME_PARTIAL)
        if (reader.bytes.len > LONGEST_KNOCK || frame_reader_fill_one(&reader, PORTAL, NULL) <= 0)
            break;
    bool is_whole = status == FRAME_READY && length <= LONGEST_KNOCK;
    *knock = is_whole ? wire_unpack(arena, &knock__descriptor, body, length) : NULL;
    if (reader.bytes.data)
        explicit_bzero(reader.bytes.data, reader.bytes.len);
    if (!*knock)
        return err_set(err, ERR_INVALID, "the knock is malformed");
    struct in6_addr address;
    if (inet_pton(AF_INET, (*knock)->address, &address) != 1 &&
        inet_pton(AF_INET6, (*knock)->address, &address) != 1)
        (*knock)->address = "";
    return ERR_NONE;
}

static bool send_answer(int connection, const DoorAnswer *answer)
{
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, answer);
    return io_write_all(connection, frame.data, frame.len);
}

static enum err_code open_session(const Knock *knock, const char *way, const Pass *token,
                                  struct arena *arena, struct err *err)
{
    AddPass wish = ADD_PASS__INIT;
    wish.kind = PASS__KIND__SESSION;
    wish.name =
        arena_printf(arena, "by %s%s%s", way, *knock->address ? " from " : "", knock->address);
    wish.parent = token ? token->id : "";
    struct new_pass made;
    TRY(pass_make(wish, arena, &made, err));
    DoorAnswer answer = DOOR_ANSWER__INIT;
    answer.session = made.pass;
    answer.secret = made.secret;
    send_answer(PORTAL, &answer);
    return ERR_NONE;
}

static enum err_code end_session(const Pass *session, struct arena *arena, struct err *err)
{
    ChoosePasses choice = CHOOSE_PASSES__INIT;
    choice.id = session->id;
    TRY(client_ask(CALL__BODY_REVOKE_PASSES, &choice, arena, NULL, err));
    send_answer(PORTAL, &(DoorAnswer)DOOR_ANSWER__INIT);
    return ERR_NONE;
}

/* The agent's log is no place for what a user's programs write. */
static bool keep_only_portal(void)
{
    if (dup2(PORTAL, VALETS_SOCKET) < 0)
        return false;
    closefrom(VALETS_SOCKET + 1);
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDERR_FILENO; fd >= STDIN_FILENO; fd--)
        if (nothing < 0 || dup2(nothing, fd) < 0)
            return false;
    return true;
}

/* In a child, so that the doorman's place at the agent is free again, and the valet outlasts it. */
static enum err_code start_valet(const Owner *user, struct arena *arena, struct err *err)
{
    AUTO_FREE char *programs = paths_program_folder();
    char *valet = arena_printf(arena, "%s/drover-valet", programs);
    if (access(valet, X_OK) < 0)
        return err_sys(err, "%s cannot run %s", user->user_name, valet);
    pid_t pid = fork();
    if (pid != 0)
        return pid < 0 ? err_sys(err, "cannot start a process of %s", user->user_name) : ERR_NONE;
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    if (setsid() >= 0 && keep_only_portal()) {
        char **environment = profile_adopt(user, arena);
        if (send_answer(VALETS_SOCKET, &(DoorAnswer)DOOR_ANSWER__INIT))
            execve(valet, (char *[]){valet, NULL}, environment);
    }
    _exit(EXIT_FAILURE);
}

/* The names in it are the site's and this machine's, and never the portal's choice. */
static enum err_code certify(const Knock *knock, struct arena *arena, struct err *err)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    CertifyPortal wish = CERTIFY_PORTAL__INIT;
    wish.host = host;
    wish.public_key = knock->public_key;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_CERTIFY_PORTAL, &wish, arena, &reply, err));
    DoorAnswer answer = DOOR_ANSWER__INIT;
    answer.certificate = reply->portal_certificate->certificate;
    send_answer(PORTAL, &answer);
    return ERR_NONE;
}

static enum err_code answer(const DoorSettings *settings, struct arena *arena, struct err *err)
{
    Knock *knock = NULL;
    TRY(read_knock(arena, &knock, err));
    if (knock->kind == KNOCK__KIND__CERTIFY)
        return certify(knock, arena, err);
    Owner user = OWNER__INIT;
    const Pass *pass = NULL;
    if (knock->kind == KNOCK__KIND__PASSWORD)
        TRY(proof_by_password(settings, knock, arena, &user, err));
    else if (knock->kind == KNOCK__KIND__PROXY)
        TRY(proof_by_proxy(settings, knock, arena, &user, err));
    else
        TRY(proof_by_pass(settings, knock, arena, &user, &pass, err));
    explicit_bzero(knock->secret, strlen(knock->secret));
    TRY(privilege_drop(&user, err));

    if (!pass)
        return open_session(knock, knock->kind == KNOCK__KIND__PROXY ? "sign-on" : "password", NULL,
                            arena, err);
    if (knock->kind == KNOCK__KIND__TOKEN)
        return open_session(knock, "token", pass, arena, err);
    if (knock->kind == KNOCK__KIND__LOG_OUT)
        return end_session(pass, arena, err);
    if (knock->kind == KNOCK__KIND__VALET)
        return start_valet(&user, arena, err);
    return err_set(err, ERR_UNSUPPORTED, "this doorman does not know the knock");
}

static void serve(void)
{
    AUTO_ARENA struct arena arena = {0};
    alarm(LIFE_S);
    /* It holds passwords, and must leave no core. */
    prctl(PR_SET_DUMPABLE, 0);
    fcntl(PORTAL, F_SETFL, 0);
    const DoorSettings *settings = NULL;
    struct err err;
    if (admit_portal(&arena, &settings, &err)) {
        dial_refuse(PORTAL, &err);
        return;
    }
    dial_answer(PORTAL, &(NodeReply)NODE_REPLY__INIT);
    if (answer(settings, &arena, &err)) {
        DoorAnswer refusal = DOOR_ANSWER__INIT;
        refusal.code = err.code;
        refusal.message = err.message;
        send_answer(PORTAL, &refusal);
    }
}

int main(int argc, char **argv)
{
    struct err err;
    if (argc == 2 && strcmp(argv[1], PROFILE_REPORT_VERB) == 0)
        return profile_report(&err) ? EXIT_FAILURE : EXIT_SUCCESS;
    if (argc != 2 || strcmp(argv[1], "serve") != 0 || !getenv(PATHS_SOCKET_VARIABLE)) {
        say_error("this program is started by the agent, for the portal");
        return EXIT_FAILURE;
    }
    serve();
    return EXIT_SUCCESS;
}
