/* An easy_profiler file must be refused, or give a trace that can all be read. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/easy-file.h"
#include "viewer/formats/import-formats.h"
#include "viewer/formats/import.h"
#include "viewer/formats/importer-private.h"

#include <unistd.h>

/* Writing and reading a trace is slow, so most inputs are only parsed. */
enum { INPUTS_A_TRACE = 128, PARSES_A_WRITER = 1000 };

static char *path;

static void save(const char *name, const guint8 *bytes, gsize size)
{
    if (!g_file_set_contents_full(name, (const char *)bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                  0600, NULL))
        g_error("%s cannot be written", name);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *seeds = g_getenv("KYMO_FUZZ_SEEDS");
    for (gsize i = 0; seeds != NULL && i < G_N_ELEMENTS(kymo_easy_versions); i++) {
        g_autoptr(GByteArray) file = kymo_easy_file_new(kymo_easy_versions[i], i, 6, NULL);
        g_autofree char *seed = g_strdup_printf("%s/%zu", seeds, i);
        save(seed, file->data, file->len);
    }
    path = g_strdup_printf("%s/fuzz-%d.prof", g_get_tmp_dir(), getpid());
    return 0;
}

static void parse(void)
{
    static KymoWriter *writer;
    static guint n_parsed;
    g_autoptr(GError) error = NULL;
    if (n_parsed++ % PARSES_A_WRITER == 0) {
        g_autofree char *scratch = g_strconcat(path, ".kymo", NULL);
        g_clear_pointer(&writer, kymo_writer_free);
        unlink(scratch);
        save(scratch, (const guint8 *)"", 0);
        writer = kymo_writer_create(scratch, &error);
    }
    g_autoptr(KymoInput) input = writer ? kymo_input_open(path, NULL, NULL, &error) : NULL;
    g_assert_no_error(error);
    g_autoptr(KymoImporter) importer = kymo_importer_new(input, writer);
    gboolean is_read = kymo_easy_profiler_format.read(importer, input, &error);
    g_assert_true(is_read == (error == NULL));
}

static void import_and_read(void)
{
    g_autoptr(GError) error = NULL;
    if (!kymo_prepare_trace(path, NULL, NULL, &error))
        return;
    g_autoptr(KymoTrace) trace = kymo_trace_open(path, &error);
    if (trace == NULL || !kymo_fuzz_read_everything(trace, &error))
        g_error("an imported trace cannot be read: %s", error->message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 4 || memcmp(data, "ysaE", 4) != 0)
        return 0;
    save(path, data, size);
    parse();
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    if (g_bytes_hash(bytes) % INPUTS_A_TRACE == 0)
        import_and_read();
    unlink(path);
    return 0;
}
