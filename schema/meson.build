sqlite_dep = dependency('sqlite3', version: '>= 3.40')
zstd_dep = dependency('libzstd', version: '>= 1.5')

# The loadable extension compiles these again, against its host's SQLite.
reader_sources = files(
  'database.c',
  'model.c',
)

schema_deps = [glib_dep, sqlite_dep, zstd_dep, math_dep]
schema_lib = static_library(
  'kymo-schema',
  reader_sources,
  include_directories: root_include,
  dependencies: schema_deps,
)
schema_dep = declare_dependency(
  link_with: schema_lib,
  include_directories: root_include,
  dependencies: schema_deps,
)
