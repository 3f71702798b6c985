/* Parts of the import on random input, against what made the input. */
#include "schema/cursors.h"
#include "schema/stand-in.h"
#include "tests/support/support.h"
#include "viewer/formats/decimal.h"
#include "viewer/formats/import.h"
#include "viewer/formats/json-filter.h"
#include "viewer/formats/sorter.h"

#include <string.h>

#define EPOCH_NS G_GINT64_CONSTANT(1700000000000000000)

typedef struct {
    guint32 thread, depth;
    gint64 start_ns, end_ns;
} Slice;

/* Strictly nested, so that times alone give the tree. */
static void add_tree(GRand *rand, GArray *slices, guint32 thread, guint count)
{
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(guint));
    for (gint64 now_ns = 0; count > 0 || open->len > 0;) {
        now_ns += g_rand_int_range(rand, 1, 3000);
        if (count > 0 && (open->len == 0 || g_rand_int_range(rand, 0, 20) > (int)open->len)) {
            g_array_append_vals(slices, &(Slice){thread, open->len, now_ns, 0}, 1);
            g_array_append_vals(open, &(guint){slices->len - 1}, 1);
            count--;
        } else {
            g_array_index(slices, Slice, g_array_index(open, guint, open->len - 1)).end_ns = now_ns;
            g_array_set_size(open, open->len - 1);
        }
    }
}

static char *format_event(char phase, guint index, const Slice *slice)
{
    gint64 ns = EPOCH_NS + (phase == 'E' ? slice->end_ns : slice->start_ns);
    return g_strdup_printf("{\"ph\":\"%c\",\"tid\":%u,\"name\":\"n%u\",\"ts\":%" G_GINT64_FORMAT
                           ".%03d,\"dur\":%de-3,\"args\":{\"kymo.label\":\"\\u0023%u\"}}",
                           phase, slice->thread, index % 50, ns / 1000, (int)(ns % 1000),
                           (int)(slice->end_ns - slice->start_ns), index);
}

/* Thread 1 has halves, 2 whole slices and 3 both. */
static void write_shuffled(GRand *rand, const GArray *slices, const char *path)
{
    g_autoptr(GPtrArray) events = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    for (guint i = 0; i < slices->len; i++) {
        const Slice *slice = &g_array_index(slices, Slice, i);
        gboolean is_whole = slice->thread == 3 ? g_rand_boolean(rand) : slice->thread == 2;
        for (const char *phase = is_whole ? "X" : "BE"; *phase != '\0'; phase++) {
            g_ptr_array_add(events, format_event(*phase, i, slice));
            gpointer *other = &events->pdata[g_rand_int_range(rand, 0, (int)events->len)];
            gpointer last = events->pdata[events->len - 1];
            events->pdata[events->len - 1] = *other;
            *other = last;
        }
    }
    g_autofree char *joined = g_strjoinv(",", (char **)events->pdata);
    g_autofree char *text = g_strconcat("[", joined, "]", NULL);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static void test_shuffled_trees_come_back(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(Slice));
    gint64 first_ns = G_MAXINT64;
    for (guint32 thread = 1; thread <= 3; thread++) {
        guint first = slices->len;
        add_tree(rand, slices, thread, 35000);
        first_ns = MIN(first_ns, g_array_index(slices, Slice, first).start_ns);
    }
    const char *path = kymo_test_path("shuffled.json");
    write_shuffled(rand, slices, path);

    g_autoptr(GError) error = NULL;
    g_assert_true(kymo_prepare_trace(path, NULL, NULL, &error));
    g_autoptr(KymoTrace) trace = kymo_trace_open(path, &error);
    kymo_stand_in_set(path, -1);
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    g_assert_cmpint(info->n_blocks, ==, slices->len);
    g_assert_cmpint(info->wall_start_ns, ==, EPOCH_NS + first_ns);
    for (guint32 id = 1; id <= info->n_threads; id++) {
        g_autoptr(KymoBlockCursor) cursor = kymo_block_cursor_new(trace, id, 0, G_MAXINT64);
        guint index = (info->threads[id].tid - 1) * (slices->len / 3);
        for (const KymoBlock *block; (block = kymo_block_cursor_next(cursor, &error)); index++) {
            const Slice *slice = &g_array_index(slices, Slice, index);
            g_assert_cmpuint(g_ascii_strtoull(block->text + 1, NULL, 10), ==, index);
            g_assert_cmpint(block->start_ns, ==, slice->start_ns - first_ns);
            g_assert_cmpint(block->end_ns, ==, slice->end_ns - first_ns);
            g_assert_cmpuint(block->depth, ==, slice->depth);
        }
        g_assert_cmpuint(index, ==, info->threads[id].tid * (slices->len / 3));
    }
    g_assert_no_error(error);
}

