# The recorder and `kymo` use these too.
event_sources = files('events.c', 'gauge.c', 'plan.c')
# These are compiled into libkymo.
perf_sources = event_sources + files('counting.c', 'set.c', 'switches.c', 'tally.c')
