#include <kymo/kymo.h>

int main(void)
{
    KYMO_FUNCTION();
    for (int i = 0; i < 100; i++) {
        KYMO_BLOCK("step");
    }
}
