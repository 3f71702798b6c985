/* Blobs give back what was packed, or fail. */
#include "schema/packing.h"
#include "tests/proof/seeds.h"
#include "tests/support/support.h"

enum { N_ITEMS = 12, LARGEST_PLANE = 5000 };

/* Each item is a number, and a plane of that many bytes. */
static GBytes *pack_items(guint seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_auto(KymoPacker) packer = {0};
    for (int item = 0; item < N_ITEMS; item++) {
        gsize size = g_rand_int_range(random, 1, LARGEST_PLANE);
        kymo_pack_number(&packer, size);
        guint8 *plane = kymo_pack_begin_plane(&packer, size);
        for (gsize i = 0; i < size; i++)
            plane[i] = g_rand_int_range(random, 0, 9);
        kymo_pack_end_plane(&packer);
    }
    kymo_pack_string(&packer, "the end");
    return kymo_pack_finish(&packer);
}

/* Whether all was read without failure. What is read before one must be right. */
static gboolean read_items(guint seed, const guint8 *blob, gsize size)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    g_auto(KymoUnpacker) unpacker = {0};
    kymo_unpacker_init_lazy(&unpacker, zstd, blob, size);
    for (int item = 0; item < N_ITEMS && !unpacker.failed; item++) {
        gsize count = kymo_unpack_number(&unpacker);
        const guint8 *plane = kymo_unpack_bytes(&unpacker, count);
        g_assert_true(unpacker.failed || (int)count == g_rand_int_range(random, 1, LARGEST_PLANE));
        for (gsize i = 0; !unpacker.failed && i < count; i++)
            g_assert_cmpint(plane[i], ==, g_rand_int_range(random, 0, 9));
    }
    kymo_unpack_all_frames(&unpacker);
    const char *text = kymo_unpack_string(&unpacker);
    g_assert_true(unpacker.failed || g_str_equal(text, "the end"));
    ZSTD_freeDCtx(zstd);
    return !unpacker.failed;
}

static void test_lazy_reading(gconstpointer data)
{
    guint seed = GPOINTER_TO_UINT(data);
    gsize size;
    g_autofree guint8 *blob = g_bytes_unref_to_data(pack_items(seed), &size);
    g_assert_true(kymo_blob_is_whole(blob, size));
    g_assert_true(read_items(seed, blob, size));
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    int n_failures = 0;
    for (int round = 0; round < 40; round++) {
        /* The size and the first frame's header, then anywhere. */
        int at = round < 16 ? round : g_rand_int_range(random, 0, (int)size);
        g_assert_false(kymo_blob_is_whole(blob, at));
        g_assert_false(read_items(seed, blob, at));
        guint8 bit = 1 << g_rand_int_range(random, 0, 8);
        blob[at] ^= bit;
        n_failures += !read_items(seed, blob, size);
        blob[at] ^= bit;
    }
    /* A few bits of a frame mean nothing. */
    g_assert_cmpint(n_failures, >, 30);
}

static void test_strings_are_utf8_and_ended(void)
{
    static const char *const pieces[] = {"", "\x01", "\x7f", "é", "😀", "\x80", "\xc3", "\xff"};
    for (int before = 0; before < 18; before++) {
        for (gsize piece = 0; piece < G_N_ELEMENTS(pieces); piece++) {
            for (int after = 0; after < 10; after++) {
                g_autofree char *text =
                    g_strdup_printf("%*s%s%*s", before, "", pieces[piece], after, "");
                const guint8 *bytes = (guint8 *)text, *end = bytes + strlen(text) + 1;
                KymoUnpacker whole = {.next = bytes, .end = end};
                KymoUnpacker cut = {.next = bytes, .end = end - 1};
                gboolean is_valid = g_utf8_validate(text, -1, NULL);
                g_assert_cmpstr(kymo_unpack_string(&whole), ==, is_valid ? text : "");
                g_assert_true(is_valid ? !whole.failed && whole.next == end : whole.failed);
                g_assert_cmpstr(kymo_unpack_string(&cut), ==, "");
                g_assert_true(cut.failed);
            }
        }
    }
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    kymo_test_add_seeds("/packing/lazy-reading", 4, test_lazy_reading);
    g_test_add_func("/packing/strings-are-utf8-and-ended", test_strings_are_utf8_and_ended);
    return g_test_run();
}
