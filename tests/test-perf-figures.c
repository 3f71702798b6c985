/* Scaling, costs and layers on constructed readings and traces, against naive sums. */
#include "schema/cursors.h"
#include "schema/finish.h"
#include "schema/flight.h"
#include "schema/layer-writer.h"
#include "schema/pen.h"
#include "sdk/perf/gauge.h"
#include "tests/support/support.h"
#include "viewer/analysis/costs.h"
#include "viewer/analysis/layer-tracks.h"
#include "viewer/analysis/overview.h"

#define TRACE "made.kymo"

static void test_threads_are_scaled_before_summing(void)
{
    KymoPerfCount count = {0};
    kymo_count_add_reading(&count, (KymoReading){0, 500, 0});
    g_assert_true(isnan(count.estimate));
    kymo_count_add_reading(&count, (KymoReading){100, 1000, 250});
    kymo_count_add_reading(&count, (KymoReading){30, 2000, 2000});
    g_assert_cmpfloat(count.estimate, ==, 430);
    g_assert_cmpuint(count.value, ==, 130);
    g_assert_cmpuint(count.enabled_ns, ==, 3500);
    g_assert_cmpuint(count.running_ns, ==, 2250);
}

static void test_a_block_is_scaled_by_its_own_times(void)
{
    KymoPerfPlan plan = {0};
    const char *bad = NULL;
    g_assert_cmpint(kymo_plan_parse(&plan, "r01c2:u,LLC-load-misses,cycles:x", &bad), <, 0);
    g_assert_cmpstr(bad, ==, "cycles:x");
    KymoEvent event;
    g_assert_cmpint(kymo_event_parse(plan.events[0], &event), ==, 0);
    g_assert_true(event.type == 4 && event.config == 0x1c2 && event.scope == KYMO_EVENT_USER);
    g_assert_cmpint(kymo_event_parse(plan.events[1], &event), ==, 0);
    g_assert_true(event.type == 3 && event.config == 0x10002);

    const KymoGauge gauge = {.n_events = 3,
                             .sources = {KYMO_FROM_GROUP, KYMO_FROM_NOWHERE, KYMO_FROM_GROUP}};
    const KymoGaugeReading start = {
        .n_values = 2, .enabled_ns = 900, .running_ns = 100, .values = {50, 7}};
    KymoGaugeReading end = {
        .n_values = 2, .enabled_ns = 1300, .running_ns = 200, .values = {80, 7}};
    KymoCounts counts;
    kymo_gauge_subtract(&gauge, &start, &end, &counts);
    g_assert_true(counts.counted == 5 && counts.estimated == 5 && counts.values[0] == 120 &&
                  counts.values[2] == 0);
    end.running_ns = 500;
    kymo_gauge_subtract(&gauge, &start, &end, &counts);
    g_assert_true(counts.counted == 5 && counts.estimated == 0 && counts.values[0] == 30);
    end.running_ns = start.running_ns;
    kymo_gauge_subtract(&gauge, &start, &end, &counts);
    g_assert_cmpuint(counts.counted, ==, 0);
}

typedef struct {
    KymoWriter *writer;
    KymoDraft *draft;
    KymoThread owner;
    KymoPen pen;
} Maker;

static Maker start_trace(void)
{
    kymo_test_write(TRACE, "");
    Maker maker = {.writer = kymo_writer_create(kymo_test_path(TRACE), NULL),
                   .draft = kymo_draft_new(),
                   .owner = {.process = 1, .pid = 7, .tid = 7, .name = "main"}};
    g_assert_true(kymo_writer_start_flight(maker.writer, NULL));
    kymo_writer_add_process(maker.writer, 7, "made", 0);
    maker.pen = (KymoPen){.thread = kymo_thread_writer_new(maker.writer, 1, 7, 7, "main"),
                          .draft = maker.draft};
    return maker;
}

static guint32 describe(const Maker *maker, KymoKind kind, const char *name)
{
    return kymo_writer_add_descriptor(
        maker->writer, &(KymoDescriptor){.kind = kind, .name = name, .file = "", .enabled = TRUE});
}

