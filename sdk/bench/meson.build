# These are compiled into libkymo.
bench_sources = files(
  'job.c',
  'measure.c',
  'options.c',
  'registry.c',
  'runner.c',
  'summary.c',
)
