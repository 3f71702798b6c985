/* The kernel follows frame pointers blindly. A module's unwinding tables say which functions keep
 * one, and so where a chain skips callers: the stack gets a frame there that says so. */
#include "sdk/recorder/stacks.h"

#include "sdk/recorder/kernel-files.h"
#include "sdk/recorder/symbols.h"

#include <linux/perf_event.h>

enum { LEAST_WARNED_PERCENT = 5, LEAST_WARNED_STACKS = 3 };

typedef struct {
    KymoModule *module; /* NULL for code that has no file */
    char *name;
    gboolean starts_threads;
    GHashTable *places; /* Place, by offset in the file: no more than the file has instructions */
    gint64 n_gaps;
} Library;

typedef struct {
    guint64 start, end, offset;
    char const *path;
    KymoModule *module; /* the file that the path named when it was mapped, or NULL */
    Library *library;   /* once a sample has needed it */
} Mapping;

typedef struct {
    Library *library;
    guint32 descriptor;
    KymoFrameRule rule;
    gboolean is_named, is_root;
} Place;

struct KymoStacks {
    KymoWriter *writer;
    KymoSymbols *symbols;
    GHashTable *libraries; /* by module, or by path if there is none */
    GStringChunk *paths;
    GArray *frames;
    gsize longest_chain;          /* that the kernel gives */
    guint32 kernel, unknown, gap; /* descriptors, once they are used */
    gint64 n_stacks, n_with_gap, n_noted;
    const Library *worst;
};

static void library_free(gpointer data)
{
    Library *library = data;
    g_free(library->name);
    g_hash_table_unref(library->places);
    g_free(library);
}

KymoStacks *kymo_stacks_new(KymoWriter *writer)
{
    g_autofree char *most = kymo_kernel_file_read("/proc/sys/kernel/perf_event_max_stack");
    KymoStacks *self = g_new(KymoStacks, 1);
    *self = (KymoStacks){.writer = writer,
                         .longest_chain =
                             most ? g_ascii_strtoull(most, NULL, 10) : PERF_MAX_STACK_DEPTH,
                         .symbols = kymo_symbols_new(),
                         .libraries = g_hash_table_new_full(NULL, NULL, NULL, library_free),
                         .paths = g_string_chunk_new(4096),
                         .frames = g_array_new(FALSE, FALSE, sizeof(guint32))};
    return self;
}

void kymo_stacks_free(KymoStacks *self)
{
    g_hash_table_unref(self->libraries);
    kymo_symbols_free(self->symbols);
    g_string_chunk_free(self->paths);
    g_array_unref(self->frames);
    g_free(self);
}

GArray *kymo_mappings_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Mapping));
}

/* The first that ends after the address. */
static guint find_mapping(const GArray *mappings, guint64 address)
{
    guint low = 0;
    for (guint high = mappings->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(mappings, Mapping, middle).end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void kymo_stacks_add_mapping(KymoStacks *self, GArray *mappings, guint64 start, guint64 size,
                             guint64 offset, const char *path)
{
    gboolean is_file = path[0] == '/' && path[1] != '/';
    Mapping added = {start,
                     start + size,
                     offset,
                     g_string_chunk_insert_const(self->paths, path),
                     is_file ? kymo_symbols_get_module(self->symbols, path) : NULL,
                     NULL};
    guint at = find_mapping(mappings, start);
    while (at < mappings->len && g_array_index(mappings, Mapping, at).start < added.end) {
        Mapping before = g_array_index(mappings, Mapping, at), after = before;
        g_array_remove_index(mappings, at);
        before.end = added.start;
        after.offset += added.end - after.start;
        after.start = added.end;
        if (before.start < before.end)
            g_array_insert_val(mappings, at++, before);
        if (after.start < after.end)
            g_array_insert_val(mappings, at, after);
    }
    g_array_insert_val(mappings, at, added);
}

void kymo_stacks_read_mappings(KymoStacks *self, GArray *mappings, int pid)
{
    enum { RANGE, RIGHTS, OFFSET, DEVICE, INODE, PATH, N_FIELDS };
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid), *text = NULL;
    g_auto(GStrv) lines =
        g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "\n", 0);
    for (char **line = lines; *line != NULL; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, " ", N_FIELDS);
        if (g_strv_length(fields) < N_FIELDS || strchr(fields[RIGHTS], 'x') == NULL)
            continue;
        char *dash;
        guint64 start = g_ascii_strtoull(fields[RANGE], &dash, 16);
        kymo_stacks_add_mapping(self, mappings, start, g_ascii_strtoull(dash + 1, NULL, 16) - start,
                                g_ascii_strtoull(fields[OFFSET], NULL, 16),
                                g_strchug(fields[PATH]));
    }
}

