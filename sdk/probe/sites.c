#include "sdk/probe/sites.h"

#include "sdk/probe/lifecycle.h"
#include "sdk/probe/rules.h"
#include "sdk/probe/system.h"

#include <errno.h>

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

static uint32_t first_traits(const KymoSite *site)
{
    uint32_t mode = site->options.mode | site->options.off;
    return kymo_traits_with_mode(mode & KYMO_MODE_WATCHED ? KYMO_TRAIT_WATCHED : 0, mode);
}

static Identity identify(const KymoSite *site)
{
    Identity identity = {site, {site->name, site->file, site->options.unit}, {0}, 0};
    identity.hash = KYMO_HASH_SEED + site->line;
    for (int i = 0; i < N_STRINGS; i++) {
        identity.sizes[i] = kymo_fit_string(identity.strings[i], string_limits[i]);
        identity.hash = kymo_hash(identity.hash, identity.strings[i], identity.sizes[i]);
    }
    identity.hash = identity.hash * 31 + (first_traits(site) >> KYMO_TAG_BITS_);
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
        descriptor->line != site->line || descriptor->color != site->options.color ||
        descriptor->is_call != site->options.is_call_)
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

/* Returns the generation of the rules that it applied. */
static uint32_t apply_rules(const KymoSession *session, const KymoSite *site,
                            KymoSpooledDescriptor *descriptor)
{
    KymoSpool *spool = session->spool;
    KymoSourcePlace place;
    kymo_source_place(place, site->file, site->line);
    uint32_t generation = atomic_load(&spool->rules_generation);
    const char *rules = (const char *)spool + kymo_rules_offset(session->geometry, generation);
    uint32_t traits = kymo_rules_apply(rules, atomic_load(&spool->rules_bytes[generation & 1]),
                                       descriptor->strings, place, descriptor->first_traits);
    kymo_descriptor_set_traits(descriptor, traits | atomic_load(&spool->paused));
    atomic_store(&descriptor->generation, generation);
    return generation;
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
    descriptor->is_call = site->options.is_call_;
    if (descriptor->is_call)
        atomic_store(&spool->has_functions, 1);
    descriptor->kind = site->kind;
    descriptor->line = site->line;
    descriptor->color = site->options.color;
    char *next = descriptor->strings;
    for (int i = 0; i < N_STRINGS; i++)
        next = kymo_copy_string(next, identity->strings[i], string_limits[i]);
    descriptor->first_traits = first_traits(site) | id << KYMO_TYPE_BITS_;
    uint32_t generation = apply_rules(session, site, descriptor);
    /* The recorder's list comes first: no record may name a descriptor that it cannot find. */
    push(&spool->newest_descriptor, &descriptor->older, word);
    /* Either this sees a change of rules, or the recorder sees the descriptor after making it. */
    while (generation != atomic_load(&spool->rules_generation))
        generation = apply_rules(session, site, descriptor);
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

static uint32_t register_site(KymoSite *site)
{
    int saved_errno = errno;
    uint32_t traits = 0;
    const KymoSession *session = kymo_session_get();
    if (session == NULL) {
        __atomic_store_n(&site->gate, &kymo_idle_gate_, __ATOMIC_RELAXED);
    } else {
        KymoSpooledDescriptor *descriptor = find_or_add(session, site);
        if (descriptor != NULL) {
            /* Release: a thread that reads through this pointer must find the gate set. */
            __atomic_store_n(&site->gate, (int32_t *)&descriptor->gate, __ATOMIC_RELEASE);
            traits = atomic_load(&descriptor->traits);
        } else if (!(kymo_traits_mode(first_traits(site)) & KYMO_MODE_OFF)) {
            kymo_session_count_loss(session, KYMO_LOSS_DESCRIPTOR);
        }
        kymo_session_put();
    }
    errno = saved_errno;
    return traits;
}

uint32_t kymo_site_traits(KymoSite *site)
{
    const int32_t *gate = __atomic_load_n(&site->gate, __ATOMIC_ACQUIRE);
    uint32_t traits =
        gate == &kymo_idle_gate_ ? 0 : atomic_load(&((KymoSpooledDescriptor *)gate)->traits);
    if (traits == 0)
        traits = register_site(site);
    return traits == 0 || traits & KYMO_TRAIT_PAUSED ? kymo_traits_with_mode(0, KYMO_MODE_OFF)
                                                     : traits;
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

void kymo_site_set_mode(KymoSite *site, KymoMode mode)
{
    if (site != NULL)
        site->options.mode = mode;
}

void kymo_site_free(KymoSite *site)
{
    free(site);
}
