/* Prints how many marks the captures hold, and their total time. */
#if __has_include(<sysprof-capture.h>)
#include <inttypes.h>
#include <stdio.h>
#include <sysprof-capture.h>

int main(int argc, char **argv)
{
    int64_t count = 0, total_ns = 0;
    for (int i = 1; i < argc; i++) {
        SysprofCaptureReader *reader = sysprof_capture_reader_new(argv[i]);
        const SysprofCaptureMark *mark;
        for (; reader != NULL && (mark = sysprof_capture_reader_read_mark(reader)) != NULL; count++)
            total_ns += mark->duration;
    }
    printf("%" PRId64 " %" PRId64 "\n", count, total_ns);
    return 0;
}
#endif
