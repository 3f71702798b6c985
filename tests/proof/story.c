#include "tests/proof/story.h"

#include "schema/epoch-writer.h"
#include "schema/finish.h"

#include <math.h>

typedef struct {
    gint64 ordinal;
    guint32 index; /* in the page */
} KymoStoryFrame;

static guint below(GRand *random, guint limit)
{
    return g_rand_int_range(random, 0, (gint32)limit);
}

KymoStoryShape kymo_story_random_shape(GRand *random, int pid)
{
    KymoStoryShape shape = {.pid = pid, .n_threads = 1 + below(random, 3)};
    shape.n_block_sites = 1 + below(random, 8);
    shape.n_block_names = 1 + below(random, shape.n_block_sites);
    shape.max_depth = 1 + below(random, 12);
    shape.page_records = 2 << below(random, 6);
    shape.start_ns = below(random, 4) == 0 ? -5000 : (gint64)below(random, 1000);
    shape.is_steady = below(random, 3) == 0;
    return shape;
}

static guint count_lines(const KymoStory *story)
{
    return KYMO_LINE_BLOCK + story->shape.n_block_sites;
}

static KymoKind kind_of(guint line)
{
    return line >= KYMO_LINE_BLOCK     ? KYMO_KIND_BLOCK
           : line >= KYMO_LINE_ARG     ? KYMO_KIND_ARG
           : line >= KYMO_LINE_COUNTER ? KYMO_KIND_COUNTER
           : line == KYMO_LINE_MARKER  ? KYMO_KIND_MARKER
                                       : KYMO_KIND_EVENT;
}

char *kymo_story_dup_name(const KymoStory *story, guint line)
{
    return g_strdup_printf("%s %u", kymo_kind_name(kind_of(line)),
                           line >= KYMO_LINE_BLOCK ? line % story->shape.n_block_names : line);
}

static void add_descriptor(KymoStory *story, KymoWriter *writer, guint line)
{
    g_autofree char *name = kymo_story_dup_name(story, line);
    KymoDescriptor descriptor = {
        .kind = kind_of(line), .name = name, .file = "story", .line = (int)line};
    story->id_of_line[line] = kymo_writer_add_descriptor(writer, &descriptor);
}

static void block_clear(gpointer block)
{
    g_clear_pointer(&((KymoStoryBlock *)block)->args, g_array_unref);
}

KymoStory *kymo_story_new(guint32 seed, KymoStoryShape shape, KymoWriter *writer)
{
    KymoStory *story = g_new(KymoStory, 1);
    *story = (KymoStory){.shape = shape,
                         .random = g_rand_new_with_seed(seed),
                         .threads = g_new0(KymoStoryThread, shape.n_threads),
                         .texts = g_string_chunk_new(4096),
                         .draft = kymo_draft_new()};
    story->id_of_line = g_new0(guint32, count_lines(story));
    story->code_of_line = g_new0(guint16, count_lines(story));
    /* Backwards from anywhere, so that two stories give one line different ids. */
    for (guint i = count_lines(story), first = below(story->random, i); i > 1; i--)
        add_descriptor(story, writer, 1 + (first + i) % (count_lines(story) - 1));

    guint32 process = kymo_writer_add_process(writer, shape.pid, "story", 0);
    for (guint i = 0; i < shape.n_threads; i++) {
        KymoStoryThread *thread = &story->threads[i];
        *thread = (KymoStoryThread){.tid = shape.pid + (int)i,
                                    .blocks = g_array_new(FALSE, FALSE, sizeof(KymoStoryBlock)),
                                    .points = g_array_new(FALSE, FALSE, sizeof(KymoStoryPoint)),
                                    .page_ends = g_array_new(FALSE, FALSE, sizeof(gint64)),
                                    .open = g_array_new(FALSE, FALSE, sizeof(KymoStoryFrame)),
                                    .now_ns = shape.start_ns,
                                    .last_ns = G_MININT64};
        g_array_set_clear_func(thread->blocks, block_clear);
        thread->writer = kymo_thread_writer_new(writer, process, shape.pid, thread->tid, "thread");
        thread->id = kymo_thread_writer_get_thread(thread->writer)->id;
    }
    return story;
}

