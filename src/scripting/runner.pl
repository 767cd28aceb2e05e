# Runs a script that was written for perf on the messages that feed.h describes.
# It follows helpers.pl. Arguments: the feed's descriptor, the script, the script's own.
{
    package Sear;
    use strict;
    use warnings;

    my (%events, @nodes);

    sub decode {
        my ($type, $text) = (substr($_[0], 0, 1), substr($_[0], 1));
        return 0 + $text if $type eq "n";
        return [ split /,/, $text ] if $type eq "l";
        return $type eq "u" ? undef : pack "H*", $text;
    }

    # False if the script has no such function.
    sub call {
        my $name = shift;
        return 0 unless defined &$name;
        (\&$name)->(@_);
        return 1;
    }

    # A new hash each time, since a script may change it.
    sub link_of {
        my ($ip, $dso, undef, $name, $start) = @{ $nodes[ $_[0] ] };
        my %link = (ip => $ip);
        $link{sym} = { name => $name, start => $start } if defined $name;
        $link{dso} = $dso if defined $dso;
        return \%link;
    }

    sub sample {
        my ($event, $pid, $tid, $cpu, $time, $period, $address, $physical, $weight, $source, $mode,
            $comm, $raw, $node, $chain, $common_pid, @fields) = @_;
        my $context = [ splice @fields, 0, 3 ];
        my ($attr, $handler) = @{ $events{$event} };
        if (defined $handler) {
            use integer;
            my @arguments = ($handler, $context, $cpu, $time / 1_000_000_000, $time % 1_000_000_000,
                $common_pid, $comm, [ map { link_of($_) } @$chain ], @fields);
            call($handler, @arguments) or call("main::trace_unhandled", @arguments);
        }
        return unless defined &main::process_event;
        # The header of a sample's record, and the start of perf 6.1's struct perf_sample.
        my $sample = pack "Q l l Q Q q q Q Q x24 l L Q Q", $nodes[$node][0], $pid, $tid, $time,
            $address, -1, -1, $period, $weight, $cpu, length $raw, $source, $physical;
        main::process_event(pack("L S S", 9, $mode, 8), $attr, $sample, $raw);
    }

    my %methods = (
        event     => sub { $events{ $_[0] } = [ @_[ 2, 3 ] ] },
        delimiter => sub { Perf::Trace::Core::define_flag_field(@_[ 0, 1, 3 ]) },
        flag      => \&Perf::Trace::Core::define_flag_value,
        symbol    => \&Perf::Trace::Core::define_symbolic_value,
        node      => sub { push @nodes, [@_] },
        sample    => \&sample,
        switch    => sub { },
        end       => sub { call("main::trace_end") },
    );

    my ($descriptor, $path) = splice @ARGV, 0, 2;
    open my $feed, "<&=", $descriptor or die "sear: cannot read the samples: $!\n";
    $ENV{PERF_EXEC_PATH} //= "/usr/lib/perf-core";
    $0 = $path;
    {
        package main;
        do($path =~ m{^\.{0,2}/} ? $path : "./$path");
        if ($@) { print STDERR $@; exit 1 }
    }
    my $is_fine = eval {
        call("main::trace_begin");
        # The script may have changed the separator of lines.
        while (defined(my $line = do { local $/ = "\n"; <$feed> })) {
            last if $line !~ /\n\z/;
            my ($kind, @words) = split " ", $line;
            $methods{$kind}->(map { decode($_) } @words);
        }
        1;
    };
    if (!$is_fine) { print STDERR $@; exit 1 }
}
