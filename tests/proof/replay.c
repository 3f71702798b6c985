#include "tests/proof/replay.h"

#include "schema/cursors.h"

typedef struct {
    const char *name; /* NULL if its site is off */
    guint depth;
    gboolean is_scoped, is_closed, is_finished, is_open;
    int label; /* a step's number, or 0 */
    GString *args;
} Block;

typedef struct {
    GPtrArray *blocks;
    GPtrArray *open;   /* those that have not ended, with those that are off, outermost first */
    GPtrArray *begins; /* those whose KYMO_END has not come */
    GPtrArray *points; /* as text */
    gint64 n_notes;
} Model;

static void block_free(gpointer block)
{
    g_string_free(((Block *)block)->args, TRUE);
    g_free(block);
}

static Block *last_of(const GPtrArray *blocks)
{
    return blocks->len > 0 ? blocks->pdata[blocks->len - 1] : NULL;
}

static void begin(Model *model, const char *name, gboolean is_scoped)
{
    Block *block = g_new(Block, 1);
    *block =
        (Block){.name = name, .is_scoped = is_scoped, .is_open = TRUE, .args = g_string_new(NULL)};
    for (guint i = 0; i < model->open->len; i++)
        block->depth += ((Block *)model->open->pdata[i])->name != NULL;
    g_ptr_array_add(model->blocks, block);
    g_ptr_array_add(model->open, block);
    if (!is_scoped)
        g_ptr_array_add(model->begins, block);
}

static void end_at(Model *model, guint index)
{
    Block *block = g_ptr_array_remove_index(model->open, index);
    block->is_open = FALSE;
    block->is_finished = block->is_closed;
}

/* A block whose end has come ends once no recorded block is open inside it. */
static void end_closed(Model *model)
{
    gboolean is_held = FALSE;
    for (guint i = model->open->len; i-- > 0;) {
        const Block *block = model->open->pdata[i];
        if (block->is_closed && (!is_held || block->name == NULL))
            end_at(model, i);
        else
            is_held |= block->name != NULL;
    }
}

static void end_scope(Model *model)
{
    guint index = model->open->len - 1;
    while (!((Block *)model->open->pdata[index])->is_scoped)
        index--;
    Block *scoped = model->open->pdata[index];
    scoped->is_closed = TRUE;
    while (scoped->name != NULL && model->open->len > index + 1)
        end_at(model, model->open->len - 1);
    end_closed(model);
}

static void end_begin(Model *model)
{
    if (model->begins->len > 0)
        ((Block *)g_ptr_array_remove_index(model->begins, model->begins->len - 1))->is_closed =
            TRUE;
    end_closed(model);
}

static void add_note(Model *model, KymoStep step, int number)
{
    Block *block = last_of(model->open);
    char text[KYMO_SCRIPT_TEXT_BYTES];
    model->n_notes++;
    if (block == NULL)
        return;
    if (step == KYMO_STEP_TEXT)
        block->label = number;
    else if (step == KYMO_STEP_ARG_TEXT)
        g_string_append_printf(block->args, "text=%s;", kymo_script_text(number, text));
    else
        g_string_append_printf(block->args, step == KYMO_STEP_ARG_INT ? "int=%d;" : "real=%d.5;",
                               number);
}

static void take(Model *model, KymoStep step, int number)
{
    static const char *const names[KYMO_STEP_COUNT] = {[KYMO_STEP_BLOCK] = "block",
                                                       [KYMO_STEP_FUNCTION] = "function",
                                                       [KYMO_STEP_BEGIN] = "begin"};
    if (step == KYMO_STEP_SCOPE_END)
        end_scope(model);
    else if (step == KYMO_STEP_END)
        end_begin(model);
    else if (step < KYMO_STEP_END)
        begin(model, names[step], step < KYMO_STEP_SCOPE_END);
    else if (step < KYMO_STEP_ARG_OFF)
        add_note(model, step, number);
    else if (step == KYMO_STEP_EVENT || step == KYMO_STEP_MARKER)
        g_ptr_array_add(model->points, g_strdup(step == KYMO_STEP_EVENT ? "event=;" : "marker=;"));
    else if (step == KYMO_STEP_COUNTER_INT || step == KYMO_STEP_COUNTER_REAL)
        g_ptr_array_add(
            model->points,
            g_strdup_printf(step == KYMO_STEP_COUNTER_INT ? "int=%d;" : "real=%d.5;", number));
}

static void append_value(GString *text, const KymoDescriptor *descriptor, const KymoValue *value)
{
    g_string_append_printf(text, "%s=", descriptor->name);
    if (value->type == KYMO_VALUE_INT)
        g_string_append_printf(text, "%" G_GINT64_FORMAT, value->integer);
    else if (value->type == KYMO_VALUE_REAL)
        g_string_append_printf(text, "%.1f", value->real);
    else if (value->type == KYMO_VALUE_TEXT)
        g_string_append(text, value->text);
    g_string_append_c(text, ';');
}

typedef struct {
    KymoTrace *trace;
    const KymoDescriptor *descriptors;
    guint32 thread; /* 0 if the trace has none */
    gint64 first_loss_ns;
    KymoShortfall shortfall;
} Comparison;

