/* easy_profiler's blocks, events and values. */
#include "sdk/adapters/easy-values.h"
#include "sdk/adapters/easy.h"
#include "sdk/adapters/ticks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOO_DEEP UINT32_MAX

enum { STATUS_ON = 1, STATUS_BITS = 7 };

typedef enum { ENTERED, SKIPPED, HIDING } Fate;

typedef struct {
    KymoToken token;
    const void *owner;
    Fate fate;
} Frame;

/* A KymoEasySite is one of these. Run-time names have their site for scope. */
static KymoNames sites;

static const KymoSiteKind kinds[] = {[KYMO_EASY_EVENT] = KYMO_SITE_EVENT,
                                     [KYMO_EASY_BLOCK] = KYMO_SITE_BLOCK,
                                     [KYMO_EASY_NUMBER] = KYMO_SITE_COUNTER};

/* The first character of a site's key. */
enum { HIDES_WHILE_OFF = 'h', NEVER_HIDES = 'n' };

KymoEasySite *kymo_easy_site(const KymoEasyDescription *about)
{
    const char *file = about->file ? about->file : "", *slash = strrchr(file, '/');
    const char *name = about->name ? about->name : "";
    char place[NAME_MAX + 16], *key,
        generation = about->hides_while_off ? HIDES_WHILE_OFF : NEVER_HIDES;
    snprintf(place, sizeof place, "%s:%d", slash ? slash + 1 : file, about->line);
    int size = about->id ? asprintf(&key, "%c=%s", generation, about->id)
                         : asprintf(&key, "%c%x %x %x %s:%d %s", generation, about->type,
                                    about->status, about->color, file, about->line, name);
    if (!kymo_expect(size >= 0, KYMO_LOSS_ADAPTER_FULL))
        return NULL;
    KymoSite model = {
        .name = *name ? name : place,
        .file = file,
        .line = about->line,
        .kind = kinds[about->type <= KYMO_EASY_NUMBER ? about->type : KYMO_EASY_EVENT],
        .options = {.color = about->color, .mode = (about->status & STATUS_BITS) ^ STATUS_ON}};
    KymoName *site = kymo_names_add(&sites, 0, key, &model);
    free(key);
    return (KymoEasySite *)site;
}

/* The descriptor for a run-time name. *name stays set if it has to be a label instead. */
static KymoSite *resolve(KymoName *site, const char **name)
{
    if (*name == NULL || **name == '\0') {
        *name = NULL;
        return &site->site;
    }
    KymoName *named = kymo_names_find(&sites, site->index, *name);
    if (named == NULL && site->n_scoped < KYMO_EASY_MAX_NAMES && sites.count < KYMO_MAX_NAMES / 2) {
        const KymoSite *base = &site->site;
        KymoSite model = {NULL, NULL, base->file, base->line, base->kind, base->options};
        named = kymo_names_add(&sites, site->index, *name, &model);
    }
    if (named != NULL)
        *name = NULL;
    return named ? &named->site : &site->site;
}

KYMO_HOT void count_record(KymoEasyThread *thread, bool is_recorded)
{
    KYMO_PUBLISH(thread->n_records, thread->n_records + is_recorded);
}

KYMO_HOT uint32_t push(KymoEasyThread *thread, KymoToken token, const void *owner, Fate fate)
{
    uint32_t depth = thread->base.depth++;
    ((Frame *)thread->base.stack)[depth] = (Frame){token, owner, fate};
    if (depth == 0)
        thread->frame_start = kymo_ticks_of_last(&token);
    return depth;
}

KYMO_HOT uint32_t enter(KymoEasyThread *thread, KymoSite *site, const void *owner)
{
    KymoToken token = kymo_enter_(site, KYMO_RECORD_BEGIN_);
    count_record(thread, !(kymo_thread_.state & KYMO_MUTED_));
    return push(thread, token, owner, ENTERED);
}

static bool is_capturing(const KymoEasyThread *thread)
{
    return thread->n_hiding == 0 && (kymo_easy_is_capturing || kymo_easy_was_started());
}

static bool is_of_kind(const KymoName *site, KymoSiteKind kind)
{
    return kymo_expect(site != NULL && site->site.kind == kind, KYMO_LOSS_BAD_ARGUMENT);
}

static __attribute__((noinline)) uint32_t begin_with_care(KymoName *site, const char *name,
                                                          const void *owner)
{
    KymoEasyThread *thread = kymo_easy_get_thread();
    if (thread == NULL || (thread->base.depth == thread->base.room &&
                           !kymo_adapter_thread_grow(&thread->base, sizeof(Frame))))
        return TOO_DEEP;
    if (!is_capturing(thread)) {
        bool hides = site != NULL && site->key[0] == HIDES_WHILE_OFF;
        thread->n_hiding += hides;
        return push(thread, (KymoToken){0}, owner, hides ? HIDING : SKIPPED);
    }
    if (!is_of_kind(site, KYMO_SITE_BLOCK))
        return push(thread, (KymoToken){0}, owner, SKIPPED);
    /* Without a trace, names would only use up the site's share. */
    if (KYMO_LOAD_(kymo_idle_gate_) < 0)
        name = NULL;
    uint32_t depth = enter(thread, resolve(site, &name), owner);
    if (name != NULL)
        kymo_text(name);
    return depth;
}