static gboolean has_any_prefix(const char *text, const char *const *prefixes)
{
    while (*prefixes != NULL && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static Library *get_library(KymoStacks *self, KymoModule *module, const char *path)
{
    static const char *const runtimes[] = {"libc.so",   "libpthread", "ld-", "libstdc++",
                                           "libc++.so", "libgomp",    NULL};

    gpointer key = module ? (gpointer)module : (gpointer)path;
    Library *library = g_hash_table_lookup(self->libraries, key);
    if (library != NULL)
        return library;
    library = g_new0(Library, 1);
    library->module = module;
    library->name = module                        ? g_filename_display_basename(path)
                    : g_str_equal(path, "[vdso]") ? g_strdup("vdso")
                                                  : g_strdup("generated code");
    library->starts_threads = has_any_prefix(library->name, runtimes);
    library->places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_hash_table_insert(self->libraries, key, library);
    return library;
}

static guint32 add_function(KymoStacks *self, const char *name, const char *file, int line,
                            gint32 color)
{
    return kymo_writer_add_descriptor(self->writer, &(KymoDescriptor){.kind = KYMO_KIND_SAMPLED,
                                                                      .name = name,
                                                                      .file = file ? file : "",
                                                                      .line = file ? line : 0,
                                                                      .color = color,
                                                                      .enabled = TRUE});
}

/* A frame that is no function. */
static void add_remark(KymoStacks *self, guint32 *descriptor, const char *name)
{
    if (*descriptor == 0)
        *descriptor = add_function(self, name, NULL, 0, 0xb0afac);
    g_array_append_val(self->frames, *descriptor);
}

static void describe_place(KymoStacks *self, Place *place, guint64 offset)
{
    static const char *const roots[] = {"_start",
                                        "_dl_start_user",
                                        "__libc_start_call_main",
                                        "__libc_start_main",
                                        "start_thread",
                                        "clone",
                                        "clone3",
                                        "__clone3",
                                        "execute_native_thread_routine",
                                        "gomp_thread_start",
                                        NULL};
    KymoModule *module = place->library->module;
    guint64 address = module ? kymo_module_address_at_offset(module, offset) : 0;
    KymoFunction *function = address ? kymo_module_find_function(module, address) : NULL;
    if (address != 0)
        place->rule = kymo_module_find_frame_rule(module, address);
    if (function == NULL) {
        g_autofree char *name = g_strdup_printf("[%s]", place->library->name);
        place->descriptor = add_function(self, name, NULL, 0, KYMO_NO_COLOR);
        return;
    }
    /* The system's debug information is slow to unpack, and its sources are not at hand. */
    if (!kymo_module_is_of_system(module))
        kymo_module_locate_function(module, function);
    place->descriptor =
        add_function(self, function->name, function->file, function->line, KYMO_NO_COLOR);
    place->is_named = TRUE;
    place->is_root = g_strv_contains(roots, function->name);
}

/* NULL if no code is mapped there. */
static const Place *find_place(KymoStacks *self, const GArray *mappings, guint64 address)
{
    guint at = find_mapping(mappings, address);
    Mapping *mapping = at < mappings->len ? &g_array_index(mappings, Mapping, at) : NULL;
    if (mapping == NULL || address < mapping->start)
        return NULL;
    if (mapping->library == NULL)
        mapping->library = get_library(self, mapping->module, mapping->path);
    gsize offset = mapping->library->module ? address - mapping->start + mapping->offset : 0;
    Place *place = g_hash_table_lookup(mapping->library->places, GSIZE_TO_POINTER(offset));
    if (place == NULL) {
        place = g_new0(Place, 1);
        place->library = mapping->library;
        describe_place(self, place, offset);
        g_hash_table_insert(mapping->library->places, GSIZE_TO_POINTER(offset), place);
    }
    return place;
}

/* A return address may be past the end of the function that made the call. */
static const Place *find_caller(KymoStacks *self, const GArray *mappings, guint64 return_address)
{
    return find_place(self, mappings, return_address - 1);
}

/* Without symbols, what starts a thread is known as a runtime's code that called somebody else's.
 */
static gboolean is_root(const Place *place, const Place *callee)
{
    return place->is_root || (!place->is_named && place->library->starts_threads &&
                              callee != NULL && !callee->library->starts_threads);
}

static void count_gap(KymoStacks *self, Library *library)
{
    self->n_with_gap++;
    library->n_gaps++;
    if (self->worst == NULL || library->n_gaps > self->worst->n_gaps)
        self->worst = library;
}

static void add_callers(KymoStacks *self, const GArray *mappings, const KymoRawStack *raw,
                        const Place *place)
{
    /* Compilers leave the frame out of small functions even when told to keep frame pointers. */
    gsize slot = place->rule.return_offset / 8;
    const Place *callee = NULL, *caller = place->rule.has_return_offset && slot < raw->n_top
                                              ? find_caller(self, mappings, raw->top[slot])
                                              : NULL;
    if (caller != NULL) {
        callee = place;
        place = caller;
        g_array_append_val(self->frames, place->descriptor);
    }
    gboolean has_gap = FALSE;
    for (gsize next = 1; place != NULL; next++, callee = place, place = caller) {
        caller = next < raw->n_chain ? find_caller(self, mappings, raw->chain[next]) : NULL;
        /* How the runtime starts a thread tells nothing, and would take a row in every picture. */
        if (place->is_root || (caller == NULL && is_root(place, callee))) {
            g_array_set_size(self->frames, self->frames->len - (callee != NULL));
            return;
        }
        if (caller == NULL || place->rule.lacks_frame_pointer) {
            add_remark(self, &self->gap, KYMO_MISSING_CALLERS);
            if (!has_gap && (place->rule.lacks_frame_pointer || next < self->longest_chain))
                count_gap(self, place->library);
            has_gap = TRUE;
        }
        if (caller != NULL)
            g_array_append_val(self->frames, caller->descriptor);
    }
}

const GArray *kymo_stacks_name(KymoStacks *self, const GArray *mappings, const KymoRawStack *raw)
{
    const Place *place = raw->n_chain > 0 ? find_place(self, mappings, raw->chain[0]) : NULL;
    g_array_set_size(self->frames, 0);
    self->n_stacks++;
    if (raw->is_in_kernel)
        add_remark(self, &self->kernel, "[kernel]");
    if (place != NULL) {
        g_array_append_val(self->frames, place->descriptor);
        add_callers(self, mappings, raw, place);
    } else if (!raw->is_in_kernel) {
        add_remark(self, &self->unknown, "[unknown]");
    }
    return self->frames;
}

void kymo_stacks_note_gaps(KymoStacks *self)
{
    static const char key[] = "sampled stacks";
    if (self->n_with_gap < LEAST_WARNED_STACKS || self->n_noted == self->n_stacks)
        return;
    self->n_noted = self->n_stacks;
    int percent = (int)(100 * self->n_with_gap / self->n_stacks);
    g_autofree char *text =
        g_strdup_printf("%d%% of the sampled stacks lack callers, most often because %s was built"
                        " without -fno-omit-frame-pointer; self times are not affected",
                        percent, self->worst->name);
    if (percent >= LEAST_WARNED_PERCENT)
        kymo_writer_set_environment(self->writer, 0, KYMO_WARNINGS_SECTION, key, text, TRUE);
    else
        KYMO_WRITE(self->writer, "DELETE FROM main.environment WHERE section = ? AND key = ?",
                   KYMO_STRING(KYMO_WARNINGS_SECTION), KYMO_STRING(key));
}
