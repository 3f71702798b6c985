#include "sdk/adapters/functions/xray-sleds.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SLED_VERSION = 2, SOON_MS = 20, IDLE_MS = 200 };

#ifdef __x86_64__
#define KNOWS_SLEDS true
#else
#define KNOWS_SLEDS false
#endif

typedef struct {
    const KymoXRaySled *first_sled;
    KymoSite *site; /* once it has been called */
    bool is_unpatched;
    bool was_off, is_open; /* at the watcher's last look */
} Function;

KymoSite **kymo_xray_sites;
uintptr_t *kymo_xray_addresses;
uint32_t kymo_xray_n_ids;
_Atomic bool kymo_xray_is_followed;

static KymoXRayRuntime xray;
static Function *functions;
static uint32_t *called, n_called; /* the ids that have a site */

static bool has_watcher;
static _Atomic uint32_t is_watching;

static uintptr_t function_of(const KymoXRaySled *sled)
{
    return (uintptr_t)sled + offsetof(KymoXRaySled, function) + sled->function;
}

static uint16_t *code_of(const KymoXRaySled *sled)
{
    return (uint16_t *)((char *)sled + sled->sled);
}

bool kymo_xray_sleds_read(const KymoXRayRuntime *runtime)
{
    size_t most = runtime->end_sled - runtime->first_sled + 2;
    xray = *runtime;
    functions = kymo_modules_allocate(most * sizeof *functions);
    called = kymo_modules_allocate(most * sizeof *called);
    kymo_xray_sites = kymo_modules_allocate(most * sizeof(KymoSite *));
    kymo_xray_addresses = kymo_modules_allocate(most * sizeof *kymo_xray_addresses);
    if (kymo_xray_addresses == NULL || functions == NULL || called == NULL ||
        kymo_xray_sites == NULL)
        return false;
    uint32_t id = 0;
    for (const KymoXRaySled *sled = xray.first_sled; sled < xray.end_sled; sled++) {
        if (sled->version < SLED_VERSION)
            return false;
        if (function_of(sled) != kymo_xray_addresses[id]) {
            kymo_xray_addresses[++id] = function_of(sled);
            functions[id].first_sled = sled;
        }
    }
    functions[id + 1].first_sled = xray.end_sled;
    kymo_xray_n_ids = id + 1;
    return true;
}

static bool is_off(const Function *function)
{
    return KYMO_LOAD_(*KYMO_LOAD_(function->site->gate)) < 0;
}

/* A sled that has once been patched is switched by its first two bytes, as XRay does it. XRay's own
 * call searches all the program's sleds each time, and --gc-sections removes it. */
