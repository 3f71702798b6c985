/* hot LIBRARY: a program without Kymo, for sampling. It spends 150 ms of CPU time in one function,
 * and 50 ms each in a later thread, a later library and a child process. */
#include <ctime>
#include <dlfcn.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#define KEPT __attribute__((noinline))

namespace work
{

KEPT unsigned hot(unsigned rounds)
{
    volatile unsigned sum = 0;
    for (unsigned i = 0; i < rounds; i++)
        sum = sum + i;
    return sum;
}

KEPT unsigned warm(unsigned rounds)
{
    volatile unsigned product = 1;
    for (unsigned i = 0; i < rounds; i++)
        product = product * i;
    return product;
}

static double cpu_ms()
{
    timespec now = {};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

KEPT void repeat(unsigned (*function)(unsigned), double ms)
{
    for (double end = cpu_ms() + ms; cpu_ms() < end;)
        function(100000);
}

/* Deeper than the kernel follows a stack, which is no fault of frame pointers. */
KEPT int descend(int depth)
{
    volatile int kept = depth;
    if (depth > 0)
        descend(depth - 1);
    else
        repeat(warm, 50);
    return kept;
}

} // namespace work

int main(int argc, char **argv)
{
    work::repeat(work::hot, 150);
    std::thread([] { work::repeat(work::warm, 50); }).join();
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : nullptr;
    if (library == nullptr)
        return 1;
    work::repeat(reinterpret_cast<unsigned (*)(unsigned)>(dlsym(library, "spin_in_library")), 50);
    dlclose(library);
    if (fork() == 0) {
        work::descend(300);
        _exit(0);
    }
    wait(nullptr);
    return 0;
}
