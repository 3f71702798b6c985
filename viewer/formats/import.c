#include "viewer/formats/import.h"

#include "schema/arrival.h"
#include "schema/destination.h"
#include "schema/finish.h"
#include "schema/stand-in.h"
#include "viewer/formats/import-formats.h"
#include "viewer/formats/importer-private.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The first that takes a file reads it. Folded stacks are told by the least, so they come last. */
static const KymoImportFormat *const formats[] = {
    &kymo_chrome_format,    &kymo_easy_profiler_format, &kymo_google_benchmark_format,
    &kymo_hyperfine_format, &kymo_folded_format,        NULL,
};

/* For the members of a JSON file: those that are read as a document, and those beside a stream. */
enum { DOCUMENT_BYTES = 160 << 20, SIDE_BYTES = 4 << 20, MEMBER_BYTES = 256 << 10 };

/* The share of the time that goes into reading. */
#define READING_SHARE 0.7

#define SQLITE_MAGIC "SQLite format 3"

typedef struct {
    KymoProgress progress;
    gpointer data;
} Listener;

static gboolean report_reading(double fraction, gpointer data)
{
    const Listener *listener = data;
    return listener->progress(fraction * READING_SHARE, listener->data);
}

static gboolean report_writing(double fraction, gpointer data)
{
    const Listener *listener = data;
    return listener->progress(READING_SHARE + fraction * (1 - READING_SHARE), listener->data);
}

static gboolean refuse(const KymoInput *input, const char *what, GError **error)
{
    g_set_error(error, KYMO_ERROR, KYMO_ERROR_NOT_A_TRACE, "%s: not a Kymo trace, %s",
                kymo_input_get_path(input), what);
    return FALSE;
}

/* A stack may start with a bracket too, as in "[unknown];main 1". */
static gboolean is_json(const char *head)
{
    static const char space[] = " \t\r\n";
    head += strspn(head, space);
    if (*head != '{' && *head != '[')
        return FALSE;
    char next = head[1 + strspn(head + 1, space)];
    return next == '\0' || strchr(*head == '{' ? "\"}" : "{]", next) != NULL;
}

/* Leaves *format NULL for JSON, whose kind shows only as it is read. */
static gboolean recognise(const KymoInput *input, const KymoImportFormat **format, GError **error)
{
    gsize size;
    const char *head = kymo_input_get_head(input, &size);
    *format = NULL;
    if (is_json(head))
        return TRUE;
    if (g_str_has_prefix(head, "\xff\xfe") || g_str_has_prefix(head, "\xfe\xff"))
        return refuse(input, "and its text is UTF-16; save it as UTF-8 to import it", error);
    if (g_str_has_prefix(head, SQLITE_MAGIC))
        return refuse(input, "but a database that is gzipped or in a pipe; save it as a file",
                      error);
    for (const KymoImportFormat *const *each = formats; *each != NULL && *format == NULL; each++)
        if ((*each)->recognise != NULL && (*each)->recognise(head, size))
            *format = *each;
    return *format != NULL || refuse(input, "nor of a format that Kymo imports", error);
}

static const KymoImportFormat *find_json_format(const char *key)
{
    const KymoImportFormat *const *each = formats;
    while (*each != NULL && g_strcmp0((*each)->json_key, key) != 0)
        each++;
    return *each;
}

static void skip_member(KymoImporter *importer, const char *key)
{
    enum { MOST_NAMED = 32 };
    g_autofree char *shown = g_utf8_substring(key, 0, MIN(g_utf8_strlen(key, -1), 40));
    g_autofree char *reason = g_strdup_printf("the file's \"%s\" is too large to keep", shown);
    gboolean is_named = g_hash_table_size(importer->skipped) < MOST_NAMED;
    kymo_importer_skip(importer, 1, is_named ? reason : "a part of the file is too large to keep");
}

