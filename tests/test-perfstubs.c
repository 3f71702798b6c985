#include "tests/support/installation.h"

#include <string.h>

#define CLIENT(scenario) kymo_test_program("perfstubs-client"), scenario
#define LOSSES "SELECT reason, sum(count) FROM losses GROUP BY 1"

static char *record(const char *scenario)
{
    return kymo_test_output(KYMO_RECORD("--perfstubs", CLIENT(scenario)), NULL);
}

static void test_every_call(void)
{
    g_autofree char *answers = record("every-call");
    kymo_assert_query(TRACE,
                      "SELECT b.name, file || ':' || line, depth, count(*) FROM blocks b"
                      " JOIN descriptors d ON d.id = descriptor"
                      " WHERE kind = 'block' AND NOT unfinished GROUP BY 1",
                      "T f(T (&)[2]) [with T = a [{b} {1}]],a b.cpp:17,1,1\n"
                      "free [{text} {here}],:0,1,1\nmain,src/m.c:3,0,1\nsolve,:0,2,2\n"
                      "step,:0,1,2\nwork,:0,0,100\nwrite,:0,2,2");
    kymo_assert_query(TRACE, "SELECT name, key, value FROM args ORDER BY 1, 3",
                      "solve,cells,5000000000\nsolve,cells,5000000001\n"
                      "step,iteration,0\nstep,iteration,1");
    kymo_assert_query(TRACE, "SELECT name, count(*), sum(value) = 3950 FROM counters",
                      "load,100,1");
    kymo_assert_query(TRACE, "SELECT key, value FROM environment WHERE section = 'perfstubs'",
                      "grid,large");
    kymo_assert_no_losses(TRACE);
    kymo_assert_query("run-dump.kymo", "SELECT count(*), sum(unfinished) FROM blocks", "9,1");

    kymo_assert_contains(answers, "Calls,Inclusive Time,Exclusive Time\n");
    kymo_assert_contains(answers, "timer|work|1|100|");
    g_assert_null(strstr(answers, "timer|work|0"));
    kymo_assert_contains(answers, "\ncounter|load|1|100|3950|-10|89|239350\nmetadata|grid|large\n");
    gint64 running_ns =
        g_ascii_strtoll(strstr(answers, "{3}]|0|1|") + strlen("{3}]|0|1|"), NULL, 10);
    g_assert_cmpint(running_ns, >,
                    kymo_test_query_number(TRACE, "SELECT sum(dur) FROM blocks WHERE depth = 1"));
}

/* The answers and the trace come from the same clock readings, by two separate ways. */
static void test_answers_match_trace(void)
{
    g_autofree char *answers = record("random");
    g_auto(GStrv) lines = g_strsplit(answers, "\n", -1);
    g_assert_cmpuint(g_strv_length(lines), ==, 7);
    for (int i = 1; i <= 5; i++) {
        g_auto(GStrv) answer = g_strsplit(lines[i], "|", -1);
        g_autofree char *sql = g_strdup_printf(
            "SELECT count, total_dur, self_dur + (SELECT ifnull(sum(w.dur), 0) FROM blocks w"
            " JOIN blocks p ON p.id = w.parent_id WHERE w.name LIKE 'kymo:%%' AND p.name = d.name)"
            " FROM totals JOIN descriptors d ON id = descriptor WHERE name = '%s'",
            answer[1]);
        g_autofree char *row = kymo_test_query(TRACE, sql);
        g_auto(GStrv) traced = g_strsplit(row, ",", -1);
        g_assert_cmpstr(answer[3], ==, traced[0]);
        for (int metric = 1; metric <= 2; metric++) {
            double ratio =
                g_ascii_strtod(answer[3 + metric], NULL) / g_ascii_strtod(traced[metric], NULL);
            g_assert_cmpfloat_with_epsilon(ratio, 1, 0.02);
        }
    }
}

