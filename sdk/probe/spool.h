/* The spool: a file in shared memory between the processes of one trace and their recorder.
 *
 *   | KymoSpool | rules, twice | large chunks, 64 KiB each | small chunks, 4 KiB each ... grows |
 *
 * A thread claims a chunk by clearing its bit in a free map, writes records into it and marks it
 * full. The recorder reads up to the published length at any time, and sets the bit again only
 * after the chunk's records are committed to the trace, so each record is always in one of the two.
 * Small chunks also hold the descriptors, and a KymoMember for each process.
 *
 * Only the recorder makes the file and grows it. Nothing here is locked, so a process may be killed
 * at any instruction. The recorder trusts nothing that it reads here. */
#pragma once

#include "sdk/perf/plan.h"
#include "sdk/probe/clocks.h"

#include <kymo/kymo.h>

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define KYMO_SPOOL_MAGIC 0x324c5053204f4d4bULL /* the last byte is the layout's version */

enum {
    KYMO_SMALL_BYTES = 4096,
    KYMO_LARGE_BYTES = 65536,
    KYMO_MAX_SMALL = 131072,
    KYMO_MAX_LARGE = 65536,
    KYMO_MAX_DESCRIPTORS = (1 << (KYMO_TAG_BITS_ - KYMO_TYPE_BITS_)) - 1,
    KYMO_MAX_TEXT = 60000,
    KYMO_MAX_NAME = 2047,
    KYMO_MAX_FILE = 1023,
    KYMO_MAX_UNIT = 63,
    KYMO_DESCRIPTOR_BUCKETS = 32768,
    KYMO_DEMAND_TO_WAKE = 65536,
};

typedef enum { KYMO_SMALL, KYMO_LARGE, KYMO_SIZE_COUNT } KymoChunkSize;

typedef enum {
    KYMO_SPOOL_GONE,      /* what a thread reads once its process has left: zeroed memory */
    KYMO_SPOOL_LISTENING, /* no trace is open: every gate is off, and only facts are kept */
    KYMO_SPOOL_RECORDING,
    KYMO_SPOOL_FAILED,    /* the trace cannot be written: count what does not fit */
    KYMO_SPOOL_FINISHING, /* nothing more is taken */
    KYMO_SPOOL_FINISHED,
} KymoSpoolState;

typedef enum { KYMO_COUNTER_NONE, KYMO_COUNTER_X86, KYMO_COUNTER_ARM } KymoCounter;

#if defined __x86_64__
#define KYMO_NATIVE_COUNTER KYMO_COUNTER_X86
#elif defined __aarch64__
#define KYMO_NATIVE_COUNTER KYMO_COUNTER_ARM
#else
#define KYMO_NATIVE_COUNTER KYMO_COUNTER_NONE
#endif

typedef struct {
    uint32_t max_large;
    uint32_t rules_room; /* in bytes, for each of the two copies */
} KymoGeometry;

