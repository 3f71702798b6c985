subdir('analysis')
subdir('control')
subdir('formats')
subdir('draw')
subdir('cli')

gtk_dep = dependency('gtk4', version: '>= 4.8', required: get_option('viewer'))
adwaita_dep = dependency('libadwaita-1', version: '>= 1.2', required: get_option('viewer'))
source_view_dep = dependency('gtksourceview-5', version: '>= 5.6', required: get_option('viewer'))
has_viewer = gtk_dep.found() and adwaita_dep.found() and source_view_dep.found()
if has_viewer
  subdir('ui')
endif
