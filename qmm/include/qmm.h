/* Everything that a QMM plugin needs from its host: interface 4:3, as QMM 2.6.0 has it.
 *
 * A plugin defines the functions under "Exports". docs/writing-plugins.md explains the rules. The
 * types and constants have a prefix, so that this can be included beside the game's own
 * headers. */

#ifndef QMM_H
#define QMM_H

#include <stdint.h>
#include <string.h>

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

/* What the game shares with the engine. These have no pointers, so they are the same in a QVM and
 * in a native game of either width. The fields have the names that id gave them. */

typedef struct { /* trajectory_t */
    int trType, trTime, trDuration;
    float trBase[3], trDelta[3];
} qmm_trajectory;

/* What clients are told about an entity. */
typedef struct { /* entityState_t */
    int number, eType, eFlags;
    qmm_trajectory pos, apos;
    int time, time2;
    float origin[3], origin2[3], angles[3], angles2[3];
    int otherEntityNum, otherEntityNum2, groundEntityNum;
    int constantLight, loopSound, modelindex, modelindex2, clientNum, frame, solid;
    int event, eventParm, powerups, weapon, legsAnim, torsoAnim, generic1;
} qmm_entity_state;

/* What only the server is told. */
typedef struct { /* entityShared_t */
    qmm_entity_state s; /* Unused. */
    int linked, linkcount, svFlags, singleClient, bmodel;
    float mins[3], maxs[3];
    int contents;
    float absmin[3], absmax[3], currentOrigin[3], currentAngles[3];
    int ownerNum;
} qmm_entity_shared;

/* The start of each of the game's entities. */
typedef struct { /* sharedEntity_t */
    qmm_entity_state s;
    qmm_entity_shared r;
} qmm_entity;

/* The start of each of the game's clients. The mod decides what the arrays' indices mean. */
typedef struct { /* playerState_t */
    int commandTime, pm_type, bobCycle, pm_flags, pm_time;
    float origin[3], velocity[3];
    int weaponTime, gravity, speed, delta_angles[3], groundEntityNum;
    int legsTimer, legsAnim, torsoTimer, torsoAnim, movementDir;
    float grapplePoint[3];
    int eFlags, eventSequence, events[2], eventParms[2];
    int externalEvent, externalEventParm, externalEventTime;
    int clientNum, weapon, weaponstate;
    float viewangles[3];
    int viewheight, damageEvent, damageYaw, damagePitch, damageCount;
    int stats[16], persistant[16], powerups[16], ammo[16];
    int generic1, loopSound, jumppad_ent;
    int ping, pmove_framecount, jumppad_frame, entityEventSequence;
} qmm_player_state;

typedef struct { /* usercmd_t */
    int serverTime, angles[3], buttons;
    unsigned char weapon;
    signed char forwardmove, rightmove, upmove;
} qmm_user_command;

typedef struct { /* trace_t */
    int allsolid, startsolid;
    float fraction, endpos[3];
    struct {
        float normal[3], dist;
        unsigned char type, signbits, pad[2];
    } plane;
    int surfaceFlags, contents, entityNum;
} qmm_trace;

typedef struct { /* vmCvar_t */
    int handle, modificationCount;
    float value;
    int integer;
    char string[256];
} qmm_cvar;

typedef struct { /* qtime_t */
    int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
} qmm_time;

/* Where the game keeps its entities and players. Each mod's structs have a size of their own, so
 * keep what qmm_locate makes of every QMM_G_LOCATE_GAME_DATA, and index with the two functions. */
typedef struct {
    char *entities, *players;
    intptr_t entity_count, entity_size, player_size;
} qmm_game_data;

static inline qmm_game_data qmm_locate(const intptr_t *args) {
    qmm_game_data data = {(char *)args[0], (char *)args[3], args[1], args[2], args[4]};
    return data;
}

/* Null if there is no such entity. */
static inline qmm_entity *qmm_entity_at(const qmm_game_data *data, intptr_t number) {
    if (number < 0 || number >= data->entity_count) return NULL;
    return (qmm_entity *)(data->entities + number * data->entity_size);
}