static KymoTrace *finish_trace(Maker *maker)
{
    kymo_thread_writer_free(maker->pen.thread);
    kymo_draft_free(maker->draft);
    g_assert_true(kymo_writer_finish(maker->writer, 0, NULL));
    g_assert_true(kymo_writer_seal(maker->writer, kymo_test_path(TRACE), NULL));
    return kymo_trace_open(kymo_test_path(TRACE), NULL);
}

static void test_estimates_and_ratio_are_shown(void)
{
    Maker maker = start_trace();
    guint32 instructions = describe(&maker, KYMO_KIND_PERF_EVENT, "instructions");
    guint32 cycles = describe(&maker, KYMO_KIND_PERF_EVENT, "cycles");
    const char *const names[] = {"exact", "scaled", "patchy", "patchy", "absent"};
    for (int i = 0; i < 5; i++) {
        kymo_pen_begin(&maker.pen, describe(&maker, KYMO_KIND_BLOCK, names[i]), 1000L * i);
        if (i < 3) {
            kymo_pen_note(&maker.pen, (KymoArg){instructions, i == 1 ? kymo_real_cell(3000)
                                                                     : kymo_int_cell(3000)});
            kymo_pen_note(&maker.pen, (KymoArg){cycles, kymo_int_cell(2000)});
        }
        kymo_pen_end(&maker.pen, 1000L * i + 100 - 10L * i, FALSE);
    }
    kymo_pen_finish(&maker.pen);
    kymo_trace_free(finish_trace(&maker));
    g_autofree char *csv = kymo_test_kymo_output("report", TRACE, "--format", "csv");
    kymo_assert_contains(csv, "min_ns,instructions,cycles,ipc,estimated");
    kymo_assert_contains(csv, ",100,3000,2000,1.5,\n");
    kymo_assert_contains(csv, ",90,3000,2000,1.5,\"instructions,ipc\"\n");
    kymo_assert_contains(csv, ",70,5625,3750,1.5,\"instructions,cycles,ipc\"\n");
    kymo_assert_contains(csv, ",60,,,,\n");
    g_autofree char *table = kymo_test_kymo_output("compare", TRACE, TRACE);
    kymo_assert_contains(table, "≈ 3,000");
    kymo_assert_contains(table, "Instructions per cycle");
}

enum { TICKS = 3000, N_NAMES = 3, TICK_NS = 1000 };

/* For each tick: a bit for each name that is open, and the thread's state. */
static void write_random_run(Maker *maker, GRand *random, guint8 open_names[TICKS],
                             guint8 states[TICKS])
{
    guint32 stack[8], depth = 0;
    for (int tick = 0; tick <= TICKS; tick++) {
        while (depth > 0 && (tick == TICKS || g_rand_int_range(random, 0, 8) == 0)) {
            kymo_pen_end(&maker->pen, (gint64)tick * TICK_NS, FALSE);
            depth--;
        }
        if (tick < TICKS && depth < G_N_ELEMENTS(stack) && g_rand_int_range(random, 0, 6) == 0) {
            stack[depth] = g_rand_int_range(random, 0, N_NAMES);
            kymo_pen_begin(
                &maker->pen,
                describe(maker, KYMO_KIND_BLOCK, (char[]){(char)('a' + stack[depth]), 0}),
                (gint64)tick * TICK_NS);
            depth++;
        }
        for (guint32 i = 0; i < depth; i++)
            open_names[tick] |= 1 << stack[i];
        if (tick % 100 == 99 || tick == TICKS)
            kymo_pen_finish(&maker->pen);
    }
    const guint32 descriptors[] = {0, describe(maker, KYMO_KIND_ON_CPU, "CPU 0"),
                                   describe(maker, KYMO_KIND_OFF_CPU, "sleeping"),
                                   describe(maker, KYMO_KIND_OFF_CPU, KYMO_PREEMPTED)};
    KymoLayerWriter *layer = kymo_layer_writer_new(KYMO_LAYER_SWITCHES);
    for (int tick = 0; tick < TICKS; tick++) {
        states[tick] = tick > 0 && g_rand_int_range(random, 0, 5) ? states[tick - 1]
                                                                  : g_rand_int_range(random, 0, 4);
        kymo_layer_writer_set_state(layer, descriptors[states[tick]], states[tick] == 1,
                                    (gint64)tick * TICK_NS);
        if (tick % 70 == 0)
            kymo_layer_writer_write(layer, maker->writer, maker->draft, &maker->owner, FALSE);
    }
    kymo_layer_writer_set_state(layer, 0, FALSE, (gint64)TICKS * TICK_NS);
    kymo_layer_writer_write(layer, maker->writer, maker->draft, &maker->owner, TRUE);
    kymo_layer_writer_free(layer);
}

