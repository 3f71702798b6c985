#include "sdk/recorder/flags.h"

#include "schema/destination.h"
#include "schema/model.h"
#include "schema/modes.h"
#include "sdk/probe/rules.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { MAX_RULES_BYTES = 16 << 20, MAX_LINE_BYTES = 16384 };

/* Spaces at the end do not count, unless a backslash keeps one. */
static void trim(char *line)
{
    gsize length = strlen(g_strchug(line));
    while (length > 0 && g_ascii_isspace(line[length - 1])) {
        gsize slashes = 0;
        while (slashes + 1 < length && line[length - 2 - slashes] == '\\')
            slashes++;
        if (slashes % 2 == 1 && strchr("\r\n", line[length - 1]) == NULL)
            break;
        line[--length] = '\0';
    }
}

void kymo_rules_append(GString *rules, char effect, const char *glob)
{
    g_string_append_c(rules, effect);
    g_string_append_len(rules, glob, (gssize)strlen(glob) + 1);
}

static gboolean add_rule(char *line, GString *rules)
{
    trim(line);
    if (*line == '\0' || *line == '#')
        return TRUE;
    gsize word = strcspn(line, " \t");
    const char *glob = line + word + strspn(line + word, " \t");
    line[word] = '\0';
    const KymoModeWords *words = kymo_mode_of_verb(line);
    if (words == NULL || *glob == '\0')
        return FALSE;
    kymo_rules_append(rules, (char)(KYMO_RULE_MODE + words->mode), glob);
    return TRUE;
}

/* A lone CR ends a line too. */
static gboolean add_rules(const char *text, GString *rules)
{
    g_auto(GStrv) lines = g_strsplit(text, "\r", -1);
    gboolean are_rules = TRUE;
    for (char **line = lines; *line != NULL; line++)
        are_rules &= add_rule(*line, rules);
    return are_rules;
}

gboolean kymo_flags_load(const char *path, GString *rules, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return kymo_fail_with_errno(error, path, errno);

    const char *complaint = NULL;
    char line[MAX_LINE_BYTES];
    int number = 0;
    while (complaint == NULL && fgets(line, sizeof line, file) != NULL) {
        number++;
        if (!g_utf8_validate(line, -1, NULL))
            complaint = "this is not UTF-8 text";
        else if (strchr(line, '\n') == NULL && !feof(file))
            complaint = "this is not a line of text, or is longer than 16 KiB";
        else if (!add_rules(line + (g_str_has_prefix(line, byte_order_mark) ? 3 : 0), rules))
            complaint = "expected 'enable NAME' or 'disable NAME', or another mode's verb";
        else if (rules->len > MAX_RULES_BYTES)
            complaint = "there are more than 16 MiB of rules";
    }
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (complaint == NULL)
        return cause == 0 || kymo_fail_with_errno(error, path, cause);
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s:%d: %s", path, number, complaint);
    return FALSE;
}
