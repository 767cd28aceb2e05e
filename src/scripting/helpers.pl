# What perf's scripts import as Perf::Trace::Core, Perf::Trace::Context and Perf::Trace::Util.
{
    use strict;
    use warnings;
    require Exporter;

    sub Sear::offer {
        my ($module, @names) = @_;
        no strict "refs";
        @{"Perf::Trace::${module}::ISA"} = "Exporter";
        @{"Perf::Trace::${module}::EXPORT"} = @names;
        $INC{"Perf/Trace/$module.pm"} = "sear";
    }

    package Perf::Trace::Core;
    Sear::offer("Core", qw(flag_str symbol_str trace_flag_str define_flag_field define_flag_value
        define_symbolic_field define_symbolic_value));

    # By event, then field, then value.
    my (%delimiters, %flags, %symbols);
    my %trace_flags = qw(0 NONE 1 IRQS_OFF 2 IRQS_NOSUPPORT 4 NEED_RESCHED 8 HARDIRQ 16 SOFTIRQ);

    sub define_flag_field { $delimiters{ $_[0] }{ $_[1] } = $_[2] }
    sub define_flag_value { $flags{ $_[0] }{ $_[1] }{ $_[2] } = $_[3] }
    sub define_symbolic_field { $symbols{ $_[0] }{ $_[1] } //= {} }
    sub define_symbolic_value { $symbols{ $_[0] }{ $_[1] }{ $_[2] } = $_[3] }
    sub symbol_str { $symbols{ $_[0] }{ $_[1] }{ $_[2] } }

    sub name_flags {
        my ($names, $separator, $value) = @_;
        return $names->{0} unless $value;
        my @found;
        for my $mask (sort { $a <=> $b } map { 0 + $_ } grep { $_ } keys %$names) {
            next if ($value & $mask) != $mask;
            push @found, $names->{$mask};
            $value ^= $mask;
        }
        return @found ? join($separator, @found) : undef;
    }

    sub flag_str {
        my ($event, $field, $value) = @_;
        my $delimiter = $delimiters{$event}{$field};
        return name_flags($flags{$event}{$field} // {}, $delimiter ? " $delimiter " : "", $value);
    }

    sub trace_flag_str { name_flags(\%trace_flags, " | ", $_[0]) }

    package Perf::Trace::Context;
    Sear::offer("Context", qw(common_flags common_pc common_lock_depth));

    sub common_flags { $_[0][0] }
    sub common_pc { $_[0][1] }
    sub common_lock_depth { $_[0][2] }

    package Perf::Trace::Util;
    Sear::offer("Util", qw(avg nsecs nsecs_secs nsecs_nsecs nsecs_str clear_term));

    sub avg { $_[0] / $_[1] }
    sub nsecs { $_[0] * 1_000_000_000 + $_[1] }
    sub nsecs_secs { $_[0] / 1_000_000_000 }
    sub nsecs_nsecs { $_[0] % 1_000_000_000 }
    sub nsecs_str { use integer; sprintf "%5d.%09d", $_[0] / 1_000_000_000, nsecs_nsecs($_[0]) }
    sub clear_term { print "\e[H\e[2J" }
}
