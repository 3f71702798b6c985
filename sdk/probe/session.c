#include "sdk/probe/session.h"

#include "sdk/probe/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Thousands of threads may wait at once, and must leave the recorder its CPU. */
enum { CROWD_LIFE_CHECK_MS = 250 };
enum { NO_CHUNK = INT32_MAX, LIFE_CHECK_MS = 50, SMALL_CHUNKS_THAT_COUNT = 256 };

int kymo_session_open(KymoSession *session, const char *spool_path)
{
    bool is_nameless = strncmp(spool_path, KYMO_NAMELESS_PREFIX, strlen(KYMO_NAMELESS_PREFIX)) == 0;
    int fd = open(spool_path,
                  O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | (is_nameless ? 0 : O_NOFOLLOW));
    if (fd < 0)
        return -errno;

    struct {
        uint64_t magic;
        KymoGeometry geometry;
    } start;
    int result = -EPROTO;
    if (pread(fd, &start, sizeof start, 0) == sizeof start && start.magic == KYMO_SPOOL_MAGIC) {
        KymoSpool *spool = kymo_map(NULL, kymo_spool_reach(start.geometry), MAP_SHARED, fd);
        result = spool ? 0 : -errno;
        *session = (KymoSession){.spool = spool, .geometry = start.geometry};
    }
    close(fd);
    if (result == 0) {
        KymoCounter counter = session->spool->counter;
        session->has_counter = counter != KYMO_COUNTER_NONE && counter == KYMO_NATIVE_COUNTER;
        /* A core dump of the program has no use for it. */
        madvise(session->spool, kymo_spool_reach(session->geometry), MADV_DONTDUMP);
    }
    return result;
}

/* Returns the index of the lowest free chunk from first on, or NO_CHUNK. */
static uint32_t claim_from(_Atomic uint64_t *map, uint32_t first, uint32_t end)
{
    for (uint32_t word = first / 64; word * 64 < end; word++) {
        uint64_t wanted = word == first / 64 ? ~0ULL << first % 64 : ~0ULL;
        uint64_t free = atomic_load_explicit(&map[word], memory_order_relaxed);
        while ((free & wanted) != 0) {
            int bit = __builtin_ctzll(free & wanted);
            /* Acquire: pairs with the recorder's release, after its last read of the chunk. */
            if (atomic_compare_exchange_weak_explicit(&map[word], &free, free & ~(1ULL << bit),
                                                      memory_order_acquire, memory_order_relaxed))
                return word * 64 + bit;
        }
    }
    return NO_CHUNK;
}

/* Large chunks are taken in turn: writing to one that is still in the recorder's cache is slow. */
static KymoChunk *try_claim(const KymoSession *session, KymoChunkSize size)
{
    KymoSpool *spool = session->spool;
    _Atomic uint64_t *map = kymo_free_map(spool, size);
    uint32_t count = atomic_load(&spool->n_chunks[size]);
    uint32_t first =
        size == KYMO_LARGE ? atomic_load_explicit(&spool->next_large, memory_order_relaxed) : 0;
    uint32_t index = claim_from(map, first, count);
    if (index == NO_CHUNK && first > 0)
        index = claim_from(map, 0, count);
    if (index == NO_CHUNK)
        return NULL;
    if (size == KYMO_LARGE)
        atomic_store_explicit(&spool->next_large, index + 1, memory_order_relaxed);
    return (void *)((char *)spool + kymo_chunk_offset(session->geometry, size, index));
}

/* Wakes the recorder once a quarter of the chunks have been taken since it last woke. */
static void add_demand(const KymoSession *session, KymoChunkSize size)
{
    uint32_t count = atomic_load(&session->spool->n_chunks[size]);
    if (size == KYMO_SMALL && count > SMALL_CHUNKS_THAT_COUNT)
        count = SMALL_CHUNKS_THAT_COUNT;
    uint32_t weight = 4 * KYMO_DEMAND_TO_WAKE / (count + 1) + 1;
    if (atomic_fetch_add(&session->spool->demand, weight) + weight >= KYMO_DEMAND_TO_WAKE)
        kymo_ring(session->spool);
}

KymoChunk *kymo_session_claim(const KymoSession *session, KymoChunkSize *size, bool may_wait,
                              bool *waited)
{
    KymoSpool *spool = session->spool;
    for (;;) {
        uint32_t releases = atomic_load(&spool->releases);
        uint32_t state = atomic_load(&spool->state);
        if (state == KYMO_SPOOL_GONE || state >= KYMO_SPOOL_FINISHING)
            return NULL;
        bool failed = state == KYMO_SPOOL_FAILED || kymo_recorder_died(spool);
        if (failed && state != KYMO_SPOOL_LISTENING)
            kymo_session_tell_failure(session);

        KymoChunk *chunk = try_claim(session, *size);
        if (chunk == NULL && *size == KYMO_LARGE && atomic_load(&spool->large_scarce)) {
            *size = KYMO_SMALL;
            chunk = try_claim(session, *size);
        }
        if (chunk != NULL) {
            add_demand(session, *size);
            return chunk;
        }
        if (failed)
            return NULL;
        if (!atomic_load(&spool->starving) || may_wait) {
            atomic_store(&spool->starving, 1);
            kymo_ring(spool);
        }
        if (!may_wait || (*size == KYMO_SMALL && atomic_load(&spool->exhausted)))
            return NULL;
        atomic_store(&spool->has_waited, 1);
        kymo_futex_wait(&spool->releases, releases, CROWD_LIFE_CHECK_MS);
        *waited = true;
    }
}

