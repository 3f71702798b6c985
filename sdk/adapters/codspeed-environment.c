/* What an integration says of its environment: in the trace, and in environment-PID.json. */
#include "sdk/adapters/codspeed.h"

#include <errno.h>
#include <link.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { MAX_PATH_BYTES = 512, LAST_CODE_POINT = 0x10ffff };

/* Those of one section are neighbours in the list. */
struct KymoSetting {
    KymoSetting *next;
    char *section, *key;
    char *json; /* the value, laid out for its place in the file */
};

/* JSON with two spaces a level and one item a line. */
typedef struct {
    FILE *out;
    int depth;
    bool is_empty; /* the innermost object or array, so far */
} Json;

static void open_bracket(Json *json, char bracket)
{
    fputc(bracket, json->out);
    json->depth++;
    json->is_empty = true;
}

static void next_item(Json *json)
{
    fprintf(json->out, "%s\n%*s", json->is_empty ? "" : ",", 2 * json->depth, "");
    json->is_empty = false;
}

static void close_bracket(Json *json, char bracket)
{
    json->depth--;
    if (!json->is_empty)
        fprintf(json->out, "\n%*s", 2 * json->depth, "");
    fputc(bracket, json->out);
    json->is_empty = false;
}

static bool is_utf8(const char *text)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    mbstate_t state = {0};
    wchar_t character = 0;
    size_t size;
    while (size = mbrtowc(&character, text, MB_CUR_MAX, &state),
           size > 0 && size <= MB_CUR_MAX && character <= LAST_CODE_POINT)
        text += size;
    uselocale(before);
    if (utf8 != NULL)
        freelocale(utf8);
    return *text == '\0';
}

/* Text that is not UTF-8 has each high byte written as the character of that number. */
static void write_string(Json *json, const char *text, bool is_valid)
{
    static const char plain[] = "\"\\\b\f\n\r\t", escaped[] = "\"\\bfnrt";
    fputc('"', json->out);
    for (const unsigned char *next = (const unsigned char *)text; *next != '\0'; next++) {
        const char *special = strchr(plain, *next);
        if (special != NULL)
            fprintf(json->out, "\\%c", escaped[special - plain]);
        else if (*next < ' ' || (*next >= 0x80 && !is_valid))
            fprintf(json->out, "\\u%04x", *next);
        else
            fputc(*next, json->out);
    }
    fputc('"', json->out);
}

static void write_value(Json *json, const char *text)
{
    if (is_utf8(text)) {
        write_string(json, text, true);
        return;
    }
    open_bracket(json, '[');
    for (; *text != '\0'; text++) {
        next_item(json);
        fprintf(json->out, "%u", (unsigned char)*text);
    }
    close_bracket(json, ']');
}

static void write_key(Json *json, const char *key)
{
    next_item(json);
    write_string(json, key, is_utf8(key));
    fputs(": ", json->out);
}

/* Ends a stream from open_memstream(). NULL without memory. */
static char *finish_text(FILE *out, char **text)
{
    bool is_whole = !ferror(out);
    if (fclose(out) == 0 && is_whole)
        return *text;
    free(*text);
    return NULL;
}

static char *format_json(const char *const *values, uint32_t count, bool is_list)
{
    enum { SETTING_DEPTH = 3 };
    char *text;
    size_t size;
    Json json = {.out = open_memstream(&text, &size), .depth = SETTING_DEPTH};
    if (json.out == NULL)
        return NULL;
    if (is_list)
        open_bracket(&json, '[');
    for (uint32_t i = 0; i < count; i++) {
        if (is_list)
            next_item(&json);
        write_value(&json, values[i]);
    }
    if (is_list)
        close_bracket(&json, ']');
    return finish_text(json.out, &text);
}

static char *join(const char *const *values, uint32_t count)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (uint32_t i = 0; out != NULL && i < count; i++)
        fprintf(out, "%s%s", i > 0 ? ", " : "", values[i]);
    return out ? finish_text(out, &text) : NULL;
}

