#include "tests/formats/records.h"

#include <math.h>

#include "schema/finish.h"
#include "schema/flight.h"
#include "schema/lane-writer.h"
#include "schema/layer-writer.h"
#include "schema/pen.h"

#define US G_GINT64_CONSTANT(1000)
#define MS (1000 * US)
#define INT(value) ((KymoValue){KYMO_VALUE_INT, .integer = (value)})
#define REAL(value) ((KymoValue){KYMO_VALUE_REAL, .real = (value)})
#define TEXT(value) ((KymoValue){KYMO_VALUE_TEXT, .text = (value)})
#define NONE ((KymoValue){.type = KYMO_VALUE_NONE})

enum { PROGRAM_PID = 100, HELPER_PID = 200 };

typedef struct {
    KymoWriter *writer;
    int pid;
    KymoPen pen;
} Recording;

static guint32 site(const Recording *self, KymoKind kind, const char *name)
{
    static const struct {
        const char *name, *unit;
        gint32 color;
    } options[] = {{"run", NULL, 0x0000ff},
                   {"load", NULL, 0xff0000},
                   {"parse", NULL, 0x00ff00},
                   {"queue", "bytes", KYMO_NO_COLOR}};
    KymoDescriptor descriptor = {.kind = kind,
                                 .name = name,
                                 .file = "src/app.c",
                                 .line = 10 + (int)kind,
                                 .color = KYMO_NO_COLOR,
                                 .enabled = TRUE};
    for (gsize i = 0; i < G_N_ELEMENTS(options); i++) {
        if (g_str_equal(name, options[i].name)) {
            descriptor.unit = options[i].unit;
            descriptor.color = options[i].color;
        }
    }
    return kymo_writer_add_descriptor(self->writer, &descriptor);
}

static void open_thread(Recording *self, int tid, const char *name)
{
    self->pen = (KymoPen){.thread = kymo_thread_writer_new(self->writer, 1, self->pid, tid, name),
                          .draft = self->pen.draft};
}

static void turn_page(Recording *self)
{
    kymo_pen_finish(&self->pen);
}

/* What is still open is unfinished, and lasts until end_ns. */
static void close_thread(Recording *self, gint64 end_ns)
{
    turn_page(self);
    kymo_thread_writer_close(self->pen.thread, self->pen.draft, end_ns);
    kymo_thread_writer_free(self->pen.thread);
}

static void begin(Recording *self, const char *name, gint64 time_ns)
{
    kymo_pen_begin(&self->pen, site(self, KYMO_KIND_BLOCK, name), time_ns);
}

static void end(Recording *self, gint64 time_ns)
{
    kymo_pen_end(&self->pen, time_ns, FALSE);
}

static void label(Recording *self, const char *text)
{
    kymo_pen_note(&self->pen, (KymoArg){KYMO_LABEL, TEXT(text)});
}

static void note(Recording *self, KymoKind kind, const char *key, KymoValue value)
{
    kymo_pen_note(&self->pen, (KymoArg){site(self, kind, key), value});
}

static void point(Recording *self, gint64 time_ns, KymoKind kind, const char *name, KymoValue value)
{
    kymo_pen_point(&self->pen, (KymoPoint){time_ns, site(self, kind, name), value});
}