void kymo_story_free(KymoStory *story)
{
    for (guint i = 0; i < story->shape.n_threads; i++) {
        KymoStoryThread *thread = &story->threads[i];
        g_array_unref(thread->blocks);
        g_array_unref(thread->points);
        g_array_unref(thread->page_ends);
        g_array_unref(thread->open);
        kymo_thread_writer_free(thread->writer);
    }
    g_rand_free(story->random);
    g_string_chunk_free(story->texts);
    kymo_draft_free(story->draft);
    g_free(story->threads);
    g_free(story->id_of_line);
    g_free(story->code_of_line);
    g_free(story);
}

static KymoStoryFrame *frame_at(const KymoStoryThread *thread, guint depth)
{
    return &g_array_index(thread->open, KymoStoryFrame, depth);
}

static KymoStoryBlock *open_block(const KymoStoryThread *thread, guint depth)
{
    return &g_array_index(thread->blocks, KymoStoryBlock, frame_at(thread, depth)->ordinal);
}

void kymo_story_turn_page(KymoStory *story, KymoStoryThread *thread)
{
    KymoDraft *draft = story->draft;
    if (draft->ops.n_ops > 0 || draft->n_notes > 0) {
        gint64 end_ns =
            draft->ops.n_ops > 0
                ? draft->ops.line.first_ns + (gint64)(story->last_ticks / story->ticks_per_ns)
                : g_array_index(thread->page_ends, gint64, thread->page_ends->len - 1);
        g_array_append_val(thread->page_ends, end_ns);
    }
    thread->n_point_pages += draft->n_points > 0;
    kymo_thread_writer_write(thread->writer, draft);
    memset(story->code_of_line, 0, count_lines(story) * sizeof *story->code_of_line);
    for (guint depth = 0; depth < thread->open->len; depth++)
        frame_at(thread, depth)->index = depth + 1;
}

/* The step of an op at the thread's time, in a page that has room for it. */
static guint32 step_to_now(KymoStory *story, KymoStoryThread *thread)
{
    KymoOps *ops = &story->draft->ops;
    if (kymo_draft_is_full(story->draft) ||
        (ops->n_ops > 0 && thread->now_ns - ops->line.first_ns > G_MAXINT32 / 2))
        kymo_story_turn_page(story, thread);
    if (ops->n_ops == 0) {
        story->ticks_per_ns = 1 << below(story->random, 3);
        ops->line = (KymoClockLine){thread->now_ns, 0, KYMO_RATE_OF_NS / story->ticks_per_ns};
        story->last_ticks = 0;
        story->n_page_blocks = thread->open->len + 1;
    }
    guint64 ticks = (thread->now_ns - ops->line.first_ns) * story->ticks_per_ns +
                    below(story->random, story->ticks_per_ns);
    guint32 step = MAX(ticks, story->last_ticks) - story->last_ticks;
    story->last_ticks += step;
    thread->last_ns = thread->now_ns;
    return step;
}

void kymo_story_begin(KymoStory *story, KymoStoryThread *thread, guint32 line)
{
    guint32 step = step_to_now(story, thread), depth = thread->open->len;
    if (story->code_of_line[line] == 0)
        story->code_of_line[line] = kymo_draft_add_code(story->draft, story->id_of_line[line]);
    kymo_draft_add_op(story->draft, story->code_of_line[line], step);
    KymoStoryBlock block = {
        .block = {.descriptor = line,
                  .ordinal = thread->blocks->len,
                  .parent = depth > 0 ? frame_at(thread, depth - 1)->ordinal : KYMO_NO_BLOCK,
                  .start_ns = thread->now_ns,
                  .depth = depth},
        .end_page = G_MAXINT64};
    KymoStoryFrame frame = {block.block.ordinal, story->n_page_blocks++};
    g_array_append_val(thread->blocks, block);
    g_array_append_val(thread->open, frame);
}

static void note_end(KymoStoryThread *thread, gint64 end_ns, gboolean unfinished)
{
    KymoStoryBlock *block = open_block(thread, thread->open->len - 1);
    block->block.end_ns = end_ns;
    block->block.unfinished = unfinished;
    block->end_page = thread->page_ends->len;
    g_array_set_size(thread->open, thread->open->len - 1);
}

