/* Facts that an ELF file gives about its build. Work is capped, so a huge file costs no more. */
#include "sdk/recorder/environment.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#define MAX_SYMBOLS 16384
#define MAX_UNITS 64
/* libdw inflates every compressed section as it opens a file. */
#define MAX_COMPRESSED_BYTES 65536

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dwarf, dwarf_end)

typedef struct {
    Elf_Scn *comment, *symbols;
    guint64 compressed_bytes;
} Sections;

static Sections find_sections(Elf *elf)
{
    Sections found = {0};
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return found;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name == NULL)
            continue;
        if (header.sh_flags & SHF_COMPRESSED || g_str_has_prefix(name, ".zdebug"))
            found.compressed_bytes += header.sh_size;
        else if (header.sh_type == SHT_SYMTAB)
            found.symbols = section;
        else if (g_str_equal(name, ".comment"))
            found.comment = section;
    }
    return found;
}

/* 0 if it is not found. */
static GElf_Addr find_main(Elf *elf, Elf_Scn *symbols)
{
    GElf_Shdr header;
    Elf_Data *table = symbols ? elf_getdata(symbols, NULL) : NULL;
    if (table == NULL || gelf_getshdr(symbols, &header) == NULL)
        return 0;
    GElf_Sym symbol;
    guint first_global = header.sh_info;
    for (guint i = 0; i < MAX_SYMBOLS && gelf_getsym(table, (int)(first_global + i), &symbol);
         i++) {
        if (g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), "main") == 0)
            return symbol.st_value;
    }
    return 0;
}

/* That of the unit with main(), since a static library's flags are not the program's. Where the
 * search is cut short, that of the first unit, as a program's own objects are linked first. */
static char *dup_producer(Elf *elf, const Sections *sections)
{
    if (sections->compressed_bytes > MAX_COMPRESSED_BYTES)
        return NULL;
    g_autoptr(Dwarf) dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (dwarf == NULL)
        return NULL;

    GElf_Addr main_address = find_main(elf, sections->symbols);
    const char *first = NULL;
    Dwarf_CU *unit = NULL;
    for (int i = 0; i < MAX_UNITS; i++) {
        Dwarf_Die die;
        if (dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) != 0)
            return NULL;
        Dwarf_Attribute attribute;
        const char *producer = dwarf_formstring(dwarf_attr(&die, DW_AT_producer, &attribute));
        if (producer == NULL || dwarf_srclang(&die) == DW_LANG_Mips_Assembler)
            continue;
        if (main_address == 0 || dwarf_haspc(&die, main_address) == 1)
            return g_strdup(producer);
        first = first ? first : producer;
    }
    return g_strdup(first);
}

/* Every tool that signed the file: the C library's start-up code adds its own compiler. */
static char *dup_comment(Elf_Scn *section)
{
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    if (data == NULL || data->d_buf == NULL)
        return NULL;
    GString *tools = g_string_new(NULL);
    gsize size = MIN(data->d_size, 1024);
    for (gsize at = 0; at < size;) {
        g_autofree char *tool = g_strndup((const char *)data->d_buf + at, size - at);
        if (strstr(tools->str, tool) == NULL)
            g_string_append_printf(tools, "%s%s", tools->len ? "; " : "", tool);
        at += strlen(tool) + 1;
    }
    return g_string_free(tools, tools->len == 0);
}

static void describe_compiler(Elf *elf, KymoFactSink sink, gpointer data)
{
    Sections sections = find_sections(elf);
    g_autofree char *producer = dup_producer(elf, &sections);
    g_autofree char *told = producer ? g_strdup(producer) : dup_comment(sections.comment);
    if (told == NULL)
        return;

    g_autofree char *compiler = kymo_environment_hide_homes(told);
    char *flags = producer ? strstr(compiler, " -") : NULL;
    if (flags != NULL)
        *flags++ = '\0';
    sink("build", "compiler", compiler, data);
    if (flags != NULL)
        sink("build", "flags", flags, data);
}

static char *dup_build_id(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    if (size <= 0)
        return NULL;
    GString *id = g_string_new(NULL);
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(id, "%02x", ((const guint8 *)bytes)[i]);
    return g_string_free(id, FALSE);
}

static void describe_module(int fd, const char *path, gboolean is_program, KymoFactSink sink,
                            gpointer data)
{
    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    g_autofree char *build_id = dup_build_id(elf);
    if (!is_program) {
        g_autofree char *name = g_path_get_basename(path);
        sink("libraries", name, build_id ? build_id : "no build id", data);
        return;
    }
    if (elf != NULL)
        describe_compiler(elf, sink, data);
    if (build_id != NULL)
        sink("build", "build id", build_id, data);
}

void kymo_environment_of_module(const char *path, gboolean is_program, KymoFactSink sink,
                                gpointer data)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    describe_module(fd, path, is_program, sink, data);
    close(fd);
}
