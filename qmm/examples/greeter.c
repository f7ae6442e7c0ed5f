/* Greets each player who joins, by name, with a line from qmm2.json:
 *
 *     "greeter": { "text": "No camping, please." }
 *
 * cc -shared -fPIC -I qmm/include -o greeter.so qmm/examples/greeter.c */

#include <qmm.h>

enum { MAX_CLIENTS = 64 };

static qmm_info info = {
    .major = QMM_MAJOR,
    .minor = QMM_MINOR,
    .name = "Greeter",
    .version = "1.0",
    .description = "Greets each player who joins",
};

static qmm_call engine;
static qmm_result *result;
static const qmm_helpers *qmm;

/* Players also enter the world at each map change and team change, and are not greeted again. */
static int is_new[MAX_CLIENTS];

void QMM_Query(qmm_info **out) {
    *out = &info;
}

int QMM_Attach(qmm_call to_engine, qmm_call to_game, qmm_result *verdict,
               const qmm_helpers *helpers, const qmm_vars *vars) {
    (void)to_game, (void)vars;
    engine = to_engine;
    result = verdict;
    qmm = helpers;
    return 1;
}

void QMM_Detach(void) {}

static void greet(intptr_t client) {
    char userinfo[1024];
    engine(QMM_G_GET_USERINFO, client, userinfo, sizeof userinfo);
    const char *name = qmm->info_value(&info, userinfo, "name");
    const char *text = qmm->config_text(&info, "greeter/text");
    engine(QMM_G_SEND_SERVER_COMMAND, client,
           qmm->format(&info, "print \"Welcome, %s^7! %s\n\"", name, text));
    qmm->log(&info, QMM_LOG_INFO, "Greeted %s", name);
}

static intptr_t carry_on(void) {
    *result = QMM_IGNORED;
    return 0;
}

intptr_t QMM_vmMain_Post(intptr_t number, intptr_t *args) {
    if (number == QMM_GAME_CLIENT_CONNECT) {
        is_new[args[0]] = args[1] && !args[2];
    } else if (number == QMM_GAME_CLIENT_BEGIN && is_new[args[0]]) {
        is_new[args[0]] = 0;
        greet(args[0]);
    }
    return carry_on();
}

intptr_t QMM_vmMain(intptr_t number, intptr_t *args) {
    (void)number, (void)args;
    return carry_on();
}

intptr_t QMM_syscall(intptr_t number, intptr_t *args) {
    (void)number, (void)args;
    return carry_on();
}

intptr_t QMM_syscall_Post(intptr_t number, intptr_t *args) {
    (void)number, (void)args;
    return carry_on();
}
