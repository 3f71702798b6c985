environment_sources = files(
  'cgroup.c',
  'environment-folder.c',
  'environment-homes.c',
  'environment-module.c',
  'environment.c',
  'kernel-files.c',
)
environment_deps = [glib_dep, math_dep, dependency('libdw'), dependency('libelf')]
