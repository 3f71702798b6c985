cli_sources = files(
  'ab-metric.c',
  'ab-pairs.c',
  'ab-rounds.c',
  'ab-side.c',
  'ab-turns.c',
  'ab.c',
  'command.c',
  'compare-output.c',
  'compare-text.c',
  'compare.c',
  'ctl.c',
  'events.c',
  'export.c',
  'gate.c',
  'import.c',
  'info-changes.c',
  'info.c',
  'main.c',
  'merge.c',
  'open.c',
  'output.c',
  'orphans.c',
  'preload.c',
  'record.c',
  'recorder-path.c',
  'recover.c',
  'render.c',
  'report.c',
  'sample-scope.c',
  'sql.c',
  'table.c',
  'terminal.c',
  'view.c',
  'warnings.c',
)

cli_deps = [control_dep, draw_dep, formats_dep, sql_dep]

# An installed tree can be moved: `kymo` finds the recorder from where it is itself.
recorder_from_bindir = run_command(
  relative_path, prefix / get_option('bindir'), prefix / private_libdir, check: true,
).stdout().strip()
cli_deps += declare_dependency(
  sources: event_sources + job_sources + session_sources,
  include_directories: public_include,
  compile_args: session_args + '-DKYMO_RECORDER_FROM_BINDIR="@0@"'.format(recorder_from_bindir),
)

kymo_cli = executable('kymo', cli_sources, dependencies: cli_deps, install: true)
