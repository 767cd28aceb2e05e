# One program holds every target: see fuzz.h.
targets = []
foreach path : run_command('../../tools/list-sources', 'tests/fuzz', check: true).stdout().split()
  if path != 'tests/fuzz/replay.c'
    targets += files(meson.project_source_root() / path)
  endif
endforeach
diverted = []
foreach name : ['file_map', 'file_unmap', 'madvise', 'socket', 'connect', 'remote_gather',
                'image_find_symbol', 'proc_inner_pid', 'tracepoints_match', 'tracepoint_add',
                'vendor_events_list', 'kallsyms_of_running_kernel']
  diverted += '-Wl,--wrap=' + name
endforeach
common = {
  'objects': command_objects,
  'include_directories': includes,
  'link_with': library,
  'dependencies': dependencies,
  'build_by_default': false,
}

test('replay', executable('replay', targets, 'replay.c', link_args: diverted, kwargs: common))
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable('fuzzer', targets, link_args: diverted + '-fsanitize=fuzzer', kwargs: common)
endif