static void test_misuse_is_counted(void)
{
    g_free(record("misuse"));
    kymo_assert_query(TRACE,
                      "SELECT name, depth, unfinished FROM blocks WHERE" NOT_A_WAIT "ORDER BY id",
                      "early,0,0\nouter,0,0\ncrossing,1,1\nphase,0,0\nphase,1,0\nlate,0,0");
    kymo_assert_query(TRACE, LOSSES,
                      "\"a call had a null pointer, or a handle that is not valid\",11\n"
                      "a start or a stop had no partner,5");
}

static void test_depth_is_bounded(void)
{
    g_free(record("forget-stops"));
    kymo_assert_query(TRACE, "SELECT depth, unfinished FROM blocks WHERE name = 'after'", "1,0");
    kymo_assert_query(
        TRACE,
        "SELECT count(*) + (SELECT sum(count) FROM losses) >= 140000, count(*) > 99000"
        " FROM blocks WHERE name = 'deep'",
        "1,1");
}

static void test_registration(gconstpointer data)
{
    const char *const *layout = data;
    g_autofree char *slots =
        kymo_test_output(KYMO_RECORD("--perfstubs", kymo_test_program(layout[0])), NULL);
    g_autofree char *expected = g_strconcat(
        "Kymo initialize finalize ", layout[1],
        " timer_create timer_start timer_stop set_parameter dynamic_phase_start dynamic_phase_stop"
        " create_counter sample_counter set_metadata get_timer_data get_counter_data get_metadata"
        " free_timer_data free_counter_data free_metadata",
        NULL);
    g_assert_cmpstr(slots, ==, expected);
    kymo_assert_counts(TRACE, "registered,1");
}

static void test_installed_tool_starts_by_itself(void)
{
    kymo_test_install_sdk("sdk-native", NULL);
    kymo_test_shell(
        "cc -D_GNU_SOURCE -Iroot -Iroot/include -c $PROGRAMS/perfstubs-client.c -o client.o;"
        "cc client.o -o plain;"
        "cc client.o -o linked -Wl,--as-needed $(flags kymo-perfstubs) -Wl,-rpath,$PWD/sdk/lib;"
        "export LD_PRELOAD=$PWD/sdk/lib/libkymo-perfstubs.so;"
        "env true; KYMO_LISTEN=1 ./plain misuse; ./plain misuse; KYMO_OUTPUT=named.kymo ./plain "
        "misuse;"
        "unset LD_PRELOAD; ./linked misuse");
    g_auto(GStrv) traces = kymo_test_list("*.kymo");
    g_assert_cmpuint(g_strv_length(traces), ==, 3);
    g_assert_true(g_str_has_prefix(traces[0], "linked-"));
    g_assert_cmpstr(traces[1], ==, "named.kymo");
    for (int i = 0; i < 3; i++)
        kymo_assert_counts(traces[i], "crossing,1\nearly,1\nlate,1\nouter,1\nphase,2");
}

int main(int argc, char **argv)
{
    static const char *const layouts[][2] = {
        {"perfstubs-registry-20", "register_thread dump_data"},
        {"perfstubs-registry-22", "register_thread dump_data start_string stop_current"},
        {"perfstubs-registry-23",
         "register_thread dump_data start_string stop_string stop_current"},
        {"perfstubs-registry-25", "pause_measurement resume_measurement register_thread dump_data"
                                  " start_string stop_string stop_current"},
    };
    kymo_test_init_recording(&argc, &argv);
    g_test_add_func("/perfstubs/every-call", test_every_call);
    g_test_add_func("/perfstubs/answers-match-trace", test_answers_match_trace);
    g_test_add_func("/perfstubs/misuse-is-counted", test_misuse_is_counted);
    g_test_add_func("/perfstubs/depth-is-bounded", test_depth_is_bounded);
    g_test_add_func("/perfstubs/installed-tool-starts-by-itself",
                    test_installed_tool_starts_by_itself);
    for (gsize i = 0; i < G_N_ELEMENTS(layouts); i++) {
        g_autofree char *path = g_strconcat("/perfstubs/", layouts[i][0], NULL);
        g_test_add_data_func(path, layouts[i], test_registration);
    }
    return g_test_run();
}
