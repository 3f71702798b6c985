/* An easy_profiler file must be refused, or give a trace that can all be read. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/easy-file.h"
#include "viewer/formats/import.h"

#include <unistd.h>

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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 4 || memcmp(data, "ysaE", 4) != 0)
        return 0;
    save(path, data, size);
    g_autoptr(GError) error = NULL;
    if (kymo_prepare_trace(path, NULL, NULL, &error)) {
        g_autoptr(KymoTrace) trace = kymo_trace_open(path, &error);
        if (trace == NULL || !kymo_fuzz_read_everything(trace, &error))
            g_error("an imported trace cannot be read: %s", error->message);
    }
    unlink(path);
    return 0;
}