static void free_setting(KymoSetting *setting)
{
    free(setting->section);
    free(setting->key);
    free(setting->json);
    free(setting);
}

void kymo_hooks_clear_environment(KymoHooks *hooks)
{
    for (KymoSetting *setting; (setting = hooks->environment) != NULL; free_setting(setting))
        hooks->environment = setting->next;
}

static void insert(KymoHooks *hooks, KymoSetting *setting)
{
    KymoSetting **place = &hooks->environment;
    while (*place != NULL && strcmp((*place)->section, setting->section) != 0)
        place = &(*place)->next;
    while (*place != NULL && strcmp((*place)->section, setting->section) == 0 &&
           strcmp((*place)->key, setting->key) != 0)
        place = &(*place)->next;
    KymoSetting *old = *place;
    bool replaces = old != NULL && strcmp(old->section, setting->section) == 0;
    setting->next = replaces ? old->next : old;
    *place = setting;
    if (replaces)
        free_setting(old);
}

static uint8_t set(InstrumentHooks *handle, const char *section, const char *key,
                   const char *const *values, uint32_t count, bool is_list)
{
    bool has_all = section != NULL && key != NULL && values != NULL;
    for (uint32_t i = 0; has_all && i < count; i++)
        has_all = values[i] != NULL;
    char *json = has_all ? format_json(values, count, is_list) : NULL;
    KYMO_LOCKED;
    KymoHooks *hooks = kymo_hooks_find(handle);
    KymoSetting *setting =
        kymo_expect(has_all && hooks, KYMO_LOSS_BAD_ARGUMENT) ? malloc(sizeof *setting) : NULL;
    if (setting == NULL) {
        free(json);
        return KYMO_HOOKS_FAILED;
    }
    *setting = (KymoSetting){NULL, strdup(section), strdup(key), json};
    char *joined = setting->section && setting->key && json ? join(values, count) : NULL;
    if (joined == NULL) {
        free_setting(setting);
        return KYMO_HOOKS_FAILED;
    }
    insert(hooks, setting);
    kymo_environment(section, key, joined);
    free(joined);
    return KYMO_HOOKS_OK;
}

uint8_t instrument_hooks_set_environment(InstrumentHooks *handle, const char *section,
                                         const char *key, const char *value)
{
    return set(handle, section, key, &value, 1, false);
}

uint8_t instrument_hooks_set_environment_list(InstrumentHooks *handle, const char *section,
                                              const char *key, const char *const *values,
                                              uint32_t count)
{
    return set(handle, section, key, values, count, true);
}

/* False if the handle is not valid. */
static bool write_settings(Json *json, InstrumentHooks *handle)
{
    KYMO_LOCKED;
    const KymoHooks *hooks = kymo_hooks_find(handle);
    for (const KymoSetting *setting = hooks ? hooks->environment : NULL; setting != NULL;) {
        const char *section = setting->section;
        write_key(json, section);
        open_bracket(json, '{');
        for (; setting != NULL && strcmp(setting->section, section) == 0; setting = setting->next) {
            write_key(json, setting->key);
            fputs(setting->json, json->out);
        }
        close_bracket(json, '}');
    }
    return hooks != NULL;
}

static const void *address_in(const struct dl_phdr_info *library, ElfW(Addr) address)
{
    return (const void *)(library->dlpi_addr + address); // NOLINT(performance-no-int-to-ptr)
}

static const char *find_soname(const struct dl_phdr_info *library, const ElfW(Phdr) * segment)
{
    const ElfW(Dyn) *strings = NULL, *soname = NULL;
    for (const ElfW(Dyn) *entry = address_in(library, segment->p_vaddr); entry->d_tag != DT_NULL;
         entry++) {
        strings = entry->d_tag == DT_STRTAB ? entry : strings;
        soname = entry->d_tag == DT_SONAME ? entry : soname;
    }
    if (strings == NULL || soname == NULL)
        return NULL;
    /* glibc has added the library's base to the address; other loaders have not. */
    ElfW(Addr) table = strings->d_un.d_ptr;
    table -= table >= library->dlpi_addr ? library->dlpi_addr : 0;
    return address_in(library, table + soname->d_un.d_val);
}