uint32_t kymo_easy_begin(KymoEasySite *handle, const char *name, const void *owner)
{
    KymoName *site = (KymoName *)handle;
    KymoEasyThread *thread = kymo_easy_thread;
    if (KYMO_LIKELY_(thread && site && !name && site->site.kind == KYMO_SITE_BLOCK &&
                     thread->base.depth < thread->base.room && thread->n_hiding == 0 &&
                     kymo_easy_is_capturing))
        return enter(thread, &site->site, owner);
    return begin_with_care(site, name, owner);
}

KYMO_HOT void end_top(KymoEasyThread *thread)
{
    const Frame *frame = (Frame *)thread->base.stack + --thread->base.depth;
    KymoToken token = frame->token;
    if (KYMO_LIKELY_(frame->fate == ENTERED))
        kymo_leave_(&token);
    else
        thread->n_hiding -= frame->fate == HIDING;
    if (thread->base.depth > 0)
        return;
    KymoEasyFrames *frames = &thread->frames;
    uint64_t ticks = kymo_ticks_between(thread->frame_start, kymo_ticks_of_last(&token));
    KYMO_PUBLISH(frames->last, ticks);
    KYMO_PUBLISH(frames->sum, frames->sum + ticks);
    KYMO_PUBLISH(frames->count, frames->count + 1);
    if (ticks > frames->max)
        KYMO_PUBLISH(frames->max, ticks);
}

static __attribute__((noinline)) void cut_short_inside(KymoEasyThread *thread, uint32_t depth)
{
    const Frame *frames = thread->base.stack;
    thread->base.too_deep = 0;
    while (thread->base.depth > depth + 1) {
        const Frame *inner = &frames[--thread->base.depth];
        if (inner->fate == ENTERED)
            kymo_cut_short(&inner->token, &frames[depth].token);
        thread->n_hiding -= inner->fate == HIDING;
    }
}

void kymo_easy_end(const void *owner, uint32_t depth)
{
    KymoEasyThread *thread = kymo_easy_thread;
    if (!KYMO_LIKELY_(thread != NULL))
        return;
    if (KYMO_LIKELY_(depth < thread->base.depth &&
                     ((Frame *)thread->base.stack)[depth].owner == owner)) {
        if (!KYMO_LIKELY_(depth + 1 == thread->base.depth && thread->base.too_deep == 0))
            cut_short_inside(thread, depth);
        end_top(thread);
    } else if (depth == TOO_DEEP && thread->base.too_deep > 0) {
        thread->base.too_deep--;
    }
}

void kymo_easy_end_innermost(void)
{
    KymoEasyThread *thread = kymo_easy_thread;
    if (!kymo_expect(thread != NULL && thread->base.depth > 0, KYMO_LOSS_UNBALANCED))
        return;
    if (thread->base.too_deep > 0)
        thread->base.too_deep--;
    else
        end_top(thread);
}

/* The descriptor to record with, having counted the record; or NULL. */
static KymoSite *admit(KymoEasySite *handle, KymoSiteKind kind, const char **name)
{
    KymoEasyThread *thread = kymo_easy_get_thread();
    if (thread == NULL || KYMO_LOAD_(kymo_idle_gate_) < 0 || !is_capturing(thread) ||
        !is_of_kind((KymoName *)handle, kind))
        return NULL;
    KymoSite *site = resolve((KymoName *)handle, name);
    bool is_on = kymo_thread_.is_hiding ? kymo_is_on_slowly_(site) : kymo_is_on_(site);
    count_record(thread, is_on);
    return is_on ? site : NULL;
}

void kymo_easy_event(KymoEasySite *handle, const char *name)
{
    KymoSite *site = admit(handle, KYMO_SITE_EVENT, &name);
    kymo_instant(site, name);
}

/* A thread's own blocks must come in order of time, so these get a track. */
void kymo_easy_store_block(KymoEasySite *handle, const char *name, uint64_t begin_ns,
                           uint64_t end_ns)
{
    KymoSite *site = admit(handle, KYMO_SITE_BLOCK, &name);
    if (site == NULL)
        return;
    const char *track = kymo_easy_thread->name ? kymo_easy_thread->name : "stored blocks";
    kymo_block_at(track, site, (int64_t)begin_ns, (int64_t)end_ns, name);
}

void kymo_easy_value(KymoEasySite *handle, uint8_t type, const void *items, size_t count)
{
    const char *no_name = NULL;
    bool is_number = handle != NULL && ((KymoName *)handle)->site.kind == KYMO_SITE_COUNTER;
    KymoSite *site = kymo_expect(items != NULL || count == 0, KYMO_LOSS_BAD_ARGUMENT)
                         ? admit(handle, is_number ? KYMO_SITE_COUNTER : KYMO_SITE_EVENT, &no_name)
                         : NULL;
    if (site != NULL && is_number) {
        KymoEasyNumber number = kymo_easy_read_number(type, items);
        if (number.is_real)
            kymo_counter_real(site, number.real);
        else
            kymo_counter_int(site, number.integer);
    } else if (site != NULL) {
        /* So many still make a text that the probe cuts, and counts. */
        char *text =
            kymo_easy_format_items(type, items, count <= KYMO_MAX_TEXT ? count : KYMO_MAX_TEXT + 1);
        if (kymo_expect(text != NULL, KYMO_LOSS_ADAPTER_FULL))
            kymo_instant(site, text);
        free(text);
    }
}
