/* Chrome's Trace Event JSON: what each kind of event becomes. */
#include "schema/index-map.h"
#include "viewer/formats/chrome-event.h"
#include "viewer/formats/chrome-owners.h"
#include "viewer/formats/decimal.h"
#include "viewer/formats/import-formats.h"
#include "viewer/formats/numbers.h"

#include <math.h>
#include <string.h>

#define SECTION "file"

enum { MOST_SCOPES = 65536, SCOPE_SHIFT = 47, MOST_FACTS = 10000 };

typedef struct {
    KymoImporter *importer;
    KymoChromeOwners *owners;
    KymoChromeThread *thread; /* of the event */
    const char *name, *category;
    GString *text;
    KymoIndexMap scopes;
    GHashTable *scope_counts; /* by family */
    gint64 n_with_phase, n_facts;
} Chrome;

static guint32 describe(const Chrome *self, KymoKind kind)
{
    return kymo_importer_describe(self->importer, kind, self->name, self->category, NULL);
}

static const KymoImportNote *find_note(const KymoChromeEvent *event, const char *key)
{
    for (guint i = 0; i < event->n_notes; i++)
        if (g_strcmp0(event->notes[i].key, key) == 0)
            return &event->notes[i];
    return NULL;
}

static void add_label(KymoChromeEvent *event, const char *label)
{
    if (find_note(event, NULL) == NULL)
        event->notes[event->n_notes++] = (KymoImportNote){NULL, {KYMO_VALUE_TEXT, .text = label}};
}

/* clang's "detail" is the function or file that a slice is about. */
static void label_with_detail(KymoChromeEvent *event)
{
    const KymoImportNote *first = event->notes;
    if (event->n_notes > 0 && event->level == 0 && first->value.type == KYMO_VALUE_TEXT &&
        g_strcmp0(first->key, "detail") == 0 && *first->value.text != '\0')
        add_label(event, first->value.text);
}

static guint64 parse_id(const char *text)
{
    gint64 negative;
    guint64 id;
    gboolean is_hex = g_str_has_prefix(text, "0x");
    if (g_ascii_string_to_unsigned(text + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, G_MAXUINT64, &id,
                                   NULL))
        return id;
    if (g_ascii_string_to_signed(text, 10, G_MININT64, 0, &negative, NULL))
        return negative;
    /* FNV-1a */
    for (id = 0xcbf29ce484222325U; *text != '\0'; text++)
        id = (id ^ (guint8)*text) * 0x100000001b3U;
    return id >> 1;
}

/* A trace pairs spans by name and id, and flows by id alone, which is what family says. Chrome
 * tells ids apart by more. So a family's first scope keeps its ids, and each other gets its own. */
static KymoValue scope_id(Chrome *self, const KymoChromeEvent *event, guint32 family,
                          guint32 descriptor, const char *id)
{
    const char *scope = event->texts[KYMO_CHROME_SCOPE];
    guint64 key = ((guint64)descriptor << 32 |
                   (event->is_id_local && !event->keeps_id ? self->thread->process : 0)) ^
                  (scope ? parse_id(scope) * 0x9e3779b97f4a7c15U : 0);
    guint32 number = kymo_index_map_find(&self->scopes, key);
    if (number == KYMO_NO_INDEX) {
        gpointer count = g_hash_table_lookup(self->scope_counts, GUINT_TO_POINTER(family));
        number = GPOINTER_TO_UINT(count);
        if (self->scopes.count < MOST_SCOPES) {
            g_hash_table_insert(self->scope_counts, GUINT_TO_POINTER(family),
                                GUINT_TO_POINTER(number + 1));
            kymo_index_map_add(&self->scopes, key, number);
        }
    }
    guint64 scoped = parse_id(id ? id : "0") ^ (guint64)number << SCOPE_SHIFT;
    return (KymoValue){KYMO_VALUE_INT, .integer = (gint64)scoped};
}

static void add_flow_point(Chrome *self, const KymoChromeEvent *event, KymoKind kind, KymoValue id)
{
    KymoPoint point = {event->time_ns, describe(self, kind), id};
    if (event->phase == 'f' && !event->binds_to_enclosing)
        kymo_importer_add_arrival(self->importer, self->thread->thread, &point);
    else
        kymo_importer_add_point(self->importer, self->thread->thread, &point);
}

/* A step is the end of one arrow and the start of the next. */
static void add_flow(Chrome *self, const KymoChromeEvent *event)
{
    KymoValue id =
        scope_id(self, event, 0, describe(self, KYMO_KIND_FLOW_OUT), event->texts[KYMO_CHROME_ID]);
    if (event->phase != 's')
        add_flow_point(self, event, KYMO_KIND_FLOW_IN, id);
    if (event->phase != 'f')
        add_flow_point(self, event, KYMO_KIND_FLOW_OUT, id);
}

