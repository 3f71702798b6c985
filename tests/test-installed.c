/* Programs that are compiled against an installed SDK, as users compile theirs. */
#include "tests/support/installation.h"

#include <unistd.h>

#define STRICT "-Wall -Wextra -Wshadow -Werror"

typedef struct {
    const char *name, *compiler, *options, *library;
} Build;

static const Build builds[] = {
    {"gcc-shared", "gcc", "-std=c11 -O2", "$SHARED"},
    {"gcc-static", "gcc", "-std=c11 -O0", "$STATIC"},
    {"clang-shared", "clang", "-std=c11 -O0", "$SHARED"},
    {"clang-static", "clang", "-std=c11 -O2", "$STATIC"},
    {"g++-shared", "g++", "-xc++ -std=c++17 -O0", "$SHARED"},
    {"g++-static", "g++", "-xc++ -std=c++20 -O2", "$STATIC"},
    {"clang++-shared", "clang++", "-xc++ -std=c++17 -O2", "$SHARED"},
    {"clang++-static", "clang++", "-xc++ -std=c++20 -O0", "$STATIC"},
};

static void install(void)
{
    static gboolean is_installed;
    if (!is_installed)
        kymo_test_install_sdk("sdk-native", NULL);
    is_installed = TRUE;
}

static void check_every_macro(void)
{
    g_autofree char *evaluated = kymo_test_output(KYMO_WORDS("./program"), KYMO_WORDS(TO_TRACE));
    g_assert_cmpstr(evaluated, ==, "1");
    kymo_assert_query(TRACE,
                      "SELECT name, depth, text, count(*), count(DISTINCT thread) FROM blocks"
                      " WHERE" NOT_A_WAIT "AND NOT unfinished GROUP BY 1, 2, 3",
                      "every_type,0,,1,1\nleaf,2,even,1500,3\nleaf,2,odd,1500,3\nstep,1,,3000,3\n"
                      "types,1,,1,1\nworker,0,,3,3");
    kymo_assert_query(TRACE, "SELECT key || '=' || value FROM args WHERE name = 'types'",
                      "bool=1\nchar=-3\nshort=65535\nunsigned=4294967295\n"
                      "least=-9223372036854775808\nmost=9223372036854775807\n"
                      "huge=1.84467440737096e+19\nfloat=0.25\ndouble=-1.5\nwide=2.5\nenum=2\n"
                      "bits=5\nliteral=literal\narray=array\npointer=pointer\nonce=1");
    kymo_assert_query(TRACE,
                      "SELECT name, count(*), sum(value) FROM args WHERE key = 'index'"
                      " UNION ALL SELECT name || ' ' || unit, count(*), sum(value) FROM counters"
                      " UNION ALL SELECT name, count(*), thread FROM events GROUP BY thread"
                      " UNION ALL SELECT name, count(*), thread FROM markers",
                      "leaf,3000,1498500\nprogress items,2700,1350000\n"
                      "tenth,100,one\ntenth,100,three\ntenth,100,two\njoined,1,main");
    kymo_assert_query(TRACE,
                      "SELECT name, printf('%06x', color), enabled FROM descriptors"
                      " WHERE color AND file LIKE '%every-macro.c' ORDER BY name",
                      "every_type,ff0000,1\noff,00ff00,0\nworker,3584e4,1");
    kymo_assert_no_losses(TRACE);
}

static void check_cxx_values(void)
{
    kymo_test_record(TRACE, KYMO_WORDS("./program"));
    kymo_assert_query(TRACE,
                      "SELECT name, text, depth + unfinished FROM blocks WHERE name != 'generic'",
                      "Widget,,0\ninlined,,0\nlambda,string!,0\nfail,,0\ncaught,,0");
    kymo_assert_query(TRACE, "SELECT value FROM args UNION ALL SELECT value FROM counters",
                      "string\nstr\n200\n7\n7");
    kymo_assert_query(TRACE, "SELECT name FROM threads", "stri");
}

