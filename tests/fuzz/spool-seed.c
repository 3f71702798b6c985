/* Records a little of everything, and writes its own spool to stdout as a seed for the fuzzer.
 *
 *   fuzz-spool-seed SEED    in an empty folder */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/spool.h"

#include <stdio.h>
#include <stdlib.h>

static void record_some(GRand *random, int depth)
{
    KYMO_BLOCK("scoped", .color = 0x3584e4);
    for (int n = g_rand_int_range(random, 2, 9); n > 0; n--) {
        int choice = g_rand_int_range(random, 0, 14);
        if (choice < 3 && depth < 3) {
            record_some(random, depth + 1);
        } else if (choice < 5) {
            KYMO_BEGIN("manual");
        } else if (choice < 7) {
            KYMO_END();
        } else if (choice == 7) {
            KYMO_TEXT("label é");
            KYMO_ARG("integer", n);
            KYMO_ARG("real", 0.5);
            KYMO_ARG("text", "value");
        } else if (choice == 8) {
            KYMO_EVENT("event");
            KYMO_MARKER("marker");
        } else if (choice == 9) {
            KYMO_COUNTER("count", n, .unit = "bytes");
            KYMO_COUNTER("level", 1.5);
        } else if (choice == 10) {
            KymoSite *site = kymo_site_new(KYMO_SITE_BLOCK, "job", NULL, 0, 0, false, NULL);
            int64_t start_ns = kymo_now() - g_rand_int_range(random, 0, 9000);
            kymo_block_at("queue", site, start_ns, start_ns + 4000, "label");
            kymo_site_free(site);
        } else if (choice == 11) {
            KYMO_SPAN_BEGIN("request", n % 3);
            KYMO_SPAN_ARG("request", n % 3, "size", n);
            KYMO_FLOW_OUT(n % 3);
        } else if (choice == 12) {
            KYMO_FRAME("main");
            KYMO_FLOW_IN(n % 3);
            KYMO_SPAN_END("request", n % 3);
        } else {
            kymo_environment("section", "key", "value");
            kymo_benchmark_sample("benchmark", 1, 10, 1000);
            kymo_benchmark_result("benchmark", NULL, 1);
        }
    }
}

static gpointer run_thread(gpointer random)
{
    KYMO_THREAD("worker");
    record_some(random, 0);
    return NULL;
}

static KymoSpool *read_spool(void)
{
    g_autoptr(GDir) entries = g_dir_open(".", 0, NULL);
    char *bytes = NULL;
    for (const char *name; bytes == NULL && (name = g_dir_read_name(entries)) != NULL;)
        if (g_str_has_prefix(name, "kymo-"))
            g_file_get_contents(name, &bytes, NULL, NULL);
    g_assert_nonnull(bytes);
    return (KymoSpool *)bytes;
}

static void append_chunks(GByteArray *seed, const KymoSpool *spool, KymoChunkSize size, guint count)
{
    for (guint i = 0; i < count; i++) {
        const char *bytes = (const char *)spool + kymo_chunk_offset(spool->geometry, size, i);
        gsize length = MIN(kymo_chunk_bytes(size), G_MAXUINT16);
        while (length > 0 && bytes[length - 1] == 0)
            length--;
        kymo_piece_append(seed, bytes, length);
    }
}

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, ==, 2);
    guint32 number = strtoul(argv[1], NULL, 10);
    g_autoptr(GRand) random = g_rand_new_with_seed(number);
    g_setenv("KYMO_SPOOL_DIR", ".", TRUE);
    g_setenv("KYMO_BUFFER", "128K", TRUE);
    g_setenv("KYMO_CLOCK", "monotonic", TRUE);
    g_assert_cmpint(kymo_start("seed.kymo"), ==, 0);
    /* Enough, at times, to fill a chunk. */
    for (guint i = 0; i < (number % 8 == 0 ? 20 : 1); i++)
        record_some(random, 0);
    g_thread_join(g_thread_new("worker", run_thread, random));
    KYMO_BLOCK("left open");

    g_autofree KymoSpool *spool = read_spool();
    KymoFuzzHeader header = {.heartbeat_ns = kymo_now(),
                             .newest_descriptor = spool->newest_descriptor,
                             .has_waited = number % 2,
                             .first_share = number % 3 * 100};
    g_autoptr(GByteArray) seed = g_byte_array_new();
    g_byte_array_append(seed, (guint8 *)&header, sizeof header);
    append_chunks(seed, spool, KYMO_LARGE, KYMO_FUZZ_LARGE_CHUNKS);
    append_chunks(seed, spool, KYMO_SMALL, KYMO_FUZZ_SMALL_CHUNKS);
    return fwrite(seed->data, 1, seed->len, stdout) != seed->len;
}
