#include "viewer/analysis/compare-environment.h"

#include <math.h>
#include <string.h>

#include "viewer/analysis/facts.h"

#define LONG_VALUE 48

static void pair_free(gpointer data)
{
    KymoFactPair *pair = data;
    g_free(pair->section);
    g_free(pair->key);
    g_free(pair->values[KYMO_BASE]);
    g_free(pair->values[KYMO_NEW]);
    g_free(pair);
}

static int order_by_key(const char *section, const char *key, const KymoFact *other)
{
    int order = strcmp(section, other->section);
    return order != 0 ? order : strcmp(key, other->key);
}

static int order_facts(gconstpointer a, gconstpointer b)
{
    const KymoFact *left = a, *right = b;
    int order = order_by_key(left->section, left->key, right);
    return order != 0 ? order : strcmp(left->value, right->value);
}

typedef struct {
    const KymoFact *next, *end;
} Facts;

/* Takes the facts with the pair's key off the front, and joins their distinct values. */
static char *take_values(Facts *facts, const KymoFactPair *pair)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (; facts->next != facts->end && order_by_key(pair->section, pair->key, facts->next) == 0;
         facts->next++)
        if (values->len == 0 || !g_str_equal(values->pdata[values->len - 1], facts->next->value))
            g_ptr_array_add(values, facts->next->value);
    return values->len > 0 ? g_strjoinv("; ", (char **)values->pdata) : NULL;
}

static KymoFactPair *take_pair(Facts *base, Facts *new)
{
    const KymoFact *first = base->next != base->end ? base->next : new->next;
    if (new->next != new->end && order_facts(new->next, first) < 0)
        first = new->next;
    KymoFactPair *pair = g_new0(KymoFactPair, 1);
    pair->section = g_strdup(first->section);
    pair->key = g_strdup(first->key);
    pair->values[KYMO_BASE] = take_values(base, pair);
    pair->values[KYMO_NEW] = take_values(new, pair);
    pair->differs = g_strcmp0(pair->values[KYMO_BASE], pair->values[KYMO_NEW]) != 0;
    return pair;
}

/* They differ between any two runs, and explain nothing. */
static gboolean is_noise(const KymoFactPair *pair)
{
    static const char *const keys[] = {"pid",  "ppid",      "tid",        "process id",
                                       "date", "timestamp", "start time", NULL};
    g_autofree char *key = g_strdelimit(g_ascii_strdown(pair->key, -1), "_-", ' ');
    return g_strv_contains(keys, key);
}

static gboolean is_fact(const KymoFactPair *pair, const char *section, const char *key)
{
    return g_str_equal(pair->section, section) && (key == NULL || g_str_equal(pair->key, key));
}

/* Readings that wander are taken as equal while they are close. */
static gboolean are_close(const KymoFactPair *pair)
{
    if (pair->values[KYMO_BASE] == NULL || pair->values[KYMO_NEW] == NULL)
        return FALSE;
    double base = g_ascii_strtod(pair->values[KYMO_BASE], NULL);
    double new = g_ascii_strtod(pair->values[KYMO_NEW], NULL);
    if (is_fact(pair, "system", "load"))
        return fabs(new - base) < fmax(0.5, 0.25 * fmax(base, new));
    return is_fact(pair, "cpu", "mhz") && fabs(new - base) < 0.02 * base;
}

/* The likeliest causes of a change come first. A program's own facts follow these, and what only
 * names the build or the place comes last. */
static int rank_of(const KymoFactPair *pair)
{
    static const char *const likeliest[][2] = {{"cpu", NULL},      {"build", "compiler"},
                                               {"build", "flags"}, {"libraries", NULL},
                                               {"system", "load"}, {"process", NULL}};
    int rank = 0, n_ranks = G_N_ELEMENTS(likeliest);
    if (!pair->differs)
        return n_ranks + 2;
    if (is_fact(pair, "build", "build id") || is_fact(pair, "build", "executable") ||
        is_fact(pair, "working folder", NULL))
        return n_ranks + 1;
    while (rank < n_ranks && !is_fact(pair, likeliest[rank][0], likeliest[rank][1]))
        rank++;
    return rank;
}

static int order_differences_first(gconstpointer a, gconstpointer b)
{
    return rank_of(*(KymoFactPair *const *)a) - rank_of(*(KymoFactPair *const *)b);
}

char *kymo_fact_pair_abridge(const KymoFactPair *pair, KymoSide side)
{
    if (pair->values[side] == NULL)
        return g_strdup("(none)");
    if (!pair->differs || pair->values[!side] == NULL || strlen(pair->values[side]) < LONG_VALUE)
        return g_strdup(pair->values[side]);
    g_auto(GStrv) words = g_strsplit(pair->values[side], " ", -1);
    g_auto(GStrv) others = g_strsplit(pair->values[!side], " ", -1);
    guint n_words = g_strv_length(words), n_others = g_strv_length(others), first = 0, n_after = 0;
    while (first < MIN(n_words, n_others) && g_str_equal(words[first], others[first]))
        first++;
    while (first + n_after < MIN(n_words, n_others) &&
           g_str_equal(words[n_words - 1 - n_after], others[n_others - 1 - n_after]))
        n_after++;
    /* A word on either side shows where the difference lies. */
    first -= first > 0;
    n_after -= n_after > 0;
    GString *text = g_string_new(first > 0 ? "… " : "");
    for (guint i = first; i < n_words - n_after; i++)
        g_string_append_printf(text, "%s%s", i > first ? " " : "", words[i]);
    return g_string_free(g_string_append(text, n_after > 0 ? " …" : ""), FALSE);
}

GPtrArray *kymo_environments_compare(KymoTrace *const traces[KYMO_SIDES], GError **error)
{
    g_autoptr(GArray) base = kymo_facts_read_environment(traces[KYMO_BASE], error);
    g_autoptr(GArray) new = base ? kymo_facts_read_environment(traces[KYMO_NEW], error) : NULL;
    if (new == NULL)
        return NULL;
    Facts facts[KYMO_SIDES] = {0};
    for (int side = 0; side < KYMO_SIDES; side++) {
        GArray *array = side == KYMO_BASE ? base : new;
        g_array_sort(array, order_facts);
        if (array->len > 0)
            facts[side] = (Facts){(KymoFact *)array->data, (KymoFact *)array->data + array->len};
    }

    GPtrArray *pairs = g_ptr_array_new_with_free_func(pair_free);
    while (facts[KYMO_BASE].next != facts[KYMO_BASE].end ||
           facts[KYMO_NEW].next != facts[KYMO_NEW].end) {
        KymoFactPair *pair = take_pair(&facts[KYMO_BASE], &facts[KYMO_NEW]);
        if (is_noise(pair)) {
            pair_free(pair);
        } else {
            pair->differs = pair->differs && !are_close(pair);
            g_ptr_array_add(pairs, pair);
        }
    }
    g_ptr_array_sort(pairs, order_differences_first); /* it is stable */
    return pairs;
}
