#include <math.h>

#include "viewer/draw/compare-parts.h"

static double column_left(const KymoCompareView *view, int column)
{
    double key_px = fmin(view->width * 0.3, 340);
    return column == 0 ? KYMO_COMPARE_MARGIN_PX
                       : round(key_px + (column - 1) * (view->width - key_px) / 2);
}

static void draw_row(const KymoCompareView *view, cairo_t *cr, gconstpointer row, double y,
                     gconstpointer data)
{
    const KymoFactPair *pair = row;
    const KymoTheme *theme = view->theme;
    double top = y - KYMO_COMPARE_ROW_PX / 2.0;
    if (pair->differs) {
        kymo_fill_rectangle(cr, kymo_color_mix(theme->background, theme->warning, 0.14), 0, top,
                            view->width, KYMO_COMPARE_ROW_PX - 1);
        kymo_fill_rectangle(cr, theme->warning, 0, top, 3, KYMO_COMPARE_ROW_PX - 1);
    }
    for (int column = 0; column <= KYMO_SIDES; column++) {
        g_autofree char *text = column == 0 ? g_strdup_printf("%s: %s", pair->section, pair->key)
                                            : kymo_fact_pair_abridge(pair, column - 1);
        kymo_compare_text(cr, pair->differs ? theme->text : theme->dim_text, KYMO_FONT_NORMAL, text,
                          column_left(view, column), y, column_left(view, column + 1) - 8);
    }
}

void kymo_compare_environment_draw(const KymoCompareView *view, const GPtrArray *pairs, cairo_t *cr)
{
    gboolean differs = pairs->len > 0 && ((KymoFactPair *)pairs->pdata[0])->differs;
    kymo_compare_begin_view(view, cr);
    kymo_compare_heading(view, cr, "Environment",
                         differs          ? "likeliest causes first"
                         : pairs->len > 0 ? "nothing differs"
                                          : NULL,
                         KYMO_COMPARE_MARGIN_PX, column_left(view, 1) - 8);
    for (int side = 0; side < KYMO_SIDES; side++)
        kymo_compare_heading(view, cr, kymo_side_title(side), NULL, column_left(view, 1 + side),
                             view->width);
    kymo_compare_end_with_rows(
        view, cr,
        &(KymoCompareRows){pairs, NULL, "Neither file says where it ran", draw_row, NULL});
}

char *kymo_compare_fact_describe(const KymoFactPair *pair)
{
    const char *base = pair->values[KYMO_BASE], *new = pair->values[KYMO_NEW];
    if (g_strcmp0(base, new) == 0)
        return g_strdup_printf("%s: %s\nBoth: %s", pair->section, pair->key, new);
    return g_strdup_printf("%s: %s\nBase: %s\nNew: %s", pair->section, pair->key,
                           base ? base : "(none)", new ? new : "(none)");
}
