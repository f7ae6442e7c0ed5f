/* A native game that fails in the way that FAULT names as soon as it is called. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *volatile nowhere;

static intptr_t recurse(volatile char *outer) {
    volatile char frame[1024] = {*outer};
    return recurse(frame) + frame[0];
}

void dllEntry(void *syscall) { (void)syscall; }

intptr_t vmMain(void) {
    const char *fault = getenv("FAULT");
    if (!strcmp(fault, "write")) *nowhere = 1;
    if (!strcmp(fault, "libc")) return (intptr_t)strlen(nowhere) + 1;
    if (!strcmp(fault, "abort")) abort();
    if (!strcmp(fault, "recurse")) return recurse((char *)fault);
    write(STDERR_FILENO, "hanging\n", 8);
    for (;;) sleep(1);
}
