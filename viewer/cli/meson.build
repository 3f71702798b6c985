cli_sources = files(
  'command.c',
  'main.c',
  'output.c',
  'table.c',
  'terminal.c',
)

cli_deps = [analysis_dep, formats_dep]
kymo_cli = executable('kymo', cli_sources, dependencies: cli_deps, install: true)