/* Reads the outermost object, and finds the format on the way. */
static gboolean read_members(KymoImporter *importer, KymoJsonReader *reader, KymoJsonValue *root,
                             const KymoImportFormat **format, GError **error)
{
    gssize side_bytes = SIDE_BYTES;
    const KymoJsonToken *token;
    while ((token = kymo_json_next(reader))->type == KYMO_JSON_KEY) {
        g_autofree char *key = g_utf8_make_valid(token->text, token->size);
        token = kymo_json_next(reader);
        const KymoImportFormat *own = token->type == KYMO_JSON_ARRAY ? find_json_format(key) : NULL;
        /* Any of a trace's extra members may have another format's name. */
        if (own != NULL && own->read_array != NULL) {
            *format = own;
            own->read_array(importer, reader);
            continue;
        }
        gboolean is_document = own != NULL && *format == NULL;
        *format = is_document ? own : *format;
        gssize allowed = is_document ? DOCUMENT_BYTES : MIN(side_bytes, MEMBER_BYTES);
        gssize left = allowed;
        gboolean has_value = token->type != KYMO_JSON_END;
        KymoJsonValue *value = kymo_json_read_value(reader, token, &left);
        if (value != NULL) {
            side_bytes -= is_document ? 0 : allowed - left + (gssize)strlen(key);
            value->key = g_steal_pointer(&key);
            g_ptr_array_add(root->items, value);
        } else if (is_document) {
            return kymo_input_fail(
                importer->input, error,
                "its \"%s\" is too large: the limit is a million values, of 64 KiB each", key);
        } else if (has_value) {
            skip_member(importer, key);
        }
    }
    root->is_cut = token->type == KYMO_JSON_END;
    return TRUE;
}

static gboolean read_json(KymoImporter *importer, KymoInput *input, const KymoImportFormat **format,
                          GError **error)
{
    g_autoptr(KymoJsonReader) reader = kymo_json_reader_new(input);
    g_autoptr(KymoJsonValue) root = kymo_json_value_new(&(KymoJsonToken){.type = KYMO_JSON_OBJECT});
    if (kymo_json_next(reader)->type == KYMO_JSON_ARRAY) {
        KymoArrayEnd end = kymo_chrome_format.read_array(importer, reader);
        *format = end != KYMO_ARRAY_FOREIGN ? &kymo_chrome_format : NULL;
        root->is_cut = end == KYMO_ARRAY_CUT;
    } else if (!read_members(importer, reader, root, format, error)) {
        return FALSE;
    }
    if (!kymo_json_reader_finish(reader, error))
        return FALSE;
    if (*format == NULL)
        return refuse(input, "nor JSON of a kind that Kymo imports", error);
    if (root->is_cut && !kymo_input_was_cut(input))
        kymo_importer_skip(importer, 1, KYMO_CUT_OFF);
    return (*format)->read_document(importer, root, error);
}

static gboolean read_input(KymoImporter *importer, gpointer input, GError **error)
{
    const KymoImportFormat *format;
    if (!recognise(input, &format, error) || !(format ? format->read(importer, input, error)
                                                      : read_json(importer, input, &format, error)))
        return FALSE;
    if (kymo_input_was_cut(input))
        kymo_importer_skip(importer, 1, KYMO_CUT_OFF);
    kymo_writer_set_meta(importer->writer, "imported_from", KYMO_STRING(format->name));
    return TRUE;
}

/* Makes a trace, and lets it stand in for name. input may be NULL. */
static gboolean build(const char *name, const KymoInput *input, KymoImportFiller fill,
                      gpointer data, Listener *listener, GError **error)
{
    g_autofree char *scratch = NULL;
    int fd = kymo_open_scratch_file(&scratch, error);
    if (fd < 0)
        return FALSE;
    kymo_stand_in_set(scratch, fcntl(fd, F_DUPFD_CLOEXEC, 0));
    g_autoptr(KymoWriter) writer = kymo_writer_create(scratch, error);

    g_autoptr(KymoImporter) importer = writer ? kymo_importer_new(input, writer) : NULL;
    KymoProgress progress = listener->progress ? report_writing : NULL;
    gboolean done = importer != NULL && fill(importer, data, error) &&
                    kymo_importer_write(importer, progress, listener, error);
    kymo_stand_in_set(scratch, -1);
    if (done)
        kymo_stand_in_set(name, fd);
    else
        close(fd);
    return done;
}

