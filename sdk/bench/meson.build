# These are compiled into libkymo.
job_sources = files('child.c', 'job.c') # `kymo ab` runs jobs too
bench_sources = job_sources + files(
  'batch.c',
  'caches.c',
  'callgrind.c',
  'cold.c',
  'measure.c',
  'options.c',
  'pages.c',
  'plain.c',
  'references.c',
  'registry.c',
  'relaunch.c',
  'rounds.c',
  'runner.c',
  'sample.c',
  'summary.c',
  'team.c',
  'turns.c',
)
