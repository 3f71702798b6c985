/* `kymo record --functions`, on programs that are built here as their users would build them. */
#include "schema/short-names.h"
#include "tests/support/recording.h"

#include <signal.h>
#include <string.h>

/* A sanitized Kymo brings in a runtime that must come before the loader, which XRay links with. */
#ifdef __SANITIZE_ADDRESS__
#define SLEDS "-fxray-instrument \"$(gcc -print-file-name=libasan.so)\""
#else
#define SLEDS "-fxray-instrument"
#endif
#define XRAY SLEDS " -fxray-instruction-threshold=1"
#define LINK_SLEDS SLEDS " -Wl,--gc-sections \"${2%/*}/sleds.o\" "
#define ADAPTERS "\"$1\"/sdk/adapters/functions"
#define RECORD(...) KYMO_RECORD("--functions", __VA_ARGS__)
#define NOT_KYMOS " name NOT LIKE 'kymo:%' "
#define LOST "SELECT ifnull(sum(count), 0) FROM losses"

/* Each call's depth and name, in order of time. */
#define assert_calls(trace, expected)                                                              \
    kymo_assert_query(trace,                                                                       \
                      "SELECT group_concat(depth || ':' || name || iif(unfinished, '?', ''), ' ')" \
                      " FROM (SELECT * FROM blocks WHERE" NOT_KYMOS "ORDER BY ts, depth, id)",     \
                      expected)

typedef struct {
    const char *name, *compiler, *cxx_compiler, *flags;
    gboolean is_xray;
} Kind;

static const Kind gcc = {"gcc", "gcc", "g++", "-finstrument-functions -D_FORTIFY_SOURCE=2", FALSE};
static const Kind clang = {"clang", "clang", "clang++", "-finstrument-functions -fno-pie -no-pie",
                           FALSE};
static const Kind xray = {"xray", "clang", "clang++", XRAY " -Wl,--gc-sections", TRUE};

/* Runs the compiler once for each name. In arguments, $1 is the build folder. */
static const char *build(const char *name, const char *compiler, const char *arguments)
{
    static GHashTable *built;
    if (built == NULL)
        built = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *folder = g_build_filename(KYMO_TEST_BUILD_ROOT, "tests", "instrumented", NULL);
    g_autofree char *joined = g_build_filename(folder, name, NULL);
    const char *path = g_intern_string(joined);
    g_autofree char *script =
        g_strdup_printf("mkdir -p \"${2%%/*}\"; cd \"$0/tests/programs\"; %s -O2 -g %s -o \"$2\"",
                        compiler, arguments);
    if (g_hash_table_add(built, (gpointer)path))
        g_free(kymo_test_output(
            KYMO_WORDS("sh", "-ec", script, KYMO_TEST_SOURCE_ROOT, KYMO_TEST_BUILD_ROOT, path),
            NULL));
    return path;
}

static const char *build_with(const Kind *kind, const char *source)
{
    g_autofree char *name = g_strconcat(kind->name, "-", source, NULL);
    g_autofree char *arguments = g_strconcat(kind->flags, " ", source, NULL);
    return build(name, g_str_has_suffix(source, ".cpp") ? kind->cxx_compiler : kind->compiler,
                 arguments);
}

/* The object stays, for a test that links it in another way. */
static const char *scenarios(const Kind *kind)
{
    if (kind->is_xray) {
        build("sleds.o", "clang",
              "-c -fxray-instrument -fxray-instruction-threshold=1 functions.c");
        return build("xray-functions", "clang", LINK_SLEDS);
    }

    return build_with(kind, "functions.c");
}

static void test_nesting(gconstpointer data)
{
    const Kind *kind = data;
    kymo_test_run_quietly(RECORD(scenarios(kind), "nest"), NULL);
    assert_calls(TRACE, kind->is_xray ? "0:main 1:branch 2:leaf 2:leaf 1:ends_in_tail_call 1:leaf"
                                        " 1:branch 2:leaf 2:leaf"
                                      : "0:main 1:branch 2:leaf 2:leaf 1:ends_in_tail_call 2:leaf"
                                        " 1:branch 2:leaf 2:leaf");
    kymo_assert_no_losses(TRACE);

    g_autofree char *source = NULL;
    g_assert_true(g_file_get_contents(KYMO_TEST_SOURCE_ROOT "/tests/programs/functions.c", &source,
                                      NULL, NULL));
    *strstr(source, "void branch(") = '\0';
    g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
    g_assert_cmpint(kymo_test_query_number(TRACE,
                                           "SELECT line FROM descriptors WHERE name = 'branch'"
                                           " AND file LIKE '%/tests/programs/functions.c'"),
                    ==, g_strv_length(lines));
}

