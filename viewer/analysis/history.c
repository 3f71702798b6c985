#include "viewer/analysis/history.h"

#include <glib/gstdio.h>
#include <math.h>

#include "schema/destination.h"
#include "schema/stand-in.h"
#include "viewer/analysis/history-summary.h"

enum { MAX_READERS = 4 };

typedef struct {
    KymoHistoryRun run;
    char *key; /* in the cache */
    GVariant *summary, *results;
    gboolean is_of_blocks;
    GError *error;
} File;

typedef struct {
    GArray *files;
    KymoTracePreparer prepare;
    gint next, stopped;
} Reading;

static void run_clear(gpointer data)
{
    KymoHistoryRun *run = data;
    g_free(run->path);
    g_free(run->title);
    g_free(run->machine);
    g_free(run->commit);
}

static void file_clear(gpointer data)
{
    File *file = data;
    run_clear(&file->run);
    g_free(file->key);
    g_clear_pointer(&file->summary, g_variant_unref);
    g_clear_pointer(&file->results, g_variant_unref);
    g_clear_error(&file->error);
}

static void series_free(gpointer data)
{
    g_autofree KymoHistorySeries *series = data;
    g_free(series->name);
    g_free(series->points);
}

static gboolean is_passed_over(const char *name)
{
    return name[0] == '.' || strstr(name, KYMO_RECORDING_INFIX) != NULL ||
           g_regex_match_simple("\\.old[0-9]*$", name, G_REGEX_RAW, 0);
}

static gboolean list_files(const char *folder, GArray *files, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        GStatBuf status;
        if (is_passed_over(name) || g_stat(path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        if (files->len == KYMO_MAX_HISTORY_FILES) {
            g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: a history has at most %d files",
                        folder, KYMO_MAX_HISTORY_FILES);
            return FALSE;
        }
        File file = {
            .run = {.path = g_steal_pointer(&path),
                    .title = g_filename_display_name(name),
                    .wall_ns = CLAMP(status.st_mtim.tv_sec, 0, G_MAXUINT32) *
                                   G_GINT64_CONSTANT(1000000000) +
                               status.st_mtim.tv_nsec},
        };
        file.key = g_strdup_printf(
            "%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s", file.run.wall_ns,
            (gint64)status.st_ino, (gint64)status.st_size, file.run.title);
        g_array_append_val(files, file);
    }
    return listing != NULL;
}

static gboolean goes_on(double fraction, gpointer reading)
{
    return !g_atomic_int_get(&((Reading *)reading)->stopped);
}

static void read_file(Reading *reading, File *file)
{
    GError **error = &file->error;
    g_autoptr(KymoTrace) trace = reading->prepare(file->run.path, goes_on, reading, error)
                                     ? kymo_trace_open(file->run.path, error)
                                     : NULL;
    /* Or each imported file would keep a descriptor open. */
    kymo_stand_in_set(file->run.path, -1);
    if (trace != NULL)
        file->summary = kymo_summary_read(trace, error);
}

/* FALSE once no file is left. */
static gboolean read_next(Reading *reading)
{
    guint index = g_atomic_int_add(&reading->next, 1);
    if (index >= reading->files->len || g_atomic_int_get(&reading->stopped))
        return FALSE;
    File *file = &g_array_index(reading->files, File, index);
    if (file->summary == NULL)
        read_file(reading, file);
    return TRUE;
}

static gpointer help_to_read(gpointer reading)
{
    while (read_next(reading))
        continue;
    return NULL;
}

static gboolean read_files(GArray *files, KymoTracePreparer prepare, KymoProgress progress,
                           gpointer data)
{
    Reading reading = {.files = files, .prepare = prepare};
    GThread *helpers[MAX_READERS];
    guint n_helpers = MIN(g_get_num_processors(), MAX_READERS) - 1;
    for (guint i = 0; i < n_helpers; i++)
        helpers[i] = g_thread_new("history", help_to_read, &reading);
    while (read_next(&reading))
        if (progress != NULL &&
            !progress(fmin((double)g_atomic_int_get(&reading.next) / files->len, 1), data))
            g_atomic_int_set(&reading.stopped, TRUE);
    for (guint i = 0; i < n_helpers; i++)
        g_thread_join(helpers[i]);
    return !reading.stopped;
}