/* Enough for several runs, with records that are larger than a run's buffer. */
static void test_sorter_keeps_order_and_data(void)
{
    enum { COUNT = 100000 };
    g_autoptr(GRand) rand = g_rand_new_with_seed(2);
    g_autoptr(KymoSorter) sorter = kymo_sorter_new();
    for (int i = 0; i < COUNT; i++) {
        KymoRecord record = {g_rand_int_range(rand, 0, 5), i % 9000 ? i % 150 : 300000,
                             g_rand_int_range(rand, -99, 99), g_rand_int_range(rand, 0, 3), i};
        memset(kymo_sorter_add(sorter, &record) + 1, i & 0xff, record.size);
    }
    gint64 last = G_MININT64, count = 0;
    for (const KymoRecord *record; (record = kymo_sorter_next(sorter)) != NULL; count++) {
        gint64 key =
            ((record->track * 200L + record->time_ns) * 3 + record->rank) * COUNT + record->order;
        g_assert_cmpint(key, >, last);
        last = key;
        const guint8 *data = kymo_record_data(record);
        for (guint32 i = 0; i < record->size; i += MAX(record->size - 1, 1))
            g_assert_cmpint(data[i], ==, record->order & 0xff);
    }
    g_assert_cmpint(count, ==, COUNT);
}

static void test_filter_changes_only_bare_words(void)
{
    static const char *const words[][2] = {
        {"NaN", "null"},
        {"-nan", "null"},
        {"-Infinity", "-1e999"},
        {"inf", "1e999"},
        {"null"},
        {"-12.5"},
        {"\"NaN inf\""},
        {"\"\\\" nan\\\\\""},
        {"\"\\u0022inf\""},
        {"\"a longer text that fills most of a block of bytes by itself\""},
    };
    g_autoptr(GRand) rand = g_rand_new_with_seed(3);
    g_autoptr(GString) text = g_string_new(NULL), expected = g_string_new(NULL);
    for (int i = 0; i < 20000; i++) {
        gsize choice = g_rand_int_range(rand, 0, 20);
        const char *const *word = words[MIN(choice, G_N_ELEMENTS(words) - 1)];
        g_string_append_printf(text, "%s,\n", word[0]);
        g_string_append_printf(expected, "%s,\n", word[1] ? word[1] : word[0]);
    }
    const gsize size = text->len;
    g_string_append_len(text, (char[KYMO_FILTER_LOOKAHEAD]){0}, KYMO_FILTER_LOOKAHEAD);
    g_autofree char *filtered = g_malloc0(2 * text->len);
    KymoJsonFilter filter = {0};
    char *out = filtered;
    for (const char *in = text->str, *end = in + size; in < end;) {
        gssize piece = g_rand_int_range(rand, 70, 300);
        out += kymo_json_filter(&filter, &in, in + MIN(piece, end - in), out);
    }
    g_assert_true(g_str_equal(filtered, expected->str));
    g_assert_cmpint(filter.n_lines, ==, 20000);
}

static void test_decimals_are_exact(void)
{
    static const struct {
        const char *text;
        gint64 ns;
    } good[] = {{"0.0005", 1},
                {"0.00049999999999999999999", 0},
                {"-1.2345", -1235},
                {"5e-4", 1},
                {"5E-5", 0},
                {"12.", 12000},
                {"0e999999999999", 0},
                {"00000000000000000000001", 1000},
                {"9223372036854775.807", G_MAXINT64},
                {"-9223372036854775.808", G_MININT64}};
    static const char *const bad[] = {
        "", "-", ".", "1e", "1 ", "0x1", "1e999", "9223372036854775.808", "99999999999999999999"};
    gint64 ns;
    for (gsize i = 0; i < G_N_ELEMENTS(good); i++) {
        g_assert_true(kymo_parse_decimal(good[i].text, 3, &ns));
        g_assert_cmpint(ns, ==, good[i].ns);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++)
        g_assert_false(kymo_parse_decimal(bad[i], 3, &ns));
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    g_test_add_func("/import/shuffled-trees-come-back", test_shuffled_trees_come_back);
    g_test_add_func("/import/sorter-keeps-order-and-data", test_sorter_keeps_order_and_data);
    g_test_add_func("/import/filter-changes-only-bare-words", test_filter_changes_only_bare_words);
    g_test_add_func("/import/decimals-are-exact", test_decimals_are_exact);
    return g_test_run();
}
