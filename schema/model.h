/* What a trace holds. Times are nanoseconds from the start of the trace, and may be negative on a
 * named track. Every string is valid UTF-8. */
#pragma once

#include <glib.h>

#define KYMO_ERROR (kymo_error_quark())
GQuark kymo_error_quark(void);

typedef enum {
    KYMO_ERROR_FAILED,
    KYMO_ERROR_NOT_A_TRACE,
    KYMO_ERROR_NEWER_FORMAT,
    KYMO_ERROR_DAMAGED,
    KYMO_ERROR_DISK_FULL,
    KYMO_ERROR_CANCELLED,
    KYMO_ERROR_REPLACED, /* another file has taken its name */
} KymoError;

typedef enum {
    KYMO_KIND_BLOCK,
    KYMO_KIND_EVENT,
    KYMO_KIND_MARKER,
    KYMO_KIND_COUNTER,
    KYMO_KIND_ARG,
    KYMO_KIND_WAIT, /* a block during which the thread waited for the recorder */
    /* Points that are paired when the trace is finished; see pairing.h. */
    KYMO_KIND_FRAME,
    KYMO_KIND_SPAN, /* this and the next two have the span's name, and its id for value */
    KYMO_KIND_SPAN_END,
    KYMO_KIND_SPAN_NOTE, /* says which span the thread's next KYMO_KIND_SPAN_ARG is for */
    KYMO_KIND_SPAN_ARG,  /* named after its key, or "" for the label */
    KYMO_KIND_FLOW_OUT,
    KYMO_KIND_FLOW_IN,
    /* The blocks of layers. */
    KYMO_KIND_ON_CPU,  /* named KYMO_CPU_PREFIX and its number */
    KYMO_KIND_OFF_CPU, /* KYMO_PREEMPTED, or "sleeping" */
    KYMO_KIND_SAMPLED, /* a function */
    /* The key of an argument that is a perf event's count: an integer, or a real for an estimate.
     */
    KYMO_KIND_PERF_EVENT,
    KYMO_KIND_COUNT,
} KymoKind;

#define KYMO_CPU_PREFIX "CPU "
#define KYMO_PREEMPTED "preempted"
#define KYMO_MISSING_CALLERS "[callers missing]"
/* Where switches cannot be traced, blocks have this count: their nanoseconds off the CPU. */
#define KYMO_OFF_CPU_KEY "off-cpu"
/* The section of the environment whose values are shown as warnings. */
#define KYMO_WARNINGS_SECTION "warnings"

/* Whether the program's sites make such descriptors, so that they can be switched on and off. */
static inline gboolean kymo_kind_is_of_site(KymoKind kind)
{
    return kind != KYMO_KIND_WAIT && (kind < KYMO_KIND_ON_CPU || kind > KYMO_KIND_PERF_EVENT);
}

/* What the kernel saw of a thread is stored like further threads, beside that of its own blocks. */
typedef enum {
    KYMO_LAYER_BLOCKS,
    KYMO_LAYER_SWITCHES, /* blocks: its states, with those on a CPU again at depth 1 */
    KYMO_LAYER_SAMPLES,  /* blocks: the frames of its stacks; points: each one's innermost frame */
    KYMO_LAYER_COUNT,
} KymoLayer;

/* 997 Hz, which falls in step with no round period. A sample's blocks last exactly this long. */
#define KYMO_SAMPLE_PERIOD_NS 1003009

/* The stored ids of those further threads start here. */
#define KYMO_FIRST_LAYER_ROW (1U << 30)

/* A literal statement about the table that holds a thread's row. */
#define KYMO_THREAD_SQL(row, before, after)                              \
    ((row) >= KYMO_FIRST_LAYER_ROW ? before " main.layer_threads " after \
                                   : before " main.threads " after)

static inline gboolean kymo_kind_is_paired(KymoKind kind)
{
    return kind >= KYMO_KIND_FRAME && kind <= KYMO_KIND_FLOW_IN;
}

/* The word in descriptors.kind. */
const char *kymo_kind_name(KymoKind kind);

#define KYMO_NO_COLOR (-1)

typedef struct {
    guint32 id;      /* from 1 */
    guint32 name_id; /* the lowest id among blocks of this name, or among other kinds of it */
    KymoKind kind;
    const char *name;
    const char *file;
    const char *unit; /* or NULL */
    int line;
    gint32 color; /* 0xRRGGBB or KYMO_NO_COLOR */
    gboolean enabled;
    guint mode; /* a KymoMode; for a writer, enabled decides whether it is off */

} KymoDescriptor;

