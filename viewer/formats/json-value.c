#include "viewer/formats/json-value.h"

#include <math.h>

enum { MOST_DEPTH = 64, BYTES_A_VALUE = 128, MOST_TEXT_BYTES = 65536 };

KymoJsonValue *kymo_json_value_new(const KymoJsonToken *token)
{
    KymoJsonValue value = {.type = token->type};
    if (kymo_json_opens(token->type))
        value.items = g_ptr_array_new_with_free_func((GDestroyNotify)kymo_json_value_free);
    else
        value.text = g_utf8_make_valid(token->text, token->size);
    return g_memdup2(&value, sizeof value);
}

void kymo_json_value_free(KymoJsonValue *value)
{
    g_free(value->key);
    g_free(value->text);
    g_clear_pointer(&value->items, g_ptr_array_unref);
    g_free(value);
}

KymoJsonValue *kymo_json_read_value(KymoJsonReader *reader, const KymoJsonToken *token,
                                    gssize *room_bytes)
{
    KymoJsonValue *root = NULL, *open[MOST_DEPTH];
    int depth = 0;
    g_autofree char *key = NULL;
    gssize room = *room_bytes;
    for (; token->type != KYMO_JSON_END; token = kymo_json_next(reader)) {
        room -= token->size;
        if (token->type == KYMO_JSON_KEY) {
            g_free(key);
            key = g_utf8_make_valid(token->text, token->size);
            continue;
        }
        if (token->type == KYMO_JSON_CLOSE) {
            depth--;
        } else if ((room -= BYTES_A_VALUE) < 0 || depth == MOST_DEPTH ||
                   token->size > MOST_TEXT_BYTES) {
            for (kymo_json_skip(reader, token); depth > 0; depth--)
                kymo_json_leave(reader);
            g_clear_pointer(&root, kymo_json_value_free);
            return NULL;
        } else {
            KymoJsonValue *value = kymo_json_value_new(token);
            value->key = g_steal_pointer(&key);
            if (depth > 0)
                g_ptr_array_add(open[depth - 1]->items, value);
            else
                root = value;
            if (value->items != NULL)
                open[depth++] = value;
        }
        if (depth <= 0)
            break;
    }
    while (depth > 0)
        open[--depth]->is_cut = TRUE;
    *room_bytes = room;
    return root;
}

guint kymo_json_count(const KymoJsonValue *value)
{
    return value != NULL && value->items != NULL ? value->items->len : 0;
}

const KymoJsonValue *kymo_json_at(const KymoJsonValue *value, guint index)
{
    return index < kymo_json_count(value) ? value->items->pdata[index] : NULL;
}

const KymoJsonValue *kymo_json_get(const KymoJsonValue *object, const char *key)
{
    for (guint i = 0; i < kymo_json_count(object); i++)
        if (g_strcmp0(kymo_json_at(object, i)->key, key) == 0)
            return kymo_json_at(object, i);
    return NULL;
}

const char *kymo_json_as_text(const KymoJsonValue *value)
{
    return value != NULL && value->type == KYMO_JSON_STRING ? value->text : NULL;
}

double kymo_json_as_real(const KymoJsonValue *value)
{
    return value != NULL && value->type == KYMO_JSON_NUMBER ? g_ascii_strtod(value->text, NULL)
                                                            : NAN;
}

gboolean kymo_json_is_true(const KymoJsonValue *value)
{
    return value != NULL && value->type == KYMO_JSON_BOOLEAN && *value->text == 't';
}
