// Exceptions through instrumented functions, as a program or as a plugin.
#define APART __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

static volatile int sink;

namespace shapes
{

APART void roomy()
{
    volatile unsigned char room[512];
    room[sink & 1] = 1;
    sink = room[sink & 1];
}

struct Guard {
    APART ~Guard()
    {
        volatile unsigned char room[512];
        room[sink & 1] = 1;
        sink = room[sink & 1];
    }
};

template <typename Value> APART void fail(Value value)
{
    if (value > 0)
        throw value;
}

APART void guarded(int levels)
{
    Guard guard;
    if (levels > 1)
        guarded(levels - 1);
    fail(1);
}

INLINED void passes()
{
    fail(2L);
}

INLINED void recovers()
{
    try {
        passes();
    } catch (long) {
        roomy();
    }
}

} // namespace shapes

extern "C" APART int catch_all()
{
    try {
        shapes::guarded(2);
    } catch (int) {
        shapes::roomy();
    }
    shapes::recovers();
    shapes::roomy();
    return sink - 1;
}

int main()
{
    return sink = catch_all();
}
