// Drives Kymo through XRay's log interface, once for each argument, which holds the options.
#include <xray/xray_interface.h>
#include <xray/xray_log_interface.h>

#include <stdio.h>

static volatile int sink;

[[clang::xray_always_instrument, gnu::noinline]] static void work()
{
    sink = sink + 1;
}

[[clang::xray_always_instrument, gnu::noinline]] static void stop()
{
    printf(" early %d", __xray_log_flushLog());
    printf(" finalize %d", __xray_log_finalize());
    work();
    printf(" unpatch %d", __xray_unpatch());
    printf(" flush %d\n", __xray_log_flushLog());
}

[[clang::xray_never_instrument]] int main(int argc, char **argv)
{
    for (int round = 1; round < argc; round++) {
        work();
        printf("select %d", __xray_log_select_mode("kymo"));
        printf(" init %d", __xray_log_init_mode("kymo", argv[round]));
        printf(" patch %d", __xray_patch());
        for (int i = 0; i < round; i++)
            work();
        stop();
    }
    work();
}
