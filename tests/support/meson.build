# The paths are compiled in, so that a suite also runs by hand and under a debugger.
support_programs = []
program_paths = []
foreach name, program : built_programs
  support_programs += program
  program_paths += '{"@0@", "@1@"}'.format(name, program.full_path())
endforeach

configure_file(
  output: 'paths.h',
  configuration: {
    'KYMO_TEST_PROGRAMS': ', '.join(program_paths),
    'KYMO_TEST_SOURCE_ROOT': '"@0@"'.format(meson.project_source_root()),
    'KYMO_TEST_BUILD_ROOT': '"@0@"'.format(meson.project_build_root()),
  },
)

support_deps = [analysis_dep, dependency('gio-unix-2.0')]
support_lib = static_library(
  'kymo-test-support',
  'installation.c',
  'puppet.c',
  'recording.c',
  'support.c',
  has_viewer ? ['accessibility.c', 'desktop.c'] : [],
  easy_file_sources,
  proof_sources,
  include_directories: public_include,
  dependencies: [support_deps, has_viewer ? desktop_suite['dependencies'] : []],
)
support_dep = declare_dependency(
  link_with: support_lib,
  include_directories: public_include,
  dependencies: support_deps,
)