static void check_times(const KymoCosts *costs, const char *name, const gint64 ns_in_state[4])
{
    gboolean is_known = ns_in_state[1] + ns_in_state[2] + ns_in_state[3] > 0;
    g_assert_cmpint(isnan(kymo_costs_get(costs, name, "on_cpu_ns").value) != 0, ==, !is_known);
    if (!is_known)
        return;
    g_assert_cmpfloat(kymo_costs_get(costs, name, "on_cpu_ns").value, ==, ns_in_state[1]);
    g_assert_cmpfloat(kymo_costs_get(costs, name, "off_cpu_ns").value, ==,
                      ns_in_state[2] + ns_in_state[3]);
    g_assert_cmpfloat(kymo_costs_get(costs, name, "preempted_ns").value, ==, ns_in_state[3]);
}

static void test_times_of_any_range(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    guint8 open_names[TICKS] = {0}, states[TICKS] = {0};
    Maker maker = start_trace();
    write_random_run(&maker, random, open_names, states);
    g_autoptr(KymoTrace) trace = finish_trace(&maker);
    for (int round = 0; round < 200; round++) {
        int from = round ? g_rand_int_range(random, 0, TICKS) : 0;
        int to = round
                     ? g_rand_int_range(random, from + 1, MIN(from + 2 + round * round, TICKS + 1))
                     : TICKS;
        g_autoptr(KymoCosts) costs = kymo_costs_of_names(
            trace,
            &(KymoTotalsQuery){.from_ns = (gint64)from * TICK_NS, .to_ns = (gint64)to * TICK_NS},
            NULL);
        for (int name = 0; name < N_NAMES; name++) {
            gint64 ns_in_state[4] = {0};
            for (int tick = from; tick < to; tick++)
                ns_in_state[states[tick]] += open_names[tick] >> name & 1 ? TICK_NS : 0;
            check_times(costs, (char[]){(char)('a' + name), 0}, ns_in_state);
        }
    }
    g_autoptr(KymoBlockCursor) cursor = kymo_block_cursor_new(trace, 1, G_MININT64, G_MAXINT64);
    for (const KymoBlock *block; (block = kymo_block_cursor_next(cursor, NULL)) != NULL;) {
        gint64 ns_in_state[4] = {0};
        for (gint64 ns = block->start_ns; ns < block->end_ns; ns += TICK_NS)
            ns_in_state[states[ns / TICK_NS]] += TICK_NS;
        g_autoptr(KymoCosts) costs = kymo_costs_of_block(trace, block, NULL);
        check_times(costs, kymo_trace_get_info(trace)->descriptors[block->descriptor].name,
                    ns_in_state);
    }
}

/* A block covers the second 1,000 of 20,000 jittery samples, which are all in "inner". */
static KymoTrace *make_sampled_trace(gint64 flight_bytes)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    Maker maker = start_trace();
    kymo_pen_begin(&maker.pen, describe(&maker, KYMO_KIND_BLOCK, "block"),
                   1000L * KYMO_SAMPLE_PERIOD_NS);
    kymo_pen_end(&maker.pen, 2000L * KYMO_SAMPLE_PERIOD_NS, FALSE);
    kymo_pen_finish(&maker.pen);
    guint32 outer = describe(&maker, KYMO_KIND_SAMPLED, "main");
    KymoLayerWriter *layer = kymo_layer_writer_new(KYMO_LAYER_SAMPLES);
    for (int i = 0; i < 20000; i++) {
        const char *name = i / 1000 == 1 ? "inner" : g_rand_boolean(random) ? "left" : "right";
        kymo_layer_writer_add_sample(
            layer, (guint32[]){describe(&maker, KYMO_KIND_SAMPLED, name), outer}, 2,
            (i + 1L) * KYMO_SAMPLE_PERIOD_NS + g_rand_int_range(random, -90000, 90000));
        if (i % 100 == 99)
            kymo_layer_writer_write(layer, maker.writer, maker.draft, &maker.owner, i == 19999);
        if (i % 100 == 99 && flight_bytes > 0)
            kymo_writer_keep_newest(maker.writer, flight_bytes);
    }
    kymo_layer_writer_free(layer);
    return finish_trace(&maker);
}