static bool write_build_id(FILE *out, const unsigned char *notes, const ElfW(Phdr) * segment)
{
    size_t mask = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
        size_t body = (at + sizeof *note + note->n_namesz + mask) & ~mask;
        at = (body + note->n_descsz + mask) & ~mask;
        if (at > segment->p_memsz || note->n_type != NT_GNU_BUILD_ID ||
            note->n_namesz != sizeof ELF_NOTE_GNU ||
            memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) != 0)
            continue;
        fputc('"', out);
        for (size_t i = 0; i < note->n_descsz; i++)
            fprintf(out, "%02x", notes[body + i]);
        fputc('"', out);
        return true;
    }
    return false;
}

static int write_library(struct dl_phdr_info *library, size_t size, void *data)
{
    static const char vdso[] = "linux-vdso";
    Json *json = data;
    const char *path = library->dlpi_name, *soname = NULL;
    const ElfW(Phdr) *first = library->dlpi_phdr, *end = first + library->dlpi_phnum;
    if (path == NULL || *path == '\0' || strncmp(path, vdso, sizeof vdso - 1) == 0)
        return 0;
    for (const ElfW(Phdr) *segment = first; segment < end; segment++)
        if (segment->p_type == PT_DYNAMIC)
            soname = find_soname(library, segment);
    write_key(json, soname ? soname : path);
    open_bracket(json, '{');
    write_key(json, "path");
    write_value(json, path);
    write_key(json, "build_id");
    bool has_id = false;
    for (const ElfW(Phdr) *segment = first; segment < end && !has_id; segment++)
        has_id = segment->p_type == PT_NOTE &&
                 write_build_id(json->out, address_in(library, segment->p_vaddr), segment);
    if (!has_id)
        fputs("null", json->out);
    close_bracket(json, '}');
    return 0;
}

/* False if there is nothing to write. */
static bool write_document(Json *json, InstrumentHooks *handle)
{
    open_bracket(json, '{');
    write_key(json, "integration_environment");
    open_bracket(json, '{');
    if (!write_settings(json, handle))
        return false;
    bool is_empty = json->is_empty;
    close_bracket(json, '}');
    write_key(json, "linked_libraries");
    open_bracket(json, '{');
    dl_iterate_phdr(write_library, json);
    is_empty &= json->is_empty;
    close_bracket(json, '}');
    close_bracket(json, '}');
    return !is_empty;
}

static bool save(const char *folder, uint32_t pid, const char *text)
{
    char path[MAX_PATH_BYTES + 1];
    bool fits =
        snprintf(path, sizeof path, "%s/environment-%u.json", folder, pid) <= MAX_PATH_BYTES;
    FILE *file = fits ? fopen(path, "we") : NULL;
    bool is_saved = file != NULL && fputs(text, file) >= 0;
    is_saved = file != NULL && fclose(file) == 0 && is_saved;
    if (!is_saved)
        fprintf(stderr, "kymo: %s/environment-%u.json: %s\n", folder, pid,
                strerror(fits ? errno : ENAMETOOLONG));
    return is_saved;
}

uint8_t instrument_hooks_write_environment(InstrumentHooks *handle, uint32_t pid)
{
    const char *folder = secure_getenv("CODSPEED_PROFILE_FOLDER");
    if (folder == NULL || *folder == '\0')
        return KYMO_HOOKS_OK;
    char *text;
    size_t size;
    Json json = {.out = open_memstream(&text, &size)};
    if (json.out == NULL)
        return KYMO_HOOKS_FAILED;
    bool has_content = write_document(&json, handle);
    text = finish_text(json.out, &text);
    bool is_done = text != NULL && (!has_content || save(folder, pid, text));
    free(text);
    return is_done ? KYMO_HOOKS_OK : KYMO_HOOKS_FAILED;
}
