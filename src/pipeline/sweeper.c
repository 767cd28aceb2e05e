#include "pipeline/sweeper.h"

#include "base/clock.h"
#include "object/image_release.h"

/* An image outlasts its last process by a whole interval, in case the program runs again. */
#define USUAL_INTERVAL (30 * NS_PER_SECOND)
#define SHORTEST_INTERVAL (250 * NS_PER_MS)
#define MANY_NEW_IMAGES 64

bool sweeper_run(struct sweeper *sweeper, struct model_changes *changes)
{
	u64 now = clock_now();
	if (!sweeper->last_time)
		sweeper->last_time = now;
	bool has_many = image_set_newcomers(sweeper->images) >= MANY_NEW_IMAGES;
	if (now - sweeper->last_time < (has_many ? SHORTEST_INTERVAL : USUAL_INTERVAL))
		return false;
	sweeper->last_time = now;
	model_find_unused_images(sweeper->model, changes);
	return changes->unused_images.count;
}
