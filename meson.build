project('sear', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=gnu17', 'warning_level=2', 'werror=true', 'optimization=2', 'debug=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSEAR_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wvla',
  '-Wno-unused-parameter', '-Wno-missing-field-initializers',
  '-ffunction-sections', '-fdata-sections',
  language: 'c',
)
add_project_link_arguments('-Wl,--gc-sections', language: 'c')

is_static = get_option('static')
dependencies = [
  dependency('threads'),
  cc.find_library('m'),
  cc.find_library('dl'),
  cc.find_library('iberty'),
  dependency('libxxhash').partial_dependency(compile_args: true, includes: true),
  dependency('libtraceevent', include_type: 'system', static: is_static),
]
foreach name : ['libelf', 'libdw', 'libzstd', 'zlib', 'liblzma', 'libdeflate', 'jansson', 'ncursesw']
  dependencies += dependency(name, static: is_static)
endforeach

# A dynamic build loads these on first use (src/base/library.h), and needs only their headers.
foreach name : ['capstone', 'libmicrohttpd', 'libarchive']
  found = dependency(name, include_type: 'system', static: is_static)
  dependencies += is_static ? found : found.partial_dependency(includes: true)
endforeach
dependencies += dependency('libdebuginfod', include_type: 'system').partial_dependency(includes: true)

if is_static
  add_project_arguments('-DSEAR_STATIC', language: 'c')
  # The linker only warns of a function of glibc that would need a shared library at run time.
  add_project_link_arguments('-static', '-Wl,--fatal-warnings', language: 'c')
endif

includes = include_directories('src')
library_sources = []
command_sources = []
manual_sources = []
foreach path : run_command('tools/list-sources', 'src', check: true).stdout().split()
  if path == 'src/cmd/main.c'
    continue
  elif path.startswith('src/cmd/')
    command_sources += path
  elif path.startswith('src/manual/')
    manual_sources += path
  else
    library_sources += path
  endif
endforeach

# Scripts and pages that the binary carries: see src/base/embedded.h.
foreach path : run_command('tools/embed', '--list', check: true).stdout().split()
  library_sources += custom_target(input: path, output: path.underscorify() + '.c',
    command: [find_program('tools/embed'), path.underscorify(), '@INPUT@'], capture: true)
endforeach

python = find_program('python3')
if is_static
  library_sources += custom_target(input: 'tools/make_standalone_tables.py',
    output: 'standalone_tables.c', command: [python, '@INPUT@'], capture: true)
endif

library = static_library('sear', library_sources,
  include_directories: includes, dependencies: dependencies)

commands = static_library('commands', command_sources,
  include_directories: includes, dependencies: dependencies)
# All of the program but its main(), for the manual and the fuzz targets.
command_objects = commands.extract_all_objects(recursive: false)

# Builds with less in them differ only in how they are linked: see src/variant/replace.h.
choices = {
  'sear': [get_option('commands'), get_option('without')],
  'sear-small': [['record'],
    ['container-names', 'disassembler', 'hotspot', 'mini-debug-info', 'own-unwind-tables',
      'print-formats', 'probe-events']],
}
variant_sources = run_command('tools/list-sources', 'src/variant', check: true).stdout().split()
linking = {}
foreach name, choice : choices
  parts = custom_target(name + '-parts', input: 'tools/choose_parts.py',
    output: [name + '-parts.c', name + '-parts.ld', name + '-parts.args'],
    command: [python, '@INPUT@', '@OUTPUT@', '--commands', choice[0], '--without', choice[1],
      is_static ? '--static' : []],
    depend_files: [command_sources, variant_sources])
  linking += {name: {
    'sources': parts[0],
    'objects': 'all' in choice[0] ? command_objects : [],
    'link_with': [commands, library],
    'link_args': '-Wl,@' + parts[2].full_path(),
    'link_depends': [parts[1], parts[2]],
    'include_directories': includes,
    'dependencies': dependencies,
  }}
endforeach
executable('sear', 'src/cmd/main.c', kwargs: linking['sear'], install: true)
executable('sear-small', 'src/cmd/main.c', kwargs: linking['sear-small'], build_by_default: false)

data = get_option('datadir')
if meson.can_run_host_binaries()
  # It has the commands that sear has, and writes their pages and completions from their tables.
  manual = executable('sear-manual', manual_sources, kwargs: linking['sear'])
  custom_target('man-pages', output: 'man1', command: [manual, 'man', '@OUTPUT@'],
    install: true, install_dir: get_option('mandir'))
  custom_target('bash-completion', input: 'packaging/completion/bash.sh', output: 'sear.bash',
    command: [manual, 'bash', '@INPUT@'], capture: true,
    install: true, install_dir: data / 'bash-completion/completions')
  custom_target('zsh-completion', input: 'packaging/completion/zsh.zsh', output: '_sear',
    command: [manual, 'zsh', '@INPUT@'], capture: true,
    install: true, install_dir: data / 'zsh/site-functions')
endif
install_data('README.md', 'LICENSE', install_dir: data / 'doc/sear')
install_data('packaging/sear.service', install_dir: data / 'doc/sear/examples')
install_subdir('docs', install_dir: data / 'doc/sear')

cmocka = dependency('cmocka', required: false)
if cmocka.found()
  foreach path : run_command('tools/list-sources', 'tests/unit', check: true).stdout().split()
    name = path.split('/')[-1].split('.')[0]
    test(name, executable(name, path,
      include_directories: includes, link_with: library, dependencies: [dependencies, cmocka],
      build_by_default: false))
  endforeach
endif

subdir('tests/fuzz')
