/* What to compress, and how. */
#pragma once

#include <stddef.h>

enum { MAX_WORKERS = 64 };

typedef struct {
    char *const *paths; /* files and folders; ends with NULL */
    size_t limit;       /* bytes to read at most */
    int level;
    int n_workers;
} Settings;

/* /usr/include at level 3. */
Settings default_settings(size_t limit);

/* A number from 1 to highest. Anything else ends the program. */
int parse_number(const char *what, const char *text, int highest);
int parse_level(const char *text);

/* Stores the settings in the trace, where a comparison shows those that differ. */
void describe_settings(const Settings *settings);