static void add_bound_flow(Chrome *self, const KymoChromeEvent *event)
{
    self->name = "bind_id";
    self->category = "";
    guint32 in = describe(self, KYMO_KIND_FLOW_IN), out = describe(self, KYMO_KIND_FLOW_OUT);
    KymoValue id = scope_id(self, event, 0, out, event->texts[KYMO_CHROME_BIND_ID]);
    kymo_importer_add_stop(self->importer, self->thread->thread, event->time_ns, id.integer,
                           (guint32[]){event->flows_in ? in : 0, event->flows_out ? out : 0});
}

/* Some programs write a slice when it begins and others when it ends. That decides which of two
 * equal ones is outside. */
static gboolean comes_after_children(KymoChromeThread *thread, gint64 start_ns, gint64 end_ns)
{
    if (start_ns < thread->start_ns && end_ns >= thread->end_ns)
        thread->n_after_children++;
    else if (start_ns >= thread->start_ns && end_ns < thread->end_ns)
        thread->n_after_children--;
    thread->start_ns = start_ns;
    thread->end_ns = end_ns;
    return thread->n_after_children > 0;
}

static void add_slice(Chrome *self, KymoChromeEvent *event)
{
    KymoImportBlock block = {.thread = self->thread->thread,
                             .start_ns = event->time_ns,
                             .end_ns = event->time_ns,
                             .unfinished = event->unfinished,
                             .level = event->level};
    gboolean is_shared = FALSE;
    if (event->phase != 'E')
        block.descriptor = kymo_importer_describe(self->importer, KYMO_KIND_BLOCK, self->name,
                                                  self->category, &is_shared);
    if (is_shared)
        add_label(event, self->name);
    else
        label_with_detail(event);
    block.notes = event->notes;
    block.n_notes = event->n_notes;
    if (event->phase != 'X') {
        kymo_importer_add_half(self->importer, &block, self->name, event->phase == 'E');
        return;
    }
    /* Chrome gives -1 to a slice that had not ended. */
    if (!event->has_duration || event->duration_ns < 0)
        block.unfinished = TRUE;
    else if (__builtin_add_overflow(block.start_ns, event->duration_ns, &block.end_ns))
        block.end_ns = KYMO_NO_END - 1;
    block.encloses_earlier = block.level == 0 && block.end_ns > block.start_ns &&
                             comes_after_children(self->thread, block.start_ns, block.end_ns);
    kymo_importer_add_block(self->importer, &block);
}

static void append_value(GString *text, const KymoValue *value)
{
    if (value->type == KYMO_VALUE_INT)
        kymo_append_integer(text, value->integer);
    else if (value->type == KYMO_VALUE_REAL)
        kymo_append_real(text, value->real);
    else
        g_string_append(text, value->type == KYMO_VALUE_TEXT ? value->text : "null");
}

/* An instant has no arguments in a trace, so they become its text. */
static void add_instant(Chrome *self, const KymoChromeEvent *event)
{
    GString *text = g_string_truncate(self->text, 0);
    for (const KymoImportNote *note = event->notes; note < event->notes + event->n_notes; note++) {
        g_string_append(text, note > event->notes ? ", " : "");
        if (note->key != NULL)
            g_string_append(g_string_append(text, note->key), ": ");
        append_value(text, &note->value);
    }
    gboolean is_wide = event->instant_scope == 'g' || event->instant_scope == 'p';
    KymoPoint point = {event->time_ns,
                       describe(self, is_wide ? KYMO_KIND_MARKER : KYMO_KIND_EVENT),
                       {event->n_notes > 0 ? KYMO_VALUE_TEXT : KYMO_VALUE_NONE, .text = text->str}};
    kymo_importer_add_point(self->importer, self->thread->thread, &point);
}

static void add_counter(Chrome *self, const KymoChromeEvent *event)
{
    kymo_importer_skip(self->importer, event->n_notes == 0, "a counter had no value");
    for (const KymoImportNote *note = event->notes; note < event->notes + event->n_notes; note++) {
        KymoPoint point = {.time_ns = event->time_ns, .value = note->value};
        if (note->value.type == KYMO_VALUE_NONE)
            point.value = (KymoValue){KYMO_VALUE_REAL, .real = NAN};
        if (note->value.type == KYMO_VALUE_TEXT &&
            !kymo_parse_number(note->value.text, &point.value)) {
            kymo_importer_skip(self->importer, 1, "a counter's value was not a number");
            continue;
        }
        GString *name = g_string_assign(self->text, self->name);
        if (event->texts[KYMO_CHROME_ID] != NULL)
            g_string_append_printf(name, "[%s]", event->texts[KYMO_CHROME_ID]);
        if (note->key != NULL && *note->key != '\0' && !g_str_equal(note->key, "value") &&
            !g_str_equal(note->key, self->name))
            g_string_append(g_string_append(name, name->len > 0 ? " " : ""), note->key);
        point.descriptor = kymo_importer_describe(self->importer, KYMO_KIND_COUNTER, name->str,
                                                  self->category, NULL);
        kymo_importer_add_point(self->importer, self->thread->thread, &point);
    }
}

