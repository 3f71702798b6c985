#include "viewer/draw/compare-parts.h"

#include <math.h>

void kymo_compare_begin_view(const KymoCompareView *view, cairo_t *cr)
{
    cairo_save(cr);
    cairo_rectangle(cr, 0, 0, view->width, view->height);
    cairo_clip(cr);
    kymo_fill_rectangle(cr, view->theme->background, 0, 0, view->width, view->height);
    kymo_fill_rectangle(cr, view->theme->panel, 0, 0, view->width, KYMO_COMPARE_HEADING_PX);
}

void kymo_compare_heading(const KymoCompareView *view, cairo_t *cr, const char *title,
                          const char *remark, double x, double right)
{
    KymoColor ink = view->theme->dim_text;
    x = kymo_compare_text(cr, ink, KYMO_FONT_BOLD, title, x, KYMO_COMPARE_HEADING_PX / 2.0, right);
    if (remark != NULL)
        kymo_compare_text(cr, ink, KYMO_FONT_SMALL, remark, x + 8, KYMO_COMPARE_HEADING_PX / 2.0,
                          right);
}

void kymo_compare_end_with_rows(const KymoCompareView *view, cairo_t *cr,
                                const KymoCompareRows *rows)
{
    const KymoTheme *theme = view->theme;
    cairo_rectangle(cr, 0, KYMO_COMPARE_HEADING_PX, view->width, view->height);
    cairo_clip(cr);
    guint first = (guint)(view->scroll_y / KYMO_COMPARE_ROW_PX);
    double top =
        KYMO_COMPARE_HEADING_PX + (double)first * KYMO_COMPARE_ROW_PX - round(view->scroll_y);
    for (guint i = first; i < rows->rows->len && top < view->height; i++) {
        gboolean is_selected = rows->rows->pdata[i] == rows->selected;
        if (is_selected || i % 2 == 1) {
            kymo_set_color(cr, is_selected ? theme->accent : theme->text,
                           is_selected ? 0.16 : 0.025);
            cairo_rectangle(cr, 0, top, view->width, KYMO_COMPARE_ROW_PX);
            cairo_fill(cr);
        }
        rows->draw(view, cr, rows->rows->pdata[i], top + KYMO_COMPARE_ROW_PX / 2.0, rows->data);
        top += KYMO_COMPARE_ROW_PX;
    }
    if (rows->rows->len == 0)
        kymo_compare_text(cr, theme->dim_text, KYMO_FONT_NORMAL, rows->placeholder,
                          KYMO_COMPARE_MARGIN_PX, top + KYMO_COMPARE_ROW_PX / 2.0, view->width);
    cairo_restore(cr);
}

double kymo_compare_rows_measure(const GPtrArray *rows)
{
    return KYMO_COMPARE_HEADING_PX + (double)MAX(rows->len, 1) * KYMO_COMPARE_ROW_PX;
}

gconstpointer kymo_compare_row_at(const KymoCompareView *view, const GPtrArray *rows, double y)
{
    double row = (y + round(view->scroll_y) - KYMO_COMPARE_HEADING_PX) / KYMO_COMPARE_ROW_PX;
    return y >= KYMO_COMPARE_HEADING_PX && row < rows->len ? rows->pdata[(guint)row] : NULL;
}

double kymo_compare_text(cairo_t *cr, KymoColor color, KymoFont font, const char *text, double x,
                         double middle_y, double right)
{
    kymo_set_color(cr, color, 1);
    return right > x ? x + kymo_label_draw(cr, font, text, x, middle_y, right - x) : x;
}

double kymo_compare_text_right(cairo_t *cr, KymoColor color, KymoFont font, const char *text,
                               double left, double middle_y, double right)
{
    double x = fmax(left, floor(right - kymo_label_width(font, text)));
    kymo_compare_text(cr, color, font, text, x, middle_y, right + 1);
    return x;
}

double kymo_compare_name_right(double width, gsize longest)
{
    return round(KYMO_COMPARE_MARGIN_PX + fmin(fmax(7.5 * (double)longest, 140), width * 0.3));
}

void kymo_compare_dot(cairo_t *cr, KymoColor color, double alpha, double x, double y, double radius)
{
    kymo_set_color(cr, color, alpha);
    cairo_new_path(cr);
    cairo_arc(cr, x, y, radius, 0, 2 * G_PI);
    cairo_fill(cr);
}

KymoColor kymo_verdict_color(const KymoTheme *theme, KymoVerdict verdict)
{
    switch (verdict) {
    case KYMO_VERDICT_SLOWER:
        return theme->slower;
    case KYMO_VERDICT_FASTER:
        return theme->faster;
    case KYMO_VERDICT_FAILED:
        return theme->error;
    default:
        return theme->text;
    }
}

KymoLogAxis kymo_log_axis_around(double low, double high)
{
    double padding = fmax(log(high / low) * 0.08, 0.01);
    return (KymoLogAxis){log(low) - padding, log(high) + padding};
}

double kymo_log_axis_share(KymoLogAxis axis, double value)
{
    return (log(value) - axis.from) / (axis.to - axis.from);
}

/* The first of 1, 2 and 5 times a power of ten that is not below least. */
static double round_up(double least)
{
    double power = pow(10, floor(log10(least))), digits = least / power;
    return power * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10);
}

GArray *kymo_log_axis_ticks(KymoLogAxis axis, double least_share)
{
    GArray *ticks = g_array_new(FALSE, FALSE, sizeof(double));
    double gap = (axis.to - axis.from) * least_share, low = exp(axis.from), high = exp(axis.to);
    /* A short axis gets even steps, which its labels' three digits, or two decimals, can tell
     * apart. */
    gboolean is_even = high < 5 * low;
    double step = round_up(fmax(-high * expm1(-gap), pow(10, floor(log10(fmax(high, 1))) - 2)));
    double value = is_even ? ceil(low / step) * step : round_up(low);
    while (value <= high && gap > 0) {
        g_array_append_val(ticks, value);
        value = is_even ? value + step : round_up(value * fmax(exp(gap), 1.1));
    }
    return ticks;
}

const char *kymo_side_title(KymoSide side)
{
    return side == KYMO_BASE ? "Base" : "New";
}
