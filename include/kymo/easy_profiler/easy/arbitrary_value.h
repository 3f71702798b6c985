/* Kymo's stand-in for the values of easy_profiler 2.1. A number is a counter's value, and a text or
 * an array is an event's text. */
#ifndef KYMO_EASY_ARBITRARY_VALUE_H
#define KYMO_EASY_ARBITRARY_VALUE_H

#include "profiler.h"

#include <string.h>

namespace profiler
{
inline namespace KYMO_EASY_VARIANT_
{
namespace kymo
{
template <class Item> KYMO_EASY_UNTRACED_ constexpr int type_of()
{
    static_assert(std::is_arithmetic<Item>::value && sizeof(Item) <= sizeof(int64_t),
                  "a value is a bool, a character, an integer, a float or a double");
    return std::is_same<Item, bool>::value   ? KYMO_EASY_BOOL
           : std::is_same<Item, char>::value ? KYMO_EASY_CHAR
           : std::is_floating_point<Item>::value
               ? (sizeof(Item) == sizeof(float) ? KYMO_EASY_FLOAT : KYMO_EASY_DOUBLE)
               : KYMO_EASY_INT8 + 2 * __builtin_ctz(sizeof(Item)) + std::is_unsigned<Item>::value;
}

template <class Item, class... Given>
KYMO_EASY_UNTRACED_ void store_array(const Place &place, const char *name, const Item *items,
                                     size_t count, Given... given)
{
    KymoEasySite *site = kymo::site_at(place, KYMO_EASY_EVENT, name, kymo::options(given...));
    KYMO_EASY_CALL_(kymo_easy_value(site, type_of<Item>(), items, count));
}

template <class Item, size_t count, class... Given>
KYMO_EASY_UNTRACED_ void store_value(const Place &place, const char *name,
                                     const Item (&items)[count], Given... given)
{
    kymo::store_array(place, name, items, count, given...);
}

/* The plus makes a number of an enum, and leaves a float alone. */
template <class Number, class... Given>
KYMO_EASY_UNTRACED_ typename std::enable_if<!std::is_array<Number>::value>::type
store_value(const Place &place, const char *name, const Number &value, Given... given)
{
    const auto number = +value;
    KymoEasySite *site = kymo::site_at(place, KYMO_EASY_NUMBER, name, kymo::options(given...));
    KYMO_EASY_CALL_(kymo_easy_value(site, type_of<decltype(+value)>(), &number, 1));
}

template <class Text, class... Given>
KYMO_EASY_UNTRACED_ void store_text(const Place &place, const char *name, const Text &text,
                                    Given... given)
{
    const char *characters = kymo::text_of(text);
    kymo::store_array(place, name, characters, characters ? strlen(characters) : 0, given...);
}

template <class Anything> KYMO_EASY_UNTRACED_ Series series(const Anything &)
{
    return Series();
}
} // namespace kymo
} // namespace KYMO_EASY_VARIANT_
} // namespace profiler

#define KYMO_EASY_VALUE_(call, ...)                                                 \
    KYMO_EASY_ONLY_(do {                                                            \
        static KymoEasySite *kymo_easy_site_;                                       \
        ::profiler::kymo::call(KYMO_EASY_PLACE_(kymo_easy_site_, ""), __VA_ARGS__); \
    } while (0);)

#define EASY_VALUE(...) KYMO_EASY_VALUE_(store_value, __VA_ARGS__)
#define EASY_ARRAY(...) KYMO_EASY_VALUE_(store_array, __VA_ARGS__)
#define EASY_TEXT(...) KYMO_EASY_VALUE_(store_text, __VA_ARGS__)
#define EASY_STRING(...) KYMO_EASY_VALUE_(store_array, __VA_ARGS__)

#define EASY_VIN(owner) ::profiler::kymo::series(owner)
#define EASY_GLOBAL_VIN ::profiler::kymo::Series()
#define EASY_UNIQUE_VIN ::profiler::kymo::Series()

#endif
