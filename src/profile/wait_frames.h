/* The event of --wall, and the innermost frame of a sample that it or --off-cpu made. */
#pragma once

#define WALL_EVENT_NAME "wall-clock"
#define WAIT_IMAGE_NAME "[scheduler]"
#define BLOCKED_FRAME_NAME "[blocked]"
#define RUNNABLE_FRAME_NAME "[waiting for a CPU]"
#define IN_KERNEL_FRAME_NAME "[in the kernel]"
