/* The names whose self time changed most. */
#include <math.h>

#include "viewer/analysis/units.h"
#include "viewer/draw/compare-parts.h"

#define SHARE_PX 56
#define ADDED_PX 80

static char *format_added(const KymoCallTree *tree, const KymoCause *cause)
{
    g_autofree char *amount = kymo_format_amount(fabs(cause->added_ns), tree->weight_scale);
    return g_strconcat(cause->added_ns > 0 ? "+" : "-", amount, NULL);
}

static void draw_row(const KymoCompareView *view, cairo_t *cr, gconstpointer row, double y,
                     gconstpointer data)
{
    const KymoCause *cause = row;
    const KymoTheme *theme = view->theme;
    double right = view->width - KYMO_COMPARE_MARGIN_PX, name_right = right - SHARE_PX - ADDED_PX;
    kymo_set_color(cr, cause->added_ns > 0 ? theme->slower : theme->faster, 0.3);
    cairo_rectangle(cr, 6, y - 9, ceil(cause->share * (name_right - 6)), 18);
    cairo_fill(cr);
    g_autofree char *added = format_added(data, cause), *share = kymo_format_share(cause->share);
    kymo_compare_text(cr, theme->text, KYMO_FONT_NORMAL, cause->name, KYMO_COMPARE_MARGIN_PX, y,
                      name_right);
    kymo_compare_text_right(cr, theme->text, KYMO_FONT_NORMAL, added, name_right, y,
                            right - SHARE_PX);
    kymo_compare_text_right(cr, theme->dim_text, KYMO_FONT_NORMAL, share, right - SHARE_PX, y,
                            right);
}

void kymo_compare_causes_draw(const KymoCompareView *view, const KymoExplanation *explanation,
                              const KymoCause *selected, cairo_t *cr)
{
    kymo_compare_begin_view(view, cr);
    kymo_compare_heading(view, cr, "Where the change lies",
                         explanation->tree->weight_scale > 0 ? "by self weight" : "by self time",
                         KYMO_COMPARE_MARGIN_PX, view->width);
    kymo_compare_end_with_rows(view, cr,
                               &(KymoCompareRows){explanation->causes, selected, "Nothing differs",
                                                  draw_row, explanation->tree});
}

char *kymo_compare_cause_describe(const KymoCallTree *tree, const KymoCause *cause)
{
    g_autofree char *added = format_added(tree, cause), *share = kymo_format_share(cause->share);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s: %s of its own, %s of all differences", cause->name, added, share);
    for (int side = 0; side < KYMO_SIDES; side++) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        double count = cause->count[side];
        g_autofree char *self = kymo_format_amount(cause->self_ns[side], tree->weight_scale);
        g_autofree char *calls =
            count < 100 ? g_strdup(g_ascii_formatd(digits, sizeof digits, "%.3g", count))
                        : kymo_format_count(llround(count));
        g_string_append_printf(text, "\n%s: %s", kymo_side_title(side), self);
        if (tree->weight_scale == 0)
            g_string_append_printf(text, " in %s %s", calls,
                                   g_str_equal(calls, "1") ? "block" : "blocks");
    }
    return g_string_free(text, FALSE);
}
