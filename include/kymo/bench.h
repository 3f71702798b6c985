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
#define KYMO_BENCHMARK(name) KYMO_BENCHMARK_AS_(kymo_run_##name, kymo_register_##name, #name, "")

/* One benchmark for each combination of values, as in "size=8..4K*8 level=1,3,9 threads=1..32".
 * With the parameter "threads", the body runs on that many threads at once. */
#define KYMO_BENCHMARK_WITH(name, parameters) \
    KYMO_BENCHMARK_AS_(kymo_run_##name, kymo_register_##name, #name, parameters)

#define KYMO_BENCHMARK_AS_(run, enrol, name, parameters)                         \
    static void run(void);                                                       \
    __attribute__((constructor)) static void enrol(void)                         \
    {                                                                            \
        kymo_benchmark_register_with(name, parameters, __FILE__, __LINE__, run); \
    }                                                                            \
    static void run(void)

/* Followed by a statement for one thread, such as shared set-up. All threads must come to it, and
 * they wait before it and after it. */
#define KYMO_ONCE                                                   \
    for (bool kymo_once_ = kymo_benchmark_begin_once(); kymo_once_; \
         kymo_once_ = false, kymo_benchmark_end_once())

/* Within KYMO_MEASURE, followed by a statement that is left out of the time. */
#define KYMO_UNMEASURED                                                            \
    for (bool kymo_unmeasured_ = (kymo_benchmark_pause(), true); kymo_unmeasured_; \
         kymo_unmeasured_ = false, kymo_benchmark_resume())

/* Makes the compiler finish its writes to memory, and forget what it has read. */
#define KYMO_CLOBBER() __asm__ volatile("" : : : "memory")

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
template <typename T>
__attribute__((always_inline, no_instrument_function)) inline void kymo_keep_(const T &value)
{
    __asm__ volatile("" : : "r,m"(value) : "memory");
}

extern "C" {
#endif

/* Adds a benchmark. The strings must last as long as the program. */
KYMO_API void kymo_benchmark_register(const char *name, const char *file, int line,
                                      void (*run)(void));
KYMO_API void kymo_benchmark_register_with(const char *name, const char *parameters,
                                           const char *file, int line, void (*run)(void));

/* Runs the benchmarks as the arguments say, and returns an exit status: 0, 1 if a benchmark failed,
 * or 2 for an error. A program with options of its own takes them out first. Each fresh process
 * starts from main() with the original command line, and exits inside this call. */
KYMO_API int kymo_benchmark_main(int argc, char **argv);

/* End the running benchmark as failed, or as one that cannot run here. */
KYMO_API __attribute__((noreturn)) void kymo_benchmark_fail(const char *reason);
KYMO_API __attribute__((noreturn)) void kymo_benchmark_skip(const char *reason);

/* This benchmark's value of a parameter. An unknown name fails it. */
KYMO_API int64_t kymo_parameter(const char *name);

/* The calling thread's number, from 0, and how many there are. */
KYMO_API int kymo_benchmark_thread(void);
KYMO_API int kymo_benchmark_threads(void);

/* What one iteration on one thread handles, for its throughput. */
KYMO_API void kymo_benchmark_set_bytes(int64_t bytes);
KYMO_API void kymo_benchmark_set_items(int64_t items);

/* Under KYMO_ONCE and KYMO_UNMEASURED. */
KYMO_API bool kymo_benchmark_begin_once(void);
KYMO_API void kymo_benchmark_end_once(void);
KYMO_API void kymo_benchmark_pause(void);
KYMO_API void kymo_benchmark_resume(void);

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
__attribute__((always_inline, no_instrument_function)) static inline uint64_t
kymo_count_down_(uint64_t left)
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
#define KYMO_BENCHMARK_WITH(name, parameters) \
    KYMO_BENCHMARK_UNUSED_ static inline void kymo_run_##name(void)
#define KYMO_MEASURE while (0)
#define KYMO_ONCE while (0)
#define KYMO_UNMEASURED while (0)
#define KYMO_CLOBBER() ((void)0)
#define KYMO_KEEP(...) ((void)(__VA_ARGS__))
#define kymo_benchmark_register(name, file, line, run) \
    ((void)sizeof((void)(name), (void)(file), (void)(line), (void)(run), 0))
#define kymo_benchmark_register_with(name, parameters, file, line, run) \
    kymo_benchmark_register(name, ((void)(parameters), file), line, run)
#define kymo_benchmark_fail(reason) ((void)(reason))
#define kymo_benchmark_skip(reason) ((void)(reason))
#define kymo_parameter(name) ((void)(name), 1)
#define kymo_benchmark_thread() 0
#define kymo_benchmark_threads() 1
#define kymo_benchmark_set_bytes(bytes) ((void)(bytes))
#define kymo_benchmark_set_items(items) ((void)(items))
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
