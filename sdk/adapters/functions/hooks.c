/* What -finstrument-functions calls. */
#include "sdk/adapters/functions/modules.h"

#include <dlfcn.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the compilers chose these names
KYMO_API void __cyg_profile_func_enter(void *function, void *caller);
KYMO_API void __cyg_profile_func_exit(void *function, void *caller);
// NOLINTEND(bugprone-reserved-identifier)

enum { FIRST_SLOTS = 4096 };

typedef struct {
    uintptr_t address;
    KymoSite *site; /* NULL once its library has been unloaded */
} Slot;

/* Sites by address, at most a quarter full. Read without the lock, so an outgrown one is kept. */
typedef struct {
    _Alignas(sizeof(Slot)) size_t mask;
    size_t count;
    Slot *slots;
} Table;

static Slot no_slot;
static Table no_table = {.slots = &no_slot};
static Table *table; /* NULL until the program has started */

KYMO_INLINE_ size_t first_index(uintptr_t address)
{
    return (uint64_t)address * 0x9e3779b97f4a7c15U >> 32;
}

/* The acquires pair with the releases in put() and grow(). */
KYMO_INLINE_ KymoSite *find_site(uintptr_t address)
{
    const Table *in = __atomic_load_n(&table, __ATOMIC_ACQUIRE);
    if (!KYMO_LIKELY_(in != NULL))
        return NULL;

    for (size_t i = first_index(address);; i++) {
        const Slot *slot = &in->slots[i & in->mask];
        uintptr_t found = __atomic_load_n(&slot->address, __ATOMIC_ACQUIRE);
        if (KYMO_LIKELY_(found == address))
            return __atomic_load_n(&slot->site, __ATOMIC_ACQUIRE);
        if (found == 0)
            return NULL;
    }
}

static void put(Table *in, uintptr_t address, KymoSite *site)
{
    size_t i = first_index(address);
    while (in->slots[i & in->mask].address != 0 && in->slots[i & in->mask].address != address)
        i++;
    Slot *slot = &in->slots[i & in->mask];
    in->count += slot->address == 0;
    /* Release, both: whoever finds the slot must see the site filled in. */
    __atomic_store_n(&slot->site, site, __ATOMIC_RELEASE);
    __atomic_store_n(&slot->address, address, __ATOMIC_RELEASE);
}

static bool grow(void)
{
    size_t n_slots = table == &no_table ? FIRST_SLOTS : 2 * (table->mask + 1);
    Table *grown = kymo_modules_allocate(sizeof *grown + n_slots * sizeof(Slot));
    if (grown == NULL)
        return false;
    *grown = (Table){.mask = n_slots - 1, .slots = (Slot *)(grown + 1)};
    for (const Slot *slot = table->slots; slot <= table->slots + table->mask; slot++)
        if (slot->site != NULL)
            put(grown, slot->address, slot->site);
    __atomic_store_n(&table, grown, __ATOMIC_RELEASE);
    return true;
}

static KymoSite *add_site(uintptr_t address)
{
    static _Atomic bool is_first = true;
    KYMO_IN_OWN_WORK;
    kymo_modules_set_up();
    if (KYMO_LOAD_(kymo_idle_gate_) < 0)
        return &kymo_silent_site;
    if (atomic_exchange(&is_first, false))
        kymo_modules_read_instrumented();
    KYMO_WITH_MODULES_LOCKED;
    KymoSite *site = kymo_modules_find_site(address);
    if (site != NULL && (4 * table->count < table->mask || grow())) {
        put(table, address, site);
        return site;
    }
    kymo_count_loss_(KYMO_LOSS_ADAPTER_FULL, 1);
    return &kymo_silent_site;
}

/* The loader calls the program's malloc() and its ifunc resolvers before the C library and thread-
 * local variables are ready, and a library's resolvers even before this code is relocated. */
static bool is_too_early(void)
{
    static const volatile void *const volatile relocated = &relocated;
    if (KYMO_LOAD_(table) != NULL)
        return false;
    if (relocated != &relocated || *(char **volatile *)&environ == NULL)
        return true;
    __atomic_compare_exchange_n(&table, &(Table *){NULL}, &no_table, false, __ATOMIC_RELEASE,
                                __ATOMIC_RELAXED);
    return false;
}

__attribute__((noinline)) static void enter_slowly(KymoSite *site, uintptr_t address,
                                                   uintptr_t stack, uintptr_t caller)
{
    if (address == 0 || is_too_early())
        return;
    if (site == NULL && kymo_calls.busy == 0)
        site = kymo_modules_are_set_up() && KYMO_LOAD_(kymo_idle_gate_) < 0 ? &kymo_silent_site
                                                                            : add_site(address);
    if (site == NULL || !kymo_calls_enter(site, address, stack, caller))
        kymo_calls_enter_slowly(site, address, stack, caller);
}

void __cyg_profile_func_enter(void *function, void *caller)
{
    uintptr_t address = (uintptr_t)function, stack = (uintptr_t)__builtin_dwarf_cfa();
    KymoSite *site = find_site(address);
    if (!KYMO_LIKELY_(site != NULL && kymo_calls_enter(site, address, stack, (uintptr_t)caller)))
        enter_slowly(site, address, stack, (uintptr_t)caller);
}

__attribute__((noinline)) static void leave_slowly(uintptr_t address)
{
    if (is_too_early() || kymo_calls_leave_slowly(address))
        return;
    KYMO_IN_OWN_WORK;
    kymo_count_loss_(address ? KYMO_LOSS_UNBALANCED : KYMO_LOSS_BAD_ARGUMENT, 1);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    if (!KYMO_LIKELY_(function != NULL && KYMO_LOAD_(table) != NULL &&
                      kymo_calls_leave((uintptr_t)function)))
        leave_slowly((uintptr_t)function);
}

static void forget_sites(uintptr_t start, uintptr_t end)
{
    for (Slot *slot = table->slots; slot <= table->slots + table->mask; slot++)
        if (slot->address >= start && slot->address < end)
            __atomic_store_n(&slot->site, NULL, __ATOMIC_RELAXED);
}

/* The next library may be loaded at the same addresses. */
KYMO_API int dlclose(void *handle)
{
    int (*next)(void *) = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");
    int result = next(handle);
    if (!is_too_early() && KYMO_LOAD_(table) != &no_table) {
        KYMO_IN_OWN_WORK;
        KYMO_WITH_MODULES_LOCKED;
        kymo_modules_forget_unloaded(forget_sites);
    }
    return result;
}
