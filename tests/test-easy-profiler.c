#include "tests/support/installation.h"

#include <string.h>

#define STRICT "-std=c++11 -Wall -Wextra -Wpedantic -Wshadow -Wold-style-cast -Werror "
#define BLOCKS                                                                       \
    "SELECT thread, name, depth FROM blocks WHERE" NOT_A_WAIT "AND tid != 0 AND NOT" \
    " unfinished ORDER BY ts, depth"

static const char *client(void)
{
    return kymo_test_program("easy-client");
}

static void check_first_dump(const char *trace)
{
    kymo_assert_query(trace, BLOCKS,
                      "Main,statuses,0\nMain,under off,1\nMain,forced,1\nMain,childless,1\n"
                      "Main,leaf,1\nMain,low,0\nMain,low named,1\n"
                      "Worker,array 0,0\nWorker,string 0,1\nWorker,array 0,2\n"
                      "Worker,array 1,0\nWorker,string 1,1\nWorker,array 0,2");
    kymo_assert_query(trace, "SELECT thread, name, dur FROM blocks WHERE tid = 0",
                      "Main,stored,1234");
    kymo_assert_query(trace, "SELECT name, text FROM events ORDER BY ts",
                      "forced event,\nfloats,\"[0.1, 16777216]\"\nsmall,\"[-1, 2]\"\ntext,hello\n"
                      "sized,hell\nlow event,\nevent 0,\nevent 1,");
    kymo_assert_query(trace, "SELECT name, value FROM counters ORDER BY ts",
                      "integer,-1\nreal,0.5");
    kymo_assert_query(trace,
                      "SELECT name, printf('%06x', color), line, file LIKE '%/easy-client.cpp'"
                      " FROM descriptors WHERE name IN ('leaf', 'under off') ORDER BY 1",
                      "leaf,4caf50,20,1\nunder off,000000,44,1");
    kymo_assert_no_losses(trace);
}

static void test_every_macro(void)
{
    kymo_test_write("first.prof", "ysaE");
    g_autoptr(KymoTestRun) run = kymo_test_run(KYMO_WORDS(client(), "every-macro"), NULL);
    g_assert_cmpint(kymo_test_file_size("first.prof.before-kymo"), ==, 4);
    g_assert_cmpint(run->status, ==, 0);
    kymo_assert_one_line(run->err, "absent");
    g_assert_true(g_str_has_prefix(run->out, "24 0 2 "));
    g_assert_cmpuint(kymo_test_count_files("*.kymo*"), ==, 0);
    check_first_dump("first.prof");
    kymo_assert_query("second.prof", BLOCKS, "Main,frame,0\nMain,frame,0");

    g_auto(GStrv) times = g_strsplit(run->out + strlen("24 0 2 "), " ", -1);
    const char *const figures[] = {"SELECT dur FROM blocks ORDER BY ts DESC LIMIT 1",
                                   "SELECT max(dur) FROM blocks",
                                   "SELECT sum(dur) / 2 FROM blocks"};
    for (int i = 0; i < 3; i++)
        g_assert_cmpfloat_with_epsilon(
            g_ascii_strtod(times[i], NULL) /
                (double)kymo_test_query_number("second.prof", figures[i]),
            1, 0.02);
    g_assert_cmpstr(times[3], ==, "0");
}

static void test_recorded_trace_outlasts_dumps(void)
{
    g_free(kymo_test_output(KYMO_RECORD(client(), "every-macro"), NULL));
    check_first_dump("first.prof");
    kymo_assert_query(TRACE, "SELECT count(*) FROM blocks WHERE" NOT_A_WAIT, "16");
}

static void test_misuse_is_counted(void)
{
    kymo_test_run_quietly(KYMO_WORDS(client(), "misuse"), NULL);
    g_auto(GStrv) traces = kymo_test_list("easy-client-*.kymo");
    g_assert_cmpuint(g_strv_length(traces), ==, 1);
    kymo_assert_query(traces[0],
                      "SELECT name, depth, unfinished FROM blocks WHERE" NOT_A_WAIT "LIMIT 3",
                      "outer,0,0\neasy-client.cpp:135,1,0\nnever ended,1,1");
    kymo_assert_query(traces[0],
                      "SELECT count(DISTINCT name), count(DISTINCT ifnull(text, name)) FROM blocks"
                      " WHERE ifnull(text, name) LIKE 'many %'",
                      "1001,1500");
    kymo_assert_query(traces[0], "SELECT reason, sum(count) FROM losses GROUP BY 1",
                      "\"a call had a null pointer, or a handle that is not valid\",6\n"
                      "a start or a stop had no partner,1");
}

static void test_child_outlasts_dump(void)
{
    kymo_test_run_quietly(KYMO_WORDS(client(), "fork"), NULL);
    kymo_assert_counts("parent.prof", "");
    kymo_assert_counts("child.prof", "leaf,1");
}

static gboolean answers_control(const char *pid)
{
    g_autoptr(KymoTestRun) run = kymo_test_kymo("ctl", pid, "list");
    return run->status == 0;
}

