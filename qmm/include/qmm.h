/* Everything that a QMM plugin needs from its host: interface 4:3, as QMM 2.6.0 has it.
 *
 * A plugin defines the functions under "Exports". docs/writing-plugins.md explains the rules. The
 * constants have a prefix, so that this can be included beside the game's own headers. */

#ifndef QMM_H
#define QMM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef _WIN32
#define QMM_EXPORT __declspec(dllexport)
#else
#define QMM_EXPORT __attribute__((visibility("default")))
#endif

enum { QMM_MAJOR = 4, QMM_MINOR = 3 };

/* What a plugin says about itself. The address of this struct is the plugin's id. */
typedef struct {
    intptr_t major, minor;
    const char *name, *version, *description, *author, *url;
    const char *log_tag; /* Null means the name. */
    intptr_t reserved[2];
} qmm_info;

typedef const qmm_info *qmm_id;

/* A hook's verdict. Every pre hook must give one. */
typedef enum {
    QMM_UNUSED = -2,  /* No verdict yet. */
    QMM_ERROR = -1,   /* Log an error, and carry on. */
    QMM_IGNORED = 0,  /* Carry on. */
    QMM_OVERRIDE = 1, /* Carry on, but give the caller this hook's value. */
    QMM_SUPERCEDE = 2 /* Skip the real function, and give the caller this hook's value. */
} qmm_result;

typedef enum {
    QMM_LOG_TRACE,
    QMM_LOG_DEBUG,
    QMM_LOG_INFO, /* From here up, a line also reaches the console. */
    QMM_LOG_NOTICE,
    QMM_LOG_WARNING,
    QMM_LOG_ERROR,
    QMM_LOG_FATAL
} qmm_severity;

/* The engine or the game. No hook sees a call that is made through one of these. */
typedef intptr_t (*qmm_call)(intptr_t number, ...);

typedef struct {
    intptr_t memory;     /* Where a QVM's address 0 is, or 0 for a native game. */
    intptr_t *chosen;    /* The value that the caller would get now. */
    intptr_t *real;      /* In a post hook: the real function's value, or 0 if it was skipped. */
    qmm_result *highest; /* The strongest verdict of the pre hooks so far. */
} qmm_vars;

/* Text or a list from a helper lasts for 15 more calls of that helper. */
typedef struct {
    void (*log)(qmm_id self, int severity, const char *format, ...);
    char *(*format)(qmm_id self, const char *format, ...);
    int (*is_qvm)(qmm_id self);
    const char *(*syscall_name)(qmm_id self, intptr_t number);
    const char *(*game_call_name)(qmm_id self, intptr_t number);
    intptr_t (*cvar_int)(qmm_id self, const char *name);
    const char *(*cvar_text)(qmm_id self, const char *name);
    const char *(*game_code)(qmm_id self); /* "Q3A" */
    void (*copy_word)(qmm_id self, intptr_t index, char *buffer, intptr_t size);
    const char *(*info_value)(qmm_id self, const char *info, const char *key);

    /* A value in qmm2.json, by a path such as "greeter/text". */
    const char *(*config_text)(qmm_id self, const char *path);   /* Empty if there is none. */
    int (*config_int)(qmm_id self, const char *path);            /* -1 if there is none. */
    int (*config_bool)(qmm_id self, const char *path);           /* 0 if there is none. */
    const char **(*config_texts)(qmm_id self, const char *path); /* Null follows the last. */
    int *(*config_ints)(qmm_id self, const char *path);          /* The count comes first. */

    void (*copy_configstring)(qmm_id self, intptr_t index, char *buffer, intptr_t size);

    /* Both give the number of plugins that received the message. */
    int (*broadcast)(qmm_id self, const char *message, void *data, intptr_t size);
    int (*send)(qmm_id self, qmm_id to, const char *message, void *data, intptr_t size);

    /* A value for a function pointer inside a QVM, which then leads to QMM_QVMHandler. */
    int (*register_function)(qmm_id self);
    /* Runs the QVM function that starts at this instruction. */
    int (*call_function)(qmm_id self, int instruction, int count, int *args);

    const char *(*word)(qmm_id self, intptr_t index); /* Of the current command. */
    const char *(*configstring)(qmm_id self, intptr_t index);
    const char *(*game_folder)(qmm_id self);
} qmm_helpers;

/* Exports. */

QMM_EXPORT void QMM_Query(qmm_info **info);
/* Gives 0 to decline. The pointers stay valid until QMM_Detach. Neither may call the game. */
QMM_EXPORT int QMM_Attach(qmm_call engine, qmm_call game, qmm_result *result,
                          const qmm_helpers *helpers, const qmm_vars *vars);