void kymo_story_end(KymoStory *story, KymoStoryThread *thread, gboolean unfinished)
{
    guint32 step = step_to_now(story, thread);
    kymo_draft_add_op(story->draft, unfinished ? KYMO_OP_CUT : KYMO_OP_END, step);
    note_end(thread, thread->now_ns, unfinished);
}

void kymo_story_point(KymoStory *story, KymoStoryThread *thread, guint32 line, KymoValue value)
{
    KymoStoryPoint point = {{thread->now_ns, line, value}, thread->n_point_pages};
    g_array_append_val(thread->points, point);
    story->draft->points[story->draft->n_points++] =
        (KymoPoint){thread->now_ns, story->id_of_line[line], value};
    thread->last_ns = thread->now_ns;
}

static KymoValue random_text(KymoStory *story)
{
    static const char *const pieces[] = {"a", "é", "€", "😀", "'\"\n"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint n = below(story->random, below(story->random, 16) == 0 ? 120 : 4); n > 0; n--)
        g_string_append(text, pieces[below(story->random, G_N_ELEMENTS(pieces))]);
    return (KymoValue){KYMO_VALUE_TEXT, .text = g_string_chunk_insert(story->texts, text->str)};
}

static KymoValue random_number(GRand *random)
{
    static const double odd_reals[] = {NAN, INFINITY, -INFINITY, -0.0, 1e300, -1e-300};
    static const gint64 odd_integers[] = {G_MININT64, G_MAXINT64, 1000000007};
    guint choice = below(random, 64);
    if (choice < G_N_ELEMENTS(odd_reals))
        return (KymoValue){KYMO_VALUE_REAL, .real = odd_reals[choice]};
    if (choice < 8)
        return (KymoValue){KYMO_VALUE_INT, .integer = odd_integers[below(random, 3)]};
    return choice < 24 ? (KymoValue){KYMO_VALUE_REAL, .real = g_rand_double(random)}
                       : (KymoValue){KYMO_VALUE_INT, .integer = g_rand_int_range(random, -2, 9)};
}

static void add_random_note(KymoStory *story, KymoStoryThread *thread)
{
    guint depth = thread->open->len - 1, choice = below(story->random, 4);
    KymoStoryBlock *block = open_block(thread, depth);
    KymoArg arg = {KYMO_LABEL, choice < 2 ? random_text(story) : random_number(story->random)};
    if (choice == 0) {
        block->block.text = arg.value.text;
    } else {
        arg.key = KYMO_LINE_ARG + below(story->random, 2);
        if (block->args == NULL)
            block->args = g_array_new(FALSE, FALSE, sizeof(KymoArg));
        g_array_append_val(block->args, arg);
        arg.key = story->id_of_line[arg.key];
    }
    story->draft->notes[story->draft->n_notes++] = (KymoNote){frame_at(thread, depth)->index, arg};
}

static void add_random_point(KymoStory *story, KymoStoryThread *thread)
{
    /* The last counter is rare, so that its value before a range lies far back. */
    guint line = 1 + below(story->random, KYMO_LINE_ARG - (below(story->random, 32) == 0 ? 1 : 2));
    KymoValue value = {.type = KYMO_VALUE_NONE};
    if (line >= KYMO_LINE_COUNTER)
        value = random_number(story->random);
    else if (g_rand_boolean(story->random))
        value = random_text(story);
    kymo_story_point(story, thread, line, value);
}

static void add_random_record(KymoStory *story, KymoStoryThread *thread)
{
    GRand *random = story->random;
    guint pause = below(random, 400), choice = below(random, 16), depth = thread->open->len;
    if (pause < 4 && !story->shape.is_steady)
        thread->now_ns += (gint64)1 << below(random, pause == 0 ? 44 : 20);
    else if (pause >= 150)
        thread->now_ns += below(random, 40);

    if (choice < 2)
        add_random_point(story, thread);
    else if (choice < 4 && depth > 0)
        add_random_note(story, thread);
    else if (depth == 0 || (choice < 10 + (depth < 3) && depth < story->shape.max_depth))
        kymo_story_begin(story, thread,
                         KYMO_LINE_BLOCK + below(random, story->shape.n_block_sites));
    else
        kymo_story_end(story, thread, below(random, 50) == 0);
}

