/* confine 0|ERRNO COMMAND...
 * Runs a command as an unprivileged user; unless the number is 0, perf_event_open gives that. */
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/securebits.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NOBODY = 65534 };

/* It keeps root's access to files, since the build may lie in root's home. */
static int become_nobody(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    const unsigned files = 1U << CAP_DAC_OVERRIDE;
    struct __user_cap_data_struct kept[2] = {{files, files, files}};
    return prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) || setresuid(NOBODY, NOBODY, NOBODY) ||
           syscall(SYS_capset, &header, kept) ||
           prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_DAC_OVERRIDE, 0, 0);
}

static int forbid_perf_events(unsigned error)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int argc, char **argv)
{
    unsigned error = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (argc > 2 && (getuid() != 0 || become_nobody() == 0) &&
        (error == 0 || forbid_perf_events(error) == 0))
        execvp(argv[2], argv + 2);
    perror("confine");
    return 126;
}