static void test_longjmp(gconstpointer data)
{
    const Kind *kind = data;
    kymo_test_run_quietly(RECORD(scenarios(kind), "jump"), NULL);
    g_autofree char *expected = g_strconcat(
        "0:main 1:jumper", kind->is_xray ? "" : " 2:inlined_jumper",
        " 1:roomy 1:raiser 2:on_signal 3:leaf 1:raiser 2:on_signal 3:leaf 1:roomy", NULL);
    assert_calls(TRACE, expected);
    /* It ended at the jump, and not after the sleep that follows. */
    kymo_assert_query(
        TRACE,
        "SELECT (SELECT min(ts) FROM blocks WHERE name = 'roomy') - ts - dur >= 199000000"
        " FROM blocks WHERE name = 'jumper'",
        "1");
    kymo_assert_no_losses(TRACE);
}

static void test_random_jumps(gconstpointer kind)
{
    g_autofree char *seed = g_strdup_printf("%d", g_test_rand_int_range(1, G_MAXINT));
    g_autofree char *depths = kymo_test_output(RECORD(scenarios(kind), "random", seed), NULL);
    g_assert_cmpuint(strlen(depths), >, 6000);
    kymo_assert_query(
        TRACE, "SELECT depth FROM blocks WHERE name = 'wander' AND NOT unfinished ORDER BY id",
        g_strchomp(depths));
}

static void test_exceptions(gconstpointer data)
{
    const Kind *kind = data;
    kymo_test_run_quietly(RECORD(build_with(kind, "functions-throw.cpp")), NULL);
    g_autofree char *expected = g_strconcat(
        "0:main 1:catch_all 2:shapes::guarded(int) 3:shapes::guarded(int) 4:void "
        "shapes::fail<int>(int)"
        " 4:shapes::Guard::~Guard() 3:shapes::Guard::~Guard() 2:shapes::roomy()",
        kind->is_xray ? " 2:void shapes::fail<long>(long) 2:shapes::roomy()"
                      : " 2:shapes::recovers() 3:shapes::passes() 4:void shapes::fail<long>(long)"
                        " 3:shapes::roomy()",
        " 2:shapes::roomy()", NULL);
    assert_calls(TRACE, expected);
    kymo_assert_no_losses(TRACE);
}

/* The host has no C++ library, and the plugin's is not in the global scope. */
static void test_exceptions_in_a_plugin(void)
{
    const char *plugin =
        build("catcher.so", "clang++", "-finstrument-functions -fPIC -shared functions-throw.cpp");
    kymo_test_run_quietly(RECORD(scenarios(&gcc), "catcher", plugin), NULL);
    kymo_assert_query(TRACE, "SELECT depth FROM blocks WHERE name = 'shapes::roomy()' ORDER BY ts",
                      "2\n3\n2");
}

static void test_signals(gconstpointer kind)
{
    g_autofree char *calls = kymo_test_output(RECORD(scenarios(kind), "interrupt"), NULL);
    kymo_assert_query(TRACE,
                      "SELECT count(*) + (" LOST ") FROM blocks WHERE name IN ('leaf', 'on_tick')",
                      g_strchomp(calls));
    g_free(kymo_test_output(RECORD(scenarios(kind), "interrupt", "and jump"), NULL));
    kymo_assert_query(
        TRACE,
        "SELECT name, depth, unfinished FROM blocks WHERE name IN ('main', 'roomy') ORDER BY 1",
        "main,0,0\nroomy,1,0");
}

static void test_deep_recursion(gconstpointer kind)
{
    kymo_test_run_quietly(RECORD(scenarios(kind), "recurse"), NULL);
    kymo_assert_query(
        TRACE, "SELECT count(*), sum(unfinished), (" LOST ") FROM blocks WHERE name = 'descend'",
        "100000,0,50000");
    kymo_assert_query(TRACE, "SELECT depth FROM blocks WHERE name = 'branch'", "0");
}