/* Returns how many were there. */
static guint take_cached(const char *folder, GArray *files)
{
    guint count = 0;
    g_autoptr(GHashTable) cached = kymo_summaries_load(folder);
    for (guint i = 0; i < files->len; i++) {
        File *file = &g_array_index(files, File, i);
        GVariant *summary = g_hash_table_lookup(cached, file->key);
        file->summary = summary != NULL ? g_variant_ref(summary) : NULL;
        count += summary != NULL;
    }
    return count;
}

static void cache(const char *folder, GArray *files, guint n_cached)
{
    g_autoptr(GHashTable) summaries = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < files->len; i++) {
        File *file = &g_array_index(files, File, i);
        if (file->summary != NULL)
            g_hash_table_insert(summaries, file->key, file->summary);
    }
    if (g_hash_table_size(summaries) > n_cached)
        kymo_summaries_store(folder, summaries);
}

static void unpack_summary(File *file)
{
    gint64 wall_ns;
    g_variant_get(file->summary, "(xssb@*)", &wall_ns, &file->run.machine, &file->run.commit,
                  &file->is_of_blocks, &file->results);
    file->run.wall_ns = wall_ns > 0 ? wall_ns : file->run.wall_ns;
}

static int order_oldest_first(gconstpointer a, gconstpointer b)
{
    const KymoHistoryRun *left = a, *right = b;
    if (left->wall_ns != right->wall_ns)
        return left->wall_ns < right->wall_ns ? -1 : 1;
    g_autofree char *first = g_utf8_collate_key_for_filename(left->title, -1);
    g_autofree char *second = g_utf8_collate_key_for_filename(right->title, -1);
    return strcmp(first, second);
}

static KymoHistorySeries *add_series(KymoHistory *history, const char *name,
                                     gboolean counts_instructions)
{
    KymoHistorySeries *series = g_new(KymoHistorySeries, 1);
    *series = (KymoHistorySeries){g_strdup(name), counts_instructions,
                                  g_new(KymoHistoryPoint, history->runs->len)};
    for (guint i = 0; i < history->runs->len; i++)
        series->points[i] = (KymoHistoryPoint){NAN, NAN, NAN, FALSE};
    g_ptr_array_add(history->series, series);
    return series;
}

/* kept holds the File of each run. Times and instruction counts make series of their own. */
static void gather_series(KymoHistory *history, const GPtrArray *kept)
{
    g_autoptr(GHashTable) times = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint run = kept->len; run-- > 0;) {
        GVariantIter results;
        g_variant_iter_init(&results, ((const File *)kept->pdata[run])->results);
        const char *name;
        gboolean is_count;
        KymoHistoryPoint point;
        while (g_variant_iter_next(&results, "(&sbdddb)", &name, &is_count, &point.typical,
                                   &point.low, &point.high, &point.has_failed)) {
            GHashTable *by_name = is_count ? counts : times;
            KymoHistorySeries *series = g_hash_table_lookup(by_name, name);
            if (series == NULL) {
                series = add_series(history, name, is_count);
                g_hash_table_insert(by_name, series->name, series);
            }
            series->points[run] = point;
        }
    }
}

