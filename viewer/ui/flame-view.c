#include "viewer/ui/flame-view.h"

#include "viewer/analysis/units.h"
#include "viewer/draw/compare.h"
#include "viewer/ui/canvas.h"
#include "viewer/ui/export.h"
#include "viewer/ui/template.h"

#define MAX_SAVED_HEIGHT_PX 4000

struct _KymoFlameView {
    AdwBin parent_instance;
    GtkWidget *canvas;
    GtkScrollbar *scrollbar;
    GtkAdjustment *scroll;
    KymoFlame flame;
    gboolean bottom_up;
};

G_DEFINE_FINAL_TYPE(KymoFlameView, kymo_flame_view, ADW_TYPE_BIN)

static void lay_out(KymoFlameView *self)
{
    KymoFlame *flame = &self->flame;
    flame->width = gtk_widget_get_width(self->canvas);
    flame->height = gtk_widget_get_height(self->canvas);
    kymo_scrollbar_fit(self->scrollbar, flame->tree ? kymo_flame_measure(flame) : 0, flame->height);
    gtk_widget_queue_draw(self->canvas);
}

static char *describe(const KymoFlameView *self, guint32 index)
{
    const KymoCallNode *root = self->flame.tree->nodes, *node = &root[index];
    if (self->flame.color != NULL)
        return kymo_compare_flame_describe(self->flame.tree, index);
    gint64 weight_scale = self->flame.tree->weight_scale;
    g_autofree char *total = kymo_format_amount(node->total_ns, weight_scale);
    g_autofree char *share = kymo_format_share(node->total_ns / MAX(root->total_ns, 1));
    g_autofree char *own = kymo_format_amount(node->self_ns, weight_scale);
    g_autofree char *count = kymo_format_quantity(node->count, "block", "blocks");
    GString *text = g_string_new(node->name);
    g_string_append_printf(text, "\n%s, %s of all", total, share);
    if (node->folded)
        g_string_append(text, self->bottom_up ? "\nToo light or too deep to keep apart"
                                              : "\nZoom in to resolve them");
    else if (weight_scale > 0)
        g_string_append_printf(text, self->bottom_up ? "\nSelf weight" : "\n%s self", own);
    else if (node->count > 0 && !self->bottom_up)
        g_string_append_printf(text, "\n%s self\n%s", own, count);
    else if (node->count > 0)
        g_string_append_printf(text, "\nSelf time of %s", count);
    return g_string_free(text, FALSE);
}

void kymo_flame_view_outline(KymoFlameView *self, guint32 node)
{
    double top = self->flame.tree->nodes[node].depth * (double)KYMO_FLAME_ROW_PX;
    g_autofree char *text = describe(self, node);
    self->flame.outlined = node;
    lay_out(self);
    gtk_adjustment_clamp_page(self->scroll, top, top + KYMO_FLAME_ROW_PX);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->canvas),
                                   GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text, -1);
}

void kymo_flame_view_zoom(KymoFlameView *self, guint32 node)
{
    const KymoCallNode *wanted = &self->flame.tree->nodes[node];
    self->flame.zoom = wanted->folded || kymo_call_width(wanted) <= 0 ? wanted->parent : node;
    kymo_flame_view_outline(self, node);
    g_signal_emit_by_name(self, "zoomed", node);
}

void kymo_flame_view_set_tree(KymoFlameView *self, const KymoCallTree *tree, gboolean bottom_up)
{
    KymoFlame *flame = &self->flame;
    gboolean keeps_place = flame->tree != NULL && bottom_up == self->bottom_up;
    guint32 outlined =
        keeps_place ? kymo_call_tree_find_same(tree, flame->tree, flame->outlined) : 0;
    flame->zoom = keeps_place ? kymo_call_tree_find_same(tree, flame->tree, flame->zoom) : 0;
    flame->tree = tree;
    flame->matches = NULL;
    self->bottom_up = bottom_up;
    kymo_flame_view_outline(self, outlined);
}

void kymo_flame_view_show_changes(KymoFlameView *self)
{
    self->flame = kymo_compare_flame(&(KymoCompareView){0}, NULL, KYMO_CALL_ROOT);
}

void kymo_flame_view_set_matches(KymoFlameView *self, const guint8 *matches)
{
    self->flame.matches = matches;
    gtk_widget_queue_draw(self->canvas);
}

/* Arrows move the outline, Enter zooms in on it, Backspace zooms out a level, and 0 or Escape all
 * the way. */
