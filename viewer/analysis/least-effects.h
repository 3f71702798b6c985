/* The smallest change that matters, for each benchmark. Of the rules that match, the last holds. */
#pragma once

#include <glib.h>

#define KYMO_DEFAULT_LEAST_EFFECT 0.01

typedef struct KymoLeastEffects KymoLeastEffects;

KymoLeastEffects *kymo_least_effects_new(double otherwise);
void kymo_least_effects_free(KymoLeastEffects *effects);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KymoLeastEffects, kymo_least_effects_free)

/* What every program that judges takes on its command line. */
typedef struct {
    GStrv rules;
    char *path;
} KymoLeastEffectOptions;

/* clang-format off */
#define KYMO_LEAST_EFFECT_OPTIONS(options)                                                         \
    {"least-effect", 0, 0, G_OPTION_ARG_STRING_ARRAY, &(options).rules,                            \
     "The smallest change that matters (default: 1); may be repeated", "[GLOB=]PERCENT"},          \
    {"least-effects", 0, 0, G_OPTION_ARG_FILENAME, &(options).path,                                \
     "Read them from lines of GLOB PERCENT", "FILE"}
/* clang-format on */

KymoLeastEffects *kymo_least_effects_new_for_options(const KymoLeastEffectOptions *options,
                                                     GError **error);

/* name is NULL for one that no rule matches. */
double kymo_least_effects_find(const KymoLeastEffects *effects, const char *name);