QMM_EXPORT void QMM_Detach(void);

/* Before and after each call from the engine to the game. */
QMM_EXPORT intptr_t QMM_vmMain(intptr_t number, intptr_t *args);
QMM_EXPORT intptr_t QMM_vmMain_Post(intptr_t number, intptr_t *args);
/* Before and after each call from the game to the engine. */
QMM_EXPORT intptr_t QMM_syscall(intptr_t number, intptr_t *args);
QMM_EXPORT intptr_t QMM_syscall_Post(intptr_t number, intptr_t *args);

/* These two are optional. */
QMM_EXPORT void QMM_PluginMessage(qmm_id from, const char *message, void *data, intptr_t size,
                                  int is_broadcast);
QMM_EXPORT int QMM_QVMHandler(int function, int *args);

/* Calls from the engine to the game, and their arguments. */
enum {
    QMM_GAME_INIT = 0,                    /* time, seed, is a restart */
    QMM_GAME_SHUTDOWN = 1,                /* is a restart */
    QMM_GAME_CLIENT_CONNECT = 2,          /* client, first time, is a bot; gives null or a refusal */
    QMM_GAME_CLIENT_BEGIN = 3,            /* client */
    QMM_GAME_CLIENT_USERINFO_CHANGED = 4, /* client */
    QMM_GAME_CLIENT_DISCONNECT = 5,       /* client */
    QMM_GAME_CLIENT_COMMAND = 6,          /* client */
    QMM_GAME_CLIENT_THINK = 7,            /* client */
    QMM_GAME_RUN_FRAME = 8,               /* time */
    QMM_GAME_CONSOLE_COMMAND = 9,         /* gives 1 if the command was taken */
    QMM_BOTAI_START_FRAME = 10            /* time */
};

/* Calls from the game to the engine. Maths follows from 100 and the bot library from 200. */
enum {
    QMM_G_PRINT = 0,
    QMM_G_ERROR = 1,
    QMM_G_MILLISECONDS = 2,
    QMM_G_CVAR_REGISTER = 3,
    QMM_G_CVAR_UPDATE = 4,
    QMM_G_CVAR_SET = 5,
    QMM_G_CVAR_VARIABLE_INTEGER_VALUE = 6,
    QMM_G_CVAR_VARIABLE_STRING_BUFFER = 7,
    QMM_G_ARGC = 8,
    QMM_G_ARGV = 9,
    QMM_G_FS_FOPEN_FILE = 10,
    QMM_G_FS_READ = 11,
    QMM_G_FS_WRITE = 12,
    QMM_G_FS_FCLOSE_FILE = 13,
    QMM_G_SEND_CONSOLE_COMMAND = 14,
    QMM_G_LOCATE_GAME_DATA = 15,
    QMM_G_DROP_CLIENT = 16,
    QMM_G_SEND_SERVER_COMMAND = 17,
    QMM_G_SET_CONFIGSTRING = 18,
    QMM_G_GET_CONFIGSTRING = 19,
    QMM_G_GET_USERINFO = 20,
    QMM_G_SET_USERINFO = 21,
    QMM_G_GET_SERVERINFO = 22,
    QMM_G_SET_BRUSH_MODEL = 23,
    QMM_G_TRACE = 24,
    QMM_G_POINT_CONTENTS = 25,
    QMM_G_IN_PVS = 26,
    QMM_G_IN_PVS_IGNORE_PORTALS = 27,
    QMM_G_ADJUST_AREA_PORTAL_STATE = 28,
    QMM_G_AREAS_CONNECTED = 29,
    QMM_G_LINKENTITY = 30,
    QMM_G_UNLINKENTITY = 31,
    QMM_G_ENTITIES_IN_BOX = 32,
    QMM_G_ENTITY_CONTACT = 33,
    QMM_G_BOT_ALLOCATE_CLIENT = 34,
    QMM_G_BOT_FREE_CLIENT = 35,
    QMM_G_GET_USERCMD = 36,
    QMM_G_GET_ENTITY_TOKEN = 37,
    QMM_G_FS_GETFILELIST = 38,
    QMM_G_DEBUG_POLYGON_CREATE = 39,
    QMM_G_DEBUG_POLYGON_DELETE = 40,
    QMM_G_REAL_TIME = 41,
    QMM_G_SNAPVECTOR = 42,
    QMM_G_TRACECAPSULE = 43,
    QMM_G_ENTITY_CONTACTCAPSULE = 44,
    QMM_G_FS_SEEK = 45,
    /* For plugins only: gives the current command's words after its name, joined by spaces. */
    QMM_G_ARGS = -100
};

#ifdef __cplusplus
}
#endif

#endif
