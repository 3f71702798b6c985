environment_sources = files(
  'cgroup.c',
  'environment-folder.c',
  'environment-homes.c',
  'environment-module.c',
  'environment.c',
  'kernel-files.c',
)
environment_deps = [glib_dep, math_dep, dependency('libdw'), dependency('libelf')]
demangler_dep = cc.find_library('iberty', has_headers: 'libiberty/demangle.h')

# Both ends of a control connection.
wire_sources = files('wire.c')

recorder_lib = static_library(
  'kymo-recorder',
  environment_sources + event_sources + wire_sources + files(
    '../probe/rules.c',
    '../probe/system.c',
    'benchmarks.c',
    'catalogue.c',
    'client-rows.c',
    'clients.c',
    'clock.c',
    'commands.c',
    'door.c',
    'drain.c',
    'feed.c',
    'flags.c',
    'function-names.c',
    'intake.c',
    'lasting-facts.c',
    'nesting.c',
    'page-log.c',
    'perf-rings.c',
    'perf-settings.c',
    'profiler.c',
    'recording.c',
    'records.c',
    'recovery.c',
    'reserve.c',
    'resume.c',
    'service.c',
    'settings.c',
    'short-calls.c',
    'snapshot-requests.c',
    'snapshots.c',
    'spool-file.c',
    'stacks.c',
    'start-facts.c',
    'symbols.c',
    'switch-requests.c',
    'switchboard.c',
    'tasks.c',
    'tracks.c',
    'trigger.c',
    'usual-records.c',
  ),
  include_directories: public_include,
  dependencies: [schema_dep, environment_deps, demangler_dep],
  c_pch: glib_pch,
  override_options: fast_options,
)
recorder_dep = declare_dependency(
  link_with: recorder_lib,
  include_directories: public_include,
  dependencies: [schema_dep, environment_deps, demangler_dep],
)
kymo_recorder = executable(
  'kymo-recorder',
  'main.c',
  dependencies: recorder_dep,
  install: true,
  install_dir: private_libdir,
)
