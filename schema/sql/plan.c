/* Tells SQLite's planner what a scan would cost. A plan is two letters for each constraint that is
 * pushed down: its role and its comparison. */
#include "schema/sql/table.h"

/* Small traces get the plans of large ones. */
#define LEAST_ROWS 10000
/* Finding a place in a thread, in units of reading one row. */
#define SEEK_COST 20

static const char comparison_letters[] = "=>[<]%*!";
static const int comparisons[] = {SQLITE_INDEX_CONSTRAINT_EQ,   SQLITE_INDEX_CONSTRAINT_GT,
                                  SQLITE_INDEX_CONSTRAINT_GE,   SQLITE_INDEX_CONSTRAINT_LT,
                                  SQLITE_INDEX_CONSTRAINT_LE,   SQLITE_INDEX_CONSTRAINT_LIKE,
                                  SQLITE_INDEX_CONSTRAINT_GLOB, SQLITE_INDEX_CONSTRAINT_ISNOTNULL};

static char letter_of(int comparison)
{
    gsize i = 0;
    while (i + 1 < G_N_ELEMENTS(comparisons) && comparisons[i] != comparison)
        i++;
    return comparison_letters[i];
}

static KymoSqlRole role_of(const KymoSqlTable *table, int column)
{
    return column < 0 ? KYMO_SQL_NO_ROLE : table->columns[column]->role;
}

static gboolean is_worth_pushing(sqlite3_index_info *plan, int i, KymoSqlRole role)
{
    if (!plan->aConstraint[i].usable || !kymo_sql_filter_takes(role, plan->aConstraint[i].op))
        return FALSE;
    if (role >= KYMO_SQL_INTEGER_ROLES &&
        sqlite3_stricmp(sqlite3_vtab_collation(plan, i), "BINARY") != 0)
        return FALSE;
    /* SQLite would scan once for each value of an IN, and a name does not shorten a scan. */
    return (role != KYMO_SQL_NAME && role != KYMO_SQL_DESCRIPTOR && role != KYMO_SQL_LABEL &&
            role != KYMO_SQL_KEY) ||
           !sqlite3_vtab_in(plan, i, -1);
}

typedef struct {
    double rows_read;
    double share_kept;
} Estimate;

static void narrow(Estimate *estimate, const KymoTraceInfo *info, KymoSqlRole role, int comparison)
{
    switch (role) {
    case KYMO_SQL_BLOCK_ID:
    case KYMO_SQL_TS:
        if (comparison == SQLITE_INDEX_CONSTRAINT_EQ)
            estimate->rows_read = MIN(estimate->rows_read, role == KYMO_SQL_TS ? 10 : 1);
        else
            estimate->rows_read /= 8;
        break;
    case KYMO_SQL_PARENT_ID:
        estimate->rows_read = MIN(estimate->rows_read, 20);
        break;
    case KYMO_SQL_NAME:
    case KYMO_SQL_DESCRIPTOR:
        estimate->share_kept = 0.1;
        break;
    case KYMO_SQL_LABEL:
    case KYMO_SQL_KEY:
        break;
    case KYMO_SQL_PID:
    case KYMO_SQL_PROCESS:
        estimate->rows_read /= MAX(info->n_processes, 1);
        break;
    default:
        estimate->rows_read /= MAX(info->n_threads, 1);
        break;
    }
}

/* Going backwards cannot look up a time or a block's children. */
static int choose_way(const char *steps, gboolean wants_last_first)
{
    if (g_str_equal(steps, ((const char[]){'a' + KYMO_SQL_BLOCK_ID, '=', '\0'})))
        return KYMO_SQL_ONE_BLOCK;
    return wants_last_first && strchr(steps, 'a' + KYMO_SQL_TS) == NULL &&
                   strchr(steps, 'a' + KYMO_SQL_PARENT_ID) == NULL
               ? KYMO_SQL_BACKWARDS
               : KYMO_SQL_ANY_PLAN;
}

int kymo_sql_plan(const KymoSqlTable *table, const KymoTraceInfo *info, sqlite3_index_info *plan)
{
    char *steps = sqlite3_malloc(2 * plan->nConstraint + 1);
    if (steps == NULL)
        return SQLITE_NOMEM;
    plan->idxStr = steps;
    plan->needToFreeIdxStr = TRUE;

    gint64 n_rows = table->stream == KYMO_STREAM_BLOCKS ? info->n_blocks : info->n_points;
    Estimate estimate = {(double)MAX(n_rows, LEAST_ROWS), 1};
    int n_steps = 0;
    for (int i = 0; i < plan->nConstraint; i++) {
        KymoSqlRole role = role_of(table, plan->aConstraint[i].iColumn);
        if (!is_worth_pushing(plan, i, role))
            continue;
        *steps++ = (char)('a' + role);
        *steps++ = letter_of(plan->aConstraint[i].op);
        plan->aConstraintUsage[i].argvIndex = ++n_steps;
        plan->aConstraintUsage[i].omit =
            role == KYMO_SQL_BLOCK_ID && table->stream == KYMO_STREAM_BLOCKS &&
            plan->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ && !sqlite3_vtab_in(plan, i, -1);
        narrow(&estimate, info, role, plan->aConstraint[i].op);
    }
    *steps = '\0';

    /* Reading a row and handing it to SQLite cost about the same. */
    double rows_given = MAX(estimate.rows_read * estimate.share_kept, 1);
    plan->estimatedRows = (sqlite3_int64)rows_given;
    plan->estimatedCost = SEEK_COST + estimate.rows_read + rows_given;
    gboolean is_by_id =
        plan->nOrderBy == 1 && role_of(table, plan->aOrderBy[0].iColumn) == KYMO_SQL_BLOCK_ID;
    if (table == &kymo_sql_blocks)
        plan->idxNum = choose_way(plan->idxStr, is_by_id && plan->aOrderBy[0].desc);
    plan->orderByConsumed =
        is_by_id && (!plan->aOrderBy[0].desc || plan->idxNum == KYMO_SQL_BACKWARDS);
    return SQLITE_OK;
}

void kymo_sql_follow_plan(KymoSqlScan *scan, const char *steps, sqlite3_value **values)
{
    for (; *steps != '\0'; steps += 2) {
        int comparison = comparisons[strchr(comparison_letters, steps[1]) - comparison_letters];
        kymo_sql_filter_add(&scan->filter, scan->catalog, steps[0] - 'a', comparison, *values++);
    }
}