static void write_main_points(Recording *self)
{
    point(self, 1 * MS, KYMO_KIND_FRAME, "picture", NONE);
    point(self, 1500 * US, KYMO_KIND_EVENT, "cache miss", NONE);
    point(self, 1600 * US, KYMO_KIND_EVENT, "cache miss", TEXT("key 7"));
    point(self, 2000 * US, KYMO_KIND_COUNTER, "queue", INT(3));
    point(self, 2100 * US, KYMO_KIND_COUNTER, "queue", INT(G_MAXINT64));
    point(self, 2200 * US, KYMO_KIND_COUNTER, "ratio", REAL(-0.125));
    point(self, 2300 * US, KYMO_KIND_COUNTER, "ratio", REAL(NAN));
    point(self, 2500 * US, KYMO_KIND_SPAN, "request", INT(7));
    point(self, 2501 * US, KYMO_KIND_SPAN_NOTE, "request", INT(7));
    point(self, 2501 * US, KYMO_KIND_SPAN_ARG, "", TEXT("GET /"));
    point(self, 2502 * US, KYMO_KIND_SPAN_NOTE, "request", INT(7));
    point(self, 2502 * US, KYMO_KIND_SPAN_ARG, "status", INT(200));
    point(self, 3500 * US, KYMO_KIND_FLOW_OUT, "flow", INT(41));
    point(self, 3700 * US, KYMO_KIND_SPAN, "request", INT(8));
    point(self, 5 * MS, KYMO_KIND_FRAME, "picture", NONE);
    point(self, 9 * MS, KYMO_KIND_FRAME, "picture", NONE);
    point(self, 9500 * US, KYMO_KIND_MARKER, "level loaded", TEXT("cave"));
    point(self, 11 * MS, KYMO_KIND_FLOW_OUT, "flow", INT(42));
    point(self, 17 * MS, KYMO_KIND_FRAME, "picture", NONE);
}

/* "run" lasts over both pages, gets an argument in each, and never ends. */
static void write_main(Recording *self)
{
    open_thread(self, PROGRAM_PID, "main");
    begin(self, "run", 1 * MS);
    label(self, "level \"1\", é€😀");
    note(self, KYMO_KIND_ARG, "attempt", INT(1));
    begin(self, "load", 2 * MS);
    label(self, "cave.map");
    note(self, KYMO_KIND_ARG, "bytes", INT(4096));
    note(self, KYMO_KIND_ARG, "least", INT(G_MININT64));
    note(self, KYMO_KIND_ARG, "share", REAL(0.25));
    note(self, KYMO_KIND_ARG, "mode", TEXT("read"));
    note(self, KYMO_KIND_PERF_EVENT, "instructions", INT(9000));
    note(self, KYMO_KIND_PERF_EVENT, "cycles", REAL(4500));
    begin(self, "parse", 3 * MS);
    begin(self, "parse", 3200 * US);
    end(self, 3600 * US);
    end(self, 4 * MS);
    end(self, 6 * MS);
    kymo_pen_begin(&self->pen, site(self, KYMO_KIND_WAIT, "kymo: waiting for the recorder"),
                   6500 * US);
    end(self, 7 * MS);
    begin(self, "cut short", 7200 * US);
    kymo_pen_end(&self->pen, 7400 * US, TRUE);
    write_main_points(self);
    turn_page(self);

    g_autofree char *longer_than_a_run_keeps = g_strnfill(170, 'x');
    note(self, KYMO_KIND_ARG, "attempt", INT(2));
    begin(self, "load", 10 * MS);
    label(self, longer_than_a_run_keeps);
    end(self, 12 * MS);
    close_thread(self, 20 * MS);
}

/* The far ends of a span and a flow, an end with no begin, and more spans at once than get lanes.
 */
static void write_worker(Recording *self)
{
    open_thread(self, PROGRAM_PID + 1, "worker");
    begin(self, "serve", 4 * MS);
    point(self, 4500 * US, KYMO_KIND_FLOW_IN, "flow", INT(41));
    point(self, 5500 * US, KYMO_KIND_SPAN_END, "request", INT(7));
    point(self, 5600 * US, KYMO_KIND_SPAN_END, "request", INT(9));
    end(self, 6 * MS);
    for (int i = 0; i < KYMO_MAX_ROWS + 2; i++)
        point(self, 13 * MS + i, KYMO_KIND_SPAN, "burst", INT(i));
    for (int i = 0; i < KYMO_MAX_ROWS + 2; i++)
        point(self, 14 * MS + 2 * i, KYMO_KIND_SPAN_END, "burst", INT(i));
    close_thread(self, 0);
}