/* Null if no client can have that number. A player has the entity with its own number. */
static inline qmm_player_state *qmm_player_at(const qmm_game_data *data, intptr_t client) {
    if (client < 0 || client >= 64 || client >= data->entity_count) return NULL;
    return (qmm_player_state *)(data->players + client * data->player_size);
}

static inline float qmm_to_float(intptr_t word) {
    int32_t bits = (int32_t)word;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline intptr_t qmm_from_float(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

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

/* Calls from the game to the engine, with their arguments in the order of `args`, and their results.
 * An argument with no type is an int, and `?` marks a pointer that may be null. A float travels as
 * its bits: see qmm_to_float and qmm_from_float. */
enum {
    QMM_G_PRINT = 0, /* (char *text) */
    QMM_G_ERROR = 1, /* (char *text) */
    QMM_G_MILLISECONDS = 2, /* () -> int */
    QMM_G_CVAR_REGISTER = 3, /* (qmm_cvar *copy?, char *name, char *default, flags) */
    QMM_G_CVAR_UPDATE = 4, /* (qmm_cvar *copy) */
    QMM_G_CVAR_SET = 5, /* (char *name, char *value?) */
    QMM_G_CVAR_VARIABLE_INTEGER_VALUE = 6, /* (char *name) -> int */
    QMM_G_CVAR_VARIABLE_STRING_BUFFER = 7, /* (char *name, char *out, size) */
    QMM_G_ARGC = 8, /* () -> int */
    QMM_G_ARGV = 9, /* (index, char *out, size) */
    QMM_G_FS_FOPEN_FILE = 10, /* (char *path, int *handle?, mode) -> int */
    QMM_G_FS_READ = 11, /* (void *out, size, handle) */
    QMM_G_FS_WRITE = 12, /* (void *data, size, handle) */
    QMM_G_FS_FCLOSE_FILE = 13, /* (handle) */
    QMM_G_SEND_CONSOLE_COMMAND = 14, /* (when, char *text?) */
    QMM_G_LOCATE_GAME_DATA = 15,
        /* (qmm_entity *entities, entity_count, entity_size, qmm_player_state *players,
         * player_size) */
    QMM_G_DROP_CLIENT = 16, /* (client, char *reason) */
    QMM_G_SEND_SERVER_COMMAND = 17, /* (client, char *text) */
    QMM_G_SET_CONFIGSTRING = 18, /* (index, char *text?) */
    QMM_G_GET_CONFIGSTRING = 19, /* (index, char *out, size) */
    QMM_G_GET_USERINFO = 20, /* (client, char *out, size) */
    QMM_G_SET_USERINFO = 21, /* (client, char *text?) */
    QMM_G_GET_SERVERINFO = 22, /* (char *out, size) */
    QMM_G_SET_BRUSH_MODEL = 23, /* (qmm_entity *entity, char *name) */
    QMM_G_TRACE = 24,
        /* (qmm_trace *out, float start[3], float min[3]?, float max[3]?, float end[3], ignore,
         * mask) */
    QMM_G_POINT_CONTENTS = 25, /* (float point[3], ignore) -> int */
    QMM_G_IN_PVS = 26, /* (float from[3], float to[3]) -> 0 or 1 */
    QMM_G_IN_PVS_IGNORE_PORTALS = 27, /* (float from[3], float to[3]) -> 0 or 1 */
    QMM_G_ADJUST_AREA_PORTAL_STATE = 28, /* (qmm_entity *entity, open) */
    QMM_G_AREAS_CONNECTED = 29, /* (first, second) -> 0 or 1 */
    QMM_G_LINKENTITY = 30, /* (qmm_entity *entity) */
    QMM_G_UNLINKENTITY = 31, /* (qmm_entity *entity) */
    QMM_G_ENTITIES_IN_BOX = 32, /* (float min[3], float max[3], int *out, most) -> int */
    QMM_G_ENTITY_CONTACT = 33, /* (float min[3], float max[3], qmm_entity *entity) -> 0 or 1 */
    QMM_G_BOT_ALLOCATE_CLIENT = 34, /* () -> int */
    QMM_G_BOT_FREE_CLIENT = 35, /* (client) */
    QMM_G_GET_USERCMD = 36, /* (client, qmm_user_command *out) */
    QMM_G_GET_ENTITY_TOKEN = 37, /* (char *out, size) -> 0 or 1 */
    QMM_G_FS_GETFILELIST = 38, /* (char *folder, char *extension?, char *out, size) -> int */
    QMM_G_DEBUG_POLYGON_CREATE = 39, /* (colour, count, float *points) -> int */
    QMM_G_DEBUG_POLYGON_DELETE = 40, /* (id) */
    QMM_G_REAL_TIME = 41, /* (qmm_time *out?) -> int */
    QMM_G_SNAPVECTOR = 42, /* (float vector[3]) */
    QMM_G_TRACECAPSULE = 43,
        /* (qmm_trace *out, float start[3], float min[3]?, float max[3]?, float end[3], ignore,
         * mask) */
    QMM_G_ENTITY_CONTACTCAPSULE = 44,
        /* (float min[3], float max[3], qmm_entity *entity) -> 0 or 1 */
    QMM_G_FS_SEEK = 45, /* (handle, offset, origin) -> int */
    /* For plugins only: gives the current command's words after its name, joined by spaces. */
    QMM_G_ARGS = -100
};

/* The C library of a QVM. A native game has its own. */
enum {
    QMM_G_MEMSET = 100, /* (void *to, byte, len) -> int */
    QMM_G_MEMCPY = 101, /* (void *to, void *from, len) -> int */
    QMM_G_STRNCPY = 102, /* (char *to, char *from, len) -> int */
    QMM_G_SIN = 103, /* (float radians) -> float */
    QMM_G_COS = 104, /* (float radians) -> float */
    QMM_G_ATAN2 = 105, /* (float y, float x) -> float */
    QMM_G_SQRT = 106, /* (float value) -> float */
    QMM_G_MATRIXMULTIPLY = 107, /* (float left[9], float right[9], float out[9]) */
    QMM_G_ANGLEVECTORS = 108,
        /* (float angles[3], float forward[3]?, float right[3]?, float up[3]?) */
    QMM_G_PERPENDICULARVECTOR = 109, /* (float out[3], float to[3]) */
    QMM_G_FLOOR = 110, /* (float value) -> float */
    QMM_G_CEIL = 111, /* (float value) -> float */
    QMM_G_TESTPRINTINT = 112, /* (char *text, value) */
    QMM_G_TESTPRINTFLOAT = 113, /* (char *text, float value) */
};

/* The bot library, whose structs are in id's headers. */
enum {
    QMM_BOTLIB_SETUP = 200, /* () -> 0 or an error */
    QMM_BOTLIB_SHUTDOWN = 201, /* () -> 0 or an error */
    QMM_BOTLIB_LIBVAR_SET = 202, /* (char *name, char *value) */
    QMM_BOTLIB_LIBVAR_GET = 203, /* (char *name, char *out, size) */
    QMM_BOTLIB_PC_ADD_GLOBAL_DEFINE = 204, /* (char *definition) -> 0 or 1 */
    QMM_BOTLIB_START_FRAME = 205, /* (float time) -> 0 or an error */
    QMM_BOTLIB_LOAD_MAP = 206, /* (char *name?) -> 0 or an error */
    QMM_BOTLIB_UPDATENTITY = 207, /* (entity, bot_entitystate_t *update?) -> 0 or an error */
    QMM_BOTLIB_TEST = 208, /* (buttons, void *unused, float origin[3], float angles[3]) */
    QMM_BOTLIB_GET_SNAPSHOT_ENTITY = 209, /* (client, index) -> int */
    QMM_BOTLIB_GET_CONSOLE_MESSAGE = 210, /* (client, char *out, size) -> 0 or 1 */
    QMM_BOTLIB_USER_COMMAND = 211, /* (client, qmm_user_command *command) */
    QMM_BOTLIB_AAS_ENABLE_ROUTING_AREA = 300, /* (area, enable) -> 0 or 1 */
    QMM_BOTLIB_AAS_BBOX_AREAS = 301, /* (float min[3], float max[3], int *out, most) -> int */
    QMM_BOTLIB_AAS_AREA_INFO = 302, /* (area, aas_areainfo_t *out?) -> int */
    QMM_BOTLIB_AAS_ENTITY_INFO = 303, /* (entity, aas_entityinfo_t *out) */
    QMM_BOTLIB_AAS_INITIALIZED = 304, /* () -> 0 or 1 */
    QMM_BOTLIB_AAS_PRESENCE_TYPE_BOUNDING_BOX = 305, /* (presence, float min[3], float max[3]) */
    QMM_BOTLIB_AAS_TIME = 306, /* () -> float */
    QMM_BOTLIB_AAS_POINT_AREA_NUM = 307, /* (float point[3]) -> int */
    QMM_BOTLIB_AAS_TRACE_AREAS = 308,
        /* (float start[3], float end[3], int *areas, float *entries?, limit) -> int */
    QMM_BOTLIB_AAS_POINT_CONTENTS = 309, /* (float point[3]) -> int */
    QMM_BOTLIB_AAS_NEXT_BSP_ENTITY = 310, /* (after) -> int */
    QMM_BOTLIB_AAS_VALUE_FOR_BSP_EPAIR_KEY = 311,
        /* (entity, char *key, char *out, size) -> 0 or 1 */
    QMM_BOTLIB_AAS_VECTOR_FOR_BSP_EPAIR_KEY = 312, /* (entity, char *key, float out[3]) -> 0 or 1 */
    QMM_BOTLIB_AAS_FLOAT_FOR_BSP_EPAIR_KEY = 313, /* (entity, char *key, float *out) -> 0 or 1 */
    QMM_BOTLIB_AAS_INT_FOR_BSP_EPAIR_KEY = 314, /* (entity, char *key, int *out) -> 0 or 1 */
    QMM_BOTLIB_AAS_AREA_REACHABILITY = 315, /* (area) -> int */
    QMM_BOTLIB_AAS_AREA_TRAVEL_TIME_TO_GOAL_AREA = 316,
        /* (from, float origin[3]?, goal, allowed) -> int */
    QMM_BOTLIB_AAS_SWIMMING = 317, /* (float origin[3]) -> 0 or 1 */
    QMM_BOTLIB_AAS_PREDICT_CLIENT_MOVEMENT = 318,
        /* (aas_clientmove_t *out, player, float origin[3], presence, on_ground,
         * float velocity[3], float wish[3], wish_frames, frames, float frame_time, stop_at,
         * stop_area, draw) -> 0 or 1 */
    QMM_BOTLIB_EA_SAY = 400, /* (client, char *text) */
    QMM_BOTLIB_EA_SAY_TEAM = 401, /* (client, char *text) */
    QMM_BOTLIB_EA_COMMAND = 402, /* (client, char *text) */
    QMM_BOTLIB_EA_ACTION = 403, /* (client, actions) */
    QMM_BOTLIB_EA_GESTURE = 404, /* (client) */
    QMM_BOTLIB_EA_TALK = 405, /* (client) */
    QMM_BOTLIB_EA_ATTACK = 406, /* (client) */
    QMM_BOTLIB_EA_USE = 407, /* (client) */
    QMM_BOTLIB_EA_RESPAWN = 408, /* (client) */
    QMM_BOTLIB_EA_CROUCH = 409, /* (client) */
    QMM_BOTLIB_EA_MOVE_UP = 410, /* (client) */
    QMM_BOTLIB_EA_MOVE_DOWN = 411, /* (client) */
    QMM_BOTLIB_EA_MOVE_FORWARD = 412, /* (client) */
    QMM_BOTLIB_EA_MOVE_BACK = 413, /* (client) */
    QMM_BOTLIB_EA_MOVE_LEFT = 414, /* (client) */
    QMM_BOTLIB_EA_MOVE_RIGHT = 415, /* (client) */
    QMM_BOTLIB_EA_SELECT_WEAPON = 416, /* (client, weapon) */
    QMM_BOTLIB_EA_JUMP = 417, /* (client) */
    QMM_BOTLIB_EA_DELAYED_JUMP = 418, /* (client) */
    QMM_BOTLIB_EA_MOVE = 419, /* (client, float direction[3], float speed) */
    QMM_BOTLIB_EA_VIEW = 420, /* (client, float angles[3]) */
    QMM_BOTLIB_EA_END_REGULAR = 421, /* (client, float think_time) */
    QMM_BOTLIB_EA_GET_INPUT = 422, /* (client, float think_time, bot_input_t *out) */
    QMM_BOTLIB_EA_RESET_INPUT = 423, /* (client) */
    QMM_BOTLIB_AI_LOAD_CHARACTER = 500, /* (char *file, float skill) -> int */
    QMM_BOTLIB_AI_FREE_CHARACTER = 501, /* (character) */
    QMM_BOTLIB_AI_CHARACTERISTIC_FLOAT = 502, /* (character, index) -> float */
    QMM_BOTLIB_AI_CHARACTERISTIC_BFLOAT = 503,
        /* (character, index, float min, float max) -> float */
    QMM_BOTLIB_AI_CHARACTERISTIC_INTEGER = 504, /* (character, index) -> int */
    QMM_BOTLIB_AI_CHARACTERISTIC_BINTEGER = 505, /* (character, index, min, max) -> int */
    QMM_BOTLIB_AI_CHARACTERISTIC_STRING = 506, /* (character, index, char *out, size) */
    QMM_BOTLIB_AI_ALLOC_CHAT_STATE = 507, /* () -> int */
    QMM_BOTLIB_AI_FREE_CHAT_STATE = 508, /* (speaker) */
    QMM_BOTLIB_AI_QUEUE_CONSOLE_MESSAGE = 509, /* (speaker, kind, char *text) */
    QMM_BOTLIB_AI_REMOVE_CONSOLE_MESSAGE = 510, /* (speaker, id) */
    QMM_BOTLIB_AI_NEXT_CONSOLE_MESSAGE = 511, /* (speaker, bot_consolemessage_t *out) -> int */
    QMM_BOTLIB_AI_NUM_CONSOLE_MESSAGE = 512, /* (speaker) -> int */
    QMM_BOTLIB_AI_INITIAL_CHAT = 513,
        /* (speaker, char *occasion, style, char *v0?, char *v1?, char *v2?, char *v3?,
         * char *v4?, char *v5?, char *v6?, char *v7?) */
    QMM_BOTLIB_AI_REPLY_CHAT = 514,
        /* (speaker, char *message, style, mirroring, char *v0?, char *v1?, char *v2?, char *v3?,
         * char *v4?, char *v5?, char *v6?, char *v7?) -> 0 or 1 */
    QMM_BOTLIB_AI_CHAT_LENGTH = 515, /* (speaker) -> int */
    QMM_BOTLIB_AI_ENTER_CHAT = 516, /* (speaker, listener, audience) */
    QMM_BOTLIB_AI_STRING_CONTAINS = 517, /* (char *text?, char *needle?, match_case) -> int */
    QMM_BOTLIB_AI_FIND_MATCH = 518, /* (char *message, bot_match_t *out, context) -> 0 or 1 */
    QMM_BOTLIB_AI_MATCH_VARIABLE = 519, /* (bot_match_t *found, index, char *out, size) */
    QMM_BOTLIB_AI_UNIFY_WHITE_SPACES = 520, /* (char *text) */
    QMM_BOTLIB_AI_REPLACE_SYNONYMS = 521, /* (char *text, context) */
    QMM_BOTLIB_AI_LOAD_CHAT_FILE = 522, /* (speaker, char *file, char *name) -> 0 or an error */
    QMM_BOTLIB_AI_SET_CHAT_GENDER = 523, /* (speaker, gender) */
    QMM_BOTLIB_AI_SET_CHAT_NAME = 524, /* (speaker, char *name, client) */
    QMM_BOTLIB_AI_RESET_GOAL_STATE = 525, /* (planner) */
    QMM_BOTLIB_AI_RESET_AVOID_GOALS = 526, /* (planner) */
    QMM_BOTLIB_AI_PUSH_GOAL = 527, /* (planner, bot_goal_t *goal) */
    QMM_BOTLIB_AI_POP_GOAL = 528, /* (planner) */
    QMM_BOTLIB_AI_EMPTY_GOAL_STACK = 529, /* (planner) */
    QMM_BOTLIB_AI_DUMP_AVOID_GOALS = 530, /* (planner) */
    QMM_BOTLIB_AI_DUMP_GOAL_STACK = 531, /* (planner) */
    QMM_BOTLIB_AI_GOAL_NAME = 532, /* (number, char *out, size) */
    QMM_BOTLIB_AI_GET_TOP_GOAL = 533, /* (planner, bot_goal_t *out) -> 0 or 1 */
    QMM_BOTLIB_AI_GET_SECOND_GOAL = 534, /* (planner, bot_goal_t *out) -> 0 or 1 */
    QMM_BOTLIB_AI_CHOOSE_LTG_ITEM = 535,
        /* (planner, float origin[3], int *inventory, travel) -> 0 or 1 */
    QMM_BOTLIB_AI_CHOOSE_NBG_ITEM = 536,
        /* (planner, float origin[3], int *inventory, travel, bot_goal_t *destination?,
         * float max_time) -> 0 or 1 */
    QMM_BOTLIB_AI_TOUCHING_GOAL = 537, /* (float origin[3], bot_goal_t *goal) -> 0 or 1 */
    QMM_BOTLIB_AI_ITEM_GOAL_IN_VIS_BUT_NOT_VISIBLE = 538,
        /* (viewer, float eye[3], float angles[3], bot_goal_t *goal) -> 0 or 1 */
    QMM_BOTLIB_AI_GET_LEVEL_ITEM_GOAL = 539, /* (after, char *name, bot_goal_t *out) -> int */
    QMM_BOTLIB_AI_AVOID_GOAL_TIME = 540, /* (planner, number) -> float */
    QMM_BOTLIB_AI_INIT_LEVEL_ITEMS = 541, /* () */
    QMM_BOTLIB_AI_UPDATE_ENTITY_ITEMS = 542, /* () */
    QMM_BOTLIB_AI_LOAD_ITEM_WEIGHTS = 543, /* (planner, char *file) -> 0 or an error */
    QMM_BOTLIB_AI_FREE_ITEM_WEIGHTS = 544, /* (planner) */
    QMM_BOTLIB_AI_SAVE_GOAL_FUZZY_LOGIC = 545, /* (planner, char *file) */
    QMM_BOTLIB_AI_ALLOC_GOAL_STATE = 546, /* (client) -> int */
    QMM_BOTLIB_AI_FREE_GOAL_STATE = 547, /* (planner) */
    QMM_BOTLIB_AI_RESET_MOVE_STATE = 548, /* (state) */
    QMM_BOTLIB_AI_MOVE_TO_GOAL = 549,
        /* (bot_moveresult_t *out, state, bot_goal_t *goal?, allowed) */
    QMM_BOTLIB_AI_MOVE_IN_DIRECTION = 550,
        /* (state, float direction[3], float speed, style) -> 0 or 1 */
    QMM_BOTLIB_AI_RESET_AVOID_REACH = 551, /* (state) */
    QMM_BOTLIB_AI_RESET_LAST_AVOID_REACH = 552, /* (state) */
    QMM_BOTLIB_AI_REACHABILITY_AREA = 553, /* (float origin[3], player) -> int */
    QMM_BOTLIB_AI_MOVEMENT_VIEW_TARGET = 554,
        /* (state, bot_goal_t *goal?, allowed, float range, float out[3]) -> 0 or 1 */
    QMM_BOTLIB_AI_ALLOC_MOVE_STATE = 555, /* () -> int */
    QMM_BOTLIB_AI_FREE_MOVE_STATE = 556, /* (state) */
    QMM_BOTLIB_AI_INIT_MOVE_STATE = 557, /* (state, bot_initmove_t *body) */
    QMM_BOTLIB_AI_CHOOSE_BEST_FIGHT_WEAPON = 558, /* (state, int *inventory) -> int */
    QMM_BOTLIB_AI_GET_WEAPON_INFO = 559, /* (state, weapon, weaponinfo_t *out) */
    QMM_BOTLIB_AI_LOAD_WEAPON_WEIGHTS = 560, /* (state, char *file) -> 0 or an error */
    QMM_BOTLIB_AI_ALLOC_WEAPON_STATE = 561, /* () -> int */
    QMM_BOTLIB_AI_FREE_WEAPON_STATE = 562, /* (state) */
    QMM_BOTLIB_AI_RESET_WEAPON_STATE = 563, /* (state) */
    QMM_BOTLIB_AI_GENETIC_PARENTS_AND_CHILD_SELECTION = 564,
        /* (count, float *ranks, int *first_parent, int *second_parent, int *child) -> 0 or 1 */
    QMM_BOTLIB_AI_INTERBREED_GOAL_FUZZY_LOGIC = 565, /* (first_parent, second_parent, child) */
    QMM_BOTLIB_AI_MUTATE_GOAL_FUZZY_LOGIC = 566, /* (planner, float range) */
    QMM_BOTLIB_AI_GET_NEXT_CAMP_SPOT_GOAL = 567, /* (index, bot_goal_t *out) -> int */
    QMM_BOTLIB_AI_GET_MAP_LOCATION_GOAL = 568, /* (char *name, bot_goal_t *out) -> 0 or 1 */
    QMM_BOTLIB_AI_NUM_INITIAL_CHATS = 569, /* (speaker, char *occasion) -> int */
    QMM_BOTLIB_AI_GET_CHAT_MESSAGE = 570, /* (speaker, char *out, size) */
    QMM_BOTLIB_AI_REMOVE_FROM_AVOID_GOALS = 571, /* (planner, number) */
    QMM_BOTLIB_AI_PREDICT_VISIBLE_POSITION = 572,
        /* (float origin[3], area, bot_goal_t *goal?, allowed, float out[3]) -> 0 or 1 */
    QMM_BOTLIB_AI_SET_AVOID_GOAL_TIME = 573, /* (planner, number, float seconds) */
    QMM_BOTLIB_AI_ADD_AVOID_SPOT = 574, /* (state, float origin[3]?, float radius, avoid) */
    QMM_BOTLIB_AAS_ALTERNATIVE_ROUTE_GOAL = 575,
        /* (float origin[3], from, float goal_origin[3], goal, allowed, aas_altroutegoal_t *out,
         * most, kinds) -> int */
    QMM_BOTLIB_AAS_PREDICT_ROUTE = 576,
        /* (aas_predictroute_t *out, from, float origin[3], goal, allowed, max_links, max_time,
         * stop_at, stop_contents, stop_travel, stop_area) -> 0 or 1 */
    QMM_BOTLIB_AAS_POINT_REACHABILITY_AREA_INDEX = 577, /* (float point[3]?) -> int */
    QMM_BOTLIB_PC_LOAD_SOURCE = 578, /* (char *path) -> int */
    QMM_BOTLIB_PC_FREE_SOURCE = 579, /* (source) -> 0 or 1 */
    QMM_BOTLIB_PC_READ_TOKEN = 580, /* (source, pc_token_t *out) -> 0 or 1 */
    QMM_BOTLIB_PC_SOURCE_FILE_AND_LINE = 581, /* (source, char *path, int *line) -> 0 or 1 */
};

/* Quake3e's extensions. */
enum {
    QMM_G_CVAR_SETDESCRIPTION = 582, /* (char *name, char *help) */
    QMM_G_TRAP_GETVALUE = 700, /* (char *out, size, char *key) -> 0 or 1 */
};

#ifdef __cplusplus
}
#endif

#endif
