/* KymoPerfSet. Each event is opened alone, so that a set may hold more than the hardware can count
 * at once. The kernel keeps the sums: starting and stopping only switch the events. */
#include "sdk/perf/events.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    char *name;
    KymoEvent event;
    KymoSite *key;          /* of the span's argument */
    KymoPerfCount at_start; /* of that span */
} Member;

typedef struct {
    int fd; /* -1 if the thread had ended */
    uint64_t id;
} OpenEvent;

enum { SPAN_BEGIN, SPAN_END, SPAN_NOTE, SPAN_SITES };

struct KymoPerfSet {
    Member *members;
    size_t n_members;
    int *tids;
    size_t n_tids;
    bool watches_process, is_running, has_span;
    OpenEvent *events; /* by member, then thread. NULL until the first start */
    int pid;           /* that opened them */
    KymoSite *span[SPAN_SITES];
};

KymoPerfSet *kymo_perf_new(void)
{
    return calloc(1, sizeof(KymoPerfSet));
}

static size_t count_events(const KymoPerfSet *set)
{
    return set->events ? set->n_members * set->n_tids : 0;
}

static bool is_still_ours(OpenEvent event)
{
    return event.fd >= 0 && kymo_event_get_id(event.fd) == event.id;
}

/* A forked child shares the events, so its stop would stop its parent's counts. */
static bool is_inherited(const KymoPerfSet *set)
{
    return set->events != NULL && set->pid != getpid();
}

static void close_events(KymoPerfSet *set, size_t n_open)
{
    for (size_t i = 0; i < n_open; i++)
        if (is_still_ours(set->events[i]))
            close(set->events[i].fd);
    free(set->events);
    set->events = NULL;
}

void kymo_perf_free(KymoPerfSet *set)
{
    if (set == NULL)
        return;
    if (set->has_span)
        kymo_perf_stop(set);
    close_events(set, count_events(set));
    for (size_t i = 0; i < set->n_members; i++) {
        free(set->members[i].name);
        kymo_site_free(set->members[i].key);
    }
    for (int i = 0; i < SPAN_SITES; i++)
        kymo_site_free(set->span[i]);
    free(set->members);
    free(set->tids);
    free(set);
}

static int check_unfixed(const KymoPerfSet *set)
{
    return set == NULL ? -ENOMEM : set->events != NULL ? -EBUSY : 0;
}

int kymo_perf_add(KymoPerfSet *set, const char *event)
{
    int result = check_unfixed(set);
    if (result != 0 || (result = kymo_perf_test(event)) != 0)
        return result;
    Member *grown = reallocarray(set->members, set->n_members + 1, sizeof *grown);
    if (grown == NULL)
        return -ENOMEM;
    set->members = grown;
    Member member = {.name = strdup(event)};
    if (member.name == NULL)
        return -ENOMEM;
    kymo_event_parse(event, &member.event);
    member.key = kymo_site_new(KYMO_SITE_SPAN_ARG, event, NULL, 0, 0, false,
                               kymo_event_is_time(member.event) ? "ns" : NULL);
    set->members[set->n_members++] = member;
    return 0;
}

static int add_thread(int tid, void *data)
{
    KymoPerfSet *set = data;
    for (size_t i = 0; i < set->n_tids; i++)
        if (set->tids[i] == tid)
            return 0;
    int *grown = reallocarray(set->tids, set->n_tids + 1, sizeof *grown);
    if (grown == NULL)
        return -ENOMEM;
    set->tids = grown;
    set->tids[set->n_tids++] = tid;
    return 0;
}

int kymo_perf_watch_process(KymoPerfSet *set)
{
    int result = check_unfixed(set);
    if (result == 0)
        set->watches_process = true;
    return result;
}

int kymo_perf_watch_threads(KymoPerfSet *set, const int *tids, size_t n_tids)
{
    int result = check_unfixed(set);
    for (size_t i = 0; i < n_tids && result == 0; i++)
        if (syscall(SYS_tgkill, getpid(), tids[i], 0) != 0)
            result = -ESRCH;
    for (size_t i = 0; i < n_tids && result == 0; i++)
        result = add_thread(tids[i], set);
    if (result == 0)
        set->watches_process = false;
    return result;
}

int kymo_perf_watch_this_thread(KymoPerfSet *set)
{
    return kymo_perf_watch_threads(set, &(int){gettid()}, 1);
}

int kymo_perf_record_as(KymoPerfSet *set, const char *name)
{
    static const KymoSiteKind kinds[SPAN_SITES] = {KYMO_SITE_SPAN_BEGIN, KYMO_SITE_SPAN_END,
                                                   KYMO_SITE_SPAN_NOTE};
    if (set == NULL || set->has_span)
        return set ? -EBUSY : -ENOMEM;
    for (int i = 0; i < SPAN_SITES; i++) {
        kymo_site_free(set->span[i]);
        set->span[i] = kymo_site_new(kinds[i], name, NULL, 0, 0, false, NULL);
    }
    return 0;
}

