/* Writes an easy_profiler file to stdout. usage: easy-workload BLOCKS */
#include "tests/support/easy-file.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    g_autoptr(GByteArray) file =
        kymo_easy_file_new(kymo_easy_versions[G_N_ELEMENTS(kymo_easy_versions) - 1], 1,
                           strtol(argv[1], NULL, 10), NULL);
    return fwrite(file->data, 1, file->len, stdout) == file->len ? 0 : 2;
}
