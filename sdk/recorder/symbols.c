#include "sdk/recorder/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <libiberty/demangle.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    KymoFunction function;
    const char *symbol;
    int rank; /* among the names of one address, the lowest is used */
} Entry;

typedef struct {
    guint64 address, size;
    Dwarf_Die unit;
} UnitRange;

struct KymoModule {
    char *path, *identity;
    Dwfl *session; /* NULL until the file is needed */
    Dwfl_Module *file;
    GStringChunk *strings;
    /* libdw looks symbols up one by one, and units only if there is a .debug_aranges. */
    GArray *entries;        /* Entry, by address */
    GArray *unit_ranges;    /* UnitRange, by address */
    GHashTable *read_units; /* of their DIEs' places in memory */
    Dwarf_Addr debug_bias;
};

struct KymoSymbols {
    GHashTable *modules;
};

static char *identify(const char *path, const struct stat *status)
{
    return g_strdup_printf("%ju %jd.%ld %s", (uintmax_t)status->st_ino,
                           (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec, path);
}

gboolean kymo_module_is_of_system(const KymoModule *module)
{
    return g_str_has_prefix(module->path, "/usr/lib") || g_str_has_prefix(module->path, "/lib");
}

/* NULL if it is no ELF file, or is gone. One that took its place would give wrong names. */
static Dwfl_Module *get_file(KymoModule *module)
{
    /* A full search that fails loads debuginfod's thirty libraries, which takes 20 ms. Packages put
     * their debug files where the build id says. */
    static const Dwfl_Callbacks anywhere = {.find_debuginfo = dwfl_standard_find_debuginfo},
                                by_id = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    if (module->session != NULL)
        return module->file;
    module->session = dwfl_begin(kymo_module_is_of_system(module) ? &by_id : &anywhere);
    int fd = open(module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    struct stat status = {0};
    (void)fstat(fd, &status);
    g_autofree char *identity = identify(module->path, &status);
    if (g_str_equal(identity, module->identity))
        module->file = dwfl_report_elf(module->session, module->path, module->path, fd, 0, true);
    if (module->file == NULL)
        close(fd);
    dwfl_report_end(module->session, NULL, NULL);
    return module->file;
}

static void free_module(gpointer data)
{
    KymoModule *module = data;
    g_clear_pointer(&module->entries, g_array_unref);
    g_clear_pointer(&module->unit_ranges, g_array_unref);
    g_clear_pointer(&module->read_units, g_hash_table_unref);
    g_string_chunk_free(module->strings);
    dwfl_end(module->session);
    g_free(module->path);
    g_free(module->identity);
    g_free(module);
}

KymoSymbols *kymo_symbols_new(void)
{
    KymoSymbols *symbols = g_new(KymoSymbols, 1);
    symbols->modules = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_module);
    return symbols;
}

void kymo_symbols_free(KymoSymbols *symbols)
{
    g_hash_table_unref(symbols->modules);
    g_free(symbols);
}

KymoModule *kymo_symbols_get_module(KymoSymbols *symbols, const char *path)
{
    struct stat status = {0};
    (void)stat(path, &status);
    g_autofree char *identity = identify(path, &status);
    KymoModule *module = g_hash_table_lookup(symbols->modules, identity);
    if (module == NULL) {
        module = g_new(KymoModule, 1);
        *module = (KymoModule){.path = g_strdup(path),
                               .identity = g_steal_pointer(&identity),
                               .strings = g_string_chunk_new(4096)};
        g_hash_table_insert(symbols->modules, module->identity, module);
    }
    return module;
}

guint64 kymo_module_address_at_offset(KymoModule *module, guint64 offset)
{
    GElf_Addr bias = 0;
    Elf *elf = get_file(module) ? dwfl_module_getelf(module->file, &bias) : NULL;
    GElf_Phdr segment;
    for (int i = 0; elf != NULL && gelf_getphdr(elf, i, &segment) != NULL; i++) {
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
            return offset - segment.p_offset + segment.p_vaddr;
    }
    return 0;
}

/* Both kinds of element start with an address and a size. */
static gpointer find_covering(GArray *sorted, guint64 address)
{
    gsize width = g_array_get_element_size(sorted);
    guint low = 0;
    for (guint high = sorted->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (*(guint64 *)(sorted->data + middle * width) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    guint64 *range = low ? (guint64 *)(sorted->data + (low - 1) * width) : NULL;
    return range && address - range[0] < range[1] ? range : NULL;
}

static int compare_addresses(gconstpointer a, gconstpointer b)
{
    guint64 first = *(const guint64 *)a;
    guint64 second = *(const guint64 *)b;
    return (first > second) - (first < second);
}

/* The best name of an address comes last, where the search ends. */
static int compare_entries(gconstpointer a, gconstpointer b)
{
    int order = compare_addresses(a, b);
    return order ? order : ((const Entry *)b)->rank - ((const Entry *)a)->rank;
}

/* "read" before "__read", and both before the C library's private aliases. */
static int rank_name(const char *name, const GElf_Sym *symbol)
{
    return (symbol->st_size == 0) << 16 | (GELF_ST_BIND(symbol->st_info) == STB_LOCAL) << 15 |
           (int)MIN(strspn(name, "_"), 7) << 12 | (int)strnlen(name, 4095);
}

static void read_symbols(KymoModule *module)
{
    module->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    int count = get_file(module) ? dwfl_module_getsymtab(module->file) : 0;
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        const char *name =
            dwfl_module_getsym_info(module->file, i, &symbol, &address, NULL, NULL, NULL);
        /* An undefined function may have an address: that of its entry in the PLT. */
        if (name == NULL || *name == '\0' || symbol.st_value == 0 ||
            GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        Entry entry = {.function = {.address = address, .size = MAX(symbol.st_size, 1)},
                       .symbol = name,
                       .rank = rank_name(name, &symbol)};
        g_array_append_val(module->entries, entry);
    }
    g_array_sort(module->entries, compare_entries);
}

static Entry *find_entry(KymoModule *module, guint64 address)
{
    if (module->entries == NULL)
        read_symbols(module);
    return find_covering(module->entries, address);
}

KymoFunction *kymo_module_find_function(KymoModule *module, guint64 address)
{
    Entry *entry = find_entry(module, address);
    if (entry != NULL && entry->function.name == NULL) {
        g_autofree char *unversioned = g_strndup(entry->symbol, strcspn(entry->symbol, "@"));
        /* The rarely run part that gcc splits off is still that function. */
        char *cold = strstr(unversioned, ".cold");
        if (cold != NULL && cold > unversioned)
            *cold = '\0';
        g_autofree char *demangled = cplus_demangle(unversioned, DMGL_PARAMS | DMGL_ANSI);
        g_autofree char *valid = g_utf8_make_valid(demangled ? demangled : unversioned, -1);
        entry->function.name = g_string_chunk_insert(module->strings, valid);
    }
    return entry ? &entry->function : NULL;
}

KymoFunction *kymo_module_next_function(KymoModule *module, guint *cursor)
{
    if (module->entries == NULL)
        read_symbols(module);
    if (*cursor >= module->entries->len)
        return NULL;
    guint64 address = g_array_index(module->entries, Entry, *cursor).function.address;
    *cursor = find_entry(module, address) - (Entry *)module->entries->data + 1;
    return kymo_module_find_function(module, address);
}

static void read_unit_ranges(KymoModule *module)
{
    module->unit_ranges = g_array_new(FALSE, FALSE, sizeof(UnitRange));
    module->read_units = g_hash_table_new(NULL, NULL);
    Dwarf *dwarf = dwfl_module_getdwarf(get_file(module), &module->debug_bias);
    UnitRange range;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0;) {
        Dwarf_Addr base = 0, start = 0, end = 0;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&range.unit, at, &base, &start, &end)) > 0;) {
            range.address = start + module->debug_bias;
            range.size = end - start;
            if (start != 0 && start < end)
                g_array_append_val(module->unit_ranges, range);
        }
    }
    g_array_sort(module->unit_ranges, compare_addresses);
}

