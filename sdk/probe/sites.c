#include "sdk/probe/sites.h"

#include "sdk/probe/lifecycle.h"
#include "sdk/probe/system.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_WORDS = KYMO_SMALL_BYTES / 8, N_STRINGS = 3 };

static const size_t string_limits[N_STRINGS] = {KYMO_MAX_NAME, KYMO_MAX_FILE, KYMO_MAX_UNIT};

/* What makes two sites one descriptor, in every process of the trace. */
typedef struct {
    const KymoSite *site;
    const char *strings[N_STRINGS];
    size_t sizes[N_STRINGS];
    uint32_t hash;
} Identity;

static Identity identify(const KymoSite *site)
{
    Identity identity = {site, {site->name, site->file, site->options.unit}, {0}, 0};
    identity.hash = KYMO_HASH_SEED + site->line;
    for (int i = 0; i < N_STRINGS; i++) {
        identity.sizes[i] = kymo_fit_string(identity.strings[i], string_limits[i]);
        identity.hash = kymo_hash(identity.hash, identity.strings[i], identity.sizes[i]);
    }
    identity.hash = identity.hash * 31 + site->options.off;
    return identity;
}

static KymoSpooledDescriptor *descriptor_at(KymoSpool *spool, uint32_t word)
{
    return (KymoSpooledDescriptor *)((uint64_t *)spool + word);
}

static bool is_same(const KymoSpooledDescriptor *descriptor, const Identity *identity)
{
    const KymoSite *site = identity->site;
    if (descriptor->hash != identity->hash || descriptor->kind != site->kind ||
        descriptor->line != site->line || descriptor->color != site->options.color)
        return false;
    const char *stored = descriptor->strings;
    for (int i = 0; i < N_STRINGS; i++) {
        size_t size = identity->sizes[i];
        if ((size > 0 && strncmp(stored, identity->strings[i], size) != 0) || stored[size] != '\0')
            return false;
        stored += size + 1;
    }
    return true;
}

/* Returns where the words are, or 0. */
static uint32_t allocate(const KymoSession *session, uint32_t words)
{
    KymoSpool *spool = session->spool;
    uint32_t room = atomic_load(&spool->descriptor_room);
    while (room % CHUNK_WORDS != 0 && room % CHUNK_WORDS + words <= CHUNK_WORDS)
        if (atomic_compare_exchange_weak(&spool->descriptor_room, &room, room + words))
            return room;

    KymoChunkSize size = KYMO_SMALL;
    bool waited = false;
    KymoChunk *chunk = kymo_session_claim(session, &size, !spool->never_wait, &waited);
    if (chunk == NULL)
        return 0;
    atomic_store(&chunk->use, KYMO_CHUNK_DESCRIPTORS);
    room = (uint64_t *)(chunk + 1) - (uint64_t *)spool;
    atomic_store(&spool->descriptor_room, room + words);
    return room;
}

/* printf() is not for signal handlers. */
static void append_line_number(char *end, unsigned line)
{
    *end = ':';
    for (unsigned rest = line; end++, rest >= 10;)
        rest /= 10;
    end[1] = '\0';
    for (; *end = (char)('0' + line % 10), line >= 10; end--)
        line /= 10;
}

static bool is_enabled(const KymoSession *session, const KymoSite *site, const char *name)
{
    bool enabled = !site->options.off;
    if (session->geometry.rules_bytes == 0)
        return enabled;

    char place[KYMO_MAX_FILE + 16];
    append_line_number(kymo_copy_string(place, site->file, KYMO_MAX_FILE) - 1, site->line);
    const char *base = strrchr(place, '/');
    const char *rules = (const char *)(session->spool + 1);
    for (const char *rule = rules; rule < rules + session->geometry.rules_bytes;
         rule += strlen(rule) + 1) {
        const char *glob = rule + 1;
        bool names_a_place = strchr(glob, ':') != NULL;
        if (fnmatch(glob, name, 0) == 0 ||
            (names_a_place &&
             (fnmatch(glob, place, 0) == 0 || (base && fnmatch(glob, base + 1, 0) == 0))))
            enabled = rule[0] == '+';
    }
    return enabled;
}

static void push(_Atomic uint32_t *head, uint32_t *link, uint32_t word)
{
    uint32_t first = atomic_load(head);
    do
        *link = first;
    while (!atomic_compare_exchange_weak(head, &first, word));
}

