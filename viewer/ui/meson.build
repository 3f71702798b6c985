ui_resources = import('gnome').compile_resources(
  'viewer-resources',
  'viewer.gresource.xml',
  source_dir: ['.', '../../data/icons'],
)

ui_sources = files(
  'canvas.c',
  'compare-page.c',
  'compare-pane.c',
  'description.c',
  'descriptors-page.c',
  'details-pane.c',
  'document.c',
  'environment-page.c',
  'flame-page.c',
  'main.c',
  'rows.c',
  'timeline-page.c',
  'window.c',
  'worker.c',
)

kymo_viewer = executable(
  'kymo-viewer',
  [ui_sources, ui_resources],
  dependencies: [draw_dep, gtk_dep, adwaita_dep],
  install: true,
)
