# These are compiled into libkymo.
bench_sources = files(
  'callgrind.c',
  'job.c',
  'measure.c',
  'options.c',
  'plain.c',
  'registry.c',
  'runner.c',
  'sample.c',
  'summary.c',
)
