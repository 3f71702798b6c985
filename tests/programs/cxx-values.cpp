/* The places and values that only C++ has. */
#include <kymo/kymo.h>

#include <atomic>
#include <string>
#include <string_view>

enum class Mode : unsigned char { FAST = 200 };

inline void inlined()
{
    KYMO_FUNCTION();
}

template <typename Value> void generic(const Value &value)
{
    KYMO_BLOCK("generic");
    KYMO_ARG("value", value);
}

struct Widget {
    Widget()
    {
        KYMO_FUNCTION();
    }
    void fail()
    {
        KYMO_FUNCTION();
        throw 1;
    }
};

static Widget widget;

int main()
{
    std::atomic<unsigned> atomic{7};
    std::string text = "string";
    KYMO_THREAD(std::string_view(text).substr(0, 4));
    inlined();
    generic(text);
    generic(std::string_view(text).substr(0, 3));
    generic(Mode::FAST);
    generic(atomic);
    [&](auto suffix) {
        KYMO_BLOCK("lambda");
        KYMO_TEXT(text + suffix);
        KYMO_COUNTER("atomic", atomic);
    }("!");
    try {
        widget.fail();
    } catch (int) {
        KYMO_BLOCK("caught");
    }
}
