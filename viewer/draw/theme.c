#include "viewer/draw/theme.h"

#include <math.h>

const KymoTheme *kymo_theme_get(gboolean dark)
{
    static const KymoTheme light_theme = {
        .background = 0xffffff,
        .panel = 0xf6f6f7,
        .grid = 0xe4e4e8,
        .text = 0x2a2a30,
        .dim_text = 0x6e6e78,
        .accent = 0x1c71d8,
        .warning = 0xb5720a,
        .error = 0xc01c28,
        .switched = 0x813d9c,
        .neutral = 0xd5d6dc,
        .slower = 0xe66100,
        .faster = 0x3584e4,
    };
    static const KymoTheme dark_theme = {
        .dark = TRUE,
        .background = 0x1e1e1e,
        .panel = 0x272729,
        .grid = 0x37373b,
        .text = 0xededf0,
        .dim_text = 0x9d9da6,
        .accent = 0x78aeed,
        .warning = 0xf0c04a,
        .error = 0xff7b63,
        .switched = 0xdc8add,
        .neutral = 0x4b4c54,
        .slower = 0xff9448,
        .faster = 0x62a0ea,
    };
    return dark ? &dark_theme : &light_theme;
}

static double channel(KymoColor color, int shift)
{
    return ((color >> shift) & 0xff) / 255.0;
}

static KymoColor encode_channel(double linear)
{
    return (KymoColor)lround(255 * pow(CLAMP(linear, 0, 1), 1 / 2.2));
}

/* In Oklch, colours of one lightness look equally bright whatever their hue. */
static KymoColor from_oklch(double lightness, double chroma, double hue)
{
    double a = chroma * cos(hue), b = chroma * sin(hue);
    double l = pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    double m = pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    double s = pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    return encode_channel(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s) << 16 |
           encode_channel(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s) << 8 |
           encode_channel(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s);
}

KymoColor kymo_name_color(const KymoTheme *theme, const char *name, gint32 own_color)
{
    if (own_color != KYMO_NO_COLOR)
        return (KymoColor)own_color & 0xffffff;
    /* The multiplier sends names that differ in one letter to distant hues. */
    guint32 hash = g_str_hash(name) * 2654435761U;
    double hue = (hash >> 16) / 65536.0 * 2 * G_PI;
    double shade = (hash >> 8) % 3 * 0.035;
    return from_oklch((theme->dark ? 0.68 : 0.76) + shade, 0.105, hue);
}

KymoColor kymo_descriptor_color(const KymoTheme *theme, const KymoDescriptor *descriptor)
{
    if (descriptor->kind == KYMO_KIND_WAIT)
        return theme->error;
    return kymo_name_color(theme, descriptor->name, descriptor->color);
}

KymoColor kymo_label_color(KymoColor fill)
{
    double luminance = 0.2126 * pow(channel(fill, 16), 2.2) + 0.7152 * pow(channel(fill, 8), 2.2) +
                       0.0722 * pow(channel(fill, 0), 2.2);
    /* Where the contrast ratios of black and white meet. */
    return luminance > 0.18 ? 0x000000 : 0xffffff;
}

KymoColor kymo_color_mix(KymoColor from, KymoColor to, double amount)
{
    KymoColor mixed = 0;
    for (int shift = 0; shift <= 16; shift += 8) {
        double value = channel(from, shift) * (1 - amount) + channel(to, shift) * amount;
        mixed |= (KymoColor)lround(255 * CLAMP(value, 0, 1)) << shift;
    }
    return mixed;
}

void kymo_set_color(cairo_t *cr, KymoColor color, double alpha)
{
    cairo_set_source_rgba(cr, channel(color, 16), channel(color, 8), channel(color, 0), alpha);
}

void kymo_fill_rectangle(cairo_t *cr, KymoColor color, double x, double y, double width,
                         double height)
{
    kymo_set_color(cr, color, 1);
    cairo_rectangle(cr, x, y, width, height);
    cairo_fill(cr);
}