static const char *keep_path(KymoModule *module, Dwarf_Die *unit, const char *name)
{
    Dwarf_Attribute attribute;
    if (name == NULL)
        return NULL;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    g_autofree char *path =
        folder && g_path_is_absolute(folder) ? g_canonicalize_filename(name, folder) : NULL;
    g_autofree char *valid = g_utf8_make_valid(path ? path : name, -1);
    return g_string_chunk_insert_const(module->strings, valid);
}

/* dwarf_decl_file() takes file 0, which is clang's main file in DWARF 5, for none. */
static const char *get_declaring_file(KymoModule *module, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index = 0;
    Dwarf_Die unit;
    Dwarf_Files *files = NULL;
    if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) != 0 ||
        dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) == NULL ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return keep_path(module, &unit, dwarf_filesrc(files, index, NULL, NULL));
}

static int locate_definition(Dwarf_Die *function, void *data)
{
    KymoModule *module = data;
    Dwarf_Addr base = 0, start = 0, end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
        Entry *entry = find_entry(module, start + module->debug_bias);
        if (entry != NULL && dwarf_decl_line(function, &entry->function.line) == 0)
            entry->function.file = get_declaring_file(module, function);
    }
    return DWARF_CB_OK;
}

void kymo_module_locate_function(KymoModule *module, KymoFunction *function)
{
    if (module->unit_ranges == NULL)
        read_unit_ranges(module);
    UnitRange *range = find_covering(module->unit_ranges, function->address);
    if (range != NULL && g_hash_table_add(module->read_units, range->unit.addr))
        dwarf_getfuncs(&range->unit, locate_definition, module, 0);
    /* gcc does not say where a lambda is defined, but its first instruction has a line. */
    Dwarf_Line *first = range && function->file == NULL
                            ? dwarf_getsrc_die(&range->unit, function->address - module->debug_bias)
                            : NULL;
    if (first != NULL && dwarf_lineno(first, &function->line) == 0)
        function->file = keep_path(module, &range->unit, dwarf_linesrc(first, NULL, NULL));
}

