// A program written for easy_profiler 2.1. What it expects of a call, it asserts.
#include <easy/arbitrary_value.h>
#include <easy/profiler.h>

#include <cassert>
#include <cstdio>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

namespace colors = profiler::colors;
static_assert(colors::Red == 0xfff44336 && colors::BlueA200 == 0xff448aff &&
                  colors::Navy == 0xff0277bd && colors::Default == 0xffffecb3 &&
                  colors::modify_alpha8(colors::color(1, 2, 3), 4) == 0x04010203 &&
                  colors::modify_alpha32(colors::White, 0x80123456) == 0x80ffffff,
              "colours");

static void leaf()
{
    EASY_FUNCTION(colors::Green);
}

static void *work(void *)
{
    EASY_THREAD_SCOPE("Worker");
    EASY_THREAD("second name");
    assert(!profiler::isMainThread());
    for (int i = 0; i < 2; i++) {
        char array[] = "array 0";
        array[6] += i;
        const auto &constant __attribute__((unused)) = array;
        EASY_BLOCK(constant); // not a literal, though it has the type of one
        EASY_BLOCK(("string " + std::to_string(i)).c_str());
        EASY_BLOCK(EASY_CONST_NAME(array));
        EASY_EVENT("event " + std::to_string(i));
    }
    return nullptr;
}

static void statuses()
{
    EASY_FUNCTION()
    EASY_BLOCK("off", profiler::OFF)
    EASY_BLOCK("under off", colors::Black, profiler::ON)
    EASY_END_BLOCK
    EASY_END_BLOCK
    EASY_BLOCK("off recursive", profiler::OFF_RECURSIVE)
    leaf();
    EASY_EVENT("hidden");
    EASY_VALUE("hidden", 1);
    EASY_EVENT("forced event", profiler::FORCE_ON);
    EASY_BLOCK("forced", profiler::FORCE_ON, colors::RichBlue)
    leaf();
    EASY_END_BLOCK
    EASY_END_BLOCK
    EASY_NONSCOPED_BLOCK("childless", profiler::ON_WITHOUT_CHILDREN)
    leaf();
    EASY_END_BLOCK
    leaf();
}

static void values()
{
    const float floats[] = {0.1f, 16777216};
    const signed char small[] = {-1, 2, 3};
    EASY_VALUE("integer", small[0], EASY_VIN(small), colors::Red);
    EASY_VALUE("real", 0.5f, EASY_UNIQUE_VIN);
    EASY_VALUE("floats", floats, EASY_GLOBAL_VIN);
    EASY_ARRAY("small", small, 2);
    EASY_TEXT("text", std::string("hello"));
    EASY_STRING("sized", "hello", 4);
    static_cast<void>(floats), static_cast<void>(small);
}

static void low_level()
{
    auto describe = [](profiler::BlockType type, const char *name) {
        return profiler::registerDescription(profiler::ON, name, name, "low.cpp", 1, type, 0, true);
    };
    auto block = describe(profiler::BlockType::Block, "low");
    assert(block == describe(profiler::BlockType::Block, "low"));
    profiler::Block scoped(block, "");
    profiler::beginBlock(scoped);
    profiler::beginNonScopedBlock(block, "low named");
    profiler::storeEvent(describe(profiler::BlockType::Event, "low event"));
    profiler::endBlock();
    profiler::timestamp_t now = profiler::now();
    profiler::storeBlock(block, "stored", now, now + 1234);
}

