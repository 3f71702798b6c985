# scripts/fuzz builds these with clang and libFuzzer.
foreach name, target : {'pages': [story_sources, schema_dep], 'spool': [[], recorder_dep]}
  executable(
    'fuzz-' + name,
    [name + '.c', 'fuzz.c', target[0]],
    dependencies: target[1],
    link_args: '-fsanitize=fuzzer',
  )
endforeach
executable('fuzz-spool-seed', 'spool-seed.c', dependencies: [kymo_static_dep, schema_dep])