static void test_samples_of_a_block(void)
{
    kymo_trace_free(make_sampled_trace(0));
    g_autofree char *whole = kymo_test_kymo_output("report", TRACE, "--samples", "--format", "csv");
    kymo_assert_contains(whole, "\nmain,20000,20060180000,0\n");
    g_autofree char *inside =
        kymo_test_kymo_output("report", TRACE, "--block", "1", "--format", "csv");
    kymo_assert_contains(inside, "self_ns\ninner,1000,");
    kymo_assert_contains(inside, "\nmain,1000,1003009000,0\n");
    g_free(kymo_test_kymo_output("render", TRACE, "--view", "flame", "--block", "1", "-o",
                                 "flame.svg"));
    g_autoptr(KymoTestRun) run = kymo_test_kymo("report", TRACE, "--block", "2");
    kymo_assert_refused(run, "no block has the id 2");
}

static void test_flight_drops_old_samples(void)
{
    g_autoptr(KymoTrace) trace = make_sampled_trace(200 << 10);
    gint64 n_samples = kymo_trace_get_info(trace)->n_samples;
    g_assert_true(n_samples > 100 && n_samples < 20000);
    g_autofree char *expected = g_strdup_printf("%" G_GINT64_FORMAT ",20", n_samples);
    kymo_assert_query(TRACE, "SELECT count(*), max(ts) / 1000000000 FROM samples", expected);
}

/* "outer" is on the CPU for 100 pages of 1,000 ns, and a child fills 600 of each. */
static void test_flight_counts_only_what_it_kept(void)
{
    Maker maker = start_trace();
    kymo_pen_begin(&maker.pen, describe(&maker, KYMO_KIND_BLOCK, "outer"), 0);
    kymo_pen_note(&maker.pen, (KymoArg){describe(&maker, KYMO_KIND_PERF_EVENT, "page-faults"),
                                        kymo_int_cell(500)});
    for (gint64 ns = 0; ns < 100000; ns += 1000) {
        kymo_pen_begin(&maker.pen, describe(&maker, KYMO_KIND_BLOCK, "child"), ns + 400);
        kymo_pen_end(&maker.pen, ns + 1000, FALSE);
        if (ns == 99000)
            kymo_pen_end(&maker.pen, ns + 1000, FALSE);
        kymo_pen_finish(&maker.pen);
    }
    KymoLayerWriter *layer = kymo_layer_writer_new(KYMO_LAYER_SWITCHES);
    kymo_layer_writer_set_state(layer, describe(&maker, KYMO_KIND_ON_CPU, "CPU 0"), TRUE, 0);
    kymo_layer_writer_set_state(layer, 0, FALSE, 100000);
    kymo_layer_writer_write(layer, maker.writer, maker.draft, &maker.owner, TRUE);
    kymo_layer_writer_free(layer);
    kymo_writer_keep_newest(maker.writer, 0);
    g_autoptr(KymoTrace) trace = finish_trace(&maker);
    kymo_assert_query(TRACE, "SELECT dur, self_dur FROM blocks WHERE name = 'outer'",
                      "100000,40000");
    kymo_assert_query(TRACE, "SELECT total_dur, self_dur FROM paths WHERE name = 'outer'",
                      "3000,1200");

    g_autoptr(KymoCosts) costs = kymo_costs_of_names(trace, &KYMO_TOTALS_QUERY_ALL, NULL);
    check_times(costs, "outer", (gint64[]){0, 3000, 0, 0});
    kymo_assert_text(
        kymo_test_script("\"$0\" compare made.kymo made.kymo --format json | python3 -c"
                         " 'import json, sys; path = json.load(sys.stdin)[\"paths\"][0];"
                         " print(path[\"new_total_ns\"], path[\"new_self_ns\"])'"),
        "3000 1200\n");

    /* Counts are cut as times are, and become estimates. */
    kymo_assert_text(
        kymo_test_script(
            "faults() { \"$0\" report --format csv \"$@\" | grep ^outer | cut -d, -f11-; };"
            " \"$0\" export made.kymo --to kymo -o whole.kymo;"
            " \"$0\" export made.kymo --to kymo --from 99000 -o part.kymo;"
            " faults made.kymo; faults whole.kymo; faults made.kymo --from 99000; faults "
            "part.kymo"),
        "15,page-faults\n15,page-faults\n5,page-faults\n5,page-faults\n");
}

