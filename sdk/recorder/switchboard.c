#include "sdk/recorder/switchboard.h"

#include "schema/destination.h"
#include "schema/modes.h"
#include "sdk/probe/rules.h"
#include "sdk/recorder/flags.h"
#include "sdk/recorder/wire.h"

#include <errno.h>

typedef struct Switch {
    KymoSpooledDescriptor *spooled;
    guint32 traits; /* without KYMO_TRAIT_PAUSED */
    guint32 key;
    /* Threads that race may each register a descriptor. They are shown, and chosen, as one. */
    struct Switch *first_twin;
    const char *name, *place; /* the bytes that the probe matches rules with */
    KymoDescriptor shown;
} Switch;

struct KymoSwitchboard {
    KymoSpoolFile *spool;
    GString *rules;
    guint32 paused;
    guint32 newest;
    GPtrArray *switches;
    GHashTable *by_identity;
    GStringChunk *strings;
};

void kymo_change_clear(KymoChange *change)
{
    g_clear_pointer(&change->flips, g_array_unref);
}

void kymo_change_store(const KymoChange *change, const KymoCatalogue *catalogue,
                       const KymoClock *clock, KymoWriter *writer)
{
    static const char insert[] = "INSERT INTO flag_changes VALUES (?, ?, ?, ?, ?)";
    /* So that no block begins in a stretch that the trace says was off. */
    gboolean is_off = change->mode & KYMO_MODE_OFF;
    KymoParameter time =
        KYMO_INT(kymo_clock_since_origin(clock, is_off ? change->after_ns : change->before_ns));
    KymoParameter mode = KYMO_STRING(kymo_mode_words(change->mode)->name);
    if (change->rule != NULL && change->n_matched == 0)
        KYMO_WRITE(writer, insert, time, KYMO_NULL, mode, KYMO_NULL, KYMO_STRING(change->rule));
    for (guint i = 0; i < change->flips->len; i++) {
        const KymoFlip *flip = &g_array_index(change->flips, KymoFlip, i);
        KymoParameter id = KYMO_INT(catalogue->ids[flip->key]);
        KYMO_WRITE(writer, insert, time, id, mode,
                   KYMO_STRING(kymo_mode_words(flip->previous)->name), KYMO_STRING(change->rule));
        KYMO_WRITE(writer, "UPDATE descriptors SET enabled = ?, mode = ? WHERE id = ?",
                   KYMO_INT(!is_off), mode, id);
    }
}

KymoSwitchboard *kymo_switchboard_new(KymoSpoolFile *spool, const GString *rules)
{
    KymoSwitchboard *board = g_new(KymoSwitchboard, 1);
    *board = (KymoSwitchboard){.spool = spool,
                               .rules = g_string_new_len(rules->str, (gssize)rules->len),
                               .switches = g_ptr_array_new_with_free_func(g_free),
                               .by_identity =
                                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                               .strings = g_string_chunk_new(4096)};
    return board;
}

void kymo_switchboard_free(KymoSwitchboard *board)
{
    g_string_free(board->rules, TRUE);
    g_ptr_array_unref(board->switches);
    g_hash_table_unref(board->by_identity);
    g_string_chunk_free(board->strings);
    g_free(board);
}

static void set_traits(const KymoSwitchboard *board, Switch *one, guint32 traits)
{
    one->traits = traits;
    kymo_descriptor_set_traits(one->spooled, traits | board->paused);
}

static void add_switch(const KymoFoundDescriptor *found, gpointer data)
{
    KymoSwitchboard *board = data;
    KymoSourcePlace place;
    kymo_source_place(place, found->raw_file, found->descriptor.line);
    Switch *one = g_new(Switch, 1);
    *one = (Switch){.spooled = found->spooled,
                    .key = found->key,
                    .name = g_string_chunk_insert(board->strings, found->raw_name),
                    .place = g_string_chunk_insert(board->strings, place),
                    .shown = found->descriptor};
    one->shown.name = g_string_chunk_insert(board->strings, one->shown.name);
    one->shown.file = g_string_chunk_insert_const(board->strings, one->shown.file);
    one->shown.unit = NULL;
    g_ptr_array_add(board->switches, one);

    g_autofree char *identity = kymo_descriptor_dup_identity(&found->descriptor);
    one->first_twin = g_hash_table_lookup(board->by_identity, identity);
    if (one->first_twin == NULL)
        g_hash_table_insert(board->by_identity, g_steal_pointer(&identity), one->first_twin = one);

    /* In this order: its thread writes the generation after the traits. */
    if (atomic_load(&one->spooled->generation) == board->spool->rules_generation)
        one->traits = atomic_load(&one->spooled->traits) & ~KYMO_TRAIT_PAUSED;
    else
        set_traits(board, one,
                   kymo_rules_apply(board->rules->str, board->rules->len, one->name, one->place,
                                    one->spooled->first_traits));
}

static void find_new(KymoSwitchboard *board)
{
    kymo_catalogue_walk(board->spool, &board->newest, add_switch, board);
}

static void announce(const KymoSwitchboard *board)
{
    atomic_fetch_add(&board->spool->shared->flag_changes, 1);
    kymo_futex_wake(&board->spool->shared->flag_changes);
}