typedef struct {
    uint64_t magic;
    KymoGeometry geometry;
    uint32_t counter; /* the cycle counter that the kernel trusts */
    _Atomic uint32_t never_wait;
    _Atomic uint32_t state;
    _Atomic uint32_t recorder; /* a robust futex: the kernel marks it when the recorder dies */
    _Atomic uint32_t failure_told;
    _Atomic uint32_t large_scarce; /* there are too few to wait for one */
    _Atomic uint32_t exhausted;    /* the file cannot grow and no small chunk will come free */
    _Atomic uint32_t has_waited;
    _Atomic uint32_t has_new_pause; /* a KYMO_FACT_PAUSE is in some chunk */
    _Atomic uint32_t has_functions; /* some descriptor is_call */
    _Atomic int64_t min_call_ns;
    int64_t heartbeat_ns; /* when the recorder last woke */
    int32_t error;        /* an errno, with message, if the trace could not be written */

    _Alignas(64) _Atomic uint32_t doorbell; /* a futex that wakes the recorder */
    _Atomic uint32_t demand;   /* grows with each claim, and rings at KYMO_DEMAND_TO_WAKE */
    _Atomic uint32_t releases; /* a futex that wakes threads waiting for a chunk */
    _Atomic uint32_t starving; /* some thread found no chunk */
    _Atomic uint32_t n_chunks[KYMO_SIZE_COUNT]; /* that the file has room for so far */
    _Atomic uint32_t next_large;                /* where the search for a free one starts */
    _Atomic uint32_t n_members, n_threads, n_descriptors;
    _Atomic uint32_t newest_descriptor; /* offsets of descriptors are in words */
    _Atomic uint32_t descriptor_room;
    _Atomic uint32_t expected; /* processes that are about to join */
    _Atomic int64_t expected_since_ns;

    /* The recorder writes new rules over the copy that is not in use, and then counts up. */
    _Alignas(64) _Atomic uint32_t rules_generation; /* its lowest bit is the copy in use */
    _Atomic uint32_t rules_bytes[2];
    _Atomic uint32_t paused;       /* KYMO_TRAIT_PAUSED or 0; the generation moves with it too */
    _Atomic uint32_t flag_changes; /* a futex that counts up after gates have changed */

    KymoPerfPlan perf;
    _Atomic uint32_t n_starts; /* asked for from outside, even of a trace that was running */

    char message[1024];
    char recording[PATH_MAX]; /* the unfinished trace */
    char output[PATH_MAX];    /* its name once it is finished */
    _Alignas(64) _Atomic uint64_t free_small[KYMO_MAX_SMALL / 64];
    _Atomic uint64_t free_large[KYMO_MAX_LARGE / 64];
    _Atomic uint32_t descriptor_buckets[KYMO_DESCRIPTOR_BUCKETS];
} KymoSpool;

typedef enum {
    KYMO_CHUNK_BLANK, /* free, or claimed and not yet filled in */
    KYMO_CHUNK_WRITING,
    KYMO_CHUNK_FULL,
    KYMO_CHUNK_LAST, /* its thread has ended */
    KYMO_CHUNK_MEMBER,
    KYMO_CHUNK_DESCRIPTORS,
} KymoChunkUse;

typedef struct {
    KymoChunkHead head;
    _Atomic uint32_t use;
    uint32_t member;
    uint32_t thread; /* a serial number, since tids are reused */
    uint32_t seq;
    int32_t tid;
    uint32_t capacity;              /* in words */
    _Atomic uint64_t lost;          /* records that found no room after this chunk */
    uint64_t first_loss, last_loss; /* in ticks; last_loss is set when room is found again */
} KymoChunk;

enum { KYMO_CHUNK_HEADER_WORDS = sizeof(KymoChunk) / 8 };

/* Types after those in <kymo/inline.h>. Where the first word holds no ticks it holds a size. */
enum {
    KYMO_RECORD_INSTANT_TEXT = 5, /* a size, the text */
    KYMO_RECORD_COUNTER_INT,      /* the value */
    KYMO_RECORD_COUNTER_REAL,
    KYMO_RECORD_ARG_INT, /* no ticks; the value */
    KYMO_RECORD_ARG_REAL,
    KYMO_RECORD_ARG_TEXT, /* no ticks; the text. Descriptor 0 makes it the block's label */
    KYMO_RECORD_WAIT,     /* the ticks that the wait took */
    KYMO_RECORD_CUT,      /* how many blocks ended while there was no room to say so */
    KYMO_RECORD_THREAD_END,
    KYMO_RECORD_FACT, /* no ticks; a KymoFactType for descriptor; a KymoFactNumbers, then strings */
    /* A count for the block of that descriptor that ends next. In place of ticks: 4 times its index
     * in the plan, plus the marks below. Then the value. */
    KYMO_RECORD_COUNT,
};

enum { KYMO_COUNT_ESTIMATED = 1, KYMO_COUNT_OF_BEGIN = KYMO_RECORD_OPEN_ };

