/* The compressor's benchmarks. COMPRESS_LEVEL sets the level and COMPRESS_PATH the input:
 *
 *     COMPRESS_LEVEL=3 ./compress-bench -o base.kymo
 *     COMPRESS_LEVEL=6 ./compress-bench -o new.kymo
 *     kymo compare base.kymo new.kymo
 */
#include "pipeline.h"
#include "reader.h"

#include <kymo/bench.h>
#include <stdlib.h>

enum { INPUT_LIMIT = 4 << 20 };

static Settings settings;

typedef struct {
    char *bytes;
    size_t size;
} Sample;

static void keep_last(char *bytes, size_t size, void *data)
{
    Sample *sample = data;
    free(sample->bytes);
    *sample = (Sample){bytes, size};
}

static Sample read_sample(size_t limit)
{
    Sample sample = {0};
    read_files(settings.paths, limit, keep_last, &sample);
    if (sample.size == 0)
        kymo_benchmark_fail("there is nothing to read");
    return sample;
}

/* Everything at once: reader, workers and writer. */
KYMO_BENCHMARK(pipeline)
{
    FILE *nowhere = fopen("/dev/null", "w");
    if (nowhere == NULL)
        kymo_benchmark_fail("cannot open /dev/null");
    KYMO_MEASURE {
        if (compress_files(&settings, nowhere).bytes_in == 0)
            kymo_benchmark_fail("there is nothing to read");
    }
    fclose(nowhere);
}

KYMO_BENCHMARK(compress_one_chunk)
{
    Sample sample = read_sample(CHUNK_SIZE);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    size_t frame_size = 0;
    KYMO_MEASURE {
        free(compress_chunk(context, settings.level, sample.bytes, sample.size, &frame_size));
    }
    ZSTD_freeCCtx(context);
    free(sample.bytes);
}

KYMO_BENCHMARK(decompress_one_chunk)
{
    Sample sample = read_sample(CHUNK_SIZE);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    size_t frame_size = 0;
    char *frame = compress_chunk(context, settings.level, sample.bytes, sample.size, &frame_size);
    KYMO_MEASURE {
        KYMO_KEEP(ZSTD_decompress(sample.bytes, sample.size, frame, frame_size));
    }
    free(frame);
    ZSTD_freeCCtx(context);
    free(sample.bytes);
}

/* The level makes no difference to this one. */
KYMO_BENCHMARK(read_only)
{
    KYMO_MEASURE {
        free(read_sample(INPUT_LIMIT).bytes);
    }
}

/* KYMO_BENCHMARK_MAIN() would do for a program with no settings. */
int main(int argc, char **argv)
{
    char *paths[] = {getenv("COMPRESS_PATH"), NULL};
    const char *level = getenv("COMPRESS_LEVEL");
    settings = default_settings(INPUT_LIMIT);
    if (paths[0] != NULL)
        settings.paths = paths;
    if (level != NULL)
        settings.level = parse_level(level);
    describe_settings(&settings);
    return kymo_benchmark_main(argc, argv);
}