/* Something happens in the second of four seconds, and the trace has no block. */
static void test_overview_needs_no_blocks(gconstpointer data)
{
    const KymoLayer kind = GPOINTER_TO_INT(data);
    const gint64 second_ns = 1000L * KYMO_SAMPLE_PERIOD_NS;
    Maker maker = start_trace();
    KymoLayerWriter *layer = kymo_layer_writer_new(kind);
    if (kind == KYMO_LAYER_SWITCHES) {
        guint32 sleeping = describe(&maker, KYMO_KIND_OFF_CPU, "sleeping");
        kymo_layer_writer_set_state(layer, sleeping, FALSE, 0);
        kymo_layer_writer_set_state(layer, describe(&maker, KYMO_KIND_ON_CPU, "CPU 0"), TRUE,
                                    second_ns);
        kymo_layer_writer_set_state(layer, sleeping, FALSE, 2 * second_ns);
        kymo_layer_writer_set_state(layer, 0, FALSE, 4 * second_ns);
    } else {
        guint32 id = describe(
            &maker, kind == KYMO_LAYER_SAMPLES ? KYMO_KIND_SAMPLED : KYMO_KIND_EVENT, "main");
        for (gint64 ns = second_ns; (ns += KYMO_SAMPLE_PERIOD_NS) < 2 * second_ns;)
            if (kind == KYMO_LAYER_SAMPLES)
                kymo_layer_writer_add_sample(layer, (guint32[]){id, id}, 2, ns);
            else
                maker.draft->points[maker.draft->n_points++] =
                    (KymoPoint){.time_ns = ns, .descriptor = id};
    }
    kymo_pen_finish(&maker.pen);
    kymo_layer_writer_write(layer, maker.writer, maker.draft, &maker.owner, TRUE);
    kymo_layer_writer_free(layer);
    g_autoptr(KymoTrace) trace = finish_trace(&maker);

    KymoOverview overview;
    g_assert_true(kymo_overview_read(&overview, trace, 0, 4 * second_ns, NULL));
    enum { QUARTER = KYMO_OVERVIEW_BINS / 4 };
    for (int bin = 0; bin < KYMO_OVERVIEW_BINS; bin++)
        if (bin < QUARTER || bin >= 2 * QUARTER)
            g_assert_cmpfloat(overview.activity[bin], ==, 0);
        else if (kind == KYMO_LAYER_BLOCKS)
            g_assert_cmpfloat(overview.activity[bin], >, 1);
        else
            g_assert_cmpfloat_with_epsilon(overview.activity[bin], 1, 0.2);
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/perf-figures/threads-are-scaled-before-summing",
                    test_threads_are_scaled_before_summing);
    g_test_add_func("/perf-figures/a-block-is-scaled-by-its-own-times",
                    test_a_block_is_scaled_by_its_own_times);
    g_test_add_func("/perf-figures/estimates-and-ratio-are-shown",
                    test_estimates_and_ratio_are_shown);
    g_test_add_func("/perf-figures/times-of-any-range", test_times_of_any_range);
    g_test_add_func("/perf-figures/samples-of-a-block", test_samples_of_a_block);
    g_test_add_func("/perf-figures/flight-drops-old-samples", test_flight_drops_old_samples);
    g_test_add_func("/perf-figures/flight-counts-only-what-it-kept",
                    test_flight_counts_only_what_it_kept);
    g_test_add_data_func("/perf-figures/overview-of-switches", GINT_TO_POINTER(KYMO_LAYER_SWITCHES),
                         test_overview_needs_no_blocks);
    g_test_add_data_func("/perf-figures/overview-of-samples", GINT_TO_POINTER(KYMO_LAYER_SAMPLES),
                         test_overview_needs_no_blocks);
    g_test_add_data_func("/perf-figures/overview-of-events", GINT_TO_POINTER(KYMO_LAYER_BLOCKS),
                         test_overview_needs_no_blocks);
    return g_test_run();
}
