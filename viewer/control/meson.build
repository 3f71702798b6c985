control_lib = static_library(
  'kymo-control',
  wire_sources + files(
    'agent.c',
    'control-copies.c',
    'control.c',
    'link.c',
    'mirror.c',
    'naming.c',
    'programs.c',
    'via.c',
  ),
  dependencies: schema_dep,
)
control_dep = declare_dependency(link_with: control_lib, dependencies: schema_dep)
