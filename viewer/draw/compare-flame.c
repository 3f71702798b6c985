#include <math.h>

#include "viewer/analysis/units.h"
#include "viewer/draw/compare-parts.h"

/* Colour starts above the noise of a single pass, and is full at twice or half the time. */
#define FAINTEST_LOG_RATIO 0.03
#define FULL_LOG_RATIO G_LN2

static KymoColor color_of_ratio(const KymoTheme *theme, double log_ratio)
{
    double amount = CLAMP((fabs(log_ratio) - FAINTEST_LOG_RATIO) / FULL_LOG_RATIO, 0, 1);
    return kymo_color_mix(theme->neutral, log_ratio > 0 ? theme->slower : theme->faster,
                          0.9 * pow(amount, 0.7));
}

static KymoColor color_of_node(const KymoCallNode *node, const KymoTheme *theme)
{
    if (node->base_unknown || node->new_unknown)
        return theme->neutral;
    return color_of_ratio(theme,
                          node->base_ns > 0 ? log(node->total_ns / node->base_ns) : INFINITY);
}

static char *format_node_change(const KymoCallNode *node)
{
    if (node->total_ns <= 0 && node->count == 0)
        return g_strdup(node->new_unknown ? "gone, or folded in the new run" : "gone");
    return node->base_ns > 0 ? kymo_format_change(node->total_ns / node->base_ns - 1)
                             : g_strdup(node->base_unknown ? "new, or folded in the base" : "new");
}

static char *note_of_node(const KymoCallTree *tree, const KymoCallNode *node)
{
    g_autofree char *change = format_node_change(node);
    g_autofree char *total =
        kymo_format_amount(node->total_ns > 0 ? node->total_ns : node->base_ns, tree->weight_scale);
    return g_strdup_printf("%s  %s%s", change, node->total_ns > 0 ? "" : "was ", total);
}

KymoFlame kymo_compare_flame(const KymoCompareView *view, const KymoCallTree *tree, guint32 zoom)
{
    return (KymoFlame){.tree = tree,
                       .theme = view->theme,
                       .width = view->width,
                       .height = fmax(view->height - KYMO_COMPARE_HEADING_PX, 0),
                       .scroll_y = round(view->scroll_y),
                       .zoom = zoom,
                       .color = color_of_node,
                       .note = note_of_node};
}

static void append_totals(GString *text, const KymoCallTree *tree, KymoSide side, gint64 count,
                          double total_ns, double self_ns)
{
    g_autofree char *total = kymo_format_amount(total_ns, tree->weight_scale);
    g_autofree char *self = kymo_format_amount(self_ns, tree->weight_scale);
    g_autofree char *blocks = kymo_format_quantity(count, "block", "blocks");
    g_string_append_printf(text, "\n%s: %s, self %s", kymo_side_title(side), total, self);
    if (count > 0 && tree->weight_scale == 0)
        g_string_append_printf(text, ", from %s", blocks);
}

char *kymo_compare_flame_describe(const KymoCallTree *tree, guint32 index)
{
    const KymoCallNode *node = &tree->nodes[index];
    g_autofree char *change = format_node_change(node);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s: %s", node->name, change);
    append_totals(text, tree, KYMO_BASE, node->base_count, node->base_ns, node->base_self_ns);
    append_totals(text, tree, KYMO_NEW, node->count, node->total_ns, node->self_ns);
    return g_string_free(text, FALSE);
}

void kymo_compare_flame_draw_heading(cairo_t *cr, const KymoTheme *theme, double width,
                                     const char *caption)
{
    enum { STEPS = 4, SWATCH_PX = 10, KEY_PX = 180 };
    double y = KYMO_COMPARE_HEADING_PX / 2.0, key_x = round(width - KEY_PX);
    KymoColor ink = theme->dim_text;
    kymo_fill_rectangle(cr, theme->panel, 0, 0, width, KYMO_COMPARE_HEADING_PX);
    double x =
        kymo_compare_text(cr, ink, KYMO_FONT_BOLD, "Call paths", KYMO_COMPARE_MARGIN_PX, y, key_x);
    kymo_compare_text(cr, ink, KYMO_FONT_SMALL, caption, x + 8, y, key_x - 8);
    x = round(kymo_compare_text(cr, ink, KYMO_FONT_SMALL, "shrank", key_x, y, width) + 5);
    for (int step = -STEPS; step <= STEPS; step++, x += SWATCH_PX)
        kymo_fill_rectangle(cr, color_of_ratio(theme, FULL_LOG_RATIO * step / STEPS), x, y - 5,
                            SWATCH_PX, 10);
    kymo_compare_text(cr, ink, KYMO_FONT_SMALL, "grew", x + 5, y, width);
}

const char *kymo_compare_flame_caption(const KymoExplanation *explanation)
{
    if (explanation->is_doubtful)
        return "caution: these traced iterations changed quite unlike the samples; record again";
    if (explanation->tree->weight_scale > 0)
        return "each as wide as on its heavier side";
    return explanation->per_iteration
               ? "one iteration, all threads; each as wide as on its longer side"
               : "one recorded run of each, so only a hint; all threads, each as wide as on its "
                 "longer side";
}

void kymo_compare_flame_draw_captioned(const KymoFlame *flame, cairo_t *cr, const char *caption)
{
    kymo_compare_flame_draw_heading(cr, flame->theme, flame->width, caption);
    cairo_save(cr);
    cairo_translate(cr, 0, KYMO_COMPARE_HEADING_PX);
    kymo_flame_draw(flame, cr);
    cairo_restore(cr);
}
