#include "tests/support/installation.h"

#include <signal.h>
#include <string.h>

#define CLIENT(...) kymo_test_program("codspeed-client"), __VA_ARGS__
#define SAMPLES "SELECT benchmark, count(*), sum(iterations) FROM benchmark_samples GROUP BY 1"
#define ALL_SAMPLES "a.c::inline,1,1\na.c::marked[1],20,20\na.c::window,1,1"

static void test_markers_and_windows_are_samples(void)
{
    g_autofree char *output = kymo_test_output(KYMO_RECORD(CLIENT("measure", "5000")), NULL);
    g_auto(GStrv) parts = g_strsplit(output, " ", -1);
    g_assert_true(g_str_has_prefix(parts[0], "1"));
    g_assert_cmpuint(strspn(parts[0] + 1, "0"), ==, strlen(parts[0] + 1));
    kymo_assert_query(TRACE, SAMPLES, ALL_SAMPLES);
    kymo_assert_query(TRACE,
                      "SELECT min(dur), max(dur) FROM benchmark_samples WHERE benchmark LIKE '%]'",
                      "5000,5019");
    double window_ns = (double)kymo_test_query_number(
        TRACE, "SELECT dur FROM benchmark_samples WHERE benchmark = 'a.c::window'");
    g_assert_cmpfloat(window_ns, >, 0.99 * g_ascii_strtod(parts[1], NULL));
    g_assert_cmpfloat(window_ns, <, 1.01 * g_ascii_strtod(parts[2], NULL));
    kymo_assert_counts(TRACE, "a.c::inline,1\na.c::marked[1],1\na.c::window,1");
    kymo_assert_query(TRACE, "SELECT key, value FROM environment WHERE section = 'codspeed'",
                      "integration,client 1.2.3");
    kymo_assert_no_losses(TRACE);

    kymo_test_record("new.kymo", KYMO_WORDS(CLIENT("measure", "15000")));
    g_autoptr(KymoTestRun) run = kymo_test_kymo("compare", TRACE, "new.kymo", "--format", "csv");
    g_assert_cmpint(run->status, ==, 1);
    kymo_assert_contains(run->out, "a.c::marked[1],slower");
}

static void test_does_nothing_unless_recorded(void)
{
    g_autofree char *output = kymo_test_output(KYMO_WORDS(CLIENT("measure", "5000")), NULL);
    g_assert_cmpuint(strspn(output, "0"), ==, strcspn(output, " "));
    g_autofree char *results = kymo_test_output(KYMO_WORDS(CLIENT("describe")), NULL);
    g_assert_cmpstr(results, ==, "0000001110");
    g_assert_cmpuint(kymo_test_count_files("*"), ==, 0);
}

static void test_environment_file(void)
{
    g_free(
        kymo_test_output(KYMO_RECORD(CLIENT("describe")), KYMO_WORDS("CODSPEED_PROFILE_FOLDER=.")));
    g_autofree char *text = kymo_test_read("environment-42.json");
    kymo_assert_contains(text,
                         "{\n  \"integration_environment\": {\n    \"cpp\": {\n"
                         "      \"version\": \"12\",\n"
                         "      \"flags\": [\n        \"O2\",\n        \"-g\"\n      ]\n"
                         "    },\n    \"other\": {\n"
                         "      \"text\": \"a\\\"\\\\/\\n\\u0001é\",\n      \"none\": [],\n"
                         "      \"bytes\": [\n        97,\n        255\n      ]\n    }\n  },\n"
                         "  \"linked_libraries\": {\n    \"");
    g_assert_true(g_str_has_suffix(text, "    }\n  }\n}"));
    g_assert_null(strstr(text, "vdso"));
    g_free(kymo_test_output(
        KYMO_WORDS(
            "python3", "-c",
            "import json, subprocess\n"
            "libc = json.load(open('environment-42.json'))['linked_libraries']['libc.so.6']\n"
            "notes = subprocess.check_output(['readelf', '-n', libc['path']], text=True)\n"
            "assert f\"ID: {libc['build_id']}\\n\" in notes"),
        NULL));
    kymo_assert_query(TRACE, "SELECT key, value FROM environment WHERE section = 'cpp' ORDER BY 1",
                      "flags,\"O2, -g\"\nversion,12");

    g_autoptr(KymoTestRun) run =
        kymo_test_run(KYMO_WORDS(CLIENT("describe")), KYMO_WORDS("CODSPEED_PROFILE_FOLDER=absent"));
    g_assert_cmpstr(run->out, ==, "0000001111");
    kymo_assert_one_line(run->err, "absent/environment-42.json");
}