static void test_everything_comes_back(gconstpointer data)
{
    const Build *build = data;
    if (!kymo_test_has_tool(build->compiler))
        return;
    install();
    kymo_test_shell("%s %s " STRICT " -o program $PROGRAMS/every-macro.c %s", build->compiler,
                    build->options, build->library);
    check_every_macro();
    if (!g_str_has_suffix(build->name, "++-shared"))
        return;
    kymo_test_shell("%s %s " STRICT " -o program $PROGRAMS/cxx-values.cpp $SHARED", build->compiler,
                    build->options);
    check_cxx_values();
    kymo_test_shell(
        "%s %s " STRICT
        " -o program $PROGRAMS/simpleperf-user.cpp $(pkg-config --cflags kymo-simpleperf) $SHARED",
        build->compiler, build->options);
    g_autofree char *faults = kymo_test_output(KYMO_WORDS("./program"), KYMO_WORDS(TO_TRACE));
    if (g_str_equal(faults, "forbidden\n"))
        return;
    g_assert_cmpstr(faults, ==, "page-faults:u 10\n");
    kymo_assert_query(TRACE, "SELECT name, value / 100 FROM span_args WHERE key = 'page-faults:u'",
                      "PerfEventSet,5\nPerfEventSet,5");
}

static void test_disabled_leaves_nothing(gconstpointer data)
{
    const Build *build = data;
    if (!kymo_test_has_tool(build->compiler))
        return;
    install();
    kymo_test_shell("%s %s " STRICT " -pedantic -DKYMO_DISABLE -Isdk/include -pthread -o program"
                    " $PROGRAMS/every-macro.c; test \"$(" TO_TRACE " ./program)\" = 0",
                    build->compiler, build->options);
    g_assert_cmpuint(kymo_test_count_files("*.kymo*"), ==, 0);
}

static void test_goto_past_a_block_does_not_compile(gconstpointer data)
{
    const Build *build = data;
    if (!kymo_test_has_tool(build->compiler))
        return;
    install();
    kymo_test_shell(
        "printf '#include <kymo/kymo.h>\\nvoid f(void) { JUMP; KYMO_BLOCK(\"b\"); end:; }'"
        " >jump.c; compile() { LC_ALL=C %s %s -Isdk/include -c jump.c \"$@\"; };"
        "compile -DJUMP=; compile '-DJUMP=goto end' 2>&1 | grep -q 'error: .*jump'",
        build->compiler, build->options);
}

static void test_old_cxx_is_told_what_it_needs(void)
{
    install();
    kymo_test_shell("g++ -xc++ -std=c++14 -fsyntax-only sdk/include/kymo/kymo.h 2>errors || true;"
                    "grep -q 'error: .*needs C++17' errors");
}

static void test_plugins_come_and_go(void)
{
    static const char *const hosts[] = {"-DKYMO_DISABLE -Isdk/include", "$SHARED", "$STATIC",
                                        "$STATIC -rdynamic"};
    install();
    kymo_test_shell("plugin() { gcc -O2 -shared -fPIC $PROGRAMS/plugin.c \"$@\"; };"
                    "plugin -o shared.so $SHARED; plugin -o static.so $STATIC");
    for (gsize i = 0; i < G_N_ELEMENTS(hosts); i++) {
        kymo_test_shell("gcc -o host $PROGRAMS/plugin-host.c %s;"
                        "./host ./static.so ./shared.so;"
                        "KYMO_OUTPUT=one.kymo ./host ./static.so ./shared.so;"
                        "KYMO_OUTPUT=two.kymo ./host ./shared.so ./static.so",
                        hosts[i]);
        const char *counts = i == 0 ? "plugin,60000" : "host,6\nplugin,60000";
        kymo_assert_counts("one.kymo", counts);
        kymo_assert_counts("two.kymo", counts);
        kymo_assert_no_losses("one.kymo");
        kymo_assert_no_losses("two.kymo");
    }
}

