#include "tests/support/installation.h"

void kymo_test_install_sdk(const char *name, const char *cross_file)
{
    static const char script[] =
        "export CCACHE_DISABLE=1;" /* tests have no home folder for it */
        "unset CC CFLAGS LDFLAGS; cd \"$0\"; recorder=$1; shift;"
        "exec 9> lock; flock 9;" /* suites that run side by side share an installation */
        "[ -e build/build.ninja ] ||"
        " meson setup build \"$@\" --prefix \"$PWD\" --libdir lib -Dtools=false -Dwerror=true"
        " -Dc_args=-g1;"
        "meson install -C build --only-changed; mkdir -p lib/kymo;"
        "[ lib/kymo/kymo-recorder -ef \"$recorder\" ] || ln -sf \"$recorder\" lib/kymo/";
    g_autofree char *prefix = g_build_filename(KYMO_TEST_BUILD_ROOT, "tests", name, NULL);
    g_assert_no_errno(g_mkdir_with_parents(prefix, 0777));
    g_free(kymo_test_output(KYMO_WORDS("sh", "-ec", script, prefix,
                                       kymo_test_program("kymo-recorder"), KYMO_TEST_SOURCE_ROOT,
                                       cross_file ? "--cross-file" : NULL, cross_file),
                            NULL));
    g_autofree char *descriptions = g_build_filename(prefix, "lib", "pkgconfig", NULL);
    g_setenv("PKG_CONFIG_PATH", descriptions, TRUE);
}

void kymo_test_shell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* Links in the case's folder keep the checkout's path, which may have spaces, out of it. */
    g_autofree char *script = g_strconcat(
        "ln -sfn \"$0\" root; ln -sfn \"$PKG_CONFIG_PATH/../..\" sdk;"
        "flags() { pkg-config --define-variable=prefix=\"$PWD/sdk\" --cflags --libs \"$@\" kymo; };"
        "SHARED=\"$(flags) -Wl,-rpath,$PWD/sdk/lib -pthread\";"
        "STATIC=\"-Wl,-Bstatic $(flags --static) -Wl,-Bdynamic\";"
        "PROGRAMS=root/tests/programs;"
        "SCENARIOS=\"-D_GNU_SOURCE -Iroot $PROGRAMS/scenarios/*.c\";",
        command, NULL);
    kymo_test_run_quietly(KYMO_WORDS("sh", "-ec", script, KYMO_TEST_SOURCE_ROOT), NULL);
}
