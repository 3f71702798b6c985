# Programs that tests run, from programs/NAME.c. kymo_test_program("NAME") finds one.
traced_programs = [
  'puppet',
  'random-modes',
  'random-program',
  'calls',
  'cold-holder',
  'manual-sample',
  'perf-cases',
  'scene',
  'spans',
  'sql-sample',
]

story_sources = files('proof/story.c')
proof_sources = story_sources + files(
  'proof/check-cursors.c',
  'proof/check-runs.c',
  'proof/check-search.c',
  'proof/check-totals.c',
  'proof/expected.c',
)

# GTest suites, from test-NAME.c. Each may give 'sources', 'dependencies' and a 'timeout' in seconds.
suites = {
  'call-graph': {'dependencies': [draw_dep, formats_dep]},
  'changes': {'dependencies': draw_dep},
  'drawing': {'dependencies': draw_dep},
  'tracks': {'dependencies': draw_dep},
  'command-line': {},
  'sql': {},
  'sql-constraints': {'dependencies': sql_dep},
  'sql-pages': {'dependencies': sql_dep},
  'packing': {},
  'units': {},
  'export': {},
  'format': {},
  'many-threads': {},
  'kills': {'sources': 'proof/replay.c', 'dependencies': declare_dependency(include_directories: public_include)},
  'stored-formats': {'dependencies': draw_dep},
  'pairing': {'dependencies': [sql_dep, analysis_dep]},
  'spans': {},
  'frames': {'dependencies': draw_dep},
  'bench': {},
  'page-order': {'sources': files('../sdk/bench/pages.c')},
  'cold': {'sources': files('../sdk/bench/caches.c', '../viewer/cli/ab-turns.c'), 'dependencies': analysis_dep},
  'compare': {'dependencies': draw_dep},
  'compare-statistics': {},
  'compare-names': {'dependencies': [draw_dep, formats_dep]},
  'history': {'dependencies': [draw_dep, formats_dep]},
  'imported-results': {},
  'example': {},
  'manual': {'sources': 'manual/markdown.c', 'timeout': 240},
  'import': {'dependencies': formats_dep},
  'import-chrome': {},
  'import-random': {'dependencies': formats_dep},
  'environment': {'sources': environment_sources, 'dependencies': environment_deps},
}

# Built programs, each found by kymo_test_program() under its key.
built_programs = {
  'extension': sql_extension,
  'kymo': kymo_cli,
  'make-trace': executable('make-trace', 'formats/make-trace.c', 'formats/records.c', dependencies: schema_dep),
}

built_programs += example_programs + {
  'benchmarks': executable(
    'benchmarks',
    ['programs/benchmarks.c', 'programs/benchmarks-faulty.c'],
    dependencies: kymo_dep,
  ),
  'contender': executable(
    'contender',
    'programs/contender.c',
    include_directories: root_include,
    dependencies: kymo_static_dep,
  ),
  'page-holder': executable('page-holder', 'programs/page-holder.c', dependencies: kymo_dep),
  'staged-run': executable(
    'staged-run',
    'programs/staged-run.c',
    c_args: '-DRECORDER="@0@"'.format(kymo_recorder.full_path()),
    include_directories: root_include,
    dependencies: kymo_static_dep,
  ),
}
executable('cost-workload', 'bench/cost-workload.c', dependencies: [kymo_dep, threads_dep])
executable('perf-workload', 'bench/perf-workload.c', dependencies: [kymo_dep, threads_dep])
executable('cost-watcher', 'bench/cost-watcher.c', dependencies: control_dep)
executable('import-workload', 'bench/import-workload.c')
executable('verdict-workloads', 'bench/verdict-workloads.c', dependencies: kymo_dep)
google_benchmark_dep = dependency('benchmark', required: false)
has_google_benchmark = google_benchmark_dep.found() and add_languages('cpp', native: false, required: false)
suites += {
  'ab': {'dependencies': declare_dependency(compile_args: '-DHAS_GOOGLE_BENCHMARK=@0@'.format(has_google_benchmark.to_int()))},
}
if has_google_benchmark
  executable('verdict-peer', 'bench/peers/google-benchmark.cpp', dependencies: google_benchmark_dep)
  built_programs += {
    'google-client': executable('google-client', 'programs/google-client.cpp', dependencies: google_benchmark_dep),
  }
endif
executable('verdict-neighbour', 'bench/verdict-neighbour.c', dependencies: threads_dep)
built_programs += {
  'scale-workload': executable('scale-workload', 'bench/scale-workload.c', dependencies: [kymo_dep, threads_dep]),
}
executable('scale-queries', 'bench/scale-queries.c', dependencies: draw_dep)
executable('shape-workload', 'bench/shape-workload.c', dependencies: [kymo_dep, threads_dep])
executable('timed-action', 'bench/timed-action.c', dependencies: [draw_dep, sql_dep])
executable('easy-workload', ['bench/easy-workload.c', 'support/easy-file.c'], include_directories: root_include, dependencies: glib_dep)

scenario_sources = []
foreach name : ['load', 'main', 'processes', 'rules', 'threads']
  scenario_sources += 'programs/scenarios' / name + '.c'