/* Two threads may both add the same one; the recorder gives them one id in the trace. */
static KymoSpooledDescriptor *add(const KymoSession *session, const Identity *identity,
                                  _Atomic uint32_t *bucket)
{
    KymoSpool *spool = session->spool;
    const KymoSite *site = identity->site;
    size_t bytes = sizeof(KymoSpooledDescriptor);
    for (int i = 0; i < N_STRINGS; i++)
        bytes += identity->sizes[i] + 1;
    if (atomic_load(&spool->n_descriptors) >= KYMO_MAX_DESCRIPTORS)
        return NULL;
    uint32_t word = allocate(session, (bytes + 7) / 8);
    uint32_t id = word ? atomic_fetch_add(&spool->n_descriptors, 1) + 1 : 0;
    if (id == 0 || id > KYMO_MAX_DESCRIPTORS)
        return NULL;

    KymoSpooledDescriptor *descriptor = descriptor_at(spool, word);
    descriptor->hash = identity->hash;
    descriptor->kind = site->kind;
    descriptor->line = site->line;
    descriptor->color = site->options.color;
    char *next = descriptor->strings;
    for (int i = 0; i < N_STRINGS; i++)
        next = kymo_copy_string(next, identity->strings[i], string_limits[i]);
    int32_t off = is_enabled(session, site, descriptor->strings) ? 0 : KYMO_GATE_OFF;
    atomic_store(&descriptor->gate, (int32_t)(id << KYMO_TYPE_BITS_) | off);
    /* The recorder's list comes first: no record may name a descriptor that it cannot find. */
    push(&spool->newest_descriptor, &descriptor->older, word);
    push(bucket, &descriptor->chained, word);
    return descriptor;
}

static KymoSpooledDescriptor *find_or_add(const KymoSession *session, const KymoSite *site)
{
    KymoSpool *spool = session->spool;
    Identity identity = identify(site);
    _Atomic uint32_t *bucket = &spool->descriptor_buckets[identity.hash % KYMO_DESCRIPTOR_BUCKETS];
    for (uint32_t word = atomic_load(bucket); word != 0; word = descriptor_at(spool, word)->chained)
        if (is_same(descriptor_at(spool, word), &identity))
            return descriptor_at(spool, word);
    return add(session, &identity, bucket);
}

int32_t kymo_site_register(KymoSite *site)
{
    int saved_errno = errno;
    int32_t gate = KYMO_GATE_OFF;
    const KymoSession *session = kymo_session_get();
    if (session == NULL) {
        __atomic_store_n(&site->gate, &kymo_idle_gate_, __ATOMIC_RELAXED);
    } else {
        KymoSpooledDescriptor *descriptor = find_or_add(session, site);
        if (descriptor != NULL) {
            /* Release: a thread that reads through this pointer must find the gate set. */
            __atomic_store_n(&site->gate, (int32_t *)&descriptor->gate, __ATOMIC_RELEASE);
            gate = atomic_load(&descriptor->gate);
        } else if (!site->options.off) {
            kymo_session_count_loss(session, KYMO_LOSS_DESCRIPTOR);
        }
        kymo_session_put();
    }
    errno = saved_errno;
    return gate;
}

KymoSite *kymo_site_new(KymoSiteKind kind, const char *name, const char *file, int line,
                        uint32_t color, bool off, const char *unit)
{
    const char *strings[N_STRINGS] = {name, file, unit};
    size_t size = sizeof(KymoSite);
    for (int i = 0; i < N_STRINGS; i++)
        size += kymo_fit_string(strings[i], string_limits[i]) + 1;
    KymoSite *site = malloc(size);
    if (site == NULL)
        return NULL;
    char *next = (char *)(site + 1);
    for (int i = 0; i < N_STRINGS; i++) {
        const char *original = strings[i];
        strings[i] = next;
        next = kymo_copy_string(next, original, string_limits[i]);
    }
    *site = (KymoSite){&kymo_idle_gate_,
                       strings[0],
                       strings[1],
                       line,
                       kind,
                       {.color = color, .off = off, .unit = strings[2]}};
    return site;
}

void kymo_site_free(KymoSite *site)
{
    free(site);
}
