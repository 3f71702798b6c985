# The recorder and `kymo` use this too.
event_sources = files('events.c')
# These are compiled into libkymo.
perf_sources = event_sources + files('set.c', 'switches.c')
