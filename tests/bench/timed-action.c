/* Does what lies behind one of the viewer's actions on a trace that has just been opened, or runs a
 * query on a trace or a plain database. It prints the seconds that took, by the wall and of CPU;
 * then, for a query, a digest of its rows.
 * usage: timed-action TRACE ACTION --from=NS --to=NS, or timed-action FILE sql|plain-sql QUERY */
#include <string.h>
#include <time.h>

#include "schema/search.h"
#include "schema/sql/tables.h"
#include "viewer/analysis/edition.h"
#include "viewer/analysis/memory.h"
#include "viewer/analysis/range-totals.h"
#include "viewer/analysis/relatives.h"
#include "viewer/analysis/script.h"
#include "viewer/analysis/sheets.h"
#include "viewer/draw/flame.h"
#include "viewer/draw/frame-chart.h"
#include "viewer/draw/histogram.h"
#include "viewer/draw/labels.h"
#include "viewer/draw/overview.h"

enum { WIDTH = 1920, HEIGHT = 1080 };

typedef struct {
    KymoTrace *trace;
    const KymoTraceInfo *info;
    KymoTimelineView *view;
    cairo_t *cr;
    guint8 *everything;    /* by descriptor */
    KymoTotalsQuery range; /* for the actions on one */
} Scene;

static double read_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double start_s, start_cpu_s;

static void start_clocks(void)
{
    start_s = read_seconds(CLOCK_MONOTONIC);
    start_cpu_s = read_seconds(CLOCK_PROCESS_CPUTIME_ID);
}

