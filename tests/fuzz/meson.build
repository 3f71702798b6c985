# Every build compiles these, so that they keep up; scripts/fuzz links them with libFuzzer.
foreach name, target : {
  'easy': [easy_file_sources, formats_dep],
  'import': [[], formats_dep],
  'pages': [story_sources, schema_dep],
  'spool': [[], recorder_dep],
}
  code = static_library('fuzz-' + name, [name + '.c', 'fuzz.c', target[0]], dependencies: target[1])
  if get_option('fuzzers')
    executable('fuzz-' + name, link_whole: code, dependencies: target[1], link_args: '-fsanitize=fuzzer')
  endif
endforeach
executable('fuzz-spool-seed', 'spool-seed.c', dependencies: [kymo_static_dep, schema_dep])
