sqlite_dep = dependency('sqlite3', version: '>= 3.40')
zstd_dep = dependency('libzstd', version: '>= 1.5')

# The loadable extension compiles these again, against its host's SQLite.
reader_sources = files(
  'block-page.c',
  'columns.c',
  'cursors.c',
  'checkpoints.c',
  'database.c',
  'epochs.c',
  'index-map.c',
  'intervals.c',
  'layers.c',
  'model.c',
  'modes.c',
  'node.c',
  'packing.c',
  'page-sums.c',
  'reading.c',
  'roster.c',
  'run-builder.c',
  'run-codec.c',
  'runs.c',
  'short-names.c',
  'store-pages.c',
  'store-stacks.c',
  'store-walk.c',
  'store.c',
  'tally.c',
  'totals.c',
  'trace.c',
  'values.c',
)

writer_sources = files(
  'arrival.c',
  'destination.c',
  'draft.c',
  'epoch-writer.c',
  'finish.c',
  'flight.c',
  'lane-writer.c',
  'layer-writer.c',
  'local-folder.c',
  'merge-plan.c',
  'merge.c',
  'new-trace.c',
  'open-halves.c',
  'pairing.c',
  'silences.c',
  'pen.c',
  'pyramid.c',
  'quantity.c',
  'stand-in.c',
  'thread-writer.c',
  'writer.c',
)

tables_inc = custom_target(
  input: ['c-string.sed', 'tables.sql'],
  output: 'tables.inc',
  command: [find_program('sed'), '-f', '@INPUT0@', '@INPUT1@'],
  capture: true,
)

schema_deps = [glib_dep, sqlite_dep, zstd_dep, math_dep]
schema_lib = static_library(
  'kymo-schema',
  [reader_sources, 'search.c', writer_sources, tables_inc],
  include_directories: root_include,
  dependencies: schema_deps,
  c_pch: glib_pch,
  override_options: fast_options,
)
schema_dep = declare_dependency(
  link_with: schema_lib,
  include_directories: root_include,
  dependencies: schema_deps,
)

subdir('sql')
