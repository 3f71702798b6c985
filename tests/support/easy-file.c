#include "tests/support/easy-file.h"

#include <string.h>

/* So late that ticks times a billion overflow 64 bits. */
#define ORIGIN_NS G_GUINT64_CONSTANT(2000000000000000)

enum { TICKS_A_NS = 3, MOST_DEPTH = 300 };
enum { SITE_A, SITE_EMPTY, SITE_NAMED, SITE_EVENT, SITE_VALUE, N_SITES };

typedef struct {
    GByteArray *bytes;
    guint32 version;
    guint item_start;
} File;

static void put(File *file, guint64 number, guint size)
{
    g_byte_array_append(file->bytes, (const guint8 *)&number, size);
}

static void put_text(File *file, const char *text)
{
    g_byte_array_append(file->bytes, (const guint8 *)text, strlen(text) + 1);
}

static void put_id(File *file, guint64 id)
{
    put(file, id, file->version >= 0x01030000 ? 8 : 4);
}

static void begin_item(File *file)
{
    put(file, 0, 2);
    file->item_start = file->bytes->len;
}

static void end_item(File *file)
{
    guint16 size = file->bytes->len - file->item_start;
    memcpy(file->bytes->data + file->item_start - 2, &size, 2);
}

static void put_header(File *file, guint n_records)
{
    gboolean has_totals_first = file->version >= 0x02000000;
    put(file, 0x45617379, 4);
    put(file, file->version, 4);
    if (file->version > 0x01000000)
        put_id(file, 42);
    put(file, TICKS_A_NS * 1000000000ULL, 8);
    put(file, ORIGIN_NS * TICKS_A_NS, 8);
    put(file, 2 * ORIGIN_NS * TICKS_A_NS, 8);
    for (int i = 0; i < 2 * has_totals_first; i++)
        put(file, 0xbb, 8);
    put(file, n_records, 4);
    put(file, 0xbb, has_totals_first ? 0 : 8);
    put(file, N_SITES, 4);
    put(file, 0xbb, has_totals_first ? 0 : 8);
    if (file->version >= 0x02010000) {
        put(file, 2, 4);
        put(file, 1, 4);
    }
}

static void put_site(File *file, guint id, guint type, const char *name)
{
    begin_item(file);
    put(file, id, 4);
    put(file, 10 + id, 4);
    put(file, 0xff123456, 4);
    put(file, type, 1);
    put(file, 1, 1);
    put(file, strlen(name) + 1, 2);
    put_text(file, name);
    put_text(file, "game.cpp");
    end_item(file);
}

static void begin_timed(File *file, guint64 start_ns, guint64 end_ns)
{
    begin_item(file);
    put(file, (ORIGIN_NS + start_ns) * TICKS_A_NS + 1, 8);
    put(file, (ORIGIN_NS + end_ns) * TICKS_A_NS + 2, 8);
}

static void put_block(File *file, guint64 start_ns, guint64 end_ns, guint site, const char *name)
{
    begin_timed(file, start_ns, end_ns);
    put(file, site, 4);
    put_text(file, name);
    end_item(file);
}

static void put_value(File *file, guint type, gboolean is_array, const void *data, guint size)
{
    begin_timed(file, 50, 50);
    put(file, SITE_VALUE, 6);
    put(file, size, 2);
    put(file, type, 1);
    put(file, is_array, 1);
    put(file, 0x7ffd1234, 8);
    g_byte_array_append(file->bytes, data, size);
    end_item(file);
}

static void begin_thread(File *file, guint tid, const char *name)
{
    put_id(file, tid);
    begin_item(file);
    put_text(file, name);
    end_item(file);
}

typedef struct {
    guint64 start_ns;
    guint ordinal;
} Open;

/* Neighbours often share a begin or an end, but no block is empty. */
static void put_random_blocks(File *file, guint32 seed, guint n_blocks, GString *expected)
{
    static const char *const names[] = {"", "job 1", "job 2"};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_auto(GStrv) lines = g_new0(char *, n_blocks + 1);
    Open open[MOST_DEPTH];
    guint64 now_ns = 0;
    for (guint begun = 0, depth = 0; begun < n_blocks || depth > 0;) {
        if (begun < n_blocks && depth < MOST_DEPTH && (depth == 0 || g_rand_boolean(random))) {
            open[depth++] = (Open){now_ns, begun++};
        } else {
            const Open *block = &open[--depth];
            const char *name = names[g_rand_int_range(random, 0, G_N_ELEMENTS(names))];
            now_ns = MAX(now_ns, block->start_ns + 1);
            put_block(file, block->start_ns, now_ns, *name ? SITE_NAMED : SITE_A, name);
            lines[block->ordinal] = g_strdup_printf(
                "%s,%u,%" G_GUINT64_FORMAT ",%" G_GUINT64_FORMAT, *name ? name : "a", depth,
                block->start_ns, now_ns - block->start_ns);
        }
        now_ns += g_rand_boolean(random) ? g_rand_int_range(random, 1, 1000) : 0;
    }
    for (guint i = 0; expected != NULL && i < n_blocks; i++)
        g_string_append_printf(expected, "%s%s", i > 0 ? "\n" : "", lines[i]);
}

static void put_other_records(File *file, guint n_values)
{
    begin_thread(file, 8, "");
    put(file, 1, 4);
    begin_timed(file, 10, 30);
    put_id(file, 99);
    put_text(file, "sshd");
    end_item(file);
    put(file, 1 + n_values, 4);
    put_block(file, 40, 40, SITE_EVENT, "");
    if (n_values == 0)
        return;
    put_value(file, 4, FALSE, &(gint16){-5}, 2);
    put_value(file, 11, FALSE, &(double){0.25}, 8);
    put_value(file, 9, TRUE, (guint64[]){1, G_MAXUINT64}, 16);
    put_value(file, 12, TRUE, "no end\xff", 7);
}

GByteArray *kymo_easy_file_new(guint32 version, guint32 seed, guint n_blocks, GString *expected)
{
    File file = {g_byte_array_new(), version, 0};
    guint n_values = version >= 0x02000000 ? 4 : 0;
    put_header(&file, n_blocks + 2 + n_values);
    put_site(&file, SITE_A, 1, "a");
    put(&file, 0, 2);
    put_site(&file, SITE_NAMED, 1, "game.cpp:12");
    put_site(&file, SITE_EVENT, 0, "tick");
    put_site(&file, SITE_VALUE, 2, "value");

    begin_thread(&file, 7, "Main");
    put(&file, 0, 4);
    put(&file, n_blocks, 4);
    put_random_blocks(&file, seed, n_blocks, expected);
    put_other_records(&file, n_values);
    if (version >= 0x02010000) {
        put(&file, 0x45617379, 4);
        begin_item(&file);
        put(&file, ORIGIN_NS + 60, 8);
        put(&file, 0xff00ff00, 4);
        put_text(&file, "look here");
        end_item(&file);
        put(&file, 0x45617379, 4);
    }
    return file.bytes;
}
