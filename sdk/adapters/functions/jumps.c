/* longjmp() and exceptions leave functions without calling their hooks. Standing in for the calls
 * that they go through tells when that happens, and how far up the stack it goes. */
#include "sdk/adapters/functions/calls.h"
#include "sdk/probe/system.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

typedef void (*Function)(void);

typedef enum {
    LONGJMP,
    BARE_LONGJMP,
    SIGLONGJMP,
    CHECKED_LONGJMP,
    BEGIN_CATCH,
    SET_IP,
    GET_CFA,
    FIND_FDE,
    N_NAMES
} Name;

static const char *const names[N_NAMES] = {
    "longjmp",           "_longjmp",      "siglongjmp",     "__longjmp_chk",
    "__cxa_begin_catch", "_Unwind_SetIP", "_Unwind_GetCFA", "_Unwind_Find_FDE",
};

/* Those in the libraries that the program started with, which are never unloaded. */
static Function lasting[N_NAMES];

__attribute__((constructor)) static void find_lasting(void)
{
    KYMO_IN_OWN_WORK;
    for (Name name = 0; name < N_NAMES; name++)
        lasting[name] = (Function)dlsym(RTLD_NEXT, names[name]);
    dlerror();
}

static Function find_from(const char *library, Name name)
{
    void *handle = library && *library ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    Function found = handle ? (Function)dlsym(handle, names[name]) : NULL;
    if (handle != NULL)
        dlclose(handle);
    return found;
}

/* The definition that the code at user would have got. A plugin may have a C++ library of its own.
 */
static Function find_next(Name name, void *user)
{
    if (lasting[name] != NULL)
        return lasting[name];
    KYMO_IN_OWN_WORK;
    struct dl_find_object object;
    Function found = (Function)dlsym(RTLD_NEXT, names[name]);
    if (found == NULL && _dl_find_object(user, &object) == 0)
        found = find_from(object.dlfo_link_map->l_name, name);
    if (found == NULL)
        found = find_from(name == BEGIN_CATCH ? "libstdc++.so.6" : "libgcc_s.so.1", name);
    dlerror();
    return found;
}

/* The stack pointer in a jmp_buf, which glibc scrambles with a key of the process; or 0. */
static uintptr_t find_target(const uintptr_t *buffer)
{
#if defined __x86_64__ && defined __LP64__
    enum { STACK_SLOT = 6, ROTATION = 17 };
    uintptr_t key;
    __asm__("mov %%fs:0x30, %0" : "=r"(key));
    return (buffer[STACK_SLOT] >> ROTATION | buffer[STACK_SLOT] << (64 - ROTATION)) ^ key;
#else
    return 0;
#endif
}

__attribute__((noreturn)) static void jump(Name name, void *buffer, int value)
{
    uintptr_t target = find_target(buffer);
    if (target != 0 && target < (uintptr_t)__builtin_dwarf_cfa())
        kymo_calls_leave_signal_stack();
    if (target != 0) {
        kymo_calls_unwind(target);
        kymo_calls_end_inlined(NULL); /* a function that calls setjmp() is never inlined */
    }
    ((void (*)(void *, int))find_next(name, NULL))(buffer, value);
    abort();
}

#define STAND_IN_FOR_JUMP(symbol, name)                                               \
    KYMO_API __attribute__((noreturn)) void kymo_##name(void *, int) __asm__(symbol); \
    void kymo_##name(void *buffer, int value)                                         \
    {                                                                                 \
        jump(name, buffer, value);                                                    \
    }

STAND_IN_FOR_JUMP("longjmp", LONGJMP)
STAND_IN_FOR_JUMP("_longjmp", BARE_LONGJMP)
STAND_IN_FOR_JUMP("siglongjmp", SIGLONGJMP)
STAND_IN_FOR_JUMP("__longjmp_chk", CHECKED_LONGJMP)

#ifndef __arm__ /* whose exceptions work differently */

KYMO_API void kymo_set_landing(struct _Unwind_Context *context,
                               _Unwind_Ptr address) __asm__("_Unwind_SetIP");
KYMO_API void *kymo_begin_catch(void *exception) __asm__("__cxa_begin_catch");

/* Every language's runtime says so when a frame is about to run its destructors or a handler. */
void kymo_set_landing(struct _Unwind_Context *context, _Unwind_Ptr address)
{
    void *runtime = __builtin_return_address(0);
    Function set = find_next(SET_IP, runtime);
    Function get_frame = kymo_calls_any_open() ? find_next(GET_CFA, runtime) : NULL;
    if (set == NULL)
        abort();
    if (get_frame != NULL)
        kymo_calls_unwind(((__typeof__(_Unwind_GetCFA) *)get_frame)(context));
    ((__typeof__(kymo_set_landing) *)set)(context, address);
}

static int32_t read_32(const uint8_t *bytes)
{
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* An inlined function has no frame to tell whether the handler is inside it. But since its hooks
 * take its address it also has a copy of its own, whose unwinding tables say if it has handlers at
 * all. They are read as compilers usually write them; anything else may catch. */
static bool cannot_catch(uintptr_t function)
{
    enum { CIE_LINK = 4, FDE_EXTRA_SIZE = 16, FDE_TABLE = 17 };
    enum { CIE_LETTERS = 9, CIE_PERSONALITY_FORM = 18, CIE_TABLE_FORM = 23 };
    enum { ABSOLUTE = 0x03, RELATIVE = 0x1b, INDIRECT = 0x80, OMITTED = 0xff };
    void *bases[3], *address = (void *)function; // NOLINT(performance-no-int-to-ptr)
    Function find = find_next(FIND_FDE, address);
    const uint8_t *fde = find ? ((uint8_t * (*)(void *, void *)) find)(address, bases) : NULL;
    if (fde == NULL)
        return false;
    const uint8_t *cie = fde + CIE_LINK - read_32(fde + CIE_LINK);
    const char *letters = (const char *)cie + CIE_LETTERS;
    if (strcmp(letters, "zPLR") != 0)
        return strchr(letters, 'L') == NULL;
    uint8_t form = cie[CIE_PERSONALITY_FORM] & ~INDIRECT;
    if ((form != ABSOLUTE && form != RELATIVE) || cie[CIE_TABLE_FORM] != form ||
        fde[FDE_EXTRA_SIZE] != sizeof(int32_t))
        return false;
    int32_t place = read_32(fde + FDE_TABLE);
    const uint8_t *table =
        form == RELATIVE ? fde + FDE_TABLE + place
                         : (void *)(uintptr_t)(uint32_t)place; // NOLINT(performance-no-int-to-ptr)
    return place == 0 || (table[0] == OMITTED && table[1] == OMITTED); /* it has no list of types */
}

void *kymo_begin_catch(void *exception)
{
    kymo_calls_end_inlined(cannot_catch);
    Function next = find_next(BEGIN_CATCH, __builtin_return_address(0));
    if (next == NULL)
        abort();
    return ((void *(*)(void *))next)(exception);
}

#endif
