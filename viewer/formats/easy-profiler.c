/* easy_profiler's .prof files, up to version 2.1: a header, descriptors, and each thread's records.
 */
#include "viewer/formats/easy-records.h"
#include "viewer/formats/import-formats.h"

#include <string.h>

#define SIGNATURE "ysaE"
#define VERSION(major, minor, patch) ((guint32)(major) << 24 | (minor) << 16 | (patch))

enum { SIGNATURE_BYTES = 4, BUFFER_BYTES = 1 << 18 };

typedef struct {
    KymoInput *input;
    GError **error;
    guint8 *buffer;
    gsize next, end;
    gboolean is_cut, has_failed; /* after either, nothing more is read */

    guint32 version;
    guint64 n_records, n_descriptors, n_threads, n_bookmarks; /* as the header says */
    guint64 n_records_read;
} Reader;

static gboolean is_stopped(const Reader *reader)
{
    return reader->is_cut || reader->has_failed;
}

static gboolean has_bytes(Reader *reader, gsize size)
{
    gsize left = reader->end - reader->next;
    if (left >= size || reader->has_failed)
        return !reader->has_failed;
    memmove(reader->buffer, reader->buffer + reader->next, left);
    gssize got =
        kymo_input_read(reader->input, reader->buffer + left, BUFFER_BYTES - left, reader->error);
    reader->has_failed = got < 0;
    reader->next = 0;
    reader->end = left + MAX(got, 0);
    return !reader->has_failed && reader->end >= size;
}

/* It lasts until the next read, and is empty if the reader has stopped. */
static KymoEasyItem read_bytes(Reader *reader, gsize size)
{
    if (is_stopped(reader) || !has_bytes(reader, size)) {
        reader->is_cut = TRUE;
        return (KymoEasyItem){reader->buffer, 0};
    }
    reader->next += size;
    return (KymoEasyItem){reader->buffer + reader->next - size, size};
}

static guint64 read_number(Reader *reader, gsize size)
{
    KymoEasyItem bytes = read_bytes(reader, size);
    return kymo_easy_item_take(&bytes, size);
}

static gboolean read_item(Reader *reader, KymoEasyItem *item)
{
    *item = read_bytes(reader, read_number(reader, 2));
    return !is_stopped(reader);
}

static gsize id_bytes(const Reader *reader)
{
    return reader->version >= VERSION(1, 3, 0) ? 8 : 4;
}

static gboolean counts_threads(const Reader *reader)
{
    return reader->version >= VERSION(2, 1, 0);
}

/* The times of the capture and the totals of bytes are not needed. */
static void read_header(Reader *reader, gint64 *pid, gint64 *frequency)
{
    *pid = reader->version > VERSION(1, 0, 0) ? (gint64)read_number(reader, id_bytes(reader))
                                              : KYMO_NO_ID;
    *frequency = (gint64)read_number(reader, 8);
    gboolean has_totals_first = reader->version >= VERSION(2, 0, 0);
    read_bytes(reader, has_totals_first ? 32 : 16);
    reader->n_records = read_number(reader, 4);
    read_bytes(reader, has_totals_first ? 0 : 8);
    reader->n_descriptors = read_number(reader, 4);
    read_bytes(reader, has_totals_first ? 0 : 8);
    if (counts_threads(reader)) {
        reader->n_threads = read_number(reader, 4);
        reader->n_bookmarks = read_number(reader, 2);
        read_bytes(reader, 2);
    }
}

static void read_thread(Reader *reader, KymoEasyRecords *records)
{
    gint64 tid = (gint64)read_number(reader, id_bytes(reader));
    KymoEasyItem item;
    if (!read_item(reader, &item))
        return;
    kymo_easy_records_begin_thread(records, tid, item);
    for (guint64 left = read_number(reader, 4); left > 0 && read_item(reader, &item); left--) {
        kymo_easy_records_add_switch(records, item, id_bytes(reader));
        reader->n_records_read++;
    }
    for (guint64 left = read_number(reader, 4); left > 0 && read_item(reader, &item); left--) {
        kymo_easy_records_add(records, item);
        reader->n_records_read++;
    }
}