/* Page N has 40 blocks and as many counter values, from N + 1 tenths of a millisecond on. */
static void write_pages(Recording *self, int first, int n_pages)
{
    for (int page = first; page < first + n_pages; page++) {
        for (int i = 0; i < 40; i++) {
            gint64 start_ns = (page + 1) * 100 * US + i * US;
            begin(self, "step", start_ns);
            point(self, start_ns, KYMO_KIND_COUNTER, "depth", INT(page + i % 3));
            end(self, start_ns + 500 + page);
        }
        turn_page(self);
    }
}

/* Both streams get summaries up to level 3. */
static void write_pyramid(Recording *self)
{
    open_thread(self, PROGRAM_PID + 2, "pyramid");
    begin(self, "batch", 50 * US);
    write_pages(self, 0, 18);
    end(self, 2 * MS);
    close_thread(self, 0);
}

/* Columns of each width in both sizes of palette, with values that are not in them. */
static void write_palettes(Recording *self)
{
    static const char *const names[] = {"tile a", "tile b", "tile c", "tile d", "tile e"};
    open_thread(self, PROGRAM_PID + 3, "palettes");
    gint64 now_ns = 8 * MS;
    for (int variety = 1; variety <= 5; variety += 4) {
        for (int i = 0; i < 2100; i++) {
            begin(self, names[i % variety], now_ns += 3);
            note(self, KYMO_KIND_ARG, "index", INT(i * i % variety));
            end(self, now_ns += i % 1000 == 999 ? 70000 : 5 + i % variety);
        }
        turn_page(self);
    }
    close_thread(self, 0);
}

/* It starts before the trace does, and its clock has 2.5 ns to a tick and starts half a one in. */
static void write_track(Recording *self)
{
    open_thread(self, 0, "GPU");
    begin(self, "draw", -500 * US);
    end(self, -500 * US + 400001);
    self->pen.draft->ops.line.rate = KYMO_RATE_OF_NS * 5 / 2;
    self->pen.draft->ops.line.fraction = KYMO_RATE_OF_NS / 2;
    close_thread(self, 0);
}

static void write_layers(Recording *self)
{
    const KymoThread owner = {.process = 1, .pid = PROGRAM_PID, .tid = PROGRAM_PID, .name = "app"};
    KymoLayerWriter *states = kymo_layer_writer_new(KYMO_LAYER_SWITCHES);
    kymo_layer_writer_set_state(states, site(self, KYMO_KIND_ON_CPU, "CPU 0"), TRUE, 1 * MS);
    kymo_layer_writer_set_state(states, site(self, KYMO_KIND_OFF_CPU, "sleeping"), FALSE,
                                4500 * US);
    kymo_layer_writer_set_state(states, site(self, KYMO_KIND_ON_CPU, "CPU 1"), TRUE, 5500 * US);
    kymo_layer_writer_set_state(states, site(self, KYMO_KIND_OFF_CPU, "preempted"), FALSE, 11 * MS);
    kymo_layer_writer_set_state(states, 0, FALSE, 11250 * US);
    kymo_layer_writer_write(states, self->writer, self->pen.draft, &owner, TRUE);
    kymo_layer_writer_free(states);

    guint32 stack[2];
    stack[0] = site(self, KYMO_KIND_SAMPLED, "read_map");
    stack[1] = site(self, KYMO_KIND_SAMPLED, "main");
    KymoLayerWriter *samples = kymo_layer_writer_new(KYMO_LAYER_SAMPLES);
    kymo_layer_writer_add_sample(samples, stack, 2, 3 * MS);
    kymo_layer_writer_add_sample(samples, stack, 2, 4 * MS);
    kymo_layer_writer_add_sample(samples, stack + 1, 1, 9 * MS);
    kymo_layer_writer_write(samples, self->writer, self->pen.draft, &owner, TRUE);
    kymo_layer_writer_free(samples);
}

