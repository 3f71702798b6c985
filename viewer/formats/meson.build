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
formats_deps = [analysis_dep, dependency('yajl', version: '>= 2.1'), dependency('zlib')]

formats_lib = static_library(
  'kymo-formats',
  [formats_sources, import_sources, easy_value_sources],
  include_directories: public_include,
  dependencies: formats_deps,
  override_options: fast_options,
)
formats_dep = declare_dependency(link_with: formats_lib, dependencies: formats_deps)
