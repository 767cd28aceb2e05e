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
  add_project_link_arguments('-static', language: 'c')
endif

includes = include_directories('src')
library_sources = []
command_sources = []
foreach path : run_command('tools/list-sources', 'src', check: true).stdout().split()
  if path.startswith('src/cmd/')
    command_sources += path
  else
    library_sources += path
  endif
endforeach

# Scripts and pages that the binary carries: see src/base/embedded.h.
foreach path : run_command('tools/embed', '--list', check: true).stdout().split()
  library_sources += custom_target(input: path, output: path.underscorify() + '.c',
    command: [find_program('tools/embed'), path.underscorify(), '@INPUT@'], capture: true)
endforeach

library = static_library('sear', library_sources,
  include_directories: includes, dependencies: dependencies)
program = executable('sear', command_sources,
  include_directories: includes, link_with: library, dependencies: dependencies, install: true)

cmocka = dependency('cmocka', required: false)
if cmocka.found()
  foreach path : run_command('tools/list-sources', 'tests/unit', check: true).stdout().split()
    name = path.split('/')[-1].split('.')[0]
    test(name, executable(name, path,
      include_directories: includes, link_with: library, dependencies: [dependencies, cmocka],
      build_by_default: false))
  endforeach
endif

# The fuzz targets run sear's commands, so they take all of the program but its main().
command_objects = []
foreach path : command_sources
  if path != 'src/cmd/main.c'
    command_objects += program.extract_objects(path)
  endif
endforeach
subdir('tests/fuzz')
