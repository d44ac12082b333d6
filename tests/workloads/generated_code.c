/* False sharing in x86-64 code that lies in no file, as a JIT compiler's does. */
#include "workload.h"

#include <string.h>

enum { ENTRY = 300 };

static OWN_LINE long counters[2];
static unsigned char *code;

static void *run_generated(void *side)
{
    pin(side_of(side));
    ((void (*)(long *))(code + ENTRY))(&counters[side_of(side)]);
    return NULL;
}

int main(void)
{
    static const char loop[] = "\x48\xb8\x48\x8b\x06\x48\x8b\x06\x90\x90" /* a constant like code */
                               "\xf0\x48\xff\x07"                         /* lock incq (%rdi) */
                               "\xeb\xf0";                                /* jump back */
    code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    must(code != MAP_FAILED, "mmap");
    memset(code, 0xcc, PAGE);
    memcpy(code + ENTRY, loop, sizeof(loop));
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    return run_pair(run_generated, run_generated);
}