typedef enum {
    KYMO_FACT_THREAD_NAME,        /* name */
    KYMO_FACT_SYSTEM_THREAD_NAME, /* name */
    KYMO_FACT_ENVIRONMENT,        /* section, key, value */
    KYMO_FACT_MODULE,             /* is the program; path */
    KYMO_FACT_SAMPLE,             /* pid, iterations, duration; benchmark, more numbers as text */
    KYMO_FACT_SAMPLE_COUNT, /* pid, iterations, count; benchmark, event, more numbers as text */
    KYMO_FACT_REFERENCE,    /* pid, duration; benchmark, reference */
    KYMO_FACT_TRAITS,       /* threads, bytes, items; benchmark, why it was skipped */
    KYMO_FACT_RESULT,       /* traced iterations, KymoOutcome, pid or 0; benchmark, failure */
    KYMO_FACT_TRACK_BLOCK,  /* descriptor, start, end; track, label */
    KYMO_FACT_PAUSE,        /* its start, and its end or 0 */
} KymoFactType;

/* A benchmark that a pid has begun counts as failed until that pid gives its result. */
typedef enum { KYMO_OUTCOME_WELL, KYMO_OUTCOME_FAILED, KYMO_OUTCOME_BEGUN } KymoOutcome;

enum { KYMO_FACT_FIELDS = 3 };
typedef int64_t KymoFactNumbers[KYMO_FACT_FIELDS];

typedef struct {
    _Atomic int32_t gate; /* follows from traits */
    _Atomic uint32_t traits;
    _Atomic uint32_t generation; /* of the rules that gave the traits, when it was registered */
    uint32_t first_traits;       /* before any rule */
    uint32_t older;              /* the one registered before it */
    uint32_t chained;            /* the next in its bucket */
    uint32_t hash;
    uint32_t kind;
    int32_t line;
    uint32_t color;
    uint32_t is_call;
    char strings[]; /* name, file and unit, each ending in NUL */
} KymoSpooledDescriptor;

#define KYMO_GATE_OFF INT32_MIN

/* A descriptor's traits: its id shifted into place, its KymoMode above that, and two marks. */
enum {
    KYMO_TRAIT_TAG = KYMO_MAX_DESCRIPTORS << KYMO_TYPE_BITS_,
    KYMO_TRAIT_MODE = 7 << KYMO_TAG_BITS_,
    KYMO_TRAIT_WATCHED = 8 << KYMO_TAG_BITS_, /* by a KymoBlockWatcher */
    KYMO_TRAIT_PAUSED = 16 << KYMO_TAG_BITS_,
};

static inline KymoMode kymo_traits_mode(uint32_t traits)
{
    return (traits & KYMO_TRAIT_MODE) >> KYMO_TAG_BITS_;
}

static inline uint32_t kymo_traits_with_mode(uint32_t traits, uint32_t mode)
{
    return (traits & ~KYMO_TRAIT_MODE) | (mode << KYMO_TAG_BITS_ & KYMO_TRAIT_MODE);
}

static inline void kymo_descriptor_set_traits(KymoSpooledDescriptor *descriptor, uint32_t traits)
{
    KymoMode mode = kymo_traits_mode(traits);
    bool is_special = descriptor->kind == KYMO_SITE_BLOCK && !(traits & KYMO_TRAIT_PAUSED) &&
                      (mode & KYMO_MODE_WITHOUT_CHILDREN ||
                       (traits & KYMO_TRAIT_WATCHED && !(mode & KYMO_MODE_OFF)));
    int32_t off = traits & KYMO_TRAIT_PAUSED || mode & KYMO_MODE_OFF ? KYMO_GATE_OFF : 0;
    atomic_store(&descriptor->traits, traits);
    atomic_store(&descriptor->gate, is_special ? 0 : (int32_t)(traits & KYMO_TRAIT_TAG) | off);
}

typedef enum {
    KYMO_LOSS_NO_ROOM,
    KYMO_LOSS_SIGNAL,
    KYMO_LOSS_DESCRIPTOR,
    KYMO_LOSS_TEXT_CUT,
    KYMO_LOSS_BAD_ARGUMENT,
    KYMO_LOSS_UNBALANCED,
    KYMO_LOSS_UNNAMED_SAMPLE,
    KYMO_LOSS_ADAPTER_FULL,
    KYMO_LOSS_DUMP_SKIPPED,
    KYMO_LOSS_COUNT,
} KymoLoss;

