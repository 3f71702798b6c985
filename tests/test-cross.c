/* The probe for AArch64, under qemu-user, with this machine's recorder. */
#include "tests/support/installation.h"

static void test_aarch64_probe_passes_its_tests(void)
{
    if (!kymo_test_has_tool("aarch64-linux-gnu-gcc") || !kymo_test_has_tool("qemu-aarch64"))
        return;
    kymo_test_install_sdk("sdk-aarch64", KYMO_TEST_SOURCE_ROOT "/tests/support/aarch64.ini");
    kymo_test_shell("aarch64-linux-gnu-gcc -O2 -Wall -Werror -o scenarios $SCENARIOS $SHARED;"
                    "printf '#!/bin/sh\\nexec qemu-aarch64 -L /usr/aarch64-linux-gnu %%s \"$@\"'"
                    " \"$PWD/scenarios\" >emulated; chmod +x emulated");
    g_autofree char *setting = g_strconcat("TEST_SCENARIOS=", kymo_test_path("emulated"), NULL);
    g_free(kymo_test_output(KYMO_WORDS(KYMO_TEST_BUILD_ROOT "/tests/test-sdk-rules"),
                            KYMO_WORDS(setting)));
    g_free(kymo_test_output(KYMO_WORDS(KYMO_TEST_BUILD_ROOT "/tests/test-endings", "-p",
                                       "/endings/under-record/exit", "-p",
                                       "/endings/under-record/abort", "-p", "/endings/alone/kill",
                                       "-p", "/endings/recovery-after-both-died"),
                            KYMO_WORDS(setting)));
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    g_test_add_func("/cross/aarch64-probe-passes-its-tests", test_aarch64_probe_passes_its_tests);
    return g_test_run();
}
