/* hot LIBRARY: a program without Kymo, for sampling. It spends 250 ms of CPU time in one function,
 * and 50 ms each in a later thread, a later library and a child process. */
#include "busy.h"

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

KEPT void repeat(unsigned (*function)(unsigned), double ms)
{
    while (ms > 0)
        ms -= take_step(function);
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
    work::repeat(work::hot, 250);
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
