/* Benchmarks, for C11 and C++17. docs/benchmarks.md is the manual.
 *
 *     KYMO_BENCHMARK(sort_small) {
 *         int *input = make_input();
 *         KYMO_MEASURE { KYMO_KEEP(sort_copy(input)); }
 *         free(input);
 *     }
 *     KYMO_BENCHMARK_MAIN()
 */
#ifndef KYMO_BENCH_H
#define KYMO_BENCH_H

#include "kymo.h"

/* A whole program that runs the benchmarks of all its source files. */
#define KYMO_BENCHMARK_MAIN()                   \
    int main(int argc, char **argv)             \
    {                                           \
        return kymo_benchmark_main(argc, argv); \
    }

#ifndef KYMO_DISABLE

/* Followed by a function body, which runs once in each of several fresh processes. */
#define KYMO_BENCHMARK(name)                                                 \
    static void kymo_run_##name(void);                                       \
    __attribute__((constructor)) static void kymo_register_##name(void)      \
    {                                                                        \
        kymo_benchmark_register(#name, __FILE__, __LINE__, kymo_run_##name); \
    }                                                                        \
    static void kymo_run_##name(void)

/* Followed by the statement to time, which is repeated as often as needed. A benchmark passes
 * through it once, and does not leave it by break, goto or return. */
#define KYMO_MEASURE                                                                         \
    for (uint64_t kymo_left_ = 0;                                                            \
         __builtin_expect(kymo_left_ != 0, 1) || (kymo_left_ = kymo_benchmark_batch()) != 0; \
         kymo_left_ = kymo_count_down_(kymo_left_))

/* Makes the compiler compute a value, and finish its writes to memory that a pointer reaches. */
#ifdef __cplusplus
#define KYMO_KEEP(...) kymo_keep_((__VA_ARGS__))
#else
#define KYMO_KEEP(...)                                         \
    do {                                                       \
        __extension__ __auto_type kymo_kept_ = (__VA_ARGS__);  \
        __asm__ volatile("" : : "r,m"(kymo_kept_) : "memory"); \
    } while (0)
#endif

#ifdef __cplusplus
template <typename T> __attribute__((always_inline)) inline void kymo_keep_(const T &value)
{
    __asm__ volatile("" : : "r,m"(value) : "memory");
}

extern "C" {
#endif

/* Adds a benchmark. The strings must last as long as the program. */
KYMO_API void kymo_benchmark_register(const char *name, const char *file, int line,
                                      void (*run)(void));

/* Runs the benchmarks as the arguments say, and returns an exit status: 0, 1 if a benchmark failed,
 * or 2 for an error. A program with options of its own takes them out first. Each fresh process
 * starts from main() with the original command line, and exits inside this call. */
KYMO_API int kymo_benchmark_main(int argc, char **argv);

/* Ends the running benchmark as failed. */
KYMO_API __attribute__((noreturn)) void kymo_benchmark_fail(const char *reason);

/* Under KYMO_MEASURE: stops the clock for one batch of iterations and starts it for the next.
 * Returns how many iterations to make, or 0 when there are enough. */
KYMO_API uint64_t kymo_benchmark_batch(void);

/* For a harness of your own, in a program that is being recorded. One benchmark is open at a time,
 * and a sample begins and ends on one thread. name is copied; if it is NULL, the samples wait for
 * kymo_benchmark_set_name(). failure is NULL if all went well. */
KYMO_API void kymo_benchmark_begin(const char *name);
KYMO_API void kymo_benchmark_set_name(const char *name);
KYMO_API void kymo_sample_begin(void);
KYMO_API void kymo_sample_end(int64_t iterations);
KYMO_API void kymo_benchmark_end(const char *failure);

#ifdef __cplusplus
}
#endif

/* Hides the count from the compiler, which could otherwise fold many iterations into one. */
__attribute__((always_inline)) static inline uint64_t kymo_count_down_(uint64_t left)
{
    __asm__ volatile("" : "+r"(left));
    return left - 1;
}

#else /* KYMO_DISABLE: benchmarks are checked by the compiler, never run, and need no library. */

#include <stdio.h>

#ifdef __GNUC__
#define KYMO_BENCHMARK_UNUSED_ __attribute__((unused))
#else
#define KYMO_BENCHMARK_UNUSED_
#endif
#define KYMO_BENCHMARK(name) KYMO_BENCHMARK_UNUSED_ static inline void kymo_run_##name(void)
#define KYMO_MEASURE while (0)
#define KYMO_KEEP(...) ((void)(__VA_ARGS__))
#define kymo_benchmark_register(name, file, line, run) \
    ((void)sizeof((void)(name), (void)(file), (void)(line), (void)(run), 0))
#define kymo_benchmark_fail(reason) ((void)(reason))
#define kymo_benchmark_begin(name) ((void)sizeof((void)(name), 0))
#define kymo_benchmark_set_name(name) ((void)sizeof((void)(name), 0))
#define kymo_sample_begin() ((void)0)
#define kymo_sample_end(iterations) ((void)sizeof((void)(iterations), 0))
#define kymo_benchmark_end(failure) ((void)sizeof((void)(failure), 0))

KYMO_BENCHMARK_UNUSED_ static inline int kymo_benchmark_main(int argc, char **argv)
{
    fprintf(stderr, "%s: built with KYMO_DISABLE, so it has no benchmarks\n",
            argc > 0 ? argv[0] : "benchmark");
    return 2;
}

#endif
#endif