endforeach
built_programs += {
  'kymo-recorder': kymo_recorder,
  'scenarios': executable(
    'scenarios',
    scenario_sources,
    include_directories: root_include,
    dependencies: [kymo_dep, threads_dep],
  ),
}
foreach name : ['any-program', 'endings', 'flight', 'outputs', 'overload', 'sdk-rules']
  suites += {name: {'timeout': 240}}
endforeach

# These build Kymo anew, as users do, so a sanitized build would only repeat them.
if get_option('b_sanitize') == 'none'
  suites += {'cross': {'timeout': 600}, 'installed': {'timeout': 600}}
  suites += has_viewer ? {'packaging': {'timeout': 900}} : {}
endif

built_programs += {'static-puppet': executable('static-puppet', 'programs/puppet.c', dependencies: kymo_static_dep)}
foreach name : ['control', 'control-access', 'modes']
  suites += {name: {'dependencies': control_dep, 'timeout': 240}}
endforeach

if has_viewer
  built_programs += {'kymo-viewer': kymo_viewer}
  built_programs += {'drag-source': executable('drag-source', 'programs/drag-source.c', dependencies: gtk_dep)}
  built_programs += {'fingers': shared_module('fingers', 'programs/fingers.c', dependencies: dependency('xi'))}
  executable('lag-workload', 'bench/lag-workload.c', dependencies: [kymo_dep, threads_dep, dependency('x11')])
  executable('scale-window', 'bench/scale-window.c', dependencies: [dependency('gio-2.0'), dependency('x11')])
  # What a suite needs for tests/support/desktop.h.
  desktop_suite = {'dependencies': [dependency('cairo-xlib'), dependency('x11')]}
  suites += {'timeline': desktop_suite + {'timeout': 300}}
  suites += {'watching': desktop_suite + {'timeout': 300}}
  suites += {'window': desktop_suite}
  suites += {'compare-window': desktop_suite + {'timeout': 300}}
  suites += {'import-window': desktop_suite}
  suites += {'pages': desktop_suite + {'timeout': 300}}
  suites += {'investigation': desktop_suite + {'timeout': 600}}
endif

mpi_dep = dependency('ompi-c', required: false)
has_mpi = mpi_dep.found() and find_program('mpirun', required: false).found()
if has_mpi
  built_programs += {
    'mpi-ranks': executable('mpi-ranks', 'programs/mpi-ranks.c', dependencies: [kymo_dep, mpi_dep.as_system()]),
  }
endif
suites += {
  'merge': {
    'dependencies': declare_dependency(compile_args: '-DHAS_MPI=@0@'.format(has_mpi.to_int())),
  },
}

add_languages('cpp', native: false)
built_programs += {
  'easy-client': executable(
    'easy-client',
    'programs/easy-client.cpp',
    cpp_args: ['-DBUILD_WITH_EASY_PROFILER', '-UNDEBUG', '-Wpedantic', '-Wshadow', '-Wold-style-cast'],
    include_directories: include_directories('../include/kymo/easy_profiler'),
    link_with: kymo_easy,
    dependencies: threads_dep,
    override_options: ['cpp_std=c++11', 'optimization=0'],
  ),
  'perfstubs-tool': kymo_perfstubs,
  'perfstubs-client': executable(
    'perfstubs-client',
    'programs/perfstubs-client.c',
    include_directories: [root_include, public_include],
    dependencies: threads_dep,
  ),
  'codspeed-client': executable('codspeed-client', 'programs/codspeed-client.c', dependencies: kymo_codspeed_dep),
}
foreach slots : ['20', '22', '23', '25']
  name = 'perfstubs-registry-' + slots
  built_programs += {
    name: executable(name, 'programs/perfstubs-registry.c', c_args: '-DSLOTS=' + slots, export_dynamic: true),
  }
endforeach
built_programs += {'functions-adapter': kymo_functions, 'xray-library': kymo_xray, 'xray-object': kymo_xray_object}
suites += {'functions': {'timeout': 240}}
easy_file_sources = files('support/easy-file.c')
suites += {
  'perfstubs': {'timeout': 240},
  'codspeed': {'timeout': 240},
  'easy-profiler': {'timeout': 240},
  'easy-import': {'dependencies': formats_dep},
}

built_programs += {'confine': executable('confine', 'programs/confine.c')}
suites += {
  'perf': {},
  'perf-figures': {
    'sources': [event_sources, files('../sdk/probe/system.c')],
    'dependencies': declare_dependency(include_directories: public_include, dependencies: draw_dep),
  },
  'samples': {'dependencies': recorder_dep},
}

foreach name : traced_programs
  built_programs += {
    name: executable(name, 'programs' / name + '.c', include_directories: root_include, dependencies: [kymo_dep, threads_dep, math_dep]),
  }
endforeach

subdir('support')
subdir('fuzz')

foreach name, suite : suites
  test(
    name,
    executable(
      'test-' + name,
      ['test-' + name + '.c', suite.get('sources', [])],
      dependencies: [support_dep, suite.get('dependencies', [])],
    ),
    args: ['--keep-going'],
    protocol: 'tap',
    depends: support_programs,
    # The longest go first, so that none runs alone at the end.
    priority: suite.get('timeout', 120),
    timeout: suite.get('timeout', 120),
  )
endforeach