static gboolean take_key(KymoFlame *flame, guint key)
{
    static const guint arrows[] = {[KYMO_FLAME_UP] = GDK_KEY_Up,
                                   [KYMO_FLAME_DOWN] = GDK_KEY_Down,
                                   [KYMO_FLAME_LEFT] = GDK_KEY_Left,
                                   [KYMO_FLAME_RIGHT] = GDK_KEY_Right};
    for (KymoFlameStep step = 0; step < G_N_ELEMENTS(arrows); step++) {
        if (key == arrows[step]) {
            flame->outlined = kymo_flame_step(flame, step);
            return TRUE;
        }
    }
    if (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter || key == GDK_KEY_space)
        flame->zoom = flame->outlined;
    else if (key == GDK_KEY_BackSpace)
        flame->zoom = flame->outlined = flame->tree->nodes[flame->zoom].parent;
    else if (key == GDK_KEY_0 || key == GDK_KEY_KP_0 || key == GDK_KEY_Escape)
        flame->zoom = flame->outlined = KYMO_CALL_ROOT;
    else
        return FALSE;
    return TRUE;
}

static gboolean on_key(KymoFlameView *self, guint key, guint code, GdkModifierType state)
{
    KymoFlame moved = self->flame;
    if (key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down)
        return kymo_scroll_by(self->scroll, moved.height * (key == GDK_KEY_Page_Up ? -0.9 : 0.9));
    if (moved.tree == NULL || state & (GDK_CONTROL_MASK | GDK_ALT_MASK) || !take_key(&moved, key))
        return FALSE;
    if (moved.zoom != self->flame.zoom)
        kymo_flame_view_zoom(self, moved.zoom);
    else
        kymo_flame_view_outline(self, moved.outlined);
    g_signal_emit_by_name(self, "chosen", moved.outlined);
    return TRUE;
}

static guint32 pick(KymoFlameView *self, double x, double y)
{
    return self->flame.tree ? kymo_flame_pick(&self->flame, x, y) : KYMO_FLAME_NO_NODE;
}

static void on_click(KymoFlameView *self, int n_presses, double x, double y)
{
    gtk_widget_grab_focus(self->canvas);
    guint32 node = pick(self, x, y);
    if (node == KYMO_FLAME_NO_NODE)
        return;
    kymo_flame_view_zoom(self, node);
    g_signal_emit_by_name(self, "chosen", node);
}

static void on_motion(KymoFlameView *self, double x, double y)
{
    guint32 node = pick(self, x, y);
    gtk_widget_set_cursor_from_name(self->canvas, node != KYMO_FLAME_NO_NODE ? "pointer" : NULL);
}

static gboolean on_scroll(KymoFlameView *self, double dx, double dy,
                          GtkEventControllerScroll *controller)
{
    return kymo_scroll_by(self->scroll, kymo_scroll_distance_px(controller, dy));
}

static void on_draw(KymoFlameView *self, cairo_t *cr)
{
    self->flame.theme = kymo_current_theme();
    self->flame.scroll_y = (int)gtk_adjustment_get_value(self->scroll);
    if (self->flame.tree != NULL)
        kymo_flame_draw(&self->flame, cr);
}

static gboolean on_tooltip(KymoFlameView *self, int x, int y, gboolean by_key, GtkTooltip *tooltip)
{
    guint32 node = pick(self, x, y);
    g_autofree char *text = node != KYMO_FLAME_NO_NODE ? describe(self, node) : NULL;
    gtk_tooltip_set_text(tooltip, text);
    return text != NULL;
}

static void draw_picture(gpointer owner, KymoPicture *picture)
{
    KymoFlame flame = KYMO_FLAME_VIEW(owner)->flame;
    if (flame.tree == NULL)
        return;
    flame.theme = kymo_current_theme();
    flame.height = CLAMP(kymo_flame_measure(&flame), 3 * KYMO_FLAME_ROW_PX, MAX_SAVED_HEIGHT_PX);
    flame.scroll_y = flame.height < MAX_SAVED_HEIGHT_PX ? 0 : flame.scroll_y;
    kymo_flame_draw(&flame, kymo_picture_begin(picture, flame.width, flame.height));
}

static gboolean kymo_flame_view_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(KYMO_FLAME_VIEW(widget)->canvas);
}

static void kymo_flame_view_class_init(KymoFlameViewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    widget_class->grab_focus = kymo_flame_view_grab_focus;
    KYMO_SIGNAL("chosen", 1, G_TYPE_UINT);
    KYMO_SIGNAL("zoomed", 1, G_TYPE_UINT);
    g_type_ensure(KYMO_TYPE_CANVAS);
    KYMO_TEMPLATE("flame-view");
    KYMO_CHILD(KymoFlameView, canvas);
    KYMO_CHILD(KymoFlameView, scrollbar);
    KYMO_CHILD(KymoFlameView, scroll);
    KYMO_CALLBACK(lay_out);
    KYMO_CALLBACK(on_draw);
    KYMO_CALLBACK(on_key);
    KYMO_CALLBACK(on_click);
    KYMO_CALLBACK(on_motion);
    KYMO_CALLBACK(on_scroll);
    KYMO_CALLBACK(on_tooltip);
}

static void kymo_flame_view_init(KymoFlameView *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    kymo_listen_to(self->scroll, "value-changed", gtk_widget_queue_draw, self->canvas);
    kymo_export_offer_view(self, draw_picture);
}
