/* The names of a module's functions, as `kymo-recorder functions FILE` writes them to descriptor 3:
 *
 *   | KymoFunctionNames | KymoFunctionName, by address ... | strings |
 */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t address;    /* as the file gives it */
    uint32_t name, file; /* offsets in the strings */
    int32_t line;
    uint32_t unused;
} KymoFunctionName;

typedef struct {
    uint32_t count;
    uint32_t string_bytes;
} KymoFunctionNames;
