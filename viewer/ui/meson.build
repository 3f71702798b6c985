ui_resources = import('gnome').compile_resources(
  'viewer-resources',
  'viewer.gresource.xml',
  source_dir: ['.', '../../data/icons'],
)

ui_sources = files(
  'activity.c',
  'canvas.c',
  'compare-page.c',
  'compare-pane.c',
  'data-table.c',
  'description.c',
  'descriptors-page.c',
  'details-pane.c',
  'document.c',
  'environment-page.c',
  'export.c',
  'flame-page.c',
  'flame-view.c',
  'histogram-pane.c',
  'listing.c',
  'main.c',
  'scope-label.c',
  'sql-page.c',
  'statistics-page.c',
  'swatch.c',
  'table-cells.c',
  'timeline-page.c',
  'window.c',
  'worker.c',
)

kymo_viewer = executable(
  'kymo-viewer',
  [ui_sources, ui_resources],
  dependencies: [draw_dep, formats_dep, sql_dep, gtk_dep, adwaita_dep],
  install: true,
)
