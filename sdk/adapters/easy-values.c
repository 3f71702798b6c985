#include "sdk/adapters/easy-values.h"

#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t kymo_easy_item_size(unsigned type)
{
    static const uint8_t sizes[KYMO_EASY_STRING + 1] = {1, 1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 1};
    return type <= KYMO_EASY_STRING ? sizes[type] : 0;
}

KymoEasyNumber kymo_easy_read_number(unsigned type, const void *item)
{
    union {
        uint64_t bits;
        float single;
        double real;
    } value = {0};
    size_t size = kymo_easy_item_size(type);
    memcpy(&value, item, size);
    if (type == KYMO_EASY_FLOAT || type == KYMO_EASY_DOUBLE)
        return (KymoEasyNumber){true, .real = type == KYMO_EASY_FLOAT ? value.single : value.real};
    bool is_signed = type >= KYMO_EASY_INT8 && type < KYMO_EASY_FLOAT && type % 2 == 0;
    if (!is_signed && value.bits > INT64_MAX)
        return (KymoEasyNumber){true, .real = (double)value.bits};
    uint64_t sign = is_signed ? 1ULL << (8 * size - 1) : 0;
    return (KymoEasyNumber){false, .integer = (int64_t)((value.bits ^ sign) - sign)};
}

/* With few digits, if those give the same number back. */
static void write_real(FILE *out, double value, bool is_float)
{
    char text[32];
    snprintf(text, sizeof text, "%.*g", is_float ? FLT_DIG : DBL_DIG, value);
    if ((is_float ? strtof(text, NULL) : strtod(text, NULL)) == value)
        fputs(text, out);
    else
        fprintf(out, "%.*g", is_float ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG, value);
}

static void write_item(FILE *out, unsigned type, const void *item)
{
    KymoEasyNumber number = kymo_easy_read_number(type, item);
    if (type == KYMO_EASY_BOOL) {
        fputs(number.integer ? "true" : "false", out);
    } else if (type == KYMO_EASY_INT64 + 1) {
        uint64_t whole;
        memcpy(&whole, item, sizeof whole);
        fprintf(out, "%" PRIu64, whole);
    } else if (number.is_real) {
        write_real(out, number.real, type == KYMO_EASY_FLOAT);
    } else {
        fprintf(out, "%" PRId64, number.integer);
    }
}

char *kymo_easy_format_items(unsigned type, const void *items, size_t count)
{
    if (type == KYMO_EASY_CHAR || type == KYMO_EASY_STRING)
        return strndup(count > 0 ? items : "", count);
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (out == NULL)
        return NULL;
    /* The program's own locale may have a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), before = uselocale(plain);
    fputc('[', out);
    for (size_t i = 0; i < count; i++) {
        fputs(i > 0 ? ", " : "", out);
        write_item(out, type, (const char *)items + i * kymo_easy_item_size(type));
    }
    fputc(']', out);
    fclose(out);
    uselocale(before);
    if (plain != NULL)
        freelocale(plain);
    return text;
}
