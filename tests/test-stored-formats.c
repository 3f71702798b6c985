/* Every release opens the traces of every earlier format version, which are in tests/formats. */
#include "schema/cursors.h"
#include "schema/layers.h"
#include "schema/runs.h"
#include "tests/picture.h"
#include "tests/support/recording.h"

#define FORMATS KYMO_TEST_SOURCE_ROOT "/tests/formats/"

enum { RUN = 0x0000ff, LOAD = 0xff0000, PARSE = 0x00ff00 };

static const char *stored_path(int version, const char *ending)
{
    g_autofree char *path = g_strdup_printf("%sv%d%s", FORMATS, version, ending);
    return g_intern_string(path);
}

static GBytes *read_file(const char *path)
{
    g_autoptr(GError) error = NULL;
    char *bytes = NULL;
    gsize size = 0;
    g_file_get_contents(path, &bytes, &size, &error);
    g_assert_no_error(error);
    return g_bytes_new_take(bytes, size);
}

/* Puts a copy at TRACE, where a reader that writes could do so. */
static void copy_stored(gconstpointer version)
{
    kymo_test_run_quietly(
        KYMO_WORDS("install", "-m", "644", stored_path(GPOINTER_TO_INT(version), ".kymo"), TRACE),
        NULL);
}

static void check_untouched(gconstpointer version)
{
    g_autoptr(GBytes) stored = read_file(stored_path(GPOINTER_TO_INT(version), ".kymo"));
    g_autoptr(GBytes) copy = read_file(kymo_test_path(TRACE));
    g_assert_true(g_bytes_equal(stored, copy));
    g_assert_cmpuint(kymo_test_count_files(TRACE "*"), ==, 1);
}

static void test_every_table_has_rows(gconstpointer version)
{
    copy_stored(version);
    g_assert_cmpint(kymo_test_query_number(TRACE, "SELECT * FROM pragma_user_version"), ==,
                    GPOINTER_TO_INT(version));
    g_autofree char *empty_tables = kymo_test_query(
        TRACE, "SELECT group_concat(printf('SELECT %Q WHERE NOT EXISTS (SELECT 1 FROM %s)', name, "
               "name), ' UNION ') FROM sqlite_schema WHERE type = 'table'");
    kymo_assert_contains(empty_tables, "FROM nodes");
    kymo_assert_query(TRACE, g_strdelimit(empty_tables, "\"", ' '), "");
}

static void check_text(gconstpointer version)
{
    g_free(kymo_test_output(
        KYMO_WORDS("sh", "-ec", "\"$0\" \"$1\" " TRACE " > read.txt; diff -u \"$2\" read.txt >&2",
                   FORMATS "read-trace", kymo_test_program("kymo"),
                   stored_path(GPOINTER_TO_INT(version), ".txt")),
        NULL));
}

static void test_reads_as_it_was_written(gconstpointer version)
{
    if (!kymo_test_has_tool("sqlite3") || !kymo_test_has_tool("protoc"))
        return;
    copy_stored(version);
    check_text(version);
    check_untouched(version);

    /* Most traces have no shortcuts, and are read in other ways. */
    kymo_test_edit_trace(TRACE, "DROP TABLE roster; DROP TABLE epochs; DELETE FROM meta WHERE key "
                                "IN ('has_roster', 'has_epochs')");
    check_text(version);
}

enum { MOST_LANES = 64 };

/* What no zoom may change about a depth of blocks, or a descriptor of points. */
typedef struct {
    gint64 count, busy_ns, longest_ns, end_ns;
    double greatest;
} Lane;

static void add_run(Lane *lanes, KymoStream stream, const KymoTraceInfo *info, const KymoRun *run)
{
    g_assert_cmpuint(run->lane, <, MOST_LANES);
    Lane *lane = &lanes[run->lane];
    lane->count += run->count;
    lane->end_ns = MAX(lane->end_ns, run->end_ns);
    if (stream == KYMO_STREAM_BLOCKS) {
        lane->busy_ns += run->busy_ns;
        lane->longest_ns = MAX(lane->longest_ns, run->longest_ns);
    } else if (info->descriptors[run->lane].kind == KYMO_KIND_COUNTER &&
               run->max > lane->greatest) {
        lane->greatest = run->max;
    }
}

static void scan(KymoTrace *trace, guint32 thread, Lane lanes[KYMO_STREAM_COUNT][MOST_LANES])
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    g_autoptr(GError) error = NULL;
    g_autoptr(KymoBlockCursor) blocks =
        kymo_block_cursor_new(trace, thread, G_MININT64, G_MAXINT64);
    for (const KymoBlock *block; (block = kymo_block_cursor_next(blocks, &error)) != NULL;) {
        gint64 dur_ns = block->end_ns - block->start_ns;
        add_run(lanes[KYMO_STREAM_BLOCKS], KYMO_STREAM_BLOCKS, info,
                &(KymoRun){.end_ns = block->end_ns,
                           .count = 1,
                           .lane = block->depth,
                           .busy_ns = dur_ns,
                           .longest_ns = dur_ns});
    }
    g_assert_no_error(error);
    g_autoptr(KymoPointCursor) points =
        kymo_point_cursor_new(trace, thread, G_MININT64, G_MAXINT64);
    for (const KymoPoint *point; (point = kymo_point_cursor_next(points, &error)) != NULL;) {
        KymoValue value = point->value;
        add_run(
            lanes[KYMO_STREAM_POINTS], KYMO_STREAM_POINTS, info,
            &(KymoRun){.end_ns = point->time_ns,
                       .count = 1,
                       .lane = point->descriptor,
                       .max = value.type == KYMO_VALUE_INT ? (double)value.integer : value.real});
    }
    g_assert_no_error(error);
}

