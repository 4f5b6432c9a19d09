// Answers as the CUDA driver does about streams, whose commands finish at once. A handle is an
// index, so that a destroyed one is recognized.
#include <stdint.h>
#include <stdlib.h>

enum { INVALID_VALUE = 1, INVALID_HANDLE = 400, NON_BLOCKING = 1, MOST = 64 };

static struct {
	int live, priority;
} streams[MOST];
static uintptr_t made;

static int check(uintptr_t stream) { return stream < MOST && streams[stream].live ? 0 : INVALID_HANDLE; }

int cuCtxGetStreamPriorityRange(int *least, int *greatest) {
	*least = 0;
	*greatest = -5;
	return 0;
}

int cuStreamCreateWithPriority(uintptr_t *stream, unsigned flags, int priority) {
	if (flags != NON_BLOCKING || made + 1 == MOST)
		return INVALID_VALUE;
	made++;
	streams[made].live = 1;
	streams[made].priority = priority;
	*stream = made;
	return 0;
}

int cuStreamCreate(uintptr_t *stream, unsigned flags) { return cuStreamCreateWithPriority(stream, flags, 0); }
int cuStreamSynchronize(uintptr_t stream) { return check(stream); }

int cuStreamGetPriority(uintptr_t stream, int *priority) {
	if (check(stream))
		return INVALID_HANDLE;
	*priority = streams[stream].priority;
	return 0;
}

int cuStreamDestroy_v2(uintptr_t stream) {
	if (check(stream))
		return INVALID_HANDLE;
	streams[stream].live = 0;
	return 0;
}

int cuStreamWriteValue64_v2(uintptr_t stream, uint64_t *word, uint64_t value, unsigned flags) {
	if (check(stream))
		return INVALID_HANDLE;
	*word = value;
	return 0;
}

int cuMemHostAlloc(void **p, size_t size, unsigned flags) {
	*p = malloc(size);
	return *p ? 0 : INVALID_VALUE;
}

int cuMemFreeHost(void *p) {
	free(p);
	return 0;
}

int cuGetErrorName(int result, const char **name) {
	*name = result == INVALID_HANDLE ? "CUDA_ERROR_INVALID_HANDLE" : "CUDA_ERROR_INVALID_VALUE";
	return 0;
}
