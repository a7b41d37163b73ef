prefix = get_option('prefix')
confdir = prefix / get_option('sysconfdir') / 'perceptd'
unitdir = 'lib/systemd/system'
docdir = get_option('datadir') / 'doc/perceptd'
paths = {
  'bindir': prefix / get_option('bindir'),
  'confdir': confdir,
  'sandbox': import('fs').read('sandbox.txt'),
}

configure_file(input: 'perceptd.service.in', output: '@BASENAME@', configuration: paths, install_dir: unitdir)
install_data('perceptd.socket', install_dir: unitdir)
install_data('perceptd.sysusers', rename: 'perceptd.conf', install_dir: 'lib/sysusers.d')
install_data('alerts.yml', install_dir: get_option('datadir') / 'perceptd')
install_subdir(
  '../../docs',
  install_dir: docdir,
  strip_directory: true,
  exclude_directories: ['examples/__pycache__', 'examples/node/node_modules'],
)
meson.add_install_script('keep-config.sh', files('perceptd.conf'), confdir)

programs = [
  [perceptd, '8', 'learn models from a stream of examples'],
  [percept_command, '1', 'load, query and manage the models of perceptd'],
]

if nats.found()
  configure_file(input: 'percept-nats.service.in', output: '@BASENAME@', configuration: paths, install_dir: unitdir)
  meson.add_install_script('keep-config.sh', files('nats.env'), confdir)
  programs += [[percept_nats, '8', 'feed perceptd from a NATS JetStream stream']]
endif

manuals = []
foreach program : programs
  name = program[0].name()
  manuals += custom_target(
    output: name + '.' + program[1],
    command: [find_program('manual.sh'), program, files('ending.roff')],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + program[1],
  )
  install_data('completion.bash', rename: name, install_dir: get_option('datadir') / 'bash-completion/completions')
endforeach
