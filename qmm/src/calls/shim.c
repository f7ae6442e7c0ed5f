/* What plugins need and stable Rust cannot do: variadic functions, and leaving a plugin whose call
 * has ended the game. Every call from a plugin comes through here and goes on to one Rust function,
 * which has returned before any jump is made. So a jump skips only the plugin's frames and these.
 *
 * Every argument is taken as a word, and as many as the longest form has. The calling conventions
 * in use allow that, and Rust ignores what a call does not have and cuts an int to 32 bits. */

#define __USE_MINGW_ANSI_STDIO 1

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#if defined(__MINGW32__) && defined(__x86_64__)
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* Windows finds a crash's handler by walking the stack, and loses its way in compiled bytecode,
 * which has no unwind tables. So what a plugin has not handled goes to the process's from here. */
EXCEPTION_DISPOSITION q3qmm_crash(EXCEPTION_RECORD *record, void *frame, CONTEXT *context) {
    (void)frame;
    LONG verdict = UnhandledExceptionFilter(&(EXCEPTION_POINTERS){record, context});
    if (verdict == EXCEPTION_EXECUTE_HANDLER) {
        TerminateProcess(GetCurrentProcess(), record->ExceptionCode);
    }
    return verdict == EXCEPTION_CONTINUE_EXECUTION ? ExceptionContinueExecution
                                                   : ExceptionContinueSearch;
}
#define CATCH_CRASHES() __asm__(".seh_handler q3qmm_crash, @except")
#else
#define CATCH_CRASHES()
#endif

typedef intptr_t word;

/* Marks what a plugin calls. Old 32-bit compilers, and all on Windows, align the stack to 4 bytes,
 * and Rust may count on 16. */
#ifdef __i386__
#define FROM_PLUGIN __attribute__((force_align_arg_pointer))
#else
#define FROM_PLUGIN
#endif

enum { ENGINE = -1, GAME = -2, GAME_LOG = -3, ENGINE_WITH_ARRAY = -4, GAME_WITH_ARRAY = -5 };
enum { LOG = 0, FORMAT = 1, HELPER_COUNT = 23 };
enum { SYSCALL_ARGS = 18, GAME_CALL_ARGS = 12, TEXT_SIZE = 1024, G_ERROR = 1 };

/* No system maps its first page. */
enum { LOWEST_ADDRESS = 4096 };

/* An escape is set up for every hook, and GCC's own jump is much cheaper than the C library's. On
 * Windows neither form unwinds, which would need tables that a plugin may lack. */
#if defined(__GNUC__) && !defined(__clang__)
typedef void *mark[5];
#define SET_MARK(place) __builtin_setjmp(place)
#define JUMP_TO(place) __builtin_longjmp(place, 1)
#else
typedef jmp_buf mark;
#ifdef __MINGW32__
#define SET_MARK(place) _setjmp(place, NULL)
#else
#define SET_MARK(place) setjmp(place)
#endif
#define JUMP_TO(place) longjmp(place, 1)
#endif

/* escape.rs describes this. Its own records share only the first member. */
typedef struct escape {
    void (*take)(struct escape *);
    mark place;
} escape;

typedef struct {
    word value;
    enum { DONE, FAILED, UNSERVED } status;
    escape *way_out;
} outcome;

/* Defined in Rust. */
outcome q3qmm_dispatch(int target, word key, const word *args);
outcome q3qmm_route(int number, word *args);
/* The syscall function of native games, from the vm crate. */
word q3vm_syscall(word number, ...);

/* Into a plugin. */

static void jump(escape *way_out) {
    JUMP_TO(way_out->place);
}

/* As many words as EXPORT_ARGS in escape.rs says. */
#define SIX_WORDS word, word, word, word, word, word
#define SIX_FROM(a) (a)[0], (a)[1], (a)[2], (a)[3], (a)[4], (a)[5]
#ifdef __i386__
typedef word (*export)(SIX_WORDS, SIX_WORDS, word, word);
#define EXPORT_ARGS(a) SIX_FROM(a), SIX_FROM(a + 6), a[12], a[13]
#else
typedef word (*export)(SIX_WORDS);
#define EXPORT_ARGS(a) SIX_FROM(a)
#endif

word q3qmm_enter(export entry, const word *a, escape **slot) {
    CATCH_CRASHES();
    escape here;
    here.take = jump;
    if (SET_MARK(here.place) != 0) {
        *slot = NULL;
        return 0;
    }
    *slot = &here;
    word value = entry(EXPORT_ARGS(a));
    *slot = NULL;
    return value;
}

/* Out of a plugin. */

static word dispatch(int target, word key, const word *args) {
    outcome result = q3qmm_dispatch(target, key, args);
    if (result.way_out != NULL) {
        result.way_out->take(result.way_out);
    }
    if (result.status == FAILED) {
        /* This is a function that was planted in a native game, so it leaves as the game would. */
        q3vm_syscall(G_ERROR, "");
    }
    return result.value;
}

