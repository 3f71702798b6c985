cmake_facts = {
  'soversion': soversion,
  'includedir_from_libdir': run_command(
    relative_path, prefix / get_option('libdir'), prefix / get_option('includedir'), check: true,
  ).stdout().strip(),
}
# Off CMake's search path, so that it never takes the real easy_profiler's place unasked.
easy_profiler_dir = private_libdir / 'easy_profiler'

foreach package : [
  ['Kymo', meson.project_version(), get_option('libdir') / 'cmake/Kymo'],
  ['easy_profiler', '2.1.0', easy_profiler_dir],
]
  configure_file(
    input: package[0] + 'Config.cmake.in',
    output: '@BASENAME@',
    format: 'cmake@',
    configuration: cmake_facts,
    install_dir: package[2],
  )
  configure_file(
    input: 'KymoConfigVersion.cmake.in',
    output: package[0] + 'ConfigVersion.cmake',
    format: 'cmake@',
    configuration: {'version': package[1]},
    install_dir: package[2],
  )
endforeach
