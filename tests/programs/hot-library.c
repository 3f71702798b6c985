/* A library that hot.cpp loads late. */
unsigned spin_in_library(unsigned rounds);

unsigned spin_in_library(unsigned rounds)
{
    volatile unsigned sum = 0;
    for (unsigned i = 0; i < rounds; i++)
        sum = sum + i;
    return sum;
}