/* The records themselves are checked against the text. The coarsest zoom comes first, so that the
 * reader has no decoded page to prefer to a summary. */
static void test_summaries_agree_with_the_records(gconstpointer version)
{
    copy_stored(version);
    g_autoptr(GError) error = NULL;
    g_autoptr(KymoTrace) records = kymo_trace_open(kymo_test_path(TRACE), &error);
    g_assert_no_error(error);
    g_autoptr(KymoTrace) trace = kymo_trace_open_twin(records, NULL);
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    for (guint32 thread = 1; thread <= kymo_last_thread(info); thread++) {
        Lane expected[KYMO_STREAM_COUNT][MOST_LANES] = {0};
        scan(records, thread, expected);
        for (gint64 pixel_ns = info->end_ns; pixel_ns > 0; pixel_ns /= 2) {
            for (KymoStream stream = 0; stream < KYMO_STREAM_COUNT; stream++) {
                KymoRunQuery query = {thread,   stream, info->start_ns, info->end_ns,
                                      pixel_ns, 0,      MOST_LANES};
                g_autoptr(KymoRuns) runs = kymo_trace_query_runs(trace, &query, &error);
                g_assert_no_error(error);
                Lane lanes[MOST_LANES] = {0};
                for (gsize i = 0; i < runs->n_runs; i++)
                    add_run(lanes, stream, info, &runs->runs[i]);
                g_assert_cmpmem(lanes, sizeof lanes, expected[stream], sizeof lanes);
            }
        }
    }
    check_untouched(version);
}

static cairo_surface_t *render(const char *view)
{
    g_free(kymo_test_kymo_output("render", TRACE, "--view", view, "--size", "1200x500", "--from",
                                 "2000000", "--to", "10000000", "-o", "picture.png"));
    return cairo_image_surface_create_from_png(kymo_test_path("picture.png"));
}

/* In that range of 8 ms, "run" has all of it, "load" 4 and "parse" 1. */
static void test_is_drawn_to_scale(gconstpointer version)
{
    copy_stored(version);
    for (const char *const *view = KYMO_WORDS("timeline", "flame"); *view != NULL; view++) {
        g_autoptr(cairo_surface_t) picture = render(*view);
        cairo_rectangle_int_t run = find_color(picture, RUN), load = find_color(picture, LOAD),
                              parse = find_color(picture, PARSE);
        g_assert_cmpint(run.width, >, 600);
        g_assert_cmpfloat_with_epsilon(load.width, run.width / 2.0, 3);
        g_assert_cmpfloat_with_epsilon(parse.width, run.width / 8.0, 3);
        g_assert_true(run.y < load.y && load.y < parse.y);
    }
    check_untouched(version);
}

/* If this fails, the format has changed: docs/trace-format.md says what that takes. */
static void test_writer_keeps_to_the_newest(void)
{
    static const char columns[] =
        "SELECT t.name, c.name, c.type, c.\"notnull\", c.pk FROM sqlite_schema t, "
        "pragma_table_info(t.name) c WHERE t.type = 'table' ORDER BY 1, c.cid";
    copy_stored(GINT_TO_POINTER(KYMO_FORMAT_VERSION));
    kymo_test_run_quietly(KYMO_WORDS(kymo_test_program("make-trace"), "new.kymo"), NULL);
    g_autofree char *stored = kymo_test_query(TRACE, columns);
    kymo_assert_query("new.kymo", columns, stored);
    g_assert_cmpint(kymo_test_query_number(TRACE, "SELECT count(DISTINCT kind) FROM descriptors"),
                    ==, KYMO_KIND_COUNT);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        GTestDataFunc test;
    } cases[] = {
        {"every-table-has-rows", test_every_table_has_rows},
        {"reads-as-it-was-written", test_reads_as_it_was_written},
        {"summaries-agree-with-the-records", test_summaries_agree_with_the_records},
        {"is-drawn-to-scale", test_is_drawn_to_scale},
    };
    kymo_test_init(&argc, &argv);
    for (int version = 1; version <= KYMO_FORMAT_VERSION; version++) {
        for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
            g_autofree char *path =
                g_strdup_printf("/stored-formats/v%d/%s", version, cases[i].name);
            g_test_add_data_func(path, GINT_TO_POINTER(version), cases[i].test);
        }
    }
    g_test_add_func("/stored-formats/writer-keeps-to-the-newest", test_writer_keeps_to_the_newest);
    return g_test_run();
}
