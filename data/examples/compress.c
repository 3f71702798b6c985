/* An instrumented program to try Kymo on:
 *
 *     kymo record -o run.kymo -- ./compress -l 6 /usr/include > /dev/null
 */
#include "pipeline.h"

#include <err.h>
#include <kymo/kymo.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define USAGE "usage: compress [-l LEVEL] [-j WORKERS] [PATH...] > OUTPUT.zst"

int main(int argc, char **argv)
{
    KYMO_THREAD("reader");
    Settings settings = default_settings(SIZE_MAX);
    for (int option; (option = getopt(argc, argv, "l:j:")) != -1;) {
        if (option == 'l')
            settings.level = parse_level(optarg);
        else if (option == 'j')
            settings.n_workers = parse_number("the number of workers", optarg, MAX_WORKERS);
        else
            errx(EXIT_FAILURE, USAGE);
    }
    if (isatty(STDOUT_FILENO))
        errx(EXIT_FAILURE, USAGE);
    if (optind < argc)
        settings.paths = argv + optind;
    describe_settings(&settings);

    Outcome outcome = compress_files(&settings, stdout);
    if (fflush(stdout) != 0 || ferror(stdout))
        errx(EXIT_FAILURE, "cannot write the output");
    fprintf(stderr, "Compressed %zu bytes to %zu.\n", outcome.bytes_in, outcome.bytes_out);
    return outcome.n_unread == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
