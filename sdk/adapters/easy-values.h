/* easy_profiler's typed values, as its macros give them and its files hold them. */
#pragma once

#include <kymo/easy_profiler/kymo-easy/calls.h>

/* A site gives this many of its run-time names a descriptor each. The rest become labels. */
enum { KYMO_EASY_MAX_NAMES = 1000 };

typedef struct {
    bool is_real;
    int64_t integer;
    double real;
} KymoEasyNumber;

/* 0 if there is no such type. */
size_t kymo_easy_item_size(unsigned type);

/* item need not be aligned. */
KymoEasyNumber kymo_easy_read_number(unsigned type, const void *item);

/* Characters as text, up to a NUL; numbers as "[1, 2]". NULL without memory; else free() it. */
char *kymo_easy_format_items(unsigned type, const void *items, size_t count);