static void every_macro()
{
    EASY_MAIN_THREAD;
    assert(!profiler::isEnabled());
    {
        EASY_BLOCK("before capture");
        EASY_PROFILER_ENABLE;
        EASY_BLOCK("forced under that", profiler::FORCE_ON);
    }
    statuses();
    values();
    low_level();
    pthread_t thread;
    pthread_create(&thread, nullptr, work, nullptr);
    pthread_join(thread, nullptr);
    EASY_PROFILER_DISABLE;
    leaf();
    std::printf("%u", profiler::dumpBlocksToFile("first.prof"));
    assert(!profiler::isEnabled());

    profiler::this_thread::frameTimeLocalMax();
    profiler::main_thread::frameTimeLocalAvg();
    profiler::startCapture();
    for (int sleep_us : {20000, 10000}) {
        EASY_BLOCK("frame");
        usleep(sleep_us);
    }
    std::printf(" %u", profiler::dumpBlocksToFile("absent/second.prof"));
    std::printf(" %u", profiler::dumpBlocksToFile("second.prof"));
    for (auto time : {profiler::this_thread::frameTime(profiler::TICKS),
                      profiler::this_thread_frameTimeLocalMax() * 1000,
                      profiler::main_thread::frameTimeLocalAvg(profiler::TICKS),
                      profiler::main_thread::frameTimeLocalMax()})
        std::printf(" %lu", time);
}

static void misuse()
{
    EASY_END_BLOCK;
    EASY_START_CAPTURE;
    EASY_END_BLOCK;
    const char *nothing = nullptr;
    {
        EASY_BLOCK("outer");
        EASY_BLOCK(nothing);
        EASY_END_BLOCK;
        profiler::beginNonScopedBlock(nullptr);
        profiler::endBlock();
        profiler::storeEvent(nullptr);
        profiler::storeBlock(nullptr, nullptr, 0, 0);
        EASY_THREAD(nothing);
        EASY_ARRAY("null", nothing, 3);
        EASY_NONSCOPED_BLOCK("never ended", profiler::ON_WITHOUT_CHILDREN);
    }
    for (int i = 0; i < 1500; i++) {
        EASY_BLOCK("many " + std::to_string(i));
    }
    profiler::dumpBlocksToFile(nothing);
}

// The test controls it from outside, between the lines that it prints and reads.
static void step(const char *name)
{
    std::puts("");
    std::fflush(stdout);
    std::getchar();
    EASY_BLOCK(name);
    static_cast<void>(name);
}

static void listen()
{
    profiler::startListen();
    assert(profiler::isListening() && !profiler::isEnabled());
    leaf();
    step("started");
    EASY_PROFILER_DISABLE;
    leaf();
    step("started again");
    assert(profiler::isEnabled());
    profiler::dumpBlocksToFile("dump.prof");
    step("after the finish");
    profiler::stopListen();
    assert(!profiler::isListening());
    step("deaf");
}

static void switches()
{
    EASY_SET_EVENT_TRACING_ENABLED(true);
    EASY_SET_LOW_PRIORITY_EVENT_TRACING(false);
    EASY_EVENT_TRACING_SET_LOG("log");
    assert(profiler::isEventTracingEnabled() && !profiler::isLowPriorityEventTracing());
    std::string log = EASY_EVENT_TRACING_LOG;
    assert(log == "log" && profiler::version() == 0x02010000);
    EASY_PROFILER_ENABLE;
    EASY_BLOCK("sleep");
    usleep(20000);
    EASY_END_BLOCK;
    profiler::dumpBlocksToFile("switches.prof");
}

// The child goes on once its parent has dumped, and so closed the pipe.
static void dump_in_turn()
{
    int ends[2];
    char byte;
    EASY_PROFILER_ENABLE;
    if (pipe(ends) != 0)
        return;
    bool is_child = fork() == 0;
    if (!is_child)
        profiler::dumpBlocksToFile("parent.prof");
    close(ends[1]);
    if (is_child && read(ends[0], &byte, 1) == 0) {
        leaf();
        profiler::dumpBlocksToFile("child.prof");
    }
    wait(nullptr);
}

int main(int, char **argv)
{
    std::string scenario = argv[1];
    if (scenario == "every-macro")
        every_macro();
    else if (scenario == "misuse")
        misuse();
    else if (scenario == "listen")
        listen();
    else if (scenario == "fork")
        dump_in_turn();
    else
        switches();
}