static void test_listening(void)
{
    GSubprocess *program = kymo_test_start(KYMO_WORDS(client(), "listen"), NULL);
    const char *pid = g_subprocess_get_identifier(program);
    for (int i = 0; i < 2; i++) {
        g_free(kymo_test_kymo_output("ctl", pid, "start"));
        kymo_test_resume(program);
        kymo_test_meet(program);
    }
    kymo_assert_counts("dump.prof", "started,1\nstarted again,1");
    g_free(kymo_test_kymo_output("ctl", pid, "finish"));
    g_assert_true(answers_control(pid));
    kymo_test_resume(program);
    kymo_test_await(!answers_control(pid));
    g_output_stream_write(g_subprocess_get_stdin_pipe(program), "\n", 1, NULL, NULL);
    g_autoptr(KymoTestRun) run = kymo_test_finish(program);

    g_assert_cmpint(run->status, ==, 0);
}

static void test_context_switches(void)
{
    g_free(kymo_test_output(KYMO_WORDS(client(), "switches"), NULL));
    /* Where the kernel refuses, the block itself tells its time off the CPU. */
    kymo_assert_query("switches.prof",
                      "SELECT max(ns) > 15e6 FROM (SELECT sum(dur) ns FROM switches"
                      " UNION ALL SELECT value FROM args WHERE key = 'off-cpu')",
                      "1");
}

static void test_2016_and_disabled(void)
{
    kymo_test_install_sdk("sdk-native", NULL);
    kymo_test_shell(
        "HEADERS=-Isdk/include/kymo/easy_profiler; OLD=$PROGRAMS/easy-2016.cpp;"
        "clang++ " STRICT "-finstrument-functions -c $OLD -o old.o"
        " $(pkg-config --define-variable=prefix=sdk --cflags kymo-easy);"
        "g++ old.o -Lsdk/lib/kymo/easy_profiler -leasy_profiler -Wl,-rpath-link,sdk/lib;"
        "g++ old.o $(flags kymo-easy) -Wl,-rpath,$PWD/sdk/lib -o old;"
        "g++ " STRICT "$OLD $HEADERS -DFULL_DISABLE_PROFILER -o old-disabled;"
        "clang++ " STRICT "$PROGRAMS/easy-client.cpp $HEADERS -pthread -o disabled;"
        "[ \"$(./old-disabled) $(./disabled every-macro)\" = '0 0 0 0 0 0 0 0' ]");
    g_assert_cmpuint(kymo_test_count_files("*.prof"), ==, 0);
    g_autofree char *count = kymo_test_output(KYMO_WORDS("./old"), NULL);
    g_assert_cmpstr(count, ==, "2");
    kymo_assert_query("old.prof", BLOCKS, "Main,inside,0");
    kymo_assert_query("old.prof", "SELECT name FROM events", "low");

    g_free(kymo_test_output(KYMO_RECORD("--functions", "./old"), NULL));
    kymo_assert_query(TRACE, "SELECT depth, unfinished FROM blocks WHERE name = 'inside'", "1,0");
}

/* The program has no call that turns capture on, so `kymo record` does. */
static void test_cmake_package(void)
{
    if (!kymo_test_has_tool("cmake"))
        return;
    kymo_test_install_sdk("sdk-native", NULL);
    kymo_test_write("CMakeLists.txt",
                    "cmake_minimum_required(VERSION 3.10)\nproject(app CXX)\n"
                    "find_package(easy_profiler QUIET)\n"
                    "if(easy_profiler_FOUND)\n  message(FATAL_ERROR \"found without being asked "
                    "for\")\nendif()\n"
                    "find_package(easy_profiler 2.1 REQUIRED PATHS ${WHERE})\n"
                    "add_executable(app app.cpp)\ntarget_link_libraries(app easy_profiler)\n");
    kymo_test_shell(
        "printf '#include <easy/profiler.h>\\nint main() { EASY_FUNCTION() }' > app.cpp;"
        "unset CXX CXXFLAGS LDFLAGS;"
        "cmake -GNinja -B out -DCMAKE_PREFIX_PATH=$PWD/sdk -DWHERE=$(pkg-config"
        " --define-variable=prefix=$PWD/sdk --variable=cmakedir kymo-easy);"
        "cmake --build out; out/app");
    g_assert_cmpuint(kymo_test_count_files("*.kymo"), ==, 0);
    kymo_assert_counts(kymo_test_record(TRACE, KYMO_WORDS("out/app")), "main,1");
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    g_test_add_func("/easy-profiler/every-macro", test_every_macro);
    g_test_add_func("/easy-profiler/recorded-trace-outlasts-dumps",
                    test_recorded_trace_outlasts_dumps);
    g_test_add_func("/easy-profiler/misuse-is-counted", test_misuse_is_counted);
    g_test_add_func("/easy-profiler/child-outlasts-dump", test_child_outlasts_dump);
    g_test_add_func("/easy-profiler/listening", test_listening);
    g_test_add_func("/easy-profiler/context-switches", test_context_switches);
    g_test_add_func("/easy-profiler/2016-and-disabled", test_2016_and_disabled);
    g_test_add_func("/easy-profiler/cmake-package", test_cmake_package);
    return g_test_run();
}
