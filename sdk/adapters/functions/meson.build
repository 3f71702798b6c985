# libkymo-xray is what a program may link, for XRay's log mode. libkymo-functions is only ever
# preloaded: it also stands in for functions of the C and C++ libraries.
if cc.has_function('_dl_find_object')
  xray_sources = files(
    '../../probe/launch.c',
    '../../probe/system.c',
    'calls.c',
    'modules.c',
    'xray-log.c',
    'xray-sleds.c',
  )
  # It runs between a function and its caller, where only general registers have been saved.
  without_vectors = ['-mno-sse', '-mno-mmx', '-fno-sanitize=all', '-fno-lto']
  xray_handler = static_library(
    'kymo-xray-handler',
    'xray-handler.c',
    c_args: host_machine.cpu_family() == 'x86_64' ? without_vectors : [],
    pic: true,
    kwargs: probe_settings + {'install': false},
  )
  # Bound at once, since a signal handler may make the first call.
  functions_settings = stand_in_settings + {
    'c_args': session_args,
    'link_whole': xray_handler,
    'link_args': stand_in_settings['link_args'] + '-Wl,-z,now',
  }
  kymo_xray = shared_library(
    'kymo-xray',
    xray_sources,
    kwargs: functions_settings,
  )
  kymo_functions = shared_library(
    'kymo-functions',
    files('hooks.c', 'jumps.c', 'preloaded.c'),
    objects: kymo_xray.extract_objects(xray_sources),
    kwargs: functions_settings,
  )

  kymo_xray_object = custom_target(
    input: 'xray-object.c',
    output: 'kymo-xray.o',
    depend_files: 'xray-runtime.h',
    command: [cc.cmd_array(), '-D_GNU_SOURCE', '-O2', '-fPIC', '-c', '@INPUT@', '-o', '@OUTPUT@'],
    install: true,
    install_dir: private_libdir,
  )
  pkgconfig.generate(
    name: 'kymo-xray',
    description: 'Kymo as a log mode of XRay',
    libraries: '${libdir}/kymo/kymo-xray.o -L${libdir} -Wl,--push-state,--no-as-needed,-lkymo-xray,--pop-state',
    variables: {'object': '${libdir}/kymo/kymo-xray.o'},
  )
endif