KymoFrameRule kymo_module_find_frame_rule(KymoModule *module, guint64 address)
{
    enum { X86_FRAME_POINTER = 6, X86_STACK_POINTER = 7, ARM_FRAME_POINTER = 29 };
    Dwarf_Addr bias = 0;
    GElf_Ehdr header;
    Dwarf_CFI *table = get_file(module) ? dwfl_module_eh_cfi(module->file, &bias) : NULL;
    g_autofree Dwarf_Frame *frame = NULL;
    Dwarf_Op room[3], *ops = NULL;
    size_t n_ops = 0;
    if (table == NULL || dwarf_cfi_addrframe(table, address - bias, &frame) != 0 ||
        gelf_getehdr(dwfl_module_getelf(module->file, &bias), &header) == NULL)
        return (KymoFrameRule){0};
    if (header.e_machine == EM_AARCH64 &&
        dwarf_frame_register(frame, ARM_FRAME_POINTER, room, &ops, &n_ops) == 0)
        return (KymoFrameRule){.lacks_frame_pointer = n_ops == 0}; /* it was not saved */
    if (header.e_machine != EM_X86_64 || dwarf_frame_cfa(frame, &ops, &n_ops) != 0 || n_ops == 0)
        return (KymoFrameRule){0};
    guint64 base = ops->atom == DW_OP_bregx ? ops->number : (guint64)ops->atom - DW_OP_breg0;
    return (KymoFrameRule){base != X86_FRAME_POINTER,
                           base == X86_STACK_POINTER && ops->atom == DW_OP_bregx,
                           ops->number2 - sizeof(guint64)};
}
