/* What the tables of one connection share: the reader, and indexes over what it read on opening. */
#pragma once

#include "schema/trace.h"

typedef struct {
    KymoTrace *trace;
    const KymoTraceInfo *info;
    /* These two are made when a name is first looked for. */
    guint32 *name_numbers; /* by descriptor; descriptors of any kind share their name's */
    GHashTable *numbers_by_name;
    GPtrArray *series; /* by thread: a GArray of the descriptors of its points */
    gboolean was_searched;
} KymoSqlCatalog;

/* trace stays the caller's. It need not outlive the catalog, if that is no longer used. */
KymoSqlCatalog *kymo_sql_catalog_new(KymoTrace *trace);
void kymo_sql_catalog_free(KymoSqlCatalog *catalog);

/* 0 if no descriptor has that name. */
guint32 kymo_sql_catalog_find_name(KymoSqlCatalog *catalog, const char *name);

gboolean kymo_sql_catalog_has_name(KymoSqlCatalog *catalog, const char *name);

/* The thread that a block of this id would belong to; 1 for an id below all. */
guint32 kymo_sql_catalog_find_thread(const KymoSqlCatalog *catalog, gint64 block_id);
