/* Kymo's stand-in for the header of easy_profiler 2.1. */
#ifndef KYMO_EASY_PROFILER_H
#define KYMO_EASY_PROFILER_H

#if defined BUILD_WITH_EASY_PROFILER && !defined DISABLE_EASY_PROFILER
#define USING_EASY_PROFILER
#define KYMO_EASY_ACTIVE_ 1
#else
#define KYMO_EASY_ACTIVE_ 0
#endif
#define KYMO_EASY_HIDES_WHILE_OFF_ 1
#include "../kymo-easy/common.hpp"

#define EASY_NONSCOPED_BLOCK(...) \
    KYMO_EASY_ONLY_(KYMO_EASY_ONCE_(begin_unscoped, KYMO_EASY_BLOCK, __VA_ARGS__))
#define EASY_CONST_NAME(name)           \
    ::profiler::kymo::FixedName         \
    {                                   \
        ::profiler::kymo::text_of(name) \
    }
#define EASY_THREAD_SCOPE(name) EASY_THREAD(name)
#define EASY_START_CAPTURE EASY_PROFILER_ENABLE
#define EASY_STOP_CAPTURE EASY_PROFILER_DISABLE

namespace profiler
{
typedef uint64_t thread_id_t;

enum EasyBlockStatus : uint8_t {
    OFF = 0,
    ON = 1,
    FORCE_ON = 3,
    OFF_RECURSIVE = 4,
    ON_WITHOUT_CHILDREN = 5,
    FORCE_ON_WITHOUT_CHILDREN = 7
};

enum class BlockType : uint8_t { Event, Block, Value };
typedef BlockType block_type_t;

/* A tick is a nanosecond. */
enum Duration : uint8_t { TICKS, MICROSECONDS };

inline namespace KYMO_EASY_VARIANT_
{
/* The name is always copied. */
inline const BaseBlockDescriptor *registerDescription(EasyBlockStatus status, const char *id,
                                                      const char *name, const char *file, int line,
                                                      BlockType type, color_t color, bool = false)
{
    return reinterpret_cast<const BaseBlockDescriptor *>(kymo::describe(
        id, name, file, line, static_cast<uint8_t>(type), kymo::Options{color, status}));
}

inline void storeEvent(const BaseBlockDescriptor *descriptor, const char *name = "")
{
    kymo::store_event(kymo::use(descriptor, name));
}

inline void storeBlock(const BaseBlockDescriptor *descriptor, const char *name, timestamp_t begin,
                       timestamp_t end)
{
    KYMO_EASY_CALL_(kymo_easy_store_block(kymo::use(descriptor, name).site, name, begin, end));
}

KYMO_EASY_UNTRACED_ inline void beginNonScopedBlock(const BaseBlockDescriptor *descriptor,
                                                    const char *name = "")
{
    kymo::begin_unscoped(kymo::use(descriptor, name));
}

template <class Unused = void> void startCapture()
{
    setEnabled<Unused>(true);
}

template <class Unused = void> void stopCapture()
{
    setEnabled<Unused>(false);
}

/* Kymo opens no port: see docs/adapters.md. */
inline void startListen(uint16_t = DEFAULT_PORT)
{
    KYMO_EASY_CALL_(kymo_easy_set_listening(true));
}

inline void stopListen()
{
    KYMO_EASY_CALL_(kymo_easy_set_listening(false));
}

#define KYMO_EASY_GETTER_(Type, name, value) \
    inline Type name()                       \
    {                                        \
        return value;                        \
    }
KYMO_EASY_GETTER_(bool, isEnabled, KYMO_EASY_CALL_(kymo_easy_get_capture()))
KYMO_EASY_GETTER_(bool, isCapturing, isEnabled())
KYMO_EASY_GETTER_(bool, isListening, KYMO_EASY_CALL_(kymo_easy_get_listening()))
KYMO_EASY_GETTER_(bool, isEventTracingEnabled, KYMO_EASY_CALL_(kymo_easy_get_switches()))
KYMO_EASY_GETTER_(bool, isLowPriorityEventTracing, KYMO_EASY_CALL_(kymo_easy_get_low_priority()))
KYMO_EASY_GETTER_(bool, isMainThread, KYMO_EASY_CALL_(kymo_easy_is_main_thread()))
KYMO_EASY_GETTER_(timestamp_t, now, KYMO_EASY_CALL_(kymo_easy_now_ns()))
KYMO_EASY_GETTER_(timestamp_t, currentTime, now())
KYMO_EASY_GETTER_(uint8_t, versionMajor, KYMO_EASY_ACTIVE_ ? 2 : 0)
KYMO_EASY_GETTER_(uint8_t, versionMinor, KYMO_EASY_ACTIVE_ ? 1 : 0)
KYMO_EASY_GETTER_(uint16_t, versionPatch, 0)
KYMO_EASY_GETTER_(uint32_t, version, KYMO_EASY_ACTIVE_ ? 0x02010000 : 0)
KYMO_EASY_GETTER_(const char *, versionName, KYMO_EASY_ACTIVE_ ? "v2.1.0" : "v0.0.0")

inline timestamp_t toNanoseconds(timestamp_t ticks)
{
    return KYMO_EASY_ACTIVE_ ? ticks : 0;
}

inline timestamp_t toMicroseconds(timestamp_t ticks)
{
    return toNanoseconds(ticks) / 1000;
}

/* Each comes as thread::name() and as thread_name(). */
#define KYMO_EASY_FRAME_TIME_(thread, is_main, name, figure)                      \
    inline timestamp_t thread##_##name(Duration unit = MICROSECONDS)              \
    {                                                                             \
        timestamp_t ticks = KYMO_EASY_CALL_(kymo_easy_frame_ns(is_main, figure)); \
        return unit == TICKS ? ticks : toMicroseconds(ticks);                     \
    }                                                                             \
    namespace thread                                                              \
    {                                                                             \
    inline timestamp_t name(Duration unit = MICROSECONDS)                         \
    {                                                                             \
        return thread##_##name(unit);                                             \
    }                                                                             \
    }
KYMO_EASY_FRAME_TIME_(this_thread, false, frameTime, KYMO_EASY_LAST)
KYMO_EASY_FRAME_TIME_(this_thread, false, frameTimeLocalMax, KYMO_EASY_MAX)
KYMO_EASY_FRAME_TIME_(this_thread, false, frameTimeLocalAvg, KYMO_EASY_MEAN)
KYMO_EASY_FRAME_TIME_(main_thread, true, frameTime, KYMO_EASY_LAST)
KYMO_EASY_FRAME_TIME_(main_thread, true, frameTimeLocalMax, KYMO_EASY_MAX)
KYMO_EASY_FRAME_TIME_(main_thread, true, frameTimeLocalAvg, KYMO_EASY_MEAN)

namespace this_thread
{
KYMO_EASY_GETTER_(bool, isMain, isMainThread())

inline const char *registrate(const char *name)
{
    return registerThread(name);
}
} // namespace this_thread

namespace main_thread
{
KYMO_EASY_GETTER_(bool, isMain, KYMO_EASY_ACTIVE_)
} // namespace main_thread

#undef KYMO_EASY_GETTER_
#undef KYMO_EASY_FRAME_TIME_
} // namespace KYMO_EASY_VARIANT_
} // namespace profiler

#endif
