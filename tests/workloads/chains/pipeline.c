/* Work of several kinds, in steady shares. The tests edit this file, rebuild it and compare. */
#include <unistd.h>

#define CALLED __attribute__((noinline))
/* Small, since the neighbours on a shared machine can halve the speed of a larger cache. */
enum { TABLE_SIZE = 1 << 8 };

static unsigned table[TABLE_SIZE];
static volatile unsigned sink;

CALLED void mix(unsigned rounds)
{
    unsigned state = sink;
    while (rounds--)
        state = state * 1664525 + 1013904223;
    sink = state;
}

CALLED void look_up(unsigned rounds)
{
    unsigned at = sink;
    for (; rounds; rounds--)
        at = table[(at + rounds * 4099) % TABLE_SIZE] += rounds;
    sink = at;
}

CALLED void divide(unsigned rounds)
{
    for (; rounds; rounds--)
        sink = (sink | 1 << 30) / rounds;
}

CALLED void parse(void)
{
    mix(9000);
    look_up(3000);
    sink++;
}

CALLED void store(void)
{
    mix(5000);
    divide(1500);
    sink++; /* the end of the work */
}

int main(void)
{
    alarm(600);
    for (;;) {
        parse();
        store();
    }
}
