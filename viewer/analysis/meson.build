analysis_sources = files(
  'bookmarks.c',
  'call-graph.c',
  'call-tree.c',
  'compare-benchmarks.c',
  'compare-environment.c',
  'compare-names.c',
  'compare-statistics.c',
  'compare-tree.c',
  'compare.c',
  'durations.c',
  'exact.c',
  'facts.c',
  'flags.c',
  'names.c',
  'preferences.c',
  'neighbours.c',
  'save.c',
  'script.c',
  'sheet.c',
  'sheets.c',
  'timeline.c',
  'units.c',
)

analysis_lib = static_library('kymo-analysis', analysis_sources, dependencies: [schema_dep, math_dep])
analysis_dep = declare_dependency(link_with: analysis_lib, dependencies: [schema_dep, math_dep])