static void add_span_half(Chrome *self, KymoChromeEvent *event, gboolean is_end)
{
    gboolean is_shared = FALSE;
    guint32 id = kymo_importer_describe(self->importer, KYMO_KIND_SPAN, self->name, self->category,
                                        &is_shared);
    KymoDescriptor begin =
        kymo_writer_get_descriptors(kymo_importer_get_writer(self->importer), NULL)[id];
    KymoPoint point = {event->time_ns, id,
                       scope_id(self, event, begin.name_id, id, event->texts[KYMO_CHROME_ID])};
    if (is_end)
        point.descriptor = kymo_importer_describe(self->importer, KYMO_KIND_SPAN_END, begin.name,
                                                  begin.file, NULL);
    if (is_shared && !is_end)
        add_label(event, self->name);
    else
        label_with_detail(event);
    kymo_importer_add_span_half(self->importer, self->thread->thread, &point, event->notes,
                                event->n_notes);
}

/* What names nothing goes into the environment. */
static void add_metadata(Chrome *self, const KymoChromeEvent *event)
{
    gboolean is_process = g_str_equal(self->name, "process_name");
    if (is_process || g_str_equal(self->name, "thread_name")) {
        const KymoImportNote *name = find_note(event, "name");
        const KymoImportNote *id = find_note(event, is_process ? "kymo.pid" : "kymo.tid");
        g_string_truncate(self->text, 0);
        if (name != NULL && name->value.type != KYMO_VALUE_NONE)
            append_value(self->text, &name->value);
        (is_process ? kymo_importer_rename_process : kymo_importer_rename_thread)(
            self->importer, is_process ? self->thread->process : self->thread->thread,
            id != NULL && id->value.type == KYMO_VALUE_INT ? id->value.integer : KYMO_NO_ID,
            self->text->len > 0 ? self->text->str : NULL);
        return;
    }
    const KymoImportNote *labels = find_note(event, "labels");
    if (g_str_equal(self->name, "process_labels") && labels != NULL &&
        labels->value.type == KYMO_VALUE_TEXT) {
        kymo_importer_label_process(self->importer, self->thread->process, labels->value.text);
        return;
    }
    const char *pid = event->texts[KYMO_CHROME_PID], *tid = event->texts[KYMO_CHROME_TID];
    gboolean is_of_thread = tid != NULL && g_str_has_prefix(self->name, "thread_");
    for (const KymoImportNote *note = event->notes; note < event->notes + event->n_notes; note++) {
        if (++self->n_facts > MOST_FACTS) {
            kymo_importer_skip(self->importer, 1, "a value of metadata came after 10,000 others");
            continue;
        }
        g_autofree char *key =
            g_strdup_printf("%s.%s (%s %s)", self->name, note->key ? note->key : "label",
                            is_of_thread ? "tid" : "pid",
                            is_of_thread ? tid
                            : pid        ? pid
                                         : "0");
        append_value(g_string_truncate(self->text, 0), &note->value);
        kymo_writer_set_environment(kymo_importer_get_writer(self->importer), 0, "metadata", key,
                                    self->text->str, TRUE);
    }
}

static void skip_phase(const Chrome *self, char phase)
{
    static const struct {
        const char *phases, *what;
    } kinds[] = {{"nTp", "a step inside an async span"},
                 {"P", "a sample"},
                 {"NOD", "an object"},
                 {"Vv", "a memory dump"},
                 {"R", "a mark"},
                 {"c", "a clock sync"},
                 {"()", "a context"}};
    const char *what = "an unknown kind";
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
        what = strchr(kinds[i].phases, phase) ? kinds[i].what : what;
    g_string_printf(self->text, "events of phase '%c' (%s) are not imported",
                    g_ascii_isgraph(phase) ? phase : '?', what);
    kymo_importer_skip(self->importer, 1, self->text->str);
}

static void add_timed(Chrome *self, KymoChromeEvent *event)
{
    switch (event->phase) {
    case 'X':
    case 'B':
    case 'E':
        add_slice(self, event);
        break;
    case 'i':
    case 'I':
        add_instant(self, event);
        break;
    case 'C':
        add_counter(self, event);
        break;
    case 'b':
    case 'S':
    case 'e':
    case 'F':
        add_span_half(self, event, event->phase == 'e' || event->phase == 'F');
        break;
    case 's':
    case 't':
    case 'f':
        add_flow(self, event);
        return;
    default:
        skip_phase(self, event->phase);
        return;
    }
    if (event->texts[KYMO_CHROME_BIND_ID] != NULL && (event->flows_in || event->flows_out))
        add_bound_flow(self, event);
}