static int open_event(KymoEvent event, int tid, bool follows_new_threads)
{
    struct perf_event_attr attr = {.disabled = 1,
                                   .inherit = follows_new_threads,
                                   .inherit_thread = follows_new_threads,
                                   .read_format = KYMO_READ_TIMES};
    int fd = kymo_event_open(event, &attr, tid, -1, -1);
    if (fd != -EINVAL)
        return fd;
    attr.inherit_thread = 0; /* before Linux 5.13, child processes cannot be left out */
    return kymo_event_open(event, &attr, tid, -1, -1);
}

static int open_events(KymoPerfSet *set)
{
    /* All are listed before any is opened, or a new thread could be counted twice. */
    int result = set->watches_process ? kymo_for_each_thread(getpid(), add_thread, set) : 0;
    if (result != 0 || set->n_members == 0 || set->n_tids == 0)
        return result ? result : -ENODATA;
    set->pid = getpid();
    set->events = calloc(set->n_members * set->n_tids, sizeof *set->events);
    for (size_t i = 0; i < count_events(set); i++) {
        int fd = open_event(set->members[i / set->n_tids].event, set->tids[i % set->n_tids],
                            set->watches_process);
        if (fd < 0 && fd != -ESRCH) {
            close_events(set, i);
            return fd;
        }
        set->events[i] = fd < 0 ? (OpenEvent){-1, 0} : (OpenEvent){fd, kymo_event_get_id(fd)};
    }
    return set->events ? 0 : -ENOMEM;
}

static int switch_events(KymoPerfSet *set, bool on)
{
    int result = 0;
    for (size_t i = 0; i < count_events(set); i++) {
        OpenEvent event = set->events[i];
        if (event.fd >= 0 &&
            (!is_still_ours(event) ||
             ioctl(event.fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) != 0))
            result = -EBADF;
    }
    set->is_running = on;
    return result;
}

int kymo_perf_start(KymoPerfSet *set)
{
    if (set == NULL || is_inherited(set))
        return set ? -EBADF : -ENOMEM;
    if (set->is_running)
        return 0;
    int result = set->events ? 0 : open_events(set);
    if (result != 0)
        return result;
    set->has_span = set->span[SPAN_BEGIN] != NULL;
    for (size_t i = 0; set->has_span && i < set->n_members; i++)
        kymo_perf_read(set, i, &set->members[i].at_start);
    kymo_span_begin(set->span[SPAN_BEGIN], (uintptr_t)set);
    return switch_events(set, true);
}

/* As in a block, an estimate is a real number, and what was not counted is left out. */
static void end_span(KymoPerfSet *set)
{
    for (size_t i = 0; i < set->n_members; i++) {
        const KymoPerfCount *start = &set->members[i].at_start;
        KymoPerfCount end;
        if (kymo_perf_read(set, i, &end) != 0)
            continue;
        KymoReading change = {end.value - start->value, end.enabled_ns - start->enabled_ns,
                              end.running_ns - start->running_ns};
        if (isnan(kymo_reading_scale(change)) ||
            !kymo_span_note(set->span[SPAN_NOTE], (uintptr_t)set))
            continue;
        if (kymo_reading_is_exact(change))
            kymo_arg_int(set->members[i].key, (int64_t)change.value);
        else
            kymo_arg_real(set->members[i].key,
                          end.estimate - (start->running_ns ? start->estimate : 0));
    }
    kymo_span_end(set->span[SPAN_END], (uintptr_t)set);
    set->has_span = false;
}

int kymo_perf_stop(KymoPerfSet *set)
{
    if (set == NULL || is_inherited(set))
        return set ? -EBADF : -ENOMEM;
    if (!set->is_running)
        return 0;
    int result = switch_events(set, false);
    if (set->has_span)
        end_span(set);
    return result;
}

int kymo_perf_read(KymoPerfSet *set, size_t index, KymoPerfCount *count)
{
    if (set == NULL || set->events == NULL || index >= set->n_members)
        return set ? -ENODATA : -ENOMEM;
    if (is_inherited(set))
        return -EBADF;
    *count = (KymoPerfCount){.event = set->members[index].name};
    for (size_t i = index * set->n_tids; i < (index + 1) * set->n_tids; i++) {
        KymoReading reading = {0};
        OpenEvent event = set->events[i];
        if (event.fd >= 0 && !is_still_ours(event))
            return -EBADF;
        if (event.fd >= 0 && read(event.fd, &reading, sizeof reading) != sizeof reading)
            return -EIO;
        kymo_count_add_reading(count, reading);
    }
    return 0;
}
