#include "viewer/ui/scope-label.h"

#include "viewer/analysis/exact.h"
#include "viewer/analysis/units.h"
#include "viewer/ui/template.h"

#define WHOLE_TEXT "Show the Whole Trace"

struct _KymoScopeLabel {
    GtkBox parent_instance;
    GtkWidget *label, *button;
    gboolean shows_block;
};

G_DEFINE_FINAL_TYPE(KymoScopeLabel, kymo_scope_label, GTK_TYPE_BOX)

KymoRange kymo_scope_of(const KymoDocument *document)
{
    return kymo_document_has_range(document) ? document->range
                                             : (KymoRange){G_MININT64, G_MAXINT64};
}

char *kymo_scope_describe(const KymoDocument *document)
{
    if (kymo_document_is_followed(document) && !kymo_document_has_range(document)) {
        g_autofree char *end = kymo_format_duration((double)document->info->end_ns);
        return g_strdup_printf("Up to %s (F5 for more)", end);
    }
    g_autofree char *from = kymo_format_instant(document->range.from_ns);
    g_autofree char *length =
        kymo_format_duration((double)document->range.to_ns - (double)document->range.from_ns);
    return kymo_document_has_range(document) ? g_strdup_printf("%s from %s", length, from)
                                             : g_strdup("Whole trace");
}

static void update(KymoScopeLabel *self, KymoDocument *document)
{
    const KymoBlock *block = self->shows_block ? document->block : NULL;
    g_autofree char *text =
        block ? g_strconcat("Inside ", document->info->descriptors[block->descriptor].name, NULL)
              : kymo_scope_describe(document);
    gtk_label_set_text(GTK_LABEL(self->label), text);
    gtk_widget_set_visible(self->button, block != NULL || kymo_document_has_range(document));
}

void kymo_scope_label_show_block(KymoScopeLabel *self, KymoDocument *document, gboolean shows_block)
{
    self->shows_block = shows_block;
    update(self, document);
}

static void show_whole(KymoDocument *document, GtkWidget *button)
{
    if (KYMO_SCOPE_LABEL(gtk_widget_get_parent(button))->shows_block)
        kymo_document_select_block(document, NULL);
    kymo_document_select_range(document, (KymoRange){0});
}

void kymo_scope_label_follow(KymoScopeLabel *self, KymoDocument *document)
{
    kymo_listen_to(document, "range-changed", update, self);
    kymo_listen_to(document, "hidden-changed", update, self);
    kymo_listen_to(document, "renewed", update, self);
    kymo_listen_to(self->button, "clicked", show_whole, document);
    update(self, document);
}

static void kymo_scope_label_class_init(KymoScopeLabelClass *class)
{
}

static void kymo_scope_label_init(KymoScopeLabel *self)
{
    self->label = g_object_new(GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END, "margin-start", 6,
                               "margin-end", 4, NULL);
    self->button = g_object_new(GTK_TYPE_BUTTON, "icon-name", "window-close-symbolic",
                                "tooltip-text", WHOLE_TEXT, "has-frame", FALSE, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->button), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   WHOLE_TEXT, -1);
    gtk_widget_add_css_class(self->label, "heading");
    gtk_box_append(GTK_BOX(self), self->label);
    gtk_box_append(GTK_BOX(self), self->button);
}