static KymoHistory *gather(GArray *files)
{
    KymoHistory *history = g_new(KymoHistory, 1);
    *history = (KymoHistory){g_array_new(FALSE, FALSE, sizeof(KymoHistoryRun)),
                             g_ptr_array_new_with_free_func(series_free), TRUE, NULL};
    g_array_set_clear_func(history->runs, run_clear);
    for (guint i = 0; i < files->len; i++) {
        File *file = &g_array_index(files, File, i);
        if (file->summary != NULL)
            unpack_summary(file);
        history->is_of_blocks &= file->summary == NULL || file->is_of_blocks;
    }
    g_array_sort(files, order_oldest_first);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    g_autoptr(GStrvBuilder) skipped = g_strv_builder_new();
    for (guint i = 0; i < files->len; i++) {
        File *file = &g_array_index(files, File, i);
        if (file->error == NULL && file->is_of_blocks && !history->is_of_blocks)
            g_set_error(&file->error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: it has no benchmarks",
                        file->run.path);
        if (file->error != NULL) {
            g_strv_builder_add(skipped, file->error->message);
            continue;
        }
        g_ptr_array_add(kept, file);
        g_array_append_val(history->runs, file->run);
        file->run = (KymoHistoryRun){0};
    }
    history->skipped = g_strv_builder_end(skipped);
    gather_series(history, kept);
    return history;
}

KymoHistory *kymo_history_read(const char *folder, KymoTracePreparer prepare, KymoProgress progress,
                               gpointer data, GError **error)
{
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(File));
    g_array_set_clear_func(files, file_clear);
    if (!list_files(folder, files, error))
        return NULL;
    guint n_cached = take_cached(folder, files);
    gboolean is_whole = read_files(files, prepare, progress, data);
    cache(folder, files, n_cached);
    if (!is_whole) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_CANCELLED, "%s: cancelled", folder);
        return NULL;
    }
    g_autoptr(KymoHistory) history = gather(files);
    if (history->runs->len > 0)
        return g_steal_pointer(&history);
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_NOT_A_TRACE,
                "%s: the folder holds no traces or benchmark results%s%s", folder,
                history->skipped[0] ? "; " : "", history->skipped[0] ? history->skipped[0] : "");
    return NULL;
}

void kymo_history_free(KymoHistory *history)
{
    g_array_unref(history->runs);
    g_ptr_array_unref(history->series);
    g_strfreev(history->skipped);
    g_free(history);
}

gboolean kymo_history_changes_machine(const KymoHistory *history, guint index)
{
    const char *machine = kymo_history_run(history, index)->machine;
    while (*machine != '\0' && index-- > 0)
        if (*kymo_history_run(history, index)->machine != '\0')
            return !g_str_equal(kymo_history_run(history, index)->machine, machine);
    return FALSE;
}

char *kymo_history_format_value(const KymoHistorySeries *series, double value)
{
    return kymo_benchmark_format_value(
        &(KymoBenchmarkRun){.counts_instructions = series->counts_instructions}, value);
}

KymoSheet *kymo_history_sheet(const KymoHistory *history, const GPtrArray *series)
{
    static const KymoSheetColumn columns[] = {
        {"Name", "name", KYMO_UNIT_TEXT, 0},          {"Run", "run", KYMO_UNIT_TEXT, 0},
        {"Recorded", "wall_ns", KYMO_UNIT_NUMBER, 0}, {"Value", "value", KYMO_UNIT_NUMBER, 0},
        {"Unit", "unit", KYMO_UNIT_TEXT, 0},
    };
    KymoSheet *sheet = kymo_sheet_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < series->len; i++)
        for (guint index = 0; index < history->runs->len; index++) {
            const KymoHistorySeries *row = series->pdata[i];
            const KymoHistoryRun *run = kymo_history_run(history, index);
            const KymoValue cells[] = {
                kymo_text_cell(row->name), kymo_text_cell(run->title), kymo_int_cell(run->wall_ns),
                kymo_real_cell(row->points[index].typical),
                kymo_text_cell(row->counts_instructions ? "instructions" : "ns")};
            if (!isnan(row->points[index].typical) || row->points[index].has_failed)
                kymo_sheet_add(sheet, 0, NULL, cells);
        }
    return sheet;
}
