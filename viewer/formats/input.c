#include "viewer/formats/input.h"

#include "schema/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct KymoInput {
    char *path;
    gzFile file;
    gint64 file_bytes; /* 0 for a pipe */
    KymoProgress progress;
    gpointer progress_data;
    char *head;
    gsize head_start, head_next, head_end;
    gboolean was_cut;
};

gboolean kymo_input_fail(const KymoInput *input, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: %s", input->path, cause);
    return FALSE;
}

static gssize read_file(KymoInput *input, char *bytes, gsize size, GError **error)
{
    errno = 0;
    gsize got = gzfread(bytes, 1, size, input->file);
    int cause = errno, code = Z_OK;
    gzerror(input->file, &code);
    input->was_cut |= code == Z_BUF_ERROR;
    if (code == Z_OK || code == Z_BUF_ERROR)
        return (gssize)got;
    kymo_input_fail(input, error, "%s",
                    code == Z_ERRNO ? g_strerror(cause) : "its gzip data is damaged");
    return -1;
}

KymoInput *kymo_input_open(const char *path, KymoProgress progress, gpointer data, GError **error)
{
    enum { BUFFER_BYTES = 32 << 10 };
    g_autoptr(KymoInput) input = g_new(KymoInput, 1);
    *input = (KymoInput){.path = g_strdup(path),
                         .progress = progress,
                         .progress_data = data,
                         .head = g_malloc(KYMO_HEAD_BYTES + 1)};
    input->file = gzopen(path, "rbe");
    if (input->file == NULL) {
        kymo_fail_with_errno(error, path, errno);
        return NULL;
    }
    struct stat file;
    input->file_bytes = stat(path, &file) == 0 && S_ISREG(file.st_mode) ? file.st_size : 0;
    gzbuffer(input->file, BUFFER_BYTES);
    gssize got = read_file(input, input->head, KYMO_HEAD_BYTES, error);
    if (got < 0)
        return NULL;
    input->head[got] = '\0';
    input->head_end = got;
    if (g_str_has_prefix(input->head, BYTE_ORDER_MARK))
        input->head_start = input->head_next = strlen(BYTE_ORDER_MARK);
    return g_steal_pointer(&input);
}

void kymo_input_free(KymoInput *input)
{
    g_clear_pointer(&input->file, gzclose);
    g_free(input->path);
    g_free(input->head);
    g_free(input);
}

const char *kymo_input_get_path(const KymoInput *input)
{
    return input->path;
}

const char *kymo_input_get_head(const KymoInput *input, gsize *size)
{
    *size = input->head_end - input->head_start;
    return input->head + input->head_start;
}

static gboolean go_on(const KymoInput *input, GError **error)
{
    if (input->progress == NULL)
        return TRUE;
    double done = input->file_bytes ? (double)gzoffset(input->file) / (double)input->file_bytes : 0;
    return kymo_report_progress(input->progress, input->progress_data, MIN(done, 1), input->path,
                                error);
}

gssize kymo_input_read(KymoInput *input, void *bytes, gsize size, GError **error)
{
    gsize from_head = MIN(size, input->head_end - input->head_next);
    memcpy(bytes, input->head + input->head_next, from_head);
    input->head_next += from_head;
    if (from_head == size)
        return (gssize)size;
    if (!go_on(input, error))
        return -1;
    gssize got = read_file(input, (char *)bytes + from_head, size - from_head, error);
    return got < 0 ? -1 : got + (gssize)from_head;
}

gboolean kymo_input_was_cut(const KymoInput *input)
{
    return input->was_cut;
}

int kymo_open_scratch_file(char **name, GError **error)
{
    /* /tmp is often memory. */
    const char *folder =
        g_getenv("TMPDIR") == NULL && access("/var/tmp", W_OK) == 0 ? "/var/tmp" : g_get_tmp_dir();
    g_autofree char *path = g_build_filename(folder, "kymo-import-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0) {
        g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED,
                    "%s: %s; set TMPDIR to a folder for temporary files", folder,
                    g_strerror(errno));
        return -1;
    }
    unlink(path);
    if (name != NULL)
        *name = g_steal_pointer(&path);
    return fd;
}
