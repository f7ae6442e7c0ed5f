/* The proxy's edge, where calls come in from the engine and the game and go out to them.
 *
 * It is C for what stable Rust cannot do: variadic functions, and calling the engine's error
 * function, which never returns. That is called from here, after Rust has returned. */

#define __USE_MINGW_ANSI_STDIO 1

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef intptr_t word;
typedef void (*function)(void);
typedef word (*variadic)(word, ...);

/* One place in a struct of GetGameAPI. A variable has neither function. */
typedef struct {
    function thunk;
    word (*caller)(function target, const word *args);
} member;

/* The words that a hook sees, and those of them that vmMain has. */
enum { ARGS = 18, GAME_CALL_ARGS = 12 };

/* Old 32-bit compilers, and all on Windows, align the stack to 4 bytes. Rust may count on 16. */
#ifdef __i386__
#define FROM_OUTSIDE __attribute__((force_align_arg_pointer))
#else
#define FROM_OUTSIDE
#endif

/* Defined in Rust, and in the qmm crate's shim. */
word q3proxy_game_call(int number, const word *args, int *has_failed);
word q3proxy_unhooked(int number, const word *args);
void q3proxy_connect(word syscall);
word q3proxy_connect_structs(word imports);
word q3qmm_game_syscall(int number, word *args, word (*unhooked)(int, const word *));

/* Errors. */

/* The call that raises the next error. */
static struct {
    function target;
    word args[3];
} failure;

void q3proxy_prepare_error(function target, const word *args) {
    failure.target = target;
    memcpy(failure.args, args, sizeof failure.args);
}

void q3proxy_raise(void *unused) {
    (void)unused;
    ((variadic)failure.target)(failure.args[0], failure.args[1], failure.args[2]);
}

/* Coming in. */

static word to_engine(int number, word *args) {
    return q3qmm_game_syscall(number, args, q3proxy_unhooked);
}

static word to_game(int number, const word *args) {
    int has_failed = 0;
    word value = q3proxy_game_call(number, args, &has_failed);
    if (has_failed) {
        q3proxy_raise(NULL);
    }
    return value;
}

/* The count is unknown, so this reads on into the caller's frame; the rest goes unused. */
#define READ_WORDS(list, into, first, end)            \
    _Pragma("GCC unroll 18")                          \
    for (int index = (first); index < (end); index++) \
        (into)[index] = va_arg(list, word)

FROM_OUTSIDE word q3proxy_syscall(word number, ...) {
    word args[ARGS];
    va_list list;
    va_start(list, number);
    READ_WORDS(list, args, 0, ARGS);
    va_end(list);
    return to_engine((int)number, args);
}

FROM_OUTSIDE word q3proxy_vm_main(word number, ...) {
    word args[ARGS] = {0};
    va_list list;
    va_start(list, number);
    READ_WORDS(list, args, 0, GAME_CALL_ARGS);
    va_end(list);
    return to_game((int)number, args);
}

FROM_OUTSIDE void q3proxy_dll_entry(word syscall) {
    q3proxy_connect(syscall);
}

FROM_OUTSIDE word q3proxy_get_game_api(word imports) {
    return q3proxy_connect_structs(imports);
}

/* What the printf-like call that is under way has beyond the words that hooks see: more words, and
 * the doubles that 64-bit Linux passes in registers of their own. */
enum { MORE_WORDS = 18, DOUBLES = 8 };
static struct rest {
    word words[MORE_WORDS];
    double doubles[DOUBLES];
} rest;

static void read_the_rest(word *args, int named, va_list list) {
    va_list again;
    va_copy(again, list);
    READ_WORDS(list, args, named, ARGS);
    READ_WORDS(list, rest.words, 0, MORE_WORDS);
    for (int index = 0; index < DOUBLES; index++) {
        rest.doubles[index] = va_arg(again, double);
    }
    va_end(again);
}

#define WITH_THE_REST(named, last, call) \
    struct rest outer = rest;            \
    va_list list;                        \
    va_start(list, last);                \
    read_the_rest(args, named, list);    \
    va_end(list);                        \
    call;                                \
    rest = outer

/* Going out. */

#define SIX(a) (a)[0], (a)[1], (a)[2], (a)[3], (a)[4], (a)[5]
#define EIGHTEEN(a) SIX(a), SIX(a + 6), SIX(a + 12)
#define THE_REST EIGHTEEN(rest.words), SIX(rest.doubles), rest.doubles[6], rest.doubles[7]

word q3proxy_call_formatted(function target, const word *args) {
    ((variadic)target)(EIGHTEEN(args), THE_REST);
    return 0;
}

/* Does what a printf-like call would, whose format is at `format_at`, which is 0 or 1. */
void q3proxy_format(char *text, size_t size, const word *args, int format_at) {
    const word *after = args + 2;
#define FROM_THIRD SIX(after), SIX(after + 6), after[12], after[13], after[14], after[15], THE_REST
    if (format_at == 0) {
        snprintf(text, size, (const char *)args[0], args[1], FROM_THIRD);
    } else {
        snprintf(text, size, (const char *)args[1], FROM_THIRD);
    }
}

word q3proxy_call_syscall(function syscall, int number, const word *args) {
    return ((variadic)syscall)(number, EIGHTEEN(args));
}

/* The first word is the call's number. */
word q3proxy_call_vm_main(function vm_main, const word *words) {
    return ((variadic)vm_main)(SIX(words), SIX(words + 6), words[GAME_CALL_ARGS]);
}

static word from_float(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float to_float(word value) {
    int32_t bits = (int32_t)value;
    float result;
    memcpy(&result, &bits, sizeof result);
    return result;
}

#include "thunks.h"