typedef enum {
    KYMO_REQUEST_NONE, /* the recorder sets this again as its answer */
    KYMO_REQUEST_SNAPSHOT,
    KYMO_REQUEST_LEAVE,  /* finishes the trace if no other process is in it */
    KYMO_REQUEST_FINISH, /* finishes it in any case */
    KYMO_REQUEST_START,  /* opens a trace for a program that is listening */
    KYMO_REQUEST_STOP,   /* finishes it, and the program goes on listening */
} KymoRequest;

typedef struct {
    KymoChunk chunk; /* only use and member are set */
    int32_t pid;
    uint32_t has_counter;   /* else its ticks are nanoseconds */
    uint32_t is_supervisor; /* `kymo record`, which holds the trace open but is not in it */
    _Atomic uint32_t request;
    int32_t rank;      /* in an MPI job, or -1 */
    int32_t answer;    /* an errno */
    int32_t ended_pid; /* with wait_status: itself on exit, or the supervisor's command */
    int32_t wait_status;
    _Atomic uint32_t wants_switches;
    _Atomic uint32_t switches_asked, switches_answered; /* they count; the second is a futex */
    int32_t switches_error;                             /* the answer: an errno */
    uint64_t pid_namespace;
    uint64_t image; /* differs after exec */
    int64_t start_ns;
    _Atomic uint64_t lost[KYMO_LOSS_COUNT];
    char name[256];
    char text[3072]; /* a request's path, then the reason it failed */
} KymoMember;

_Static_assert(sizeof(KymoMember) <= KYMO_SMALL_BYTES, "a member is a small chunk");
_Static_assert(sizeof(KymoChunk) == 64, "the header is one cache line");

/* What the recorder writes to descriptor 3 once it is ready. */
typedef struct {
    int32_t error;
    char text[PATH_MAX]; /* the spool's path, or the reason */
} KymoGreeting;

enum { KYMO_GREETING_FD = 3 };

/* A spool that has served no trace yet has no name, but the recorder's descriptor for it does. */
#define KYMO_NAMELESS_PREFIX "/proc/"

/* Makes a recorder open no trace until it is asked to. */
#define KYMO_LISTEN_ARGUMENT "--listen"

static inline size_t kymo_chunk_bytes(KymoChunkSize size)
{
    return size == KYMO_LARGE ? KYMO_LARGE_BYTES : KYMO_SMALL_BYTES;
}

static inline size_t kymo_chunk_offset(KymoGeometry geometry, KymoChunkSize size, size_t index)
{
    size_t header = (sizeof(KymoSpool) + 2 * (size_t)geometry.rules_room) / KYMO_LARGE_BYTES + 1;
    size_t first = header + (size == KYMO_SMALL ? geometry.max_large : 0);
    return first * KYMO_LARGE_BYTES + index * kymo_chunk_bytes(size);
}

static inline size_t kymo_rules_offset(KymoGeometry geometry, uint32_t generation)
{
    return sizeof(KymoSpool) + (size_t)(generation & 1) * geometry.rules_room;
}

/* The address space to map, so that growth needs no remapping. */
static inline size_t kymo_spool_reach(KymoGeometry geometry)
{
    return kymo_chunk_offset(geometry, KYMO_SMALL, KYMO_MAX_SMALL);
}

static inline _Atomic uint64_t *kymo_free_map(KymoSpool *spool, KymoChunkSize size)
{
    return size == KYMO_LARGE ? spool->free_large : spool->free_small;
}

static inline bool kymo_recorder_died(KymoSpool *spool)
{
    return atomic_load(&spool->recorder) & FUTEX_OWNER_DIED;
}

static inline void kymo_futex_wait(_Atomic uint32_t *word, uint32_t seen, long timeout_ms)
{
    struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000};
    syscall(SYS_futex, word, FUTEX_WAIT, seen, &timeout, NULL, 0);
}

static inline void kymo_futex_wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static inline void kymo_ring(KymoSpool *spool)
{
    if (atomic_exchange(&spool->doorbell, 1) == 0)
        kymo_futex_wake(&spool->doorbell);
}
