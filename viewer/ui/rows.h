/* Tables over flat arrays: a row is only an index, made when the table asks for it. */
#pragma once

#include <adwaita.h>

#include "schema/model.h"

#define KYMO_TYPE_ROWS (kymo_rows_get_type())
G_DECLARE_FINAL_TYPE(KymoRows, kymo_rows, KYMO, ROWS, GObject)

/* Takes an array of guint32. */
void kymo_rows_set(KymoRows *self, GArray *indexes);
/* The indexes from 0 to count - 1. */
void kymo_rows_set_count(KymoRows *self, guint32 count);
const GArray *kymo_rows_get(KymoRows *self);

/* The index that an item of the model stands for. */
guint32 kymo_row_index(gconstpointer item);

typedef struct KymoColumnSpec KymoColumnSpec;

/* owner is what kymo_table_set_up() was given. The functions other than text may be NULL. */
struct KymoColumnSpec {
    const char *title;
    int width; /* 0 takes a share of the spare room */
    gboolean is_number;
    int field; /* for the functions' own use */
    char *(*text)(gpointer owner, guint32 index, int field);
    const KymoDescriptor *(*swatch)(gpointer owner, guint32 index);
    int (*compare)(gpointer owner, guint32 a, guint32 b, int field);
};

/* Appends columns, whose specs must be static, and gives the table its rows. (transfer none) */
KymoRows *kymo_table_set_up(GtkColumnView *table, const KymoColumnSpec *specs, gsize n_specs,
                            gpointer owner);

/* Makes a GtkDrawingArea a small square in a descriptor's colour, or blank for NULL. */
void kymo_swatch_init(GtkWidget *area);
void kymo_swatch_set_descriptor(GtkWidget *area, const KymoDescriptor *descriptor);
