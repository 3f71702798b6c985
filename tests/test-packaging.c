/* The ways to get Kymo, each doing the main job outside the checkout. */
#include "tests/support/installation.h"

#include <stdio.h>

/* Runs a script in which $0 is the checkout, and gives its stdout. (transfer full) */
static char *run_script(const char *script)
{
    g_autofree char *whole = g_strconcat("unset CC CFLAGS LDFLAGS LD_LIBRARY_PATH;", script, NULL);
    return kymo_test_output(KYMO_WORDS("bash", "-euc", whole, KYMO_TEST_SOURCE_ROOT), NULL);
}

#define assert_script_prints(script, expected) kymo_assert_text(run_script(script), expected)

static void check_both_record(void)
{
    for (const char *const *program = KYMO_WORDS("build/shared", "build/static"); *program;
         program++) {
        kymo_test_run_quietly(KYMO_WORDS(*program), KYMO_WORDS(TO_TRACE));
        kymo_assert_counts(TRACE, "main,1\nstep,100");
        g_assert_no_errno(remove(kymo_test_path(TRACE)));
    }
    assert_script_prints("ldd build/shared build/static | grep -c libkymo", "1\n");
}

static void test_cmake_finds_shared_and_static(void)
{
    if (!kymo_test_has_tool("cmake"))
        return;
    kymo_test_install_sdk("sdk-native", NULL);
    g_free(run_script("cmake -G Ninja -S \"$0/tests/programs/consumer\" -B build"
                      " -DCMAKE_PREFIX_PATH=\"$PKG_CONFIG_PATH/../..\"; cmake --build build"));
    check_both_record();
}

static void test_subproject_records_from_its_build_tree(void)
{
    g_unsetenv("PKG_CONFIG_PATH");
    g_free(run_script(
        "mkdir upstream; tar -C \"$0\" --exclude-vcs --exclude './build*' -c . | tar -C upstream "
        "-x;"
        "git -C upstream init -q; git -C upstream add -A;"
        "git -C upstream -c user.name=test -c user.email=test@example.invalid commit -qm all;"
        "cp -r \"$0/tests/programs/consumer\" app; mkdir app/subprojects;"
        "printf '[wrap-git]\\nurl = file://%s\\nrevision = HEAD\\n' \"$PWD/upstream\""
        " >app/subprojects/kymo.wrap;"
        "meson setup app build --prefix \"$PWD/nowhere\" --force-fallback-for kymo"
        " -Dkymo:viewer=disabled -Dc_args='-g0 -O0';"
        "ninja -C build shared static subprojects/kymo/sdk/recorder/kymo-recorder"));
    check_both_record();
    /* The first level is meson's choice. The one above overrides it, to halve the time. */
    assert_script_prints("for file in app/app.c sdk/probe/thread.c"
                         " sdk/recorder/nesting.c schema/thread-writer.c; do"
                         " grep '\"command\"' build/compile_commands.json | grep \"/$file\" |"
                         " sed 's/ -g0 -O0//' | grep -o -- ' -O[0-9]' | sort -u; done",
                         " -O0\n -O3\n -O3\n -O3\n");
}

static void check_server_packages(void)
{
    assert_script_prints("for name in libkymo1 libkymo-dev kymo; do dpkg -x \"$name\"_*.deb server;"
                         " dpkg-deb --field \"$name\"_*.deb Depends; done | grep -ci gtk || true",
                         "0\n");
    g_free(
        run_script("export PKG_CONFIG_PATH=$(echo \"$PWD\"/server/usr/lib/*/pkgconfig);"
                   "cc \"$0/tests/programs/consumer/app.c\" -o app $(PKG_CONFIG_SYSROOT_DIR=server"
                   " pkg-config --cflags --libs kymo) -Wl,-rpath,\"$PKG_CONFIG_PATH/..\";"
                   "server/usr/bin/kymo record -o " TRACE " -- ./app"));
    assert_script_prints("server/usr/bin/kymo report --format csv " TRACE " | cut -d, -f1,2",
                         "name,count\nmain,1\nstep,100\n");
}