/* A syscall of a foreign engine's native game, with SYSCALL_ARGS words that the hooks may edit. While
 * there is no level, and from other threads, it goes to `unhooked`. */
word q3qmm_game_syscall(int number, word *args, word (*unhooked)(int, const word *)) {
    outcome result = q3qmm_route(number, args);
    if (result.way_out != NULL) {
        result.way_out->take(result.way_out);
    }
    return result.status == UNSERVED ? unhooked(number, args) : result.value;
}

#define VARIADIC(name, target, count)                     \
    FROM_PLUGIN word name(word number, ...) {             \
        word args[SYSCALL_ARGS] = {0};                    \
        va_list list;                                     \
        va_start(list, number);                           \
        for (int index = 0; index < (count); index++) {   \
            args[index] = va_arg(list, word);             \
        }                                                 \
        va_end(list);                                     \
        return dispatch(target, number, args);            \
    }

VARIADIC(q3qmm_call_engine, ENGINE, SYSCALL_ARGS)
VARIADIC(q3qmm_call_game, GAME, GAME_CALL_ARGS)

static word help(int helper, word id, word a, word b, word c, word d) {
    const word args[SYSCALL_ARGS] = {a, b, c, d};
    return dispatch(helper, id, args);
}

FROM_PLUGIN word q3qmm_call_engine_with(word number, word array) {
    return help(ENGINE_WITH_ARRAY, number, array, 0, 0, 0);
}

FROM_PLUGIN word q3qmm_call_game_with(word number, word array) {
    return help(GAME_WITH_ARRAY, number, array, 0, 0, 0);
}

FROM_PLUGIN static word write_game_log(word text, word len) {
    return help(GAME_LOG, 0, text, len, 0, 0);
}

#define PRINT_INTO(text, format, last_named)                       \
    char text[TEXT_SIZE] = "";                                     \
    if ((format) != 0) {                                           \
        va_list list;                                              \
        va_start(list, last_named);                                \
        vsnprintf(text, sizeof text, (const char *)(format), list); \
        va_end(list);                                              \
    }

FROM_PLUGIN static word format_without_id(word format, ...) {
    PRINT_INTO(text, format, format)
    return help(FORMAT, 0, (word)text, 0, 0, 0);
}

FROM_PLUGIN static word format_with_id(word id, word format, ...) {
    PRINT_INTO(text, format, format)
    return help(FORMAT, id, (word)text, 0, 0, 0);
}

FROM_PLUGIN static word log_without_id(word text, word severity, word tag) {
    return help(LOG, 0, text, severity, tag, 0);
}

/* How far the low 32 bits are from zero. The rest of a register that holds an int is undefined. */
static uint32_t magnitude(word value) {
    uint32_t low = (uint32_t)value;
    return low > INT32_MAX ? -low : low;
}

/* Interface 4:3 stands for both (id, text, severity) and (id, severity, format, ...). */
FROM_PLUGIN static word log_with_id(word id, word second, word third, ...) {
    int is_text_first = magnitude(third) < magnitude(second);
    /* With a null text, it is the severity that looks more like a pointer. */
    if ((uintptr_t)(is_text_first ? second : third) < LOWEST_ADDRESS) {
        return 0;
    }
    if (is_text_first) {
        return help(LOG, id, second, third, 0, 0);
    }
    PRINT_INTO(text, third, third)
    return help(LOG, id, (word)text, second, 0, 0);
}

#define EACH_PLAIN_HELPER(X) \
    X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17) X(18) \
    X(19) X(20) X(21) X(22)

#define DEFINE(n)                                                                  \
    FROM_PLUGIN static word with_id_##n(word id, word a, word b, word c, word d) { \
        return help(n, id, a, b, c, d);                                            \
    }                                                                              \
    FROM_PLUGIN static word without_id_##n(word a, word b, word c, word d) {       \
        return help(n, 0, a, b, c, d);                                             \
    }
EACH_PLAIN_HELPER(DEFINE)

typedef void (*helper)(void);

#define WITH_ID(n) (helper)with_id_##n,
const helper q3qmm_helpers_with_id[HELPER_COUNT] = {
    (helper)log_with_id, (helper)format_with_id, EACH_PLAIN_HELPER(WITH_ID)};

#define WITHOUT_ID(n) (helper)without_id_##n,
const helper q3qmm_helpers_without_id[HELPER_COUNT] = {
    (helper)log_without_id, (helper)format_without_id, EACH_PLAIN_HELPER(WITHOUT_ID)};

/* Interface 1 knows only the first seven. */
const helper q3qmm_helpers_with_game_log[HELPER_COUNT] = {
    (helper)write_game_log, (helper)format_without_id, EACH_PLAIN_HELPER(WITHOUT_ID)};
