project('consumer', 'c', default_options: 'buildtype=debug')

executable('shared', 'app.c', dependencies: dependency('kymo', fallback: 'kymo'))
executable('static', 'app.c', dependencies: dependency('kymo', fallback: 'kymo', static: true))
