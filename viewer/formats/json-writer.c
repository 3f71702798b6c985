#include "viewer/formats/json-writer.h"

#include "viewer/formats/numbers.h"

#include <math.h>

static gboolean is_plain(char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

static void append_escaped(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '"' || character == '\\')
            g_string_append_c(out, '\\');
        if (character == '\n')
            g_string_append(out, "\\n");
        else if (g_unichar_iscntrl(character))
            g_string_append_printf(out, "\\u%04x", character);
        else
            g_string_append_unichar(out, character);
    }
}

static void append_string(GString *out, const char *text)
{
    gssize plain = 0;
    while (is_plain(text[plain]))
        plain++;
    g_string_append_c(out, '"');
    g_string_append_len(out, text, plain);
    if (text[plain] != '\0')
        append_escaped(out, text + plain);
    g_string_append_c(out, '"');
}

static void break_line(GString *out, int depth)
{
    g_string_append_c(out, '\n');
    for (int i = 0; i < 2 * depth; i++)
        g_string_append_c(out, ' ');
}

static void begin_member(KymoJson *json, const char *key)
{
    if (json->has_member)
        g_string_append_c(json->out, ',');
    if (json->depth > 0 && json->depth <= json->wrap_depth)
        break_line(json->out, json->depth);
    else if (json->has_member && !json->is_tight)
        g_string_append_c(json->out, ' ');
    json->has_member = TRUE;
    if (key != NULL) {
        append_string(json->out, key);
        g_string_append_len(json->out, ": ", json->is_tight ? 1 : 2);
    }
}

static void begin_container(KymoJson *json, const char *key, char bracket)
{
    begin_member(json, key);
    g_string_append_c(json->out, bracket);
    json->depth++;
    json->has_member = FALSE;
}

static void end_container(KymoJson *json, char bracket)
{
    if (json->has_member && json->depth <= json->wrap_depth)
        break_line(json->out, json->depth - 1);
    g_string_append_c(json->out, bracket);
    json->has_member = TRUE;
    if (--json->depth == 0)
        g_string_append_c(json->out, '\n');
}

void kymo_json_begin_object(KymoJson *json, const char *key)
{
    begin_container(json, key, '{');
}

void kymo_json_end_object(KymoJson *json)
{
    end_container(json, '}');
}

void kymo_json_begin_array(KymoJson *json, const char *key)
{
    begin_container(json, key, '[');
}

void kymo_json_end_array(KymoJson *json)
{
    end_container(json, ']');
}

static void add_literal(KymoJson *json, const char *key, const char *literal)
{
    begin_member(json, key);
    g_string_append(json->out, literal);
}

void kymo_json_null(KymoJson *json, const char *key)
{
    add_literal(json, key, "null");
}

void kymo_json_boolean(KymoJson *json, const char *key, gboolean value)
{
    add_literal(json, key, value ? "true" : "false");
}

void kymo_json_integer(KymoJson *json, const char *key, gint64 value)
{
    begin_member(json, key);
    kymo_append_integer(json->out, value);
}

void kymo_json_id(KymoJson *json, const char *key, gint64 id)
{
    if (id != 0)
        kymo_json_integer(json, key, id);
    else
        kymo_json_null(json, key);
}

void kymo_json_thousandths(KymoJson *json, const char *key, gint64 value)
{
    begin_member(json, key);
    if (value < 0)
        g_string_append_c(json->out, '-');
    kymo_append_integer(json->out, ABS(value / 1000));
    kymo_append_integer(json->out, 1000 + ABS(value % 1000));
    json->out->str[json->out->len - 4] = '.';
}

void kymo_json_real(KymoJson *json, const char *key, double value)
{
    if (!isfinite(value)) {
        add_literal(json, key, isnan(value) ? "null" : value < 0 ? "-1e999" : "1e999");
        return;
    }
    begin_member(json, key);
    kymo_append_real(json->out, value);
}

void kymo_json_text(KymoJson *json, const char *key, const char *text)
{
    if (text == NULL) {
        kymo_json_null(json, key);
        return;
    }
    begin_member(json, key);
    append_string(json->out, text);
}