/* NULL if they agree. (transfer full) */
static char *compare_contents(const Comparison *comparison, KymoBlockCursor *cursor,
                              const KymoBlock *block, const Block *wanted)
{
    char text[KYMO_SCRIPT_TEXT_BYTES];
    g_autoptr(GString) args = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    for (const KymoArg *arg; (arg = kymo_block_cursor_next_arg(cursor, &error));)
        append_value(args, &comparison->descriptors[arg->key], &arg->value);
    g_assert_no_error(error);
    const char *label = wanted->label ? kymo_script_text(wanted->label, text) : NULL;
    if (block->unfinished != wanted->is_finished && g_strcmp0(block->text, label) == 0 &&
        g_string_equal(args, wanted->args))
        return NULL;
    return g_strdup_printf("block %" G_GINT64_FORMAT
                           " has unfinished %d, label %s and %s, not %d, %s and %s",
                           block->ordinal, block->unfinished, block->text ? block->text : "-",
                           args->str, !wanted->is_finished, label ? label : "-", wanted->args->str);
}

static char *compare_blocks(Comparison *comparison, const Model *model)
{
    g_autoptr(KymoBlockCursor) cursor =
        kymo_block_cursor_new(comparison->trace, comparison->thread, G_MININT64, G_MAXINT64);
    g_autoptr(GError) error = NULL;
    const KymoBlock *block = NULL;
    gboolean wants_next = TRUE;
    for (guint i = 0; i <= model->blocks->len; i++) {
        for (; wants_next; wants_next = block && comparison->descriptors[block->descriptor].kind ==
                                                     KYMO_KIND_WAIT)
            block = kymo_block_cursor_next(cursor, &error);
        g_assert_no_error(error);
        const Block *wanted = i < model->blocks->len ? model->blocks->pdata[i] : NULL;
        if (wanted == NULL || wanted->name == NULL)
            continue;
        wants_next =
            block && g_str_equal(comparison->descriptors[block->descriptor].name, wanted->name);
        comparison->shortfall.n_missing += !wants_next;
        if (block == NULL || block->start_ns >= comparison->first_loss_ns)
            continue;
        if (!wants_next || block->depth != wanted->depth)
            return g_strdup_printf("block %" G_GINT64_FORMAT " is not '%s' at depth %u",
                                   block->ordinal, wanted->name, wanted->depth);
        /* One that was cut short may have been open until a loss. */
        gboolean is_exact = comparison->first_loss_ns == G_MAXINT64 ||
                            (block->end_ns < comparison->first_loss_ns && !block->unfinished);
        char *difference = is_exact ? compare_contents(comparison, cursor, block, wanted) : NULL;
        if (difference != NULL)
            return difference;
    }
    return block ? g_strdup_printf("block %" G_GINT64_FORMAT " is one too many", block->ordinal)
                 : NULL;
}

static char *compare_points(Comparison *comparison, const Model *model)
{
    g_autoptr(KymoPointCursor) cursor =
        kymo_point_cursor_new(comparison->trace, comparison->thread, G_MININT64, G_MAXINT64);
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    guint next = 0, n_found = 0;
    for (const KymoPoint *point; (point = kymo_point_cursor_next(cursor, &error)); n_found++) {
        append_value(g_string_truncate(text, 0), &comparison->descriptors[point->descriptor],
                     &point->value);
        while (next < model->points->len && !g_str_equal(text->str, model->points->pdata[next]))
            next++;
        if (next == model->points->len ||
            (next > n_found && point->time_ns < comparison->first_loss_ns))
            return g_strdup_printf("point %u, %s, is out of place", n_found, text->str);
        next++;
    }
    g_assert_no_error(error);
    comparison->shortfall.n_missing += model->points->len - n_found;
    return NULL;
}

static char *compare(Comparison *comparison, const Model *model)
{
    comparison->shortfall = (KymoShortfall){
        .n_missing_notes = comparison->first_loss_ns < G_MAXINT64 ? model->n_notes : 0};
    char *difference = compare_blocks(comparison, model);
    return difference ? difference : compare_points(comparison, model);
}

KymoShortfall kymo_check_replay(KymoTrace *trace, KymoScript script,
                                const KymoScriptProgress *progress, gint64 first_loss_ns)
{
    const KymoTraceInfo *info = kymo_trace_get_info(trace);
    /* The unused thread 0 has no pages, so it stands for one that recorded nothing. */
    Comparison comparison = {trace, info->descriptors, .first_loss_ns = first_loss_ns};
    for (guint32 id = 1; id <= info->n_threads; id++) {
        if (info->threads[id].tid == progress->tid) {
            g_assert_cmpuint(comparison.thread, ==, 0);
            comparison.thread = id;
        }
    }
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(block_free);
    g_autoptr(GPtrArray) open = g_ptr_array_new(), begins = g_ptr_array_new();
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func(g_free);
    Model model = {blocks, open, begins, points, 0};
    g_autofree char *without_last = NULL, *with_last = NULL;
    for (;;) {
        if (script.number == progress->n_done &&
            (without_last = compare(&comparison, &model)) == NULL)
            return comparison.shortfall;
        if (script.number > progress->n_done)
            break;
        KymoStep step = kymo_script_next(&script);
        take(&model, step, script.number);
    }
    with_last = compare(&comparison, &model);
    if (with_last != NULL)
        g_error("after %d steps, %s; after one more, %s", progress->n_done, without_last,
                with_last);
    return comparison.shortfall;
}
