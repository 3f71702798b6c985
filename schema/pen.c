#include "schema/pen.h"

#include <string.h>

static void await_spare(KymoPen *pen)
{
    if (pen->writing != NULL)
        g_thread_join(g_steal_pointer(&pen->writing));
}

static void turn_page(KymoPen *pen)
{
    await_spare(pen);
    kymo_thread_writer_write(pen->thread, pen->draft);
    kymo_index_map_clear(&pen->codes);
    pen->newest = kymo_thread_writer_count_open(pen->thread);
}

static gpointer write_spare(gpointer data)
{
    const KymoPen *pen = data;
    kymo_thread_writer_write(pen->thread, pen->spare);
    return NULL;
}

/* Only a full page is worth a thread. */
static void turn_full_page(KymoPen *pen)
{
    KymoDraft *full = pen->draft;
    if (pen->spare == NULL) {
        turn_page(pen);
        return;
    }
    await_spare(pen);
    kymo_index_map_clear(&pen->codes);
    pen->newest = kymo_thread_writer_count_open(pen->thread) +
                  2 * kymo_ops_count_begins(&full->ops) - full->ops.n_ops;
    pen->draft = pen->spare;
    pen->spare = full;
    pen->writing = g_thread_new("page", write_spare, pen);
}

/* Returns the step to time_ns, after starting a new page if this one has no room for it. */
static inline guint32 advance(KymoPen *pen, gint64 time_ns)
{
    if (kymo_draft_is_full(pen->draft))
        turn_full_page(pen);
    KymoOps *ops = &pen->draft->ops;
    if (ops->n_ops > 0 && (guint64)(time_ns - ops->line.first_ns) >
                              kymo_clock_line_reach(&(KymoClockLine){.rate = KYMO_RATE_OF_NS}))
        turn_page(pen);
    if (ops->n_ops == 0) {
        ops->line = (KymoClockLine){time_ns, 0, KYMO_RATE_OF_NS};
        pen->written_ns = time_ns;
        if (pen->writing == NULL)
            pen->newest = kymo_thread_writer_count_open(pen->thread);
    }
    guint32 step = time_ns - pen->written_ns;
    pen->written_ns = time_ns;
    return step;
}

void kymo_pen_begin(KymoPen *pen, guint32 descriptor, gint64 time_ns)
{
    guint32 step = advance(pen, time_ns);
    KymoDraft *draft = pen->draft;
    guint32 code = kymo_index_map_find(&pen->codes, descriptor);
    if (code == KYMO_NO_INDEX)
        code = kymo_index_map_add(&pen->codes, descriptor, kymo_draft_add_code(draft, descriptor));
    kymo_draft_add_op(draft, code, step);
    pen->newest++;
}

/* Makes room for a value in the page, and copies its text there. */
static KymoValue keep_value(KymoPen *pen, KymoValue value)
{
    if (kymo_draft_is_full(pen->draft))
        turn_full_page(pen);
    return value.type == KYMO_VALUE_TEXT
               ? kymo_draft_add_text(pen->draft, value.text, strlen(value.text))
               : value;
}

void kymo_pen_note(KymoPen *pen, KymoArg note)
{
    note.value = keep_value(pen, note.value);
    pen->draft->notes[pen->draft->n_notes++] = (KymoNote){pen->newest, note};
}

void kymo_pen_integers(KymoPen *pen, const guint32 *keys, const gint64 *values, guint32 count)
{
    KymoDraft *draft = pen->draft;
    if (draft->n_notes + count > KYMO_PAGE_VALUES)
        turn_page(pen);
    KymoNote *notes = draft->notes + draft->n_notes;
    for (guint32 i = 0; i < count; i++)
        notes[i] = (KymoNote){pen->newest, {keys[i], {KYMO_VALUE_INT, .integer = values[i]}}};
    draft->n_notes += count;
}

void kymo_pen_end(KymoPen *pen, gint64 time_ns, gboolean unfinished)
{
    guint32 step = advance(pen, time_ns);
    kymo_draft_add_op(pen->draft, unfinished ? KYMO_OP_CUT : KYMO_OP_END, step);
}

void kymo_pen_point(KymoPen *pen, KymoPoint point)
{
    point.value = keep_value(pen, point.value);
    pen->draft->points[pen->draft->n_points++] = point;
}

void kymo_pen_finish(KymoPen *pen)
{
    turn_page(pen);
}
