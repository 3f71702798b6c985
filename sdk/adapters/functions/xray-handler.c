/* This runs with the function's arguments or its result still in registers, so it is compiled to
 * use no vectors. Every way out of it saves them first, and whole, since the C library's string
 * functions change the upper halves that XRay does not save. Even the probe's own way out of its
 * inline code is led through here. */
#define kymo_enter_slowly_ kymo_xray_enter_probe_
#define kymo_leave_slowly_ kymo_xray_leave_probe_
#include "sdk/adapters/functions/xray-handler.h"

#include "sdk/adapters/functions/xray-sleds.h"
#include "sdk/adapters/functions/xray-vectors.h"
#undef kymo_enter_slowly_
#undef kymo_leave_slowly_

#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

KYMO_API __typeof__(kymo_xray_enter_probe_) kymo_enter_slowly_;
KYMO_API __typeof__(kymo_xray_leave_probe_) kymo_leave_slowly_;

KymoToken kymo_xray_enter_probe_(KymoSite *site, uint32_t type, uint32_t before)
{
    KYMO_KEEPING_VECTORS;
    return kymo_enter_slowly_(site, type, before);
}

void kymo_xray_leave_probe_(uint32_t tag, uint64_t after)
{
    KYMO_KEEPING_VECTORS;
    kymo_leave_slowly_(tag, after);
}

__attribute__((noinline)) static void enter_slowly(uint32_t id, KymoSite *site, uintptr_t stack)
{
    if (kymo_calls.busy == KYMO_OWN_WORK || !kymo_xray_is_followed)
        return;
    KYMO_KEEPING_VECTORS;
    if (site == NULL && kymo_calls.busy == 0) {
        KYMO_IN_OWN_WORK;
        site = kymo_xray_sleds_meet(id);
    }
    if (site != NULL || kymo_calls.busy != 0)
        kymo_calls_enter_slowly(site, id, stack, 0);
}

/* Patching in the middle of a call gives an exit with no entry, which is no loss. */
__attribute__((noinline)) static void leave_slowly(uint32_t id)
{
    if (!kymo_calls_any_open() && kymo_calls.n_too_deep == 0)
        return;
    KYMO_KEEPING_VECTORS;
    kymo_calls_leave_slowly(id);
}

KYMO_INLINE_ bool is_known(uint32_t id)
{
    return KYMO_LIKELY_(id != 0 && id < kymo_xray_n_ids);
}

/* stack is where the function's return address is. */
KYMO_INLINE_ void enter(uint32_t id, uintptr_t stack)
{
    /* Acquire: pairs with the release that gives the function its site. */
    KymoSite *site = __atomic_load_n(&kymo_xray_sites[id], __ATOMIC_ACQUIRE);
    if (!KYMO_LIKELY_(site != NULL && kymo_calls_enter(site, id, stack, 0)))
        enter_slowly(id, site, stack);
}

KYMO_INLINE_ void leave(uint32_t id)
{
    if (!kymo_calls_leave(id))
        leave_slowly(id);
}

/* Above the frame of XRay's trampoline, whose size the first entry shows: it returns to the end of
 * the sled, and the function's own return address is next. */
static uintptr_t find_return_address(const uintptr_t *frame, uint32_t id)
{
    static size_t n_words;
#ifdef __x86_64__
    enum { SLED_BYTES = 11, ENDBR_BYTES = 4, MOST_WORDS = 64 };
    for (size_t i = 0; KYMO_LOAD_(n_words) == 0 && i < MOST_WORDS; i++) {
        uintptr_t offset = frame[i] - kymo_xray_addresses[id];
        if (offset == SLED_BYTES || offset == SLED_BYTES + ENDBR_BYTES)
            __atomic_store_n(&n_words, i + 1, __ATOMIC_RELAXED);
    }
#endif
    return (uintptr_t)(frame + KYMO_LOAD_(n_words));
}

/* A tail call ends its caller: that frame is gone, and the callee may have no sleds. */
void kymo_xray_handle(int32_t id, int type)
{
    if (!is_known(id))
        return;
    if (type == KYMO_XRAY_EXIT || type == KYMO_XRAY_TAIL)
        leave(id);
    else
        enter(id, find_return_address(__builtin_dwarf_cfa(), id));
}

#if defined __x86_64__ && defined __LP64__

static KymoXRayHandler *const *current_handler;

__attribute__((noinline)) static void call_other_handler(KymoXRayHandler *handler, int32_t id,
                                                         int type)
{
    if (handler == NULL)
        return;
    KYMO_KEEPING_SHORT_VECTORS;
    handler(id, type);
}

__attribute__((used)) static void on_entry_sled(int32_t id, uintptr_t stack)
{
    KymoXRayHandler *handler = KYMO_LOAD_(*current_handler);
    if (!KYMO_LIKELY_(handler == kymo_xray_handle))
        call_other_handler(handler, id, KYMO_XRAY_ENTRY);
    else if (is_known(id))
        enter(id, stack);
}

__attribute__((used)) static void on_exit_sled(int32_t id)
{
    KymoXRayHandler *handler = KYMO_LOAD_(*current_handler);
    if (!KYMO_LIKELY_(handler == kymo_xray_handle))
        call_other_handler(handler, id, KYMO_XRAY_EXIT);
    else if (is_known(id))
        leave(id);
}

/* A sled puts the id in r10. It calls the first, and jumps to the second in place of returning. */
__attribute__((visibility("hidden"))) void kymo_xray_entry_trampoline(void);
__attribute__((visibility("hidden"))) void kymo_xray_exit_trampoline(void);
__asm__(".pushsection .text\n"
        ".p2align 4\n"
        "kymo_xray_entry_trampoline:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    .irp reg, rax, rdi, rsi, rdx, rcx, r8, r9, r11\n"
        "    push %\\reg\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    .endr\n"
        "    mov %r10d, %edi\n"
        "    lea 72(%rsp), %rsi\n"
        "    call on_entry_sled\n"
        "    .irp reg, r11, r9, r8, rcx, rdx, rsi, rdi, rax\n"
        "    pop %\\reg\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "    .endr\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".p2align 4\n"
        "kymo_xray_exit_trampoline:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    .irp reg, rax, rdx, rcx\n"
        "    push %\\reg\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    .endr\n"
        "    mov %r10d, %edi\n"
        "    call on_exit_sled\n"
        "    .irp reg, rcx, rdx, rax\n"
        "    pop %\\reg\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "    .endr\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".popsection\n");

static void redirect(KymoXRayTrampoline *from, KymoXRayTrampoline *to)
{
    static const uint8_t jump_to_what_follows[] = {0xff, 0x25, 0, 0, 0, 0};
    char *code = (char *)from, *page = code - (uintptr_t)code % getpagesize();
    size_t bytes = code + sizeof jump_to_what_follows + sizeof to - page;
    if (mprotect(page, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return;
    memcpy(mempcpy(code, jump_to_what_follows, sizeof jump_to_what_follows), &to, sizeof to);
    mprotect(page, bytes, PROT_READ | PROT_EXEC);
}

void kymo_xray_take_shortcut(const KymoXRayRuntime *runtime)
{
    if (runtime->handler == NULL || runtime->FunctionEntry == NULL ||
        runtime->FunctionExit == NULL || !__libc_single_threaded)
        return;
    current_handler = runtime->handler;
    redirect(runtime->FunctionEntry, kymo_xray_entry_trampoline);
    redirect(runtime->FunctionExit, kymo_xray_exit_trampoline);
}

#else

void kymo_xray_take_shortcut(const KymoXRayRuntime *runtime)
{
}

#endif
