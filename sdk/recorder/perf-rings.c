#include "sdk/recorder/perf-rings.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

/* A user may lock 516 KiB a CPU for rings, where two shared ones fit. Past that, each process has
 * its own limit. */
enum { OWN_RING_BYTES = 2 << 20, SHARED_RING_BYTES = 256 << 10, LEAST_RING_BYTES = 16 << 10 };
enum { WAKING_BYTES = 2 << 20, MOST_WAITING_BYTES = 16 << 20 };
/* Enough to find the caller of a small function that has no frame. */
enum { STACK_TOP_BYTES = 256 };
enum { FORMAT_LOST = 1 << 4 }; /* PERF_FORMAT_LOST, of Linux 6.0 */

typedef struct {
    int cpu, fd;
    struct perf_event_mmap_page *page;
    gsize mapped_bytes;
} Ring;

typedef struct {
    gint64 time_ns;
    gsize offset;
} Entry;

struct KymoPerfRings {
    KymoSpool *spool;
    GArray *rings;
    GArray *events[KYMO_LAYER_COUNT]; /* of descriptors */
    gint64 lost_by_dropped;
    int quit;
    GThread *emptier;
    GMutex lock;
    GByteArray *waiting; /* behind the lock: whole records, as the rings had them */
    GByteArray *batch;   /* those that are being read, or were too new to be */
};

static struct perf_event_attr common_attributes(void)
{
    return (struct perf_event_attr){.sample_type =
                                        PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
                                    .sample_id_all = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC};
}

static void empty_rings(KymoPerfRings *self)
{
    for (guint i = 0; i < self->rings->len; i++) {
        struct perf_event_mmap_page *page = g_array_index(self->rings, Ring, i).page;
        const guint8 *data = (const guint8 *)page + page->data_offset;
        /* Acquire and release: they pair with the kernel's barriers around a record. */
        guint64 head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
        gsize start = page->data_tail % page->data_size, size = head - page->data_tail;
        gsize before_wrap = MIN(size, page->data_size - start);
        g_byte_array_append(self->waiting, data + start, before_wrap);
        g_byte_array_append(self->waiting, data, size - before_wrap);
        __atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
    }
}

static gpointer keep_emptying(gpointer data)
{
    KymoPerfRings *self = data;
    guint n_rings = self->rings->len;
    g_autofree struct pollfd *fds = g_new(struct pollfd, n_rings + 1);
    for (guint i = 0; i <= n_rings; i++)
        fds[i] = (struct pollfd){i < n_rings ? g_array_index(self->rings, Ring, i).fd : self->quit,
                                 POLLIN, 0};
    while (poll(fds, n_rings + 1, -1) < 0 || fds[n_rings].revents == 0) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
        if (self->waiting->len < MOST_WAITING_BYTES) /* else the kernel counts what is lost */
            empty_rings(self);
        if (self->waiting->len >= WAKING_BYTES)
            kymo_ring(self->spool);
    }
    return NULL;
}

/* The ring belongs to an event of the recorder's own, since any thread of the program may end. */
static int add_ring(KymoPerfRings *self, int cpu, gsize bytes)
{
    struct perf_event_attr attr = common_attributes();
    attr.disabled = attr.watermark = 1;
    attr.wakeup_watermark = bytes / 8;
    Ring ring = {cpu, kymo_event_open(KYMO_DUMMY_EVENT, &attr, 0, cpu, -1), NULL,
                 bytes + getpagesize()};
    if (ring.fd < 0)
        return ring.fd == -ENODEV ? 0 : ring.fd; /* the CPU is offline */
    ring.page = mmap(NULL, ring.mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, 0);
    if (ring.page == MAP_FAILED) {
        close(ring.fd);
        return -ENOBUFS;
    }
    g_array_append_val(self->rings, ring);
    return 0;
}

static void ring_clear(gpointer data)
{
    Ring *ring = data;
    munmap(ring->page, ring->mapped_bytes);
    close(ring->fd);
}

static int add_rings(KymoPerfRings *self)
{
    int result = -ENOBUFS, n_cpus = get_nprocs_conf();
    struct rlimit lockable = {0};
    getrlimit(RLIMIT_MEMLOCK, &lockable);
    gsize most = OWN_RING_BYTES;
    while (most > SHARED_RING_BYTES && most * n_cpus > MIN(lockable.rlim_cur, MOST_WAITING_BYTES))
        most /= 2;
    for (gsize bytes = most; result == -ENOBUFS && bytes >= LEAST_RING_BYTES; bytes /= 2) {
        g_array_set_size(self->rings, 0);
        result = 0;
        for (int cpu = 0; cpu < n_cpus && result == 0; cpu++)
            result = add_ring(self, cpu, bytes);
    }
    return result;
}

int kymo_perf_rings_new(KymoSpool *spool, KymoPerfRings **rings)
{
    KymoPerfRings *self = g_new0(KymoPerfRings, 1);
    self->spool = spool;
    self->rings = g_array_new(FALSE, FALSE, sizeof(Ring));
    g_array_set_clear_func(self->rings, ring_clear);
    for (int layer = 0; layer < KYMO_LAYER_COUNT; layer++)
        self->events[layer] = g_array_new(FALSE, FALSE, sizeof(int));
    self->waiting = g_byte_array_new();
    self->batch = g_byte_array_new();
    g_mutex_init(&self->lock);
    self->quit = eventfd(0, EFD_CLOEXEC);
    int result = self->quit < 0 ? -errno : add_rings(self);
    if (result != 0) {
        kymo_perf_rings_free(self);
        return result;
    }
    self->emptier = g_thread_try_new("perf rings", keep_emptying, self, NULL);
    *rings = self;
    return 0;
}