void kymo_session_expect(const KymoSession *session)
{
    atomic_store(&session->spool->expected_since_ns, kymo_monotonic_ns());
    atomic_fetch_add(&session->spool->expected, 1);
}

static int32_t mpi_rank(void)
{
    const char *rank = secure_getenv("PMIX_RANK");
    if (rank == NULL)
        rank = secure_getenv("PMI_RANK");
    return rank && *rank >= '0' && *rank <= '9' ? (int32_t)strtol(rank, NULL, 10) : -1;
}

static void describe_process(KymoMember *member)
{
    struct stat namespace;
    member->pid = getpid();
    member->pid_namespace = stat("/proc/self/ns/pid", &namespace) == 0 ? namespace.st_ino : 0;
    member->rank = mpi_rank();
    member->start_ns = kymo_monotonic_ns();
    kymo_copy_string(member->name, program_invocation_short_name, sizeof member->name - 1);

    /* These bytes also seed the stack protector, so only a digest of them leaves the process. */
    const char *random = (const char *)getauxval(AT_RANDOM); // NOLINT(performance-no-int-to-ptr)
    member->image = random ? kymo_hash(KYMO_HASH_SEED, random, 16) : 0;
}

int kymo_session_join(KymoSession *session, bool is_supervisor, bool was_expected)
{
    KymoSpool *spool = session->spool;
    if (!was_expected)
        kymo_session_expect(session);

    KymoChunkSize size = KYMO_SMALL;
    bool waited = false;
    KymoMember *member = (KymoMember *)kymo_session_claim(session, &size, true, &waited);
    if (member != NULL) {
        describe_process(member);
        member->has_counter = session->has_counter;
        member->is_supervisor = is_supervisor;
        member->ended_pid = 0;
        atomic_store(&member->wants_switches, false);
        atomic_store(&member->switches_answered, atomic_load(&member->switches_asked));
        atomic_store(&member->request, KYMO_REQUEST_NONE);
        for (int i = 0; i < KYMO_LOSS_COUNT; i++)
            atomic_store(&member->lost[i], 0);
        session->member = member;
        session->member_id = member->chunk.member = atomic_fetch_add(&spool->n_members, 1) + 1;
        atomic_store(&member->chunk.use, KYMO_CHUNK_MEMBER);
    }

    /* The recorder may have given up on the count, and cleared it. */
    uint32_t expected = atomic_load(&spool->expected);
    while (expected > 0 && !atomic_compare_exchange_weak(&spool->expected, &expected, expected - 1))
        ;
    kymo_ring(spool);
    kymo_plan_tell(&spool->perf);
    if (member != NULL)
        return 0;
    return atomic_load(&spool->state) >= KYMO_SPOOL_FINISHING ? -ENOENT : -ENOSPC;
}

int kymo_session_request(const KymoSession *session, KymoRequest request)
{
    KymoSpool *spool = session->spool;
    KymoMember *member = session->member;
    atomic_store(&member->request, request);
    kymo_ring(spool);
    if (request == KYMO_REQUEST_LEAVE && !member->is_supervisor &&
        atomic_load(&spool->state) == KYMO_SPOOL_LISTENING)
        return 0; /* there is no trace to wait for */
    for (;;) {
        /* In this order: a recorder that ends well has answered first. */
        bool died = kymo_recorder_died(spool);
        bool finished = atomic_load(&spool->state) == KYMO_SPOOL_FINISHED;
        if (atomic_load(&member->request) == KYMO_REQUEST_NONE)
            return -member->answer;
        if (finished)
            return request == KYMO_REQUEST_SNAPSHOT || request == KYMO_REQUEST_START
                       ? -ENOENT
                       : -spool->error;
        if (died)
            return -EPIPE;
        kymo_futex_wait(&member->request, request, LIFE_CHECK_MS);
    }
}

void kymo_session_tell_failure(const KymoSession *session)
{
    KymoSpool *spool = session->spool;
    if (atomic_load(&spool->failure_told) || atomic_exchange(&spool->failure_told, 1))
        return;
    if (spool->error != 0)
        KYMO_SAY(spool->message);
    else
        KYMO_SAY("the recorder has died; to finish the trace, run: kymo recover ", spool->output);
}

void kymo_session_close(const KymoSession *session)
{
    KymoSpool *spool = session->spool;
    size_t reach = kymo_spool_reach(session->geometry);
    size_t used =
        kymo_chunk_offset(session->geometry, KYMO_SMALL, atomic_load(&spool->n_chunks[KYMO_SMALL]));
    kymo_map(spool, used, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1);
    if (used < reach)
        munmap((char *)spool + used, reach - used);
}