static void add_event(Chrome *self, KymoChromeEvent *event)
{
    if (event->phase == '\0') {
        /* Some programs end the array with {}, to be rid of the last comma. */
        kymo_importer_skip(self->importer, event->has_time || event->texts[KYMO_CHROME_NAME],
                           "an event had no phase (\"ph\")");
        return;
    }
    self->n_with_phase++;
    if (event->phase != 'M' && !event->has_time) {
        kymo_importer_skip(self->importer, 1, "an event had no time (\"ts\") that could be read");
        return;
    }
    self->name = event->texts[KYMO_CHROME_NAME] ? event->texts[KYMO_CHROME_NAME] : "";
    self->category = event->texts[KYMO_CHROME_CATEGORY] ? event->texts[KYMO_CHROME_CATEGORY] : "";
    self->thread = kymo_chrome_find_thread(self->owners, event->texts[KYMO_CHROME_PID],
                                           event->texts[KYMO_CHROME_TID]);
    if (self->thread != NULL && event->phase == 'M')
        add_metadata(self, event);
    else if (self->thread != NULL)
        add_timed(self, event);
}

static KymoArrayEnd read_events(KymoImporter *importer, KymoJsonReader *reader)
{
    g_autoptr(KymoChromeParser) parser = kymo_chrome_parser_new(importer, reader);
    g_autoptr(KymoChromeOwners) owners = kymo_chrome_owners_new(importer);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GHashTable) scope_counts = g_hash_table_new(NULL, NULL);
    Chrome self = {importer, owners, .text = text, .scope_counts = scope_counts};
    gboolean is_whole = TRUE, is_empty = TRUE;
    const KymoJsonToken *token;
    while (is_whole && (token = kymo_json_next(reader))->type != KYMO_JSON_CLOSE &&
           token->type != KYMO_JSON_END) {
        if (token->type == KYMO_JSON_OBJECT) {
            KymoChromeEvent *event = kymo_chrome_parse_event(parser);
            is_whole = event != NULL;
            if (is_whole)
                add_event(&self, event);
        } else {
            kymo_importer_skip(importer, 1, "an event was not a JSON object");
            is_whole = kymo_json_skip(reader, token);
        }
        is_empty = FALSE;
    }
    kymo_index_map_clear(&self.scopes);
    if (!is_empty && self.n_with_phase == 0)
        return KYMO_ARRAY_FOREIGN;
    return is_whole ? KYMO_ARRAY_WHOLE : KYMO_ARRAY_CUT;
}

static gboolean read_number(const KymoJsonValue *value, int shift, gint64 *number)
{
    return value != NULL && value->text != NULL && kymo_parse_decimal(value->text, shift, number);
}

static gboolean read_other_members(KymoImporter *importer, const KymoJsonValue *root,
                                   GError **error)
{
    const KymoJsonValue *own = kymo_json_get(root, "kymo");
    gint64 time_ns = 0;
    if (read_number(kymo_json_get(own, "end_ns"), 0, &time_ns))
        kymo_importer_keep_times(importer, time_ns);
    if (read_number(kymo_json_get(own, "wall_start_ns"), 0, &time_ns) ||
        read_number(kymo_json_get(root, "baseTimeNanoseconds"), 0, &time_ns) ||
        read_number(kymo_json_get(root, "beginningOfTime"), 3, &time_ns))
        kymo_importer_set_epoch(importer, time_ns);
    for (guint i = 0; i < kymo_json_count(root); i++) {
        const KymoJsonValue *member = kymo_json_at(root, i);
        if (g_str_equal(member->key, "samples"))
            kymo_importer_skip(importer, kymo_json_count(member), "samples are not imported");
        else if (g_str_equal(member->key, "systemTraceEvents"))
            kymo_importer_skip(importer, g_strcmp0(member->text, "") != 0,
                               "the system's trace (\"systemTraceEvents\") is not imported");
        else if (g_str_equal(member->key, "file_info"))
            kymo_importer_skip(importer, kymo_json_count(kymo_json_get(member, "files")),
                               "copies of source files are not imported");
        else if (member != own)
            kymo_importer_add_facts(importer, SECTION, member->key, member);
    }
    return TRUE;
}

const KymoImportFormat kymo_chrome_format = {
    .name = "Chrome JSON",
    .json_key = "traceEvents",
    .read_document = read_other_members,
    .read_array = read_events,
};
