#include "viewer/draw/compare-parts.h"

#include "viewer/analysis/units.h"

void kymo_compare_begin_view(const KymoCompareView *view, cairo_t *cr)
{
    cairo_save(cr);
    cairo_rectangle(cr, 0, 0, view->width, view->height);
    cairo_clip(cr);
    kymo_fill_rectangle(cr, view->theme->background, 0, 0, view->width, view->height);
    kymo_fill_rectangle(cr, view->theme->panel, 0, 0, view->width, KYMO_COMPARE_HEADING_PX);
}

void kymo_compare_clip_to_rows(const KymoCompareView *view, cairo_t *cr)
{
    cairo_rectangle(cr, 0, KYMO_COMPARE_HEADING_PX, view->width, view->height);
    cairo_clip(cr);
}

double kymo_compare_text(cairo_t *cr, KymoColor color, KymoFont font, const char *text, double x,
                         double middle_y, double right)
{
    kymo_set_color(cr, color, 1);
    return right > x ? x + kymo_label_draw(cr, font, text, x, middle_y, right - x) : x;
}

gconstpointer kymo_compare_row_at(const KymoCompareView *view, const GPtrArray *items, double top,
                                  double row_px, double y)
{
    double row = (y + view->scroll_y - top) / row_px;
    gboolean on_row = y >= KYMO_COMPARE_HEADING_PX && row >= 0 && row < items->len;
    return on_row ? items->pdata[(guint)row] : NULL;
}

const char *kymo_side_title(KymoSide side)
{
    return side == KYMO_BASE ? "Base" : "New";
}

void kymo_compare_append_totals(GString *text, KymoSide side, gint64 count, double total_ns,
                                double self_ns)
{
    g_autofree char *total = kymo_format_duration(total_ns), *self = kymo_format_duration(self_ns);
    g_autofree char *blocks = kymo_format_quantity(count, "block", "blocks");
    g_string_append_printf(text, "\n%s: %s, self %s", kymo_side_title(side), total, self);
    if (count > 0)
        g_string_append_printf(text, ", from %s", blocks);
}
