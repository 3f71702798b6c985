/* Keeps the vector registers to the end of a scope, in code that is compiled to use none. */
#pragma once

#include <kymo/kymo.h>

#ifdef __x86_64__

/* The eight registers that hold arguments and results, 128 bits of each. */
typedef struct {
    _Alignas(16) uint64_t words[16];
} KymoShortVectors;

KYMO_INLINE_ void kymo_save_short_vectors(KymoShortVectors *vectors)
{
    __asm__ volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movaps %%xmm\\n, 16 * \\n(%1)\n .endr"
                     : "=m"(*vectors)
                     : "r"(vectors)
                     : "memory");
}

KYMO_INLINE_ void kymo_restore_short_vectors(const KymoShortVectors *vectors)
{
    __asm__ volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movaps 16 * \\n(%1), %%xmm\\n\n .endr"
                     :
                     : "m"(*vectors), "r"(vectors)
                     : "memory");
}

/* What XSAVE calls SSE, AVX and ZMM_Hi256. Its header follows a part of 512 bytes. */
enum { KYMO_XSAVE_PARTS = 0x46, KYMO_XSAVE_HEADER = 64, KYMO_XSAVE_HEADER_WORDS = 8 };

typedef union {
    _Alignas(64) uint64_t words[208];
    KymoShortVectors without_avx;
} KymoVectors;

KYMO_INLINE_ void kymo_save_vectors(KymoVectors *vectors)
{
    if (!__builtin_cpu_supports("avx")) {
        kymo_save_short_vectors(&vectors->without_avx);
        return;
    }
    for (int i = 0; i < KYMO_XSAVE_HEADER_WORDS; i++)
        ((volatile uint64_t *)vectors->words)[KYMO_XSAVE_HEADER + i] = 0;
    __asm__ volatile("xsave64 %0" : "+m"(*vectors) : "a"(KYMO_XSAVE_PARTS), "d"(0) : "memory");
}

KYMO_INLINE_ void kymo_restore_vectors(const KymoVectors *vectors)
{
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile("xrstor64 %0" : : "m"(*vectors), "a"(KYMO_XSAVE_PARTS), "d"(0) : "memory");
    else
        kymo_restore_short_vectors(&vectors->without_avx);
}

#define KYMO_KEEPING_SHORT_VECTORS                                                  \
    KymoShortVectors vectors_ __attribute__((cleanup(kymo_restore_short_vectors))); \
    kymo_save_short_vectors(&vectors_)

#define KYMO_KEEPING_VECTORS                                             \
    KymoVectors vectors_ __attribute__((cleanup(kymo_restore_vectors))); \
    kymo_save_vectors(&vectors_)

#else
#define KYMO_KEEPING_VECTORS (void)0
#endif
