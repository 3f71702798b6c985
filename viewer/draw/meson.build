draw_sources = files(
  'compare-causes.c',
  'compare-distributions.c',
  'compare-environment.c',
  'compare-flame.c',
  'compare-forest.c',
  'compare-names.c',
  'compare-parts.c',
  'compare-rows.c',
  'compare-samples.c',
  'compare.c',
  'flame.c',
  'frame-chart.c',
  'histogram.c',
  'ink.c',
  'labels.c',
  'overview.c',
  'picture.c',
  'pixels.c',
  'theme.c',
  'timeline-counter.c',
  'timeline-flows.c',
  'timeline-instants.c',
  'timeline-layout.c',
  'timeline-marks.c',
  'timeline-navigation.c',
  'timeline-ruler.c',
  'timeline-thread.c',
  'timeline.c',
)

draw_deps = [analysis_dep, dependency('cairo'), dependency('pangocairo')]
draw_lib = static_library('kymo-draw', draw_sources, dependencies: draw_deps, override_options: fast_options)
draw_dep = declare_dependency(link_with: draw_lib, dependencies: draw_deps)
