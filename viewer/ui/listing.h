/* The rows of a sheet that a table lists now, as a GListModel. An item stands for a position, not
 * for a row: GTK 4.8 makes 200 rows of widgets anew for changed items, which takes far longer than
 * a frame. For the same reason, the first rows are announced a few at a time.
 * Signal: "changed", after which every cell must be filled again. */
#pragma once

#include <gio/gio.h>

#include "viewer/analysis/sheet.h"

#define KYMO_TYPE_LISTING (kymo_listing_get_type())
G_DECLARE_FINAL_TYPE(KymoListing, kymo_listing, KYMO, LISTING, GObject)

typedef enum { KYMO_BRANCH_NONE, KYMO_BRANCH_CLOSED, KYMO_BRANCH_OPEN } KymoBranch;

/* Only the functions below change the fields. */
struct _KymoListing {
    GObject parent_instance;
    KymoSheet *sheet; /* or NULL */
    GArray *rows;     /* in order, with those in closed branches */
    GArray *listed;   /* without them */
    guint8 *branches; /* KymoBranch, by row */
    guint n_announced, timer;
};

/* Takes rows, and a reference to sheet. Branches of the same sheet stay as they are; else the way
 * to the first leaf is open. */
void kymo_listing_set(KymoListing *self, KymoSheet *sheet, GArray *rows, gboolean open_all);

/* KYMO_NO_ROW beyond the end. */
guint32 kymo_listing_row_at(const KymoListing *self, guint position);

/* Opens the way to the row with this id. G_MAXUINT if there is none. */
guint kymo_listing_reveal(KymoListing *self, gint64 id);

void kymo_listing_set_open(KymoListing *self, guint32 row, gboolean open);
