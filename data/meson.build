subdir('examples')
if has_viewer
  install_data('org.kymo.Viewer.desktop', install_dir: get_option('datadir') / 'applications')
  install_data(
    'icons/org.kymo.Viewer.svg',
    install_dir: get_option('datadir') / 'icons/hicolor/scalable/apps',
  )
endif
