sql_sources = files(
  'args.c',
  'blocks.c',
  'catalog.c',
  'columns.c',
  'filter.c',
  'intervals.c',
  'layers.c',
  'plan.c',
  'points.c',
  'scan-blocks.c',
  'scan-points.c',
  'scan.c',
  'tables.c',
)

sql_lib = static_library('kymo-sql', sql_sources, c_pch: glib_pch, dependencies: schema_dep, override_options: fast_options)
sql_dep = declare_dependency(link_with: sql_lib, dependencies: schema_dep)

# It stays loaded, because GLib keeps pointers to its strings.
sql_extension = shared_module(
  'kymo-sqlite',
  ['extension.c', sql_sources, reader_sources],
  c_args: '-DKYMO_SQLITE_EXTENSION',
  c_pch: glib_pch,
  link_args: '-Wl,-z,nodelete',
  gnu_symbol_visibility: 'hidden',
  include_directories: root_include,
  dependencies: [glib_dep, sqlite_dep.partial_dependency(compile_args: true), zstd_dep, math_dep],
  override_options: fast_options,
  install: true,
)