static void print_clocks(void)
{
    g_print("%.6f %.6f\n", read_seconds(CLOCK_MONOTONIC) - start_s,
            read_seconds(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_s);
}

static gboolean draw_overview(Scene *scene, GError **error)
{
    KymoOverview overview;
    if (!kymo_overview_read(&overview, scene->trace, scene->info->start_ns, scene->info->end_ns,
                            error))
        return FALSE;
    kymo_overview_draw(
        &(KymoOverviewPicture){&overview, scene->view, kymo_theme_get(FALSE), WIDTH, 32},
        scene->cr);
    return TRUE;
}

/* One sharp picture at every tenfold zoom. */
static gboolean draw_timelines(Scene *scene, GError **error)
{
    for (int step = 0; step < 8; step++) {
        g_autoptr(KymoSliceQuery) query = kymo_timeline_view_plan(scene->view, 0);
        g_autoptr(KymoSlice) slice =
            kymo_timeline_query(scene->view->timeline, scene->trace, query, error);
        if (slice == NULL)
            return FALSE;
        kymo_timeline_view_draw(scene->view, slice, scene->cr);
        kymo_timeline_view_zoom(scene->view, WIDTH * 0.6, 10);
    }
    return TRUE;
}

static gboolean list_range_totals(Scene *scene, GError **error)
{
    KymoTotalsQuery query = scene->range;
    g_autoptr(KymoTotals) totals = kymo_range_totals(scene->trace, &query, error);
    g_autoptr(GArray) names = totals ? kymo_totals_by_name(scene->info, totals, NULL) : NULL;
    g_autoptr(KymoSheet) sheet = names ? kymo_names_sheet(scene->info, names, FALSE) : NULL;
    return sheet != NULL;
}

/* With the table that lists the same tree. */
static gboolean draw_flame(Scene *scene, KymoTotalsQuery query, KymoCallShape shape, GError **error)
{
    g_autoptr(KymoTotals) totals = kymo_range_totals(scene->trace, &query, error);
    g_autoptr(KymoCallTree) tree =
        totals ? kymo_call_graph_query(scene->trace, &query, totals, shape, error) : NULL;
    if (tree == NULL)
        return FALSE;
    kymo_flame_draw(&(KymoFlame){tree, kymo_theme_get(FALSE), .width = WIDTH, .height = HEIGHT},
                    scene->cr);
    kymo_sheet_unref(kymo_call_tree_sheet(scene->info, tree, shape.bottom_up));
    return TRUE;
}

static gboolean draw_top_down(Scene *scene, GError **error)
{
    return draw_flame(scene, KYMO_TOTALS_QUERY_ALL, (KymoCallShape){0}, error);
}

static gboolean draw_flame_of_range(Scene *scene, GError **error)
{
    return draw_flame(scene, scene->range, (KymoCallShape){0}, error);
}

static gboolean draw_bottom_up(Scene *scene, GError **error)
{
    return draw_flame(scene, KYMO_TOTALS_QUERY_ALL, (KymoCallShape){.bottom_up = TRUE}, error);
}

static gboolean draw_by_thread(Scene *scene, GError **error)
{
    return draw_flame(scene, KYMO_TOTALS_QUERY_ALL, (KymoCallShape){.by_thread = TRUE}, error);
}

/* Of the three heaviest names. */
static gboolean list_callers(Scene *scene, GError **error)
{
    KymoTotalsQuery query = KYMO_TOTALS_QUERY_ALL;
    g_autoptr(KymoTotals) totals = kymo_range_totals(scene->trace, &query, error);
    g_autoptr(KymoCallTree) tree =
        totals ? kymo_call_graph_query(scene->trace, &query, totals, (KymoCallShape){0}, error)
               : NULL;
    if (tree == NULL)
        return FALSE;
    g_autoptr(GArray) names = kymo_totals_by_name(scene->info, totals, NULL);
    for (guint i = 0; i < MIN(names->len, 3); i++) {
        g_array_unref(kymo_call_graph_callers(tree, &g_array_index(names, KymoNameTotal, i)));
        g_array_unref(kymo_call_graph_callees(tree, &g_array_index(names, KymoNameTotal, i)));
    }
    return TRUE;
}

static gboolean search_from_middle(Scene *scene, const char *label, GError **error)
{
    KymoMatch middle = {.start_ns = (scene->info->start_ns + scene->info->end_ns) / 2};
    for (KymoSearchGoal goal = 0; goal <= KYMO_SEARCH_SLOWEST; goal++)
        if (!kymo_trace_search(scene->trace,
                               &(KymoSearch){goal, middle, scene->everything, .label = label},
                               &(KymoMatch){0}, error))
            return FALSE;
    return TRUE;
}

static gboolean search_names(Scene *scene, GError **error)
{
    return search_from_middle(scene, NULL, error);
}

static gboolean search_labels(Scene *scene, GError **error)
{
    return search_from_middle(scene, "no label holds this", error);
}

static gboolean draw_histogram(Scene *scene, GError **error)
{
    KymoDurationQuery query = {scene->everything, .from_ns = G_MININT64, .to_ns = G_MAXINT64};
    g_autoptr(KymoDurations) durations = kymo_durations_query(scene->trace, &query, error);
    if (durations != NULL)
        kymo_histogram_draw(&(KymoHistogram){durations, &scene->info->descriptors[1],
                                             kymo_theme_get(FALSE), WIDTH, 300, KYMO_NO_BAR, -1},
                            scene->cr);
    return durations != NULL;
}

static gboolean draw_frames(Scene *scene, GError **error)
{
    return scene->info->n_frames == 0 ||
           kymo_frames_draw_page(scene->trace, scene->view, KYMO_DEFAULT_BUDGET_NS, scene->cr,
                                 error);
}

/* Of a block in the middle of the last thread: its links, its callers and its neighbours. */
static gboolean find_details(Scene *scene, GError **error)
{
    enum { CALLERS_SHOWN = 20 };
    const KymoThread *thread = &scene->info->threads[scene->info->n_threads];
    KymoBlock block = {.thread = thread->id, .ordinal = thread->next_ordinal / 2};
    if (!kymo_block_step(scene->trace, &block, KYMO_RELATIVE_SELF, error))
        return *error == NULL;
    g_autoptr(KymoLinks) links = kymo_links_find(scene->trace, &block, NULL, NULL, error);
    for (int i = 0; i < CALLERS_SHOWN && *error == NULL; i++)
        kymo_block_step(scene->trace, &block, KYMO_RELATIVE_PARENT, error);
    for (KymoRelative next = KYMO_RELATIVE_FIRST_CHILD; next <= KYMO_RELATIVE_NEXT && !*error;
         next++)
        kymo_block_step(scene->trace, &block, next, error);
    return *error == NULL;
}

static const struct {
    const char *name;
    gboolean (*act)(Scene *scene, GError **error);
} actions[] = {
    {"open", draw_overview},
    {"timeline", draw_timelines},
    {"range totals", list_range_totals},
    {"flame graph and call tree", draw_top_down},
    {"flame graph of a range", draw_flame_of_range},
    {"bottom-up", draw_bottom_up},
    {"by thread", draw_by_thread},
    {"callers", list_callers},
    {"search by name", search_names},
    {"search by label", search_labels},
    {"histogram", draw_histogram},
    {"frames", draw_frames},
    {"details", find_details},
};

/* Only the first action's time includes opening. */
static gboolean time_action(const char *path, gsize action, KymoTotalsQuery range, cairo_t *cr,
                            GError **error)
{
    /* A window has its fonts and pixels before any action. */
    kymo_label_width(KYMO_FONT_BOLD, "x");
    cairo_paint(cr);
    start_clocks();
    g_autoptr(KymoTrace) trace = kymo_trace_open(path, error);
    g_autoptr(KymoEdition) edition = trace ? kymo_edition_read(trace, NULL, error) : NULL;
    if (edition == NULL)
        return FALSE;
    g_autoptr(KymoTimelineView) view = kymo_timeline_view_new(edition->timeline);
    view->width = WIDTH;
    view->height = HEIGHT;
    g_autofree guint8 *everything = g_new0(guint8, edition->info->n_descriptors + 1);
    for (guint32 id = 1; id <= edition->info->n_descriptors; id++)
        everything[id] = edition->info->descriptors[id].kind == KYMO_KIND_BLOCK;
    if (action > 0)
        start_clocks();
    gboolean done =
        actions[action].act(&(Scene){trace, edition->info, view, cr, everything, range}, error);
    print_clocks();
    return done;
}

static gboolean time_query(sqlite3 *db, const char *sql, GError **error)
{
    guint digest = 0;
    start_clocks();
    g_autoptr(sqlite3_stmt) row = kymo_script_prepare(db, sql, NULL, error);
    while (row != NULL && kymo_db_step(row, error))
        for (int i = 0; i < sqlite3_column_count(row); i++)
            digest += g_str_hash(sqlite3_column_text(row, i) ?: (const guchar *)"");
    print_clocks();
    g_print("%u\n", digest);
    return *error == NULL;
}

static gboolean run(char **words, int n_words, GError **error)
{
    if (n_words == 3 && g_str_equal(words[1], "plain-sql")) {
        g_autoptr(sqlite3) db = kymo_db_open(words[0], SQLITE_OPEN_READONLY, error);
        return db != NULL && kymo_db_exec(db, "SELECT 1 FROM sqlite_schema", error) &&
               time_query(db, words[2], error);
    }
    if (n_words == 3 && g_str_equal(words[1], "sql")) {
        g_autoptr(KymoTrace) trace = kymo_trace_open(words[0], error);
        return trace != NULL && kymo_sql_add_tables(kymo_trace_get_database(trace), trace, error) &&
               time_query(kymo_trace_get_database(trace), words[2], error);
    }
    gboolean has_range = n_words == 4 && g_str_has_prefix(words[2], "--from=") &&
                         g_str_has_prefix(words[3], "--to=");
    for (gsize i = 0; has_range && i < G_N_ELEMENTS(actions); i++) {
        if (!g_str_equal(words[1], actions[i].name))
            continue;
        KymoTotalsQuery range = {.from_ns = g_ascii_strtoll(strchr(words[2], '=') + 1, NULL, 10),
                                 .to_ns = g_ascii_strtoll(strchr(words[3], '=') + 1, NULL, 10)};
        cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, WIDTH, HEIGHT);
        cairo_t *cr = cairo_create(surface);
        gboolean done = time_action(words[0], i, range, cr, error);
        cairo_destroy(cr);
        cairo_surface_destroy(surface);
        return done;
    }
    g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_FAILED, "there is no such action");
    return FALSE;
}

/* With no arguments it lists the actions. */
int main(int argc, char **argv)
{
    kymo_tune_allocation();
    for (gsize i = 0; argc == 1 && i < G_N_ELEMENTS(actions); i++)
        g_print("%s\n", actions[i].name);
    g_autoptr(GError) error = NULL;
    if (argc == 1 || run(argv + 1, argc - 1, &error))
        return 0;
    g_printerr("timed-action: %s\n", error ? error->message : "it failed");
    return 2;
}
