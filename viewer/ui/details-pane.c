#include "viewer/ui/details-pane.h"

#include "viewer/ui/swatch.h"
#include "viewer/ui/template.h"

struct _KymoDetailsPane {
    AdwBin parent_instance;
    GtkWidget *hint, *content, *swatch;
    GtkLabel *title;
    AdwBin *facts, *more_facts, *arguments;
};

G_DEFINE_FINAL_TYPE(KymoDetailsPane, kymo_details_pane, ADW_TYPE_BIN)

static GtkWidget *grid_new(const GPtrArray *facts, guint first, guint end)
{
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 14, "row-spacing", 2, NULL);
    for (guint i = first; i < end; i++) {
        gboolean is_value = i % 2 == 1;
        GtkWidget *label =
            g_object_new(GTK_TYPE_LABEL, "label", facts->pdata[i], "xalign", 0.0F, "yalign", 0.0F,
                         "selectable", is_value, "wrap", is_value, "wrap-mode",
                         PANGO_WRAP_WORD_CHAR, "hexpand", is_value, NULL);
        gtk_widget_add_css_class(label, is_value ? "numeric" : "dim-label");
        gtk_grid_attach(grid, label, is_value, (int)(i - first) / 2, 1, 1);
    }
    return GTK_WIDGET(grid);
}

void kymo_details_pane_show(KymoDetailsPane *self, const KymoDescription *description)
{
    gtk_widget_set_visible(self->hint, description == NULL);
    gtk_widget_set_visible(self->content, description != NULL);
    if (description == NULL)
        return;
    guint end = description->facts->len, split = MIN(description->first_argument, end);
    gtk_label_set_text(self->title, description->title);
    kymo_swatch_set_descriptor(self->swatch, description->descriptor);
    guint half = (split + 2) / 4 * 2;
    adw_bin_set_child(self->facts, grid_new(description->facts, 0, half));
    adw_bin_set_child(self->more_facts, grid_new(description->facts, half, split));
    adw_bin_set_child(self->arguments, grid_new(description->facts, split, end));
}

static void kymo_details_pane_class_init(KymoDetailsPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    KYMO_TEMPLATE("details-pane");
    KYMO_CHILD(KymoDetailsPane, hint);
    KYMO_CHILD(KymoDetailsPane, content);
    KYMO_CHILD(KymoDetailsPane, swatch);
    KYMO_CHILD(KymoDetailsPane, title);
    KYMO_CHILD(KymoDetailsPane, facts);
    KYMO_CHILD(KymoDetailsPane, more_facts);
    KYMO_CHILD(KymoDetailsPane, arguments);
}

static void kymo_details_pane_init(KymoDetailsPane *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    kymo_swatch_init(self->swatch);
}
