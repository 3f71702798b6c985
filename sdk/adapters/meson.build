# Libraries that stand in for other tools'.
stand_in_sources = files('guest.c', 'names.c', 'ticks.c')
stand_in_settings = probe_settings + {
  'dependencies': [kymo_dep, threads_dep],
  'link_args': ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions'],
  'install_rpath': '$ORIGIN',
  'soversion': soversion,
}
pkgconfig = import('pkgconfig')

kymo_perfstubs = shared_library(
  'kymo-perfstubs',
  stand_in_sources + files('perfstubs.c', 'perfstubs-queries.c', 'perfstubs-timers.c'),
  kwargs: stand_in_settings,
)
stand_in_objects = kymo_perfstubs.extract_objects(stand_in_sources)
# Nothing refers to it when the program is linked, so the linker must be told to keep it.
pkgconfig.generate(
  name: 'kymo-perfstubs',
  description: 'Kymo as a PerfStubs tool',
  libraries: '-L${libdir} -Wl,--push-state,--no-as-needed,-lkymo-perfstubs,--pop-state',
)

kymo_codspeed = both_libraries(
  'kymo-codspeed',
  files('codspeed.c', 'codspeed-callgrind.c', 'codspeed-environment.c'),
  objects: stand_in_objects,
  kwargs: stand_in_settings,
)
pkgconfig.generate(
  kymo_codspeed,
  description: 'Kymo in place of the instrument hooks of CodSpeed',
  subdirs: 'kymo/codspeed',
  requires: 'kymo',
)
kymo_codspeed_dep = declare_dependency(
  link_with: kymo_codspeed,
  include_directories: include_directories('../../include/kymo/codspeed'),
)

subdir('functions')

# The importer of easy_profiler's files uses these too.
easy_value_sources = files('easy-values.c')
kymo_easy = both_libraries(
  'kymo-easy',
  easy_value_sources + files('easy-capture.c', 'easy-records.c', 'easy-threads.c'),
  objects: stand_in_objects,
  kwargs: stand_in_settings,
)
pkgconfig.generate(
  kymo_easy,
  description: 'Kymo in place of easy_profiler',
  subdirs: 'kymo/easy_profiler',
  extra_cflags: '-DBUILD_WITH_EASY_PROFILER=1',
  requires: 'kymo',
  variables: {'cmakedir': '${prefix}' / easy_profiler_dir},
)
# For builds that say -leasy_profiler.
install_symlink('libeasy_profiler.so', pointing_to: '../../libkymo-easy.so', install_dir: easy_profiler_dir)
