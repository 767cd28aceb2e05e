# Handlers for a recording's events. Edit them, then run: sear script -s perf-script.pl
use strict;
use warnings;
use lib "$ENV{PERF_EXEC_PATH}/scripts/perl/Perf-Trace-Util/lib";
use Perf::Trace::Core;
use Perf::Trace::Context;
use Perf::Trace::Util;

sub show {
    my ($common, @fields) = @_;
    my ($event_name, undef, undef, $seconds, $nanoseconds, $pid, $comm, $callchain) = @$common;
    printf "%s %d %d.%09d %s", $comm, $pid, $seconds, $nanoseconds, $event_name;
    while (my ($name, $value) = splice @fields, 0, 2) {
        print " $name=", $value // "";
    }
    print "\n";
    printf "\t%x %s\n", $_->{ip}, $_->{sym} ? $_->{sym}{name} : "[unknown]" for @$callchain;
}

# Runs before the first sample.
sub trace_begin { }

# Runs after the last sample.
sub trace_end { }

# Gets every sample, as packed bytes. Those of tracepoints (type 2) go to a handler as well.
sub process_event {
    my ($header, $attr, $sample, $raw) = @_;
    return if unpack("L", $attr) == 2;
    my ($ip, $pid, $tid, $time, $address, undef, undef, $period) = unpack "Q l l Q5", $sample;
    printf "%d %.9f ip=%x period=%d\n", $tid, $time / 1e9, $ip, $period;
}

# Gets each sample of a tracepoint that has no handler below.
sub trace_unhandled {
    show(\@_);
}
