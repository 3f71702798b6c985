/* A figure of a recorded run, such as request:p99. */
#pragma once

#include "schema/database.h"

/* NAME:STATISTIC, where that is pNN, median, mean, min, max or total. */
gboolean kymo_metric_check(const char *metric, GError **error);

/* Of the blocks of that name, or else of its spans or frames. ns gets -1 if there are none.
 * db has the virtual tables. */
gboolean kymo_metric_measure(const char *metric, sqlite3 *db, gint64 *ns, GError **error);
