/* Reads every file under some paths, in order of name, as one stream cut into chunks. */
#pragma once

#include <stddef.h>

enum { CHUNK_SIZE = 128 * 1024 };

/* Takes over bytes, which came from malloc(). */
typedef void (*ChunkSink)(char *bytes, size_t size, void *data);

/* paths ends with NULL. It stops after limit bytes. Returns how many files could not be read. */
size_t read_files(char *const *paths, size_t limit, ChunkSink sink, void *data);

/* malloc() that ends the program when there is no memory. */
void *allocate(size_t size);
