/* What both generations of easy_profiler's interface share, for C++11. The including header sets
 * KYMO_EASY_ACTIVE_ and KYMO_EASY_HIDES_WHILE_OFF_. docs/adapters.md is the manual. */
#ifndef KYMO_EASY_COMMON_HPP
#define KYMO_EASY_COMMON_HPP

#include "calls.h"
#include "colors.hpp"

#include <string>
#include <type_traits>

/* Files that differ in these settings may meet in one program, so each gets its own symbols. */
#if !KYMO_EASY_ACTIVE_
#define KYMO_EASY_VARIANT_ kymo_inactive
#elif KYMO_EASY_HIDES_WHILE_OFF_
#define KYMO_EASY_VARIANT_ kymo_2_1
#else
#define KYMO_EASY_VARIANT_ kymo_2016
#endif

#if KYMO_EASY_ACTIVE_
#define KYMO_EASY_CALL_(call) call
#define KYMO_EASY_ONLY_(...) __VA_ARGS__
#else
#define KYMO_EASY_CALL_(call) static_cast<decltype(call)>(0)
#define KYMO_EASY_ONLY_(...)
#endif

/* For all that a macro calls. `kymo record --functions` would show several calls for each block,
 * and the end of the one that began it would cut it short. */
#ifdef __clang__
#define KYMO_EASY_UNTRACED_ __attribute__((no_instrument_function, xray_never_instrument))
#else
#define KYMO_EASY_UNTRACED_ __attribute__((no_instrument_function))
#endif

namespace profiler
{
typedef uint64_t timestamp_t;
typedef uint32_t block_id_t;

const uint16_t DEFAULT_PORT = 28077;

/* What registerDescription() gives. */
class BaseBlockDescriptor;

inline namespace KYMO_EASY_VARIANT_
{
namespace kymo
{
/* Where a macro stands. */
struct Place {
    KymoEasySite **site;
    const char *file;
    int line;
    bool starts_with_literal; /* its arguments do */
};

struct FixedName {
    const char *text;
};

KYMO_EASY_UNTRACED_ inline const char *text_of(const char *name)
{
    return name;
}

KYMO_EASY_UNTRACED_ inline const char *text_of(const std::string &name)
{
    return name.c_str();
}

KYMO_EASY_UNTRACED_ inline const char *text_of(FixedName name)
{
    return name.text;
}

/* An array may be a variable that changes, so the type alone does not tell a literal. */
template <class Name> KYMO_EASY_UNTRACED_ constexpr bool is_fixed(const Place &place)
{
    return std::is_same<Name, FixedName>::value ||
           (std::is_array<Name>::value && place.starts_with_literal);
}

/* A colour and a status, which a macro takes in any order. */
struct Options {
    color_t color;
    uint8_t status;
};

/* EASY_VIN() and its kin. */
struct Series {
};

KYMO_EASY_UNTRACED_ inline Options with(Options before, Series)
{
    return before;
}

KYMO_EASY_UNTRACED_ inline Options with(Options, Options all)
{
    return all;
}

template <class Option> KYMO_EASY_UNTRACED_ Options with(Options before, Option option)
{
    return std::is_same<Option, bool>::value || (std::is_enum<Option>::value && sizeof option == 1)
               ? Options{before.color, static_cast<uint8_t>(option)}
               : Options{static_cast<color_t>(option), before.status};
}

KYMO_EASY_UNTRACED_ inline Options options()
{
    return Options{colors::Default, 1};
}

template <class First, class... Rest> KYMO_EASY_UNTRACED_ Options options(First first, Rest... rest)
{
    return kymo::with(kymo::options(rest...), first);
}

KYMO_EASY_UNTRACED_ inline KymoEasySite *
describe(const char *id, const char *name, const char *file, int line, uint8_t type, Options given)
{
    /* It is not read where profiling is compiled away. */
    const KymoEasyDescription description __attribute__((unused)) = {
        id, name, file, line, given.color, type, given.status, KYMO_EASY_HIDES_WHILE_OFF_};
    return KYMO_EASY_CALL_(kymo_easy_site(&description));
}

KYMO_EASY_UNTRACED_ inline KymoEasySite *site_at(const Place &place, uint8_t type, const char *name,
                                                 Options given)
{
    KymoEasySite *site = __atomic_load_n(place.site, __ATOMIC_ACQUIRE);
    if (__builtin_expect(site == nullptr, 0)) {
        site = kymo::describe(nullptr, name, place.file, place.line, type, given);
        __atomic_store_n(place.site, site, __ATOMIC_RELEASE);
    }
    return site;
}

/* A site, and the name that it gets this once. */
struct Use {
    KymoEasySite *site;
    const char *name;
};

template <uint8_t type, class Name, class... Given>
KYMO_EASY_UNTRACED_ inline Use use(const Place &place, const Name &name, Given... given)
{
    const char *text = kymo::text_of(name);
    return Use{
        kymo::site_at(place, type, is_fixed<Name>(place) ? text : nullptr, kymo::options(given...)),
        is_fixed<Name>(place) ? nullptr : text};
}

KYMO_EASY_UNTRACED_ inline Use use(const BaseBlockDescriptor *descriptor, const char *name)
{
    return Use{reinterpret_cast<KymoEasySite *>(const_cast<BaseBlockDescriptor *>(descriptor)),
               name};
}

KYMO_EASY_UNTRACED_ inline void begin_unscoped(Use block)
{
    static_cast<void>(KYMO_EASY_CALL_(kymo_easy_begin(block.site, block.name, nullptr)));
}

KYMO_EASY_UNTRACED_ inline void store_event(Use event)
{
    KYMO_EASY_CALL_(kymo_easy_event(event.site, event.name));
}

class Scope
{
  public:
    Scope() = default;
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;

    KYMO_EASY_UNTRACED_ explicit Scope(Use block)
    {
        begin(block);
    }

    KYMO_EASY_UNTRACED_ void begin(Use block)
    {
        depth = KYMO_EASY_CALL_(kymo_easy_begin(block.site, block.name, &depth));
    }

    KYMO_EASY_UNTRACED_ ~Scope()
    {
        KYMO_EASY_CALL_(kymo_easy_end(&depth, depth));
    }

  private:
    uint32_t depth = 0;
};

/* Instantiated, and so run before main(), only in a program that can turn capture on. */
template <class Unused> struct Control {
    static const bool is_expected;
};
template <class Unused>
const bool Control<Unused>::is_expected = KYMO_EASY_CALL_(kymo_easy_expect_control());
} // namespace kymo

/* It opens with beginBlock(), and ends with its scope. The name must last until it opens. */
class Block
{
  public:
    Block(const BaseBlockDescriptor *descriptor, const char *name = "")
        : block(kymo::use(descriptor, name))
    {
    }

    Block(const BaseBlockDescriptor &descriptor, const char *name = "") : Block(&descriptor, name)
    {
    }

    KYMO_EASY_UNTRACED_ ~Block() = default;

  private:
    friend void beginBlock(Block &);
    kymo::Use block;
    kymo::Scope scope;
};

KYMO_EASY_UNTRACED_ inline void beginBlock(Block &block)
{
    block.scope.begin(block.block);
}

KYMO_EASY_UNTRACED_ inline void endBlock()
{
    KYMO_EASY_CALL_(kymo_easy_end_innermost());
}

template <class Unused = void> void setEnabled(bool on)
{
    static_cast<void>(&kymo::Control<Unused>::is_expected);
    KYMO_EASY_CALL_(kymo_easy_set_capture(on));
}

inline uint32_t dumpBlocksToFile(const char *path)
{
    return KYMO_EASY_CALL_(kymo_easy_dump(path));
}

inline const char *registerThread(const char *name)
{
    return KYMO_EASY_ACTIVE_ ? KYMO_EASY_CALL_(kymo_easy_name_thread(name)) : "";
}

inline void setEventTracingEnabled(bool on)
{
    KYMO_EASY_CALL_(kymo_easy_set_switches(on));
}

inline void setLowPriorityEventTracing(bool on)
{
    KYMO_EASY_CALL_(kymo_easy_set_low_priority(on));
}

inline void setContextSwitchLogFilename(const char *path)
{
    KYMO_EASY_CALL_(kymo_easy_set_log(path));
}

inline const char *getContextSwitchLogFilename()
{
    return KYMO_EASY_ACTIVE_ ? KYMO_EASY_CALL_(kymo_easy_get_log()) : "";
}
} // namespace KYMO_EASY_VARIANT_
} // namespace profiler

