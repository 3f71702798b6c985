#include "viewer/ui/listing.h"

#include "viewer/ui/template.h"

#define FIRST_ROWS 24
#define ROWS_AT_A_TIME 8
#define ROWS_WITH_WIDGETS 208
#define STEP_MS 10

static GType get_item_type(GListModel *model)
{
    return G_TYPE_OBJECT;
}

static guint get_n_items(GListModel *model)
{
    return KYMO_LISTING(model)->n_announced;
}

static gpointer get_item(GListModel *model, guint position)
{
    return position < get_n_items(model) ? g_object_new(G_TYPE_OBJECT, NULL) : NULL;
}

static void list_model_init(GListModelInterface *interface)
{
    interface->get_item_type = get_item_type;
    interface->get_n_items = get_n_items;
    interface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE(KymoListing, kymo_listing, G_TYPE_OBJECT,
                              G_IMPLEMENT_INTERFACE(G_TYPE_LIST_MODEL, list_model_init))

static gboolean announce(gpointer data)
{
    KymoListing *self = data;
    guint before = self->n_announced, count = self->listed->len;
    g_clear_handle_id(&self->timer, g_source_remove);
    guint most = MAX(before + ROWS_AT_A_TIME, FIRST_ROWS);
    if (before < ROWS_WITH_WIDGETS && count > most) {
        count = most;
        self->timer = g_timeout_add_full(G_PRIORITY_DEFAULT_IDLE, STEP_MS, announce, self, NULL);
    }
    self->n_announced = count;
    guint kept = MIN(before, count);
    if (before != count)
        g_list_model_items_changed(G_LIST_MODEL(self), kept, before - kept, count - kept);
    return G_SOURCE_REMOVE;
}

static void list_rows(KymoListing *self)
{
    g_array_set_size(self->listed, 0);
    guint32 deepest = G_MAXUINT32;
    for (guint i = 0; i < self->rows->len; i++) {
        guint32 row = g_array_index(self->rows, guint32, i);
        guint32 depth = kymo_sheet_row(self->sheet, row)->depth;
        if (depth > deepest)
            continue;
        g_array_append_val(self->listed, row);
        deepest = self->branches[row] == KYMO_BRANCH_CLOSED ? depth : G_MAXUINT32;
    }
    announce(self);
    g_signal_emit_by_name(self, "changed");
}

void kymo_listing_set(KymoListing *self, KymoSheet *sheet, GArray *rows, gboolean open_all)
{
    g_autoptr(KymoSheet) old = self->sheet;
    g_autofree guint8 *before = self->branches;
    g_array_unref(self->rows);
    self->sheet = sheet ? kymo_sheet_ref(sheet) : NULL;
    self->rows = rows;
    self->branches = sheet ? g_new0(guint8, kymo_sheet_count(sheet)) : NULL;
    for (guint i = 0; sheet != NULL && i < rows->len; i++) {
        const KymoSheetRow *row = kymo_sheet_row(sheet, g_array_index(rows, guint32, i));
        if (row->parent == KYMO_NO_ROW || self->branches[row->parent] != KYMO_BRANCH_NONE)
            continue;
        gboolean open = sheet == old ? before[row->parent] == KYMO_BRANCH_OPEN : row->depth == i;
        self->branches[row->parent] = open || open_all ? KYMO_BRANCH_OPEN : KYMO_BRANCH_CLOSED;
    }
    list_rows(self);
}

guint32 kymo_listing_row_at(const KymoListing *self, guint position)
{
    return position < self->listed->len ? g_array_index(self->listed, guint32, position)
                                        : KYMO_NO_ROW;
}

static guint find_id(const KymoListing *self, const GArray *rows, gint64 id)
{
    for (guint i = 0; i < rows->len; i++)
        if (kymo_sheet_row(self->sheet, g_array_index(rows, guint32, i))->id == id)
            return i;
    return G_MAXUINT;
}

guint kymo_listing_reveal(KymoListing *self, gint64 id)
{
    guint position = find_id(self, self->listed, id);
    guint place = position == G_MAXUINT ? find_id(self, self->rows, id) : G_MAXUINT;
    if (place == G_MAXUINT)
        return position;
    guint32 row = g_array_index(self->rows, guint32, place);
    while ((row = kymo_sheet_row(self->sheet, row)->parent) != KYMO_NO_ROW)
        self->branches[row] = KYMO_BRANCH_OPEN;
    list_rows(self);
    return find_id(self, self->listed, id);
}

void kymo_listing_set_open(KymoListing *self, guint32 row, gboolean open)
{
    self->branches[row] = open ? KYMO_BRANCH_OPEN : KYMO_BRANCH_CLOSED;
    list_rows(self);
}

static void kymo_listing_finalize(GObject *object)
{
    KymoListing *self = KYMO_LISTING(object);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_clear_pointer(&self->sheet, kymo_sheet_unref);
    g_array_unref(self->rows);
    g_array_unref(self->listed);
    g_free(self->branches);
    G_OBJECT_CLASS(kymo_listing_parent_class)->finalize(object);
}

static void kymo_listing_class_init(KymoListingClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kymo_listing_finalize;
    KYMO_SIGNAL("changed", 0);
}

static void kymo_listing_init(KymoListing *self)
{
    self->rows = g_array_new(FALSE, FALSE, sizeof(guint32));
    self->listed = g_array_new(FALSE, FALSE, sizeof(guint32));
}
