#include "viewer/ui/bookmarks-button.h"

#include "viewer/analysis/exact.h"
#include "viewer/analysis/units.h"
#include "viewer/ui/template.h"

struct _KymoBookmarksButton {
    AdwBin parent_instance;
    GtkPopover *popover;
    GtkWidget *hint, *add;
    AdwBin *list;
    KymoDocument *document;
    GArray *bookmarks;
    GPtrArray *notes; /* the list's entries, by bookmark, while it is open */
};

G_DEFINE_FINAL_TYPE(KymoBookmarksButton, kymo_bookmarks_button, ADW_TYPE_BIN)

static KymoBookmark *bookmark_at(KymoBookmarksButton *self, guint index)
{
    return &g_array_index(self->bookmarks, KymoBookmark, index);
}

static void load(KymoBookmarksButton *self)
{
    g_autoptr(GError) error = NULL;
    g_clear_pointer(&self->bookmarks, g_array_unref);
    self->bookmarks = kymo_bookmarks_load(self->document->info, &error);
    g_signal_emit_by_name(self, "changed");
    if (error != NULL)
        g_signal_emit_by_name(self->document, "failed", error->message);
}

static void save(KymoBookmarksButton *self, KymoBookmark bookmark)
{
    g_autoptr(GError) error = NULL;
    if (!kymo_bookmarks_save(self->document->info, &bookmark, &error))
        g_signal_emit_by_name(self->document, "failed", error->message);
}

static void save_notes(KymoBookmarksButton *self)
{
    for (guint i = 0; i < self->notes->len; i++) {
        const KymoBookmark *old = bookmark_at(self, i);
        const char *note = gtk_editable_get_text(self->notes->pdata[i]);
        if (!g_str_equal(note, old->note))
            save(self, (KymoBookmark){old->from_ns, old->to_ns, (char *)note});
    }
    g_ptr_array_set_size(self->notes, 0);
}

static void on_closed(KymoBookmarksButton *self)
{
    save_notes(self);
    load(self);
    g_signal_emit_by_name(self, "left");
}

static KymoBookmark range_in_row_of(KymoBookmarksButton *self, GtkWidget *button)
{
    int row;
    gtk_grid_query_child(GTK_GRID(gtk_widget_get_parent(button)), button, NULL, &row, NULL, NULL);
    return (KymoBookmark){bookmark_at(self, row)->from_ns, bookmark_at(self, row)->to_ns, NULL};
}

static void on_go(KymoBookmarksButton *self, GtkWidget *button)
{
    KymoBookmark bookmark = range_in_row_of(self, button);
    gtk_popover_popdown(self->popover);
    g_signal_emit_by_name(self, "chosen", &bookmark);
}

static void fill_list(KymoBookmarksButton *self);

static void on_remove(KymoBookmarksButton *self, GtkWidget *button)
{
    save_notes(self);
    save(self, range_in_row_of(self, button));
    fill_list(self);
}

static void add_row(KymoBookmarksButton *self, GtkGrid *grid, int row)
{
    const KymoBookmark *bookmark = bookmark_at(self, row);
    g_autofree char *start = kymo_format_instant(bookmark->from_ns);
    g_autofree char *length =
        kymo_format_duration((double)bookmark->to_ns - (double)bookmark->from_ns);
    g_autofree char *place = bookmark->to_ns > bookmark->from_ns
                                 ? g_strdup_printf("%s at %s", length, start)
                                 : g_strdup(start);
    GtkWidget *go = g_object_new(GTK_TYPE_BUTTON, "label", place, "has-frame", FALSE,
                                 "tooltip-text", "Go There", NULL);
    GtkWidget *note = g_object_new(GTK_TYPE_ENTRY, "text", bookmark->note, "placeholder-text",
                                   "Note", "width-chars", 30, NULL);
    GtkWidget *remove = g_object_new(GTK_TYPE_BUTTON, "icon-name", "user-trash-symbolic",
                                     "has-frame", FALSE, "tooltip-text", "Remove Bookmark", NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(note), GTK_ACCESSIBLE_PROPERTY_LABEL, "Note", -1);
    gtk_accessible_update_property(GTK_ACCESSIBLE(remove), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   "Remove Bookmark", -1);
    kymo_listen_to(go, "clicked", on_go, self);
    kymo_listen_to(note, "activate", gtk_popover_popdown, self->popover);
    kymo_listen_to(remove, "clicked", on_remove, self);
    gtk_grid_attach(grid, go, 0, row, 1, 1);
    gtk_grid_attach(grid, note, 1, row, 1, 1);
    gtk_grid_attach(grid, remove, 2, row, 1, 1);
    g_ptr_array_add(self->notes, g_object_ref(note));
}