#define KYMO_EASY_PLACE_(site, first)                  \
    ::profiler::kymo::Place                            \
    {                                                  \
        &(site), __FILE__, __LINE__, (first)[0] == '"' \
    }

#define KYMO_EASY_SCOPE_(n, ...) KYMO_EASY_NUMBERED_SCOPE_(n, __VA_ARGS__)
#define KYMO_EASY_NUMBERED_SCOPE_(n, ...)                                               \
    static KymoEasySite *kymo_easy_site_##n;                                            \
    ::profiler::kymo::Scope kymo_easy_scope_##n(::profiler::kymo::use<KYMO_EASY_BLOCK>( \
        KYMO_EASY_PLACE_(kymo_easy_site_##n, #__VA_ARGS__), __VA_ARGS__));

#define KYMO_EASY_ONCE_(call, type, ...)                                    \
    do {                                                                    \
        static KymoEasySite *kymo_easy_site_;                               \
        ::profiler::kymo::call(::profiler::kymo::use<type>(                 \
            KYMO_EASY_PLACE_(kymo_easy_site_, #__VA_ARGS__), __VA_ARGS__)); \
    } while (0);

#define EASY_BLOCK(...) KYMO_EASY_ONLY_(KYMO_EASY_SCOPE_(__COUNTER__, __VA_ARGS__))
#define EASY_FUNCTION(...)                                                               \
    KYMO_EASY_ONLY_(KYMO_EASY_SCOPE_(__COUNTER__, ::profiler::kymo::FixedName{__func__}, \
                                     ::profiler::kymo::options(__VA_ARGS__)))
#define EASY_END_BLOCK KYMO_EASY_ONLY_(::profiler::endBlock();)
#define EASY_EVENT(...) KYMO_EASY_ONLY_(KYMO_EASY_ONCE_(store_event, KYMO_EASY_EVENT, __VA_ARGS__))
#define EASY_PROFILER_ENABLE KYMO_EASY_ONLY_(::profiler::setEnabled(true);)
#define EASY_PROFILER_DISABLE KYMO_EASY_ONLY_(::profiler::setEnabled(false);)
#define EASY_THREAD(name) KYMO_EASY_ONLY_(::profiler::registerThread(name);)
#define EASY_MAIN_THREAD EASY_THREAD("Main")
#define EASY_SET_EVENT_TRACING_ENABLED(on) KYMO_EASY_ONLY_(::profiler::setEventTracingEnabled(on);)
#define EASY_SET_LOW_PRIORITY_EVENT_TRACING(on) \
    KYMO_EASY_ONLY_(::profiler::setLowPriorityEventTracing(on);)
#define EASY_EVENT_TRACING_SET_LOG(path) \
    KYMO_EASY_ONLY_(::profiler::setContextSwitchLogFilename(path);)
#define EASY_EVENT_TRACING_LOG ::profiler::getContextSwitchLogFilename();

#endif
