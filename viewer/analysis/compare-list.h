/* One of a comparison's lists, as it is shown: in order, and narrowed by a search. */
#pragma once

#include "viewer/analysis/compare.h"
#include "viewer/analysis/sheet.h"

typedef enum { KYMO_LIST_BENCHMARKS, KYMO_LIST_NAMES, KYMO_LIST_PATHS, KYMO_N_LISTS } KymoListKind;

/* It borrows from the comparison. */
typedef struct {
    const KymoComparison *comparison;
    KymoListKind kind;
    GPtrArray *rows;        /* of KymoBenchmarkChange, the worst first; or of KymoNameChange */
    gconstpointer selected; /* one of them, or NULL if there are none */
} KymoChangeList;

/* Keeps the rows whose name or verdict holds search, in any case, and the callers of such paths.
 * The first is selected. */
KymoChangeList *kymo_change_list_new(const KymoComparison *comparison, KymoListKind kind,
                                     const char *search);
void kymo_change_list_free(KymoChangeList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoChangeList, kymo_change_list_free)

/* The list to begin with. */
KymoListKind kymo_comparison_first_list(const KymoComparison *comparison);

/* The selected row, if it is of that type; else NULL. */
const KymoBenchmarkChange *kymo_change_list_benchmark(const KymoChangeList *list);
const KymoNameChange *kymo_change_list_name(const KymoChangeList *list);

/* What finds the selected row again in a list of other runs, or NULL. A benchmark's is its name.
 * (transfer full) */
char *kymo_change_list_dup_key(const KymoChangeList *list);
void kymo_change_list_select_key(KymoChangeList *list, const char *key);

/* (transfer full) */
KymoSheet *kymo_change_list_sheet(const KymoChangeList *list);

/* Whether text holds a search that is already case folded. */
gboolean kymo_text_holds(const char *text, const char *folded_search);
