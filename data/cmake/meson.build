foreach name : ['KymoConfig.cmake', 'KymoConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'version': meson.project_version(),
      'soversion': soversion,
      'includedir_from_libdir': run_command(
        relative_path, prefix / get_option('libdir'), prefix / get_option('includedir'), check: true,
      ).stdout().strip(),
    },
    install_dir: get_option('libdir') / 'cmake/Kymo',
  )
endforeach