void kymo_switchboard_set_paused(KymoSwitchboard *board, gboolean is_paused)
{
    KymoSpoolFile *spool = board->spool;
    find_new(board);
    board->paused = is_paused ? KYMO_TRAIT_PAUSED : 0;
    atomic_store(&spool->shared->paused, board->paused);
    atomic_store(&spool->shared->rules_generation, spool->rules_generation += 2);
    find_new(board);
    for (guint i = 0; i < board->switches->len; i++) {
        Switch *one = board->switches->pdata[i];
        set_traits(board, one, one->traits);
    }
    announce(board);
}

void kymo_switchboard_watch_blocks(KymoSwitchboard *board)
{
    GString *rules = board->rules;
    for (const char *rule = rules->str; rule < rules->str + rules->len; rule += strlen(rule) + 1)
        if (*rule == KYMO_RULE_WATCH)
            return;
    kymo_rules_append(rules, KYMO_RULE_WATCH, "*");
    kymo_spool_file_set_rules(board->spool, rules);
    find_new(board);
    for (guint i = 0; i < board->switches->len; i++) {
        Switch *one = board->switches->pdata[i];
        set_traits(board, one, one->traits | KYMO_TRAIT_WATCHED);
    }
}

static void begin_change(KymoSwitchboard *board, KymoChange *change)
{
    find_new(board);
    change->flips = g_array_new(FALSE, FALSE, sizeof(KymoFlip));
    change->before_ns = kymo_monotonic_ns();
}

static void flip(const KymoSwitchboard *board, Switch *one, KymoChange *change)
{
    KymoFlip done = {one->key, kymo_traits_mode(one->traits)};
    set_traits(board, one, kymo_traits_with_mode(one->traits, change->mode));
    if (one->first_twin != one)
        return;
    change->n_matched++;
    if (done.previous != change->mode)
        g_array_append_val(change->flips, done);
}

static void end_change(const KymoSwitchboard *board, KymoChange *change)
{
    change->after_ns = kymo_monotonic_ns();
    announce(board);
}

/* A rule takes the place of earlier ones with its glob, so toggling does not lengthen the list. */
static GString *with_rule(const GString *rules, KymoMode mode, const char *glob)
{
    GString *next = g_string_sized_new(rules->len);
    for (const char *rule = rules->str; rule < rules->str + rules->len; rule += strlen(rule) + 1)
        if (*rule == KYMO_RULE_WATCH || !(g_str_equal(rule + 1, glob) || g_str_equal(glob, "*")))
            kymo_rules_append(next, *rule, rule + 1);
    kymo_rules_append(next, (char)(KYMO_RULE_MODE + mode), glob);
    return next;
}

gboolean kymo_switchboard_add_rule(KymoSwitchboard *board, KymoChange *change, GError **error)
{
    g_autoptr(GString) rules = with_rule(board->rules, change->mode, change->rule);
    begin_change(board, change);
    int cause = kymo_spool_file_set_rules(board->spool, rules);
    if (cause == E2BIG)
        g_set_error_literal(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                            "there is no room for more rules; one for '*' replaces them all");
    if (cause != 0)
        return cause != E2BIG && kymo_fail_with_errno(error, board->spool->path, cause);
    g_string_free(board->rules, TRUE);
    board->rules = g_steal_pointer(&rules);
    find_new(board);
    for (guint i = 0; i < board->switches->len; i++) {
        Switch *one = board->switches->pdata[i];
        if (kymo_glob_matches(change->rule, one->name, one->place))
            flip(board, one, change);
    }
    end_change(board, change);
    return TRUE;
}

void kymo_switchboard_set_mode(KymoSwitchboard *board, KymoChange *change, const guint32 *keys,
                               gsize n_keys)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    for (gsize i = 0; i < n_keys; i++)
        g_hash_table_add(chosen, GUINT_TO_POINTER(keys[i]));
    begin_change(board, change);
    for (guint i = 0; i < board->switches->len; i++) {
        Switch *one = board->switches->pdata[i];
        if (g_hash_table_contains(chosen, GUINT_TO_POINTER(one->first_twin->key)))
            flip(board, one, change);
    }
    end_change(board, change);
}

GVariant *kymo_switchboard_list(KymoSwitchboard *board, const KymoCatalogue *catalogue)
{
    find_new(board);
    GVariantBuilder list;
    g_variant_builder_init(&list, G_VARIANT_TYPE("a" KYMO_DESCRIPTOR_TYPE));
    for (guint i = 0; i < board->switches->len; i++) {
        const Switch *one = board->switches->pdata[i];
        if (one->first_twin != one)
            continue;
        GVariant *row =
            g_variant_new(KYMO_DESCRIPTOR_TYPE, one->key, catalogue ? catalogue->ids[one->key] : 0,
                          one->shown.kind, one->shown.name, one->shown.file, one->shown.line,
                          one->shown.color, kymo_traits_mode(one->traits));
        g_variant_get_data(row); /* packs it, to a tenth of the memory */
        g_variant_builder_add_value(&list, row);
    }
    return g_variant_builder_end(&list);
}
