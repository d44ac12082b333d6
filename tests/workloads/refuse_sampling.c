/* Runs a command under a seccomp filter that fails perf_event_open with the given errno.
 * With REFUSE_READING in the environment, it fails process_vm_readv instead, as Yama does. */
#include "workload.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

int main(int count, char **arguments)
{
    must(count > 2, "usage: refuse_sampling ERRNO COMMAND...");
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
                 getenv("REFUSE_READING") ? SYS_process_vm_readv : SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (unsigned)strtol(arguments[1], NULL, 10)),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof(rules) / sizeof(rules[0]), rules};
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
             prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
         "seccomp");
    must(execvp(arguments[2], arguments + 2) == 0, arguments[2]);
}
