#include "viewer/cli/ab-metric.h"

#include "schema/quantity.h"

#include "viewer/analysis/compare-statistics.h"

#include <math.h>
#include <string.h>

enum { MEAN = -1, TOTAL = -2 };

/* A percentile, MEAN, TOTAL, or NaN. */
static double parse_statistic(const char *text)
{
    static const struct {
        const char *name;
        double value;
    } words[] = {{"median", 50}, {"min", 0}, {"max", 100}, {"mean", MEAN}, {"total", TOTAL}};
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_str_equal(text, words[i].name))
            return words[i].value;
    char *end = NULL;
    double percent =
        text[0] == 'p' && g_ascii_isdigit(text[1]) ? g_ascii_strtod(text + 1, &end) : NAN;
    return percent <= 100 && *end == '\0' ? percent : NAN;
}

gboolean kymo_metric_check(const char *metric, GError **error)
{
    const char *colon = strrchr(metric, ':');
    return (colon != NULL && colon != metric && !isnan(parse_statistic(colon + 1))) ||
           kymo_refuse_value("--metric", metric,
                             "a name, a colon and p99 or the like, median, mean, min, max or total",
                             error);
}

gboolean kymo_metric_measure(const char *metric, sqlite3 *db, gint64 *ns, GError **error)
{
    static const char *const queries[] = {
        "SELECT dur FROM blocks WHERE name = ? AND NOT unfinished",
        "SELECT dur FROM spans WHERE name = ? AND NOT unfinished",
        "SELECT dur FROM frames WHERE name = ?",
    };
    const char *colon = strrchr(metric, ':');
    g_autoptr(GArray) durations = g_array_new(FALSE, FALSE, sizeof(double));
    double total = 0, statistic = parse_statistic(colon + 1);
    for (gsize i = 0; i < G_N_ELEMENTS(queries) && durations->len == 0; i++) {
        g_autoptr(sqlite3_stmt) row = kymo_db_prepare(db, queries[i], error);
        if (row != NULL)
            sqlite3_bind_text(row, 1, metric, (int)(colon - metric), SQLITE_STATIC);
        while (row != NULL && kymo_db_step(row, error)) {
            double duration = sqlite3_column_double(row, 0);
            g_array_append_val(durations, duration);
            total += duration;
        }
        if (*error != NULL)
            return FALSE;
    }
    g_array_sort(durations, kymo_order_doubles);
    if (durations->len == 0)
        *ns = -1;
    else if (statistic < 0)
        *ns = llround(statistic == MEAN ? total / durations->len : total);
    else /* by nearest rank, as everywhere else */
        *ns = llround(g_array_index(durations, double,
                                    (guint)fmax(ceil(statistic * durations->len / 100), 1) - 1));
    return TRUE;
}
