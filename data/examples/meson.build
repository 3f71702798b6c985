example_deps = [kymo_dep, zstd_dep, threads_dep]
example_lib = static_library(
  'compressor',
  ['pipeline.c', 'queue.c', 'reader.c', 'settings.c'],
  dependencies: example_deps,
)
example_programs = {}
foreach name : ['compress', 'compress-bench']
  example_programs += {
    name: executable(name, name + '.c', link_with: example_lib, dependencies: example_deps),
  }
endforeach
