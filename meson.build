project(
  'kymo',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'cpp_std=c++17', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DKYMO_VERSION="@0@"'.format(meson.project_version()),
  '-Wno-unused-parameter',
  '-Wshadow',
  '-Wmissing-prototypes',
  language: 'c',
)

root_include = include_directories('.')
public_include = include_directories('include')
prefix = get_option('prefix')
private_libdir = get_option('libdir') / 'kymo'
# Raise it when what the headers inline changes: older programs must not load the new library.
soversion = 1

# Followed by two folders, it prints the way from the first to the second.
relative_path = ['realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to']

# For the code that every record passes through, whatever the build type. A packager's plain build
# brings its own flags, and under sanitizers more than the first level only slows the compiler.
fast_options = ['optimization=3']
if not meson.is_subproject() and get_option('buildtype') == 'plain'
  fast_options = []
elif not meson.is_subproject() and get_option('b_sanitize') != 'none'
  fast_options = ['optimization=1']
endif

threads_dep = dependency('threads')
math_dep = cc.find_library('m')

install_subdir('include/kymo', install_dir: get_option('includedir'))
subdir('sdk/bench')
subdir('sdk/perf')
subdir('sdk/probe')
subdir('data/cmake')
subdir('sdk/adapters')

if get_option('tools')
  glib_dep = dependency('glib-2.0', version: '>= 2.74')
  glib_pch = meson.current_source_dir() / 'data/precompiled/with-glib.h'
  subdir('schema')
  subdir('sdk/recorder')
  subdir('viewer')
  subdir('data')
endif
if get_option('tools') and get_option('tests') and not meson.is_subproject()
  subdir('tests')
endif