#ifdef __x86_64__
static void test_xray_links_by_pkg_config(void)
{
    install();
    kymo_test_shell("xray() { pkg-config --define-variable=prefix=\"$PWD/sdk\" \"$@\" kymo-xray; };"
                    "test -f \"$(xray --variable=object)\";"
                    "clang++ -fxray-instrument -Wl,--as-needed,-rpath,sdk/lib -o program"
                    " $PROGRAMS/functions-log.cpp $(xray --libs);"
                    "./program output=" TRACE);
    kymo_assert_counts(TRACE, "stop(),1\nwork(),1");
}
#endif

/* The checker's reports would be on stderr. */
static void check_runs_cleanly(const char *command)
{
    kymo_test_shell("unset ASAN_OPTIONS LSAN_OPTIONS; run() { KYMO_OUTPUT=$1.kymo %s \"$@\"; };"
                    "yes | run flood 4 20000; run waves 5 8; run edges; run plain-functions;"
                    "%s restart 2>&1 | grep -v no/such >&2 || true",
                    command, command);
    kymo_assert_counts("flood.kymo", "outer,80000\nwork,80000");
    kymo_assert_counts("waves.kymo", "thread,40\nwork,120");
    kymo_assert_counts("second.kymo", "work,1000");
}

static void test_address_sanitizer_reports_nothing(void)
{
    install();
    kymo_test_shell("gcc -O1 -fsanitize=address,undefined -o program $SCENARIOS $SHARED");
    check_runs_cleanly("setarch -R ./program");
}

static void test_thread_sanitizer_reports_nothing(void)
{
    install();
    kymo_test_shell("gcc -O1 -fsanitize=thread -o program $SCENARIOS $SHARED");
    check_runs_cleanly("setarch -R ./program");
}

static void test_valgrind_reports_nothing(void)
{
    if (!kymo_test_has_tool("valgrind"))
        return;
    install();
    kymo_test_shell("gcc -O1 -o program $SCENARIOS $SHARED");
    check_runs_cleanly("valgrind -q --leak-check=full ./program");
}

static void test_unprivileged_user_records(void)
{
    install();
    kymo_test_shell("gcc -o program $SCENARIOS $STATIC; cp sdk/lib/kymo/kymo-recorder .;"
                    "unset ASAN_OPTIONS LSAN_OPTIONS UBSAN_OPTIONS;"
                    "chmod 777 .; chmod 755 program kymo-recorder;"
                    "KYMO_RECORDER=./kymo-recorder " TO_TRACE " %s ./program waves 2 2",
                    geteuid() == 0 ? "setpriv --reuid 65534 --regid 65534 --clear-groups" : "");
    kymo_assert_counts(TRACE, "thread,4\nwork,12");
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    for (const Build *build = builds; build < builds + G_N_ELEMENTS(builds); build++) {
        g_autofree char *whole =
            g_strconcat("/installed/everything-comes-back/", build->name, NULL);
        g_autofree char *off =
            g_strconcat("/installed/disabled-leaves-nothing/", build->compiler, NULL);
        g_autofree char *jump =
            g_strconcat("/installed/goto-does-not-compile/", build->compiler, NULL);
        g_test_add_data_func(whole, build, test_everything_comes_back);
        if (g_str_has_suffix(build->name, "shared")) {
            g_test_add_data_func(off, build, test_disabled_leaves_nothing);
            g_test_add_data_func(jump, build, test_goto_past_a_block_does_not_compile);
        }
    }
    g_test_add_func("/installed/old-cxx-is-told-what-it-needs", test_old_cxx_is_told_what_it_needs);
    g_test_add_func("/installed/plugins-come-and-go", test_plugins_come_and_go);
#ifdef __x86_64__
    g_test_add_func("/installed/xray-links-by-pkg-config", test_xray_links_by_pkg_config);
#endif
    g_test_add_func("/installed/address-sanitizer-reports-nothing",
                    test_address_sanitizer_reports_nothing);
    g_test_add_func("/installed/thread-sanitizer-reports-nothing",
                    test_thread_sanitizer_reports_nothing);
    g_test_add_func("/installed/valgrind-reports-nothing", test_valgrind_reports_nothing);
    g_test_add_func("/installed/unprivileged-user-records", test_unprivileged_user_records);
    return g_test_run();
}