static gboolean import_file(const char *path, KymoProgress progress, gpointer data, GError **error)
{
    Listener listener = {progress, data};
    g_autoptr(KymoInput) input =
        kymo_input_open(path, progress ? report_reading : NULL, &listener, error);
    return input != NULL && build(path, input, read_input, input, &listener, error);
}

/* What is missing, empty or a folder is left to the reader of traces, which says so. */
static gboolean is_foreign(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || !(S_ISREG(file.st_mode) || S_ISFIFO(file.st_mode)))
        return FALSE;
    if (S_ISFIFO(file.st_mode))
        return TRUE;
    char magic[sizeof SQLITE_MAGIC];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd >= 0 ? read(fd, magic, sizeof magic) : 0;
    if (fd >= 0)
        close(fd);
    return got > 0 && memcmp(magic, SQLITE_MAGIC, got) != 0;
}

gboolean kymo_prepare_trace(const char *path, KymoProgress progress, gpointer data, GError **error)
{
    if (!kymo_await_trace(path, error))
        return FALSE;
    if (is_foreign(path))
        return import_file(path, progress, data, error);
    kymo_stand_in_set(path, -1);
    return TRUE;
}

gboolean kymo_check_openable(const char *path, GError **error)
{
    if (!is_foreign(path)) {
        g_autoptr(KymoTrace) trace = kymo_trace_open_latest(path, error);
        return trace != NULL;
    }
    /* A pipe can be read only once. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return TRUE;
    const KymoImportFormat *format;
    g_autoptr(KymoInput) input = kymo_input_open(path, NULL, NULL, error);
    return input != NULL && recognise(input, &format, error);
}

/* The copy has a name for a moment, so signals wait until it is in place or gone. */
static gboolean save(const char *name, const char *output, GError **error)
{
    g_autoptr(sqlite3) source = kymo_db_open(name, SQLITE_OPEN_READONLY, error);
    if (source == NULL)
        return FALSE;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    g_autofree char *copy = kymo_destination_make_beside(output, error);
    gboolean done = copy != NULL && kymo_copy_database(source, copy, error) &&
                    kymo_destination_publish(copy, output, error);
    if (!done && copy != NULL)
        kymo_destination_remove_recording(copy);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return done;
}

gboolean kymo_import(const char *path, const char *output, KymoProgress progress, gpointer data,
                     GError **error)
{
    g_autofree char *resolved = kymo_destination_resolve(output, error);
    if (resolved == NULL)
        return FALSE;
    if (!is_foreign(path)) {
        g_autoptr(KymoTrace) trace = kymo_trace_open(path, error);
        if (trace != NULL)
            g_set_error(error, KYMO_ERROR, KYMO_ERROR_FAILED, "%s: it is a Kymo trace already",
                        path);
        return FALSE;
    }
    /* An output that cannot be written must be known now, and not after the work. */
    g_autofree char *trial = kymo_destination_make_beside(resolved, error);
    if (trial == NULL)
        return FALSE;
    unlink(trial);
    return import_file(path, progress, data, error) && save(path, resolved, error);
}

gboolean kymo_import_from(KymoImportFiller fill, gpointer data, const char *output, GError **error)
{
    g_autofree char *resolved = kymo_destination_resolve(output, error);
    g_autofree char *name = resolved ? g_strconcat(resolved, " (unsaved)", NULL) : NULL;
    if (name == NULL || !build(name, NULL, fill, data, &(Listener){0}, error))
        return FALSE;
    gboolean done = save(name, resolved, error);
    kymo_stand_in_set(name, -1);
    return done;
}