/* Sets name_id, given descriptors in the order of their ids and two string tables that start empty
 * and borrow the names. */
void kymo_descriptor_find_name_id(KymoDescriptor *descriptor, GHashTable *const tables[2]);

typedef struct {
    guint32 id; /* from 1 */
    int pid;
    const char *name;
    const char *ending; /* NULL if unknown */
    gint64 start_ns, end_ns;
} KymoProcess;

/* An import gives pids and tids from this on to what has none that fits. They mean nothing. */
#define KYMO_FIRST_INVENTED_ID 2140000001

/* A thread's records are kept as two streams of pages. */
typedef enum {
    KYMO_STREAM_BLOCKS,
    KYMO_STREAM_POINTS, /* events, markers and counter values */
    KYMO_STREAM_COUNT,
} KymoStream;

typedef struct {
    guint32 id; /* from 1 */
    guint32 process;
    int pid;
    int tid; /* 0 for a named track, which takes several threads of one name if blocks overlap */
    const char *name;
    gint64 start_ns, end_ns;
    guint32 depths; /* the deepest block's depth + 1 */
    gint64 n_blocks, n_points;
    gint64 first_block_id; /* a block's id in SQL is this + its ordinal */
    gint64 next_ordinal;   /* above every ordinal */
    gint64 first_page[KYMO_STREAM_COUNT], end_page[KYMO_STREAM_COUNT];
    KymoLayer layer;
    guint32 layer_row; /* its stored id, unless the layer is that of blocks */
} KymoThread;

/* A row of frames, spans or flows, which is stored like a thread whose blocks are all at depth 0.
 */
typedef struct {
    guint32 thread;     /* where it is among the threads, past the real ones */
    guint32 descriptor; /* gives the name, and the kind: a frame, a span or a flow's way out */
    guint32 row;        /* among the lanes of that name in its process */
    /* 0, unless what it holds may overlap. It is then a pile: each block is an instant at the end
     * of what it stands for, which lasted at most this long. */
    gint64 reach_ns;
} KymoLaneInfo;

typedef enum { KYMO_VALUE_NONE, KYMO_VALUE_INT, KYMO_VALUE_REAL, KYMO_VALUE_TEXT } KymoValueType;

typedef struct {
    KymoValueType type;
    union {
        gint64 integer;
        double real;
        const char *text;
    };
} KymoValue;

#define KYMO_NO_BLOCK (-1)

typedef struct {
    guint32 thread;
    guint32 descriptor;
    gint64 ordinal; /* counts the thread's blocks in the order they began */
    gint64 parent;  /* an ordinal, or KYMO_NO_BLOCK */
    gint64 start_ns, end_ns, self_ns;
    guint32 depth;
    gboolean unfinished; /* its end was never seen; end_ns is the last time known */
    const char *text;    /* or NULL */
} KymoBlock;

typedef struct {
    guint32 key; /* a descriptor */
    KymoValue value;
} KymoArg;

/* An event or marker, whose value is its text or none, or one value of a counter. */
typedef struct {
    gint64 time_ns;
    guint32 descriptor;
    KymoValue value;
} KymoPoint;

/* One block or point, or a stretch of neighbours too close together to tell apart. */
typedef struct {
    gint64 start_ns, end_ns;
    gint64 count;
    guint32 lane;       /* the depth of blocks, the descriptor of points */
    guint32 descriptor; /* of the longest block */
    union {
        struct {
            gint64 busy_ns, longest_ns;
            gboolean unfinished;
        };
        struct {
            double min, max; /* of a counter, leaving NaN out unless there is nothing else */
            double last;
        };
    };
    const char *text; /* when count is 1: the start of the label, or NULL */
} KymoRun;

/* How the reason in `losses` starts for calls that --min-duration left out. Nanoseconds follow. */
#define KYMO_SHORT_CALLS_REASON "left out by --min-duration: calls shorter than "

/* Hears how far a long job is, from 0 to 1. Returning FALSE ends it with KYMO_ERROR_CANCELLED. */
typedef gboolean (*KymoProgress)(double fraction, gpointer data);

/* FALSE, with that error for the file at path, if progress says to stop. progress may be NULL. */
gboolean kymo_report_progress(KymoProgress progress, gpointer data, double fraction,
                              const char *path, GError **error);