void kymo_story_write_random(KymoStory *story, guint n_pages)
{
    GRand *random = story->random;
    for (guint page = 0; page < n_pages; page++) {
        /* The first thread is the busiest. */
        KymoStoryThread *thread =
            &story->threads[below(random, 1 + below(random, story->shape.n_threads))];
        guint most = story->shape.page_records * (below(random, 40) == 0 ? 16 : 1);
        for (guint n = 1 + below(random, MIN(most, KYMO_PAGE_OPS)); n > 0; n--)
            add_random_record(story, thread);
        kymo_story_turn_page(story, thread);
    }
}

static void note_resumed(KymoStoryThread *thread, KymoWriter *writer)
{
    /* If its last page of blocks was dropped, the next starts at the thread's last record. */
    if (kymo_writer_select_numbers(writer, NULL,
                                   "SELECT 1 FROM threads WHERE id = ? AND end_block_page > 0"
                                   " AND first_block_page = end_block_page",
                                   KYMO_PARAMETERS(KYMO_INT(thread->id))))
        g_array_index(thread->page_ends, gint64, thread->page_ends->len - 1) = thread->last_ns;
}

void kymo_story_resume(KymoStory *story, KymoWriter *writer)
{
    for (guint i = 0; i < story->shape.n_threads; i++) {
        KymoStoryThread *thread = &story->threads[i];
        kymo_thread_writer_free(thread->writer);
        thread->writer = kymo_thread_writer_resume(writer, thread->id);
        g_assert_nonnull(thread->writer);
        note_resumed(thread, writer);
    }
}

static void cut_open_blocks(KymoStory *story, gint64 end_ns)
{
    for (guint i = 0; i < story->shape.n_threads; i++)
        while (story->threads[i].open->len > 0)
            note_end(&story->threads[i], end_ns, TRUE);
}

/* Most stories have too few threads to get them by themselves. A steady one always gets them. */
static gboolean add_shortcuts(KymoStory *story, KymoWriter *writer, GError **error)
{
    if (kymo_writer_get_meta(writer, "has_roster", FALSE) ||
        (!story->shape.is_steady && below(story->random, 3) == 0))
        return TRUE;
    g_autoptr(KymoTrace) trace =
        kymo_trace_new_for_database(kymo_writer_get_database(writer), error);
    if (trace == NULL)
        return FALSE;
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 id = 1; id <= kymo_trace_get_info(trace)->n_threads; id++)
        if (story->shape.is_steady || below(story->random, 4) > 0)
            g_array_append_val(threads, id);
    kymo_epochs_write(trace, writer, threads,
                      1 + below(story->random, 2 << below(story->random, 8)));
    kymo_writer_store_roster(writer);
    return kymo_writer_commit(writer, error);
}

void kymo_story_finish(KymoStory *story, KymoWriter *writer, const char *path)
{
    gint64 end_ns = 0;
    for (guint i = 0; i < story->shape.n_threads; i++)
        end_ns = MAX(end_ns, story->threads[i].now_ns + below(story->random, 3));
    for (guint i = 0; i < story->shape.n_threads; i++)
        if (below(story->random, 4) > 0)
            kymo_thread_writer_close(story->threads[i].writer, story->draft, end_ns);
        else
            note_resumed(&story->threads[i], writer);
    cut_open_blocks(story, end_ns);
    g_autoptr(GError) error = NULL;
    if (kymo_writer_finish(writer, end_ns, &error) && add_shortcuts(story, writer, &error))
        kymo_writer_seal(writer, path, &error);
    g_assert_no_error(error);
}

KymoWriter *kymo_story_create_writer(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_file_set_contents_full(path, "", 0, G_FILE_SET_CONTENTS_NONE, 0600, &error);
    KymoWriter *writer = error ? NULL : kymo_writer_create(path, &error);
    g_assert_no_error(error);
    return writer;
}
