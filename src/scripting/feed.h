/*
 * A sink that describes the recording to runner.py or runner.pl. A message is one line of words.
 * Each word after the first begins with its type: n a decimal number, t text and b bytes in hex,
 * l a list of numbers with commas, u undefined.
 *
 *   event  ID NAME ATTR HANDLER FIELD_NAME...       before its first sample
 *   delimiter | flag | symbol  HANDLER FIELD VALUE TEXT
 *   node   IP DSO BUILD_ID NAME START OFFSET FILE LINE    one function of a frame; ids count from 0
 *   sample EVENT PID TID CPU TIME PERIOD ADDR PHYS_ADDR WEIGHT DATA_SRC CPU_MODE COMM RAW
 *          NODE CHAIN COMMON_PID COMMON_FLAGS COMMON_PREEMPT_COUNT COMMON_LOCK_DEPTH FIELD...
 *   switch TIME CPU PID TID OTHER_PID OTHER_TID IS_OUT IS_PREEMPTED
 *   end                                             the whole recording was read
 */
#pragma once

#include "profile/addresses.h"
#include "scripting/language.h"

struct feed {
	struct sink sink;
	enum language language;
	struct output out; /* the caller gives it its descriptor */
	VECTOR(struct feed_event *) events;
	struct address_book addresses;
	struct id_map distances; /* ids for the differences between addresses and offsets */
	struct id_map nodes; /* the first of a frame, plus 1, by distance and frame */
	u32 node_count;
	u32_vector chain;
};

void feed_init(struct feed *feed, enum language language);
void feed_deinit(struct feed *feed);
