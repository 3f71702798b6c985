formats_sources = files(
  'csv.c',
  'json-writer.c',
  'numbers.c',
)

import_sources = files(
  'chrome-event.c',
  'chrome-owners.c',
  'chrome.c',
  'decimal.c',
  'easy-profiler.c',
  'easy-records.c',
  'folded.c',
  'google-benchmark.c',
  'hyperfine.c',
  'import-halves.c',
  'import-write.c',
  'import.c',
  'importer.c',
  'input.c',
  'json-filter.c',
  'json-reader.c',
  'json-value.c',
  'results.c',
  'sorter.c',
)

export_sources = files(
  'export-chrome.c',
  'export-folded.c',
  'export-halves.c',
  'export-perfetto.c',
  'export-sqlite.c',
  'export-trace.c',
  'export.c',
  'extract.c',
)
perfetto_messages = custom_target(
  input: 'perfetto.proto',
  output: ['perfetto.pb-c.c', 'perfetto.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)

formats_deps = [sql_dep, dependency('libprotobuf-c'), analysis_dep, dependency('yajl', version: '>= 2.1'), dependency('zlib')]

formats_lib = static_library(
  'kymo-formats',
  [formats_sources, import_sources, easy_value_sources, export_sources, perfetto_messages],
  include_directories: public_include,
  dependencies: formats_deps,
  c_pch: glib_pch,
  override_options: fast_options,
)
formats_dep = declare_dependency(link_with: formats_lib, dependencies: formats_deps)