static gboolean read_signature(Reader *reader)
{
    KymoEasyItem bytes = read_bytes(reader, SIGNATURE_BYTES);
    return bytes.size > 0 && memcmp(bytes.bytes, SIGNATURE, SIGNATURE_BYTES) == 0;
}

/* Returns whether the file ends as it should. */
static gboolean read_body(Reader *reader, KymoEasyRecords *records)
{
    if (!counts_threads(reader)) {
        while (!is_stopped(reader) && has_bytes(reader, 1))
            read_thread(reader, records);
        reader->is_cut |= reader->n_records_read < reader->n_records;
        return TRUE;
    }
    for (guint64 i = 0; i < reader->n_threads && !is_stopped(reader); i++)
        read_thread(reader, records);
    if (!read_signature(reader))
        return FALSE;
    KymoEasyItem item;
    for (guint64 i = 0; i < reader->n_bookmarks && read_item(reader, &item); i++)
        kymo_easy_records_add_bookmark(records, item);
    return (reader->n_bookmarks == 0 || read_signature(reader)) && !has_bytes(reader, 1);
}

static gboolean read_records(Reader *reader, KymoImporter *importer, KymoEasyRecords *records)
{
    KymoEasyItem item;
    for (guint64 i = 0; i < reader->n_descriptors && read_item(reader, &item); i++)
        if (!kymo_easy_records_describe(records, item))
            return kymo_input_fail(reader->input, reader->error,
                                   "has more descriptors than the limit of a million, or of 64 MB");
    gboolean ends_well = read_body(reader, records);
    if (reader->has_failed)
        return FALSE;
    gboolean is_cut = reader->is_cut || kymo_input_was_cut(reader->input);
    if (ends_well && !is_cut && reader->n_records_read >= reader->n_records)
        return TRUE;
    if (reader->n_records_read == 0)
        return kymo_input_fail(reader->input, reader->error,
                               "the easy_profiler file is %s before its first record",
                               is_cut ? "cut off" : "damaged");
    kymo_importer_skip(importer, MAX((gint64)reader->n_records - (gint64)reader->n_records_read, 1),
                       is_cut ? KYMO_CUT_OFF : "the file does not end where its counts say");
    return TRUE;
}

static gboolean read_file(KymoImporter *importer, KymoInput *input, GError **error)
{
    g_autofree guint8 *buffer = g_malloc(BUFFER_BYTES);
    Reader reader = {.input = input, .error = error, .buffer = buffer};
    read_signature(&reader);
    reader.version = read_number(&reader, 4);
    g_autofree char *version = g_strdup_printf(
        "%u.%u.%u", reader.version >> 24, reader.version >> 16 & 0xff, reader.version & 0xffff);
    if (reader.version >= VERSION(2, 2, 0))
        return kymo_input_fail(input, error,
                               "is from easy_profiler %s; Kymo reads versions up to 2.1", version);
    gint64 pid, frequency;
    read_header(&reader, &pid, &frequency);
    if (frequency < 0)
        return kymo_input_fail(input, error, "the easy_profiler file's clock rate is negative");
    kymo_writer_set_environment(kymo_importer_get_writer(importer), 0, "easy_profiler", "version",
                                version, TRUE);
    g_autoptr(KymoEasyRecords) records = kymo_easy_records_new(importer, pid, frequency);
    return read_records(&reader, importer, records);
}

static gboolean recognise(const char *head, gsize size)
{
    return g_str_has_prefix(head, SIGNATURE);
}

const KymoImportFormat kymo_easy_profiler_format = {
    .name = "easy_profiler", .recognise = recognise, .read = read_file};
