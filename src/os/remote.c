#include "os/remote.h"

#include <errno.h>
#include <sys/uio.h>

#include "os/proc.h"

/* A thread that has exited has no memory, though its process may live on. */
static bool move_to_live_thread(struct remote *remote)
{
	AUTO_VECTOR int_vector tids = { 0 };
	proc_list_threads(remote->pid, &tids);
	vector_each(tid, &tids)
		if (*tid != remote->pid && *tid != remote->tid && proc_thread_is_alive(*tid)) {
			remote->tid = *tid;
			return true;
		}
	return false;
}

bool remote_gather(struct remote *remote, const struct remote_span *spans, size_t count, void *data)
{
	struct iovec theirs[REMOTE_MOST_SPANS];
	struct iovec ours = { data, 0 };
	if (remote->failure || count > REMOTE_MOST_SPANS)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (spans[i].address != (uintptr_t)spans[i].address)
			return false;
		theirs[i] = (struct iovec){ (void *)(uintptr_t)spans[i].address, spans[i].size };
		ours.iov_len += spans[i].size;
	}
	for (bool is_retry = false;; is_retry = true) {
		ssize_t size = process_vm_readv(remote->tid ? remote->tid : remote->pid, &ours, 1,
						theirs, count, 0);
		int code = errno;
		if (size >= 0)
			return (size_t)size == ours.iov_len;
		if (code == ESRCH && !is_retry && move_to_live_thread(remote))
			continue;
		if (code == ESRCH || code == EPERM || code == EACCES || code == ENOSYS)
			remote->failure = code;
		return false;
	}
}
