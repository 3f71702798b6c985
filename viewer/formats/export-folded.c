/* Folded stacks: a line for each call path, with its self time. Stored totals fold light paths
 * together, so the blocks themselves are read. */
#include "schema/index-map.h"
#include "viewer/formats/export-formats.h"
#include "viewer/formats/numbers.h"

/* At this many, the paths so far are written and forgotten. Readers add up lines that repeat. */
enum { MOST_PATHS = 1 << 20 };

typedef struct {
    guint32 parent, name; /* a name is its name_id */
    gint64 self_ns;
} Path;

typedef struct {
    const KymoTraceInfo *info;
    KymoOutlet *outlet;
    GString *words;     /* every descriptor's name as it is written, end to end */
    gsize *word_starts; /* by id, and one more */
    GArray *paths;      /* the first is the root */
    KymoIndexMap children;
    guint32 current;
} Folded;

static Path *path_at(const Folded *self, guint32 index)
{
    return &g_array_index(self->paths, Path, index);
}

static void enter(Folded *self, guint32 name)
{
    guint32 index =
        kymo_index_map_add(&self->children, (guint64)self->current << 32 | name, self->paths->len);
    if (index == self->paths->len)
        g_array_append_vals(self->paths, &(Path){self->current, name, 0}, 1);
    self->current = index;
}

/* Innermost first. */
static GArray *list_names(const Folded *self, guint32 path, GArray *names)
{
    for (g_array_set_size(names, 0); path != 0; path = path_at(self, path)->parent)
        g_array_append_val(names, path_at(self, path)->name);
    return names;
}

static void spell_names(Folded *self)
{
    for (guint32 id = 1; id <= self->info->n_descriptors; id++) {
        const char *name = self->info->descriptors[id].name;
        g_string_append(self->words, *name != '\0' ? name : "(no name)");
        self->word_starts[id + 1] = self->words->len;
    }
    /* The format has no escapes. */
    g_strdelimit(g_strdelimit(self->words->str, ";", ':'), "\n\r", ' ');
}

static void write_line(const Folded *self, const GArray *names, gint64 weight)
{
    GString *out = self->outlet->text;
    for (guint i = names->len; i-- > 0;) {
        const gsize *start = &self->word_starts[g_array_index(names, guint32, i)];
        g_string_append_len(out, self->words->str + start[0], (gssize)(start[1] - start[0]));
        g_string_append_c(out, i > 0 ? ';' : ' ');
    }
    gint64 scale = MAX(self->info->weight_scale, 1);
    if (weight % scale == 0)
        kymo_append_integer(out, weight / scale);
    else
        kymo_append_real(out, (double)weight / (double)scale);
    g_string_append_c(out, '\n');
}

/* An open block's path has been given its whole time, and has yet to lose its later children's. So
 * it is kept, and the rest are written. */
static void write_closed_paths(Folded *self, GError **error)
{
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(Path));
    for (guint32 path = self->current; path != 0; path = path_at(self, path)->parent) {
        g_array_append_vals(open, path_at(self, path), 1);
        path_at(self, path)->self_ns = 0;
    }
    g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 path = 1; path < self->paths->len && *error == NULL; path++) {
        if (path_at(self, path)->self_ns > 0)
            write_line(self, list_names(self, path, names), path_at(self, path)->self_ns);
        kymo_outlet_drain(self->outlet, error);
    }
    g_array_set_size(self->paths, 1);
    kymo_index_map_clear(&self->children);
    self->current = 0;
    for (guint i = open->len; i-- > 0;) {
        enter(self, g_array_index(open, Path, i).name);
        path_at(self, self->current)->self_ns = g_array_index(open, Path, i).self_ns;
    }
}

static void begin_block(gpointer data, const KymoPiece *block, GError **error)
{
    Folded *self = data;
    if (self->paths->len >= MOST_PATHS)
        write_closed_paths(self, error);
    if (self->current != 0)
        path_at(self, self->current)->self_ns -= block->end_ns - block->start_ns;
    enter(self, block->descriptor->name_id);
    path_at(self, self->current)->self_ns += block->end_ns - block->start_ns;
}

static void end_block(gpointer data, gint64 end_ns, GError **error)
{
    Folded *self = data;
    self->current = path_at(self, self->current)->parent;
}

gboolean kymo_export_folded(const KymoExtract *extract, KymoOutlet *outlet, GError **error)
{
    static const KymoExtractSink sink = {.block = begin_block, .end = end_block};
    g_autoptr(GArray) paths = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Path)), 1);
    const KymoTraceInfo *info = kymo_trace_get_info(extract->trace);
    g_autoptr(GString) words = g_string_new(NULL);
    g_autofree gsize *word_starts = g_new0(gsize, (gsize)info->n_descriptors + 2);
    Folded self = {info, outlet, words, word_starts, .paths = paths};
    spell_names(&self);
    GError *failure = NULL;
    if (kymo_extract_run(extract, &sink, &self, &failure))
        write_closed_paths(&self, &failure);
    kymo_index_map_clear(&self.children);
    if (failure != NULL)
        g_propagate_error(error, failure);
    return failure == NULL;
}
