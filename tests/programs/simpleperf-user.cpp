/* Written against simpleperf's own header. Prints the faults of touching 500 pages twice. */
#include <simpleperf.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <sys/mman.h>
#include <unistd.h>

using namespace simpleperf;

static void touch()
{
    size_t page = static_cast<size_t>(getpagesize()), size = 500 * page;
    void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < size; i += page)
        static_cast<volatile char *>(memory)[i] = 1;
}

int main()
{
    std::unique_ptr<PerfEventSet> set(
        PerfEventSet::CreateInstance(PerfEventSet::Type::kPerfForRecording));
    if (!set)
        return std::puts("forbidden") < 0;
    std::vector<std::string> events = GetAllEvents();
    std::vector<Counter> counters;
    bool is_well = std::count(events.begin(), events.end(), "task-clock") == 1 &&
                   IsEventSupported("page-faults:u") && !IsEventSupported("nothing") &&
                   !set->StartCounters() && !set->AddEvent("nothing") &&
                   set->AddEvent("page-faults:u") && set->AddEvent("task-clock") &&
                   !set->MonitorThreadsInCurrentProcess({getppid()}) &&
                   set->MonitorCurrentProcess() && set->MonitorCurrentThread() &&
                   set->ReadCounters(&counters) && counters.empty();
    for (int i = 0; i < 2; i++) {
        is_well = is_well && set->StartCounters() && set->StartCounters();
        touch();
        is_well = is_well && set->StopCounters() && set->StopCounters();
        touch();
    }
    if (!is_well || !set->ReadCounters(&counters) || counters.size() != 2 ||
        counters[0].time_enabled_in_ns == 0 ||
        counters[0].time_running_in_ns != counters[0].time_enabled_in_ns)
        return 1;
    std::printf("%s %d\n", counters[0].event.c_str(), static_cast<int>(counters[0].value / 100));
    return 0;
}
