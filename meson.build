project(
  'perceptd',
  'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['c_std=c2x', 'warning_level=2', 'buildtype=release'],
)

cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DPERCEPT_VERSION="@0@"'.format(meson.project_version()),
  # The same examples must give the same bits on every machine, so no multiply and add may be fused.
  '-ffp-contract=off',
  '-fno-math-errno',
  '-fno-trapping-math',
  '-fvisibility=hidden',
  cc.get_supported_arguments(
    '-Wconversion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wstrict-prototypes',
    '-Wvla',
    '-Wno-format-truncation',
    '-Wno-missing-field-initializers',
    '-Wno-psabi', # vectors are passed only to functions that are inlined
  ),
  language: 'c',
)

root = include_directories('.')
gnutls = dependency('gnutls')
inih = dependency('inih')
jansson = dependency('jansson')
libm = cc.find_library('m')
libuv = dependency('libuv', version: '>=1.44')
microhttpd = dependency('libmicrohttpd')
msgpack = dependency('msgpack-c', 'msgpack')
nats = dependency('libnats', required: get_option('nats'))
nettle = dependency('nettle')
sqlite = dependency('sqlite3')
systemd = dependency('libsystemd')
threads = dependency('threads')
utf8proc = dependency('libutf8proc')
xxhash = dependency('libxxhash')
yajl = dependency('yajl')
zlib = dependency('zlib')
zmq = dependency('libzmq')
cc.has_header('uthash.h', required: true)

# A wheel has the programs and the library inside the Python package, and nothing else of the usual installation.
is_wheel = get_option('wheel')
program_dir = get_option('bindir')
if is_wheel
  python = import('python').find_installation(pure: false)
  program_dir = python.get_install_dir() / 'percept/native'
endif

subdir('proto')
subdir('daemon')
subdir('clients')
subdir(is_wheel ? 'clients/python' : 'daemon/service')
if not get_option('tests').disabled()
  subdir('tests')
endif
