#include "viewer/formats/decimal.h"

#include <string.h>

static inline gboolean is_digit(char c)
{
    return (guint8)(c - '0') <= 9;
}

static const char *skip_digits(const char *text)
{
    while (is_digit(*text))
        text++;
    return text;
}

/* FALSE if text is neither empty nor an exponent. */
static gboolean parse_exponent(const char *text, int *exponent)
{
    enum { MOST = 100000 };
    *exponent = 0;
    if (*text != 'e' && *text != 'E')
        return *text == '\0';
    const char *digit = text + 1 + (text[1] == '-' || text[1] == '+');
    for (const char *next = digit; is_digit(*next); next++)
        *exponent = MIN(*exponent * 10 + (*next - '0'), MOST);
    *exponent *= text[1] == '-' ? -1 : 1;
    return is_digit(*digit) && *skip_digits(digit) == '\0';
}

static inline gboolean append_digit(guint64 *value, int digit)
{
    if (G_UNLIKELY(*value > G_MAXINT64 / 10))
        return FALSE;
    *value = *value * 10 + digit;
    return TRUE;
}

static inline const char *add_digits(const char *text, guint64 *value)
{
    for (; is_digit(*text); text++)
        *value = *value * 10 + (*text - '0');
    return text;
}

/* Nearly every number is short, positive and needs no rounding, and takes just this one pass. */
static inline gboolean parse_plain(const char *text, int shift, gint64 *result)
{
    enum { DIGITS_THAT_FIT = 19 };
    guint64 value = 0;
    const char *point = add_digits(text, &value);
    const char *end = *point == '.' && shift > 0 ? add_digits(point + 1, &value) : point;
    gssize n_missing = shift - MAX(end - point - 1, 0);
    if (*end != '\0' || point == text || n_missing < 0 || point - text + shift > DIGITS_THAT_FIT)
        return FALSE;
    for (; n_missing > 0; n_missing--)
        value *= 10;
    if (value <= G_MAXINT64)
        *result = (gint64)value;
    return value <= G_MAXINT64;
}

gboolean kymo_parse_decimal(const char *text, int shift, gint64 *result)
{
    if (parse_plain(text, shift, result))
        return TRUE;
    const char *first = text + (*text == '-'), *point = skip_digits(first);
    const char *end = *point == '.' ? skip_digits(point + 1) : point;
    int exponent;
    if (end - first == (*point == '.') || !parse_exponent(end, &exponent))
        return FALSE;

    guint64 value = 0;
    gssize n_wanted = point - first + shift + exponent;
    const char *next = first;
    for (; next < end && (n_wanted > 0 || next == point); next++) {
        if (next != point && !append_digit(&value, *next - '0'))
            return FALSE;
        n_wanted -= next != point;
    }
    value += n_wanted == 0 && next < end && *next >= '5';
    for (; n_wanted > 0 && value > 0; n_wanted--)
        if (!append_digit(&value, 0))
            return FALSE;
    if (value > (guint64)G_MAXINT64 + (*text == '-'))
        return FALSE;
    *result = (gint64)(*text == '-' ? -value : value);
    return TRUE;
}

int kymo_decimal_remainder(const char *text, int shift)
{
    const char *point = skip_digits(text + (*text == '-'));
    const char *end = *point == '.' ? skip_digits(point + 1) : point;
    if (end - point <= shift + 1 || *end != '\0')
        return 0;
    int remainder = 0;
    const char *next = point + shift + 1;
    for (int scale = KYMO_REMAINDER_SCALE / 10; scale > 0 && next < end; scale /= 10)
        remainder += (*next++ - '0') * scale;
    remainder -= remainder >= KYMO_REMAINDER_SCALE / 2 ? KYMO_REMAINDER_SCALE : 0;
    return *text == '-' ? -remainder : remainder;
}

gboolean kymo_parse_number(const char *text, KymoValue *value)
{
    *value = (KymoValue){.type = KYMO_VALUE_INT};
    if (parse_plain(text, 0, &value->integer) || (*skip_digits(text + (*text == '-')) == '\0' &&
                                                  kymo_parse_decimal(text, 0, &value->integer)))
        return TRUE;
    char *end;
    *value = (KymoValue){KYMO_VALUE_REAL, .real = g_ascii_strtod(text, &end)};
    return end != text && *end == '\0';
}
