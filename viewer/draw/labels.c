#include "viewer/draw/labels.h"

#include <math.h>
#include <pango/pangocairo.h>

#include "schema/short-names.h"
#include "viewer/draw/ink.h"

#define MAX_CACHED_LABELS 8192
#define MAX_LABEL_CHARACTERS 400
#define MAX_STENCIL_PX 200
#define STENCIL_MARGIN_PX 2
#define STENCIL_ASCENT_PX 16
#define STENCIL_HEIGHT_PX 22

static const int font_sizes_px[KYMO_FONT_COUNT] = {12, 12, 11};

typedef struct {
    PangoFont *font;
    PangoGlyphString *glyphs;
} GlyphRun;

typedef struct Label {
    char *shorter_text;    /* of a C++ name, or NULL */
    struct Label *shorter; /* for that, once it is needed */
    KymoStencil stencil; /* from the start of the baseline; cut on the second use, for one scale */
    int stencil_scale;
    gboolean has_symbols;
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
    for (Label *label = data, *next; label != NULL; label = next) {
        next = label->shorter;
        g_free(label->shorter_text);
        g_free((gpointer)label->stencil.coverage);
        g_array_unref(label->runs);
        g_free(label);
    }
}

static Label *label_new(PangoLayout *layout, const char *text)
{
    const char *end = text;
    gboolean has_symbols = FALSE;
    for (int i = 0; i < MAX_LABEL_CHARACTERS && *end != '\0'; i++) {
        has_symbols |= g_unichar_type(g_utf8_get_char(end)) == G_UNICODE_OTHER_SYMBOL;
        end = g_utf8_next_char(end);
    }
    pango_layout_set_text(layout, text, (int)(end - text));

    Label *label = g_new0(Label, 1);
    label->shorter_text = kymo_name_shorten_once(text);
    label->has_symbols = has_symbols;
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

static Label *get_label(KymoFont font, const char *text)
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

/* The width of the glyphs that fit in room, which it draws unless cr is NULL. Both are in Pango
 * units. */
static int show_glyphs(cairo_t *cr, const Label *label, double x, double baseline, int room)
{
    int used = 0;
    for (guint i = 0; i < label->runs->len; i++) {
        const GlyphRun *run = &g_array_index(label->runs, GlyphRun, i);
        PangoGlyphString prefix = *run->glyphs;
        double run_x = x + pango_units_to_double(used);
        for (prefix.num_glyphs = 0; prefix.num_glyphs < run->glyphs->num_glyphs;
             prefix.num_glyphs++) {
            int width = prefix.glyphs[prefix.num_glyphs].geometry.width;
            if (used + width > room)
                break;
            used += width;
        }
        if (cr != NULL && prefix.num_glyphs > 0 && run->font != NULL) {
            cairo_move_to(cr, run_x, baseline);
            pango_cairo_show_glyph_string(cr, run->font, &prefix);
            cairo_new_path(cr);
        }
        if (prefix.num_glyphs < run->glyphs->num_glyphs)
            break;
    }
    return used;
}

static gboolean is_blank(const guint8 *row, int width)
{
    guint8 all = 0;
    for (int x = 0; x < width; x++)
        all |= row[x];
    return all == 0;
}

static KymoStencil cut_stencil(const Label *label, int scale)
{
    int width = (PANGO_PIXELS(label->width) + 2 * STENCIL_MARGIN_PX) * scale;
    width += -width & (KYMO_STENCIL_STEP - 1);
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_A8, width, STENCIL_HEIGHT_PX * scale);
    cairo_surface_set_device_scale(surface, scale, scale);
    cairo_t *cr = cairo_create(surface);
    show_glyphs(cr, label, STENCIL_MARGIN_PX, STENCIL_ASCENT_PX, G_MAXINT);
    cairo_destroy(cr);
    cairo_surface_flush(surface);
    const guint8 *image = cairo_image_surface_get_data(surface);
    gsize stride = cairo_image_surface_get_stride(surface);
    int top = 0, bottom = image ? STENCIL_HEIGHT_PX * scale : 0;
    while (top < bottom && is_blank(image + top * stride, width))
        top++;
    while (top < bottom && is_blank(image + (bottom - 1) * stride, width))
        bottom--;
    guint16 *coverage = g_new(guint16, (gsize)width * (bottom - top) + 1), *next = coverage;
    for (int y = top; y < bottom; y++)
        for (int x = 0; x < width; x++)
            *next++ = image[y * stride + x];
    cairo_surface_destroy(surface);
    return (KymoStencil){
        coverage, width,       -STENCIL_MARGIN_PX * scale, top - STENCIL_ASCENT_PX * scale,
        width,    bottom - top};
}

/* A stencil has one colour, which would make a blot of an emoji. */
static gboolean suits_stencil(const Label *label)
{
    return !label->has_symbols && label->width <= MAX_STENCIL_PX * PANGO_SCALE;
}

static int show_prefix(cairo_t *cr, Label *label, double x, double baseline, int room)
{
    KymoInk ink;
    if (!kymo_ink_begin(&ink, cr) || !suits_stencil(label))
        return show_glyphs(cr, label, x, baseline, room);
    if (label->stencil_scale != ink.scale) {
        g_free((gpointer)g_steal_pointer(&label->stencil.coverage));
        label->stencil_scale = ink.scale;
        return show_glyphs(cr, label, x, baseline, room);
    }
    if (label->stencil.coverage == NULL)
        label->stencil = cut_stencil(label, ink.scale);
    int used = label->width <= room ? label->width : show_glyphs(NULL, label, x, baseline, room);
    KymoStencil stencil = label->stencil;
    if (used < label->width)
        stencil.width = PANGO_PIXELS(used * ink.scale) - stencil.left;
    stencil.left += (int)x * ink.scale;
    stencil.top += (int)baseline * ink.scale;
    if (used > 0)
        kymo_ink_stamp(&ink, stencil);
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
    Label *label = get_label(font, text);
    int room = pango_units_from_double(MIN(max_width, 1e5));
    double baseline = round(middle_y + font_sizes_px[font] * 0.35);
    x = round(x);
    for (; label->width > room && label->shorter_text != NULL; label = label->shorter)
        if (label->shorter == NULL)
            label->shorter = label_new(get_cache()->layouts[font], label->shorter_text);
    if (label->width <= room)
        return pango_units_to_double(show_prefix(cr, label, x, baseline, room));

    Label *ellipsis = get_cache()->ellipses[font];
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
