/* How C++ values reach the library. Not for direct use. */
#ifndef KYMO_VALUES_HPP
#define KYMO_VALUES_HPP

/* The including file may have put <kymo/kymo.h> in an extern "C" block. */
extern "C++" {
#include <type_traits>

KYMO_UNTRACED_ inline size_t kymo_length_(const char *text)
{
    return text ? __builtin_strlen(text) : 0;
}

template <typename Number> KYMO_UNTRACED_ inline void kymo_number_(KymoSite *site, Number value)
{
    if constexpr (std::is_floating_point_v<Number>)
        kymo_value_real_(site, static_cast<double>(value));
    else if constexpr (std::is_unsigned_v<Number>)
        kymo_value_unsigned_(site, value);
    else
        kymo_value_int_(site, static_cast<int64_t>(value));
}

/* The unary plus reads a std::atomic, which cannot be copied. */
template <typename Value>
KYMO_UNTRACED_ inline void kymo_counter_(KymoSite *site, const Value &value)
{
    if constexpr (std::is_class_v<Value>)
        kymo_number_(site, +value);
    else
        kymo_number_(site, value);
}

template <typename String>
KYMO_UNTRACED_ inline auto kymo_arg_(KymoSite *site, const String &text, int)
    -> decltype(void(text.data()))
{
    kymo_sized_arg_(site, text.data(), text.size());
}

template <typename Value>
KYMO_UNTRACED_ inline void kymo_arg_(KymoSite *site, const Value &value, long)
{
    if constexpr (std::is_convertible_v<const Value &, const char *>)
        kymo_sized_arg_(site, value, kymo_length_(value));
    else
        kymo_counter_(site, value);
}

KYMO_UNTRACED_ inline void kymo_text_(const char *text)
{
    kymo_sized_text_(text, kymo_length_(text));
}

template <typename String>
KYMO_UNTRACED_ inline auto kymo_text_(const String &text) -> decltype(void(text.data()))
{
    kymo_sized_text_(text.data(), text.size());
}
}

#define KYMO_COUNTER_CALL_ kymo_counter_
#define KYMO_ARG_CALL_(site, value) kymo_arg_(site, value, 0)
#define KYMO_TEXT_CALL_ kymo_text_

#endif