static void test_misuse_is_counted(void)
{
    g_autofree char *results =
        kymo_test_output(KYMO_RECORD(CLIENT("misuse")), KYMO_WORDS("CODSPEED_PROFILE_FOLDER=."));
    g_assert_cmpstr(results, ==, "00000010000000102100000010000000000");
    g_assert_cmpuint(kymo_test_count_files("*.json"), ==, 0);
    kymo_assert_query(TRACE, SAMPLES, "named early,1,1\nsample markers,1,1");
    kymo_assert_query(TRACE, "SELECT reason, sum(count) FROM losses GROUP BY 1",
                      "a benchmark's sample was never given a name,3\n"
                      "\"a call had a null pointer, or a handle that is not valid\",14\n"
                      "a start or a stop had no partner,3");
}

static void test_forked_children_have_their_own_samples(void)
{
    g_free(kymo_test_output(KYMO_RECORD(CLIENT("multiply")), NULL));
    kymo_assert_query(TRACE, "SELECT benchmark, dur FROM benchmark_samples ORDER BY 1",
                      "child,2\nparent,1");
    kymo_assert_query(TRACE, "SELECT reason, count FROM losses",
                      "a benchmark's sample was never given a name,1");
}

static void test_exit_from_signal_handler(void)
{
#ifdef __SANITIZE_ADDRESS__
    g_test_skip("AddressSanitizer would meet the fault first");
    return;
#endif
    g_autoptr(KymoTestRun) run = kymo_test_run(KYMO_RECORD(CLIENT("interrupt")), NULL);
    g_assert_cmpint(run->status, ==, SIGSEGV);
    kymo_assert_query(TRACE, "SELECT reason, count FROM losses",
                      "a benchmark's sample was never given a name,1");
}

static gint64 instructions_of(const char *file, const char *label)
{
    g_autofree char *text = NULL;
    g_autofree char *trigger = g_strdup_printf("desc: Trigger: Client Request: %s\n", label);
    g_assert_true(g_file_get_contents(kymo_test_path(file), &text, NULL, NULL));
    kymo_assert_contains(text, trigger);
    return g_ascii_strtoll(strstr(text, "\ntotals: ") + strlen("\ntotals: "), NULL, 10);
}

static void test_installed(void)
{
    kymo_test_install_sdk("sdk-native", NULL);
    kymo_test_shell(
        "build() { \"$@\" -O2 -Wall -Wextra -Werror; }; CLIENT=$PROGRAMS/codspeed-client.c;"
        "build g++ -xc++ $CLIENT $(flags kymo-codspeed) -Wl,-rpath,$PWD/sdk/lib -o shared;"
        "build gcc $CLIENT -Wl,-Bstatic $(flags --static kymo-codspeed) -Wl,-Bdynamic"
        " -o static");
    kymo_assert_query(kymo_test_record(TRACE, KYMO_WORDS("./shared", "measure", "1")), SAMPLES,
                      ALL_SAMPLES);
    if (!kymo_test_has_tool("valgrind"))
        return;
    g_autofree char *output =
        kymo_test_output(KYMO_WORDS("valgrind", "-q", "--tool=callgrind", "--instr-atstart=no",
                                    "--callgrind-out-file=out", "./static", "measure", "1"),
                         NULL);
    g_assert_true(g_str_has_prefix(output, "1"));
    g_assert_cmpint(instructions_of("out.1", "Metadata: client 1.2.3"), ==, 0);
    gint64 window = instructions_of("out.3", "a.c::window");
    gint64 inlined = instructions_of("out.4", "a.c::inline");
    g_assert_cmpint(inlined, >=, 2000);
    g_assert_cmpfloat_with_epsilon((double)window / (double)inlined, 1000, 30);
}

int main(int argc, char **argv)
{
    kymo_test_init_recording(&argc, &argv);
    g_test_add_func("/codspeed/markers-and-windows-are-samples",
                    test_markers_and_windows_are_samples);
    g_test_add_func("/codspeed/does-nothing-unless-recorded", test_does_nothing_unless_recorded);
    g_test_add_func("/codspeed/environment-file", test_environment_file);
    g_test_add_func("/codspeed/misuse-is-counted", test_misuse_is_counted);
    g_test_add_func("/codspeed/forked-children-have-their-own-samples",
                    test_forked_children_have_their_own_samples);
    g_test_add_func("/codspeed/exit-from-signal-handler", test_exit_from_signal_handler);
    g_test_add_func("/codspeed/installed", test_installed);
    return g_test_run();
}
