/* Probes named as events: uprobe:PATH:FUNCTION, kprobe:FUNCTION, usdt:PATH:PROVIDER:NAME. */
#pragma once

#include "os/probe_event.h"
#include "os/target.h"

probe_reader read_probe_event;
/*
 * From now on an absolute PATH or a bare name is looked up where the target's container or first
 * process would find it. The target must outlast the parsing.
 */
void probe_events_look_into(const struct target *target);
