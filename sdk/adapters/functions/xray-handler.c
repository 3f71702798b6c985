/* A trampoline calls this with the function's arguments or its result still in registers, and saves
 * only the low 128 bits of vectors. The usual case touches no more than that. Every other may reach
 * the C library's string functions, which do, so it saves the rest: even the probe's own way out of
 * its inline code is led through here. */
#define kymo_enter_slowly_ kymo_xray_enter_probe_
#define kymo_leave_slowly_ kymo_xray_leave_probe_
#include "sdk/adapters/functions/xray-handler.h"

#include "sdk/adapters/functions/xray-sleds.h"
#undef kymo_enter_slowly_
#undef kymo_leave_slowly_

KYMO_API __typeof__(kymo_xray_enter_probe_) kymo_enter_slowly_;
KYMO_API __typeof__(kymo_xray_leave_probe_) kymo_leave_slowly_;

#ifdef __x86_64__

/* What XSAVE calls SSE, AVX and ZMM_Hi256; a 512-byte part comes before the header. */
enum { VECTOR_PARTS = 0x46, HEADER_WORD = 64, HEADER_WORDS = 8, SAVED_WORDS = 208 };

typedef struct {
    _Alignas(64) uint64_t words[SAVED_WORDS];
} Vectors;

KYMO_INLINE_ void save_vectors(Vectors *vectors)
{
    if (!__builtin_cpu_supports("avx"))
        return;
    for (int i = 0; i < HEADER_WORDS; i++)
        ((volatile uint64_t *)vectors->words)[HEADER_WORD + i] = 0;
    __asm__ volatile("xsave64 %0" : "+m"(*vectors) : "a"(VECTOR_PARTS), "d"(0) : "memory");
}

KYMO_INLINE_ void restore_vectors(const Vectors *vectors)
{
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile("xrstor64 %0"
                         :
                         : "m"(*vectors), "a"(VECTOR_PARTS), "d"(0)
                         : "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
                           "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}

#define KEEPING_VECTORS                                         \
    Vectors vectors_ __attribute__((cleanup(restore_vectors))); \
    save_vectors(&vectors_)
#else
#define KEEPING_VECTORS (void)0
#endif

/* How far the handler's frame is below that of the function, as the first entry showed. */
static uintptr_t trampoline_bytes;

KymoToken kymo_xray_enter_probe_(KymoSite *site, uint32_t type, size_t before)
{
    KEEPING_VECTORS;
    return kymo_enter_slowly_(site, type, before);
}

void kymo_xray_leave_probe_(uint32_t tag, size_t after)
{
    KEEPING_VECTORS;
    kymo_leave_slowly_(tag, after);
}

/* The trampoline returns to the end of the sled. The function's own return address is next. */
__attribute__((no_sanitize_address)) static uintptr_t measure_trampoline(const uintptr_t *stack,
                                                                         uintptr_t function)
{
    enum { SLED_BYTES = 11, ENDBR_BYTES = 4, MOST_WORDS = 64 };
    for (size_t i = 0; i < MOST_WORDS; i++)
        if (stack[i] == function + SLED_BYTES || stack[i] == function + SLED_BYTES + ENDBR_BYTES)
            return (i + 1) * sizeof *stack;
    return 0;
}

static KymoSite *meet(uint32_t id, const void *frame)
{
    KYMO_IN_OWN_WORK;
    if (KYMO_LOAD_(trampoline_bytes) == 0)
        __atomic_store_n(&trampoline_bytes,
                         measure_trampoline(frame, kymo_xray_sleds_get_address(id)),
                         __ATOMIC_RELAXED);
    return kymo_xray_sleds_meet(id);
}

__attribute__((noinline)) static void enter_slowly(uint32_t id, KymoSite *site, const void *frame)
{
    if (kymo_calls.busy == KYMO_OWN_WORK || !kymo_xray_sleds_are_followed())
        return;
    KEEPING_VECTORS;
    if (site == NULL && kymo_calls.busy == 0)
        site = meet(id, frame);
    if (site != NULL || kymo_calls.busy != 0)
        kymo_calls_enter_slowly(site, id, (uintptr_t)frame + KYMO_LOAD_(trampoline_bytes), 0);
}

/* Patching in the middle of a call gives an exit with no entry, which is no loss. */
__attribute__((noinline)) static void leave_slowly(uint32_t id)
{
    if (!kymo_calls_any_open() && kymo_calls.n_too_deep == 0)
        return;
    KEEPING_VECTORS;
    kymo_calls_leave_slowly(id);
}

/* A tail call ends its caller: that frame is gone, and the callee may have no sleds. */
void kymo_xray_handle(int32_t signed_id, int type)
{
    uint32_t id = signed_id;
    if (!KYMO_LIKELY_(id != 0 && id < kymo_xray_n_ids))
        return;
    if (type == KYMO_XRAY_EXIT || type == KYMO_XRAY_TAIL) {
        if (!kymo_calls_leave(id))
            leave_slowly(id);
        return;
    }
    const void *frame = __builtin_dwarf_cfa();
    /* Acquire: pairs with the release that gives the function its site. */
    KymoSite *site = __atomic_load_n(&kymo_xray_sites[id], __ATOMIC_ACQUIRE);
    if (!KYMO_LIKELY_(
            site != NULL &&
            kymo_calls_enter(site, id, (uintptr_t)frame + KYMO_LOAD_(trampoline_bytes), 0)))
        enter_slowly(id, site, frame);
}
