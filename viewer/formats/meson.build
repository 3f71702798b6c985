formats_sources = files(
  'csv.c',
  'json-writer.c',
  'numbers.c',
)

formats_lib = static_library('kymo-formats', formats_sources, dependencies: analysis_dep)
formats_dep = declare_dependency(link_with: formats_lib, dependencies: analysis_dep)