/* Each library's soname, and what it exports besides kymo_*: the names that it stands in for.
 * The SQLite extension is a module that nothing links, so it has no soname. */
static void check_exported_symbols(void)
{
    assert_script_prints(
        "export LC_ALL=C; for library in $(find server -name '*.so*' -type f | sort); do"
        " echo $(objdump -p $library | sed -n 's/ *SONAME//p' | grep . || basename $library)"
        " $(nm -D --defined-only -j $library |"
        " sed -E '/^kymo_/d; s/^(ps_tool_|instrument_hooks_|callgrind_).*/\\1*/' | sort -u); done",
        "libkymo-codspeed.so.1 callgrind_* instrument_hooks_*\n"
        "libkymo-easy.so.1\n"
        "libkymo-functions.so.1 _Unwind_SetIP __cxa_begin_catch __cyg_profile_func_enter"
        " __cyg_profile_func_exit __longjmp_chk _longjmp dlclose longjmp siglongjmp\n"
        "libkymo-perfstubs.so.1 ps_tool_*\n"
        "libkymo-sqlite.so sqlite3_kymosqlite_init\n"
        "libkymo-xray.so.1\n"
        "libkymo.so.1\n");
    assert_script_prints("nm -g --defined-only -j server/usr/lib/*/libkymo*.a |"
                         " sed -E '/^(|.*:|kymo_.*|instrument_hooks_.*|callgrind_.*)$/d'",
                         "");
}

static void check_desktop_files(void)
{
    g_free(run_script("dpkg -x kymo-viewer_*.deb server; cd server/usr/share;"
                      "desktop-file-validate applications/*.desktop >&2;"
                      "appstreamcli validate --no-net metainfo/*.xml >&2;"
                      "xmllint --noout icons/hicolor/scalable/apps/org.kymo.Viewer.svg;"
                      "update-mime-database mime"));
    assert_script_prints("cp " TRACE " nameless; XDG_DATA_DIRS=$PWD/server/usr/share:/usr/share"
                         " gio info -a standard::content-type nameless | grep -o 'application/.*'",
                         "application/x-kymo-trace\n");
}

static void check_manual_and_completion(void)
{
    assert_script_prints("for page in server/usr/share/man/man1/*; do"
                         " LC_ALL=C.UTF-8 man --warnings -l \"$page\" 2>&1 >/dev/null; done",
                         "");
    g_autofree char *page = run_script("MANWIDTH=200 man -M server/usr/share/man kymo-report");
    kymo_assert_contains(page, "Start at this time in the trace");
    assert_script_prints(
        "set +eu; PATH=$PWD/server/usr/bin:$PATH; . /usr/share/bash-completion/bash_completion;"
        ". server/usr/share/bash-completion/completions/kymo;"
        "for COMP_LINE in 'kymo rep' 'kymo report --for' 'kymo report --format j'; do"
        " read -ra COMP_WORDS <<<$COMP_LINE; COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
        " COMP_POINT=${#COMP_LINE}; _kymo; echo \"${COMPREPLY[@]}\"; done",
        "report\n--format\njson\n");
}

static void test_debian_packages_do_the_main_job(void)
{
    if (!kymo_test_has_tool("dpkg-buildpackage") || !kymo_test_has_tool("dh"))
        return;
    /* Optimising would treble the time. */
    g_free(run_script("DEB_BUILD_OPTIONS='noopt noautodbgsym' DEB_CFLAGS_STRIP=-g"
                      " DPKG_DEB_COMPRESSOR_LEVEL=0"
                      " \"$0/scripts/package\" \"$PWD\""));
    check_server_packages();
    check_exported_symbols();
    check_desktop_files();
    check_manual_and_completion();
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    g_test_add_func("/packaging/cmake-finds-shared-and-static", test_cmake_finds_shared_and_static);
    g_test_add_func("/packaging/subproject-records-from-its-build-tree",
                    test_subproject_records_from_its_build_tree);
    g_test_add_func("/packaging/debian-packages-do-the-main-job",
                    test_debian_packages_do_the_main_job);
    return g_test_run();
}
