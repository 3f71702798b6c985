/* simpleperf's counting interface over <kymo/perf.h>: `pkg-config kymo-simpleperf`. */
#ifndef KYMO_SIMPLEPERF_H
#define KYMO_SIMPLEPERF_H

#include "../perf.h"

#include <string>
#include <sys/types.h>
#include <vector>

namespace simpleperf
{

inline bool IsEventSupported(const std::string &name)
{
    return kymo_perf_test(name.c_str()) == 0;
}

inline std::vector<std::string> GetAllEvents()
{
    std::vector<std::string> names;
    for (size_t i = 0; const char *name = kymo_perf_event_name(i); i++)
        if (IsEventSupported(name))
            names.emplace_back(name);
    return names;
}

struct Counter {
    std::string event;
    uint64_t value;
    uint64_t time_enabled_in_ns;
    uint64_t time_running_in_ns;
};

class PerfEventSet
{
  public:
    /* A set for recording counts too, and puts a span named "PerfEventSet" into the current trace
     * for each time from start to stop. */
    enum Type { kPerfForCounting, kPerfForRecording };

    /* NULL where perf events are forbidden. The caller deletes it. */
    static PerfEventSet *CreateInstance(Type type)
    {
        if (!IsEventSupported("task-clock"))
            return nullptr;
        PerfEventSet *instance = new PerfEventSet;
        if (type == kPerfForRecording)
            kymo_perf_record_as(instance->set_, "PerfEventSet");
        return instance;
    }

    PerfEventSet(const PerfEventSet &) = delete;
    PerfEventSet &operator=(const PerfEventSet &) = delete;

    virtual ~PerfEventSet()
    {
        kymo_perf_free(set_);
    }

    virtual bool AddEvent(const std::string &name)
    {
        return kymo_perf_add(set_, name.c_str()) == 0;
    }

    virtual bool MonitorCurrentProcess()
    {
        return kymo_perf_watch_process(set_) == 0;
    }

    virtual bool MonitorCurrentThread()
    {
        return kymo_perf_watch_this_thread(set_) == 0;
    }

    virtual bool MonitorThreadsInCurrentProcess(const std::vector<pid_t> &threads)
    {
        return kymo_perf_watch_threads(set_, threads.data(), threads.size()) == 0;
    }

    virtual bool StartCounters()
    {
        return kymo_perf_start(set_) == 0;
    }

    virtual bool StopCounters()
    {
        return kymo_perf_stop(set_) == 0;
    }

    virtual bool ReadCounters(std::vector<Counter> *counters)
    {
        KymoPerfCount count = {};
        int result;
        counters->clear();
        while ((result = kymo_perf_read(set_, counters->size(), &count)) == 0)
            counters->push_back({count.event, count.value, count.enabled_ns, count.running_ns});
        return result == -ENODATA;
    }

  protected:
    PerfEventSet() : set_(kymo_perf_new())
    {
    }

  private:
    KymoPerfSet *set_;
};

} // namespace simpleperf

#endif
