#include "viewer/formats/export.h"

#include "schema/destination.h"
#include "schema/new-trace.h"
#include "viewer/analysis/save.h"
#include "viewer/formats/export-formats.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { DRAIN_BYTES = 1 << 16 };

typedef struct {
    const char *name;
    gboolean (*stream)(const KymoExtract *extract, KymoOutlet *outlet, GError **error);
    gboolean needs_times;
} Format;

static const Format formats[] = {
    {"chrome", kymo_export_chrome, TRUE},
    {"perfetto", kymo_export_perfetto, TRUE},
    {"folded", kymo_export_folded, FALSE},
    {"sqlite", NULL, TRUE},
    {"kymo", NULL, FALSE},
};

static const Format *find_format(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(name, formats[i].name))
            return &formats[i];
    return NULL;
}

gboolean kymo_is_export_format(const char *name)
{
    return find_format(name) != NULL;
}

static gboolean write_all(KymoOutlet *outlet, GError **error)
{
    GString *text = outlet->text;
    if (gzfwrite(text->str, 1, text->len, outlet->file) != text->len)
        return kymo_fail_with_errno(error, outlet->name, errno);
    g_string_truncate(text, 0);
    return TRUE;
}

void kymo_outlet_drain(KymoOutlet *outlet, GError **error)
{
    if (outlet->text->len >= DRAIN_BYTES && *error == NULL)
        write_all(outlet, error);
}

/* Closes fd. */
static gboolean stream_to(const KymoExtract *extract, const Format *format, int fd,
                          const char *name, GError **error)
{
    gzFile file = fd >= 0 ? gzdopen(fd, g_str_has_suffix(name, ".gz") ? "w1" : "wT") : NULL;
    if (file == NULL)
        return kymo_fail_with_errno(error, name, errno);
    g_autoptr(GString) text = g_string_new(NULL);
    KymoOutlet outlet = {text, name, file};
    gboolean done = format->stream(extract, &outlet, error) && write_all(&outlet, error);
    if (gzclose(file) != Z_OK && done)
        return kymo_fail_with_errno(error, name, errno);
    return done;
}

static gboolean write_file(const KymoExtract *extract, const Format *format, const char *output,
                           GError **error)
{
    g_autofree char *real =
        kymo_save_check(output, error) ? kymo_destination_real_path(output, error) : NULL;
    g_autofree char *draft = real ? kymo_destination_make_beside(real, error) : NULL;
    if (draft == NULL)
        return FALSE;
    gboolean done = format->stream ? stream_to(extract, format, open(draft, O_WRONLY | O_CLOEXEC),
                                               output, error)
                                   : kymo_export_sqlite(extract, draft, error);
    if (done && rename(draft, real) != 0)
        done = kymo_fail_with_errno(error, output, errno);
    if (!done)
        unlink(draft);
    return done;
}

static gboolean refuse(const char *path, const char *cause, GError **error)
{
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: %s", path, cause);
    return FALSE;
}

gboolean kymo_export(const KymoExtract *extract, const char *format_name, const char *output,
                     GError **error)
{
    const KymoTraceInfo *info = kymo_trace_get_info(extract->trace);
    const Format *format = find_format(format_name);
    if (info->weight_scale > 0 && (format->needs_times || kymo_extract_has_range(extract)))
        return refuse(info->path,
                      "it has weights and no times, so it can only be exported whole,"
                      " as folded or kymo",
                      error);
    if (kymo_layer_first(info, extract->layer) > kymo_layer_last(info, extract->layer) &&
        extract->layer == KYMO_LAYER_SAMPLES)
        return refuse(info->path, "it has no samples; 'kymo record --sample' takes them", error);
    if (g_str_equal(output, "-"))
        return format->stream ? stream_to(extract, format, dup(STDOUT_FILENO), "stdout", error)
                              : refuse("stdout", "a database needs a file", error);
    if (!kymo_check_spares_inputs((const char *[]){info->path, NULL}, output, error))
        return FALSE;
    return g_str_equal(format_name, "kymo") ? kymo_export_trace(extract, output, error)
                                            : write_file(extract, format, output, error);
}
