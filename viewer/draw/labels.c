#include "viewer/draw/labels.h"

#include <math.h>
#include <pango/pangocairo.h>

#define MAX_CACHED_LABELS 8192
#define MAX_LABEL_CHARACTERS 400

static const int font_sizes_px[KYMO_FONT_COUNT] = {12, 12, 11};

typedef struct {
    PangoFont *font;
    PangoGlyphString *glyphs;
} GlyphRun;

typedef struct {
    GArray *runs; /* of GlyphRun, from left to right */
    int width;    /* in Pango units */
} Label;

typedef struct {
    PangoLayout *layouts[KYMO_FONT_COUNT];
    GHashTable *labels[KYMO_FONT_COUNT];
    Label *ellipses[KYMO_FONT_COUNT];
} Cache;

static void glyph_run_clear(gpointer data)
{
    GlyphRun *run = data;
    g_clear_object(&run->font);
    pango_glyph_string_free(run->glyphs);
}

static void label_free(gpointer data)
{
    Label *label = data;
    g_array_unref(label->runs);
    g_free(label);
}

static Label *label_new(PangoLayout *layout, const char *text)
{
    const char *end = text;
    for (int i = 0; i < MAX_LABEL_CHARACTERS && *end != '\0'; i++)
        end = g_utf8_next_char(end);
    pango_layout_set_text(layout, text, (int)(end - text));

    Label *label = g_new0(Label, 1);
    label->runs = g_array_new(FALSE, FALSE, sizeof(GlyphRun));
    g_array_set_clear_func(label->runs, glyph_run_clear);
    for (GSList *link = pango_layout_get_line_readonly(layout, 0)->runs; link; link = link->next) {
        PangoGlyphItem *item = link->data;
        GlyphRun run = {.glyphs = pango_glyph_string_copy(item->glyphs)};
        g_set_object(&run.font, item->item->analysis.font);
        label->width += pango_glyph_string_get_width(run.glyphs);
        g_array_append_val(label->runs, run);
    }
    return label;
}

static void cache_free(gpointer data)
{
    Cache *cache = data;
    for (int font = 0; font < KYMO_FONT_COUNT; font++) {
        label_free(cache->ellipses[font]);
        g_hash_table_unref(cache->labels[font]);
        g_object_unref(cache->layouts[font]);
    }
    g_free(cache);
}

static Cache *cache_new(void)
{
    PangoContext *context = pango_font_map_create_context(pango_cairo_font_map_get_default());
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);

    Cache *cache = g_new0(Cache, 1);
    for (int font = 0; font < KYMO_FONT_COUNT; font++) {
        g_autoptr(PangoFontDescription) description = pango_font_description_new();
        pango_font_description_set_family(description, "Cantarell,sans-serif");
        pango_font_description_set_absolute_size(description, font_sizes_px[font] * PANGO_SCALE);
        if (font == KYMO_FONT_BOLD)
            pango_font_description_set_weight(description, PANGO_WEIGHT_BOLD);
        PangoLayout *layout = pango_layout_new(context);
        pango_layout_set_font_description(layout, description);
        pango_layout_set_single_paragraph_mode(layout, TRUE);
        cache->layouts[font] = layout;
        cache->labels[font] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, label_free);
        cache->ellipses[font] = label_new(layout, "…");
    }
    g_object_unref(context);
    return cache;
}

static Cache *get_cache(void)
{
    static GPrivate key = G_PRIVATE_INIT(cache_free);
    if (g_private_get(&key) == NULL)
        g_private_set(&key, cache_new());
    return g_private_get(&key);
}

static const Label *get_label(KymoFont font, const char *text)
{
    Cache *cache = get_cache();
    Label *label = g_hash_table_lookup(cache->labels[font], text);
    if (label == NULL) {
        if (g_hash_table_size(cache->labels[font]) >= MAX_CACHED_LABELS)
            g_hash_table_remove_all(cache->labels[font]);
        label = label_new(cache->layouts[font], text);
        g_hash_table_insert(cache->labels[font], g_strdup(text), label);
    }
    return label;
}

/* Draws the glyphs that fit in room, and returns their width. Both are in Pango units. */
static int show_prefix(cairo_t *cr, const Label *label, double x, double baseline, int room)
{
    int used = 0;
    for (guint i = 0; i < label->runs->len; i++) {
        const GlyphRun *run = &g_array_index(label->runs, GlyphRun, i);
        PangoGlyphString prefix = *run->glyphs;
        cairo_move_to(cr, x + pango_units_to_double(used), baseline);
        for (prefix.num_glyphs = 0; prefix.num_glyphs < run->glyphs->num_glyphs;
             prefix.num_glyphs++) {
            int width = prefix.glyphs[prefix.num_glyphs].geometry.width;
            if (used + width > room)
                break;
            used += width;
        }
        if (prefix.num_glyphs > 0 && run->font != NULL)
            pango_cairo_show_glyph_string(cr, run->font, &prefix);
        if (prefix.num_glyphs < run->glyphs->num_glyphs)
            break;
    }
    cairo_new_path(cr);
    return used;
}

double kymo_label_width(KymoFont font, const char *text)
{
    return pango_units_to_double(get_label(font, text)->width);
}

double kymo_label_draw(cairo_t *cr, KymoFont font, const char *text, double x, double middle_y,
                       double max_width)
{
    if (max_width < 4)
        return 0;
    const Label *label = get_label(font, text);
    int room = pango_units_from_double(MIN(max_width, 1e5));
    double baseline = round(middle_y + font_sizes_px[font] * 0.35);
    x = round(x);
    if (label->width <= room)
        return pango_units_to_double(show_prefix(cr, label, x, baseline, room));

    const Label *ellipsis = get_cache()->ellipses[font];
    int used = show_prefix(cr, label, x, baseline, room - ellipsis->width);
    if (used > 0)
        used += show_prefix(cr, ellipsis, x + pango_units_to_double(used), baseline, room);
    return pango_units_to_double(used);
}

void kymo_label_draw_centered(cairo_t *cr, KymoFont font, const char *text, double middle_x,
                              double middle_y)
{
    double width = kymo_label_width(font, text);
    kymo_label_draw(cr, font, text, middle_x - width / 2, middle_y, width);
}
