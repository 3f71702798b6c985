#include <math.h>

#include "viewer/draw/compare-parts.h"

#define ROW_PX 22

static const char *value_of(const KymoFactPair *pair, KymoSide side)
{
    return pair->values[side] != NULL ? pair->values[side] : "(none)";
}

static void draw_cells(const KymoCompareView *view, cairo_t *cr, const char *const cells[3],
                       KymoColor ink, KymoFont font, double middle_y)
{
    double width = floor((view->width - KYMO_COMPARE_MARGIN_PX) / 3);
    for (int i = 0; i < 3; i++)
        kymo_compare_text(cr, ink, font, cells[i], KYMO_COMPARE_MARGIN_PX + i * width, middle_y,
                          (i + 1) * width + 4);
}

void kymo_compare_environment_draw(const KymoCompareView *view, cairo_t *cr)
{
    const KymoTheme *theme = view->theme;
    const GPtrArray *pairs = view->comparison->environment;
    kymo_compare_begin_view(view, cr);
    draw_cells(
        view, cr,
        (const char *[]){"Environment", kymo_side_title(KYMO_BASE), kymo_side_title(KYMO_NEW)},
        theme->dim_text, KYMO_FONT_BOLD, KYMO_COMPARE_HEADING_PX / 2.0);
    kymo_compare_clip_to_rows(view, cr);
    double top = KYMO_COMPARE_HEADING_PX - round(view->scroll_y);
    for (guint i = 0; i < pairs->len && top < view->height; i++, top += ROW_PX) {
        const KymoFactPair *pair = pairs->pdata[i];
        if (top <= -ROW_PX)
            continue;
        if (pair->differs) {
            kymo_fill_rectangle(cr, kymo_color_mix(theme->background, theme->warning, 0.14), 0, top,
                                view->width, ROW_PX - 1);
            kymo_fill_rectangle(cr, theme->warning, 0, top, 3, ROW_PX - 1);
        }
        g_autofree char *key = g_strdup_printf("%s: %s", pair->section, pair->key);
        draw_cells(
            view, cr, (const char *[]){key, value_of(pair, KYMO_BASE), value_of(pair, KYMO_NEW)},
            pair->differs ? theme->text : theme->dim_text, KYMO_FONT_NORMAL, top + ROW_PX / 2.0);
    }
    cairo_restore(cr);
}

double kymo_compare_environment_measure(const KymoComparison *comparison)
{
    return KYMO_COMPARE_HEADING_PX + (double)comparison->environment->len * ROW_PX;
}

char *kymo_compare_environment_describe(const KymoCompareView *view, double y)
{
    const KymoFactPair *pair = kymo_compare_row_at(view, view->comparison->environment,
                                                   KYMO_COMPARE_HEADING_PX, ROW_PX, y);
    if (pair == NULL)
        return NULL;
    if (!pair->differs)
        return g_strdup_printf("%s: %s\nBoth: %s", pair->section, pair->key, pair->values[0]);
    return g_strdup_printf("%s: %s\nBase: %s\nNew: %s", pair->section, pair->key,
                           value_of(pair, KYMO_BASE), value_of(pair, KYMO_NEW));
}