static void test_threads_that_exit(gconstpointer kind)
{
    kymo_test_run_quietly(RECORD(scenarios(kind), "threads"), NULL);
    assert_calls(TRACE, "0:main 0:quit_thread 1:leaf 0:run_thread 1:branch 2:leaf 2:leaf"
                        " 1:quit_thread 2:leaf");
}

/* Neither the shell nor what system() runs is in the trace. */
static void test_processes(gconstpointer kind)
{
    kymo_test_run_quietly(
        RECORD("sh", "-c", "ls >/dev/null; \"$0\" multiply \"$0\"; true", scenarios(kind)), NULL);
    assert_calls(TRACE, "0:main 0:branch 1:leaf 1:leaf 0:main 1:quit");
    kymo_assert_query(TRACE, "SELECT ending FROM processes ORDER BY ts", "exit 0\nexec\nexit 0");
    kymo_assert_no_losses(TRACE);
}

static void test_call_while_joining(void)
{
    kymo_test_run_quietly(RECORD(scenarios(&gcc), "join"), NULL);
    kymo_assert_counts(TRACE, "leaf,2\nmain,1");
}

static void test_misuse(void)
{
    kymo_test_run_quietly(RECORD(scenarios(&gcc), "misuse"), NULL);
    assert_calls(TRACE, "0:main 1:0x10 1:roomy 0:branch 1:leaf 1:leaf");
    kymo_assert_query(TRACE, "SELECT reason, sum(count) FROM losses GROUP BY 1",
                      "\"a call had a null pointer, or a handle that is not valid\",1\n"
                      "a start or a stop had no partner,1");
}

static void test_plugins(void)
{
    const char *first = build(
        "first.so", "gcc", "-finstrument-functions -fPIC -shared -DNAME=first functions-plugin.c");
    const char *second = build(
        "second.so", "gcc", "-finstrument-functions -fPIC -shared -DNAME=other functions-plugin.c");
    g_assert_no_errno(symlink(first, kymo_test_path("first.so")));
    g_assert_no_errno(symlink(second, kymo_test_path("second.so")));
    kymo_test_run_quietly(RECORD(scenarios(&gcc), "plugins"), NULL);
    assert_calls(TRACE, "0:main 1:enter_plugin 2:first 1:enter_plugin 2:other"
                        " 1:enter_plugin 2:first 1:enter_plugin 2:other");
    kymo_assert_query(
        TRACE, "SELECT count(*) FROM blocks WHERE name = 'kymo: reading function names'", "2");
}

static void test_macros_and_malloc(void)
{
#ifdef __SANITIZE_ADDRESS__
    g_test_skip("AddressSanitizer does not go with a program's own malloc()");
    return;
#endif
    const char *program = build("mixed", "gcc",
                                "-finstrument-functions -I../../include functions-mixed.c"
                                " -L\"$1\"/sdk/probe -lkymo -Wl,-rpath,\"$1\"/sdk/probe");
    kymo_test_run_quietly(RECORD(program), NULL);
    kymo_assert_query(
        TRACE, "SELECT depth, name FROM blocks WHERE depth > 0 OR name != 'malloc' ORDER BY id",
        "0,main\n1,with_block\n2,by hand\n3,allocate\n4,malloc\n1,allocate\n2,malloc");
    kymo_assert_query(TRACE, "SELECT name, key FROM args", "by hand,bytes");
    kymo_assert_no_losses(TRACE);

    kymo_test_run_quietly(RECORD("--min-duration", "1000s", program), NULL);
    assert_calls(TRACE, "0:main 1:with_block 2:by hand");
}

static void test_kymos_headers_are_not_traced(void)
{
    const char *script =
        "echo 'struct Name { const char *data() const; size_t size() const; };"
        " __attribute__((no_instrument_function)) void own(Name name)"
        " { KYMO_THREAD(name); KYMO_TEXT(name); KYMO_ARG(\"n\", 1); KYMO_MEASURE { KYMO_KEEP(1); } "
        "}' |"
        " g++ -xc++ -finstrument-functions -include \"$0/include/kymo/bench.h\" -S -o - -";
    g_autofree char *assembly =
        kymo_test_output(KYMO_WORDS("sh", "-c", script, KYMO_TEST_SOURCE_ROOT), NULL);
    kymo_assert_contains(assembly, "kymo_thread_name");
    g_assert_null(strstr(assembly, "__cyg_profile_func_enter"));
}

