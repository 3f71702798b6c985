example_deps = [kymo_dep, zstd_dep, threads_dep]
example_lib = static_library(
  'compressor',
  ['pipeline.c', 'queue.c', 'reader.c', 'settings.c'],
  dependencies: example_deps,
)
example_programs = {}
foreach name : ['compress', 'compress-bench', 'service']
  example_programs += {
    name: executable(name, name + '.c', link_with: example_lib, dependencies: example_deps),
  }
endforeach
example_programs += {
  'game': executable(
    'game',
    ['game.c', 'game-flock.c', 'game-jobs.c', 'game-land.c'],
    link_with: example_lib,
    dependencies: [example_deps, math_dep],
  ),
}
