/* Probes named as events: uprobe:PATH:FUNCTION, kprobe:FUNCTION, usdt:PATH:PROVIDER:NAME. */
#pragma once

#include "os/probe_event.h"

probe_reader read_probe_event;