static void test_stand_in_headers_are_not_traced(void)
{
    kymo_test_write("own.cpp",
                    "#include <core.h>\n#include <easy/arbitrary_value.h>\n"
                    "__attribute__((no_instrument_function)) void own(const char *name)"
                    "{ int n[2] = {}; instrument_hooks_start_benchmark_inline(0);"
                    "  EASY_FUNCTION(profiler::ON, 1u) EASY_BLOCK(name) EASY_EVENT(\"e\")"
                    "  EASY_NONSCOPED_BLOCK(EASY_CONST_NAME(name)) EASY_END_BLOCK"
                    "  EASY_VALUE(\"v\", n[0], EASY_VIN(n)) EASY_VALUE(\"a\", n)"
                    "  EASY_TEXT(\"t\", name) instrument_hooks_stop_benchmark_inline(0); }");
    const char *script = "g++ -O -finstrument-functions -DBUILD_WITH_EASY_PROFILER -S -o - own.cpp"
                         " -I\"$0\"/include/kymo/codspeed -I\"$0\"/include/kymo/easy_profiler";
    g_autofree char *assembly =
        kymo_test_output(KYMO_WORDS("sh", "-c", script, KYMO_TEST_SOURCE_ROOT), NULL);
    kymo_assert_contains(assembly, "kymo_easy_value");
    g_assert_null(strstr(assembly, "__cyg_profile_func_enter"));
}

static void test_ifunc_resolvers(void)
{
#ifdef __SANITIZE_ADDRESS__
    g_test_skip("the resolvers would call the adapter before AddressSanitizer has started");
    return;
#endif
    build("ifunc.so", "gcc", "-finstrument-functions -fPIC -shared functions-ifunc.c");
    const char *program =
        build("ifunc", "gcc", "-finstrument-functions -fPIE -pie functions-ifunc.c \"$2.so\"");
    kymo_test_run_quietly(RECORD(program), NULL);
    kymo_assert_counts(TRACE, "chosen,2\nin_library,1\nmain,1");
}

static void test_flags(gconstpointer kind)
{
    kymo_test_write("flags", "disable functions.c:*\nenable l??f\nenable main\n");
    kymo_test_run_quietly(RECORD("--flags", "flags", scenarios(kind), "nest"), NULL);
    assert_calls(TRACE, "0:main 1:leaf 1:leaf 1:leaf 1:leaf 1:leaf");
    kymo_assert_query(TRACE, "SELECT name FROM descriptors WHERE NOT enabled",
                      "branch\nends_in_tail_call");
}

static void control(const char *verb, const char *glob)
{
    g_autofree char *pid = kymo_test_read("pid");
    g_free(kymo_test_kymo_output("ctl", g_strchomp(pid), verb, glob));
}

/* With XRay the program goes on only once its sleds are as they should be. */
static void test_toggling(gconstpointer data)
{
    const Kind *kind = data;
    kymo_test_write("flags", "disable branch\n");
    GSubprocess *process =
        kymo_test_start(RECORD("--flags", "flags", "sh", "-c", "echo $$ >pid; exec \"$@\"", "sh",
                               scenarios(kind), "toggle", kind->is_xray ? "sleds" : NULL),
                        NULL);
    control("disable", "switched_off_inside");
    control("disable", "leaf");
    kymo_test_resume(process);
    kymo_test_meet(process);
    control("enable", "*");
    kymo_test_resume(process);
    g_autoptr(KymoTestRun) run = kymo_test_finish(process);
    g_assert_cmpint(run->status, ==, 0);
    assert_calls(TRACE, "0:main 1:leaf 1:leaf 1:switched_off_inside 1:branch 2:leaf 2:leaf");
}

/* On a busy machine any call may turn out long, so only sums and bounds are certain. */
static void test_min_duration(gconstpointer kind)
{
    g_autoptr(KymoTestRun) run =
        kymo_test_run(RECORD("--min-duration", "250ms", scenarios(kind), "lengths"), NULL);
    g_assert_cmpint(run->status, ==, 128 + SIGKILL);
    kymo_assert_query(TRACE,
                      "SELECT name, depth, unfinished FROM blocks"
                      " WHERE name IN ('main', 'slow', 'crash') ORDER BY ts",
                      "main,0,1\nslow,1,0\ncrash,1,1");
    kymo_assert_query(TRACE,
                      "SELECT count(*) + (" LOST "), sum(dur < 250000000 AND NOT unfinished)"
                      " FROM blocks WHERE" NOT_KYMOS,
                      "100009,0");
    g_autofree char *report = kymo_test_kymo_output("report", TRACE);
    kymo_assert_contains(report, "--min-duration left out 100,00");
    kymo_assert_contains(report, "calls shorter than 250 ms");

    g_autofree char *start =
        kymo_test_query(TRACE, "SELECT ts + 1 FROM blocks WHERE name = 'main'");
    kymo_test_run_free(
        kymo_test_kymo("export", TRACE, "--to", "kymo", "--to", start, "-o", "part.kymo"));
    g_assert_cmpint(kymo_test_query_number("part.kymo", LOST), >, 0);
}

