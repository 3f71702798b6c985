/* Imports any bytes. It may refuse them, but what it imports must be readable in full. */
#include "viewer/formats/import.h"

#include "schema/stand-in.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

/* The number of blocks and points, or -1 if the file was refused. */
static gint64 import(gsize n_spaces, const uint8_t *data, size_t size)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    g_autofree char *spaces = g_strnfill(n_spaces, ' ');
    g_assert_cmpint(write(fd, spaces, n_spaces), ==, n_spaces);
    g_assert_cmpint(write(fd, data, size), ==, size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(GError) error = NULL;
    gint64 count = -1;
    if (kymo_prepare_trace(path, NULL, NULL, &error) && kymo_stand_in_find(path) != NULL) {
        g_autoptr(KymoTrace) trace = kymo_trace_open(path, &error);
        g_assert_no_error(error);
        kymo_fuzz_read_everything(trace, &error);
        g_assert_no_error(error);
        count = kymo_trace_get_info(trace)->n_blocks + kymo_trace_get_info(trace)->n_points;
    }
    g_assert_false(g_error_matches(error, KYMO_ERROR, KYMO_ERROR_DAMAGED));
    kymo_stand_in_set(path, -1);
    close(fd);
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gint64 count = import(0, data, size);
    /* It must not matter where JSON is divided into pieces. */
    if (size > 1 && data[0] == '{' && data[1] == '"')
        g_assert_cmpint(import(KYMO_JSON_PIECE_BYTES - 1 - size * size / 7 % size, data, size), ==,
                        count);
    return 0;
}
