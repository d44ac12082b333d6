/* Spins in x86 code that lies in no file, as a JIT compiler's does. */
#include "workload.h"

int main(void)
{
    unsigned char *code =
        mmap(NULL, PAGE, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    must(code != MAP_FAILED, "mmap");
    code[0] = 0xeb; /* a jump to itself */
    code[1] = 0xfe;
    announce_ready();
    ((void (*)(void))code)();
}
