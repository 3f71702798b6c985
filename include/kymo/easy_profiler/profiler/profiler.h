/* Kymo's stand-in for the header of easy_profiler as it was in 2016. */
#ifndef KYMO_EASY_PROFILER_2016_H
#define KYMO_EASY_PROFILER_2016_H

#ifdef FULL_DISABLE_PROFILER
#define KYMO_EASY_ACTIVE_ 0
#else
#define KYMO_EASY_ACTIVE_ 1
#endif
#define KYMO_EASY_HIDES_WHILE_OFF_ 0
#include "../kymo-easy/common.hpp"

namespace profiler
{
typedef uint32_t thread_id_t;

enum EasyEnableFlag : uint8_t { DISABLED, ENABLED };
enum BlockType : uint8_t { BLOCK_TYPE_EVENT, BLOCK_TYPE_BLOCK };
typedef BlockType block_type_t;

inline namespace KYMO_EASY_VARIANT_
{
inline const BaseBlockDescriptor &registerDescription(bool is_enabled, const char *id,
                                                      const char *name, const char *file, int line,
                                                      BlockType type, color_t color)
{
    /* Something to refer to where there is no site. */
    static const char nothing = 0;
    const void *site = kymo::describe(id, name, file, line, type, kymo::Options{color, is_enabled});
    return *static_cast<const BaseBlockDescriptor *>(KYMO_EASY_ACTIVE_ ? site : &nothing);
}

inline void storeEvent(const BaseBlockDescriptor &descriptor, const char *name = "")
{
    kymo::store_event(kymo::use(&descriptor, name));
}

inline void startListenSignalToCapture()
{
    KYMO_EASY_CALL_(kymo_easy_set_listening(true));
}

inline void stopListenSignalToCapture()
{
    KYMO_EASY_CALL_(kymo_easy_set_listening(false));
}
} // namespace KYMO_EASY_VARIANT_
} // namespace profiler

#endif