static bool switch_sleds(const Function *function, bool on)
{
    enum { LOAD_ID = 0xba41, JUMP_OVER = 0x09eb, RETURN = 0xbac3 };
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (const KymoXRaySled *sled = function->first_sled; sled < function[1].first_sled; sled++) {
        uintptr_t place = (uintptr_t)code_of(sled);
        start = place < start ? place : start;
        end = place > end ? place : end;
    }
    start -= start % getpagesize();
    end += sizeof(uint16_t);
    if (__atomic_exchange_n(xray.is_patching, 1, __ATOMIC_SEQ_CST) != 0)
        return false;
    void *pages = (void *)start; // NOLINT(performance-no-int-to-ptr)
    bool is_writable = mprotect(pages, end - start, PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
    for (const KymoXRaySled *sled = function->first_sled;
         is_writable && sled < function[1].first_sled; sled++) {
        uint16_t off = sled->kind == KYMO_XRAY_EXIT ? RETURN : JUMP_OVER;
        if (sled->kind <= KYMO_XRAY_ENTRY_WITH_ARG && *code_of(sled) == (on ? off : LOAD_ID))
            __atomic_store_n(code_of(sled), on ? LOAD_ID : off, __ATOMIC_SEQ_CST);
    }
    mprotect(pages, end - start, PROT_READ | PROT_EXEC);
    __atomic_store_n(xray.is_patching, 0, __ATOMIC_SEQ_CST);
    return is_writable;
}

/* While the sleds change, a call finds no site and waits for the lock: none begins unless it will
 * also be seen to end. */
static void set_patched(uint32_t id, bool is_wanted)
{
    Function *function = &functions[id];

    __atomic_store_n(&kymo_xray_sites[id], NULL, __ATOMIC_SEQ_CST);
    if (has_watcher && switch_sleds(function, is_wanted))
        function->is_unpatched = !is_wanted;
    if (!function->is_unpatched) /* Release: the handler's acquire must see the site filled in. */
        __atomic_store_n(&kymo_xray_sites[id], function->site, __ATOMIC_RELEASE);
}

KymoSite *kymo_xray_sleds_meet(uint32_t id)
{
    KYMO_WITH_MODULES_LOCKED;
    Function *function = &functions[id];
    if (!atomic_load(&kymo_xray_is_followed) || kymo_xray_sites[id] != NULL)
        return kymo_xray_sites[id];
    if (function->site == NULL) {
        function->site = kymo_modules_find_site(kymo_xray_addresses[id]);
        if (function->site == NULL) {
            kymo_count_loss_(KYMO_LOSS_ADAPTER_FULL, 1);
            return NULL;
        }
        called[n_called++] = id;
    }
    kymo_is_on_(function->site); /* which applies the flags */
    if (is_off(function) || function->is_unpatched)
        set_patched(id, !is_off(function));
    else
        __atomic_store_n(&kymo_xray_sites[id], function->site, __ATOMIC_RELEASE);
    return kymo_xray_sites[id];
}

static void mark_open(uintptr_t key)
{
    if (key < kymo_xray_n_ids)
        functions[key].is_open = true;
}

/* A function is unpatched only once its recorded calls have ended, and at the second look, by which
 * time none is just beginning. Returns whether any is waiting for that. */
static bool follow_flags(void)
{
    KYMO_WITH_MODULES_LOCKED;
    bool is_waiting = false, knows_open = false;
    for (uint32_t i = 0; i < n_called && atomic_load(&kymo_xray_is_followed); i++) {
        Function *function = &functions[called[i]];
        bool off = is_off(function);
        if (off && !function->is_unpatched && !knows_open) {
            kymo_calls_visit_recorded(mark_open);
            knows_open = true;
        }
        if (off != function->is_unpatched && (!off || (function->was_off && !function->is_open)))
            set_patched(called[i], !off);
        is_waiting |= off != function->is_unpatched;
        function->was_off = off;
        function->is_open = false;
    }
    return is_waiting;
}

/* After pthread_exit() in main(), the process ends with its last thread. */
static bool is_last_thread(void)
{
    enum { SPACES_BEFORE_THREAD_COUNT = 18 };
    char text[1024] = "";
    int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const char *field = read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(fd);
    if (field == NULL || strncmp(field, ") Z", 3) != 0)
        return false;
    for (int i = 0; i < SPACES_BEFORE_THREAD_COUNT && field != NULL; i++)
        field = strchr(field + 1, ' ');
    return field != NULL && strtol(field, NULL, 10) == 2;
}

/* An unpatched function never calls Kymo, so it takes a thread to see that it is wanted again. */
static void *watch(void *unused)
{
    kymo_calls_set_busy(KYMO_OWN_WORK);
    pthread_setname_np(pthread_self(), "kymo-xray");
    atomic_store(&is_watching, 1);
    kymo_futex_wake(&is_watching);
    for (uint32_t seen = 0; !is_last_thread();)
        kymo_await_flag_change_(&seen, follow_flags() ? SOON_MS : IDLE_MS);
    return NULL;
}

/* It inherits a mask that blocks every signal. Without it, everything stays patched. */
static void start_watcher(void)
{
    KYMO_IN_OWN_WORK;
    pthread_t thread;
    atomic_store(&is_watching, 0);
    has_watcher = pthread_create(&thread, NULL, watch, NULL) == 0;
    if (has_watcher)
        pthread_detach(thread);
    /* A thread that is starting may hold locks, which a fork() would leave held in the child. */
    while (has_watcher && !atomic_load(&is_watching))
        kymo_futex_wait(&is_watching, 0, IDLE_MS);
}

void kymo_xray_sleds_follow(bool follows)
{
    static _Atomic bool has_started;
    if (follows && KNOWS_SLEDS && xray.is_patching != NULL &&
        !atomic_exchange(&has_started, true)) {
        start_watcher(); /* first, so that an allocator that it wakes is ready in a child before it
                          */
        pthread_atfork(NULL, NULL, start_watcher);
    }
    KYMO_WITH_MODULES_LOCKED;
    atomic_store(&kymo_xray_is_followed, follows);
    for (uint32_t i = 0; i < n_called; i++)
        __atomic_store_n(&kymo_xray_sites[called[i]], NULL, __ATOMIC_RELAXED);
    /* The program's names are read now, and not inside its first call. */
    if (follows && kymo_xray_n_ids > 1)
        kymo_modules_find_site(kymo_xray_addresses[1]);
}
