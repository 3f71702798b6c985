/* Runs a JSON parser over a file and does nothing with what it finds: import-parsers NAME FILE.
 * No import with that parser can be faster. */
#define JSMN_PARENT_LINKS
#define JSMN_STRICT
#define JSMN_STATIC
#include <jsmn.h>
#include <json-c/json.h>
#include <laxjson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <yajl/yajl_parse.h>

static char piece[128 << 10];

static int take_number(void *data, const char *text, size_t size)
{
    return 1;
}

static int take_text(void *data, const unsigned char *text, size_t size)
{
    return 1;
}

static int run_yajl(FILE *file)
{
    static const yajl_callbacks callbacks = {
        .yajl_number = take_number, .yajl_string = take_text, .yajl_map_key = take_text};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, NULL);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    for (size_t size; (size = fread(piece, 1, sizeof piece, file)) > 0;)
        yajl_parse(parser, (unsigned char *)piece, size);
    return yajl_complete_parse(parser) != yajl_status_ok;
}

static int take_lax_text(struct LaxJsonContext *parser, enum LaxJsonType type, const char *text,
                         int size)
{
    return 0;
}

static int take_lax_number(struct LaxJsonContext *parser, double number)
{
    return 0;
}

static int take_lax_other(struct LaxJsonContext *parser, enum LaxJsonType type)
{
    return 0;
}

static int run_laxjson(FILE *file)
{
    struct LaxJsonContext *parser = lax_json_create();
    parser->string = take_lax_text;
    parser->number = take_lax_number;
    parser->primitive = parser->begin = parser->end = take_lax_other;
    for (size_t size; (size = fread(piece, 1, sizeof piece, file)) > 0;)
        if (lax_json_feed(parser, (int)size, piece) != LaxJsonErrorNone)
            return 1;
    return lax_json_eof(parser) != LaxJsonErrorNone;
}

static int run_json_c(FILE *file)
{
    json_tokener *parser = json_tokener_new();
    for (size_t size; (size = fread(piece, 1, sizeof piece, file)) > 0;)
        if (json_tokener_parse_ex(parser, piece, (int)size) != NULL)
            return 0;
    return 1;
}

static int run_jsmn(FILE *file)
{
    struct stat status;
    fstat(fileno(file), &status);
    const char *text = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    size_t most = status.st_size / 4;
    jsmntok_t *tokens = malloc(most * sizeof *tokens);
    jsmn_parser parser;
    jsmn_init(&parser);
    int count = jsmn_parse(&parser, text, status.st_size, tokens, most);
    free(tokens);
    return count <= 0;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(FILE *file);
    } parsers[] = {
        {"yajl", run_yajl}, {"laxjson", run_laxjson}, {"json-c", run_json_c}, {"jsmn", run_jsmn}};
    FILE *file = argc == 3 ? fopen(argv[2], "rb") : NULL;
    for (size_t i = 0; file != NULL && i < sizeof parsers / sizeof *parsers; i++)
        if (strcmp(argv[1], parsers[i].name) == 0)
            return parsers[i].run(file) || puts("parsed") < 0;
    return 2;
}