static void write_plain_tables(KymoWriter *writer)
{
    static const char *const statements[] = {
        "UPDATE processes SET ending = 'exit 0'",
        "UPDATE descriptors SET enabled = 0, mode = 'off-with-children' WHERE name = 'parse'",
        "INSERT INTO flag_changes SELECT 15000000, id, mode, 'on', 'par*' FROM descriptors WHERE "
        "name = 'parse'",
        "INSERT INTO flag_changes VALUES (16000000, NULL, 'forced', NULL, 'later*')",
        "INSERT INTO pauses VALUES (100, 18000000, 18500000)",
        "INSERT INTO environment VALUES (100, 'process', 'command', 'app cave.map'), (100, "
        "'warnings', 'example', 'a stored warning')",
        "INSERT INTO losses VALUES (100, 101, 7000000, 12, 'the spool was full', 250000)",
        "INSERT INTO benchmarks VALUES ('sort', NULL, 4, NULL, 2, 1024.5, 256, 'pair-1'), "
        "('broken', 'signal 6', 0, NULL, NULL, NULL, NULL, NULL), ('idle', NULL, 0, 'no input', "
        "NULL, NULL, NULL, NULL)",
        "INSERT INTO benchmark_samples VALUES ('sort', 100, 10, 5000, 100, 4900, 20, NULL, 1), "
        "('sort', 100, 10, 5200, NULL, NULL, NULL, 31000, NULL)",
        "INSERT INTO benchmark_references VALUES ('sort', 100, 'clock', 777), ('sort', 100, "
        "'kilobytes', 64)",
        "INSERT INTO benchmark_metrics VALUES ('sort', 'hit rate', 0.75, 'ratio', 0)",
        "INSERT INTO benchmark_counts VALUES ('sort', 100, 100, 10, 'instructions', 30000, 1)",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(statements); i++)
        kymo_writer_run(writer, statements[i], NULL, 0);
}

/* Both recordings are on one clock, which is at start_ns in the merged trace as this one begins. */
static void write_origin(const Recording *self, const char *name, gint64 start_ns)
{
    const gint64 new_year_2020_ns = G_GINT64_CONSTANT(1577836800) * 1000 * MS;
    kymo_writer_set_meta(self->writer, "wall_start_ns", KYMO_INT(new_year_2020_ns + start_ns));
    kymo_writer_set_meta(self->writer, "monotonic_start_ns", KYMO_INT(start_ns));
    kymo_writer_set_meta(self->writer, "monotonic_clock", KYMO_STRING("example"));
    kymo_writer_set_environment(self->writer, 0, "cpu", "model", "Example 1", TRUE);
    kymo_writer_add_process(self->writer, self->pid, name, 0);
}

gboolean kymo_write_program(KymoWriter *writer, gpointer unused, GError **error)
{
    g_autoptr(KymoDraft) draft = kymo_draft_new();
    Recording self = {writer, PROGRAM_PID, {.draft = draft}};
    write_origin(&self, "app", 0);
    write_main(&self);
    write_worker(&self);
    write_pyramid(&self);
    write_palettes(&self);
    write_track(&self);
    write_layers(&self);
    write_plain_tables(writer);
    return kymo_writer_finish(writer, 20 * MS, error);
}

gboolean kymo_write_helper(KymoWriter *writer, gpointer unused, GError **error)
{
    if (!kymo_writer_start_flight(writer, error))
        return FALSE;
    g_autoptr(KymoDraft) draft = kymo_draft_new();
    Recording self = {writer, HELPER_PID, {.draft = draft}};
    write_origin(&self, "helper", 10 * MS);
    open_thread(&self, HELPER_PID, "flight");
    write_pages(&self, 0, 2);
    begin(&self, "batch", 350 * US);
    turn_page(&self);
    write_pages(&self, 3, 2);
    kymo_writer_keep_newest(writer, 0); /* which leaves the last two pages of each stream */
    kymo_thread_writer_free(self.pen.thread);
    self.pen.thread = kymo_thread_writer_resume(writer, 1);
    write_pages(&self, 5, 13);
    close_thread(&self, 2 * MS);
    kymo_writer_run(writer, "UPDATE processes SET ending = 'signal 11 (SIGSEGV)'", NULL, 0);
    return kymo_writer_finish(writer, 2 * MS, error);
}
