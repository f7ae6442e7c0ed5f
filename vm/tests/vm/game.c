/* A native game that does one odd thing for each call number. */

#include <stdint.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT
#endif

#if defined(OTHER_ENGINE)
EXPORT void *GetGameAPI(void *imports) { return imports; }
#else

static intptr_t (*engine)(intptr_t, ...);
static int count;
static char kept[] = "kept";

#ifndef NO_ENTRY
EXPORT void dllEntry(intptr_t (*syscall)(intptr_t, ...)) {
    engine = syscall;
    count = (int)engine(0, "too early");
}
#endif

#ifdef UNBOUND
int not_defined_anywhere(void);
int never_called(void) { return not_defined_anywhere(); }
#endif

#ifdef __i386__
/* Makes a syscall with the stack pointer `skew` bytes off, as an old compiler's code may. */
static int call_skewed(int skew) {
    int result;
    __asm__ volatile("mov %%esp, %%esi; sub %%edi, %%esp; push $2; call *%%eax; mov %%esi, %%esp"
                     : "=a"(result)
                     : "0"(engine), "D"(skew)
                     : "ecx", "edx", "esi", "memory", "cc");
    return result;
}
#endif

EXPORT intptr_t vmMain(int call, int a, int b, int c, int d, int e, int f, int g, int h, int i,
                       int j, int k, int l) {
    char buffer[8] = "";
    switch (call) {
    case 0:
        return engine(7, a, b, c, d, e, f, g, h, i, j, k, l, -13, 14, 15, 16, 17, 18);
    case 1:
        engine(7, "hello", buffer, (int)sizeof buffer, (void *)0);
        return buffer[0];
    case 2:
        return a ? (intptr_t) "Banned." : 0;
    case 3:
        engine(1, a);
        return ++count;
    case 4:
        return engine(15, kept, 2, 2, kept, 1);
#ifdef __i386__
    case 6:
        return call_skewed(a);
#endif
    default:
        return count;
    }
}
#endif
