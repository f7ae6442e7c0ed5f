/* The two things that native modules need and stable Rust cannot do: to be a variadic function, and
 * to leave a module whose syscall has ended the game. The jump skips only C frames: the module's
 * and q3vm_syscall's. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

enum { SYSCALL_ARGS = 18 };

typedef intptr_t word;
typedef word (*vm_main)(word, word, word, word, word, word, word, word, word, word, word, word, word);

/* Defined in Rust. Gives NULL, or the place to jump to if the module must not resume. */
jmp_buf *q3vm_dispatch(int number, const word *args, word *result);

/* Old 32-bit compilers, and all on Windows, align the stack to 4 bytes. Rust may count on 16. */
#ifdef __i386__
__attribute__((force_align_arg_pointer))
#endif
word q3vm_syscall(word number, ...) {
    /* The count is unknown, so this reads on into the caller's frame; the rest goes unused. */
    word args[SYSCALL_ARGS];
    va_list list;
    va_start(list, number);
    for (int index = 0; index < SYSCALL_ARGS; index++) {
        args[index] = va_arg(list, word);
    }
    va_end(list);

    word result = 0;
    jmp_buf *escape = q3vm_dispatch((int)number, args, &result);
    if (escape != NULL) {
        longjmp(*escape, 1);
    }
    return result;
}

word q3vm_enter(vm_main entry, const word *a, jmp_buf **escape) {
    jmp_buf here;
    *escape = &here;
#ifdef __MINGW32__
    /* With no frame, longjmp does not unwind, which would need tables that a module may lack. */
    if (_setjmp(here, NULL) != 0) {
#else
    if (setjmp(here) != 0) {
#endif
        return 0;
    }
    return entry(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
}