static void fill_list(KymoBookmarksButton *self)
{
    load(self);
    guint count = self->bookmarks ? self->bookmarks->len : 0;
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 4, "column-spacing", 4, NULL);
    for (guint i = 0; i < count; i++)
        add_row(self, grid, (int)i);
    adw_bin_set_child(self->list, GTK_WIDGET(grid));
    gtk_widget_set_visible(self->hint, count == 0);
    gtk_widget_grab_focus(count > 0 ? gtk_grid_get_child_at(grid, 0, 0) : self->add);
}

/* Its index, or -1. */
static int find_bookmark(KymoBookmarksButton *self, KymoRange range)
{
    for (guint i = 0; self->bookmarks != NULL && i < self->bookmarks->len; i++)
        if (bookmark_at(self, i)->from_ns == range.from_ns &&
            bookmark_at(self, i)->to_ns == range.to_ns)
            return (int)i;
    return -1;
}

void kymo_bookmarks_button_add(KymoBookmarksButton *self, KymoRange range, const char *note)
{
    save_notes(self);
    load(self);
    if (find_bookmark(self, range) < 0)
        save(self, (KymoBookmark){range.from_ns, range.to_ns, (char *)note});
    if (gtk_widget_get_visible(GTK_WIDGET(self->popover)))
        fill_list(self);
    else
        gtk_popover_popup(self->popover);
    if (find_bookmark(self, range) >= 0)
        gtk_widget_grab_focus(self->notes->pdata[find_bookmark(self, range)]);
}

void kymo_bookmarks_button_open(KymoBookmarksButton *self)
{
    gtk_popover_popup(self->popover);
}

const GArray *kymo_bookmarks_button_get(KymoBookmarksButton *self)
{
    return self->bookmarks;
}

void kymo_bookmarks_button_set_document(KymoBookmarksButton *self, KymoDocument *document)
{
    self->document = g_object_ref(document);
    load(self);
}

static void kymo_bookmarks_button_dispose(GObject *object)
{
    KymoBookmarksButton *self = KYMO_BOOKMARKS_BUTTON(object);
    if (self->notes != NULL) {
        g_signal_handlers_disconnect_by_data(self->popover, self);
        save_notes(self);
    }
    G_OBJECT_CLASS(kymo_bookmarks_button_parent_class)->dispose(object);
    g_clear_pointer(&self->notes, g_ptr_array_unref);
    g_clear_pointer(&self->bookmarks, g_array_unref);
    g_clear_object(&self->document);
}

static void kymo_bookmarks_button_class_init(KymoBookmarksButtonClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = kymo_bookmarks_button_dispose;
    KYMO_TEMPLATE("bookmarks-button");
    KYMO_CHILD(KymoBookmarksButton, popover);
    KYMO_CHILD(KymoBookmarksButton, hint);
    KYMO_CHILD(KymoBookmarksButton, add);
    KYMO_CHILD(KymoBookmarksButton, list);
    KYMO_CALLBACK(fill_list);
    KYMO_CALLBACK(on_closed);
    KYMO_SIGNAL("changed", 0);
    KYMO_SIGNAL("left", 0);
    KYMO_SIGNAL("chosen", 1, G_TYPE_POINTER);
}

static void kymo_bookmarks_button_init(KymoBookmarksButton *self)
{
    self->notes = g_ptr_array_new_with_free_func(g_object_unref);
    gtk_widget_init_template(GTK_WIDGET(self));
}
