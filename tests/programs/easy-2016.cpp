// A program written for easy_profiler as it was in 2016.
#include <profiler/profiler.h>

#include <cstdio>

int main()
{
    EASY_BLOCK("before capture")
    profiler::startListenSignalToCapture();
    profiler::stopListenSignalToCapture();
    profiler::setEnabled(profiler::ENABLED);
    EASY_MAIN_THREAD
    {
        EASY_BLOCK("disabled", profiler::DISABLED, profiler::colors::Red)
        EASY_BLOCK("inside", profiler::colors::Mint, profiler::ENABLED)
        const auto &event = profiler::registerDescription(true, "id", "low", __FILE__, __LINE__,
                                                          profiler::BLOCK_TYPE_EVENT, 0);
        profiler::storeEvent(event);
    }
    std::printf("%u", profiler::dumpBlocksToFile("old.prof"));
}
