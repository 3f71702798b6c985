# What a process needs to start a recorder and take a place in its trace; `kymo record` does too.
session_sources = files('launch.c', 'session.c', 'system.c')
session_args = ['-DKYMO_RECORDER_FOLDER="@0@"'.format(get_option('prefix') / private_libdir)]

# lifecycle.c differs between the two libraries; they share the objects of these.
probe_sources = session_sources + bench_sources + perf_sources + files(
  'adapting.c',
  'facts.c',
  'opened.c',
  'records.c',
  'rules.c',
  'sites.c',
  'special.c',
  'thread.c',
)

probe_settings = {
  'include_directories': [root_include, public_include],
  'dependencies': threads_dep,
  'gnu_symbol_visibility': 'hidden',
  'override_options': fast_options,
  'install': true,
}
kymo_shared = shared_library(
  'kymo',
  [probe_sources, 'lifecycle.c'],
  # With frame pointers, so that a sample in the library finds its callers.
  c_args: session_args + ['-DKYMO_SHARED_LIBRARY', '-fno-omit-frame-pointer'],
  # Never unloaded, since threads and exit handlers keep pointers into it. Bound at once, since a
  # signal handler may make the first call.
  link_args: ['-Wl,-z,nodelete', '-Wl,-z,now', '-Wl,-Bsymbolic-functions'],
  soversion: soversion,
  kwargs: probe_settings,
)

# A subproject's static probe finds the recorder as the shared library in this build tree would.
origin_args = meson.is_subproject() ? ['-DKYMO_ORIGIN="@0@"'.format(kymo_shared.full_path())] : []
kymo_static = static_library(
  'kymo',
  'lifecycle.c',
  objects: kymo_shared.extract_objects(probe_sources),
  c_args: origin_args,
  pic: true,
  kwargs: probe_settings,
)

kymo_dep = declare_dependency(link_with: kymo_shared, include_directories: public_include)
kymo_static_dep = declare_dependency(
  link_with: kymo_static,
  include_directories: public_include,
  dependencies: threads_dep,
)
meson.override_dependency('kymo', kymo_dep, static: false)
meson.override_dependency('kymo', kymo_static_dep, static: true)

import('pkgconfig').generate(kymo_shared, name: 'Kymo', filebase: 'kymo', description: 'Tracing SDK')
import('pkgconfig').generate(
  name: 'Kymo for simpleperf',
  filebase: 'kymo-simpleperf',
  description: 'simpleperf.h over Kymo',
  subdirs: 'kymo/simpleperf',
  requires: 'kymo',
)
