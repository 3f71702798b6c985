#include "viewer/analysis/least-effects.h"

#include "schema/model.h"

#include <fnmatch.h>
#include <string.h>

typedef struct {
    char *glob;
    double effect;
} Rule;

struct KymoLeastEffects {
    GArray *rules;
    double otherwise;
};

static void clear_rule(gpointer rule)
{
    g_free(((Rule *)rule)->glob);
}

KymoLeastEffects *kymo_least_effects_new(double otherwise)
{
    KymoLeastEffects *effects = g_new(KymoLeastEffects, 1);
    *effects = (KymoLeastEffects){g_array_new(FALSE, FALSE, sizeof(Rule)), otherwise};
    g_array_set_clear_func(effects->rules, clear_rule);
    return effects;
}

void kymo_least_effects_free(KymoLeastEffects *effects)
{
    g_array_unref(effects->rules);
    g_free(effects);
}

/* "GLOB=PERCENT", "GLOB PERCENT", or "PERCENT" for those that no rule matches. origin starts an
 * error's message. */
static gboolean add_rule(KymoLeastEffects *effects, const char *rule, const char *origin,
                         GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^\\s*(?:(\\S.*?)(?:\\s*=\\s*|\\s+))?([0-9]*\\.?[0-9]+)\\s*%?\\s*(?:\\s#.*)?$", rule,
        G_REGEX_RAW, 0);
    double percent = g_strv_length(parts) > 2 ? g_ascii_strtod(parts[2], NULL) : 100;
    if (percent >= 100) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                    "%s takes a percentage from 0 to below 100, alone or after a name, not '%s'",
                    origin, rule);
        return FALSE;
    }
    if (*parts[1] == '\0')
        effects->otherwise = percent / 100;
    else
        g_array_append_vals(effects->rules, &(Rule){g_strdup(parts[1]), percent / 100}, 1);
    return TRUE;
}

/* A rule on each line, but for those that are blank or start with #. */
static gboolean load_rules(KymoLeastEffects *effects, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &text, &size, error))
        return FALSE;
    if (!g_utf8_validate_len(text, size, NULL)) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: not UTF-8 text", path);
        return FALSE;
    }
    g_auto(GStrv) lines = g_regex_split_simple("^\\x{feff}|\\R", text, 0, 0);
    guint first = g_utf8_get_char(text) == 0xfeff;
    for (guint i = first; lines[i] != NULL; i++) {
        const char *line = g_strstrip(lines[i]);
        g_autofree char *origin = g_strdup_printf("%s: line %u", path, i + 1 - first);
        if (*line != '\0' && *line != '#' && !add_rule(effects, line, origin, error))
            return FALSE;
    }
    return TRUE;
}

KymoLeastEffects *kymo_least_effects_new_for_options(const KymoLeastEffectOptions *options,
                                                     GError **error)
{
    g_autoptr(KymoLeastEffects) effects = kymo_least_effects_new(KYMO_DEFAULT_LEAST_EFFECT);
    if (options->path != NULL && !load_rules(effects, options->path, error))
        return NULL;
    for (char **rule = options->rules; rule != NULL && *rule != NULL; rule++)
        if (!add_rule(effects, *rule, "--least-effect", error))
            return NULL;
    return g_steal_pointer(&effects);
}

double kymo_least_effects_find(const KymoLeastEffects *effects, const char *name)
{
    for (guint i = effects->rules->len; name != NULL && i > 0; i--) {
        const Rule *rule = &g_array_index(effects->rules, Rule, i - 1);
        if (g_str_equal(rule->glob, name) || fnmatch(rule->glob, name, 0) == 0)
            return rule->effect;
    }
    return effects->otherwise;
}