void kymo_perf_rings_free(KymoPerfRings *self)
{
    if (self->emptier != NULL) {
        eventfd_write(self->quit, 1);
        g_thread_join(self->emptier);
    }
    for (int layer = 0; layer < KYMO_LAYER_COUNT; layer++) {
        kymo_perf_rings_drop(self, layer);
        g_array_unref(self->events[layer]);
    }
    close(self->quit);
    g_array_unref(self->rings);
    g_byte_array_unref(self->waiting);
    g_byte_array_unref(self->batch);
    g_mutex_clear(&self->lock);
    g_free(self);
}

static int open_layer(KymoLayer layer, int tid, int cpu)
{
    struct perf_event_attr attr = common_attributes();
    KymoEvent event = KYMO_DUMMY_EVENT;
    attr.inherit = attr.task = attr.comm = attr.comm_exec = 1;
    attr.read_format = FORMAT_LOST;
    attr.context_switch = layer == KYMO_LAYER_SWITCHES;
    if (layer == KYMO_LAYER_SAMPLES) {
        event = (KymoEvent){PERF_TYPE_SOFTWARE, KYMO_EVENT_ALLOWED, PERF_COUNT_SW_CPU_CLOCK};
        attr.sample_period = KYMO_SAMPLE_PERIOD_NS;
        attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER;
        attr.sample_stack_user = STACK_TOP_BYTES;
        attr.exclude_callchain_kernel = attr.mmap = 1;
    }
    int fd = kymo_event_open(event, &attr, tid, cpu, -1);
    attr.read_format = 0;
    return fd == -EINVAL ? kymo_event_open(event, &attr, tid, cpu, -1) : fd;
}

int kymo_perf_rings_follow(KymoPerfRings *self, KymoLayer layer, int tid)
{
    for (guint i = 0; i < self->rings->len; i++) {
        const Ring *ring = &g_array_index(self->rings, Ring, i);
        int fd = open_layer(layer, tid, ring->cpu);
        if (fd < 0)
            return fd;
        g_array_append_val(self->events[layer], fd);
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
            return -errno;
    }
    return 0;
}

static gint64 count_lost_in(const GArray *events)
{
    gint64 lost = 0, reading[2];
    for (guint i = 0; i < events->len; i++)
        if (read(g_array_index(events, int, i), reading, sizeof reading) == sizeof reading)
            lost += reading[1];
    return lost;
}

void kymo_perf_rings_drop(KymoPerfRings *self, KymoLayer layer)
{
    GArray *events = self->events[layer];
    self->lost_by_dropped += count_lost_in(events);
    for (guint i = 0; i < events->len; i++)
        close(g_array_index(events, int, i));
    g_array_set_size(events, 0);
}

gint64 kymo_perf_rings_count_lost(const KymoPerfRings *self)
{
    gint64 lost = self->lost_by_dropped;
    for (int layer = 0; layer < KYMO_LAYER_COUNT; layer++)
        lost += count_lost_in(self->events[layer]);
    return lost;
}

/* Returns its size. */
static gsize parse_record(const guint8 *bytes, KymoPerfRecord *record)
{
    enum { ORIGIN_WORDS = sizeof(KymoPerfOrigin) / 8 };
    const struct perf_event_header *header = (const void *)bytes;
    const guint64 *words = (const guint64 *)(header + 1);
    gsize n_words = (header->size - sizeof *header) / 8 - ORIGIN_WORDS;
    gboolean is_sample = header->type == PERF_RECORD_SAMPLE;
    *record = (KymoPerfRecord){header->type, header->misc,
                               *(const KymoPerfOrigin *)(is_sample ? words : words + n_words),
                               is_sample ? words + ORIGIN_WORDS : words, n_words};
    return header->size;
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    gint64 first = ((const Entry *)a)->time_ns, second = ((const Entry *)b)->time_ns;
    return (first > second) - (first < second);
}

void kymo_perf_rings_read(KymoPerfRings *self, gint64 until_ns,
                          void (*take)(const KymoPerfRecord *record, gpointer data), gpointer data)
{
    g_autoptr(GByteArray) batch = self->batch;
    g_mutex_lock(&self->lock);
    empty_rings(self);
    GByteArray *fresh = self->waiting;
    self->waiting = g_byte_array_new();
    g_mutex_unlock(&self->lock);
    g_byte_array_append(batch, fresh->data, fresh->len);
    g_byte_array_unref(fresh);

    self->batch = g_byte_array_new();
    g_autoptr(GArray) due = g_array_new(FALSE, FALSE, sizeof(Entry));
    KymoPerfRecord record;
    for (gsize offset = 0, size; offset < batch->len; offset += size) {
        size = parse_record(batch->data + offset, &record);
        if (record.origin.time_ns < until_ns)
            g_array_append_vals(due, &(Entry){record.origin.time_ns, offset}, 1);
        else
            g_byte_array_append(self->batch, batch->data + offset, size);
    }
    g_array_sort(due, compare_times);
    for (guint i = 0; i < due->len; i++) {
        parse_record(batch->data + g_array_index(due, Entry, i).offset, &record);
        take(&record, data);
    }
}