static void test_min_duration_with_counters(void)
{
    g_autoptr(KymoTestRun) run = kymo_test_run(
        RECORD("--counters", "task-clock", "--min-duration", "1000s", scenarios(&gcc), "nest"),
        NULL);
    if (run->status != 0 || *run->err != '\0') {
        g_test_skip(run->err);
        return;
    }
    /* A call stays if the recorder looks between its counts and its end. */
    g_assert_cmpint(kymo_test_query_number(TRACE, LOST), >, 0);
    kymo_assert_query(TRACE, "SELECT count(*) + (" LOST ") FROM blocks", "9");
}

/* A call that is held back when the recorder dies is still open after the recovery. */
static void test_min_duration_and_recovery(void)
{
    GSubprocess *process =
        kymo_test_start(RECORD("--min-duration", "1000s", scenarios(&gcc), "toggle"), NULL);
    gint64 first_ns = kymo_test_await_round();
    while (kymo_test_await_round() - first_ns < 700000000)
        ;
    kymo_test_kill(kymo_test_recorder());
    g_assert_no_errno(kill(-kymo_test_pid(process), SIGKILL));
    kymo_test_run_free(kymo_test_finish(process));
    g_free(kymo_test_kymo_output("recover", TRACE));
    assert_calls(TRACE, "0:main? 1:switched_off_inside?");
    kymo_assert_query(TRACE, LOST " WHERE reason LIKE '%shorter%'", "3");
}

/* Calls that are held back belong to the trace in which they began, and to its snapshots. */
static void test_min_duration_and_control(gconstpointer takes_snapshot)
{
    const char *open_calls = "0:main? 1:switched_off_inside?";
    GSubprocess *process =
        kymo_test_start(RECORD("--min-duration", "1000s", scenarios(&gcc), "toggle"), NULL);
    const char *pid = g_subprocess_get_identifier(process);
    if (takes_snapshot) {
        g_free(kymo_test_kymo_output("ctl", pid, "snapshot", "snapshot.kymo"));
        assert_calls("snapshot.kymo", open_calls);
    }
    g_free(kymo_test_kymo_output("ctl", pid, "finish"));
    assert_calls(TRACE, open_calls);
    g_free(kymo_test_kymo_output("ctl", pid, "start", "-o", "next.kymo"));
    kymo_test_resume(process);
    kymo_test_meet(process);
    kymo_test_resume(process);
    kymo_test_run_free(kymo_test_finish(process));
    kymo_assert_query("next.kymo", "SELECT count(*), (" LOST ") FROM blocks", "0,6");
}

static void test_flight(gconstpointer kind)
{
    kymo_test_run_quietly(RECORD("--flight", "256K", scenarios(kind), "long"), NULL);
    g_assert_cmpint(kymo_test_query_number(TRACE, "SELECT count(*) FROM blocks"), <, 3000000);
    kymo_assert_query(TRACE, "SELECT DISTINCT name, depth FROM blocks WHERE" NOT_KYMOS "ORDER BY 1",
                      "branch,1\nleaf,2\nmain,0\nroomy,1");
}

