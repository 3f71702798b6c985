if not meson.is_subproject()
  subdir('examples')
endif

datadir = get_option('datadir')
install_data('kymo.bash', rename: 'kymo', install_dir: datadir / 'bash-completion/completions')
if has_viewer
  install_data('org.kymo.Viewer.desktop', install_dir: datadir / 'applications')
  install_data('org.kymo.Viewer.metainfo.xml', install_dir: datadir / 'metainfo')
  install_data('org.kymo.Viewer.mime.xml', rename: 'org.kymo.Viewer.xml', install_dir: datadir / 'mime/packages')
  install_data('icons/org.kymo.Viewer.svg', install_dir: datadir / 'icons/hicolor/scalable/apps')
endif

# Man pages are made from --help, so that each option is described once.
if meson.can_run_host_binaries()
  foreach program : has_viewer ? [kymo_cli, kymo_viewer] : [kymo_cli]
    meson.add_install_script('man/make-pages', program, prefix / get_option('mandir') / 'man1')
  endforeach
endif