static void test_short_names(void)
{
    static const char *const forms[][8] = {
        {"std::pair<int, int> a::B<std::vector<int> >::get<0>(C<long> const&, void (*)(int)) const",
         "std::pair<…> a::B<…>::get<0>(C<…> const&, void (*)(int)) const",
         "std::pair<…> a::B<…>::get<0>(…) const", "a::B<…>::get<0>(…) const",
         "B<…>::get<0>(…) const", "get<0>(…) const"},
        {"bool std::operator< <char>(a::B)", "bool std::operator< <…>(a::B)",
         "bool std::operator< <…>(…)", "std::operator< <…>(…)", "operator< <…>(…)"},
        {"(anonymous namespace)::f()::{lambda(long)#1}::operator()(long)",
         "(anonymous namespace)::f()::{lambda(…)#1}::operator()(…)",
         "f()::{lambda(…)#1}::operator()(…)", "{lambda(…)#1}::operator()(…)", "operator()(…)"},
        {"A::operator()<B<long> >()", "A::operator()<…>()", "operator()<…>()"},
        {"A::operator std::string()", "operator std::string()"},
        {"when<(1)<(2), void>::type f<((3)>(2))>()", "when<…>::type f<…>()", "f<…>()"},
        {"load the level (first <try>)"},
        {"net::send"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(forms); i++) {
        for (const char *const *form = forms[i]; *form != NULL; form++) {
            g_autofree char *next = kymo_name_shorten_once(*form);
            g_assert_cmpstr(next, ==, form[1]);
        }
    }
}

static void test_refusals(void)
{
    g_autoptr(KymoTestRun) plain = kymo_test_run(RECORD("sh", "-c", "exit 3"), NULL);
    g_assert_cmpint(plain->status, ==, 3);
    kymo_assert_one_line(plain->err,
                         "has no functions: build the program with -finstrument-functions");
    g_autoptr(KymoTestRun) bad = kymo_test_run(RECORD("--min-duration", "soon", "true"), NULL);
    kymo_assert_refused(bad, "--min-duration");
}

#ifdef __x86_64__
static void test_wide_vectors(void)
{
    if (!__builtin_cpu_supports("avx")) {
        g_test_skip("this processor has no AVX");
        return;
    }
    kymo_test_write("flags",
                    "enable add_*\n"); /* matching it calls the C library's string functions */
    g_autofree char *sums =
        kymo_test_output(RECORD("--flags", "flags", scenarios(&xray), "vectors"), NULL);
    g_assert_cmpstr(sums, ==, "60000 80000\n");
    kymo_assert_counts(TRACE, "add_wide,20000\nmain,1");
}

static void test_stripped(void)
{
    kymo_test_run_quietly(KYMO_WORDS("strip", "-o", "bare", scenarios(&xray)), NULL);
    g_autoptr(KymoTestRun) run = kymo_test_run(RECORD("./bare", "quit"), NULL);
    g_assert_cmpint(run->status, ==, 0);
    kymo_assert_contains(run->err, "bare is built for XRay but stripped");

    const char *linked = build("with-object", "clang", LINK_SLEDS ADAPTERS "/kymo-xray.o");
    kymo_test_run_quietly(KYMO_WORDS("strip", "-o", "app", linked), NULL);
    kymo_test_run_quietly(KYMO_WORDS("./app", "quit"), NULL);
    kymo_test_run_quietly(RECORD("./app", "quit"), NULL);
    kymo_assert_query(TRACE, "SELECT depth FROM blocks WHERE name LIKE 'app+0x%' ORDER BY 1",
                      "0\n1");

    kymo_test_run_quietly(KYMO_WORDS("sh", "-ec",
                                     "objcopy --only-keep-debug \"$0\" app.debug;"
                                     "objcopy --add-gnu-debuglink=app.debug app",
                                     linked),
                          NULL);
    kymo_test_run_quietly(RECORD("./app", "quit"), NULL);
    assert_calls(TRACE, "0:main 1:quit");
}

static void test_log_mode(void)
{
    const char *program = build("log-mode", "clang++",
                                SLEDS " -s functions-log.cpp " ADAPTERS "/kymo-xray.o -L" ADAPTERS
                                      " -Wl,--no-as-needed,-rpath," ADAPTERS
                                      " -lkymo-xray -Wl,-rpath-link,\"$1\"/sdk/probe");
    g_autofree char *answers = kymo_test_output(
        KYMO_WORDS(program, "output=1.kymo", "buffer_size=4096:output='two: 2.kymo' buffer_max=9",
                   "func_duration_threshold_us=100000000,output=3.kymo", "output=missing/4.kymo"),
        NULL);
#define ROUND "select 0 init 2 patch 1 early 0 finalize 4 unpatch 1 flush 2\n"
    kymo_assert_contains(answers, ROUND ROUND ROUND "select 0 init 0 ");
    static const char counts[] =
        "SELECT count(*), ifnull(sum(unfinished), 0), (" LOST ") FROM blocks";
    kymo_assert_query("1.kymo", counts, "2,0,0");
    kymo_assert_query("two: 2.kymo", counts, "3,0,0");
    kymo_assert_query("3.kymo", counts, "0,0,4");

    /* A program that listens keeps its recorder, but not a round's options. */
    g_free(kymo_test_output(
        KYMO_WORDS(program, "func_duration_threshold_us=100000000,output=1.kymo", "output=2.kymo"),
        KYMO_WORDS("KYMO_LISTEN=1")));
    kymo_assert_query("1.kymo", counts, "0,0,2");
    kymo_assert_query("2.kymo", counts, "3,0,0");

    /* XRay's own modes still get their calls. Its chatter must stay out of a sanitizer's log. */
    g_free(kymo_test_output(
        KYMO_WORDS(program),
        KYMO_WORDS("ASAN_OPTIONS=",
                   "XRAY_OPTIONS=patch_premain=true xray_mode=xray-basic xray_logfile_base=basic.",
                   "XRAY_BASIC_OPTIONS=func_duration_threshold_us=0")));
    g_auto(GStrv) logs = kymo_test_list("basic.*");
    g_assert_cmpint(kymo_test_file_size(logs[0]), ==, 3 * 32); /* a header, an entry and an exit */

    g_free(kymo_test_output(
        KYMO_WORDS(program),
        KYMO_WORDS("XRAY_OPTIONS=patch_premain=true xray_mode=kymo output=5.kymo")));
    kymo_assert_query("5.kymo", counts, "1,0,0");

    /* Under `kymo record` each round goes into its trace. */
    g_free(kymo_test_output(KYMO_RECORD(program, "", ""), NULL));
    kymo_assert_query(TRACE, counts, "5,0,0");
}
#endif

static void add_cases(const Kind *kind, gboolean is_brief)
{
    static const struct {
        const char *name;
        GTestDataFunc run;
        gboolean depends_on_compiler;
    } cases[] = {
        {"nesting", test_nesting, TRUE},
        {"longjmp", test_longjmp, TRUE},
        {"random-jumps", test_random_jumps, TRUE},
        {"exceptions", test_exceptions, TRUE},
        {"signals", test_signals, FALSE},
        {"deep-recursion", test_deep_recursion, FALSE},
        {"threads-that-exit", test_threads_that_exit, FALSE},
        {"processes", test_processes, FALSE},
        {"flags", test_flags, FALSE},
        {"toggling", test_toggling, FALSE},
        {"min-duration", test_min_duration, FALSE},
        {"flight", test_flight, FALSE},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strdup_printf("/functions/%s/%s", kind->name, cases[i].name);
        if (!is_brief || cases[i].depends_on_compiler)
            g_test_add_data_func(path, kind, cases[i].run);
    }
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    add_cases(&gcc, FALSE);
    add_cases(&clang, TRUE);
    g_test_add_func("/functions/exceptions-in-a-plugin", test_exceptions_in_a_plugin);
    g_test_add_func("/functions/call-while-joining", test_call_while_joining);
    g_test_add_func("/functions/misuse", test_misuse);
    g_test_add_func("/functions/plugins", test_plugins);
    g_test_add_func("/functions/macros-and-malloc", test_macros_and_malloc);
    g_test_add_func("/functions/kymos-headers-are-not-traced", test_kymos_headers_are_not_traced);
    g_test_add_func("/functions/stand-in-headers-are-not-traced",
                    test_stand_in_headers_are_not_traced);
    g_test_add_func("/functions/ifunc-resolvers", test_ifunc_resolvers);
    g_test_add_func("/functions/min-duration-with-counters", test_min_duration_with_counters);
    g_test_add_func("/functions/min-duration-and-recovery", test_min_duration_and_recovery);
    g_test_add_data_func("/functions/min-duration-and-finish", NULL, test_min_duration_and_control);
    g_test_add_data_func("/functions/min-duration-and-snapshot", "", test_min_duration_and_control);
    g_test_add_func("/functions/short-names", test_short_names);
    g_test_add_func("/functions/refusals", test_refusals);
#ifdef __x86_64__
    add_cases(&xray, FALSE);
    g_test_add_func("/functions/xray/wide-vectors", test_wide_vectors);
    g_test_add_func("/functions/xray/stripped", test_stripped);
    g_test_add_func("/functions/xray/log-mode", test_log_mode);
#endif
    return g_test_run();
}
